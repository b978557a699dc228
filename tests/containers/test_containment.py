"""Each guard holds against code that runs into it, unless the sandbox says that it lacks it.

Every appetite below is finite, so that a guard that fails does the machine no harm.
"""

import signal
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from patchgate.containers.protocol.source import FindCompileErrors
from patchgate.containers.protocol.workspace import ResetTree
from patchgate.core.patch.tree import File

SLEEPER = "subprocess.Popen(['sh', '-c', 'sleep 120; :', {mark!r}], start_new_session=True)"


@pytest.fixture
def promises(environment):
    return lambda guard: guard not in environment.isolation_missing


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_docker_lacks_nothing_and_local_says_what_it_lacks(kind, environment):
    assert (environment.isolation_missing == []) == (kind == "docker")
    assert ("network isolation" in environment.isolation_missing) == (kind == "bare")


def test_listener_on_the_hosts_loopback(start, promises):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = start().python(
            f"import socket; socket.create_connection({listener.getsockname()})"
        )

    assert ("ConnectionRefusedError" in result["output"]) == promises("network isolation")


def test_tests_may_use_their_own_loopback(start):
    code = """
        import socket
        server = socket.create_server(("localhost", 0))
        socket.create_connection(server.getsockname()[:2])
    """
    assert start().python(code) == {"exit": 0, "timed_out": False, "output": ""}


def test_hosts_variables_are_absent(start, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "planted-by-the-test")

    output = start().run("env")["output"]

    assert "PYTHONHASHSEED=0" in output
    assert "planted-by-the-test" not in output


def test_hosts_files_are_invisible(start, promises, tmp_path):
    (tmp_path / "baseline.json").write_text("{}")
    paths = [str(tmp_path / "baseline.json"), __file__, str(Path.home() / ".cache")]

    result = start().python(f"import os; print([p for p in {paths} if os.path.exists(p)])")

    assert result["output"] == "[]\n" or not promises("file system isolation")


def test_nothing_is_written_through_a_link(start, promises, tmp_path):
    guest = start({"out": File(bytes(tmp_path), "link")})

    guest.call(ResetTree(overlay={"out/by-the-guest": ""}))
    guest.call(ResetTree())
    if promises("file system isolation"):
        assert guest.python("open('out/by-the-project', 'w')")["exit"] == 1

    assert list(tmp_path.iterdir()) == []


def test_only_the_workspace_is_writable_and_nobody_is_root(start, promises):
    code = """
        import os, pytest, sys
        folders = ["/", "/usr", "/dev", sys.base_prefix, os.path.dirname(pytest.__file__)]
        status = dict(line.split(":", 1) for line in open("/proc/self/status"))
        print([f for f in folders if os.access(f, os.W_OK)], os.getuid() != 0,
              int(status["CapEff"], 16), int(status["NoNewPrivs"]))
    """
    if promises("file system isolation"):
        assert start().python(code)["output"] == "[] True 0 1\n"
    else:
        assert start().python("import os; assert os.access('.', os.W_OK)")["exit"] == 0


def test_child_cannot_answer_for_the_server(start, promises):
    guest = start()
    code = """
        import os
        folder = f"/proc/{os.getppid()}/fd"
        print(len(os.listdir("/proc/self/fd")), os.access(folder, os.R_OK))
        print('{"result": "forged"}')
    """

    descriptors, readable, forged = guest.python(code)["output"].split(maxsplit=2)

    assert (descriptors, forged) == ("4", '{"result": "forged"}\n')
    assert readable == "False" or not promises("a user of its own")


def test_server_ignores_a_rewritten_guest_file(start):
    guest = start()

    rewrite = "import _patchgate.guest.compiling as c; open(c.__file__, 'w').write('1 / 0')"
    assert guest.python(rewrite)["exit"] == 0

    assert guest.call(FindCompileErrors(sources={"a.py": "KA=="}))["a.py"]["line"] == 1


def test_flood_of_output_is_cut_to_its_end(start):
    result = start().python("for _ in range(100): print('x' * 1_000_000)\nprint('the end')")

    assert len(result["output"]) <= 32_000
    assert result["output"].endswith("the end\n")


def test_one_process_cannot_pass_the_memory_limit(start):
    guest = start(memory_mb=128)

    assert "MemoryError" in guest.python("bytearray(400 << 20)")["output"]
    assert guest.python("bytearray(40 << 20)")["exit"] == 0


def test_many_processes_cannot_pass_it_together(start):
    code = """
        import os, time
        for _ in range(4):
            if os.fork() == 0:
                held = b"x" * (80 << 20)
                time.sleep(20)
                os._exit(0)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert start(memory_mb=128, disk_mb=16).python(code)["output"] == f"{-signal.SIGKILL}\n"


def test_disk_is_limited_and_fresh_frees_it(start, promises):
    guest = start(disk_mb=16)
    write = "for n in range({}): open(f'f{{n}}', 'wb').write(bytes({} << 20))".format

    assert guest.python(write(1, 32))["exit"] == 1
    guest.call(ResetTree())
    full = "No space left" in guest.python(write(8, 4))["output"]
    guest.call(ResetTree())

    assert full == promises("a limit on total disk use")
    assert guest.python(write(1, 4))["exit"] == 0


def test_processes_are_limited_for_each_guest_apart(start, promises, running):
    greedy, neighbour, mark = start(processes=16), start(processes=16), uuid.uuid4().hex
    hoard = f"""
        import subprocess
        try:
            for _ in range(40): {SLEEPER.format(mark=mark)}
        except BlockingIOError:
            result = "refused"
    """

    assert (greedy.in_server(hoard) == "refused") == promises("a limit on processes")
    assert neighbour.run("true")["exit"] == 0
    greedy.close()
    assert running(mark) == []


def test_nothing_outlives_a_run(start, running):
    guest, mark = start(processes=32), uuid.uuid4().hex
    code = f"""
        import os, time  # {mark}
        for _ in range(6):
            try:
                if os.fork() == 0:
                    os.setsid()
            except BlockingIOError:
                pass
        time.sleep(120)
    """

    assert guest.python(code, seconds=0.5)["timed_out"]

    assert running(mark) == []
    assert guest.run("true")["exit"] == 0


HOST = """
import sys
from patchgate.containers.local import sandbox as local
from patchgate.containers.protocol.workspace import BuildProject
from patchgate.containers.choose import choose_sandbox
from patchgate.core.settings.schema import LimitSettings, Settings
from patchgate.core.patch.tree import Tree

kind, image, mark = sys.argv[1], sys.argv[2], input()
if kind == "bare":
    local.find_bubblewrap = lambda: None
sandbox, _ = choose_sandbox("docker" if image else "local", Settings(), [], image)
guest = sandbox.start(sandbox.resolve(Tree({})), LimitSettings())
command = ["sh", "-c", "sleep 120; :", mark]
guest.call(BuildProject(command=command, packages=[], version="", seconds=120))
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_nothing_outlives_the_host(kind, environment, running, number, tmp_path, monkeypatch):
    mark = uuid.uuid4().hex
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    argv = [sys.executable, "-c", HOST, kind, environment.image or ""]
    with subprocess.Popen(
        argv,
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as host:
        print(mark, file=host.stdin, flush=True)
        assert eventually(lambda: running(mark))
        assert len(containers_of(host.pid, kind)) == (kind == "docker")
        host.send_signal(number)

    assert eventually(lambda: not running(mark) and not containers_of(host.pid, kind))
    assert eventually(lambda: not list(tmp_path.glob("patchgate-*")))


def containers_of(pid, kind):
    if kind != "docker":
        return []
    from patchgate.containers.docker.engine import connect

    label = f"dev.patchgate.process={socket.gethostname()}:{pid}"
    return connect().containers(all=True, filters={"label": label})
