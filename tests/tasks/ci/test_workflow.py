"""`init --ci`, and the workflow's shell steps as a runner would run them for each event."""

import os
import re
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

from patchgate.cli.main import main
from patchgate.tasks.ci.workflow import Workflow


def init(repo, *words):
    return CliRunner().invoke(main, ["init", str(repo), "--ci", *words])


@pytest.mark.parametrize(
    ("origin", "file"),
    [
        ("git@github.com:team/shop.git", ".github/workflows/patchgate.yml"),
        ("https://gitea.example/team/shop", ".gitea/workflows/patchgate.yml"),
        ("https://gitlab.com/team/web/shop.git", ".gitlab/patchgate.yml"),
    ],
)
def test_the_origin_chooses_the_forge_and_no_file_is_overwritten(shipping, origin, file):
    shipping.git("remote", "add", "origin", origin)
    package = "git+https://git.example/tools/patchgate.git@4be91c2a"

    assert f"{file}: written" in init(shipping.path, "--package", package).output
    written = (shipping.path / file).read_text()
    assert package in str(YAML(typ="safe").load(written))
    assert f"{file}: kept as it is" in init(shipping.path, "--advisory").output
    assert (shipping.path / file).read_text() == written


@pytest.mark.parametrize(
    ("forge", "step"),
    [("github", "up to date"), ("gitea", "`approvers`"), ("gitlab", "`workflow` rules")],
)
def test_it_names_the_step_that_each_forge_needs(shipping, forge, step):
    assert step in init(shipping.path, "--forge", forge).output


def test_a_project_in_a_folder_gets_a_workflow_and_a_status_of_its_own(repo):
    repo.commit({"services/api/app.py": ""})

    said = init(repo.path / "services/api", "--forge", "github").output

    assert (repo.path / ".github/workflows/patchgate-services-api.yml").exists()
    assert "`patchgate/services/api` on main" in said


@pytest.mark.parametrize(
    ("words", "said"),
    [([], "Pass --forge"), (["--package", "https://me:pw@git.example/p.whl"], "a password")],
)
def test_what_cannot_be_written_safely_is_refused(shipping, words, said):
    result = init(shipping.path, *words)

    assert (result.exit_code, said in result.output) == (2, True)
    assert shipping.git("status", "--porcelain") == ""


class Values(dict):
    """Lets Python evaluate the expressions of Actions, in which what is absent is null."""

    def __getattr__(self, name):
        value = self.get(name, {})
        return Values(value) if isinstance(value, dict) else value


def evaluate(expression, **contexts):
    code = expression.replace("&&", " and ").replace("||", " or ").replace(".from", ".from_")
    names = {"contains": lambda text, part: part in text, "format": str.format}
    names |= {name: Values(value) for name, value in contexts.items()}
    return eval(f"({code})", names | {"always": lambda: True}) or ""


def fill(text, **contexts):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluate(found[1], **contexts)), text)


def list_jobs(workflow, github):
    started = {}
    for name, job in workflow["jobs"].items():
        needs = {"judge": {"result": "success" if "judge" in started else "skipped"}}
        if evaluate(job["if"], github=github, needs=needs):
            started[name] = job
    return started


def comment_event(body):
    event = {"issue": {"number": 1, "pull_request": {"url": "-"}}, "comment": {"body": body}}
    return {"event_name": "issue_comment", "event": event}


WORKFLOW = YAML(typ="safe").load(Workflow("github", is_on_github_cloud=True).render())
JUDGING = ["announce", "judge", "publish"]


@pytest.mark.parametrize(
    ("name", "event", "jobs"),
    [
        ("pull_request_target", {"action": "synchronize"}, JUDGING),
        ("pull_request_target", {"action": "edited", "changes": {"title": {"from": "A"}}}, []),
        ("pull_request_target", {"action": "edited", "changes": {"base": {"ref": "a"}}}, JUDGING),
        ("merge_group", {}, JUDGING),
        ("issue_comment", comment_event("/patchgate accept Meant")["event"], ["accept"]),
        ("issue_comment", comment_event("Thanks!")["event"], []),
        ("push", {}, ["baseline"]),
    ],
)
def test_each_event_starts_only_its_own_jobs(name, event, jobs):
    assert list(list_jobs(WORKFLOW, {"event_name": name, "event": event})) == jobs
    assert "concurrency" not in WORKFLOW, "it would cancel a check for an event that starts none"


@pytest.mark.parametrize("forge", ["github", "gitlab"])
def test_the_baseline_job_never_cuts_down_a_lasting_store(forge, tmp_path):
    workflow = YAML(typ="safe").load(Workflow(forge).render())
    if forge == "gitlab":
        script = "\n".join(workflow["patchgate-baseline"]["script"][2:])
    else:
        steps = workflow["jobs"]["baseline"]["steps"]
        [script] = [step["run"] for step in steps if " gc " in step.get("run", "")]
    (program := tmp_path / "gate/bin/patchgate").parent.mkdir(parents=True)
    program.write_text('#!/bin/sh\necho "$1 in ${PATCHGATE_STORE:-its own store}"\n')
    program.chmod(0o755)
    env = {"RUNNER_TEMP": tmp_path, "gate": tmp_path / "gate", "PATCHGATE_STORE": "s3://team"}

    printed = subprocess.check_output(["bash", "-ec", script], env=os.environ | env, text=True)

    assert "gc in its own store" in printed


@pytest.mark.service
@pytest.mark.xdist_group("gitea")
def test_on_gitea_the_cache_is_a_package_that_others_can_neither_read_nor_forge(
    shipping, gitea, check, tmp_path
):
    server, _, name = gitea.url.rpartition("/gate/")
    github = {"server_url": server, "repository_owner": "gate"}
    github["event"] = {"repository": {"name": name}}
    contexts = {"github": github, "secrets": {"PATCHGATE_CACHE_TOKEN": gitea.tokens["gate"]}}
    text = Workflow("gitea").render()
    steps = YAML(typ="safe").load(text)["jobs"]["baseline"]["steps"]

    def run_step(verb, machine):
        [step] = [one for one in steps if f"cache {verb}" in one.get("run", "")]
        (temp := tmp_path / machine / "temp").mkdir(parents=True, exist_ok=True)
        if not (temp / "gate").exists():
            (temp / "gate").symlink_to(Path(sys.executable).parent.parent)
        env = {key: fill(value, **contexts) for key, value in step["env"].items()}
        env |= {"RUNNER_TEMP": temp, "XDG_CACHE_HOME": tmp_path / machine}
        shell = ["bash", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(shell, env=os.environ | env, capture_output=True, text=True)
        return done.stdout + done.stderr

    shipping.write({"NOTES": "Harmless."})
    run = check(shipping, "ownership", store=tmp_path / "one/patchgate/store").run
    assert "actions/cache" not in text
    assert "starts cold" in run_step("load", "early")
    run_step("save", "one")
    assert "curl:" not in run_step("save", "one")

    assert "Loaded" in run_step("load", "two")
    assert (tmp_path / f"two/patchgate/store/runs/{run}.json").exists()
    package = f"{server}/api/packages/gate/generic/{name}-patchgate/cache"
    seen = gitea.request("GET", f"{package}/files.tar", user="other").raise_for_status()
    assert run.encode() not in seen.content
    assert gitea.request("DELETE", package, user="other").is_client_error

    gitea.request("DELETE", f"{package}/files.tar").raise_for_status()
    gitea.request("PUT", f"{package}/files.tar", forged=True).raise_for_status()
    assert "Loaded" not in run_step("load", "three")
    assert not (tmp_path / "three/patchgate/store").exists()


@pytest.mark.service
@pytest.mark.long
def test_a_merge_warms_the_cache_and_a_comment_turns_the_block_green(
    shipping, github, image, tmp_path
):
    def run_jobs(event):
        """Each job starts on a clean machine. Only `temp` stands for artifacts and the cache."""
        event |= {"token": github.server.token, "repository": "gate/shop", "run_id": 7}
        event |= {"server_url": github.url.removesuffix("/gate/shop")}

        contexts = {"github": event, "secrets": {}, "vars": {}}
        printed = ""
        for name, job in list_jobs(WORKFLOW, event).items():
            folder = tmp_path / name
            shipping.git("clone", "-q", "--depth=1", "-b", "main", remote, folder / "checkout")
            for step in job["steps"]:
                if "run" not in step or "pip install" in step["run"]:
                    continue
                assert "${{" not in step["run"], "a branch's name would be run as code"
                given = reduce(dict.__or__, (one.get("env", {}) for one in (WORKFLOW, job, step)))
                env = {key: fill(value, **contexts) for key, value in given.items()}
                env |= {key: os.environ[key] for key in env if "INDEX" in key and key in os.environ}
                env |= machine | {
                    "XDG_CACHE_HOME": folder,
                    "GITHUB_SERVER_URL": event["server_url"],
                }
                # Every job's checkout has the same path on a real runner.
                (folder / "checkout").rename(work := tmp_path / "work")
                shell = ["bash", "-eo", "pipefail", "-c", step["run"]]
                done = subprocess.run(
                    shell, cwd=work, env=os.environ | env, capture_output=True, text=True
                )
                work.rename(folder / "checkout")
                assert done.returncode == 0, done
                printed += done.stdout
        return printed

    (temp := tmp_path / "temp").mkdir()
    (temp / "gate").symlink_to(Path(sys.executable).parent.parent)
    machine = {"RUNNER_TEMP": temp, "GITHUB_STEP_SUMMARY": os.devnull, "PATCHGATE_IMAGE": image}
    remote, base = f"file://{github.hub.folder}", shipping.git("rev-parse", "main").strip()
    shipping.git("checkout", "--quiet", "-b", "agent")
    head = shipping.commit({"ship.py": "def is_free(total):\n    return total > 50\n"})
    shipping.git("push", "--quiet", "origin", "main", "agent")
    pull = github.hub.open_pull("agent", "main", "Tidy", "") | {"head": {"sha": head}}

    run_jobs({"event_name": "push", "ref": "refs/heads/main", "sha": base})
    run_jobs({"event_name": "pull_request_target", "event": {"pull_request": pull}})
    github.server.add_comment("maintainer", body := "/patchgate accept Starts above 50")
    run_jobs(comment_event(body))

    states = [(one["sha"], one["context"], one["state"]) for one in github.server.statuses]
    assert states == [(head, "patchgate", state) for state in ("pending", "failure", "success")]
    report = YAML(typ="safe").load(temp / "report/report.json")
    assert report["baseline"]["reused"] and report["environment"]["reused"]
