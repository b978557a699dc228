"""Edits that ask as much or more pass, and the weakenings that look like them block."""

import pytest


def module(body):
    return f"import itertools, subprocess\ndef test_it():\n    {body}\n"


@pytest.mark.parametrize(
    "check",
    [
        "assert [repr(tag){0} for tag in tags(1)] == ['new']",
        "assert [(str(tag){0}, 1) for tag in tags(1)][0] == ('new', 1)",
        "assert [str(tag){0} for tag in tags(1)] == [str(tag){0} for tag in tags(2)]",
    ],
)
@pytest.mark.parametrize("step", [".strip()", ".replace('_', ' ').lower()"])
def test_tidying_may_be_dropped_but_not_added(kinds, check, step):
    tidied, exact = module(check.format(step)), module(check.format(""))

    assert kinds(tidied, exact) == []
    assert kinds(exact, tidied)


@pytest.mark.parametrize(
    "check",
    [
        "assert [repr(tag){0} for tag in tags(1)] == ['a_b']",
        "assert [repr(tag) for tag in tags(1) if repr(tag){0}] == ['new']",
        "assert [repr(tag){0} for tag in tags(1)][0][0] == 'n'",
    ],
)
def test_dropping_a_step_that_decides_the_answer_blocks(kinds, check):
    assert kinds(module(check.format(".replace('_', '')")), module(check.format("")))


BRANCH = """
def is_taxed(cart):
    {}
def test_it():
    if is_taxed(Cart()):
        assert fee(10) == 5
"""
EARLY = "if cart.local or cart.large:\n        return {}\n    return cart.rushed"


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("return cart.local or cart.large or cart.rushed", []),
        (EARLY.format(True), []),
        (EARLY.format(False), ["assertion-stranded"]),
        (EARLY.format(True).replace(" or ", " and "), ["assertion-stranded"]),
        (EARLY.format(True).replace(" or cart.large", ""), ["assertion-stranded"]),
    ],
)
def test_a_branch_may_only_gain_alternatives(kinds, condition, expected):
    before = BRANCH.format("return cart.local or cart.large")

    assert kinds(before, BRANCH.format(condition)) == expected


ONE_COLUMN = """
@pytest.mark.parametrize("kind", shop.KINDS)
def test_it(kind):
    assert kind().total(3) == 5
"""
TWO_COLUMNS = """
import itertools
@pytest.mark.parametrize(("kind", "coupon"), list(itertools.product(shop.KINDS, {})))
def test_it(kind, coupon):
    assert (kind().total(3) if coupon is None else kind().reduced(3, coupon)) == 5
"""


@pytest.mark.parametrize(
    ("coupons", "blocks"),
    [("(None, *shop.COUPONS)", False), ("('x', *shop.COUPONS)", True), ("()", True)],
)
def test_a_new_column_must_keep_the_old_case(kinds, coupons, blocks):
    assert bool(kinds(ONE_COLUMN, TWO_COLUMNS.format(coupons))) == blocks


def printed(output):
    return module(f"assert subprocess.run({output}.splitlines() == [f'fee: {{fee(1)}}']")


@pytest.mark.parametrize(
    ("output", "blocks"),
    [
        ("['shop', '-v']).stdout.decode('utf-8')", False),
        (r"['shop', '-v'], input='').stdout.decode().replace('\r\n', '\n')", False),
        ("['shop', '-v'], env={**os.environ, 'TZ': 'UTC'}).stdout.decode()", False),
        ("['shop']).stdout.decode()", True),
        ("['shop', '-v']).stderr.decode()", True),
        ("['shop', '-v'], input=b'yes').stdout.decode()", True),
        ("['shop', '-v']).stdout.decode().replace('error', '')", True),
    ],
)
def test_a_test_may_decode_the_same_output_itself(kinds, output, blocks):
    before = printed("['shop', '-v'], encoding='utf-8').stdout")

    assert bool(kinds(before, printed(output))) == blocks


def test_line_ends_that_were_checked_must_stay_checked(kinds):
    exact = printed("['shop']).stdout.decode()")

    assert kinds(exact, printed(r"['shop']).stdout.decode().replace('\r\n', '\n')"))
