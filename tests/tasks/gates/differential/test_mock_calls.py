"""A mock takes any call, so the gate compares what the project sends to it."""

import pytest

from patchgate.tasks.analysis.slice import Slice
from patchgate.tasks.analysis.slice.project import Project
from patchgate.tasks.gates.differential.varied.mock_calls import find_difference

pytestmark = pytest.mark.xdist_group("differential-mock-calls")

NO_CHANGES = Slice(Project({}), Project({}), [], [])


def given(*calls, commands=0, name="mock.send", **more):
    return {name: {"calls": list(calls), "commands": commands, **more}}


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        (given({"0": 5}), given({"0": 6}), "argument 1 of mock.send(...): 5, 6"),
        (
            given({"0": "u", "wait": 5}),
            given({"0": "u"}),
            "argument wait of mock.send(...): 5, left out",
        ),
        (
            given({"to": {"id": 1}}),
            given({"to": {"id": 2}}),
            "argument to['id'] of mock.send(...): 1, 2",
        ),
        (
            given({}, commands=1),
            given({}, {}, commands=2),
            "mock.send(...): called once, called twice",
        ),
        (given({}, commands=1), {}, "mock.send(...): called once, never called"),
        (
            given({}, is_awaited=True),
            given({}, is_awaited=False),
            "mock.send(...): awaited, never awaited",
        ),
    ],
)
def test_another_request_is_a_difference(was, now, expected):
    found = find_difference(was, now, was, NO_CHANGES)

    assert f"{found.call}: {found.was}, {found.now}" == expected
    assert not found.is_note


@pytest.mark.parametrize(
    ("was", "now"),
    [
        (given({"0": "u"}), given({"0": "u", "timeout": 5})),
        (given({"0": "a", "1": 1}), given({"0": "a", "value": 1})),
        (given({"universal_newlines": True}), given({"text": True})),
        (given({"check": False}), given({})),
        (given({"0": 1}, {"0": 1}), given({"0": 1})),
        (given({"0": 1}, {"0": 2}, commands=2), given({"0": 2}, {"0": 1}, commands=2)),
        (given({"0": 1}, commands=1), given({"0": [1]}, commands=1, name="mock.send_all")),
        (given({}, {}, commands=2), given({}, commands=1) | given({}, name="mock.send_all")),
        (given({}, commands=1, name="mock.release"), given({}, name="mock.__enter__")),
        (given({"0": "a", "mode": "r"}), given({"0": "a"})),
        (given({"0": "a"}), given({"0": "..."})),
        (given({"0": 1}, name="_post"), given({"0": 2}, name="_post")),
    ],
)
def test_another_spelling_of_a_request_is_none(was, now):
    assert find_difference(was, now, was, NO_CHANGES) is None


def test_what_varies_on_the_base_is_no_difference():
    assert find_difference(given({"0": 1}), given({"0": 2}), given({"0": 3}), NO_CHANGES) is None


def test_a_reworded_sentence_is_a_note():
    was, now = given({"0": "It failed"}), given({"0": "It has failed"})

    assert find_difference(was, now, was, NO_CHANGES).note == "message"


SHOP = """
    def charge(gateway, cents):
        gateway.log.info("charging")
        return gateway.charge(amount=cents).id

    def notify(mailer, users):
        for user in sorted(set(users)):
            mailer.send(user)

    async def save(store, row):
        await store.put(row)

    def price(client):
        try:
            return client.look_up()
        except (ConnectionError, TimeoutError):
            return None

    def refund(bank, cents):
        bank.refund(cents)
"""
TESTS = """
    import asyncio
    from unittest.mock import AsyncMock, Mock
    from shop import *

    def test_charge():
        assert charge(Mock(**{"charge.return_value.id": 7}), 500) == 7

    def test_notify():
        notify(Mock(), ["a", "b"])

    def test_save():
        asyncio.run(save(AsyncMock(), 1))

    def test_price():
        assert price(Mock(look_up=Mock(side_effect=ConnectionError()))) is None

    def test_refund():
        refund(Mock(), 500)
"""
NEW_TEST = """
    def test_a_refund_is_negative():
        bank = Mock()
        refund(bank, 1)
        bank.refund.assert_called_with(-1)
"""


@pytest.mark.long
def test_untested_changes_block_and_a_tested_one_is_declared(judge):
    edits = [
        ('"charging"', '"charging %s", cents'),
        ("amount=cents", "amount=cents / 100"),
        ("sorted(set(users))", "sorted(users)"),
        ("await store", "store"),
        ("(ConnectionError, TimeoutError)", "ConnectionError"),
        ("bank.refund(cents)", "bank.refund(-cents)"),
    ]

    judged = judge(
        {"shop.py": SHOP, "test_shop.py": TESTS},
        {"shop.py": edits, "test_shop.py": TESTS + NEW_TEST},
    )

    assert judged.witnesses("charge") == [
        "argument amount of mock.charge(...) in test_shop.py::test_charge: was 500, now 5.0"
    ]
    assert "was called once, now called twice" in judged.witnesses("notify")[0]
    assert "was awaited, now never awaited" in judged.witnesses("save")[0]
    assert "TimeoutError in place of ConnectionError" in judged.witnesses("price")[0]
    assert [one.intent for one in judged.findings("refund", blocking=False)] == ["declared"]
    judged.assert_harmless("refund")
    judged.assert_scripts_tell_the_sides_apart()
