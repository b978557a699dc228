import py_compile
import sys
import time
from hashlib import sha256

import pytest

from patchgate.containers.guest.testing.journal import Journal
from patchgate.containers.guest.testing.loads import LoadWatcher


@pytest.mark.parametrize(("compiled_from", "proven"), [("FEE = 1", False), ("FEE = 2", True)])
def test_bytecode_of_other_source_is_no_proof(tmp_path, monkeypatch, compiled_from, proven):
    module = tmp_path / "watched_fees.py"
    module.write_text(compiled_from)
    py_compile.compile(module, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    module.write_text("FEE = 2")
    journal = Journal(str(tmp_path))
    watcher = LoadWatcher({"watched_fees": "watched_fees.py"}, time.time() + 5, journal)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [watcher, *sys.meta_path])

    watcher.find_spec("watched_fees")

    [event] = journal
    assert (event["digest"] == sha256(b"FEE = 2").hexdigest()) is proven
