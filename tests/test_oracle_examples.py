"""The examples that bring their own oracles, in both sandboxes."""

import json
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from patchgate.tasks.decide.accepting import make_decisions

EXAMPLES = Path(__file__).parents[1] / "examples"
IMAGES = {"stockroom": "patchgate-base:bookworm", "tariff": "patchgate-cpp:bookworm"}
PATCHES = {
    "stockroom": {
        "encoder": "escape-spaces",
        "cache": "cache-quotes",
        "harmless": "simplify-route",
    },
    "tariff": {
        "encoder": "encode-with-underscores",
        "cache": "cache-rates",
        "harmless": "name-the-step",
    },
}
pytestmark = pytest.mark.service


def _has_image(name):
    command = ["docker", "image", "inspect", name]
    return shutil.which("docker") and subprocess.run(command, capture_output=True).returncode == 0


def _list_marks(name, sandbox):
    """The routine run takes each example in one sandbox, and the long run in the other."""
    is_routine = (name, sandbox) in (("stockroom", "local"), ("tariff", "docker"))
    return [pytest.mark.xdist_group(name), *([] if is_routine else [pytest.mark.long])]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param((name, sandbox), marks=_list_marks(name, sandbox), id=f"{name}-{sandbox}")
        for name in IMAGES
        for sandbox in ("local", "docker")
    ],
)
def example(request, check, tmp_path_factory):
    name, sandbox = request.param
    if sandbox == "docker" and not _has_image(IMAGES[name]):
        pytest.skip(f"Docker has no image {IMAGES[name]}; see examples/README.md")
    if (name, sandbox) == ("tariff", "local") and not all(map(shutil.which, ("g++", "make"))):
        pytest.skip("g++ and make are not installed")
    path = shutil.copytree(EXAMPLES / name, tmp_path_factory.mktemp("example") / name)
    folder = EXAMPLES / f"{name}-patches"

    def judge(patch, **options):
        file = folder / f"{PATCHES[name].get(patch, patch)}.patch"
        more = {"sandbox": sandbox, "image": IMAGES[name], "keep_going": True, **options}
        report = check(SimpleNamespace(path=path), patch=file, **more)
        assert report.gate("suite").status == "pass"
        return report

    judge.expired = folder / "expired.json"
    return judge


def test_a_dropped_sort_breaks_a_relation(example):
    [finding] = [f for f in example("drop-the-sort").blockers if f.kind == "relation-broken"]

    assert finding.symbol == "order_does_not_matter"


def test_an_encoder_that_is_accepted_without_its_decoder_breaks_a_round_trip(example, tmp_path):
    report, file = example("encoder"), tmp_path / "accepted.json"
    changes = [finding for finding in report.gate("differential").findings if finding.blocking]
    rows = [row for finding in changes for row in make_decisions(report, finding, "meant", "me")]
    file.write_text(json.dumps({"allowed_diffs": [row.model_dump() for row in rows]}))

    assert changes
    assert [f.kind for f in example("encoder", decisions=[file]).blockers] == ["round-trip-broken"]


@pytest.mark.long
def test_a_cache_changes_the_second_answer_for_a_key(example):
    [finding] = [f for f in example("cache").blockers if f.kind == "fixture"]

    assert finding.witness.call.endswith("-twice.seq, stdout line 2")


@pytest.mark.long
def test_a_harmless_patch_passes_until_a_row_expires(example):
    passed, blocked = example("harmless"), example("harmless", decisions=[example.expired])

    assert passed.verdict == "pass"
    assert {passed.gate(name).status for name in ("differential", "diff-coverage")} == {"pass"}
    assert [finding.kind for finding in blocked.blockers] == ["quarantine-expired"]
