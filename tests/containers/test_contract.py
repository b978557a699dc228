"""What every sandbox must do."""

import base64
import json
import threading

import pytest

from patchgate.containers import channel
from patchgate.containers.cleanup import close_all
from patchgate.containers.environment.uv import Uv
from patchgate.containers.protocol.workspace import ResetTree
from patchgate.containers.sandbox import Environment, GuestLost
from patchgate.core.errors import CannotJudge
from patchgate.core.patch.tree import File, Tree


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def test_json_crosses_unchanged_and_output_stays_out_of_it(start):
    guest = start()
    value = {"text": "é\n\U0001f600\udc80", "big": "x" * 3_000_000, "numbers": [1, 2.5, None]}

    noisy = f"import os; print('{{}}'); os.write(1, b'{{}}\\n'); result = {value!r}"

    assert guest.in_server(noisy) == value


def test_failed_operation_is_explained_and_the_guest_lives_on(start):
    guest = start()
    guest.in_server("workspace.kept = 7")

    with pytest.raises(CannotJudge, match="ZeroDivisionError") as failure:
        guest.in_server("1 / 0")

    assert not isinstance(failure.value, GuestLost)
    assert guest.in_server("result = workspace.kept") == 7


@pytest.mark.parametrize(
    ("code", "timeout", "cause"),
    [
        ("while True: pass", 0.3, "no answer"),
        ("import os; os._exit(0)", 60, "ended during"),
        ("result = 'x' * 3_000_000", 60, "more than 1 MB"),
        ("from _patchgate.guest import server as s; s._send(s._channel[1], '[')", 60, "unreadable"),
    ],
    ids=["hang", "exit", "flood", "garbage"],
)
def test_guest_that_misbehaves_is_lost(start, monkeypatch, code, timeout, cause):
    monkeypatch.setattr(channel, "MAX_ANSWER_BYTES", 1 << 20)
    guest = start()

    with pytest.raises(GuestLost, match=cause):
        guest.in_server(code, timeout=timeout)


def test_children_get_an_interpreter_with_the_tree_the_tools_and_the_guest(start):
    guest = start({"shop.py": "RATE = 3", "test_shop.py": "import shop\ndef test_rate(): pass"})

    code = "import os, _patchgate, coverage, shop; os.chdir('/'); print(shop.RATE, hash('a'))"
    first, second = guest.python(code), guest.python(code)

    assert first == second
    assert first["output"].startswith("3 ")
    assert "1 passed" in guest.run("pytest", "-q")["output"]


def test_exit_status_timeout_and_missing_program(start):
    guest = start()

    assert guest.run("sh", "-c", "echo out; echo err >&2; exit 4") == {
        "exit": 4,
        "timed_out": False,
        "output": "out\nerr\n",
    }
    assert guest.run("sleep", "60", seconds=0.2) == {"exit": None, "timed_out": True, "output": ""}
    assert guest.run("no-such-program")["exit"] == 127


def test_fresh_undoes_whatever_a_run_did(start):
    tree = {"a.txt": "a", "d/b.txt": "b", "run": File(b"", "executable"), "l": File(b"d", "link")}
    guest = start(tree)
    listing = "find . -printf '%p %y %m %l\\n' | sort; cat a.txt l/b.txt; ls -A $HOME $TMPDIR"
    before = guest.run("sh", "-c", listing)

    damage = "printf z >a.txt; rm run l; mkdir -p l/x/y; touch d/c $HOME/h $TMPDIR/t; chmod 0 l/x d"
    assert guest.run("sh", "-ec", damage)["exit"] == 0
    guest.call(ResetTree())

    assert guest.run("sh", "-c", listing) == before
    assert "./run f 755" in before["output"]


def test_bytecode_is_kept_and_never_stale(start):
    guest = start({"m.py": "N = 1", "gone/__init__.py": ""})
    show = "import m, importlib.util as u; print(m.N, bool(u.find_spec('gone')))"
    assert guest.python("import gone")["exit"] == 0
    seen = [guest.python(show)["output"].split()[:2]]

    for overlay in (
        {"m.py": encoded("N = 2")},
        {"m.py": encoded("N = 3"), "gone/__init__.py": None},
        {},
    ):
        guest.call(ResetTree(overlay=overlay))
        assert guest.run("ls", "__pycache__")["output"].startswith("m.")
        seen.append(guest.python(show)["output"].split()[:2])

    assert seen == [["1", "True"], ["2", "True"], ["3", "False"], ["1", "True"]]


def test_committed_bytecode_is_not_unpacked(start):
    guest = start({"m.py": "", "__pycache__/m.cpython-311.pyc": b"forged"})

    listing = guest.run("find", ".", "-type", "f", "-not", "-path", "./.git/*")
    assert listing["output"] == "./m.py\n"


def test_guests_share_nothing(start):
    one, other = start({"m.py": ""}), start()

    one.python("import site; open(site.getsitepackages()[0] + '/planted.py', 'w')")

    assert one.python("import planted")["exit"] == 0
    assert other.python("import planted")["exit"] == other.python("import m")["exit"] == 1


def test_warm_resolution_runs_no_installer(sandbox, environment, monkeypatch, tree_of):
    monkeypatch.setattr(Uv, "_run", None)

    again = sandbox.resolve(tree_of({"other.py": "", "README": "Same needs."}))

    assert again == environment
    assert sandbox.prepare(Environment.model_validate(json.loads(again.model_dump_json())))
    assert sandbox.runtime(Tree({})) == sandbox.runtime(tree_of({"other.py": ""}))


def test_closing_interrupts_a_call_without_blaming_the_guest(start):
    guest = start()
    threading.Timer(0.2, close_all).start()

    with pytest.raises(CannotJudge) as failure:
        guest.run("sleep", "60")

    assert failure.value.slug == "sandbox-closed"
