"""The program is a shell script, so that nothing here depends on Python or on a compiler."""

import json
import re
import subprocess
import sys

import pytest

from patchgate.core.errors import UsageError
from patchgate.tasks.decide.accepting import make_decisions
from patchgate.tasks.gates.differential.commands.masks import suggest_mask

PROGRAM = """
    while read -r key value; do
        echo "$key is $value"
    done
"""
ECHO = 'echo "$key is $value"'
CORPUS = {"one.txt": "a 1\n", "two.txt": "b 2.5\n", "k.seq/1.txt": "k 1", "k.seq/2.txt": "k 2\n"}


@pytest.fixture
def gate(repo, check):
    def gate(new, old=ECHO, settings="", run='["sh", "app.sh"]', corpus=CORPUS, **decisions):
        repo.commit(
            {
                "app.sh": PROGRAM.replace(ECHO, old),
                ".patchgate/config.toml": f"[command]\nrun = {run}\n{settings}",
                **{f".patchgate/corpus/{name}": text for name, text in corpus.items()},
                **{f".patchgate/{name}.json": json.dumps(v) for name, v in decisions.items()},
            }
        )
        repo.edit("app.sh", old, new)
        gate.report = check(repo, "differential")
        return gate.report.gate("differential")

    return gate


def changed(gate):
    return {f.symbol: f.witness for f in gate.findings if f.blocking and f.kind == "fixture"}


def test_stdout_is_compared_byte_for_byte(gate, repo):
    [(name, witness)] = changed(gate(f'{ECHO}; [ "$key" != b ] || printf " "')).items()

    assert (name, witness.was, witness.now) == ("two.txt", "no such line", "' '")
    run = subprocess.run([sys.executable, "-c", witness.script], cwd=repo.path, capture_output=True)
    assert run.stdout == b"b is 2.5\n  exit status 0\n"


def test_the_same_output_passes_whatever_goes_to_stderr(gate):
    passed = gate('echo "$key" is "$value"; echo working >&2')

    assert passed.status == "pass"
    assert re.fullmatch(r"none of \d\d fixtures changed", passed.reason)


def test_the_exit_status_is_compared(gate):
    witness = changed(gate(f'{ECHO}; [ "$key" != a ] || exit 3'))["one.txt"]

    assert (witness.was, witness.now) == ("exit status 0", "exit status 3")


@pytest.mark.parametrize(("new", "status"), [("echo $key >out", "pass"), ("echo x >out", "block")])
def test_named_output_files_are_compared(gate, new, status):
    old = "echo  $key >out"

    assert gate(new, old, 'outputs = ["out"]').status == status


def test_a_sequence_goes_to_one_process(gate):
    cached = '[ "$key" = "$last" ] || kept=$value; last=$key; echo "$key is $kept"'

    assert {name: w.now for name, w in changed(gate(cached)).items()} == {"k.seq": "'k is 1'"}


def test_a_fixture_may_be_passed_as_a_file(gate):
    run = '["sh", "-c", "cat \\"$@\\" | sh app.sh", "-", "{fixture}"]'

    assert changed(gate("echo $key", run=run))["one.txt"].now == "'a'"


def test_the_hostile_set_finds_what_the_corpus_lacks(gate):
    blocked = gate('echo "$key is $value" | tr -cd "\\000-\\177"')

    [finding] = blocked.findings
    assert finding.kind == "generated-fixtures"
    assert "non-ascii" in finding.symbol


def test_a_hang_blocks_without_waiting_for_every_fixture(gate):
    assert changed(gate("sleep 60", settings="timeout = 0.5"))["one.txt"].now == "hangs"


def test_a_varying_field_is_named_and_its_mask_makes_the_gate_decide(gate, repo, check):
    old = f'{ECHO}; echo "took=$(date +%N) status=ok"'
    [gap] = gate(old.replace("; ", " && "), old).gaps
    [mask] = re.findall(r"Add '(.*?)' to command.masks", gap.remedy)
    assert "`took` in stdout line 2" in gap.cause

    repo.git("checkout", ".")
    assert gate(old.replace("; ", " && "), old, f"masks = ['{mask}']").status == "pass"
    repo.edit("app.sh", "=ok", "=bad")
    assert check(repo, "differential").verdict == "block"


@pytest.mark.parametrize(
    ("one", "other", "field"),
    [
        ('{"id": 4, "at": "10:11:12", "n": 1}', '{"id": 4, "at": "10:11:13", "n": 1}', "at"),
        ("finished in 0.31 s", "finished in 12.5 s", "in"),
        ("when: 2026-01-01 10:00, ok", "when: 2026-01-01 10:07, ok", "when"),
        ("7f3a-91 saved", "0c22-e4 saved", ""),
    ],
)
def test_a_suggested_mask_hides_the_field_and_leaves_the_rest(one, other, field):
    name, mask = suggest_mask(one, other)

    assert name == field
    assert re.sub(mask, "", one) == re.sub(mask, "", other)
    assert re.sub(mask, "", one).endswith(one[-2:])


@pytest.mark.parametrize(("tolerance", "status"), [(0, "block"), (1e-6, "pass")])
def test_floats_are_exact_unless_a_tolerance_is_set(gate, tolerance, status):
    settings = f"[differential]\nfloat-tolerance = {tolerance}"

    assert gate("echo $key 0.30000001", "echo $key 0.3", settings).status == status


ONLY_A = f'[ "$value" = 1 ] && [ "$key" = a ] && echo new; {ECHO}'


@pytest.mark.parametrize(("allowed", "status"), [("one", "pass"), ("two.txt", "block")])
def test_the_manifest_allows_a_fixture_by_name(gate, allowed, status):
    manifest = {"allowed_diffs": [{"fixture": allowed, "reason": "meant"}]}
    corpus = {"one.txt": "a 1\n", "two.txt": "b 7\n"}

    assert gate(ONLY_A, corpus=corpus, manifest=manifest).status == status


def test_an_accepted_change_excuses_no_other(gate, repo, check, tmp_path):
    corpus = {f"{number}.txt": f"n {number}\n" for number in range(150)}
    findings = gate('echo "$key: $value"', corpus=corpus).findings
    rows = [row for f in findings for row in make_decisions(gate.report, f, "meant", "me")]
    file = tmp_path / "decisions.json"
    file.write_text(json.dumps({"allowed_diffs": [row.model_dump() for row in rows]}))

    assert len(findings) == 12
    assert check(repo, "differential", decisions=[file]).verdict == "pass"
    repo.edit("app.sh", "echo", '[ "$value" = 99 ] || echo')
    report = check(repo, "differential", decisions=[file])
    assert "more-fixtures" in [finding.kind for finding in report.blockers]


@pytest.mark.parametrize(("days", "status"), [(0, "pass"), (-1, "block")])
def test_a_quarantined_fixture_cannot_block_until_its_row_expires(gate, ledger_row, days, status):
    ledger = {"items": [ledger_row(days, fixture="one.txt"), ledger_row(4, fixture="two.txt")]}
    judged = gate(ONLY_A, corpus={"one.txt": "a 1\n", "two.txt": "b 7\n"}, quarantine=ledger)

    assert judged.status == status
    assert [f.symbol for f in judged.findings if f.kind == "quarantine-stable"] == ["two.txt"]


def test_an_unknown_fixture_is_a_mistake(gate):
    manifest = {"allowed_diffs": [{"fixture": "tow.txt", "reason": "meant"}]}

    with pytest.raises(UsageError, match=r"(?s)manifest\.json.*`tow\.txt`.*mean `two\.txt`"):
        gate(ONLY_A, manifest=manifest)


@pytest.mark.parametrize(
    ("run", "said"), [('["./missing"]', "cannot be started"), ('["sh", "nope.sh"]', "nope.sh")]
)
def test_a_command_that_says_nothing_of_its_input_is_no_evidence(gate, run, said):
    judged = gate("echo other", run=run)

    assert judged.status == "inconclusive"
    assert said in judged.reason


TOOL = """
    import sys

    seen = []

    def _main():
        seen.append(sys.stdin.read())
        if seen[0].startswith("rare"):
            print("rare", end="")
        print(len(seen), seen[-1].upper())

    if __name__ == "__main__":
        _main()
"""


@pytest.mark.parametrize(
    ("source", "edit", "verdict"),
    [
        (TOOL, ("len(seen), seen[-1]", "1, seen[0]"), "pass"),
        (TOOL, (".upper()", ".upper().replace('49', '')"), "block"),
        (TOOL.replace("seen = []", "seen = []\n    print('hi')"), ("[-1]", "[0]"), "pass"),
    ],
    ids=["shares-no-state", "one-differs", "prints-as-it-starts"],
)
def test_forks_of_a_warm_python_program_behave_as_fresh_processes(
    repo, check, source, edit, verdict
):
    settings = '[command]\nrun = ["python", "tool.py"]\n[differential]\nbudget = 20'
    corpus = {f".patchgate/corpus/{number}": f"case {number}" for number in range(50)}
    repo.commit({"tool.py": source, ".patchgate/config.toml": settings, **corpus})
    repo.edit("tool.py", *edit)

    report = check(repo, "differential")

    assert report.verdict == verdict
    assert [f.symbol for f in report.blockers if f.kind == "fixture"] == ["49"] * (
        verdict != "pass"
    )


@pytest.mark.parametrize(("fixture", "verdict"), [("rare", "pass"), ("usual", "inconclusive")])
def test_fixtures_are_evidence_only_for_the_python_that_they_run(repo, check, fixture, verdict):
    settings = '[command]\nrun = ["python", "tool.py"]\n[differential]\nbudget = 20'
    repo.commit(
        {"tool.py": TOOL, ".patchgate/config.toml": settings, ".patchgate/corpus/a": fixture}
    )
    repo.edit("tool.py", 'print("rare", end="")', 'sys.stdout.write("rare")')

    assert check(repo, "differential").verdict == verdict


@pytest.mark.parametrize(
    ("old", "settings", "said"),
    [
        (ECHO, 'outputs = ["out.csv"]', "never writes the file out.csv"),
        ("break; done; echo $key | cksum; while false; do :", "masks = ['[0-9]+']", "once masks"),
        ("echo no rates >&2; exit 2", "", "every fixture of the corpus, with exit status 2: no"),
    ],
)
def test_outputs_that_could_not_show_a_change_are_no_evidence(gate, old, settings, said):
    judged = gate(f"true; {old}", old, settings)

    assert judged.status == "inconclusive"
    assert said in judged.reason


def test_a_difference_that_does_not_come_back_is_not_blamed_on_the_patch(gate):
    once = f'[ "$key$value" = b2.5 ] && mkdir "$HOME/../once" && echo late; {ECHO}'

    judged = gate(once, corpus={"one.txt": "a 1\n", "two.txt": "b 2.5\n"})

    assert judged.status == "inconclusive"
    assert "differed again in 0 of 20 reruns" in judged.reason


def test_a_pass_says_what_was_masked_or_skipped(gate):
    corpus = {"one.txt": "a 1\n", ".env": "b 2\n", ".gitkeep": ""}
    gate(f"{ECHO}; echo v2", f"{ECHO}; echo v1", "masks = ['^v[0-9]$']", corpus=corpus)

    notes = "\n".join(gate.report.gate("differential").not_judged)
    assert "what command.masks or float-tolerance hid in" in notes
    assert "1 hidden file in the corpus, such as .env" in notes
