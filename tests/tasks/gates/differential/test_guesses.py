"""An error that comes only from the search's own wild guess does not block."""

import pytest

pytestmark = pytest.mark.long

SPECS = """
    from dataclasses import dataclass

    @dataclass
    class Spec:
        names: list[str]
        default: int = 0

    def describe(spec: Spec) -> str:
        return f"default {spec.default}"
"""
SPEC_TEST = """
    from lib import Spec, describe

    def test_describe():
        assert describe(Spec(["-a"], default=2)) == "default 2"
"""
SORTS_THE_NAMES = 'sorted(spec.names)\n    return f"'


def judge_specs(judge, new):
    return judge({"lib.py": SPECS, "test_lib.py": SPEC_TEST}, {"lib.py": [('return f"', new)]})


def test_an_object_that_is_made_from_ill_typed_values_is_no_witness(judge):
    judged = judge_specs(judge, SORTS_THE_NAMES)

    assert judged.report.blockers == []
    assert [note.kind for note in judged.gate.findings] == ["outside-types"]


def test_an_object_that_is_made_from_well_typed_values_is_one(judge):
    [witness] = judge_specs(judge, 'spec.names[0]\n    return f"').report.witnesses

    assert witness.call == "describe(Spec([]))"
    assert witness.now == "raises IndexError"


LOADER = """
    def load(header, detect=None):
        name = header.partition("charset=")[2]
        if not name and detect:
            name = detect(header).lower()
        return name or "ascii"
"""
LOADER_TEST = """
    from lib import load

    def test_{name}():
        assert load({header!r}, detect=lambda header: "Latin") == {expected!r}
"""


def test_a_made_up_callback_that_a_tested_fix_now_calls_is_no_witness(judge):
    old_tests = LOADER_TEST.format(name="named", header="a; charset=big5", expected="big5")
    old_tests += LOADER_TEST.format(name="unnamed", header="a", expected="latin")
    edits = {
        "lib.py": [('"charset="', '" charset="')],
        "test_new.py": LOADER_TEST.format(name="new", header="a; nocharset=x", expected="latin"),
    }

    judged = judge({"lib.py": LOADER, "test_lib.py": old_tests}, edits, budget=4000)

    assert judged.report.blockers == []
    assert "bad-argument" in [finding.kind for finding in judged.gate.findings]


CHECKER = """
    def check(options, files):
        ignored = options["ignored"]
        return [name for name in files if not ignored.get(name)]
"""
CHECKER_TEST = """
    from lib import check

    def test_check():
        assert check({"ignored": {"a": 1}, "extensions": []}, []) == []
"""


def test_a_setting_of_a_type_that_no_test_gives_it_and_the_base_ignored_is_no_witness(judge):
    edits = {"lib.py": [('options["ignored"]', 'dict(options["ignored"].items())')]}

    judged = judge({"lib.py": CHECKER, "test_lib.py": CHECKER_TEST}, edits)

    assert judged.report.blockers == []
    assert "unlikely" in [finding.kind for finding in judged.gate.findings]
