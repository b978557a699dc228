import json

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


def test_two_batches_start_at_once_and_talk_only_to_loopback(
    shipping, patches, patchgate, tmp_path
):
    (tmp_path / "sitecustomize.py").write_text(NOTE_CONNECTIONS)
    env = {"PYTHONPATH": str(tmp_path), "DO_NOT_TRACK": "0"}
    words = ["batch", shipping.path, "--patches", patches, "--only", "suite", "--report"]

    started = [patchgate.start(*words, tmp_path / name, env=env) for name in ("a", "b")]
    errors = [process.communicate()[1] for process in started]

    assert [process.returncode for process in started] == [0, 0], errors
    assert not any("Traceback" in text for text in errors)
    for name in ("a", "b"):
        reports = json.loads((tmp_path / name).read_text())["reports"]
        assert [report["verdict"] for report in reports] == ["pass", "pass"]
    assert len(list(patchgate.store.glob("baselines/*"))) == 1
    assert set((tmp_path / "hosts").read_text().split()) == {"127.0.0.1"}
