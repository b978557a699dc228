"""`parameterized` and `ddt` name each row of a test, and those names are nowhere in the source."""

import pytest

FEES = """
    def fee(weight):
        if weight > 10:
            return 9
        return 5
"""
WITH_PARAMETERIZED = """
    from unittest import TestCase

    from parameterized import parameterized

    from fees import fee

    class TestFees(TestCase):
        @parameterized.expand([
            ("light", 1, 5),
            ("heavy", 11, 9),
        ])
        def test_fee(self, name, weight, expected):
            self.assertEqual(fee(weight), expected)
"""
WITH_DDT = """
    from unittest import TestCase

    from ddt import data, ddt, unpack

    from fees import fee

    @ddt
    class TestFees(TestCase):
        @data(
            ("light", 1, 5),
            ("heavy", 11, 9),
        )
        @unpack
        def test_fee(self, name, weight, expected):
            self.assertEqual(fee(weight), expected)
"""
BY_UNITTEST = '[tool.patchgate.suite]\ncommand = ["python", "-m", "unittest"]\n'
HEAVY = '("heavy", 11, 9),'
TEST = "test_fees.py::TestFees::test_fee"


@pytest.fixture(
    params=[
        (WITH_PARAMETERIZED, ""),
        pytest.param((WITH_DDT, BY_UNITTEST), marks=pytest.mark.long),
    ],
    ids=["parameterized", "ddt"],
)
def project(repo, request):
    tests, settings = request.param
    settings += "[tool.patchgate.differential]\nbudget = 200\n"
    repo.commit({"pyproject.toml": settings, "fees.py": FEES, "test_fees.py": tests})
    return repo


def test_a_new_row_declares_its_fix_and_may_renumber_the_others(project, check):
    project.edit("fees.py", "> 10", ">= 10")
    project.edit("test_fees.py", HEAVY, f'("limit", 10, 9), {HEAVY}')

    report = check(project)

    assert (report.verdict, report.blockers) == ("pass", [])
    [change] = [one for one in report.gate("differential").findings if one.intent == "declared"]
    [test] = change.declared_by
    assert test.startswith(f"{TEST}_") and "limit" in test


def test_the_function_may_be_renamed(project, check):
    project.edit("test_fees.py", "def test_fee", "def test_fee_by_weight")

    assert check(project, "assertions,suite").blockers == []


def test_a_lost_row_is_one_finding_of_each_gate(project, check):
    project.edit("test_fees.py", '("light", 1, 5),', "")

    report = check(project, "assertions")
    lost = check(project, "suite").gate("suite").findings

    assert [one.test_id for one in report.gate("assertions").findings] == [TEST]
    assert [(one.kind, one.test_id) for one in lost] == [("vanished-test", TEST)]


@pytest.mark.long
def test_a_canary_can_stand_beside_the_blocks_of_pytest_describe(repo, check):
    tests = "from fees import fee\ndef describe_fee():\n    def is_small(): assert fee(1) == 5\n"
    repo.commit(
        {"fees.py": FEES, "test_fees.py": tests, "requirements-test.txt": "pytest-describe"}
    )
    repo.edit("fees.py", "weight > 10", "10 < weight")

    suite = check(repo, "suite").gate("suite")

    assert (suite.status, suite.reason) == ("pass", "1 passed")
