import json
import shlex
import sys
from copy import copy

import pytest
from click.testing import CliRunner
from fixtures.in_process import run_eval
from fixtures.triage import label

from patchgate.cli.main import main
from patchgate.core.errors import UsageError
from patchgate.core.store import open_store
from patchgate.core.store.tables import REPLIES, get_table
from patchgate.tasks.evaluate.plan import EvalRequest, submit_eval
from patchgate.tasks.land.proposal import make_proposal
from patchgate.tasks.report.views.evaluation import render_evaluation_markdown
from patchgate.tasks.submit.garbage import collect_garbage

pytestmark = pytest.mark.slow

HARNESS = """
import json, os, re, sys
request = json.load(sys.stdin)
seen = {seen}
token = re.search(r"check number is (\\d+)", seen)
{extra}
usage = dict(input_tokens=len(seen), output_tokens=1)
json.dump(usage, open(os.environ["PATCHGATE_USAGE_FILE"], "w"))
print(token[1] if token else "bug")
"""


@pytest.fixture
def store(tmp_path):
    return open_store(str(tmp_path / "store"))


@pytest.fixture
def run(triage, store):
    def run(candidate="agent.yaml", **options):
        request = EvalRequest("main:agent.yaml", candidate, "scenarios.json", **options)
        return run_eval(submit_eval(store, request))

    return run


def harness(repo, seen='request["instructions"] + request["prompt"]', extra="", words=""):
    repo.write({"harness.py": HARNESS.format(seen=seen, extra=extra)})
    return f"{shlex.quote(sys.executable)} -S harness.py {words}"


def statuses(found):
    return {one.id: one.status for one in found.scenarios if one.status != "same"}


def is_paid(request):
    return "check number" not in str(request)


def failing(endpoint, status, when):
    """`when` is given how many scenario requests there have been, and this one."""
    endpoint.script = lambda request: (
        status
        if is_paid(request) and when(sum(map(is_paid, endpoint.requests)), request)
        else label(request)
    )


def test_a_regression_is_shown_with_the_prompt_and_both_replies(run, triage, endpoint, store):
    triage.edit("agent.yaml", "ticket.", "ticket. Call typo a feature.")

    found = run()

    assert (found.verdict, statuses(found)) == ("regression", {"typo": "broken"})
    typo = found.scenarios[1]
    assert (typo.was, typo.now, typo.baseline.count, typo.candidate.count) == (
        "bug",
        "feature",
        10,
        0,
    )
    paid = [*filter(is_paid, endpoint.requests)]
    assert len(paid) == found.replies == 4 * 2 * 5 + 2 * 5
    arms = ["Call" in str(request) for request in paid]
    assert arms[:4] == [False, True, True, False]
    assert all(arms[n] != arms[n + 1] for n in range(0, len(arms), 2))
    assert {(r["model"], r["temperature"]) for r in endpoint.requests} == {("small", 0.7)}
    [table] = store.objects.keys(f"samples/{found.evaluation}/tables/")
    assert sum(not row["passed"] for row in get_table(store, table, REPLIES)) == 10
    with pytest.raises(UsageError, match="is regression"):
        make_proposal(store, found.evaluation, None)


def test_identical_specs_are_called_out_and_a_finished_eval_is_not_reused(run, store):
    first, second = run(repeats=1), run(repeats=1)

    assert (first.verdict, first.identical, second.resumed) == ("no-change", True, 0)
    assert "identical" in first.notes[0]
    collect_garbage(store, 0, dry_run=False)
    assert store.objects.keys("samples/") == []
    assert len(store.objects.keys("evals/")) == 2


def test_an_outage_breaks_no_scenario_and_the_next_run_pays_only_for_the_rest(
    run, triage, endpoint
):
    triage.edit("agent.yaml", "Label", "Sort")
    failing(endpoint, 503, lambda count, _: count > 11)

    cut_short = run()
    endpoint.script, endpoint.requests[:] = label, []
    resumed = run()

    assert (cut_short.verdict, statuses(cut_short), cut_short.replies) == ("incomplete", {}, 11)
    assert cut_short.candidate.passed.share == 1
    assert (resumed.verdict, resumed.resumed) == ("no-change", 11)
    assert sum(map(is_paid, endpoint.requests)) == 40 - 11


def test_fresh_leaves_an_unfinished_run_s_replies_alone(run, endpoint):
    failing(endpoint, 401, lambda count, _: count == 3)

    assert run(repeats=1).replies == 2
    assert run(repeats=1, fresh=True).resumed == 0


def test_a_401_is_reported_at_once_and_a_429_is_waited_out(run, endpoint):
    failing(endpoint, 401, lambda *_: True)
    refused = run()
    assert (refused.verdict, sum(map(is_paid, endpoint.requests))) == ("incomplete", 1)
    assert "401" in refused.gaps[0].cause
    assert endpoint.key not in refused.model_dump_json()

    failing(endpoint, 429, lambda count, _: count % 2)
    patient = run(repeats=1)
    assert (patient.verdict, patient.baseline.errors, patient.replies) == ("no-change", 0, 8)


def test_a_candidate_that_crashes_on_four_requests_in_ten_is_a_regression(run, triage, tmp_path):
    triage.edit("agent.yaml", "Label", "Sort")
    crashing = f"""
if seen.startswith("Sort") and not token:
    with open({str(tmp_path / "calls")!r}, "a") as calls:
        calls.write(".")
        if calls.tell() % 5 in (1, 3): sys.exit("out of memory")
"""

    found = run(command=harness(triage, extra=crashing))

    assert (found.verdict, found.gaps) == ("regression", [])
    assert (found.failures.baseline.share, found.failures.candidate.share) == (0, 0.4)
    assert "More failed runs" in render_evaluation_markdown(found)
    assert "out of memory" in render_evaluation_markdown(found)


@pytest.mark.parametrize(
    "failure",
    [400, "", {"content": "It is", "finish_reason": "content_filter"}, b'"no completion"'],
    ids=["refused", "empty", "filtered", "unreadable"],
)
def test_no_usable_reply_counts_against_the_candidate(run, triage, endpoint, failure):
    triage.edit("agent.yaml", "Label", "Sort")
    # A check that silence would satisfy.
    scenario = {"id": "crash", "prompt": "crash", "expect": {"regex": "^(?!.*feature)"}}
    triage.write({"scenarios.json": json.dumps([scenario])})
    endpoint.script = lambda request: (
        copy(failure) if is_paid(request) and "Sort" in str(request) else label(request)
    )

    found = run(max_repeats=5)

    assert (found.verdict, statuses(found)) == ("regression", {"crash": "broken"})
    assert found.scenarios[0].now.startswith("(failed)")


def test_a_candidate_that_cannot_even_give_its_fingerprint_is_a_regression(run, triage, endpoint):
    triage.edit("agent.yaml", "Label", "Sort")
    endpoint.script = lambda request: 400 if "Sort" in str(request) else label(request)

    assert run(repeats=2, max_repeats=2).verdict == "regression"


def test_one_run_lost_to_an_outage_is_no_pass_until_it_is_made_up(run, triage, endpoint):
    failing(endpoint, 503, lambda count, _: 3 <= count <= 7)

    cut_short, resumed = run(repeats=2), run(repeats=2)

    assert (cut_short.verdict, cut_short.replies) == ("incomplete", 15)
    assert (resumed.verdict, resumed.resumed, resumed.replies) == ("no-change", 15, 16)


@pytest.fixture
def interrupted(run, triage, tmp_path, monkeypatch):
    """The command and the report of a harness whose service was down after two replies."""
    calls, library = tmp_path / "calls", tmp_path / "library"
    library.mkdir()
    (library / "rules.py").write_text("")
    monkeypatch.setenv("HARNESS_MODE", "quick")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("DATABASE_URL", "postgresql://app:s3cr%40t@db/shop")
    going_down = f"""
sys.path.append({str(library)!r})
import rules
if os.path.exists({str(calls)!r}):
    with open({str(calls)!r}, "a") as calls:
        calls.write(".")
        if calls.tell() > 4: sys.exit(os.environ["DATABASE_URL"] + " refused")
"""
    command = harness(triage, extra=going_down)
    calls.touch()
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # pytest gives it another value for the test.
    found = run(command=command, repeats=1)
    calls.unlink()
    return command, found


def test_a_harness_whose_service_is_down_is_resumed_and_leaks_no_password(
    interrupted, run, store, monkeypatch
):
    command, cut_short = interrupted
    monkeypatch.delenv("PYTEST_CURRENT_TEST")

    resumed = run(command=command, repeats=1)

    assert "app:[DATABASE_URL]@db/shop refused" in cut_short.gaps[0].cause
    assert not any(b"s3cr" in store.objects.read(key) for key in store.objects.keys(""))
    assert (cut_short.verdict, cut_short.failures, cut_short.replies) == ("incomplete", None, 2)
    assert (resumed.verdict, resumed.resumed) == ("no-change", 2)


@pytest.mark.parametrize("edited", ["harness.py", "prompts/new.txt", "imported", "variable"])
def test_replies_from_before_an_edit_are_not_reused(
    interrupted, run, triage, tmp_path, monkeypatch, edited
):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    if edited == "harness.py":
        triage.edit("harness.py", '"bug"', '"Bug"')
    elif edited == "imported":
        (tmp_path / "library" / "rules.py").write_text("STRICT = True\n")
    elif edited == "variable":
        monkeypatch.setenv("HARNESS_MODE", "thorough")
    else:
        triage.write({edited: "Be brief."})

    found = run(command=interrupted[0], repeats=1)

    assert (found.resumed, found.replies) == (0, 8)
    assert "was not resumed" in found.notes[-1]


def test_a_reply_is_scored_as_it_was_given_and_stored_redacted(run, triage, endpoint, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql://app:feature@db/shop")

    found = run(repeats=1)

    assert (found.candidate.passed.share, found.scenarios[2].now) == (1, "[DATABASE_URL]")
    with pytest.raises(UsageError, match="holds a password"):
        run(command="true postgresql://app:other@db/shop")


@pytest.mark.parametrize(
    ("seen", "extra", "remedy"),
    [
        ('request["prompt"]', "", "the system field is lost"),
        ('request["instructions"][:16]', "", "passed on whole"),
        ('""', "print(request)", "passed on whole"),
    ],
    ids=["drops", "truncates", "only logs"],
)
def test_a_harness_that_loses_the_instructions_gets_no_verdict(run, triage, seen, extra, remedy):
    found = run(command=harness(triage, seen, extra))

    assert (found.verdict, found.scenarios, found.replies) == ("incomplete", [], 0)
    assert not found.candidate.fingerprint
    assert remedy in found.gaps[0].remedy


def test_a_harness_takes_placeholders_and_reports_its_tokens(run, triage):
    triage.edit("agent.yaml", "Label the ticket.", "Label the $(ticket) {prompt} well.")
    command = harness(triage, "sys.argv[1][4:]", words="--s={instructions}")

    found = run(command=command, repeats=1)

    assert (found.verdict, found.token_cost.ratio) == ("no-change", round(35 / 18, 4))
    with pytest.raises(UsageError, match="inside the argument"):
        run(command="sh -c 'echo {instructions}'")


def test_a_harness_that_hangs_is_ended(run, triage):
    found = run(command="sleep 600", timeout=0.1)

    assert "still at work after 0.1 s" in found.gaps[0].cause


def test_the_placement_check_pairs_the_system_field_with_the_prompt(run, endpoint):
    def distracted(request):
        return "?" if is_paid(request) and len(request["messages"]) == 1 else label(request)

    endpoint.script = distracted

    found = run(candidate=None)

    assert (found.baseline.placement, found.candidate.placement) == ("system", "prompt")
    assert (found.verdict, set(statuses(found).values())) == ("regression", {"broken"})


def test_each_repeat_has_a_seed_of_its_own_and_the_fingerprint_has_room(run, triage, endpoint):
    triage.edit("agent.yaml", "temperature: 0.7", "seed: 7, max_tokens: 1, stop: x")

    run(repeats=2)

    seeded = [request for request in endpoint.requests if "seed" in request]
    assert {request["seed"] for request in seeded} == {7, 8}
    shapes = {(is_paid(r), r["max_tokens"], r.get("stop")) for r in seeded}
    assert shapes == {(True, 1, "x"), (False, 64, None)}


def test_scenarios_that_nothing_passes_are_no_evidence(run, endpoint):
    endpoint.script = lambda request: "It is a bug." if is_paid(request) else label(request)

    found = run(repeats=1)

    assert (found.verdict, found.scenarios[0].now) == ("incomplete", "It is a bug.")


def test_a_change_that_the_endpoint_would_never_see_is_refused(run, triage):
    triage.edit("agent.yaml", "model:", "tools: [search]\nmodel:")

    with pytest.raises(UsageError, match="differ in `tools`"):
        run()


def test_a_candidate_in_another_file_lands_in_place_of_the_baseline(run, triage, store):
    triage.write({"next.yml": "model: large\ninstructions: Label it.\n"})

    change = make_proposal(store, run("next.yml", repeats=1).evaluation, None).change

    assert (change.into, list(change.edits)) == ("main", ["agent.yaml"])
    assert change.edits["agent.yaml"].new.data.startswith(b"model: large")


def test_a_stored_eval_is_shown_and_published_on_the_commit_it_judged(run, triage, github, store):
    def command(*words):
        return CliRunner().invoke(main, [*words, "--store", store.url])

    triage.git("checkout", "--quiet", "-b", "agent")
    triage.edit("agent.yaml", "ticket.", "ticket. Call typo a feature.")
    commit, id = triage.commit(), run("agent:agent.yaml").evaluation
    triage.git("push", "--quiet", "origin", "main", "agent")
    github.hub.open_pull("agent", "main", "Tidy", "")

    assert command("publish", id, "--forge", "github", "--remote", github.url).exit_code == 0

    [status], [comment] = github.server.statuses, github.server.comments
    assert (status["sha"], status["context"]) == (commit, "patchgate/eval")
    assert (status["state"], status["description"]) == ("failure", "regression: 1 broken, 3 same")
    assert "Was `bug`, now `feature`" in comment["body"]
    assert command("show", id, "--format", "markdown").output in comment["body"]
    assert 'was "bug", now "feature"' in command("show", id[:6]).output
    assert command("show", id, "--format", "sarif").exit_code == 2


THOUGHT = {"type": "thinking", "thinking": [{"type": "text", "text": "A feature?"}]}


@pytest.mark.parametrize(
    "shaped",
    [
        lambda text: {"content": text, "finish_reason": None},
        lambda text: {"content": [THOUGHT, {"type": "text", "text": text}]},
        lambda text: {"content": text, "reasoning_content": "A feature?"},
        lambda text: f"<think>\nA bug or a feature?\n</think>\n\n{text}",
        lambda text: f"The template opened this thought.\n</think>\n{text}",
    ],
    ids=["no ending", "parts", "reasoning apart", "reasoning inline", "no opening tag"],
)
def test_the_answer_is_found_in_each_server_s_shape_of_reply(run, endpoint, shaped):
    endpoint.script = lambda request: shaped(label(request))

    found = run(repeats=1)

    assert (found.verdict, found.candidate.passed.count) == ("no-change", 4)


def test_an_answer_that_is_only_thought_of_does_not_pass(run, triage, endpoint):
    triage.edit("agent.yaml", "Label", "Ponder")
    scenario = {"id": "crash", "prompt": "crash", "expect": {"contains": "bug"}}
    triage.write({"scenarios.json": json.dumps([scenario])})
    endpoint.script = lambda request: (
        {"content": "<think>Perhaps a bug, or", "finish_reason": "length"}
        if is_paid(request) and "Ponder" in str(request)
        else label(request)
    )

    assert run().verdict == "regression"


def test_a_call_of_another_tool_is_seen(run, triage, endpoint):
    def calling(request):
        function = {"name": "file", "arguments": json.dumps({"label": label(request)})}
        return {"tool_calls": [{"id": "1", "type": "function", "function": function}]}

    triage.edit("agent.yaml", "ticket.", "ticket. Call typo a feature.")
    check = {"field": "0.arguments.label", "equals": "bug"}
    triage.write({"scenarios.json": json.dumps([{"id": "t", "prompt": "typo", "expect": check}])})
    endpoint.script = calling

    found = run()

    assert found.verdict == "regression"
    assert found.scenarios[0].now == '[{"name": "file", "arguments": {"label": "feature"}}]'


@pytest.mark.parametrize(
    "body",
    [
        {"choices": []},
        {"choices": [{"finish_reason": "error", "message": {"content": ""}}]},
        {"error": {"code": 502, "message": "Provider returned error"}},
    ],
    ids=["no choice", "ended in error", "error"],
)
def test_a_failure_sent_with_status_200_never_counts_as_wrong(run, triage, endpoint, body):
    triage.edit("agent.yaml", "ticket.", "ticket. Call typo a bug.")
    failing(endpoint, json.dumps(body).encode(), lambda _, r: str(r).count("typo") == 2)

    found = run()

    assert (found.verdict, statuses(found)) == ("incomplete", {"typo": "incomplete"})
    assert found.replies == 35


def test_a_schema_s_properties_are_sent_in_their_order(run, triage, endpoint):
    def spec(*names):
        schema = {"properties": {name: {"type": "string"} for name in names}}
        return json.dumps({"model": "m", "instructions": "x", "config": {"json_schema": schema}})

    triage.commit({"agent.yaml": spec("why", "label")})
    triage.write({"agent.yaml": spec("label", "why")})

    found = run(repeats=1)

    sent = [list(r["json_schema"]["properties"]) for r in filter(is_paid, endpoint.requests)]
    assert (sent[:2], found.identical) == ([["why", "label"], ["label", "why"]], False)


def test_the_fingerprint_is_not_held_to_labels_nor_given_less_room(run, triage, endpoint):
    triage.edit("agent.yaml", "temperature: 0.7", "guided_choice: [bug], max_tokens: -1")

    run(repeats=1)

    probe = [request for request in endpoint.requests if not is_paid(request)][1]
    assert (probe.get("guided_choice"), probe["max_tokens"]) == (None, -1)


def test_a_fingerprint_that_ran_out_of_tokens_says_so(run, endpoint):
    endpoint.script = lambda _: {"reasoning_content": "Hmm", "finish_reason": "length"}

    found = run()

    assert (found.verdict, found.replies) == ("incomplete", 0)
    assert "limit on tokens" in found.gaps[0].remedy


def test_a_spec_s_own_prompt_is_refused_as_the_scenario_s_would_hide_it(run, triage):
    triage.edit("agent.yaml", "model:", "prompt: Be brief.\nmodel:")

    with pytest.raises(UsageError, match="`prompt`"):
        run(command=harness(triage), repeats=1)
