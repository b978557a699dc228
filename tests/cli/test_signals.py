import os
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import docker
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

WAITING_TEST = """
    import subprocess, sys

    def test_waits():
        subprocess.run([sys.executable, "-c", "import time; time.sleep(600)  # waiting"])
"""
SECONDS_TO_STOP = 30
"""A command that waited for the running test, and did not end it, would take over a minute."""


def heed_interrupts():
    """A test runner in the background ignores SIGINT, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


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
    ("command", "number", "verdicts", "said"),
    [
        ("check", signal.SIGINT, 0, "No verdict was given.\n"),
        ("check", signal.SIGTERM, 0, "No verdict was given.\n"),
        pytest.param(
            "batch",
            signal.SIGINT,
            1,
            "It has stored 1 verdict. To go on: patchgate batch --resume",
            marks=pytest.mark.long,
        ),
    ],
)
def test_a_signal_leaves_nothing_behind(
    shipping, patchgate, tmp_path, command, number, verdicts, said
):
    shipping.edit("ship.py", "50", "50 +")
    (tmp_path / "broken.diff").write_text(shipping.git("diff"))
    shipping.git("restore", ".")
    shipping.write({"test_wait.py": WAITING_TEST})
    shipping.git("add", "--all")
    (tmp_path / "wait.diff").write_text(shipping.git("diff", "--cached"))
    words = [command, shipping.path, "--only", "suite"]
    words += ["--patches", tmp_path, "--jobs", 1] if command == "batch" else []
    (scratch := tmp_path / "scratch").mkdir()

    with patchgate.start(
        *words, env={"TMPDIR": str(scratch)}, preexec_fn=heed_interrupts
    ) as process:
        try:
            eventually(lambda: "# waiting" in str(descendants(process.pid)) or process.poll())
            started = descendants(process.pid)
        finally:
            process.send_signal(number)
        out, err = process.communicate(timeout=SECONDS_TO_STOP)

    assert (process.returncode, out) == (128 + number, "")
    assert f"Stopped. {said}" in err
    assert "Traceback" not in err
    eventually(lambda: not any(map(is_running, started)))
    assert list(scratch.iterdir()) == []
    assert list(patchgate.store.glob("evidence/*/*/suite.json")) == []
    assert len(list(patchgate.store.glob("runs/*"))) == verdicts
    assert "it was interrupted" in patchgate("runs").stdout


@pytest.mark.service
@pytest.mark.parametrize(
    ("command", "number"),
    [("check", signal.SIGTERM), pytest.param("batch", signal.SIGINT, marks=pytest.mark.long)],
)
def test_a_signal_leaves_no_container(shipping, patchgate, tmp_path, command, number):
    image = os.environ.get("PATCHGATE_TEST_IMAGE", "patchgate-base:bookworm")
    try:
        engine = docker.from_env()
        engine.images.get(image)
    except docker.errors.DockerException as error:
        pytest.skip(f"Needs a Docker engine with the image {image}: {error}")
    shipping.write({"test_wait.py": WAITING_TEST})
    shipping.git("add", "--all")
    (tmp_path / "wait.diff").write_text(shipping.git("diff", "--cached"))
    words = [command, shipping.path, "--only", "suite", "--sandbox", "docker", "--image", image]
    words += ["--patches", tmp_path] if command == "batch" else []

    with patchgate.start(*words, preexec_fn=heed_interrupts) as process:
        ours = {"label": f"dev.patchgate.process={socket.gethostname()}:{process.pid}"}

        def is_waiting():
            with suppress(docker.errors.APIError):
                return "# waiting" in str([c.top() for c in engine.containers.list(filters=ours)])

        try:
            eventually(lambda: is_waiting() or process.poll())
        finally:
            process.send_signal(number)
        process.communicate(timeout=SECONDS_TO_STOP)

    assert process.returncode == 128 + number
    assert engine.containers.list(all=True, filters=ours) == []
