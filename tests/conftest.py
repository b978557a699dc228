"""A real git repository to edit, a way to judge it, and the rule for tests that need a service."""

import os
import re
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

STAGE_LINE = re.compile(r"(?m)^(.*: (?:started|ended))(?: after [\d.]+ s)?\n")
pytest_plugins = [
    f"fixtures.{name}" for name in ("endpoint", "forges", "relay", "servers", "tiers", "triage")
]


def pytest_configure(config):
    # The developer's own servers and options must not reach the tests.
    kept = {"PATCHGATE_REQUIRE_SERVICES", "PATCHGATE_TEST_IMAGE"}
    for name in set(os.environ) - kept:
        if name.startswith(
            ("PATCHGATE_", "PREFECT_", "AWS_", "OPENAI_", "GITHUB_", "GH_", "GITEA_", "GITLAB_")
        ):
            del os.environ[name]
    # Many tests start the command, which would otherwise compile all of its modules each time.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        PREFECT_PROFILES_PATH=os.devnull,
        DO_NOT_TRACK="1",
        # Not the developer's own database of flow runs. It is kept, since creating one is slow.
        PATCHGATE_SERVER_HOME=str(config.rootpath / ".pytest_cache" / "prefect"),
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    required = os.environ.get("PATCHGATE_REQUIRE_SERVICES") == "1"
    skipped = report.skipped and not hasattr(report, "wasxfail")
    if required and skipped and item.get_closest_marker("service"):
        report.outcome = "failed"
        report.longrepr = f"A service is required here. {report.longrepr[-1]}"
    return report


@pytest.fixture
def needs_bubblewrap():
    from patchgate.containers.local.bubblewrap import find_bubblewrap

    if not find_bubblewrap():
        pytest.skip("bubblewrap is missing, or may not make namespaces here")


class Repo:
    def __init__(self, path: Path):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch", "main")

    def git(self, *words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.run(
            ["git", *identity, "-C", self.path, *words],
            env=os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"},
            check=True,
            capture_output=True,
            text=True,
        ).stdout

    def write(self, files):
        """Text is dedented, less a leading newline; bytes go as they are; None deletes."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            if isinstance(content, str):
                content = textwrap.dedent(content).removeprefix("\n").encode()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "Change")
        return self.git("rev-parse", "HEAD").strip()

    def edit(self, name, old, new):
        path = self.path / name
        data = path.read_bytes()
        assert old.encode() in data, f"{old!r} is not in {name}"
        path.write_bytes(data.replace(old.encode(), new.encode(), 1))


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture(scope="session")
def new_repo():
    """For fixtures that outlive one test."""
    return Repo


@pytest.fixture(scope="session")
def session_store(tmp_path_factory):
    return str(tmp_path_factory.mktemp("store"))


@pytest.fixture(scope="session")
def check(session_store):
    """Judge the working tree, `head` or `patch` in process, and return the Report.

    `only` is a list or "a,b". The other keywords are the fields of `tasks.job.Options`.
    """
    from patchgate.core.store import open_store
    from patchgate.tasks.batch.in_process import run_check
    from patchgate.tasks.generate.candidates import read_one_candidate
    from patchgate.tasks.submit.job import Options
    from patchgate.tasks.submit.submission import submit

    def check(repo, only=(), *, base=None, head=None, patch=None, decisions=(), store=None, **rest):
        gates = only.split(",") if isinstance(only, str) else list(only)
        options = Options(only=gates, **{"sandbox": "local", **rest})
        inputs = read_one_candidate(repo.path, base, head, patch, decisions)
        job = submit(open_store(str(store or session_store)), inputs, options, decisions)
        return run_check(job).reports[0]

    return check


@pytest.fixture(scope="session")
def batch(session_store):
    """Run a batch in process, two candidates at a time, and return the BatchReport.

    The keywords are the fields of `Sources` and of `Options`.
    """
    from fixtures.in_process import run_batch

    from patchgate.core.store import open_store
    from patchgate.tasks.generate.sources import Sources
    from patchgate.tasks.submit.job import Options
    from patchgate.tasks.submit.submission import submit

    def batch(repo, store=None, **given):
        sources = Sources(**{key: given.pop(key) for key in Sources.model_fields if key in given})
        opened, options = open_store(str(store or session_store)), {"sandbox": "local", **given}
        sources.check(opened.url)
        inputs, generator = sources.open(repo.path, None)
        job = submit(opened, inputs, Options(**options), (), generator)
        with ThreadPoolExecutor(2) as threads:
            return run_batch(job, threads.map)

    return batch


@pytest.fixture
def shipping(repo):
    """A project whose suite misses the boundary."""
    repo.commit(
        {
            "ship.py": """
                def is_free(total):
                    return total >= 50
            """,
            "test_ship.py": """
                from ship import is_free

                def test_big_order():
                    assert is_free(80)

                def test_small_order():
                    assert not is_free(10)
            """,
        }
    )
    return repo


class Command:
    """The installed `patchgate`, with the local sandbox and a store of its own.

    A result has the lines on its progress in `stages`, and the rest of standard error in `stderr`.
    """

    def __init__(self, store):
        self.store = store
        self.environment = {"PATCHGATE_SANDBOX": "local", "PATCHGATE_STORE": str(store)}

    def start(self, *words, env=None, **options):
        return subprocess.Popen(
            [Path(sys.executable).with_name("patchgate"), *map(str, words)],
            env=os.environ | self.environment | (env or {}),
            text=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options,
        )

    def __call__(self, *words, input="", **options):
        with self.start(*words, **options) as process:
            out, err = process.communicate(input)
        done = subprocess.CompletedProcess(words, process.returncode, out, STAGE_LINE.sub("", err))
        done.stages = STAGE_LINE.findall(err)
        return done


@pytest.fixture
def patchgate(tmp_path):
    return Command(tmp_path / "store")
