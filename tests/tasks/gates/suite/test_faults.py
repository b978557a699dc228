import pytest

from patchgate.core.patch.tree import File, Tree
from patchgate.core.project.layout import Layout
from patchgate.tasks.gates.suite.faults import make_faults


def first_fault(path, text):
    tree = Tree({path: File(text.encode())})
    faults = [one for one in make_faults(tree, Layout(tree)) if one.target == "tests"]
    return faults[0].files[path].data.decode() if faults else text


@pytest.mark.parametrize(
    ("path", "line", "old", "new"),
    [
        ("tests/fee.cpp", 'assert(fee(1, 400) == 255 && "why");', "255", "254"),
        ("src/test/FeeTest.java", 'assertEquals("ab", name(1), "why");', '"ab"', '"xab"'),
        ("fee_test.go", 'if got := Fee(3); got != 350 { t.Errorf("no") }', "350", "351"),
        ("src/fee.test.ts", "expect(name(2)).toBe('ab')", "'ab'", "'xab'"),
        ("src/fee.rs", "let a = b == 1;\n#[test]\nassert_eq!(f('a'), true);", "true", "false"),
        ("tests/run.sh", "[ $(fee 1) = 495 ] || exit 1", "495", "494"),
        ("tests/fee.c", 'if (fee(1) != 495) { puts("no"); return 1; }', "495", "494"),
    ],
)
def test_the_expected_value_is_spoiled_and_keeps_its_type(path, line, old, new):
    assert first_fault(path, line) == line.replace(old, new)


@pytest.mark.parametrize(
    "line",
    [
        '#include "check.h"',
        "static_assert(sizeof(int) == 4);",
        "return failures != 0;",
        "if (got != want) exit(1);",
    ],
)
def test_what_would_fail_a_run_without_any_assertion_is_left_alone(line):
    assert first_fault("tests/fee.cpp", line) == line
