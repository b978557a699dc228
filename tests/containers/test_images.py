"""Pulling and pinning, against a stand-in for the engine, so that no registry is needed."""

import pytest
from docker.errors import APIError, ImageNotFound

from patchgate.containers.choose import choose_sandbox
from patchgate.containers.docker import engine as engine_module
from patchgate.core.errors import CannotJudge, Outage, UsageError
from patchgate.core.patch.tree import Tree
from patchgate.core.settings.schema import Settings


class Engine:
    def __init__(self):
        self.registry = {
            "python:3.12-slim": "python@sha256:a",
            "python:3.12": "python@sha256:full",
            "python:3.13-slim": "python@sha256:c",
        }
        self.local = {}
        self.pulled = []

    def info(self):
        return {"MemoryLimit": True, "SwapLimit": True, "PidsLimit": True}

    def inspect_image(self, name):
        if name not in self.local:
            raise ImageNotFound(name)
        return {"Id": "sha256:id", "RepoDigests": [self.local[name]]}

    def pull(self, name, **_):
        self.pulled.append(name)
        digest = name if "@" in name else self.registry.get(name)
        if digest is None:
            raise APIError("500", explanation="no such host")
        self.local |= {name: digest, digest: digest}
        return [{"status": "done"}]


@pytest.fixture
def engine(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    # Should the stand-in ever be bypassed, no real engine must be asked to pull.
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    stand_in = Engine()
    monkeypatch.setattr(engine_module, "connect", lambda: stand_in)
    return stand_in


def runtime(choice="docker", tree=None, image=None, **environment):
    settings = Settings.model_validate({"environment": environment})
    return choose_sandbox(choice, settings, [], image)[0].runtime(tree or Tree({}))


def test_default_image_keeps_its_first_digest_when_the_tag_moves(engine):
    assert runtime("auto") == "python@sha256:a"

    engine.registry["python:3.12-slim"] = "python@sha256:b"
    engine.local.clear()

    assert runtime() == runtime() == "python@sha256:a"
    assert engine.pulled == ["python:3.12-slim", "python@sha256:a"]


def test_default_image_suits_the_project_or_the_setting(engine, tree_of):
    tree = tree_of({"pyproject.toml": '[project]\nrequires-python = ">=3.13"'})

    assert runtime(tree=tree) == runtime(python="3.13") == "python@sha256:c"


def test_a_project_that_runs_git_gets_an_image_that_has_it(engine, tree_of):
    assert runtime(tree=tree_of({"notes.py": 'run(["git", "log"])'})) == "python@sha256:full"


def test_operators_image_wins_over_the_settings(engine):
    engine.local = {"team": "team@sha256:t", "mine": "mine@sha256:m"}
    settings = Settings.model_validate({"environment": {"image": "team"}})

    chosen = [choose_sandbox("auto", settings, [], image)[0] for image in (None, "mine")]

    assert [each.runtime(Tree({})) for each in chosen] == ["team@sha256:t", "mine@sha256:m"]
    assert engine.pulled == []


@pytest.mark.service
def test_auto_falls_back_and_does_not_wait_for_the_registry_again(engine, needs_bubblewrap):
    engine.registry.clear()

    for _ in range(2):
        sandbox, note = choose_sandbox("auto", Settings(), [])
        assert sandbox.name == "local"
        assert "python:3.12-slim" in note and "no such host" in note
    assert len(engine.pulled) == 1

    with pytest.raises(CannotJudge, match="image-unavailable"):
        runtime("docker")
    assert len(engine.pulled) == 2


@pytest.mark.service
def test_without_an_engine_auto_falls_back_and_docker_is_an_outage(
    monkeypatch, tmp_path, needs_bubblewrap
):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")

    sandbox, note = choose_sandbox("auto", Settings(), [])

    assert sandbox.name == "local"
    assert note.startswith("Docker did not answer: No such file or directory.")
    with pytest.raises(Outage):
        runtime("docker")


@pytest.mark.parametrize("line", ["--index-url=x", "pytest 9", ""])
def test_with_takes_only_requirements(line):
    with pytest.raises(UsageError, match="bad-requirement"):
        choose_sandbox("local", Settings(), [line])
