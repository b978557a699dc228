"""A tested change is the same change when a call takes more branches, or also prints."""

import pytest

from patchgate.tasks.gates.differential.intent.detours import _has_only_edit

RENDERER = """
    def render(text, links=False):
        text = text.replace("&nbsp;", " ")
        if links and "&" not in text:
            text = text.replace("www.", "https://www.")
        return f"<p>{text}</p>"
"""
RENDERER_TEST = """
    from lib import render

    def test_links():
        assert render("www.a", links=True) == "<p>https://www.a</p>"
"""
ENTITY_TEST = """
    from lib import render

    def test_entity():
        assert render("a&nbsp;b") == "<p>a&nbsp;b</p>"
"""
KEEPS_ENTITIES = """
    def render(text, links=False):
        if links and "&" in text and "&" not in text.replace("&nbsp;", ""):
            text = text.replace("www.", "{scheme}://www.")
        elif links and "&" not in text:
            text = text.replace("www.", "https://www.")
        return f"<p>{text}</p>"
"""


def judge_entities(judge, scheme):
    files = {"lib.py": RENDERER, "test_lib.py": RENDERER_TEST}
    edits = {"lib.py": KEEPS_ENTITIES.replace("{scheme}", scheme), "test_new.py": ENTITY_TEST}
    return judge(files, edits, budget=4000)


@pytest.mark.long
def test_a_branch_that_has_no_part_in_the_change_does_not_make_it_another(judge):
    assert judge_entities(judge, "https").report.blockers == []


@pytest.mark.long
def test_a_branch_that_adds_a_change_of_its_own_still_blocks(judge):
    witnesses = [one.witness for one in judge_entities(judge, "ftp").report.blockers]

    assert any("ftp://" in one.now for one in witnesses)


RULES = """
    def _read_rule(rule: str) -> str:
        return rule.rstrip("*").replace("//", "/")

    def is_allowed(rules: list[str], path: str) -> bool:
        return not any([path.startswith(_read_rule(rule)) for rule in rules])
"""
RULES_TEST = """
    from lib import is_allowed

    def test_rules():
        assert not is_allowed(["/a*", "/b"], "/a/x") and is_allowed(["/a*"], "/c")
"""


@pytest.mark.long
def test_an_answer_that_turns_as_its_test_shows_may_come_with_other_items(judge):
    fix = '    if rule.startswith("//"):\n        return rule\n    return rule.rstrip'
    test = "from lib import is_allowed\ndef test_it(): assert is_allowed(['//a'], '/a')"

    judged = judge(
        {"lib.py": RULES, "test_lib.py": RULES_TEST},
        {"lib.py": [("    return rule.rstrip", fix)], "test_new.py": test},
    )

    assert [one.message for one in judged.findings("is_allowed") if "now True" in one.message] == []
    assert any(one.intent == "declared" for one in judged.gate.findings)


SCANNER = """
    class Scanner:
        def __init__(self, verbose=False, skipped=()):
            self.verbose, self.skipped, self.found = verbose, skipped, []

        def scan(self, text):
            for word in text.split():
                if word.isupper():
                    self._add(word)

        def _add(self, word):
            if not any(word.startswith(start) for start in self.skipped):
                self.found.append(word)
                if self.verbose:
                    print("found", word)
"""
SCANNER_TEST = """
    from lib import Scanner

    def test_{name}():
        scanner = Scanner(verbose=True, skipped=["X"])
        scanner.scan("a {word}")
        assert scanner.found == ["{word}"]
"""


@pytest.mark.long
def test_a_test_whose_call_prints_still_declares_the_state_that_it_leaves(judge):
    files = {"lib.py": SCANNER, "test_lib.py": SCANNER_TEST.format(name="upper", word="BIG")}
    edits = {
        "lib.py": [("word.isupper()", "word.isupper() or word.istitle()")],
        "test_new.py": SCANNER_TEST.format(name="title", word="Big"),
    }

    judged = judge(files, edits, budget=3000)

    assert judged.report.blockers == []
    assert any(finding.intent == "declared" for finding in judged.gate.findings)


@pytest.mark.parametrize(
    ("now", "is_alike"),
    [("'a&nbsp;b&nbsp;c d'", True), ("'abc d'", False), ("'a&nbsp;b c d&nbsp;'", False)],
)
def test_an_example_may_repeat_the_tested_edit_and_make_no_other(now, is_alike):
    assert _has_only_edit("'a b c d'", now, (" ", "&nbsp;")) is is_alike
