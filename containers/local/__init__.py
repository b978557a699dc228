"""The sandbox for machines with no usable Docker engine or image. Start with `sandbox.py`."""

from patchgate.containers.local.sandbox import LocalSandbox

__all__ = ["LocalSandbox"]
