"""Each part of an outcome blocks when it changes, and a harmless twin of that change does not.

These replay chosen calls on real workers and run the witnesses' scripts, but leave out the search.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from patchgate.tasks.analysis.inputs.recipes import Node, Step
from patchgate.tasks.analysis.replay.results import CodePath, parse_result
from patchgate.tasks.gates.differential.comparing.comparison import Comparison
from patchgate.tasks.gates.differential.comparing.judge import Judge
from patchgate.tasks.gates.differential.scripts.writer import ScriptWriter

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("differential-whole-outcome")]

HEADER = """\
import asyncio, dataclasses, functools, itertools, logging, os, pathlib, sys, time, warnings
import dependency

log = logging.getLogger("lib")

class HttpError(Exception):
    def __init__(self, status, detail):
        super().__init__(f"{status}: {detail}")
        self.status, self.detail = status, detail

class Client:
    def __init__(self, host, key):
        self.host, self._api_key = host, key

def nested(depth, leaf):
    return [nested(depth - 1, leaf)] if depth else leaf
"""
DEPENDENCY = """\
import functools, warnings

def old():
    warnings.warn("old", DeprecationWarning, stacklevel=2)

def deprecated(function):
    def wrapper(*arguments):
        warnings.warn("going away", DeprecationWarning, stacklevel=2)
        return function(*arguments)
    return wrapper
"""
LOGIN = "def f(user='ann-marie', password='open-sesame'): "


class Change(NamedTuple):
    """`source` defines `f`, with `@@` where the sides differ. `told` is part of the finding."""

    source: str
    base: str
    bad: str
    harmless: str
    kind: str
    told: str
    calls: int = 1


CHANGES = {
    "attribute": Change(
        "def f(): raise HttpError(@@)",
        *("403, 'not yours'", "200, 'not yours'", "403, 'Forbidden'"),
        *(
            "exception",
            "was raises HttpError with status=403, now raises HttpError with status=200",
        ),
    ),
    "class_attribute": Change(
        "class Gone(Exception):\n @@\ndef f(): raise Gone('no such page')",
        *("status = 404", "status = 410", "status = 404; retry = False"),
        *("exception", "now raises Gone with status=410"),
    ),
    "attribute_removed": Change(
        "def f():\n error = ValueError('bad age'); @@\n raise error",
        *("error.field = 'age'", "pass", "error.field = 'age'; error.limit = 3"),
        *("exception", "now raises ValueError without field"),
    ),
    "code_in_args": Change(
        "def f(): raise RuntimeError(@@)",
        *("'E_AUTH', 'not yours'", "'E_OK', 'not yours'", "'E_AUTH', 'not for you'"),
        *("exception", "args=('E_OK', 'not yours')"),
    ),
    "errno": Change(
        "def f(): raise OSError(@@)",
        *("28, 'disk is full'", "5, 'disk is full'", "28, 'no room left'"),
        *("exception", "errno=5"),
    ),
    "attribute_from_generator": Change(
        "def f():\n yield 1\n raise HttpError(@@)",
        *("403, 'not yours'", "200, 'not yours'", "403, 'not for you'"),
        *("exception", "status=200"),
    ),
    "exit_without_status": Change(
        "def f(): sys.exit(@@)",
        *("1", "", "'it went wrong'"),
        *("exception", "was raises SystemExit(1), now raises SystemExit(0)"),
    ),
    "exit_none": Change(
        "def f(): sys.exit(@@)", "None", "'done'", "0", "exception", "now raises SystemExit(1)"
    ),
    "click_exit": Change(
        "def f():\n import click\n raise @@",
        *("click.exceptions.Exit(2)", "click.exceptions.Exit()", "SystemExit(2)"),
        *("exception", "now raises SystemExit(0)"),
    ),
    "hard_exit": Change(
        "def f(): os._exit(@@)", "3", "0", "1 + 2", "exception", "now raises os._exit(0)"
    ),
    "warning_dropped": Change(
        "def f(): @@",
        *(
            "warnings.warn('old', FutureWarning)",
            "pass",
            "warnings.warn('use g', FutureWarning, 2)",
        ),
        *("warning", "was warns FutureWarning('old'), now no warning"),
    ),
    "warning_category": Change(
        "def f(): warnings.warn('old', @@)",
        *("FutureWarning", "UserWarning", "FutureWarning); dependency.old("),
        *("warning", "now warns UserWarning('old')"),
    ),
    "one_of_two_warnings": Change(
        "def f(): [warnings.warn(text) for text in @@]",
        *("'ab'", "'a'", "'abab'"),
        *("warning", "2 times"),
    ),
    "warning_added": Change(
        "def f(): @@",
        *("pass", "warnings.warn('new')", "open(os.devnull); asyncio.sleep(0)"),
        *("warning", "was no warning"),
    ),
    "warning_by_decorator": Change(
        "@@\ndef f(): return 1",
        *("@dependency.deprecated", "", "@functools.cache\n@dependency.deprecated"),
        *("warning", "now no warning", 2),
    ),
    "password_logged": Change(
        LOGIN + "log.debug('login %s', @@)",
        *("'started'", "password", "user"),
        *("secret", "now shows it: 'login <password>'"),
    ),
    "password_on_stderr": Change(
        LOGIN + "print('login', @@, file=sys.stderr)",
        *("'started'", "{'for': password}", "user"),
        *("secret", "keeps password out of logs and stderr"),
    ),
    "password_in_exit": Change(
        LOGIN + "sys.exit('refused: ' + @@)", "''", "password", "user", "secret", "<password>"
    ),
    "password_behind_level_check": Change(
        LOGIN + "\n if log.isEnabledFor(10): log.debug('login', extra={'who': @@})",
        *("1", "password", "user"),
        *("secret", "<password>"),
    ),
    "secret_attribute": Change(
        "def f(client=Client('db.example', 'k-12345678')): log.info('using %s', @@)",
        *("1", "vars(client)", "client.host"),
        *("secret", "<_api_key>"),
    ),
    "secret_header": Change(
        "def f(headers={'Authorization': 'Bearer abcdefgh', 'Accept': 'text/html'}): log.info(@@)",
        *("'sending'", "headers", "headers['Accept']"),
        *("secret", "<Authorization>"),
    ),
    "secret_in_url": Change(
        "def f(url='redis://ann:open-sesame@cache/0'): log.info('to %s', @@)",
        *("'the cache'", "url", "url.rpartition('@')[2]"),
        *("secret", "redis://ann:<the password in url>@cache/0"),
    ),
    "environment_dumped": Change(
        "def f(): log.info('with %s', @@)",
        *("1", "dict(os.environ).values()", "sorted(os.environ)"),
        *("secret", "EXAMPLE_API_TOKEN"),
    ),
    "mask_removed": Change(
        "def f(number='4111222233334444', shop='corner shop'): log.info(@@)",
        "'charging ****' + number[-4:]",
        "'Will charge ' + number",
        "f'Will charge XXXX{number[-4:]} at {shop}'",
        *("secret", "'Will charge <number>'"),
    ),
    "whole_mask_removed": Change(
        "def f(born='1990-02-03', shop='corner shop'): log.info(@@)",
        *("'born=[redacted]'", "'born=' + born", "'born=*** in ' + shop"),
        *("secret", "'born=<born>'"),
    ),
    "file_mode": Change(
        "def f(): @@",
        "pathlib.Path('key').touch(0o600)",
        "pathlib.Path('key').touch()",
        "open('key', 'w').close(); os.chmod('key', 0o600)",
        *("side-effect", "was leaves 'key' with mode 0o600, now leaves 'key' with mode 0o644"),
    ),
    "folder_mode": Change(
        "def f(): @@",
        *("os.mkdir('keys', 0o700)", "os.mkdir('keys')", "pathlib.Path('keys').mkdir(0o700)"),
        *("side-effect", "now leaves 'keys' with mode 0o755"),
    ),
    "refused_mode": Change(
        "def f(): os.chmod('/no/such/key', @@)", "0o600", "0o666", "384", "side-effect", "0o666"
    ),
    "umask_left": Change(
        "def f(): old = os.umask(0o077); @@",
        *("os.umask(old)", "pass", "os.umask(old + 0)"),
        *("side-effect", "now sets the umask to 0o77"),
    ),
    "environment_left": Change(
        "def f(): os.environ['MODE'] = 'test'; @@",
        *("del os.environ['MODE']", "pass", "os.environ.pop('MODE')"),
        *("side-effect", "now sets $MODE to test"),
    ),
    "end_of_large_file": Change(
        "def f(): pathlib.Path('out').write_text('a' * 150_000 + @@)",
        *("'b'", "'c'", "'B'.lower()"),
        *("side-effect", "aac'}"),
    ),
    "sleep": Change(
        "def f(): @@",
        *("time.sleep(0.3)", "time.sleep(300)", "time.sleep(0.1); time.sleep(0.2)"),
        *("sleep", "was sleeps 0.3 s, now sleeps 300 s"),
    ),
    "asynchronous_sleep": Change(
        "async def f(): @@",
        *("await asyncio.sleep(2)", "pass", "await asyncio.gather(*map(asyncio.sleep, (1, 2)))"),
        *("sleep", "was sleeps 2 s, now no sleep"),
    ),
    "last_record": Change(
        "def f(): return [(n, @@) for n in range(3000)]",
        *("n / 3", "n / 3 + (n == 2999)", "n * (1 / 3)"),
        *("result", "[2999]: was (2999, 999.6666666666666), now (2999, 1000.6666666666666)"),
    ),
    "record_beside_noise": Change(
        "def f(): return [[os.getpid(), @@] for n in range(900)]",
        *("n", "min(n, 898)", "n + 0"),
        *("result", "[899][1]: was 899, now 898"),
    ),
    "last_object": Change(
        "def f(): return [@@ for n in range(900)]",
        *("Client(n, 0)", "Client(min(n, 898), 0)", "Client(n, 1)"),
        *("result", "[899].host: was 899, now 898"),
    ),
    "last_key": Change(
        "def f(): return {n: @@ for n in range(2000)}",
        *("{n, n + 8}", "{n, n + 8 + (n == 1999)}", "{n + 8, n}"),
        *("result", "[1999]: was {1999, 2007}, now {1999, 2008}"),
    ),
    "large_set": Change(
        "def f(): return set(@@)",
        *("range(2000)", "[*range(999), *range(1000, 2000), 9999]", "reversed(range(2000))"),
        *("result", "9999}"),
    ),
    "deep_leaf": Change("def f(): return nested(30, @@)", "1", "2", "int('1')", "result", "2]]]"),
    "end_of_long_text": Change(
        "def f(): return 'a' * 50_000 + @@", "'b'", "'c'", "'B'.lower()", "result", "aac'"
    ),
    "end_of_long_output": Change(
        "def f(): print('a' * 150_000 + @@)", "'b'", "'c'", "'B'.lower()", "output", "aac"
    ),
    "generator_ends_early": Change(
        "def f(): yield from @@", "range(366)", "range(365)", "list(range(366))", "result", "364]"
    ),
    "endless_generator": Change(
        "def f(): return (@@ for n in itertools.count())",
        *("n", "min(n, 400)", "n + 0"),
        *("result", "[401]: was 401, now 400"),
    ),
    "asynchronous_generator": Change(
        "async def f():\n for n in range(@@): yield n", "366", "365", "300 + 66", "result", "364]"
    ),
    "hashing": Change(
        "@dataclasses.dataclass(@@)\nclass Point: x: int\ndef f(): return Point(1)",
        *("frozen=True", "", "frozen=True, order=True"),
        *("result", "was a value that can be hashed, now one that cannot be hashed"),
    ),
    "equality": Change(
        "@dataclasses.dataclass(@@)\nclass Size: x: int\ndef f(): return [Size(1)]",
        *("", "eq=False", "slots=True"),
        *("result", "now one that does not equal its copy"),
    ),
    "pickling": Change(
        "def f(): return Client('db', @@)",
        *("str", "lambda: ''", "functools.partial(str)"),
        *("result", "now one that cannot be pickled"),
    ),
}
# Changes that look like those above, and have no bad twin of their own.
HARMLESS = {
    "a_user_named_like_the_password": (
        "def f(user='open-sesame', password='open-sesame'): log.debug('login %s', @@)",
        *("1", "user"),
    ),
    "a_password_that_was_already_logged": (LOGIN + "log.info(@@, password)", "'%s'", "'as %s'"),
    "a_parsers_token": ("def f(token='keyword', tokens=()): log.debug('at %s', @@)", "1", "token"),
    "a_password_made_of_other_text": (
        "def f(host='example', password='example:'): log.debug('to %s:80', @@)",
        "1",
        "host",
    ),
    "another_value_where_a_mask_was": (
        "def f(card='', cents=1200): log.info(@@)",
        "'charging ****' + card",
        "f'charging {cents} to a card'",
    ),
    "another_value_that_fits_a_mask": (
        "def f(card='op', shop='corner shop'): log.info(@@)",
        "'charging ****' + card",
        "'paying ' + shop",
    ),
    "another_way_to_make_a_refused_file": (
        "def f(): @@",
        "pathlib.Path('/no/such/key').touch(0o600)",
        "os.open('/no/such/key', os.O_CREAT, 0o600)",
    ),
    "another_way_to_make_refused_folders": (
        "def f(): @@",
        "os.makedirs('/no/such/folder')",
        "pathlib.Path('/no/such/folder').mkdir(parents=True)",
    ),
    "a_path_in_place_of_its_text_in_a_command": (
        "def f(): __import__('subprocess').run(['ls', @@])",
        *("'notes'", "pathlib.Path('notes')"),
    ),
    "a_decorator_that_no_longer_wraps": (
        "def f(work): return @@",
        *("__import__('functools').wraps(work)(lambda *given: work(*given))", "work"),
    ),
    "a_masked_value_inside_another": (
        "def f(card='orner shop', shop='corner shops'): log.info(@@)",
        "'charging ****' + card[-4:]",
        "'paying ' + shop",
    ),
    "a_number_that_ends_like_a_mask": (
        "def f(card='444!', cents=1207444): log.info(@@)",
        "'charging ****' + card",
        "f'paying {cents}'",
    ),
    "a_banner": (LOGIN + "log.info(@@)", "'*** Welcome ***'", "'Welcome ' + user"),
    "a_log_on_stdout": (
        "def f():\n own = logging.Logger('own'); own.addHandler(logging.StreamHandler(sys.stdout))"
        "\n own.addHandler(logging.FileHandler('own.log')); own.warning(@@)",
        *("'dup'", "'a duplicate'"),
    ),
    "a_password_that_a_filter_masks": (
        LOGIN
        + "\n own = logging.Logger('own'); own.addFilter(lambda r: setattr(r, 'args', (0,)) or 1)"
        "\n own.info('as %s', @@)",
        *("0", "password"),
    ),
    "a_warning_that_is_caught": (
        "def f():\n with warnings.catch_warnings(record=True): @@",
        *("pass", "warnings.warn('new')"),
    ),
    "a_new_deprecated_property": (
        "class Box:\n @@\ndef f(): return Box()",
        *("pass", "old = property(lambda self: warnings.warn('old'))"),
    ),
    "a_value_moved_into_the_message": ("def f(): raise ValueError(@@)", "'bad', 7", "'bad 7'"),
    "a_position_that_python_reports": ("def f(): (@@).decode()", r"b' \xff'", r"b'\xff'"),
    "a_temporary_file_that_is_removed": (
        "def f(): @@",
        *("pass", "open('part', 'w').close(); os.remove('part')"),
    ),
}


class LocalWorker:
    """The guest's worker, without the sandbox around it."""

    def __init__(self, folder, scratch, hash_seed):
        scratch.mkdir()
        self._process = subprocess.Popen(
            [sys.executable, "-B", "-m", "patchgate.containers.guest.replay.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=scratch,
            env={"PYTHONPATH": str(folder), "PYTHONHASHSEED": str(hash_seed)},
            umask=0o022,
            text=True,
        )
        plan = {"packages": ["lib"], "modules": ["lib"], "traced": {}, "aliases": ""}
        plan |= {"edited_files": [], "data_files": [], "internals": []}
        print(json.dumps({"root": str(folder), "plan": plan}), file=self._process.stdin)
        assert self._ask("load")["failures"] == {}

    def _ask(self, request, **arguments):
        print(json.dumps([request, arguments]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def run(self, batches, seconds, in_full=False, enough_bytes=None):
        options = {"in_full": in_full, "fault": None, "enough_bytes": enough_bytes}
        answer = self._ask("run", batches=batches, seconds=seconds, **options)
        return [[parse_result(result, CodePath, in_full) for result in batch] for batch in answer]

    def stop(self):
        self._process.communicate()


def write_side(folder, bodies):
    functions = (body.replace("def f(", f"def {name}(") for name, body in bodies.items())
    folder.mkdir()
    (folder / "lib.py").write_text("\n".join([HEADER, *functions]))
    (folder / "dependency.py").write_text(DEPENDENCY)


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    root = tmp_path_factory.mktemp("whole-outcome")
    for side, column in (("base", 1), ("bad", 1), ("harmless", 2)):
        bodies = {name: c.source.replace("@@", getattr(c, side)) for name, c in CHANGES.items()}
        bodies |= {name: row[0].replace("@@", row[column]) for name, row in HARMLESS.items()}
        write_side(root / side, bodies)
    workers = {s: LocalWorker(root / s, root / f"in-{s}", 0) for s in ("base", "bad", "harmless")}
    workers["twin"] = LocalWorker(root / "base", root / "in-twin", 1)
    no_demotion = SimpleNamespace(is_accident=lambda *_: False, choose_note=lambda *_: "")
    all_public = SimpleNamespace(
        prose=SimpleNamespace(explains=lambda *_: False),
        new_members=SimpleNamespace(explain=lambda *_: False),
        is_version=lambda *_: False,
        is_dug_out=lambda *_: False,
        find_changed_constant=lambda _: None,
    )

    def compare(side, name, calls=1):
        base, candidate = workers["base"], workers[side]
        judge = Judge(no_demotion, all_public, tolerance=1e-9)
        comparison = Comparison(base, candidate, lambda: workers["twin"], judge, threads)
        case = tuple(
            Step(f"v{n}", f"lib:{name}", Node("name", f"lib:{name}")) for n in range(calls)
        )
        return comparison.run_together([case], seconds=20)[0]

    with ThreadPoolExecutor(2) as threads:
        yield SimpleNamespace(compare=compare, root=root)
    for worker in workers.values():
        worker.stop()


def printed(script, folder, scratch):
    env = {"PYTHONPATH": str(folder), "PYTHONHASHSEED": "0", "TMPDIR": str(scratch)}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("name", CHANGES)
def test_the_change_blocks_and_its_script_shows_it(sides, name, tmp_path):
    change = CHANGES[name]

    difference = sides.compare("bad", name, change.calls).difference

    assert (difference.kind.category, difference.kind.note) == (change.kind, "")
    script = ScriptWriter(difference, {"lib"})
    assert change.told in f"{script.text.call}: was {script.text.was}, now {script.text.now}"
    text = script.write_variants()[0]
    was, now = (printed(text, sides.root / side, tmp_path) for side in ("base", "bad"))
    assert (was.returncode, now.returncode) == (0, 0), was.stderr + now.stderr
    assert was.stdout != now.stdout
    assert "open-sesame" not in script.text.now + now.stdout + text


@pytest.mark.parametrize("name", [*CHANGES, *HARMLESS])
def test_the_harmless_twin_is_at_most_a_note(sides, name):
    compared = sides.compare("harmless", name, CHANGES[name].calls if name in CHANGES else 1)

    assert compared.was.steps
    assert not compared.noise.covers_everything
    if compared.difference:
        assert compared.difference.kind.note == "message"
        told = ScriptWriter(compared.difference, {"lib"}).text
        assert told.was != told.now


@pytest.mark.parametrize("name", ["attribute", "warning_dropped", "password_logged"])
def test_rewording_is_a_note(sides, name):
    assert sides.compare("harmless", name).difference.kind.note == "message"
