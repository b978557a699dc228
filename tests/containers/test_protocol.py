"""The guest answers every request of the protocol, and starts without loading what answers them."""

import ast
import importlib
import pkgutil
import subprocess
import sys

from patchgate.containers import protocol
from patchgate.containers.bundle import guest_files
from patchgate.containers.guest.handlers import HANDLERS
from patchgate.containers.protocol.request import Request


def list_leaves(cls):
    """A request with subclasses only holds the fields that they share."""
    return [leaf for child in cls.__subclasses__() for leaf in list_leaves(child)] or [cls]


def test_every_request_has_one_handler_and_a_name_of_its_own():
    for module in pkgutil.iter_modules(protocol.__path__, f"{protocol.__name__}."):
        importlib.import_module(module.name)
    requests = [one for one in list_leaves(Request) if one.__module__.startswith("patchgate.")]

    handled = [handler.request_class.__name__ for handler in HANDLERS]

    assert sorted(handled) == sorted(request.__name__ for request in requests)
    assert len(set(handled)) == len(handled)


def test_the_shipped_server_needs_only_the_standard_library_and_loads_no_handler(tmp_path):
    for name, text in guest_files().items():
        ast.parse(text, name, feature_version=(3, 9))
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    code = "import sys, _patchgate.guest.supervisor; print(*sys.modules)"

    output = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=tmp_path, text=True)

    loaded = set(output.split())
    assert "_patchgate.guest.handlers" in loaded
    lazy = ("agent", "building", "commands", "oracles", "outline", "replay", "seeding", "testing")
    assert loaded.isdisjoint(f"_patchgate.guest.{name}" for name in lazy)
