import json

import pytest

# Every Python process of the host's, the server included, notes where it connects.
NOTE_CONNECTIONS = """
import os, sys

def note(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    with open(os.path.join(os.path.dirname(__file__), "hosts"), "a") as hosts:
        print(os.fsdecode(host), file=hosts)

sys.addaudithook(note)
"""


@pytest.mark.parametrize("count", [2, pytest.param(4, marks=pytest.mark.long)])
def test_batches_start_at_once_and_talk_only_to_loopback(
    shipping, patches, patchgate, tmp_path, count
):
    (tmp_path / "sitecustomize.py").write_text(NOTE_CONNECTIONS)
    env = {"PYTHONPATH": str(tmp_path), "DO_NOT_TRACK": "0"}
    if count == 4:  # As on a new machine, with no environment and no migrated database.
        env |= {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PREFECT_HOME": str(tmp_path / "home")}
    words = ["batch", shipping.path, "--patches", patches, "--only", "suite", "--report"]
    files = [tmp_path / f"{number}.json" for number in range(count)]

    started = [patchgate.start(*words, file, env=env) for file in files]
    errors = [process.communicate()[1] for process in started]

    assert [process.returncode for process in started] == [0] * count, errors
    assert not any("Traceback" in text for text in errors)
    for file in files:
        reports = json.loads(file.read_text())["reports"]
        assert [report["verdict"] for report in reports] == ["pass", "pass"]
    assert len(list(patchgate.store.glob("baselines/*"))) == 1
    assert set((tmp_path / "hosts").read_text().split()) == {"127.0.0.1"}
