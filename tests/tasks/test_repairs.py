"""A patch that mends a broken base can merge, if its result is shown to work."""

import pytest

FEES = """
    LIMIT = int("10")

    def fee(total):
        if total > LIMIT:
            return 0
        return 5

    def tax(total):
        return total * 2
"""
PROJECT = {
    "pyproject.toml": "[tool.patchgate.differential]\nbudget = 200\n",
    "shop/__init__.py": "",
    "shop/fees.py": FEES,
    "tests/test_fees.py": """
        from shop.fees import fee, tax

        def test_small():
            assert fee(1) == 5

        def test_large():
            assert fee(11) == 0

        def test_tax():
            assert tax(2) == 4
    """,
}


def break_base(repo, right, wrong, **more):
    repo.commit({**PROJECT, "shop/fees.py": FEES.replace(right, wrong), **more})
    repo.write({"shop/fees.py": FEES})


@pytest.mark.parametrize(
    ("right", "wrong", "more"),
    [
        pytest.param("LIMIT:", "LIMIT", {}, marks=pytest.mark.long),
        ('"10"', '"ten"', {"tests/conftest.py": "import shop.fees"}),
    ],
)
def test_a_patch_after_which_the_tests_load_and_pass_may_merge(repo, check, right, wrong, more):
    break_base(repo, right, wrong, **more)

    report = check(repo)

    assert report.verdict == "pass", report.model_dump_json(indent=1)
    assert "does not run on the base" in report.gate("suite").not_judged[0]


def test_one_after_which_a_test_fails_may_not(repo, check):
    break_base(repo, "LIMIT:", "LIMIT")
    repo.edit("shop/fees.py", "total * 2", "total * 3")

    gate = check(repo, "suite").gate("suite")

    assert gate.status == "inconclusive"
    assert "With the patch it runs, but tests/test_fees.py::test_tax fails" in gate.reason


@pytest.mark.long
def test_nor_may_one_after_which_most_tests_are_skipped(repo, check):
    skipped = "import pytest, shop.fees\n@pytest.mark.parametrize('n', range(4))\n"
    skipped += "def test_more(n): pytest.skip()"
    break_base(repo, "LIMIT:", "LIMIT", **{"tests/test_more.py": skipped})

    assert "most tests are skipped" in check(repo, "suite").gate("suite").reason


def test_an_old_test_that_now_passes_declares_its_fix_and_nothing_else(repo, check):
    break_base(repo, "return 0", "return 1")
    repo.edit("shop/fees.py", "total * 2", "total + 2")

    findings = check(repo, "differential").gate("differential").findings

    assert {(one.symbol, one.blocking, *one.declared_by) for one in findings} == {
        ("fee", False, "tests/test_fees.py::test_large"),
        ("tax", True),
    }
