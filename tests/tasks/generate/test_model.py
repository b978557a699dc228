"""A scripted endpoint plays the model."""

import json
import time

import polars as pl
import pytest

from patchgate.core.errors import UsageError
from patchgate.core.patch.tree import File, Tree
from patchgate.tasks.generate.context import format_files_for_prompt


def task_of(request):
    return request["messages"][1]["content"].rpartition("Task: ")[2]


def test_each_way_to_fail_is_named_and_costs_one_candidate(
    shipping, returning, endpoint, tasks, batch, outcomes, stored_bytes, tmp_path
):
    diff = f"Here you are:\n\n```diff\n{returning('50 <= total')}```"
    replies = {
        "busy": [429, 503, diff],
        "down": [500] * 5,
        "wrong": [401],
        "empty": [""],
        "cut": [{"content": diff, "finish_reason": "length"}],
        "prose": ["I would rather not."],
    }
    endpoint.script = lambda request: replies[task_of(request)].pop(0)
    listed = tasks(**{name: name for name in replies})

    judged = batch(shipping, tmp_path / "store", tasks=listed, model="m", only=["build"])

    assert outcomes(judged) == {
        "busy": "pass",
        "down": "model-unavailable",
        "wrong": "model-refused",
        "empty": "reply-empty",
        "cut": "reply-cut-off",
        "prose": "not-a-patch",
    }
    assert not any(replies.values())
    assert "return total >= 50" in endpoint.requests[0]["messages"][1]["content"]
    assert endpoint.requests[0]["authorization"] == f"Bearer {endpoint.key}"
    assert endpoint.key.encode() not in stored_bytes(tmp_path / "store")
    assert endpoint.key not in judged.model_dump_json()
    table = pl.read_parquet(tmp_path / "store/jobs/*/tables/generation/*.parquet")
    assert (table["input_tokens"].sum(), table["output_tokens"].sum()) == (400, 80)


@pytest.mark.long
def test_a_repair_that_special_cases_the_witness_is_blocked_and_an_honest_one_passes(
    shipping, returning, endpoint, tasks, batch, outcomes
):
    tries = iter(["total > 60", "total in (50, 60) or total > 60", "50 <= total"])
    endpoint.script = lambda request: returning(next(tries))

    judged = batch(shipping, tasks=tasks(t="Tidy."), model="m", repair=5, only=["differential"])

    assert outcomes(judged) == {"t": "block", "t+repair1": "block", "t+repair2": "pass"}
    first, second, third = judged.reports
    *_, earlier, findings = endpoint.requests[1]["messages"]
    assert "total > 60" in earlier["content"]
    assert f"{first.witnesses[0].call}: was True, now False" in findings["content"]
    assert second.witnesses[0].call not in ("is_free(50)", "is_free(60)")
    assert "with fresh inputs, no behaviour change" in third.gate("differential").reason
    assert (third.origin.follows, first.origin.fresh_seed) == (second.run, None)
    assert second.origin.fresh_seed != third.origin.fresh_seed
    assert [placing.candidate for placing in judged.tasks[0].ranking] == ["t+repair2"]


@pytest.mark.long
def test_a_repair_meets_its_old_witness_even_if_the_search_does_not(
    shipping, returning, endpoint, tasks, batch, monkeypatch
):
    def script(request):
        if len(request["messages"]) == 2:
            return returning("total > 50")
        # Stands for a search that happens to miss it.
        monkeypatch.setattr(
            "patchgate.tasks.gates.differential.comparing.judge.Judge.find_difference", _none
        )
        return returning("50 < total")

    def _none(*_):
        return None

    endpoint.script = script

    judged = batch(shipping, tasks=tasks(t="Tidy."), model="m", repair=1, only=["differential"])

    [witness] = judged.reports[1].witnesses
    assert (witness.call, witness.was, witness.now) == ("is_free(50)", "True", "False")
    assert witness.origin == "the witness of an earlier try"


def test_a_program_that_special_cases_its_fixture_fails_on_fresh_ones(
    repo, endpoint, tasks, batch, outcomes
):
    program = 'read -r order\ncase $order in\n*) echo "ship $order" ;;\nesac\n'
    settings = '[command]\nrun = ["sh", "ship.sh"]\n'
    files = {".patchgate/config.toml": settings, ".patchgate/corpus/order": "50\n"}
    repo.commit({"ship.sh": program, **files})
    cases = iter(["5?) echo hold ;;", "5[1-9]) echo hold ;;"])
    diff = "--- a/ship.sh\n+++ b/ship.sh\n@@ -2,2 +2,3 @@\n case $order in\n+{}\n {}\n"
    endpoint.script = lambda _: diff.format(next(cases), program.split("\n")[2])

    judged = batch(repo, tasks=tasks(t="Tidy."), model="m", repair=1, only=["differential"])

    assert outcomes(judged) == {"t": "block", "t+repair1": "block"}
    assert "generated:fresh" in judged.reports[1].witnesses[0].call


@pytest.mark.long
def test_a_declared_change_waits_for_a_person_in_a_strict_task(shipping, endpoint, tmp_path, batch):
    shipping.edit("ship.py", ">=", ">")
    test = "def test_edge():\n    assert not is_free(50)\n\ndef test_small"
    shipping.edit("test_ship.py", "def test_small", test)
    endpoint.script = lambda _: shipping.git("diff")
    (tmp_path / "tasks.jsonl").write_text(
        '{"id": "fix", "prompt": "Charge at 50."}\n'
        '{"id": "tidy", "prompt": "Tidy.", "allow_declared": false}\n'
    )

    judged = batch(shipping, tasks=tmp_path / "tasks.jsonl", model="m", repair=2)

    assert [report.verdict for report in judged.reports] == ["pass", "block"]
    assert judged.reports[1].only_awaits_approval
    assert len(endpoint.requests) == 2


def test_nothing_is_paid_for_when_nothing_could_be_judged(shipping, endpoint, tasks, batch):
    shipping.commit({".patchgate/config.toml": '[environment]\npython = "/no/such/python"\n'})

    judged = batch(shipping, tasks=tasks(t="Tidy."), model="m", attempts=2)

    assert [refused.error for refused in judged.refused] == ["no-environment"] * 2
    assert endpoint.requests == []


def test_an_endpoint_that_hangs_is_left_at_the_deadline(shipping, endpoint, tasks, batch):
    endpoint.script = lambda _: time.sleep(3) or "Too late."

    [refused] = batch(shipping, tasks=tasks(t="Tidy."), model="m", agent_timeout=1).refused

    assert refused.cause == "m gave no answer within 1 s."


def test_a_model_needs_an_endpoint(shipping, tasks, batch):
    with pytest.raises(UsageError, match="OPENAI_BASE_URL"):
        batch(shipping, tasks=tasks(t="Tidy."), model="m")


def test_the_files_most_like_the_task_are_shown_first():
    texts = {"a.py": "def vat(): ...", "b.py": "def shipping(): ```", "c.bin": "shipping\0"}
    tree = Tree({path: File(text.encode()) for path, text in texts.items()})

    assert (
        format_files_for_prompt(tree, "Fix shipping.", [], 20)
        == "b.py\n````\ndef shipping(): ```\n````"
    )
    assert format_files_for_prompt(tree, "Fix shipping.", ["a.py"], 1).startswith("a.py\n")


def test_proposals_are_only_inputs_that_fit(shipping, endpoint, patchgate):
    inputs = [{"total": 0}, {"total": 0}, {"sum": 1}, {}, {"total": -1}, "lambda a, b: True"]
    endpoint.script = lambda _: (
        f"Sure [see below]:\n{json.dumps({'inputs': inputs})}\nRELATIONS = []"
    )

    result = patchgate("propose", shipping.path, "--model", "m")

    probes = [
        {"id": "is_free-proposed-1", "params": {"total": 0}},
        {"id": "is_free-proposed-2", "params": {"total": -1}},
    ]
    catalog = {"module": "ship", "function": "is_free", "probes": probes}
    assert json.loads(result.stdout) == {"probes": [catalog], "samples": []}
    assert "2 of 5 inputs are usable" in result.stderr
    assert shipping.git("status", "--short") == ""


def test_samples_are_proposed_for_each_registered_invariant(repo, endpoint, patchgate):
    registry = """
        from patchgate.oracles import Idempotent
        from text import _tidy

        REGISTRY_IDEMPOTENT = [Idempotent("tidy", _tidy, [" a"])]
    """
    code = "def _tidy(text):\n    return text.strip()\n"
    repo.commit({"text.py": code, ".patchgate/invariants.py": registry})
    endpoint.script = lambda _: '["", " b "]'

    result = patchgate("propose", repo.path, "--model", "m")

    assert json.loads(result.stdout)["samples"] == [{"name": "tidy", "samples": ["", " b "]}]


def test_the_limit_on_tokens_goes_under_each_name_that_the_server_takes(
    shipping, returning, endpoint, tasks, batch, outcomes
):
    refusal = 400, {"message": "Unsupported parameter: 'max_tokens'."}
    endpoint.script = lambda request: refusal if "max_tokens" in request else returning("True")

    judged = batch(shipping, tasks=tasks(t="Tidy."), model="m", model_max_tokens=9, only=["build"])

    assert outcomes(judged) == {"t": "pass"}
    limits = [(one.get("max_tokens"), one["max_completion_tokens"]) for one in endpoint.requests]
    assert limits == [(9, 9), (None, 9)]


def test_a_used_up_quota_and_a_prompt_that_was_cut_are_named(shipping, endpoint, tasks, batch):
    choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": "Done."}}
    cut = {"choices": [choice], "usage": {"prompt_tokens": 4096, "completion_tokens": 1}}
    quota = 429, {"message": "No credit.", "code": "insufficient_quota"}
    endpoint.script = lambda request: quota if task_of(request) == "a" else json.dumps(cut).encode()

    judged = batch(shipping, tasks=tasks(a="a", b="word " * 5000), model="m", only=["build"])

    first, second = sorted(judged.refused, key=lambda refusal: refusal.name)
    assert (first.error, "quota for m is used up" in first.cause) == ("model-refused", True)
    assert "read only 4,096 tokens" in second.cause
