"""SHA-256 names for bytes and for JSON values."""

import hashlib
import json


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest_of(*values: object) -> str:
    """Return one digest for equal JSON values, whatever the order of their keys."""
    return sha256(json.dumps(values, sort_keys=True, separators=(",", ":")).encode())
