"""The Docker sandbox. Start with `sandbox.py`."""

from patchgate.containers.docker.sandbox import DockerSandbox

__all__ = ["DockerSandbox"]
