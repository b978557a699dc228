"""A service goes away in the middle of a check. The harmless patch never takes the blame."""

import os
import subprocess
import threading
import time

import pytest

from patchgate.containers import channel
from patchgate.containers.docker import engine
from patchgate.containers.protocol.testing import RunTests
from patchgate.core.errors import Outage
from patchgate.core.store import open_store, s3
from patchgate.core.store.history import load_summaries
from patchgate.tasks.batch import in_process
from patchgate.tasks.gates import suite


@pytest.fixture
def harmless(shipping):
    shipping.edit("ship.py", "total >= 50", "50 <= total")
    return shipping


@pytest.fixture
def during_the_suite(monkeypatch):
    def during_the_suite(happening):
        examine = suite.GATE.examine

        def disturbed(context):
            monkeypatch.setitem(vars(suite.GATE), "examine", examine)
            happening()
            return examine(context)

        monkeypatch.setitem(vars(suite.GATE), "examine", disturbed)

    return during_the_suite


@pytest.fixture
def s3_relay(s3_url, s3_endpoint, aws, relay):
    between = relay(("127.0.0.1", 0), ("127.0.0.1", int(s3_endpoint.rpartition(":")[2])))
    aws(f"http://127.0.0.1:{between.address[1]}")
    return between


@pytest.mark.xdist_group("s3")
@pytest.mark.long
def test_s3_comes_back_after_20_seconds(harmless, check, s3_url, s3_relay, during_the_suite):
    def go_away():
        s3_relay.cut()
        threading.Timer(20, s3_relay.restore).start()

    during_the_suite(go_away)

    report = check(harmless, "suite", store=s3_url)

    assert (report.verdict, report.gate("suite").reason) == ("pass", "2 passed")


@pytest.mark.xdist_group("s3")
def test_s3_stays_away(harmless, check, s3_url, s3_relay, during_the_suite, monkeypatch):
    monkeypatch.setattr(s3, "PATIENCE_SECONDS", 1)
    during_the_suite(s3_relay.cut)

    with pytest.raises(Outage, match="Cannot use the store") as raised:
        check(harmless, "suite", store=s3_url)

    assert raised.value.exit_code == 3
    s3_relay.restore()
    assert [one.finished for one in load_summaries(open_store(s3_url), 5)] == [False]
    again = check(harmless, "suite", store=s3_url)
    assert (again.verdict, again.gate("suite").reused) == ("pass", False)


@pytest.mark.service
def test_the_disk_fills(harmless, check, during_the_suite, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")

    def fill():
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(3 << 20))

    try:
        during_the_suite(fill)
        with pytest.raises(Outage, match="No space left on device"):
            check(harmless, "suite", store=disk / "store")

        (disk / "filler").unlink()
        assert list((disk / "store/drafts").iterdir()) == []
        assert check(harmless, "suite", store=disk / "store").verdict == "pass"
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.service
@pytest.mark.parametrize("how", ["cut", pytest.param("stall", marks=pytest.mark.long)])
def test_the_engine_stops_answering(
    shipping, check, image, relay, how, tmp_path_factory, monkeypatch
):
    real = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock")
    if not real.startswith("unix://"):
        pytest.skip("needs the engine on a local socket")
    between = relay(str(tmp_path_factory.mktemp("engine") / "s"), real.removeprefix("unix://"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{between.address}")
    monkeypatch.setattr(channel, "CHECK_SECONDS", 1)
    monkeypatch.setattr(engine, "PING_SECONDS", 5)
    shipping.write({"test_new.py": f"import time\n\ndef test_{how}():\n    time.sleep(1)\n"})
    ask = channel.Channel.call

    def call(self, request, /, **options):
        # The candidate's run is the one whose loss could be laid at the patch's door.
        if isinstance(request, RunTests) and request.plan.get("canary"):
            getattr(between, how)()
            try:
                return ask(self, request, **options)
            finally:
                between.restore()
        return ask(self, request, **options)

    with monkeypatch.context() as during:
        during.setattr(channel.Channel, "call", call)
        report = check(shipping, "suite", sandbox="docker", image=image)

    assert (report.verdict, report.blockers) == ("inconclusive", [])
    assert report.gate("suite").reason.startswith("Docker stopped answering")
    assert check(shipping, "suite", sandbox="docker", image=image).verdict == "pass"


@pytest.mark.service
def test_the_engine_is_gone_as_a_candidate_starts(harmless, check, image, dead_url, monkeypatch):
    freeze = in_process.freeze

    def freeze_then_lose_it(job):
        frozen = freeze(job)
        monkeypatch.setenv("DOCKER_HOST", dead_url.replace("http", "tcp"))
        return frozen

    monkeypatch.setattr(in_process, "freeze", freeze_then_lose_it)

    report = check(harmless, "build", sandbox="docker", image=image)

    assert report.verdict == "inconclusive"
    assert report.gate("build").reason.startswith("Docker did not answer")


@pytest.mark.service
def test_a_container_whose_owner_died_before_starting_it_is_removed(image, monkeypatch):
    client, label = engine.connect(), f"dev.patchgate-test-{time.time_ns()}"
    # Under a label of its own, so that no other test's container is swept.
    monkeypatch.setattr(engine, "LABEL", label)
    client.create_container(image, ["true"], labels={label: "sandbox"})

    engine.remove_orphans(client)
    assert len(client.containers(all=True, filters={"label": label})) == 1

    monkeypatch.setattr(engine, "ORPHAN_SECONDS", -5)
    engine.remove_orphans(client)
    assert client.containers(all=True, filters={"label": label}) == []
