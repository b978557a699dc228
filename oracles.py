"""Typed helpers for `invariants.py` and `relations.py`. Every sandbox provides this module."""

from patchgate.containers.guest.oracles.helpers import Idempotent, OneWay, Relation, RoundTrip

__all__ = ["Idempotent", "OneWay", "Relation", "RoundTrip"]
