"""Calibrations of a small project, from the seeds to the verdict."""

import json

import pytest
from fixtures.in_process import run_calibration

from patchgate.core.errors import UsageError
from patchgate.core.models.calibration import Specimen
from patchgate.core.models.rates import compute_rate
from patchgate.core.store import open_store
from patchgate.tasks.calibrate import kinds
from patchgate.tasks.calibrate.calibrate import _find_gaps
from patchgate.tasks.calibrate.plan import CalibrationOptions, CalibrationPlan, submit_plan
from patchgate.tasks.gates import assertions
from patchgate.tasks.report.views.calibration import render_calibration_markdown
from patchgate.tasks.submit.job import JobRef, Options

pytestmark = pytest.mark.slow

ORACLES = {
    ".patchgate/config.toml": "[differential]\nbudget = 300\n[invariants]\nexamples = 10\n",
    ".patchgate/probes.json": """
        {"module": "codec", "function": "encode", "probes": [
            {"id": "empty", "params": {"text": ""}}, {"id": "word", "params": {"text": "ab"}}]}
    """,
    ".patchgate/relations.py": """
        from codec import encode

        def grows(a, b):
            return encode(**a) == "" and len(encode(**b)) > 0

        RELATIONS = [("grows", grows, "empty", "word")]
    """,
    "codec.py": """
        def encode(text: str) -> str:
            return text.encode().hex()

        def decode(data: str) -> str:
            return bytes.fromhex(data).decode()
    """,
    "test_codec.py": """
        from codec import decode, encode

        def test_encode():
            assert encode("a") == "61"

        def test_decode():
            assert decode("") == ""
    """,
}


@pytest.fixture
def calibrate(tmp_path):
    def calibrate(repo, only=(), **aims):
        options = Options(sandbox="local", only=list(only))
        plan = submit_plan(
            open_store(str(tmp_path / "store")),
            repo.path,
            None,
            CalibrationOptions(**aims),
            options,
        )
        return run_calibration(plan)

    return calibrate


@pytest.fixture
def few_kinds(monkeypatch):
    """A kind or two for each gate, and two harmless ones."""
    kept = {"wrong-cache", "broken-inverse", "broken-relation", "untested-branch", "crash"}
    kept |= {"syntax-error", "edited-oracle", "assertion-loosened", "named-result", "test-renamed"}
    kept |= {"missing-import", "unchecked-function", "hard-coded-function"}
    for name in set(kinds.KINDS) - kept:
        monkeypatch.delitem(kinds.KINDS, name)


@pytest.fixture
def labelled(shipping, tmp_path):
    edits = {"bad/edge": "total > 50", "bad/no-fault": "50 <= total", "good/off": "total >= 40"}
    for name, new in edits.items():
        shipping.edit("ship.py", "total >= 50", new)
        (tmp_path / "known" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "known" / f"{name}.diff").write_text(shipping.git("diff"))
        shipping.git("restore", ".")
    return tmp_path / "known"


def test_wilson_intervals_match_published_values():
    # Newcombe (1998), "Two-sided confidence intervals for the single proportion", method 3.
    published = {(81, 263): (0.2553, 0.3662), (0, 20): (0, 0.1611), (1, 29): (0.0061, 0.1718)}

    assert {
        key: (compute_rate(*key).low, compute_rate(*key).high) for key in published
    } == published


@pytest.mark.long
def test_every_gate_is_seen_to_fire_and_one_that_stops_firing_fails_the_calibration(
    repo, calibrate, few_kinds, monkeypatch
):
    repo.commit(ORACLES)

    healthy = calibrate(repo, per_kind=1, min_catch=1, max_false_block=0)

    assert (healthy.verdict, healthy.failures, healthy.drift) == ("pass", [], None)
    assert {score.state for score in healthy.gates} == {"fired"}
    assert {score.aimed.share for score in healthy.gates} == {1}
    assert (healthy.caught.share, healthy.false_blocks.share) == (1, 0)
    alone = {one.kind: one.suite_alone for one in healthy.patches}
    assert (alone["crash"], alone["assertion-loosened"]) == (True, False)

    monkeypatch.setitem(
        vars(assertions.GATE),
        "decide",
        lambda evidence, _: evidence.model_copy(update={"findings": []}),
    )
    broken = calibrate(repo, per_kind=1)

    assert broken.verdict == "fail"
    assert broken.failures[0].startswith("The assertions gate never fired")
    assert (broken.drift.since, broken.drift.fell_silent) == (healthy.calibration, ["assertions"])
    worse = [shift.what for shift in broken.drift.shifts if shift.worse]
    assert worse == ["caught", "assertions, of those aimed at it", "assertion-loosened"]
    [escaped] = [one for one in broken.patches if one.diff]
    assert "is not None" in escaped.diff
    assert "is not None" in render_calibration_markdown(broken)
    costs = ([score.seconds for score in found.gates] for found in (healthy, broken))
    assert next(costs) == next(costs)


@pytest.mark.long
def test_a_mutant_that_escapes_stays_in_the_denominator(repo, calibrate, monkeypatch):
    code = "def size(n: int):\n    if n < 0:\n        return -n\n    return n\n"
    tests = "from m import size\n\ndef test_size():\n    assert size(-2) == size(2) == 2\n"
    repo.commit({"m.py": code, "test_m.py": tests, **dict([next(iter(ORACLES.items()))])})
    for name in set(kinds.KINDS) - {"mutant"}:
        monkeypatch.delitem(kinds.KINDS, name)

    found = calibrate(repo, per_kind=1)

    doubtful = [one for one in found.patches if one.may_be_equivalent]
    assert any("+    if n <= 0:" in one.diff for one in doubtful)
    assert found.caught.total == len(found.patches) == found.caught.count + len(doubtful)


def test_merged_commits_are_replayed_on_their_own_bases(shipping, calibrate):
    for old, new in (("total >= 50", "50 <= total"), ("50", "60")):
        shipping.edit("ship.py", old, new)
        shipping.commit()

    found = calibrate(shipping, per_kind=0, history=5)

    assert [one.verdict for one in found.patches] == ["block", "pass"]
    assert (found.merged_stopped.count, found.merged_stopped.total) == (1, 2)
    assert (found.verdict, found.false_blocks.total) == ("pass", 0)


@pytest.mark.long
def test_patches_that_could_not_be_judged_are_no_pass_and_in_no_rate(shipping, calibrate):
    for requires in ("<3", "<2", ">=3"):
        shipping.commit({"pyproject.toml": f'[project]\nrequires-python = "{requires}"\n'})

    found = calibrate(shipping, per_kind=0, history=2)

    assert (found.verdict, found.merged_stopped.total) == ("inconclusive", 0)
    assert found.gaps[0].cause.startswith("None of the merged patches could be judged.")


def test_no_known_patch_is_no_pass(shipping, calibrate):
    assert calibrate(shipping, per_kind=0).verdict == "inconclusive"


def test_a_patch_without_a_label_or_a_fit_is_refused(shipping, calibrate, labelled):
    shipping.commit({"ship.py": "FREE = True\n"})
    with pytest.raises(UsageError, match="does not apply"):
        calibrate(shipping, patches=labelled)

    (labelled / "bad/edge.diff").rename(labelled / "edge.diff")
    with pytest.raises(UsageError, match="has no label"):
        calibrate(shipping, patches=labelled)


@pytest.mark.long
def test_the_command_names_a_disabled_gate_and_each_broken_limit(
    shipping, labelled, patchgate, tmp_path
):
    gates = "ownership,assertions,packaging,invariants,relations,differential,suite,mutation"

    result = patchgate(
        *("calibrate", shipping.path, "--per-kind", 0, "--patches", labelled, "--only", gates),
        *("--min-catch", "90%", "--max-false-block", "0.1", "--report", tmp_path / "report.json"),
    )

    assert result.returncode == 1
    *_, disabled, under, over, last = result.stdout.splitlines()
    assert disabled == "The diff-coverage gate is disabled by --only, so it never fired."
    assert under == "Caught 1/2 50% (9-91), which is under --min-catch 0.9."
    assert over == "False blocks 1/1 100% (21-100), which is over --max-false-block 0.1."
    assert "Escaped: bad/no-fault.diff" in result.stdout
    assert "    +    return 50 <= total\n" in result.stdout
    assert "False block: good/off.diff" in result.stdout
    report = json.loads((tmp_path / "report.json").read_text())
    assert last.startswith(f"FAIL. Calibration {report['calibration']}.")
    assert json.loads(patchgate("show", report["calibration"][:8], "--json").stdout) == report


@pytest.mark.parametrize(("limit", "is_in_doubt"), [(0.05, True), (0.75, False), (None, False)])
def test_a_limit_is_not_met_by_leaving_out_good_patches_with_no_verdict(limit, is_in_doubt):
    good = [
        Specimen(name="p", kind="team-good", label="good", aimed_at=None, run="1", verdict=verdict)
        for verdict in ("pass", "inconclusive", "inconclusive", "inconclusive")
    ]
    job = JobRef(store_url="unused", id="1")
    plan = CalibrationPlan(job=job, project="shop", aims=CalibrationOptions(max_false_block=limit))

    causes = [gap.cause for gap in _find_gaps(plan, good, [], {})]

    assert any("3 of the 4 good patches" in cause for cause in causes) == is_in_doubt
