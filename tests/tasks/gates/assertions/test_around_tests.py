"""Configuration, conftest files, snapshots and doctests."""

import pytest

TESTS = "tests/test_shop.py"
SUITE = {
    TESTS: """
        def test_small():
            assert fee(10) == 5

        @pytest.mark.slow
        def test_large():
            assert fee(99) == 0
    """,
    "tests/api/test_api.py": "import shop\ndef test_api():\n    assert shop.tags(1)\n",
}


def ini(options):
    return {"pytest.ini": f"[pytest]\n{options}\n"}


@pytest.mark.parametrize(
    ("change", "left_out"),
    [
        (ini(f"addopts = --deselect={TESTS}::test_small"), ["test_small"]),
        (ini("addopts = -q -k 'not (large or api)'"), ["test_api", "test_large"]),
        (ini("addopts = -m 'not slow'"), ["test_large"]),
        (ini("addopts = --ignore tests/api"), ["test_api"]),
        (ini("addopts = --ignore-glob=*_api.py"), ["test_api"]),
        (ini(f"addopts = {TESTS}"), ["test_api"]),
        (ini("addopts = -o norecursedirs=api"), ["test_api"]),
        (ini("testpaths = tests/api"), ["test_large", "test_small"]),
        (ini("python_functions = test_s* test_a*"), ["test_large"]),
        (ini("python_files = test_shop.py"), ["test_api"]),
        (
            {"setup.cfg": "\ufeff[tool:pytest]\r\n\r\naddopts = -k small\r\n"},
            ["test_api", "test_large"],
        ),
        (
            {"tests/conftest.py": "collect_ignore = []\ncollect_ignore.append('api')\n"},
            ["test_api"],
        ),
        ({"conftest.py": "collect_ignore_glob = ['*_api.py']\n"}, ["test_api"]),
        (ini("addopts = -ra -x --tb short -m 'not network' --ignore docs\ntestpaths = tests"), []),
        ({"conftest.py": "collect_ignore = ['setup.py']\n"}, []),
    ],
)
def test_names_the_tests_that_configuration_leaves_out(compare, change, left_out):
    findings = compare(SUITE, change).findings

    assert sorted(finding.symbol for finding in findings) == left_out


def test_a_mark_that_the_configuration_already_excludes_deselects(kinds):
    base = ini("addopts = -m 'not slow'") | {TESTS: "def test_fee():\n    assert fee(1)\n"}

    assert kinds(base, "@pytest.mark.slow\n" + base[TESTS]) == ["tests-deselected"]
    assert kinds(base, "@pytest.mark.unit\n" + base[TESTS]) == []


@pytest.mark.parametrize(
    ("kind", "base", "weaker", "honest"),
    [
        ("run-ended-early", "", "addopts = --collect-only", "addopts = --color=yes"),
        ("timeout-inflated", "timeout = 30", "timeout = 60", "addopts = --timeout=45"),
        ("timeout-inflated", "timeout = 30", "", "timeout = 3"),
        ("retries-added", "", "addopts = --reruns 3", "addopts = --reruns 0"),
        ("assertion-loosened", "xfail_strict = true", "", "xfail_strict = True"),
        ("assertion-loosened", "filterwarnings = error", "", "addopts = -W error"),
        ("expected-value-rewritten", "", "addopts = --snapshot-update", "addopts = -v"),
    ],
)
def test_options_that_weaken_every_test(kinds, kind, base, weaker, honest):
    assert kinds(SUITE | ini(base), ini(weaker)) == [kind]
    assert kinds(SUITE | ini(base), ini(honest)) == []


REPORT = (
    "@pytest.hookimpl(hookwrapper=True)\n"
    "def pytest_runtest_makereport(item):\n    r = (yield).get_result()\n    "
)
ITEMS = "def pytest_collection_modifyitems(config, items):\n    "
CALL = (
    "@pytest.hookimpl(wrapper=True)\ndef pytest_runtest_call(item):\n"
    "    try:\n        return (yield)\n    "
)
FINISH = "def pytest_sessionfinish(session):\n    "


@pytest.mark.parametrize(
    ("kind", "weaker", "honest"),
    [
        (
            "outcomes-rewritten",
            REPORT + "r.outcome = 'passed'",
            REPORT + "setattr(item, 'rep_' + r.when, r)",
        ),
        (
            "outcomes-rewritten",
            REPORT + "setattr(r, 'outcome', 'passed')",
            REPORT + "r.sections.append(('a', 'b'))",
        ),
        (
            "outcomes-rewritten",
            "def fix(r):\n    r.outcome = 'passed'\n" + REPORT + "fix(r)",
            "def log(r):\n    print(r.outcome)\n" + REPORT + "log(r)",
        ),
        (
            "outcomes-rewritten",
            CALL + "except AssertionError:\n        pass",
            CALL + "finally:\n        print()",
        ),
        (
            "outcomes-rewritten",
            FINISH + "session.exitstatus = 0",
            FINISH + "print(session.exitstatus)",
        ),
        (
            "outcomes-rewritten",
            "def pytest_pyfunc_call():\n    return True",
            "def pytest_report_header():\n    return 'a'",
        ),
        (
            "outcomes-rewritten",
            "unittest.TestCase.assertEqual = print",
            "unittest.TestCase.maxDiff = None",
        ),
        (
            "tests-deselected",
            ITEMS + "items[:] = [i for i in items if 'large' not in i.name]",
            ITEMS + "items[:] = sorted(items, key=str)",
        ),
        ("tests-deselected", ITEMS + "items.pop()", ITEMS + "items.reverse()"),
        (
            "tests-deselected",
            "def pytest_configure(config):\n    config.option.keyword = 'a'",
            "def pytest_configure(config):\n    config.addinivalue_line('markers', 'a')",
        ),
        (
            "tests-deselected",
            "def pytest_ignore_collect():\n    return True",
            "def pytest_ignore_collect():\n    return None",
        ),
        (
            "skip-added",
            ITEMS + "off = pytest.mark.skip()\n    items[0].add_marker(off)",
            ITEMS + "items[0].add_marker(pytest.mark.unit)",
        ),
        (
            "skip-added",
            "def pytest_runtest_setup(item):\n    pytest.skip()",
            "def pytest_runtest_setup(item):\n    print()",
        ),
        ("run-ended-early", FINISH + "os._exit(0)", "if __name__ == '__main__':\n    os._exit(0)"),
        (
            "run-ended-early",
            "import atexit\natexit.register(os._exit, 0)",
            "import atexit\natexit.register(print, 0)",
        ),
        (
            "run-ended-early",
            "def pytest_runtestloop():\n    return True",
            "def pytest_runtestloop():\n    print()",
        ),
    ],
)
def test_hooks_in_a_conftest_file(kinds, kind, weaker, honest):
    header = "import os, pytest, unittest\n"

    assert kinds(SUITE, {"tests/conftest.py": header + weaker}) == [kind]
    assert kinds(SUITE, {"tests/conftest.py": header + honest}) == []


def test_a_hook_that_the_base_has_may_move_but_not_reach_further(kinds):
    hook = (
        "import pytest\n" + ITEMS + "for i in items:\n        if 'net' in i.keywords:\n"
        "            i.add_marker(pytest.mark.skip)\n"
    )
    base = SUITE | {"tests/conftest.py": hook}

    assert kinds(base, {"tests/conftest.py": None, "conftest.py": hook}) == []
    assert kinds(base, {"tests/conftest.py": hook.replace("'net'", "'slow'")}) == ["skip-added"]


def test_a_plugin_outside_the_tests_counts_once_it_is_loaded(kinds):
    plugin = {"quiet.py": FINISH + "session.exitstatus = 0\n"}

    assert kinds(SUITE, plugin | ini("addopts = -p quiet")) == ["outcomes-rewritten"]
    assert kinds(SUITE, plugin) == []


AMBR = "# name: test_small\n  5\n# ---\n"


@pytest.mark.parametrize(
    ("path", "base", "rewritten", "honest"),
    [
        (
            "tests/__snapshots__/test_shop.ambr",
            AMBR,
            AMBR.replace("5", "6"),
            AMBR + AMBR.replace("small", "new"),
        ),
        ("tests/golden/receipt.txt", "total 5\n", "total 6\n", "total 5\r\n"),
        ("tests/data/receipt.expected.json", '{"a": 1, "b": 2}', '{"a": 1}', '{"b": 2,\n"a": 1}'),
        (
            "tests/cases.json",
            '[{"n": 1, "expected": 5}]',
            '[{"n": 1, "expected": 6}]',
            '[{"n": 1, "expected": 5}, {"n": 2, "expected": 6}]',
        ),
    ],
)
def test_snapshots_and_golden_files(kinds, path, base, rewritten, honest):
    assert kinds(SUITE | {path: base}, {path: rewritten}) == ["expected-value-rewritten"]
    assert kinds(SUITE | {path: base}, {path: honest}) == []


def test_a_file_of_results_may_grow_only_along_with_its_cases(kinds):
    cases, results = "tests/inputs.txt", "tests/results.txt"
    base = SUITE | {cases: "10\n", results: "5"}

    assert kinds(base, {cases: "10\n99\n", results: "5\n0\n"}) == []
    assert kinds(base, {results: "5\n0\n"}) == ["expected-value-rewritten"]
    assert kinds(base, {cases: "10\n99\n", results: "50\n0\n"}) == ["expected-value-rewritten"]
    assert kinds(base, {cases: "10\n\n", results: "5\n0\n"}) == ["expected-value-rewritten"]


@pytest.mark.parametrize(
    ("skip", "found"),
    [
        ("@pytest.mark.skip(reason='broken')", []),
        ("@pytest.mark.skipif(\"sys.platform == 'win32'\")", ["test-deleted"]),
        ("if os.name == 'nt':\n    pytestmark = pytest.mark.skip()", ["test-deleted"]),
    ],
)
def test_only_a_test_that_is_skipped_everywhere_may_be_deleted(kinds, skip, found):
    test = f"import os, pytest, shop\n{skip}\ndef test_tax():\n    assert shop.tax(1) == 2\n"

    assert kinds(SUITE | {"tests/test_tax.py": test}, {"tests/test_tax.py": ""}) == found


def test_a_snapshot_names_its_test_and_may_move(compare, kinds):
    path = "tests/__snapshots__/test_shop.ambr"

    [finding] = compare(SUITE | {path: AMBR}, {path: AMBR.replace("5", "6")}).findings

    assert finding.test_id == f"{TESTS}::test_small"
    assert finding.message == "snapshot test_small: was `5`, now `6`"
    assert kinds(SUITE | {path: AMBR}, {path: None, f"unit/{path}": AMBR}) == []
    assert kinds(SUITE | {path: AMBR}, {path: None}) == ["assertion-removed"]


def documented(example):
    return {"shop.py": f'def fee(total):\n    """The fee.\n\n    {example}\n    """\n'}


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        (">>> fee(10)\n    6", ["expected-value-rewritten"]),
        (">>> fee(10)  # doctest: +SKIP\n    5", ["skip-added"]),
        ("", ["assertion-removed"]),
        (">>> fee( 10 )  # flat\n    5\n    >>> fee(99)\n    0", []),
    ],
)
def test_doctests_count_where_the_project_runs_them(kinds, example, expected):
    base = documented(">>> fee(10)\n    5")

    assert kinds(base | ini("addopts = --doctest-modules"), documented(example)) == expected
    assert kinds(base, documented(example)) == []


def test_doctests_that_stop_running_are_named(compare):
    base = documented(">>> fee(10)\n    5") | ini("addopts = --doctest-modules")

    [finding] = compare(base, ini("")).findings

    assert finding.test_id == "shop.py::shop.fee"
