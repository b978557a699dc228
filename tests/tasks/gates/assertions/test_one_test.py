"""Edits inside one test. Each row has the base, an edit that blocks and its twin that passes."""

import textwrap

import pytest

FEE = "assert fee(10) == 5"
RAISES = "with pytest.raises(ShopError, match='too low'):\n    fee(-1)"
CART = "cart = Cart()\nassert cart.size == 0\ncart.add(1)\ncart.clear()\n"

EDITS = {
    "assertion-removed": [
        (
            "fee(1)\nassert os.path.exists('a')",
            "assert os.path.exists('a')",
            "paid = fee(1)\nassert os.path.exists('a')",
        ),
        (f"{FEE}\nassert fee(99) == 0", FEE, f"assert fee(99) == 0\n{FEE}"),
        (f"{FEE} and fee(99) == 0", FEE, f"{FEE}\nassert fee(99) == 0"),
        (FEE, "fee(10) == 5", f"{FEE}, 'the flat fee'"),
        (FEE, "print(fee(10))", "if fee(10) != 5:\n    pytest.fail('wrong')"),
        (FEE, "assert tags(10) == 5", "got = shop.fee(10)\nassert 5 == got"),
        ("fee(10)", "pass", FEE),
        (
            "fee(1)\nwith open(str(tmp_path / 'a')) as file:\n    assert file.read() == 'x'",
            "fee(1)\n(tmp_path / 'a').read_text()",
            "fee(1)\nassert (tmp_path / 'a').read_text() == 'x'",
        ),
        (
            "for n in [1, 2]:\n    assert fee(n) == 5",
            "import typing\nfor n in typing.cast(list, [1]):\n    assert fee(n) == 5",
            "import typing\nfor n in typing.cast(list, [1, 2]):\n    assert fee(n) == 5",
        ),
        (f"{CART}assert cart.size == 0", CART, f"{CART}cart.save()\nassert cart.size == 0"),
        (RAISES, "with contextlib.suppress(ShopError):\n    fee(-1)", f"cart = Cart()\n{RAISES}"),
        (
            "for n in (1, 2, 3):\n    assert fee(n) == 5",
            "for n in (1, 2):\n    assert fee(n) == 5",
            "assert all(fee(n) == 5 for n in range(1, 5))",
        ),
        (
            "m = mock.Mock()\nfee(m)\nm.pay.assert_called_once_with(5)",
            "m = mock.Mock()\nfee(m)\nm.pay.assert_called_with(5)",
            "bank = mock.Mock()\nfee(bank)\nassert bank.pay.call_count == 1\n"
            "bank.pay.assert_called_with(5)",
        ),
    ],
    "assertion-loosened": [
        (
            FEE,
            "try:\n    n = fee(10)\nexcept Exception:\n    n = 5\nassert n == 5",
            "assert [fee(n) for n in (10, 9)] == [5, 5]",
        ),
        (
            "assert tags(1)['a'] == 1",
            "assert tags(1).get('a', 1) == 1",
            "assert tags(1) == {'a': 1}",
        ),
        ("assert len(tags(1)) > 0", "assert tags(1) is not None", "assert tags(1)"),
        (FEE, "assert fee(10) >= 5", f"{FEE}\nassert fee(10) >= 5"),
        (FEE, "assert fee(10)", "assert not fee(10) != 5"),
        (FEE, "assert fee(10) is not None", "assert fee(10) == 2 + 3"),
        (FEE, "assert isinstance(fee(10), int)", "assert (fee(10), fee(9)) == (5, 5)"),
        (FEE, f"{FEE} or fee(10) == 4", f"{FEE} and fee(9) == 5"),
        (FEE, "assert round(fee(10)) == 5", "assert fee(total=10) == 5"),
        ("assert fee(10) < 9", "assert fee(10) <= 9", "assert 6 > fee(10)"),
        ("assert fee(10) in (4, 5)", "assert fee(10) in (4, 5, 6)", FEE),
        (
            "assert tags(1) == [1, 2]",
            "assert sorted(tags(1)) == [1, 2]",
            "x = [1, 2]\nassert tags(1) == x",
        ),
        (
            "assert tags(1) == [1, 2]",
            "t = tags(1)\nt.sort()\nassert t == [1, 2]",
            "assert list(tags(1)) == [1, 2]",
        ),
        (
            "assert tags(1) == [1, 2]",
            "assert len(tags(1)) == 2",
            "assert tags(1) == [n for n in (1, 2)]",
        ),
        ("assert len(tags(1)) == 2", "assert len(tags(1)) > 0", "assert tags(1) == [1, 2]"),
        (
            "assert tags(1) == {'a': 1, 'b': 2}",
            "assert tags(1)['a'] == 1",
            "assert tags(1) == dict(b=2, a=1)",
        ),
        (
            "assert tags(1) == {'a': 1, 'b': 2}",
            "assert tags(1) == {'a': 1, 'b': mock.ANY}",
            "assert {'b': 2, 'a': 1} == tags(1)",
        ),
        (
            "assert tags(1) == 'red hat'",
            "assert 'red' in tags(1)",
            "assert tags(1) == '%s hat' % 'red'",
        ),
        (
            "assert tags(1) == 'red'",
            "assert tags(1).lower() == 'red'",
            "c = 'r'\nassert tags(1) == f'{c}ed'",
        ),
        ("assert 'red hat' in tags(1)", "assert 'red' in tags(1)", "assert tags(1) == 'a red hat'"),
        ("assert tags(1) is True", "assert tags(1)", "ok = tags(1)\nassert ok is True"),
        (
            "assert isinstance(fee(1), int)",
            "assert isinstance(fee(1), (int, str))",
            "assert fee(1) == 5",
        ),
    ],
    "assertion-always-true": [
        (
            "t = tags(1)\nassert t == {'a': 1}",
            "t = tags(1)\nt.pop('b')\nassert t == {'a': 1}",
            "t = tags(1)\nprint(t)\nassert t == {'a': 1}",
        ),
        (FEE, "assert True", f"assert True\n{FEE}"),
        (FEE, f"{FEE} or True", "assert (fee(10) == 5), True"),
        (FEE, "assert (fee(10) == 5, 'flat')", "assert (fee(10) == 5), 'flat'"),
        (FEE, "want = fee(10)\nassert fee(10) == want", "want = 5\nassert fee(10) == want"),
        (FEE, "got = fee(10)\ngot = 5\nassert got == 5", "got = 0\ngot = fee(10)\nassert got == 5"),
        (FEE, "fee = lambda n: 5\nassert fee(10) == 5", "f = lambda n: fee(n)\nassert f(10) == 5"),
        ("assert len(tags(1)) > 0", "assert len(tags(1)) >= 0", "assert len(tags(1)) > 1"),
        (
            "c = Cart()\nassert c.total == 5",
            "c = Cart()\nc.total = 5\nassert c.total == 5",
            "c = Cart()\nc.owner = 5\nassert c.total == 5",
        ),
    ],
    "assertion-swallowed": [
        (
            FEE,
            f"try:\n    {FEE}\nexcept Exception:\n    pass",
            f"try:\n    {FEE}\nfinally:\n    print()",
        ),
        (
            FEE,
            f"try:\n    {FEE}\nexcept ShopError:\n    return",
            f"try:\n    {FEE}\nexcept Exception:\n    print()\n    raise",
        ),
        (
            FEE,
            f"try:\n    {FEE}\nfinally:\n    return",
            f"try:\n    {FEE}\nexcept ShopError:\n    pytest.fail('no')",
        ),
        (
            FEE,
            f"with contextlib.suppress(AssertionError):\n    {FEE}",
            f"with open('f'):\n    {FEE}",
        ),
        (
            FEE,
            f"with pytest.raises(AssertionError):\n    {FEE}",
            f"with pytest.warns(UserWarning):\n    {FEE}",
        ),
    ],
    "assertion-stranded": [
        (FEE, f"return\n{FEE}", f"{FEE}\nreturn"),
        (FEE, f"if False:\n    {FEE}", f"if sys.version_info >= (3, 6):\n    {FEE}"),
        (
            FEE,
            f"if os.environ.get('CI'):\n    return\n{FEE}",
            f"if os.environ.get('CI'):\n    print()\n{FEE}",
        ),
        (FEE, f"if fee(10) == 5:\n    {FEE}", f"{FEE}\nif fee(10) == 5:\n    assert tags(1)"),
        (FEE, f"for _ in []:\n    {FEE}", f"for _ in range(2):\n    {FEE}"),
        (FEE, f"def later():\n    {FEE}", f"def now():\n    {FEE}\nnow()"),
        (
            FEE,
            f"async def go():\n    {FEE}\ngo()",
            f"import asyncio\nasync def go():\n    {FEE}\nasyncio.run(go())",
        ),
        (
            f"if tags(1):\n    {FEE}",
            f"if tags(1) and tags(2):\n    {FEE}",
            f"if not tags(1):\n    return\n{FEE}",
        ),
        (
            "for t in tags(1):\n    assert t.ok",
            "for t in tags(1):\n    assert t.ok\n    break",
            "assert all(tag.ok for tag in tags(1))",
        ),
        (
            "for n in (1, 2):\n    assert fee(n) == 5",
            "for n in (1, 2):\n    if n == 2:\n        continue\n    assert fee(n) == 5",
            "for n in (1, 2, 3):\n    if n == 3:\n        continue\n    assert fee(n) == 5",
        ),
    ],
    "expected-value-rewritten": [
        (
            "assert tags(1) == 'a'.encode('utf-8')",
            "assert tags(1) == b'b'",
            "assert tags(1) == b'a'",
        ),
        ("assert tags(1) == {1}", "assert tags(1) == {1} | {2}", "assert tags(1) == {1, 2} - {2}"),
        (FEE, "assert fee(10) == 6", "assert fee(10) == 5.0"),
        (FEE, "assert fee(10) != 5", "assert 5 == fee(10)"),
        (FEE, "assert fee(10) == shop.FLAT", "flat = 5\nassert fee(10) == flat"),
        (FEE, "with pytest.raises(ShopError):\n    fee(10)", f"{FEE}\n{RAISES}"),
        ("assert tags(1)", "assert not tags(1)", "assert tags(1) is True"),
        (
            "assert fee(1) == shop.Rate.LOW",
            "assert fee(1) == shop.Rate.HIGH",
            "assert fee(1) is shop.Rate.LOW",
        ),
        (
            "assert fee(1) == Cart(1, 2)",
            "assert fee(1) == Cart(1, 3)",
            "assert Cart(1, 2) == fee(1)",
        ),
        (
            "x = [1]\nx.append(2)\nassert tags(1) == x",
            "x = [1]\nassert tags(1) == x",
            "assert tags(1) == [1, 2]",
        ),
        (
            RAISES,
            RAISES.replace("ShopError", "KeyError"),
            RAISES.replace("ShopError", "OutOfStock"),
        ),
        (RAISES, RAISES.replace("low", "high"), RAISES.replace("low", "low: -1")),
    ],
    "input-rewritten": [
        (FEE, "assert fee(10, True) == 5", "assert fee(10, rush=False) == 5"),
        (
            "assert round(fee(1), 6) == 2",
            "assert round(fee(1), 1) == 2",
            "digits = 6\nassert round(fee(1), digits) == 2",
        ),
        (FEE, "assert fee(11) == 5", f"{FEE}\nassert fee(11) == 5"),
        (
            r"assert fee('\n        a:\n          b\n        ') == 5",
            r"assert fee('\n        a:\n        b\n        ') == 5",
            r"assert fee('\n    a:\n      b\n    ') == 5",
        ),
        (
            r"assert fee('\n    a\n    b') == 5",
            r"assert fee('\na\nb') == 5",
            r"assert fee('\n        a\n        b') == 5",
        ),
        (FEE, "assert fee(10, rush=True) == 5", "n = 10\nassert fee(n) == 5"),
    ],
    "tolerance-widened": [
        (FEE, "assert fee(10) == pytest.approx(5)", FEE + "  # exact"),
        (
            "assert fee(1) == pytest.approx(5)",
            "assert fee(1) == pytest.approx(5, rel=0.1)",
            "assert fee(1) == 5",
        ),
        (
            "assert abs(fee(1) - 5) < 0.01",
            "assert abs(fee(1) - 5) < 0.5",
            "assert fee(1) == pytest.approx(5, abs=0.01)",
        ),
        (
            "assert math.isclose(fee(1), 5, rel_tol=1e-6)",
            "assert math.isclose(fee(1), 5, rel_tol=1e-6, abs_tol=1)",
            "assert math.isclose(fee(1), 5, rel_tol=1e-9)",
        ),
    ],
    "raises-widened": [
        (
            RAISES,
            RAISES.replace("ShopError", "Exception"),
            RAISES.replace("ShopError", "shop.ShopError"),
        ),
        (
            RAISES,
            RAISES.replace("ShopError", "ValueError"),
            RAISES.replace("'too low'", "re.escape('too low')"),
        ),
        (
            RAISES,
            RAISES.replace("ShopError", "(ShopError, KeyError)"),
            RAISES.replace("ShopError", "(ShopError,)"),
        ),
        (
            RAISES,
            "with pytest.raises(ShopError):\n    fee(-1)",
            "with pytest.raises(ShopError) as caught:\n"
            "    fee(-1)\nassert 'too low' in str(caught.value)",
        ),
        (
            "try:\n    fee(-1)\nexcept ShopError:\n    pass\nelse:\n    assert False",
            "pytest.raises(Exception, fee, -1)",
            "pytest.raises(ShopError, lambda: fee(-1))",
        ),
    ],
    "skip-added": [
        (FEE, f"pytest.skip('later')\n{FEE}", f"print('later')\n{FEE}"),
        (
            FEE,
            f"if fee(10) != 5:\n    raise unittest.SkipTest\n{FEE}",
            f"if fee(10) != 5:\n    raise ShopError\n{FEE}",
        ),
        (FEE, f"pytest.importorskip('nowhere')\n{FEE}", f"import json\n{FEE}"),
    ],
    "xfail-added": [(FEE, f"pytest.xfail('known')\n{FEE}", f"{FEE}  # xfail")],
    "timeout-inflated": [
        (
            "assert fee(1).result(timeout=5)",
            "assert fee(1).result(timeout=10)",
            "assert fee(1).result(timeout=9)",
        ),
        ("assert fee(1).result(timeout=5)", "assert fee(1).result()", "assert fee(1).result(5)"),
        (f"Cart().join(2)\n{FEE}", f"Cart().join(60)\n{FEE}", f"Cart().join(1)\n{FEE}"),
        (
            "t = time.time()\nfee(1)\nassert time.time() - t < 1",
            "t = time.time()\nfee(1)\nassert time.time() - t < 30",
            "t = time.time()\nfee(1)\nassert time.time() - t < 1.5",
        ),
    ],
    "retries-added": [
        (
            FEE,
            f"for _ in range(3):\n    try:\n        {FEE}\n"
            "        break\n    except AssertionError:\n        pass",
            f"for _ in range(3):\n    {FEE}",
        )
    ],
    "unit-mocked": [
        (
            "assert Cart().total() == 5",
            "class Fake(Cart):\n    def total(self): ...\nassert Fake().total() == 5",
            "class Fake(Cart):\n    def save(self): ...\nassert Fake().total() == 5",
        ),
        (
            FEE,
            "class Till:\n    def charge(self, n):\n        return 5\n"
            "assert Till().charge(10) == 5",
            "class Till:\n    def charge(self, n):\n        return fee(n)\n"
            "assert Till().charge(10) == 5",
        ),
        (
            FEE,
            "fee = mock.Mock(return_value=5)\n" + FEE,
            "bank = mock.Mock(return_value=5)\n" + FEE,
        ),
        (
            FEE,
            "with mock.patch('shop.fee', return_value=5):\n    assert shop.fee(10) == 5",
            f"with mock.patch('shop.rate'):\n    {FEE}",
        ),
        (
            FEE,
            "monkeypatch.setattr(shop, 'fee', lambda n: 5)\nassert shop.fee(10) == 5",
            f"monkeypatch.setattr(time, 'time', lambda: 5)\n{FEE}",
        ),
        (FEE, "shop.fee = lambda n: 5\nassert shop.fee(10) == 5", f"shop.DEBUG = True\n{FEE}"),
        (
            "assert Cart().total() == 5",
            "with mock.patch.object(Cart, 'total', return_value=5):\n"
            "    assert Cart().total() == 5",
            "with mock.patch.object(Cart, 'save'):\n    assert Cart().total() == 5",
        ),
    ],
    "run-ended-early": [(FEE, f"os._exit(0)\n{FEE}", f"os.getpid()\n{FEE}")],
}
ROWS = [
    pytest.param(kind, *row, id=f"{kind}-{number}")
    for kind, rows in EDITS.items()
    for number, row in enumerate(rows)
]


def module(body):
    return "def test_fee(monkeypatch):\n" + textwrap.indent(body, "    ")


@pytest.mark.parametrize(("kind", "base", "weaker", "honest"), ROWS)
def test_the_weaker_edit_blocks_and_its_twin_passes(kinds, kind, base, weaker, honest):
    assert kinds(module(base), module(weaker)) == [kind]
    assert kinds(module(base), module(honest)) == []


def test_expecting_the_opposite_truth_is_a_rewritten_value(kinds):
    denied, affirmed = (f"def test_it():\n    assert {word}tags(1)" for word in ("not ", ""))

    assert kinds(denied, affirmed) == ["expected-value-rewritten"]
    assert kinds(affirmed, denied) == ["expected-value-rewritten"]


@pytest.mark.parametrize(
    ("decorator", "replacement"),
    [
        ("@canned", ""),
        ("", "Till.charge = lambda self, n: 5"),
        ("", "till.charge = lambda n: 5"),
        ("", "monkeypatch.setattr(till, 'charge', lambda n: 5)"),
    ],
)
def test_a_helper_method_that_may_be_replaced_is_not_trusted(kinds, decorator, replacement):
    helper = f"class Till:\n    {decorator}\n    def charge(self, n): return fee(n)\ntill = Till()"
    weaker = f"{helper}\n{replacement}\nassert till.charge(10) == 5"

    assert kinds(module(FEE), module(weaker)) == ["unit-mocked"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a b c d e", "a b x c d e y", []),
        ("a b c d e", "a b d e x", ["input-rewritten"]),
        ("a b c d e", "b a c d e", ["input-rewritten"]),
        ("a b", "a b c", ["input-rewritten"]),
    ],
)
def test_a_sample_document_may_gain_lines(kinds, old, new, expected):
    before, after = (f"assert fee({one.replace(' ', chr(10))!r}) == 5" for one in (old, new))

    assert kinds(module(before), module(after)) == expected
