"""The gates, a module or package each."""

import threading
from importlib import import_module
from types import ModuleType

RUN_CODE = ("invariants", "relations", "differential", "suite", "diff-coverage")

# Gates import one another's submodules, which Python's own locks can take for a deadlock.
_importing = threading.Lock()


def gate_module(name: str) -> ModuleType:
    """Has `examine(context)`, and `decide(evidence, policy)` if decisions bear on the gate.

    Imported only now, so that a check pays for no gate that it does not reach.
    """
    with _importing:
        return import_module(f".{name.replace('-', '_')}", __name__)
