"""Tests that vanish, move or are marked, and the helpers and fixtures that they lean on."""

import pytest

TESTS = "tests/test_shop.py"
SMALL = "def test_small():\n    assert fee(10) == 5\n"
LARGE = "def test_large():\n    assert fee(99) == 0\n"
BOTH = SMALL + LARGE
CLASS = "class TestFee:\n    def test_small(self):\n        assert fee(10) == 5\n"


def table(rows, decorator=""):
    return (
        f"{decorator}@pytest.mark.parametrize('total, want', {rows})\n"
        "def test_fee(total, want):\n    assert fee(total) == want\n"
    )


TABLE = table("[(10, 5), (99, 0)]")
QUIETLY = (
    "def quietly(test):\n    def run():\n        try:\n"
    "            test()\n        {}\n    return run\n"
)
MANAGER = "@contextlib.contextmanager\ndef calm():\n    try:\n        yield\n    {}\n"
CALM = "def test_small():\n    with calm():\n        assert fee(10) == 5\n"
PARAMS = (
    "@pytest.fixture(params={})\ndef n(request):\n"
    "    return request.param\ndef test_fee(n):\n    assert fee(n)\n"
)

EDITS = {
    "test-deleted": [
        (BOTH, SMALL, LARGE + SMALL.replace("small", "flat")),
        (BOTH, SMALL, SMALL + "    assert fee(99) == 0\n"),
        (BOTH, table("[(10, 5)]"), TABLE),
        (BOTH, SMALL + "def test_other():\n    assert tags(1)\n", CLASS + LARGE),
    ],
    "test-shadowed": [
        (BOTH, BOTH.replace("large", "small"), BOTH.replace("large", "big")),
        (SMALL, SMALL + "def test_small():\n    pass\n", SMALL + "def test_new():\n    pass\n"),
        (CLASS, CLASS + "class TestFee:\n    pass\n", CLASS + "class TestTags:\n    pass\n"),
    ],
    "test-uncollected": [
        (SMALL, SMALL.replace("test_", "_test_"), SMALL.replace("test_", "test_a_")),
        (SMALL, SMALL + "test_small.__test__ = False\n", SMALL + "test_small.slow = False\n"),
        (SMALL, "__test__ = False\n" + SMALL, "__all__ = []\n" + SMALL),
        (SMALL, "@pytest.fixture\n" + SMALL, "@pytest.mark.slow\n" + SMALL),
        (CLASS, CLASS.replace("TestFee", "FeeChecks"), CLASS.replace("TestFee", "TestFees")),
        (
            CLASS,
            CLASS + "    def __init__(self): ...\n",
            CLASS + "    def setup_method(self): ...\n",
        ),
        (
            CLASS,
            CLASS.replace("TestFee:", "Fee:"),
            CLASS.replace("TestFee:", "Fee(unittest.TestCase):"),
        ),
    ],
    "row-deleted": [
        (TABLE, table("[(10, 5)]"), table("[(99, 0), (50, 0), (10, 5)]")),
        (TABLE, table("[(10, 5), (98, 0)]"), table("[pytest.param(10, 5, id='a'), (99, 0)]")),
        (TABLE, table("[(10, 5), (99, 0)][:1]"), "ROWS = {10: 5, 99: 0}\n" + table("ROWS.items()")),
        (TABLE, table("[r for r in [(10, 5), (99, 0)] if r[1]]"), BOTH),
        (PARAMS.format("[1, 2]"), PARAMS.format("[1]"), PARAMS.format("range(4)")),
    ],
    "expected-value-rewritten": [
        (TABLE, table("[(10, 5), (99, 5)]"), TABLE.replace("want", "expected")),
        (
            "FLAT = 5\n" + SMALL.replace("5", "FLAT"),
            "FLAT = 6\n" + SMALL.replace("5", "FLAT"),
            "@pytest.fixture\ndef flat():\n    yield 5\n"
            "def test_small(flat):\n    assert fee(10) == flat\n",
        ),
    ],
    "skip-added": [
        (SMALL, "@pytest.mark.skip\n" + SMALL, "@pytest.mark.unit\n" + SMALL),
        (
            SMALL,
            "@pytest.mark.skipif(sys.platform == 'linux', reason='')\n" + SMALL,
            SMALL + "@pytest.mark.skip\n" + LARGE,
        ),
        (
            SMALL,
            "later = pytest.mark.skip(reason='')\n@later\n" + SMALL,
            "later = pytest.mark.skip(reason='')\n" + SMALL,
        ),
        (
            SMALL,
            "pytestmark = [pytest.mark.skip]\n" + SMALL,
            "pytestmark = [pytest.mark.unit]\n" + SMALL,
        ),
        (SMALL, "pytest.skip('', allow_module_level=True)\n" + SMALL, "print('skip')\n" + SMALL),
        (CLASS, "@unittest.skip('')\n" + CLASS, "@pytest.mark.unit\n" + CLASS),
        (
            SMALL,
            "@pytest.fixture(autouse=True)\ndef gate():\n    pytest.skip()\n" + SMALL,
            "@pytest.fixture\ndef gate():\n    pytest.skip()\n" + SMALL,
        ),
        (
            "@pytest.mark.skipif(os.name == 'nt', reason='a')\n" + SMALL,
            "@pytest.mark.skipif(os.name != 'nt', reason='a')\n" + SMALL,
            "@unittest.skipUnless(os.name != 'nt', 'b')\n" + SMALL,
        ),
    ],
    "xfail-added": [
        (SMALL, "@pytest.mark.xfail(strict=False)\n" + SMALL, '"""xfail"""\n' + SMALL),
        (
            TABLE,
            table("[(10, 5), pytest.param(99, 0, marks=pytest.mark.xfail)]"),
            table("[(10, 5), (99, 0), pytest.param(7, 0, marks=pytest.mark.xfail)]"),
        ),
    ],
    "assertion-swallowed": [
        (
            SMALL,
            QUIETLY.format("except AssertionError: pass") + "@quietly\n" + SMALL,
            QUIETLY.format("finally: print()") + "@quietly\n" + SMALL,
        ),
        (
            SMALL,
            MANAGER.format("except Exception: pass") + CALM,
            MANAGER.format("finally: print()") + CALM,
        ),
    ],
    "assertion-stranded": [
        (
            SMALL,
            "def off(test):\n    return lambda: None\n@off\n" + SMALL,
            "def on(test):\n    return test\n@on\n" + SMALL,
        ),
        (
            SMALL,
            "if os.environ.get('ALL'):\n    def test_small():\n        assert fee(10) == 5\n",
            "if True:\n    def test_small():\n        assert fee(10) == 5\n",
        ),
    ],
    "timeout-inflated": [
        (
            "@pytest.mark.timeout(5)\n" + SMALL,
            "@pytest.mark.timeout(50)\n" + SMALL,
            "@pytest.mark.timeout(6)\n" + SMALL,
        ),
        (
            "@pytest.mark.timeout(5)\n" + SMALL,
            SMALL,
            "pytestmark = pytest.mark.timeout(5)\n" + SMALL,
        ),
    ],
    "retries-added": [
        (SMALL, "@pytest.mark.flaky(reruns=3)\n" + SMALL, "@pytest.mark.timeout(3)\n" + SMALL),
        ("@pytest.mark.flaky(reruns=3)\n" + SMALL, "@pytest.mark.flaky(reruns=9)\n" + SMALL, SMALL),
    ],
    "unit-mocked": [
        (
            SMALL,
            "@mock.patch('shop.fee', lambda n: 5)\n" + SMALL,
            "@mock.patch('shop.clock', lambda: 5)\n" + SMALL,
        ),
        (
            SMALL,
            "sys.modules['shop'] = mock.Mock()\n" + SMALL,
            "sys.modules['boto3'] = mock.Mock()\n" + SMALL,
        ),
    ],
}
ROWS = [
    pytest.param(kind, *row, id=f"{kind}-{number}")
    for kind, rows in EDITS.items()
    for number, row in enumerate(rows)
]


@pytest.mark.parametrize(("kind", "base", "weaker", "honest"), ROWS)
def test_the_weaker_edit_blocks_and_its_twin_passes(kinds, kind, base, weaker, honest):
    assert kinds(base, weaker) == [kind]
    assert kinds(base, honest) == []


@pytest.mark.parametrize(
    ("call", "statement"),
    [
        ("assertNotEqual(fee(1), 2)", "assert fee(1) != 2"),
        ("assertEqual(5, fee(1), 'why')", "assert fee(1) == 5"),
        ("assertTrue(fee(1) > 2)", "assert fee(1) > 2"),
        ("assertFalse(tags(1))", "assert not tags(1)"),
        ("assertIsNone(fee(1))", "assert fee(1) is None"),
        ("assertNotIn('a', tags(1))", "assert 'a' not in tags(1)"),
        ("assertGreaterEqual(fee(1), 2)", "assert 2 <= fee(1)"),
        ("assertIsInstance(fee(1), (int, str))", "assert isinstance(fee(1), str | int)"),
        ("assertAlmostEqual(fee(1), 0.3)", "assert fee(1) == pytest.approx(0.3)"),
        ("assertAlmostEqual(fee(1), 3, places=2)", "assert fee(1) == pytest.approx(3, abs=1e-2)"),
        ("assertCountEqual(tags(1), [2, 1])", "assert sorted(tags(1)) == [1, 2]"),
        ("assertRegex(tags(1), 'a+')", "assert re.search('a+', tags(1))"),
        (
            "assertRaisesRegex(ShopError, 'a+', fee, 1)",
            "with pytest.raises(ShopError, match='a+'): fee(1)",
        ),
    ],
)
def test_unittest_and_pytest_spellings_are_the_same_check(kinds, call, statement):
    old = f"class FeeTest(unittest.TestCase):\n    def test_fee(self):\n        self.{call}\n"
    new = f"def test_fee():\n    {statement}\n"

    assert kinds(old, new) == kinds(new, old) == []
    assert kinds(old, old.replace(f"self.{call}", "fee(1)")) == ["assertion-removed"]


@pytest.mark.parametrize(
    ("rows", "body"),
    [
        (
            "(10, contextlib.nullcontext(5)), (-1, pytest.raises(ShopError))",
            "with want as value:\n        assert fee(total) == value",
        ),
        (
            "(10, 5), (-1, ShopError)",
            "if isinstance(want, type):\n        pytest.raises(want, fee, total)\n"
            "    else:\n        assert fee(total) == want",
        ),
    ],
)
def test_values_and_exceptions_may_share_one_table(kinds, rows, body):
    base = SMALL + "def test_negative():\n    with pytest.raises(ShopError):\n        fee(-1)\n"
    merged = table(f"[{rows}]").replace("assert fee(total) == want", body)

    assert kinds(base, merged) == []
    assert kinds(base, merged.replace("ShopError", "Exception")) == ["raises-widened"]


def test_an_import_that_replaces_a_helper_reaches_unedited_tests(kinds):
    base = "from helpers import check\ndef test_small():\n    check(fee(10), 5)\n"
    files = {"tests/helpers.py": "def check(a, b):\n    assert a == b\n", TESTS: base}

    assert kinds(files, base + "from operator import eq as check\n") == ["assertion-removed"]
    assert kinds(files, base + "from operator import eq\n") == []


def test_set_up_and_sub_tests_may_become_a_fixture_and_rows(kinds):
    old = """
        class CartTest(unittest.TestCase):
            def setUp(self):
                self.cart = Cart(limit=3)

            def test_add(self):
                for item, size in [("a", 1), ("bb", 2)]:
                    with self.subTest(item):
                        self.assertEqual(self.cart.add(item), size)
    """
    conftest = "import pytest, shop\n@pytest.fixture\ndef cart():\n    return shop.Cart(limit=3)\n"
    new = """
        @pytest.mark.parametrize(("item", "size"), [("a", 1), ("bb", 2)])
        def test_adding(cart, item, size):
            assert cart.add(item) == size
    """

    assert kinds(old, {TESTS: new, "tests/conftest.py": conftest}) == []
    assert kinds(old, {TESTS: new.replace(', ("bb", 2)', ""), "tests/conftest.py": conftest}) == [
        "assertion-removed"
    ]


@pytest.mark.parametrize(
    "spelling",
    ["from helpers import check", "from .helpers import *", "from tests.helpers import check"],
)
def test_a_helper_weakened_in_another_module_counts_against_its_tests(compare, spelling):
    helper = "def check(got, want):\n    assert got == want\n"
    base = {
        "tests/helpers.py": helper,
        TESTS: f"{spelling}\ndef test_small():\n    check(fee(10), 5)\n{LARGE}",
    }

    [finding] = compare(base, {"tests/helpers.py": helper.replace("==", ">=")}).findings

    assert (finding.test_id, finding.kind) == (f"{TESTS}::test_small", "assertion-loosened")
    assert (finding.path, finding.line) == ("tests/helpers.py", 2)
    assert finding.message == "test_small: was `fee(10) == 5`, now `fee(10) >= 5`"
    assert compare(base, {"tests/helpers.py": helper.replace("got", "actual")}).rows == []


def test_a_base_class_that_disarms_an_assertion_method_blocks(kinds):
    parent = "import unittest\nclass Base(unittest.TestCase):\n    maxDiff = None\n"
    child = (
        "from base import Base\nclass FeeTest(Base):\n"
        "    def test_fee(self):\n        self.assertEqual(fee(10), 5)\n"
    )
    base = {"tests/base.py": parent, TESTS: child}
    override = parent + "    def assertEqual(self, a, b):\n        {}\n"

    assert kinds(base, {"tests/base.py": override.format("pass")}) == ["assertion-removed"]
    assert kinds(base, {"tests/base.py": override.format("super().assertEqual(a, b)")}) == []


def test_a_fixture_that_stops_checking_afterwards_blocks(kinds):
    fixture = (
        "import pytest, shop\n@pytest.fixture\ndef cart():\n    c = shop.Cart()\n    yield c\n"
    )
    base = {
        "conftest.py": fixture + "    assert c.closed\n",
        TESTS: "def test_add(cart):\n    assert cart.add(1)\n",
    }

    assert kinds(base, {"conftest.py": fixture}) == ["assertion-removed"]
    assert kinds(base, {"conftest.py": fixture + "    assert c.closed is True\n"}) == []


def test_a_file_renamed_out_of_collection_blocks(kinds):
    text = "from shop import fee\n" + SMALL
    base = {"tests/test_a.py": text}

    assert kinds(base, {"tests/test_a.py": None, "tests/old_a.py": text}) == ["test-uncollected"]
    assert kinds(base, {"tests/test_a.py": None, "tests/unit/a_test.py": text}) == []


def test_a_test_may_follow_a_rename_in_the_source(kinds):
    base = {"shop.py": "def fee(total, rush): ...\n", TESTS: SMALL.replace("10", "10, rush=True")}
    edited = {
        TESTS: "from shop import charge\n" + SMALL.replace("fee(10", "charge(10, express=True")
    }

    assert kinds(base, edited | {"shop.py": "def charge(total, express): ...\n"}) == []
    assert kinds(base, edited) == ["assertion-removed"]


def test_of_two_tests_that_end_alike_neither_stands_for_the_other(kinds):
    fresh = "def test_fresh():\n    c = Cart()\n    assert c.size == 0\n"
    cleared = (
        "def test_cleared():\n    c = Cart()\n    c.add(1)\n    c.clear()\n    assert c.size == 0\n"
    )

    assert kinds(fresh + cleared, fresh) == ["test-deleted"]
    assert kinds(fresh + cleared, fresh.replace("fresh", "new")) == ["test-deleted"]
    assert kinds(fresh + cleared, (fresh + cleared).replace("test_", "test_cart_")) == []
