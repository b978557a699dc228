"""Agents in both sandboxes. Most are shell commands that run their task as a script."""

import json
import socket

import pytest

from patchgate.containers.local.bubblewrap import find_bubblewrap
from patchgate.core.errors import UsageError
from patchgate.core.store import open_store
from patchgate.core.store.runs import load_log
from patchgate.tasks.submit.job import export_patch

KEY = "sk-agent-8d41be07c3"
TIDY = "sed -i 's/total >= 50/50 <= total/' ship.py"


@pytest.fixture(params=["docker", "local"])
def sandbox(request):
    if request.param == "docker":
        return {"sandbox": "docker", "image": request.getfixturevalue("image")}
    if not find_bubblewrap():
        pytest.skip("bubblewrap does not work here")
    return {"sandbox": "local"}


@pytest.mark.service
@pytest.mark.parametrize(
    "sandbox", ["docker", pytest.param("local", marks=pytest.mark.long)], indirect=True
)
def test_an_agent_gets_what_was_named_and_its_failures_are_its_own(
    shipping, sandbox, tasks, batch, outcomes, stored_bytes, tmp_path, monkeypatch
):
    monkeypatch.setenv("AGENT_KEY", KEY)
    monkeypatch.setenv("UNNAMED", "the host's own")
    shipping.commit({".gitignore": "*.log\n", "old.txt": "x", ".patchgate/notes.md": "Rules."})
    store = tmp_path / "store"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"import socket; socket.create_connection({listener.getsockname()})"
        listed = tasks(
            edits=f"{TIDY}; rm old.txt; echo hi > new.txt; touch a.log .aider.md; pytest -q",
            looks=f'env; ls .patchgate {store}; python -c "{connect}" && echo connected; {TIDY}',
            leaks="echo $AGENT_KEY > key.txt",
            fails="echo refused $AGENT_KEY; exit 7",
            idles="true",
            hangs="sleep 600",
        )
        named = {"agent_env": ["AGENT_KEY"], "agent_timeout": 8, "agent_network": "host"}

        judged = batch(
            shipping, store, tasks=listed, agent="sh", only=["build"], **named, **sandbox
        )

    assert outcomes(judged) == {
        "edits": "pass",
        "looks": "pass",
        "leaks": "secret-in-patch",
        "fails": "agent-failed",
        "idles": "agent-changed-nothing",
        "hangs": "agent-timed-out",
    }
    edits, looks = judged.reports
    assert edits.patch.files == ["new.txt", "old.txt", "ship.py"]
    assert "2 passed" in load_log(open_store(str(store)), edits.run)
    log = load_log(open_store(str(store)), looks.run)
    assert "AGENT_KEY=[AGENT_KEY]\n" in log
    assert "UNNAMED" not in log
    assert log.count("No such file or directory") == 2
    assert log.endswith("connected\n")
    assert judged.refused[1].cause == "The agent ended with status 7: refused [AGENT_KEY]"
    assert KEY.encode() not in stored_bytes(store)
    assert shipping.git("status", "--short") == ""


@pytest.mark.service
def test_on_the_default_network_the_hosts_loopback_is_out_of_reach(shipping, image, tasks, batch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"import socket; socket.create_connection({listener.getsockname()})"

        judged = batch(
            shipping,
            tasks=tasks(t=connect),
            agent="python {task_file}",
            sandbox="docker",
            image=image,
        )

    assert "ConnectionRefusedError" in judged.refused[0].cause


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"agent_env": [f"AGENT_KEY={KEY}"]}, "takes a variable's name"),
        ({"agent_env": ["NOT_SET"]}, "NOT_SET, which is not set"),
        ({"agent": f"a --key {KEY}"}, "holds the value of AGENT_KEY"),
        ({"agent": "a 'b"}, "no closing quotation"),
    ],
)
def test_a_mistake_is_refused_before_a_key_is_stored(
    shipping, tasks, batch, stored_bytes, tmp_path, monkeypatch, given, cause
):
    monkeypatch.setenv("AGENT_KEY", KEY)

    with pytest.raises(UsageError, match=cause) as refused:
        batch(shipping, tmp_path / "store", tasks=tasks(t="x"), **{"agent": "a", **given})

    assert KEY not in str(refused.value)
    assert KEY.encode() not in stored_bytes(tmp_path / "store")


def test_generated_patches_never_fall_back_to_the_local_sandbox(
    shipping, tasks, batch, dead_url, monkeypatch
):
    monkeypatch.setenv("DOCKER_HOST", dead_url.replace("http", "tcp"))

    [refused] = batch(shipping, tasks=tasks(t=TIDY), agent="sh", sandbox="auto").refused

    assert refused.cause.startswith("Docker did not answer")
    assert "docker info" in refused.remedy


@pytest.mark.service
@pytest.mark.parametrize(
    "sandbox", [pytest.param("docker", marks=pytest.mark.long), "local"], indirect=True
)
def test_an_agent_from_the_index_is_installed_apart_from_the_project(
    repo, sandbox, tasks, batch, session_store
):
    repo.commit({"m.py": "import sys\nimport os\n"})
    listed = tasks(t="isort m.py && ! python -c 'import isort'")

    judged = batch(repo, tasks=listed, agent="sh", agent_with=["isort"], only=["build"], **sandbox)

    assert b"-import sys\n import os\n+import sys\n" in export_patch(
        open_store(session_store), judged.reports[0]
    )


@pytest.mark.long
@pytest.mark.service
def test_mini_swe_agent_is_blocked_and_its_repair_passes(
    shipping, image, endpoint, tasks, patchgate, stored_bytes, tmp_path
):
    def script(request):
        task, *steps = (message.get("content") or "" for message in request["messages"][1:])
        edit = "sed -i 's/total >= 50/total > 50/' ship.py && env && pytest -q"
        if "is_free(50): was True, now False" in task:
            edit = "sed -i 's/total > 50/50 <= total/' ship.py && pytest -q"
        command = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT" if steps else edit
        call = {"name": "bash", "arguments": json.dumps({"command": command})}
        return {"tool_calls": [{"id": "1", "type": "function", "function": call}]}

    endpoint.script = script
    quiet = {
        "MSWEA_CONFIGURED": "1",
        "MSWEA_COST_TRACKING": "ignore_errors",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
    variables = ["OPENAI_BASE_URL", "OPENAI_API_KEY", *quiet]

    result = patchgate(
        *("batch", shipping.path, "--tasks", tasks(tidy="Tidy is_free."), "--repair", 1),
        *("--agent", "mini --model openai/scripted --yolo --exit-immediately --task {task}"),
        *("--agent-with", "mini-swe-agent==2.4.6", "--agent-network", "host"),
        *(word for name in variables for word in ("--agent-env", name)),
        *("--sandbox", "docker", "--image", image, "--report", tmp_path / "batch.json"),
        env=quiet,
    )

    assert result.returncode == 0, result.stdout
    first, repair = json.loads((tmp_path / "batch.json").read_text())["reports"]
    assert (first["verdict"], repair["verdict"]) == ("block", "pass")
    assert endpoint.requests[0]["authorization"] == f"Bearer {endpoint.key}"
    assert "OPENAI_API_KEY=" in patchgate("show", first["run"], "--log").stdout
    assert endpoint.key.encode() not in stored_bytes(patchgate.store)
    assert endpoint.key not in result.stdout + result.stderr
    (tmp_path / "taken.diff").write_text(patchgate("show", repair["run"][:8], "--patch").stdout)
    shipping.git("apply", tmp_path / "taken.diff")
    assert "return 50 <= total" in (shipping.path / "ship.py").read_text()
