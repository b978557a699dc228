import sys
import time

import httpx
import pytest

from patchgate.flows.server.settings import QUIET


class Prefect:
    def __init__(self, url, home):
        self.url = f"{url}/api"
        self.environment = {"PREFECT_API_URL": self.url, "PREFECT_HOME": str(home)}

    def find(self, kind, **filters):
        return httpx.post(f"{self.url}/{kind}/filter", json=filters, trust_env=False).json()

    def latest_flow_run(self):
        started = {"start_time": {"is_null_": False}}
        return self.find("flow_runs", flow_runs=started, sort="START_TIME_DESC")[0]

    def of_run(self, kind, flow_run):
        return self.find(kind, flow_runs={"id": {"any_": [flow_run["id"]]}})

    def finished_tasks(self, flow_run, count):
        """By name. The server records task runs a moment after it hears of them."""
        deadline = time.monotonic() + 60
        while True:
            runs = self.of_run("task_runs", flow_run)
            finished = [run for run in runs if run["state_type"] in ("COMPLETED", "FAILED")]
            if len(finished) >= count or time.monotonic() > deadline:
                return {run["name"]: run for run in finished}
            time.sleep(0.3)


@pytest.fixture(scope="session")
def prefect(serving, tmp_path_factory):
    """One real server for all the tests, since it is slow to start."""
    command = [sys.executable, "-m", "prefect", "server", "start", "--no-ui"]
    command += ["--host", "127.0.0.1", "--port", "{port}"]
    env = QUIET | {"PREFECT_HOME": str(tmp_path_factory.mktemp("prefect-server"))}
    with serving(command, "/api/health", env) as url:
        yield Prefect(url, tmp_path_factory.mktemp("prefect-client"))


@pytest.fixture
def patches(shipping, tmp_path):
    folder = tmp_path / "patches"
    folder.mkdir()
    for name, new in {"harmless.diff": "50 <= total", "edge {0}.diff": "total > 50"}.items():
        shipping.edit("ship.py", "total >= 50", new)
        (folder / name).write_text(shipping.git("diff"))
        shipping.git("restore", ".")
    return folder
