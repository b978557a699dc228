import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

WAITING_TEST = """
    import subprocess, sys

    def test_waits():
        subprocess.run([sys.executable, "-c", "import time; time.sleep(600)  # waiting"])
"""


def descendants(pid):
    """Command lines by process id."""
    found = {}
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in children.read_text().split():
                found[child] = Path(f"/proc/{child}/cmdline").read_text()
                found |= descendants(child)
    return found


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_text() != ""
    return False


def eventually(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("command", "number"),
    [("check", signal.SIGINT), ("check", signal.SIGTERM), ("batch", signal.SIGTERM)],
)
def test_a_signal_leaves_nothing_behind(shipping, patchgate, tmp_path, command, number):
    shipping.write({"test_wait.py": WAITING_TEST})
    shipping.git("add", "--all")
    (tmp_path / "wait.diff").write_text(shipping.git("diff", "--cached"))
    words = [command, shipping.path, "--only", "suite"]
    words += ["--patches", tmp_path] if command == "batch" else []
    (scratch := tmp_path / "scratch").mkdir()

    # A test runner in the background ignores SIGINT, and its children would inherit that.
    heed_interrupts = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with patchgate.start(*words, env={"TMPDIR": str(scratch)}, **heed_interrupts) as process:
        try:
            eventually(lambda: "# waiting" in str(descendants(process.pid)) or process.poll())
            started = descendants(process.pid)
        finally:
            process.send_signal(number)
        out, err = process.communicate()

    assert (process.returncode, out) == (128 + number, "")
    assert err.endswith("Stopped. No verdict was given.\n")
    assert "Traceback" not in err
    eventually(lambda: not any(map(is_running, started)))
    assert list(scratch.glob("patchgate*")) == []
    assert list(patchgate.store.glob("evidence/*/*/suite.json")) == []
    assert list(patchgate.store.glob("runs/*")) == []
