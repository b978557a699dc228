import pytest

from patchgate.core.errors import Outage, UsageError
from patchgate.core.runs import load_report
from patchgate.core.store import Store, open_store
from patchgate.core.store.s3 import S3Objects
from patchgate.tasks.baseline import Baseline

pytestmark = pytest.mark.xdist_group("s3")


def test_a_check_keeps_its_evidence_and_report_in_s3(shipping, check, s3_url):
    shipping.edit("ship.py", "50", "90")

    first = check(shipping, "suite", store=s3_url)
    second = check(shipping, "suite", store=s3_url)

    assert (first.verdict, second.verdict) == ("block", "block")
    assert second.gate("suite").reused
    assert load_report(open_store(s3_url), first.run) == first


def test_machines_that_share_no_lock_agree_on_the_first_part_written(s3_url, tmp_path):
    here, there = (
        Baseline(Store(s3_url, S3Objects(s3_url), tmp_path / name), "base", name)
        for name in ("here", "there")
    )

    def overtaken():
        there.part("suite", None, lambda: "theirs")
        return "ours"

    assert here.part("suite", None, overtaken) == "theirs"
    assert [entry.job for entry in here.verify()] == ["there"]


def test_a_missing_bucket_is_wrong_usage(s3_endpoint, aws):
    aws(s3_endpoint)

    with pytest.raises(UsageError, match="a bucket that exists"):
        open_store("s3://never-made/prefix")


def test_a_server_that_is_down_is_an_outage(aws, dead_url):
    aws(dead_url)

    with pytest.raises(Outage, match="AWS_ENDPOINT_URL"):
        open_store("s3://server-is-down")
