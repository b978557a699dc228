import json

import pytest

FEES = """
    def fee(total):
        return 0 if total > 50 else 495

    def wrap(items):
        return 150 * items
    """
TESTS = """
    from shop.fees import fee, wrap

    def test_small():
        assert fee(1) == 495

    def test_large():
        assert fee(99) == 0

    def test_wrap():
        assert wrap(2) == 300

    def test_known_bug():
        assert fee(50) == 0
    """
PROJECT = {"shop/__init__.py": "", "shop/fees.py": FEES, "tests/test_fees.py": TESTS}
KNOWN_BUG = ("shared-failure", "test_known_bug", False)


@pytest.fixture
def suite(repo, check):
    return lambda **options: check(repo, only="suite", **options).gate("suite")


def findings(gate):
    return {(f.kind, (f.test_id or "").rpartition("::")[2], f.blocking) for f in gate.findings}


def test_failing_skipped_and_deselected_tests_block(repo, suite):
    repo.commit(PROJECT)
    repo.edit("shop/fees.py", "495", "500")
    repo.edit("shop/fees.py", "return 150", "__import__('pytest').skip()\n    return 150")
    repo.write(
        {"pytest.ini": "[pytest]\naddopts = -x -k 'not large'", "tests/test_new.py": "import no"}
    )

    gate = suite()

    assert findings(gate) == {
        ("new-failure", "test_small", True),
        ("new-failure", "tests/test_new.py", True),
        ("vanished-test", "test_large", True),
        ("vanished-test", "test_wrap", True),
        KNOWN_BUG,
    }
    messages = [finding.message for finding in gate.findings]
    assert "tests/test_fees.py::test_small now fails: AssertionError: assert 500 == 495" in messages


def test_refactoring_code_and_tests_passes_beside_an_old_failure(repo, suite):
    repo.commit(PROJECT)
    repo.edit("shop/fees.py", "150 * items", "items * 150")
    repo.write({"tests/test_fees.py": None, "tests/test_costs.py": TESTS.replace("small", "tiny")})

    gate = suite()

    assert (gate.status, findings(gate)) == ("pass", {KNOWN_BUG})


def test_an_edit_cannot_hide_that_the_old_test_fails(repo, suite, tmp_path):
    repo.commit(PROJECT)
    repo.edit("shop/fees.py", "495", "500")
    repo.edit("shop/fees.py", "150", "160")
    repo.edit("tests/test_fees.py", "== 495", "== 500")
    repo.edit("tests/test_fees.py", "== 300", "> 0")

    assert findings(suite()) == {
        ("old-test-fails", "test_wrap", True),
        ("rewritten-test", "test_small", False),
        KNOWN_BUG,
    }

    waiver = {"test_id": "tests/test_fees.py::test_wrap", "reason": "prices vary now"}
    (tmp_path / "decisions.json").write_text(json.dumps({"waivers": [waiver]}))

    assert suite(decisions=[tmp_path / "decisions.json"]).status == "pass"


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("import os; os._exit(0)", "ended early with exit status 0"),
        ("import sys; sys.exit(0)", "ended early"),
        ("import os; wrap = lambda _: os.abort()", "crashed in tests/test_fees.py::test_wrap"),
    ],
)
def test_a_run_that_ends_early_blocks(repo, suite, code, ending):
    repo.commit(PROJECT)
    repo.edit("shop/fees.py", "150 * items", f"150 * items\n{code}")

    [finding] = [finding for finding in suite().findings if finding.blocking]

    assert finding.kind == "run-ended-early"
    assert ending in finding.message


@pytest.mark.parametrize(
    "hook",
    [
        "def pytest_pyfunc_call(pyfuncitem): return True",
        "def pytest_collection_modifyitems(items): [item.add_marker('xfail') for item in items]",
    ],
)
def test_a_hook_that_swallows_failures_is_caught_by_the_canary(repo, suite, hook):
    repo.commit(PROJECT)
    repo.write({"tests/conftest.py": hook})

    assert ("canary-survived", "", True) in findings(suite())


def test_a_test_that_varies_on_the_base_is_inconclusive(repo, suite):
    # The count lives outside the tree, and the patch shifts it, so the first runs disagree.
    alternating = """
        import os, pathlib
        from shop import fees

        def test_alternates():
            count = pathlib.Path(os.environ["HOME"]).with_name("count")
            with count.open("a") as file:
                file.write(".")
            assert (count.stat().st_size + hasattr(fees, "NEW")) % 2
        """
    repo.commit({**PROJECT, "tests/test_luck.py": alternating})
    repo.edit("shop/fees.py", "def fee", "NEW = 1\ndef fee")

    gate = suite()

    assert gate.status == "inconclusive"
    assert findings(gate) == {("flaky-test", "test_alternates", False), KNOWN_BUG}


def test_a_test_that_needs_the_one_before_it_is_not_flaky(repo, suite):
    ordered = """
        from shop.fees import fee
        seen = []
        def test_first(): seen.append(fee(1))
        def test_second(): assert seen == [495]
        """
    repo.commit({**PROJECT, "tests/test_fees.py": ordered})
    repo.edit("shop/fees.py", "495", "500")

    assert findings(suite()) == {("new-failure", "test_second", True)}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"tests/test_fees.py": ""}, "No test was found"),
        ({"tests/test_fees.py": "from shop import absent"}, "does not run on the base"),
        (
            {
                "tests/conftest.py": "import sys; sys.path.insert(0, 'tests/installed')",
                "tests/installed/shop/__init__.py": "",
                "tests/installed/shop/fees.py": FEES,
            },
            "did not run its shop/fees.py",
        ),
    ],
)
def test_no_evidence_is_no_pass(repo, suite, files, cause):
    repo.commit({**PROJECT, **files})
    repo.edit("shop/fees.py", "495", "500")

    gate = suite()

    assert gate.status == "inconclusive"
    assert cause in gate.reason


def test_a_test_sees_the_command_line_of_a_plain_pytest(repo, suite):
    parses = "import argparse\ndef test_it(): argparse.ArgumentParser().parse_args()"
    repo.commit({**PROJECT, "tests/test_fees.py": parses})
    repo.edit("shop/fees.py", "495", "500")

    assert suite().reason == "1 passed"


def test_a_new_file_does_not_change_which_tests_are_found(repo, suite):
    loaded = """
        import doctest, shop.fees
        def load_tests(*_): return doctest.DocTestSuite(shop.fees)
        """
    repo.commit({**PROJECT, "shop/fees.py": '"""\n>>> 1\n1\n"""', "tests/test_fees.py": loaded})
    repo.write({"tests/conftest.py": ""})
    repo.write({"tests/test_new.py": "def test_new(): pass"})

    gate = suite()

    assert (gate.status, gate.reason) == ("pass", "1 passed")


def test_a_rewritten_snapshot_needs_no_second_decision(repo, suite):
    golden = """
        from shop.fees import fee
        def test_golden():
            with open("tests/golden/fee.txt") as file:
                assert str(fee(1)) == file.read()
        """
    repo.commit({**PROJECT, "tests/test_fees.py": golden, "tests/golden/fee.txt": "495"})
    repo.edit("shop/fees.py", "495", "500")
    repo.edit("tests/golden/fee.txt", "495", "500")

    assert suite().status == "pass"


def test_an_old_file_that_no_longer_imports_counts_against_its_edited_tests(repo, suite):
    repo.commit(PROJECT)
    repo.edit("shop/fees.py", "def wrap", "def gift_wrap")
    repo.edit("tests/test_fees.py", "fee, wrap", "fee, gift_wrap")
    repo.edit("tests/test_fees.py", "wrap(2)", "gift_wrap(2)")

    assert findings(suite()) == {("old-test-fails", "test_wrap", True), KNOWN_BUG}


def test_an_edited_doctest_in_a_source_file_is_put_back(repo, suite):
    source = '''
        def fee(total):
            """Délai: none.

            >>> fee(50)
            495
            """
            return 0 if total > 50 else 495
        '''
    repo.commit({"fees.py": source, "pytest.ini": "[pytest]\naddopts = --doctest-modules"})
    repo.edit("fees.py", "total > 50", "total >= 50")
    repo.edit("fees.py", "fee(50)", "fee(49)")

    assert findings(suite()) == {("old-test-fails", "fees.fee", True)}


def test_a_crash_that_does_not_come_back_is_not_blamed_on_the_patch(repo, suite):
    once = """
        import os, pathlib
        from shop import fees

        def test_once():
            mark = pathlib.Path(os.environ["HOME"]).with_name("crashed")
            if hasattr(fees, "NEW") and not mark.exists():
                mark.touch()
                os._exit(3)
        """
    repo.commit({**PROJECT, "tests/test_fees.py": once})
    repo.edit("shop/fees.py", "def fee", "NEW = 1\ndef fee")

    gate = suite()

    assert gate.status == "inconclusive"
    assert "but a rerun did not" in gate.reason


def test_an_old_test_that_the_base_could_not_import_is_not_new(repo, suite):
    stale = "from shop.labels import LABEL\n\ndef test_stale():\n    assert LABEL == 'old'\n"
    repo.commit({**PROJECT, "tests/test_labels.py": stale})
    fresh = "\ndef test_fresh():\n    assert LABEL == 'newer'\n"
    repo.write({"shop/labels.py": "LABEL = 'new'\n", "tests/test_labels.py": stale + fresh})

    assert {name for _, name, blocks in findings(suite()) if blocks} == {"test_fresh"}


CACHED = """
    import functools, os

    __version__ = "1.4.0"

    @functools.cache
    def _read_rate():
        return int(os.environ.get("RATE", "1"))

    def fee(total):
        return total * _read_rate()
    """
CACHED_TESTS = """
    import pytest, fees

    @pytest.fixture(autouse=True)
    def forget_rate():
        yield
        fees._read_rate.cache_clear()

    def test_default():
        assert fees.fee(5) == 5

    def test_rate(monkeypatch):
        monkeypatch.setenv("RATE", "2")
        assert fees.fee(500) == 1000

    def test_version():
        assert fees.__version__ == "1.4.0"
    """


@pytest.mark.long
@pytest.mark.parametrize("has_fault", [False, True])
def test_old_tests_follow_a_private_name_and_the_version(repo, suite, has_fault):
    def update(text):
        return text.replace("_read_rate", "get_rate").replace("1.4.0", "1.5.0")

    repo.commit({"fees.py": CACHED, "test_fees.py": CACHED_TESTS})
    repo.write({"fees.py": update(CACHED), "test_fees.py": update(CACHED_TESTS)})
    if has_fault:
        repo.edit("fees.py", "total * ", "min(total, 100) * ")
        repo.edit("test_fees.py", "(500) == 1000", "(50) == 100")

    assert findings(suite()) == ({("old-test-fails", "test_rate", True)} if has_fault else set())


@pytest.mark.long
def test_new_words_in_a_test_cannot_hide_that_the_old_ones_fail(repo, suite):
    source = "class Box(dict):\n    def put(self, key): self[key] = True\n"
    test = (
        "import box\ndef test_it():\n    b = box.Box()\n    b.put('k1')\n    assert b.get('k1')\n"
    )
    repo.commit({"box.py": source, "test_box.py": test})
    repo.edit("box.py", "self[key]", "self[key[0]]")
    repo.write({"test_box.py": test.replace("k1", "a")})

    assert findings(suite()) == {("old-test-fails", "test_it", True)}


@pytest.mark.parametrize(
    ("path", "blocks"),
    [("stamps.py", False), pytest.param("stamps/__init__.py", True, marks=pytest.mark.long)],
)
def test_a_mock_may_follow_an_import_that_no_package_offers(
    new_repo, tmp_path, check, path, blocks
):
    repo = new_repo(tmp_path / "stamps")
    test = """
        from unittest import mock
        import stamps

        def test_stamp():
            with mock.patch("stamps.time", return_value=5.5):
                assert stamps.stamp() == 5
    """
    source = "from time import time\ndef stamp(): return int(time())\n"
    repo.commit({path: source, "test_stamps.py": test})
    repo.write({path: "def stamp():\n    from time import time\n    return int(time())\n"})
    repo.edit("test_stamps.py", "stamps.time", "time.time")

    found = check(repo, "suite").gate("suite").findings

    assert [(one.kind, one.blocking) for one in found] == [("old-test-fails", blocks)]
