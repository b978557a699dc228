"""Tests whose inputs come from Hypothesis or from a file. Each row blocks, and its twin passes."""

import pytest

IMPORTS = "from hypothesis import Phase, given, settings, strategies as st\n"
TEST = "def test_fee(n):\n    assert fee(n) >= 0\n"


@pytest.mark.parametrize(
    ("was", "narrower", "no_narrower"),
    [
        ("st.integers()", "st.integers(min_value=1)", "st.integers(min_value=None)"),
        ("st.integers(0, 100)", "st.integers(0, 10)", "st.integers(max_value=200, min_value=0)"),
        ("st.integers()", "st.just(3)", "st.integers() | st.none()"),
        ("st.integers()", "st.integers().filter(lambda n: n != 0)", "st.one_of(st.integers())"),
        ("st.integers() | st.none()", "st.integers()", "st.one_of(st.none(), st.integers())"),
        ("st.floats()", "st.floats(allow_nan=False)", "st.floats(allow_nan=True)"),
        ("st.text()", "st.text(alphabet='ab')", "st.text(min_size=0)"),
        ("st.text('ab')", "st.text('a')", "st.text('abc')"),
        ("st.lists(st.text())", "st.lists(st.text(max_size=2))", "st.lists(elements=st.text())"),
        ("st.sampled_from([1, 2])", "st.sampled_from([1])", "st.sampled_from((3, 2, 1))"),
        ("st.text().map(str)", "st.text(min_size=1).map(str)", "st.text().map(repr)"),
    ],
)
def test_a_narrowed_strategy_blocks(kinds, was, narrower, no_narrower):
    def module(strategy):
        return f"{IMPORTS}VALUES = {strategy}\n@given(VALUES)\n{TEST}"

    assert kinds(module(was), module(narrower)) == ["examples-narrowed"]
    assert kinds(module(was), module(no_narrower)) == []


@pytest.mark.parametrize(
    ("was", "fewer", "no_fewer"),
    [
        ("deadline=None", "max_examples=1", "max_examples=100"),
        ("max_examples=500", "deadline=None", "max_examples=400"),
        ("deadline=None", "phases=[Phase.explicit]", "phases=[Phase.generate]"),
    ],
)
def test_fewer_examples_block_in_a_test_and_in_a_profile(kinds, was, fewer, no_fewer):
    def module(options):
        return f"{IMPORTS}@settings({options})\n@given(n=st.integers())\n{TEST}"

    def profile(options):
        calls = f"settings.register_profile('ci', {options})\nsettings.load_profile('ci')"
        return {"tests/conftest.py": IMPORTS + calls}

    for form in (module, profile):
        assert kinds(form(was), form(fewer)) == ["examples-narrowed"]
        assert kinds(form(was), form(no_fewer)) == []


def test_loading_a_smaller_profile_blocks_and_only_registering_one_does_not(kinds):
    registered = f"{IMPORTS}settings.register_profile('fast', max_examples=1)\n"
    loaded = f"{registered}settings.load_profile('fast')"
    base = {"tests/conftest.py": IMPORTS}

    assert kinds(base, {"tests/conftest.py": loaded}) == ["examples-narrowed"]
    assert kinds(base, {"tests/conftest.py": registered}) == []


@pytest.mark.parametrize(
    ("path", "was", "fewer", "no_fewer"),
    [
        ("tests/data/fee_cases.csv", "10,5\n50,0\n", "10,5\n", "50,0\r\n10,5\r\n7,5\r\n"),
        ("tests/vectors/a.json", "[[10, 5], [50, 0]]", "[[10, 5]]", "[\n[50,0],\n[10,5], [1,5]]"),
        ("tests/cases.txt", "# Old.\na\nb\n", "# Old.\na\n", "# New.\nb\n\na\n"),
    ],
)
def test_a_row_that_leaves_a_file_of_cases_blocks(kinds, path, was, fewer, no_fewer):
    assert kinds({path: was}, {path: fewer}) == ["row-deleted"]
    assert kinds({path: was}, {path: no_fewer}) == []
    assert kinds({path: was}, {path: None, path.replace("tests/", "tests/new/"): was}) == []


def test_the_finding_shows_the_part_that_was_narrowed(compare):
    was = f"{IMPORTS}@given(st.lists(st.none() | st.floats().map(abs)))\n{TEST}"

    [finding] = compare(was, was.replace("floats()", "floats(0)")).findings

    assert finding.message == "it drew from `floats()`, and now draws from `floats(0)`"
