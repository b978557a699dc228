"""A pass says how many seeded faults it would have shown, and is no pass if that is none."""

import pytest

GREETINGS = """
    import gettext

    def greet(name: str, formal: bool = False):
        if formal:
            word = gettext.pgettext("formal", "Hello")
        else:
            word = gettext.pgettext("casual", "Hello")
        return f"{word} {name}"
"""
GREETING_TESTS = """
    import gettext

    from greetings import greet

    def test_english():
        assert greet("you") == greet("you", formal=True) == "Hello you"

    def test_french(monkeypatch):
        words = {"formal": "Bonjour", "casual": "Salut"}
        monkeypatch.setattr(gettext, "pgettext", lambda manner, text: words[manner])
        assert [greet("toi"), greet("vous", formal=True)] == ["Salut toi", "Bonjour vous"]
"""


def test_a_differential_pass_says_how_many_faults_it_would_have_shown(shipping, check):
    shipping.edit("ship.py", "total >= 50", "50 <= total")

    gate = check(shipping, "differential").gate("differential")

    assert gate.strength.shown == gate.strength.seeded > 1


def test_what_only_a_running_test_can_compare_is_no_blind_spot(repo, check):
    source = """
        import subprocess

        def list_words():
            done = subprocess.run(["echo", "a", "bb"], capture_output=True, text=True)
            return [word for word in done.stdout.split() if len(word) > 1]
    """
    test = "import words\n\ndef test_it():\n    assert words.list_words() == ['bb']\n"
    repo.commit({"words.py": source, "test_words.py": test})
    repo.write({"words.py": source.replace("done", "echoed")})

    gate = check(repo, "differential").gate("differential")

    assert (gate.status, gate.strength.shown > 0) == ("pass", True)


def test_a_change_that_shows_only_in_a_tests_own_setting_is_compared_there(repo, check):
    repo.commit({"greetings.py": GREETINGS, "test_greetings.py": GREETING_TESTS})
    repo.edit("greetings.py", "if formal:", "if bool(formal):")

    gate = check(repo, "differential").gate("differential")

    assert (gate.status, gate.strength.shown > 0) == ("pass", True)


@pytest.mark.long
def test_a_seeded_fault_that_never_ends_does_not_use_up_the_time(repo, check, monkeypatch):
    monkeypatch.setattr("patchgate.tasks.analysis.testrun.shared.EXTRA_SECONDS", 3)
    monkeypatch.setattr("patchgate.tasks.analysis.testrun.shared.MAX_SLOWDOWN", 0)
    loop = 'while word == "Bonjour" and not formal:\n            pass\n        return f'
    source = GREETINGS.replace("return f", loop)
    repo.commit({"greetings.py": source, "test_greetings.py": GREETING_TESTS})
    repo.edit("greetings.py", "if formal:", "if bool(formal):")

    gate = check(repo, "differential").gate("differential")

    assert gate.strength.seeded > gate.strength.shown
    assert "time" not in gate.reason


def test_a_fault_that_shows_only_in_a_tests_own_setting_gets_a_witness_there(repo, check):
    lax = GREETING_TESTS.replace('== ["Salut toi", "Bonjour vous"]', '[0] == "Salut toi"')
    repo.commit({"greetings.py": GREETINGS, "test_greetings.py": lax})
    repo.edit("greetings.py", "if formal:", 'if formal and name != "vous":')

    [finding] = check(repo, "differential").gate("differential").findings

    assert finding.blocking
    assert "Bonjour vous" in finding.witness.was
    assert "Salut vous" in finding.witness.now


def test_a_change_whose_effect_no_comparison_can_see_is_not_judged(repo, check):
    source = """
        import sys

        def tune(depth: int):
            sys.setswitchinterval(0.5 if depth > 3 else 0.25)
    """
    test = """
        import sys

        from tuning import tune

        def test_it():
            for depth, seconds in ((3, 0.25), (4, 0.5)):
                tune(depth)
                assert sys.getswitchinterval() == seconds
    """
    repo.commit({"tuning.py": source, "test_tuning.py": test})
    repo.edit("tuning.py", "depth > 3", "3 < depth")

    gate = check(repo, "differential").gate("differential")

    assert (gate.status, gate.strength.shown) == ("inconclusive", 0)
    assert "cannot see what tune" in gate.reason
