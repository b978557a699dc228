import json
import re
from pathlib import Path

import pytest

from patchgate.core.errors import UsageError
from patchgate.core.store import open_store
from patchgate.tasks.evaluate.files import SourceFile, read_source
from patchgate.tasks.evaluate.scenarios import freeze_scenarios, read_scenarios
from patchgate.tasks.evaluate.scoring import parse_checks
from patchgate.tasks.evaluate.specs import read_spec

TWO = [
    {"id": "1", "prompt": 'Café, "open"\nlate', "expect": "bug"},
    {"id": "b", "prompt": "Why; so?", "expect": {"contains": "no"}},
]
CSV = 'id,prompt,expect\n1,"Café, ""open""\nlate",bug\nb,"Why; so?","{""contains"": ""no""}"\n'
SEMICOLONS = CSV.replace(",", ";").replace("Café;", "Café,")


def source(name, content):
    return SourceFile(
        name, Path(name), None, content.encode() if isinstance(content, str) else content
    )


@pytest.mark.parametrize(
    ("expect", "right", "wrong"),
    [
        ("bug", ["bug", " Bug.\n"], ["not a bug", "bugs", "", "bug or feature"]),
        (
            {"contains": "bug"},
            ["It is a BUG.", "Not a feature but a bug", "**bug**"],
            ["not a bug", "It isn't a **bug**", "no bug", "debug", "non-bug"],
        ),
        (
            {"contains": "type: bug"},
            ["Urgent: no\nType: bug", "- Urgent: no\n- Type:\n  bug"],
            ["not 'type: bug'", "not \u201ctype: bug\u201d", "I cannot type: bug"],
        ),
        ({"contains": "not a bug"}, ["This is not a bug."], ["a bug"]),
        ({"contains": 5}, ["It is 5.", "5, I think"], ["15", "5.5", "0.5"]),
        ({"contains": "東京"}, ["首都は東京です"], ["大阪"]),
        ({"regex": "^P[0-3]$"}, ["P2\n"], ["p2", "P22"]),
        (42, ["42", "42.0", "42."], ["420", "true"]),
        (True, ["true", "True."], ["1"]),
        (
            {"field": "items[0].label", "equals": "bug"},
            ['{"items": [{"label": "bug"}]}', '```json\n{"items": [{"label": "Bug"}]}\n```'],
            ['{"items": []}', '{"items": [{"label": "not a bug"}]}', "bug", "[" * 9999],
        ),
        ({"field": "n", "equals": 1}, ['{"n": 1.0}'], ['{"n": true}', '{"n": "1"}']),
        ({"field": "n", "equals": None}, ['{"n": null}'], ["{}"]),
        ([{"contains": "red"}, {"contains": "blue"}], ["blue and red"], ["red"]),
    ],
)
def test_scoring(expect, right, wrong):
    def passes(reply):
        return all(check.accepts(reply) for check in parse_checks(expect))

    assert [reply for reply in right + wrong if passes(reply)] == right


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.json", json.dumps({"scenarios": TWO}).encode("utf-16")),
        ("s.jsonl", "\r\n\r\n".join(map(json.dumps, TWO))),
        ("s.csv", CSV.replace("\n", "\r\n").encode("utf-8-sig")),
        ("s.CSV", f"sep=;\n{SEMICOLONS};;\n"),
        ("s.txt", CSV.replace(",", "\t").replace("Café\t", "Café,").encode("utf-16")),
        ("s.csv", CSV.replace("id,prompt,expect", '\n"ID", Prompt ,Expect,notes,')),
    ],
)
def test_every_format_gives_the_same_scenarios(name, content):
    assert read_scenarios(source(name, content)) == read_scenarios(
        source("s.json", json.dumps(TWO))
    )


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("s.json", "[]", "holds no scenario"),
        ("s.json", json.dumps(TWO * 2), "two scenarios with the id '1'"),
        ("s.jsonl", json.dumps(TWO[0]) + "\n{oops", "line 2 is not valid JSON"),
        ("s.json", json.dumps([TWO[0] | {"expect": {"regex": "("}}]), "not a regular expression"),
        ("s.json", json.dumps([TWO[0] | {"expect": {"contain": "x"}}]), "did you mean `contains`"),
        ("s.json", json.dumps([TWO[0] | {"expect": {"contains": " "}}]), "accept every reply"),
        ("s.json", json.dumps([TWO[0] | {"expect": ["a", "b"]}]), "for alternatives"),
        ("s.csv", "id,prompt,expected\n1,a,b", r"line 2 has no `expect` \(rename `expected`\)"),
        ("s.csv", "id;prompt;expect\n1;Ошибка;bug".encode("cp1251"), "line 2 is not UTF-8"),
        ("s.csv", "id,prompt,expect\n1,東京都の天気,b".encode("cp932"), "line 2 is not UTF-8"),
        ("s.csv", "id,prompt,expect\n1,Where?,Łódź".encode("cp1250"), "line 2 is not UTF-8"),
        ("s.csv", "id,prompt,expect".encode("utf-16-le"), "line 1 is not UTF-8 text"),
        (
            "s.json",
            '{"a": {"prompt": "p", "expect": 1}, "a": {"prompt": "q", "expect": 2}}',
            "`a` twice",
        ),
        (
            "s.jsonl",
            '{"id": 1, "prompt": "p", "expect": 1, "expect": 2}\n{}',
            "line 1 has the key `expect` twice",
        ),
        (
            "s.csv",
            'id;prompt;expect\n1;p;{"contains": "a", "contains": "b"}',
            "`contains` appears twice",
        ),
        ("s.csv", "id,prompt,expect,Expect\n1,p,a,b", "two columns named `expect`"),
        ("s.csv", "id,prompt,expect\n1,p,3.10", "line 2 .* 3.10 may be a number or a text"),
        ("s.json", '[{"id": 1, "prompt": "p", "expect": {"contains": 4.50}}]', "in quotes"),
        ("s.json", '[{"id":\xa01}]', "NO-BREAK SPACE"),
        ("s.json", '{"scenarios": [\n\n{"id": 1,}\n]}', "line 3 .*comma"),
        ("s.jsonl", "```json\n{}\n```", "line 1 .*code fence"),
        ("s.csv", "id,prompt,expect,\n1,a, b,c", "line 2 has more cells"),
        ("s.csv", "id,prompt,expect\n1,a, b,c", "line 2 has more cells"),
        ("s.csv", 'id,prompt,expect\n1,"a,b\n2,c,d', "line 2 has a quote out of place"),
    ],
)
def test_a_mistake_in_the_scenarios_is_named(name, content, said):
    with pytest.raises(UsageError, match=said):
        read_scenarios(source(name, content))


def test_a_spec_is_the_same_in_each_format():
    texts = {
        "a.json": '{"model": {"name": "m"}, "instructions": "Say no.", "config": {"stop": "no"}}',
        "a.yml": "\ufeffmodel: m\r\ninstructions: Say no.\r\nconfig: {stop: no}\r\n",
        "a.toml": 'instructions = "Say no."\n[model]\nname = "m"\n[config]\nstop = "no"',
    }

    assert len({read_spec(source(*each)).digest for each in texts.items()}) == 1


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.yaml", "model: m\ninstruction: x", "Did you mean `instructions`"),
        ("a.yaml", "model: m\ninstructions: a\ninstructions: b", "duplicate key.*line 3"),
        ("a.yaml", "model: m\ninstructions: Answer: bug", "not valid YAML.*line 2"),
        ("a.yaml", "model: !!python/name:os.system", "not valid YAML"),
        ("a.yaml", "model: m\ninstructions: x\nconfg: {}", "Did you mean `config`"),
        ("a.yaml", "model:\n  name:\xa0m\ninstructions: x", "line 2 has U.00A0 NO-BREAK SPACE"),
        ("a.yaml", "model: \xa0m\ninstructions: x", "line 1 has U.00A0"),
        ("a.yaml", "model:\xa0m\ninstructions: x", "line 1 has U.00A0"),
        ("a.yaml", "model: m\ninstructions: x\nconfig:\n\xa0\xa0seed: 1", "line 4 has U.00A0"),
        ("a.yaml", "model: m\ninstructions: x\nconfig:\n  seed: 1\u200b", "line 4 has U.200B"),
        ("a.toml", 'model = "m\xa0"\ninstructions = "x"', "Remove its U.00A0"),
        ("a.yaml", "<<: {model: m}\ninstructions: a\ninstructions: b", "duplicate key.*line 3"),
        ("a.yaml", "", "no keys"),
        ("a.toml", 'instructions = "x"', "`model` is missing"),
        ("a.yaml", "model: m\ninstructions: x\nconfig: {messages: []}", "`config.messages`"),
        ("a.md", "", "format is unknown"),
    ],
)
def test_a_mistake_in_a_spec_is_named(name, content, said):
    with pytest.raises(UsageError, match=said):
        read_spec(source(name, content))


def test_a_harness_s_own_keys_are_not_taken_for_slips():
    text = "model: m\ninstructions: x\ndeployment: eu\nconfidence: 0.5"

    assert list(read_spec(source("a.yaml", text)).for_a_harness) == ["deployment", "confidence"]


def test_a_file_is_read_at_a_revision_even_if_its_folder_is_gone(repo, monkeypatch):
    repo.commit({"sub/agents/a.yaml": "old", "sub/keep": ""})
    repo.git("rm", "-r", "sub/agents")
    monkeypatch.chdir(repo.path / "sub")

    assert read_source("main:agents/a.yaml").data == b"old"
    with pytest.raises(UsageError, match="main has no such file"):
        read_source("main:agents")


def test_scenarios_may_be_saved_anew_but_not_edited(tmp_path):
    store, path = open_store(str(tmp_path / "store")), tmp_path / "s.json"

    def use(scenarios, anew=False):
        path.write_text(json.dumps(scenarios))
        return freeze_scenarios(store, found := read_source(str(path)), read_scenarios(found), anew)

    assert use(TWO) == "The scenarios were frozen."
    assert use(TWO[::-1]) is None
    edited = [TWO[0] | {"expect": "feature"}]
    with pytest.raises(UsageError, match="edited 1; removed b"):
        use(edited)
    assert use(edited, anew=True) == "The scenarios were frozen anew: edited 1; removed b."
    with pytest.raises(UsageError, match="scenarios-changed"):
        use(TWO)


def test_the_manual_s_checks_pass_and_fail_as_it_says():
    manual = (Path(__file__).parents[3] / "docs/reference/evals.md").read_text()
    rows = re.findall(r"(?m)^\| `([\"{\[].*?)`.*\| `(.*)` \| `(.*)` \|$", manual)

    assert len(rows) == 6
    for expect, *replies in rows:
        checks = parse_checks(json.loads(expect))
        assert [all(check.accepts(reply) for check in checks) for reply in replies] == [True, False]


def test_a_title_above_the_header_is_skipped_but_never_a_scenario():
    titled = read_scenarios(source("s.csv", f"Tickets, 2026;;\nOwner;QA\n\n{SEMICOLONS}"))

    assert titled == read_scenarios(source("s.csv", CSV))
    with pytest.raises(UsageError, match="has no `id`"):
        read_scenarios(source("s.csv", f"a,Sorted above the header,bug\n{CSV}"))


def test_a_no_break_space_in_prose_is_kept():
    text = "model: m\ninstructions: Oui ou non\xa0? 5\xa0km\nnote: 'a:\xa0b'"

    spec = read_spec(source("a.yaml", text))

    assert spec.instructions == "Oui ou non\xa0? 5\xa0km"
    assert spec.for_a_harness == {"note": "a:\xa0b"}


@pytest.mark.parametrize(
    ("cell", "value", "right", "wrong"),
    [
        ("4.5", 4.5, "4.50", "45"),
        (" -42", -42, "-42.0", "42"),
        ("1E-05", 0.00001, "0.00001", "1"),
        ("TRUE", True, "true", "1"),
        ("007", "007", "007", "7"),
        ('{"equals": "3.10"}', "3.10", "3.10", "3.1"),
    ],
)
def test_a_cell_judges_replies_as_the_same_value_does_in_json(cell, value, right, wrong):
    [from_csv] = read_scenarios(source("s.csv", f"id;prompt;expect\n1;p;{cell}"))
    [from_json] = read_scenarios(
        source("s.json", json.dumps([{"id": 1, "prompt": "p", "expect": value}]))
    )

    assert (from_csv.accepts(right), from_csv.accepts(wrong)) == (True, False)
    assert from_csv.digest == from_json.digest


def test_a_spreadsheet_frozen_with_its_numbers_as_text_is_still_unchanged(tmp_path):
    store, path = open_store(str(tmp_path / "store")), tmp_path / "s.csv"
    path.write_text("id,prompt,expect\n1,p,4.5")
    found = read_source(str(path))
    as_text = read_scenarios(source("s.json", '[{"id": 1, "prompt": "p", "expect": "4.5"}]'))
    freeze_scenarios(store, found, as_text, anew=False)

    assert freeze_scenarios(store, found, read_scenarios(found), anew=False) is None
