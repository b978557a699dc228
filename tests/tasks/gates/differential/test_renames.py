"""Renamed code is compared with its old self, so accepting the new name excuses nothing else."""

import pytest

pytestmark = pytest.mark.xdist_group("differential-renames")

FEES = """
    def fee(total: int) -> int:
        return 0 if total > 700 else 35

    def tax(total: int, rate: int = 20) -> int:
        return total * rate // 100 if rate < 90 else total

    def half(total: int) -> int:
        return total // 2

    def quarter(total: int) -> int:
        return half(half(total))

    class Basket:
        def __init__(self, limit: int):
            self.limit = limit

        def fits(self, items: int) -> bool:
            return items < self.limit
"""
TESTS = """
    from shop import fee
    from shop.fees import Basket, quarter, tax
    from shop.words import plural

    def test_all():
        assert fee(10) == 35 and tax(100, rate=5) == 5 and quarter(8) == 2
        assert Basket(3).fits(1) and plural(5) == "s"
"""
FILES = {
    "shop/__init__.py": "from shop.fees import fee",
    "shop/fees.py": FEES,
    "shop/words.py": "def plural(count: int) -> str:\n    return 's' if count != 1 else ''",
    "test_shop.py": TESTS,
}


@pytest.fixture(scope="module")
def renamed(judge):
    edits = {
        "shop/__init__.py": "from shop.fees import shipping",
        "shop/fees.py": [
            ("def fee", "def shipping"),
            ("total > 700", "total >= 700"),
            ("rate: int", "percent: int"),
            ("rate // 100 if rate < 90", "percent // 100 if percent <= 90"),
            ("def half", "def halve"),
            ("class Basket", "class Cart"),
            ("def fits", "def holds"),
            ("items < self", "items <= self"),
        ],
        "shop/words.py": None,
        "shop/text.py": "def plural(count: int) -> str:\n    return 's' if count > 1 else ''",
    }
    return judge(FILES, edits, budget=900)


def list_results(judged, name):
    return [finding for finding in judged.findings(name) if finding.kind == "result"]


def test_a_renamed_function_is_gone_and_its_moved_boundary_is_shown_too(renamed):
    assert "missing-name" in {finding.kind for finding in renamed.findings("fee")}
    assert [finding.message for finding in list_results(renamed, "fee")] == [
        "fee(700): was 35, now 0 (as shipping)"
    ]


def test_so_is_that_of_a_renamed_method_of_a_renamed_class(renamed):
    assert list_results(renamed, "fits")[0].message.endswith("was False, now True (as Cart.holds)")


def test_so_is_that_of_a_function_in_a_renamed_module(renamed):
    (finding,) = list_results(renamed, "plural")

    assert (finding.path, finding.witness.was, finding.witness.now) == ("shop/text.py", "'s'", "''")


def test_so_is_that_behind_a_renamed_parameter(renamed):
    assert "90)" in list_results(renamed, "tax")[0].witness.call


def test_a_pure_rename_shows_only_the_lost_name_and_the_caller_that_still_uses_it(renamed):
    assert {finding.kind for finding in renamed.findings("half")} == {"missing-name"}
    assert renamed.witnesses("quarter")[0].endswith("now raises NameError")


def test_one_script_serves_both_sides(renamed):
    renamed.assert_scripts_tell_the_sides_apart()


def test_a_renamed_helper_s_new_boundary_is_found(judge):
    source = """
        def _rank(points):
            return "gold" if points > 10**9 else "iron"

        def badge(points: int) -> str:
            return _rank(points).title()
    """
    edits = [("_rank", "_tier"), ("_rank", "_tier"), ("10**9", "10**9 or points == 86413")]
    judged = judge({"club.py": source}, {"club.py": edits}, budget=400)

    assert judged.witnesses("badge") == ["badge(86413): was 'Iron', now 'Gold'"]
