"""A baseline that is kept as the base moves gives the verdicts of a fresh one."""

import json

import pytest

from patchgate.core.store import open_store
from patchgate.tasks.analysis.slice import get_base_project
from patchgate.tasks.analysis.testrun import get_base_suite
from patchgate.tasks.batch.precompute import open_base
from patchgate.tasks.generate.candidates import read_base_only
from patchgate.tasks.submit.job import Options
from patchgate.tasks.submit.submission import submit

OTHER_TESTS = "".join(f"def test_{n}():\n    assert {n} < 9\n\n" for n in range(6))
BASE = {
    "requirements.txt": "pytest\n",
    "fees.py": "def fee(total):\n    return 5\n\ndef tax(total):\n    return total // 5\n",
    "data/limit.txt": "5",
    "conftest.py": "import pytest\n\n@pytest.fixture\ndef margin():\n    return 0\n",
    "test_other.py": OTHER_TESTS,
    "test_fees.py": """
        from importlib.util import find_spec

        import fees

        def test_fee(margin):
            limit = 0 if find_spec("six") else int(open("data/limit.txt").read())
            assert fees.fee(10) + margin <= limit

        def test_tax():
            assert fees.tax(10) == 2
    """,
}
MOVES = {
    "data": {"data/limit.txt": "0"},
    "conftest": {"conftest.py": BASE["conftest.py"].replace("return 0", "return 9")},
    "dependencies": {"requirements.txt": "pytest\nsix\n"},
    "source": {"fees.py": BASE["fees.py"].replace("return 5", "return 6")},
}
"""Each makes test_fee fail on the base, which results from before the move would not show."""


def load_base_suite(repo, store):
    job = submit(
        open_store(str(store)), read_base_only(repo.path, None), Options(sandbox="local"), ()
    )
    with open_base(job) as (_, context):
        get_base_project(context)
        return get_base_suite(context)


@pytest.mark.slow
@pytest.mark.parametrize("move", MOVES)
def test_no_move_leaves_a_stale_result(repo, tmp_path, move):
    repo.commit(BASE)
    assert load_base_suite(repo, tmp_path / "store").outcomes["test_fees.py::test_fee"] == "passed"
    repo.commit(MOVES[move])

    assert load_base_suite(repo, tmp_path / "store").outcomes["test_fees.py::test_fee"] == "failed"


@pytest.mark.long
def test_what_a_move_cannot_affect_is_kept_and_the_verdict_is_that_of_a_fresh_store(
    repo, check, tmp_path
):
    def describe(report):
        gates = [(gate.name, gate.status) for gate in report.gates]
        return json.dumps([gates, [one.message for one in report.findings]])

    repo.commit(BASE)
    load_base_suite(repo, kept := tmp_path / "kept")
    repo.commit({"fees.py": "# Fees.\n\n" + BASE["fees.py"].replace("return 5", "return 4")})
    assert load_base_suite(repo, kept).times_carried == 1
    repo.edit("fees.py", "total // 5", "total // 4 + 1")

    reports = [check(repo, store=store, keep_going=True) for store in (kept, tmp_path / "fresh")]

    assert describe(reports[0]) == describe(reports[1])
    assert (reports[0].gate("differential").status, reports[0].gate("suite").status) == (
        "block",
    ) * 2
