"""The templates in infra/: linted, and their scripts run as a runner would run them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

INFRA = Path(__file__).parent.parent / "infra"
PATCHGATE = Path(sys.executable).with_name("patchgate")


def read(name):
    return YAML(typ="safe").load(INFRA / name)


@pytest.fixture
def proposed(shipping):
    """The commit of a behaviour change on `agent`. Since it forked, main has moved on."""
    shipping.git("checkout", "--quiet", "-b", "agent")
    shipping.edit("ship.py", ">=", ">")
    commit = shipping.commit()
    shipping.git("checkout", "--quiet", "main")
    shipping.commit({"NOTES": "Later."})
    return commit


@pytest.mark.service
def test_actionlint_accepts_the_workflow_and_knows_the_actions_inputs(repo):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    shutil.copytree(INFRA / "github", repo.path / "infra/github")
    as_shipped = (INFRA / "github/workflow.yml").read_text()
    # It reads an action only if that is in the same repository.
    local = re.sub(r"uses: OWNER/patchgate(\S+)@main", r"uses: .\1", as_shipped)

    def faults(text):
        repo.write({".github/workflows/patchgate.yml": text})
        done = subprocess.run(["actionlint"], cwd=repo.path, capture_output=True, text=True)
        return done.returncode and done.stdout + done.stderr

    assert (faults(as_shipped), faults(local)) == (0, 0)
    assert 'input "contxt" is not defined' in faults(f"{local}        with: {{contxt: a}}\n")


def test_the_job_that_runs_the_candidate_can_only_read():
    workflow = read("github/workflow.yml")
    judge, publish = workflow["jobs"]["judge"], workflow["jobs"]["publish"]

    assert (workflow["permissions"], judge["permissions"]) == ({}, {"contents": "read"})
    assert judge["steps"][0]["with"] == {"persist-credentials": False}
    assert "secrets." not in json.dumps(workflow)
    assert [step["uses"] for step in publish["steps"]] == [
        "OWNER/patchgate/infra/github/publish@main"
    ]


class Runner:
    """Runs an action's shell steps, with the installed patchgate behind the action's wrapper."""

    def __init__(self, home, env):
        self.temp, self._actions = home / "temp", home / "actions"
        shutil.copytree(INFRA / "github", self._actions)
        (self._actions / "patchgate").unlink()
        (self._actions / "patchgate").symlink_to(PATCHGATE)
        self.summary = home / "summary.md"
        self._env = env | {"RUNNER_TEMP": self.temp, "GITHUB_STEP_SUMMARY": self.summary}

    def run(self, name, folder, pull, **inputs):
        """The last step that ran."""
        action = read(f"github/{name}/action.yml")
        values = {f"inputs.{k}": inputs.get(k, v["default"]) for k, v in action["inputs"].items()}
        values |= {f"github.event.pull_request.{key}": value for key, value in pull.items()}
        for step in filter(lambda step: "run" in step, action["runs"]["steps"]):
            assert "${{" not in step["run"], "a branch's name would be run as code"
            env = {name: values[value.strip("${} ")] for name, value in step["env"].items()}
            env |= self._env | {"GITHUB_ACTION_PATH": self._actions / name}
            shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            done = subprocess.run(
                shell, cwd=folder, env=os.environ | env, capture_output=True, text=True
            )
            if done.returncode:
                break
        return done


@pytest.mark.service
def test_the_actions_turn_a_pull_request_into_a_status_and_a_comment(
    shipping, proposed, github, image, tmp_path, monkeypatch
):
    monkeypatch.delenv("GITHUB_TOKEN")
    shipping.git("push", "--quiet", "origin", "main", "agent")
    github.hub.open_pull("agent", "main", "Tidy", "")
    shipping.git("clone", "-q", "--depth=1", "-b", "main", f"file://{github.hub.folder}", "../job")
    env = {"GITHUB_SERVER_URL": github.url.removesuffix("/gate/shop"), "GITHUB_RUN_ID": "7"}
    runner = Runner(tmp_path, env | {"GITHUB_REPOSITORY": "gate/shop"})
    pull = {"base.ref": "main", "head.sha": proposed, "number": "1"}
    options = f"--image {image}\n--store {tmp_path / 'store'}"

    judged = runner.run("check", shipping.path / "../job", pull, options=options, token="read")
    published = runner.run("publish", runner.temp, pull, token=github.server.token)

    assert (judged.returncode, published.returncode) == (1, 0), (judged, published)
    assert ">= 50" in (shipping.path / "../job/ship.py").read_text()
    assert re.fullmatch(r"(?s)::stop-commands::(\w+)\n.*is_free\(50\).*\n::\1::\n", judged.stdout)
    [status], [comment] = github.server.statuses, github.server.comments
    assert (status["sha"], status["state"]) == (proposed, "failure")
    assert status["target_url"] == f"{github.url}/actions/runs/7"
    assert runner.summary.read_text() in comment["body"]


def test_the_check_action_says_that_it_needs_a_pull_request(tmp_path):
    done = Runner(tmp_path, {}).run("check", tmp_path, {"base.ref": "", "head.sha": ""})

    assert (done.returncode, "judges a pull request" in done.stdout) == (2, True)


@pytest.mark.service
def test_the_check_action_fetches_lfs_content_and_submodules(shipping, new_repo, tmp_path):
    if not shutil.which("git-lfs"):
        pytest.skip("git-lfs is not on PATH")
    library = new_repo(tmp_path / "library")
    pinned = library.commit({"lib.py": "A = 1\n"})
    shipping.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", library.path)
    shipping.commit()
    shipping.git("clone", "--quiet", f"file://{shipping.path}", job := tmp_path / "job")
    shipping.git("checkout", "--quiet", "-b", "agent")
    shipping.git("lfs", "install", "--local")
    shipping.git("lfs", "track", "*.csv")
    head = shipping.commit({"rates.csv": "zone,kilos\n"})
    env = {"GITHUB_SERVER_URL": "https://hub.invalid", "GIT_ALLOW_PROTOCOL": "file"}

    pull = {"base.ref": "main", "head.sha": head}
    Runner(tmp_path, env).run("check", job, pull, options="--help")

    contents = [file.read_text() for file in job.glob(".git/lfs/objects/*/*/*")]
    assert (contents, (job / "rates.csv").exists()) == (["zone,kilos\n"], False)
    assert shipping.git("-C", job / "library", "rev-parse", "HEAD").strip() == pinned


@pytest.fixture
def run_gitlab_job(shipping, patchgate):
    """Runs the job for a commit on `agent`, and returns its exit status and its failures."""

    def run(commit, target, **variables):
        job, checkout = read("gitlab/patchgate.yml")["patchgate"], shipping.path.with_name("job")
        if not checkout.exists():
            shipping.git("clone", "--quiet", "--bare", ".", "../target.git")
            shipping.git("clone", "--quiet", "--branch", "agent", ".", checkout)
        # Installation has tests of its own.
        installed = f'mkdir "$gate/bin" && ln -s {PATCHGATE} "$gate/bin"'
        script = "\n".join(installed if "pip install" in line else line for line in job["script"])
        env = job["variables"] | patchgate.environment | variables
        env |= {"CI_MERGE_REQUEST_PROJECT_URL": shipping.path.with_name("target")}
        env |= {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": target, "CI_COMMIT_SHA": commit}
        env |= {"CI_DEFAULT_BRANCH": "main", "TMPDIR": shipping.path.parent}
        del env["DOCKER_HOST"]
        done = subprocess.run(["bash", "-ec", script], cwd=checkout, env=os.environ | env)
        failures = ElementTree.parse(checkout / job["artifacts"]["reports"]["junit"])
        return done.returncode, [failure.text for failure in failures.iter("failure")]

    return run


def test_the_gitlab_job_fails_with_the_witness_in_its_test_report(proposed, run_gitlab_job):
    status, [failure] = run_gitlab_job(proposed, "main")

    assert (status, "is_free(50)" in failure) == (1, True)


def test_the_gitlab_job_judges_a_stack_for_the_default_branch_too(shipping, run_gitlab_job):
    shipping.git("checkout", "--quiet", "-b", "part-1")
    shipping.commit({".gitlab-ci.yml": "{}\n"})
    shipping.git("checkout", "--quiet", "-b", "agent")
    commit = shipping.commit({"NOTES": "Harmless."})

    def run(is_protected):
        variables = {"CI_MERGE_REQUEST_TARGET_BRANCH_PROTECTED": is_protected}
        return run_gitlab_job(commit, "part-1", PATCHGATE_ONLY="ownership", **variables)

    status, failures = run("false")
    assert (status, ".gitlab-ci.yml" in "".join(failures)) == (1, True)
    assert run("true") == (0, [])
