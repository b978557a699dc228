"""Schedules on a real work pool: Prefect on PostgreSQL, MinIO, Docker, and workers that die."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest

from patchgate.containers.docker.engine import LABEL, connect
from patchgate.core.store import open_store
from patchgate.core.store.history import load_summaries
from patchgate.core.store.runs import load_batch
from patchgate.flows.server.settings import IN_BULK, QUIET

pytestmark = [pytest.mark.long, pytest.mark.service, pytest.mark.xdist_group("pool")]

BRANCHES = {"a": "total > 50", "b": "50 <= total", "c": "total >= 60", "d": "not total < 50"}
VERDICTS = {"a": "block", "b": "pass", "c": "block", "d": "pass"}
NOBODY = 65534


def until(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


@pytest.fixture(scope="module")
def database():
    if not shutil.which("initdb"):
        pytest.skip("PostgreSQL's initdb is not on PATH")
    # PostgreSQL refuses to run as root.
    who = {"user": NOBODY, "cwd": "/"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, who.get("user", -1), -1)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        subprocess.run(["initdb", "-A", "trust", "-U", "gate", folder], check=True, **who)
        words = ["postgres", "-D", folder, "-h", "127.0.0.1", "-p", str(port), "-k", folder, "-F"]
        with subprocess.Popen(words, **who) as server:
            yield f"postgresql+asyncpg://gate@127.0.0.1:{port}/postgres"
            server.send_signal(signal.SIGQUIT)


@pytest.fixture(scope="module")
def api(database, serving, tmp_path_factory):
    command = [sys.executable, "-m", "prefect", "server", "start", "--host", "127.0.0.1"]
    env = QUIET | IN_BULK | {"PREFECT_HOME": str(tmp_path_factory.mktemp("server"))}
    env |= {"PREFECT_SERVER_DATABASE_CONNECTION_URL": database}
    env |= {"PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS": "2"}
    with (
        serving([*command, "--port", "{port}", "--no-ui"], "/api/health", env) as url,
        httpx.Client(base_url=f"{url}/api", trust_env=False, timeout=60) as client,
    ):
        yield client


@pytest.fixture
def told():
    """What a webhook has been sent."""
    bodies = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


class Site:
    def __init__(self, api, pool, folder, store):
        self.api, self.pool, self.folder, self.store = api, pool, folder, store
        self.environment = {"PREFECT_API_URL": str(api.base_url).rstrip("/")}
        self.workers = {}

    def start_worker(self, name, limit):
        (home := self.folder / name).mkdir()
        words = ["-m", "prefect", "worker", "start", "--pool", self.pool, "--name", name]
        env = os.environ | QUIET | self.environment | {"HOME": str(home), "TMPDIR": str(home)}
        env |= {"PREFECT_WORKER_QUERY_SECONDS": "2", "XDG_CACHE_HOME": str(home / "cache")}
        with open(self.folder / f"{name}.log", "wb") as log:
            self.workers[name] = subprocess.Popen(
                [sys.executable, *words, "--limit", str(limit), "--install-policy", "never"],
                env=env,
                stdout=log,
                stderr=log,
                cwd=home,
            )

    def kill_worker(self, name):
        """With its flow processes, as when its machine goes."""
        worker = self.workers.pop(name)
        for pid in (pids := family(worker.pid)):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        worker.wait()
        return pids

    def runs(self, tag):
        wanted = {"flow_runs": {"tags": {"all_": [f"{self.pool}-{tag}"]}}, "sort": "START_TIME_ASC"}
        return self.api.post("/flow_runs/filter", json=wanted).json()

    def in_state(self, tag, state):
        return [run for run in self.runs(tag) if run["state_type"] == state]

    def deployment(self, name, flow="batch"):
        return self.api.get(f"/deployments/name/patchgate-scheduled-{flow}/{name}").json()["id"]

    def start(self, name, flow="batch"):
        path = f"/deployments/{self.deployment(name, flow)}/create_flow_run"
        return self.api.post(path, json={}).json()["id"]

    def ended(self, id):
        def state():
            found = self.api.get(f"/flow_runs/{id}").json()["state"]
            return found["type"] in ("COMPLETED", "FAILED", "CRASHED") and found

        return until(state)

    def worker_of(self, run):
        [creator] = self.events("prefect.worker.submitted-flow-run", run["id"])
        return creator["resource"]["prefect.resource.name"]

    def events(self, prefix, run=None):
        wanted = {"event": {"prefix": [prefix]}}
        wanted |= {"related": {"id": [f"prefect.flow-run.{run}"]}} if run else {}
        return self.api.post("/events/filter", json={"filter": wanted}).json()["events"]

    def latest_batch(self):
        return load_batch(self.store, load_summaries(self.store, 1)[0].id)


def family(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [
        pid,
        *(one for t in tasks for child in t.read_text().split() for one in family(int(child))),
    ]


@pytest.fixture
def deployed(api, shipping, image, s3_url, told, patchgate, tmp_path, request):
    soon = time.strftime("%Y-%m-%d", time.gmtime(time.time() + 3 * 86400))
    row = {"test_id": "test_ship.py::test_big_order", "reason": "Slow.", "ticket": "SHOP-7"}
    row |= {"first_seen": time.strftime("%Y-%m-%d", time.gmtime()), "expires": soon}
    shipping.commit({".patchgate/quarantine.json": json.dumps({"items": [row]})})
    for name, new in BRANCHES.items():
        shipping.git("switch", "--create", f"agent/{name}", "main")
        shipping.edit("ship.py", "total >= 50", new)
        shipping.commit()
    shipping.git("switch", "main")
    site = Site(api, tmp_path.name.replace("_", "-"), tmp_path, open_store(s3_url))

    def deployed(**schedules):
        text = f'store = "{s3_url}"\npool = "{site.pool}"\nlimit = 2\nnotify.webhook-env = "HOOK"\n'
        for name, lines in schedules.items():
            lines += "" if "repo =" in lines else f'\nrepo = "file://{shipping.path}"'
            text += f'[{name.replace("_", ".")}]\nimage = "{image}"\n{lines}\n'
        (tmp_path / "deploy.toml").write_text(text)
        env = site.environment | {"HOOK": told[0], "PREFECT_HOME": str(tmp_path / "operator")}
        result = patchgate("deploy", tmp_path / "deploy.toml", env=env)
        assert result.returncode == 0, result.stderr
        return site

    yield deployed
    for name in list(site.workers):
        site.kill_worker(name)


def verdicts_of(batch):
    return {report.patch.name.rpartition("/")[2]: report.verdict for report in batch.reports}


def test_a_schedule_fires_and_two_new_workers_share_the_batch(deployed, told):
    site = deployed(batch_shared='cron = "* * * * *"\nbranches = "agent/*"')
    # The batch fills one worker. With a slot to spare, another could take every candidate.
    for name in ("one", "two", "three"):
        site.start_worker(name, limit=1)
    [first] = until(lambda: site.in_state("scheduled", "RUNNING"))
    site.api.post(f"/deployments/{site.deployment('shared')}/pause_deployment")

    assert (first["auto_scheduled"], site.ended(first["id"])["type"]) == (True, "COMPLETED")
    assert verdicts_of(site.latest_batch()) == VERDICTS
    children = site.runs("candidate")
    assert [run["state_type"] for run in children] == ["COMPLETED"] * 4
    assert len({site.worker_of(run) for run in children}) == 2
    # Two machines that both computed a part would have left a blob that no entry names.
    keys = site.store.objects.keys("baselines/")
    named = {site.store.get_record(key)["blob"] for key in keys if "/manifest/" in key}
    assert {key for key in keys if "/parts/" in key} == named
    assert len({key.split("/")[1] for key in named}) == 1
    until(lambda: len(site.events("patchgate.verdict.")) == 4)
    [warning] = until(lambda: told[1])
    assert "test_big_order" in warning["text"]

    assert site.ended(site.start("shared"))["type"] == "COMPLETED"

    assert verdicts_of(site.latest_batch()) == VERDICTS
    assert len(site.runs("candidate")) == 4


def test_a_batch_outlives_the_worker_that_runs_it_and_a_candidate(deployed, told):
    site = deployed(batch_killed='branches = "agent/*"')
    site.start_worker("doomed", limit=2)
    parent = site.start("killed")

    def one_is_judged_and_another_half_way():
        gates = Counter(key.rpartition("/")[2] for key in site.store.objects.keys("evidence/"))
        return gates["build.json"] > gates["differential.json"] > 0

    def sandboxes():
        return connect().containers(all=True, filters={"label": f"{LABEL}.process"})

    until(one_is_judged_and_another_half_way)
    assert sandboxes()
    owners = {f"{socket.gethostname()}:{pid}" for pid in site.kill_worker("doomed")}
    finished = {run["id"] for run in site.in_state("candidate", "COMPLETED")}
    stored = {key: site.store.objects.read(key) for key in site.store.objects.keys("runs/")}
    site.start_worker("spare", limit=3)

    assert site.ended(parent)["type"] == "CRASHED"
    [resumed] = until(lambda: site.in_state("scheduled", "COMPLETED"))

    assert resumed["name"].endswith("(resumed)")
    assert [one.outcome for one in load_summaries(site.store, 9)] == ["2 block, 2 pass"]
    batch = site.latest_batch()
    assert verdicts_of(batch) == VERDICTS
    assert len(site.store.objects.keys("runs/")) == 4
    assert all(site.store.objects.read(key) == data for key, data in stored.items())
    tries = Counter(run["name"] for run in site.runs("candidate"))
    [(cut_short, count)] = tries.most_common(1)
    assert (count, tries.total()) == (2, 5)
    assert next(r for r in batch.reports if r.patch.name == cut_short).gate("build").reused
    assert set() < finished < {run["id"] for run in site.in_state("candidate", "COMPLETED")}
    assert not owners & {one["Labels"][f"{LABEL}.process"] for one in sandboxes()}
    assert any("Its worker fell silent" in body["text"] for body in told[1])


def test_a_batch_waits_out_80_seconds_without_its_store(deployed, s3_endpoint, aws, relay):
    site = deployed(batch_outage='branches = "agent/*"')
    between = relay(("127.0.0.1", 0), ("127.0.0.1", int(s3_endpoint.rpartition(":")[2])))
    aws(f"http://127.0.0.1:{between.address[1]}")
    site.start_worker("steady", limit=3)
    parent = site.start("outage")

    until(lambda: site.store.objects.keys("runs/"))
    between.cut()
    time.sleep(80)
    assert not load_summaries(site.store, 1)[0].finished
    between.restore()

    assert site.ended(parent)["type"] == "COMPLETED"
    assert verdicts_of(site.latest_batch()) == VERDICTS
    assert len(site.store.objects.keys("runs/")) == len(site.runs("candidate")) == 4


def test_two_slots_are_enough_for_many_batches_and_faults_and_drift_are_told(
    deployed, told, tmp_path
):
    site = deployed(
        batch_alone='branches = "agent/a"',
        batch_quiet='branches = "nobody/*"',
        batch_lost=f'branches = "*"\nrepo = "file://{tmp_path}/nowhere"',
        calibrate_blind='per-kind = 0\nhistory = 1\nonly = ["ownership"]',
    )
    alone, quiet, lost = map(site.start, ("alone", "quiet", "lost"))
    site.start_worker("only", limit=2)

    assert site.ended(alone)["type"] == "COMPLETED"
    assert verdicts_of(site.latest_batch()) == {"a": "block"}
    assert site.ended(quiet)["type"] == "COMPLETED"
    assert site.ended(lost)["type"] == "FAILED"
    until(lambda: any("cannot be cloned" in body["text"] for body in told[1]), 60)
    assert site.ended(site.start("blind", "calibrate"))["type"] == "COMPLETED"
    until(lambda: any("suite gate is disabled" in body["text"] for body in told[1]), 60)
