import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from patchgate.core.decisions import AllowedDiff, Decisions, Policy, Waiver, load_decisions
from patchgate.core.decisions.writing import record_decisions
from patchgate.core.errors import UsageError
from patchgate.core.models.evidence import Finding, Witness
from patchgate.core.patch.tree import File, Tree
from patchgate.core.settings.schema import Settings

FLAKY = {
    "test_id": "t.py::test_x",
    "reason": "races",
    "first_seen": "2025-03-01",
    "expires": "2025-03-15",
    "ticket": "SHOP-12",
}
ALLOWANCE = {"path": "m.py", "owner": "payments", "reason": "needs the bank"}


def policy(name, document, today=date(2025, 3, 2)):
    data = document if isinstance(document, bytes) else json.dumps(document).encode()
    return Policy(load_decisions(Tree({f".patchgate/{name}.json": File(data)})), Settings(), today)


def difference(call="fee(50)", was="5", now="0"):
    witness = Witness(call=call, was=was, now=now, script="")
    return Finding(id="f1", kind="changed", message="", witness=witness)


def test_a_bound_entry_excuses_only_its_own_outcomes():
    row = {"finding": "f1", "reason": "meant", "call": "fee(50)", "was": "5", "now": "0"}
    bound = policy("manifest", {"allowed_diffs": [row, {"fixture": "a.txt", "reason": "meant"}]})

    assert bound.accepted(difference()) == "meant"
    assert bound.accepted(difference(now="-1")) is None
    assert bound.accepted(difference(was="6")) is None
    assert bound.accepted(difference(call="fee(49)")) is None


def test_a_typed_waiver_covers_its_test_and_a_bound_one_only_its_finding():
    loosened = Finding(id="f1", kind="loosened", message="== became <=")
    row = {"test_id": "t.py::test_x", "reason": "meant"}
    typed = policy("waivers", [row])
    bound = policy("waivers", [row | {"finding": "f1", "message": loosened.message}])

    assert typed.waiver("t.py::test_x[1-2]") == "meant"
    assert typed.waiver("t.py::test_xy") is None
    assert bound.waiver("t.py::test_x", loosened) == "meant"
    assert bound.waiver("t.py::test_x", Finding(id="f2", kind="", message="", related=["f1"]))
    assert not bound.waiver("t.py::test_x", Finding(id="f2", kind="deleted", message=""))
    assert not bound.waiver("t.py::test_x", Finding(id="f1", kind="loosened", message="gone"))
    assert not bound.waiver("t.py::test_x")


def test_an_allowance_covers_what_it_names_and_no_more():
    rows = [ALLOWANCE | {"lines": [3, "7-9"]}, ALLOWANCE | {"hunk": "abc"}]
    allowed = policy("allowances", {"allowances": rows})

    assert allowed.allowance("m.py", [3, 8, 9], "other").owner == "payments"
    assert allowed.allowance("m.py", [99], "abc").hunk == "abc"
    assert allowed.allowance("m.py", [3, 4], "other") is None
    assert allowed.allowance("m.py", [], "other") is None
    assert allowed.allowance("n.py", [3], "abc") is None
    assert Decisions.model_validate(allowed.decisions.model_dump(mode="json")) == allowed.decisions


def test_a_quarantine_holds_through_its_last_day():
    last_day = policy("quarantine", {"items": [FLAKY]}, date(2025, 3, 15))
    next_day = policy("quarantine", {"items": [FLAKY]}, date(2025, 3, 16))

    assert last_day.quarantined("t.py::test_x").ticket == "SHOP-12"
    assert last_day.expired() == []
    assert next_day.quarantined("t.py::test_x") is None
    assert [row.item for row in next_day.expired()] == ["t.py::test_x"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_how_a_file_was_saved_makes_no_difference(encoding):
    text = "\r\n" + json.dumps({"items": [FLAKY]}, indent=2).replace("\n", "\r\n\r\n")

    assert policy("quarantine", text.encode(encoding)) == policy("quarantine", {"items": [FLAKY]})


@pytest.mark.parametrize(
    ("name", "document", "cause", "remedy"),
    [
        ("quarantine", [FLAKY | {"expires": "never"}], "entry 1 (t.py::test_x)", "YYYY-MM-DD"),
        ("quarantine", [FLAKY | {"expires": "2025-02-30"}], "2025-02-30", "real date"),
        ("quarantine", [FLAKY | {"expires": "2026-03-01"}], "`expires`", "to 2025-05-30"),
        ("quarantine", [FLAKY | {"expires": "2025-02-01"}], "`expires`", "from 2025-03-01"),
        ("quarantine", [FLAKY | {"first_seen": "9999-12-31"}], "`first_seen`", "future"),
        ("quarantine", [FLAKY | {"fixture": "a"}], "entry 1", "exactly one"),
        ("quarantine", [FLAKY, FLAKY], "listed twice", "Remove"),
        ("quarantine", [FLAKY | {"test_id": f"t{n}"} for n in range(26)], "at most 25", "Fix"),
        ("waivers", [{"test_id": "t"}], "`reason` is missing", "Add"),
        ("waivers", [{"test_id": "t", "reason": " "}], "`reason`", "empty"),
        ("waivers", [{"testid": "t", "reason": "r"}], "unknown key `testid`", "`test_id`?"),
        ("allowances", [ALLOWANCE], "entry 1 (m.py)", "`lines`, `hunk`"),
        ("allowances", [ALLOWANCE | {"lines": "9-3"}], '"9-3"', "ranges"),
        ("manifest", {"allowed-diffs": []}, "`allowed-diffs`", "`allowed_diffs`?"),
        ("manifest", {"waivers": {}}, "not a list", "["),
        ("manifest", b'{"waivers": [], "waivers": []}', "twice", "Merge"),
        ("manifest", b'{\n"waivers": [],}', "line 2", "trailing commas"),
    ],
)
def test_a_mistake_names_the_file_the_entry_and_the_fix(name, document, cause, remedy):
    with pytest.raises(UsageError) as raised:
        policy(name, document)

    assert raised.value.cause.startswith(f".patchgate/{name}.json")
    assert cause in raised.value.cause
    assert remedy in raised.value.remedy


def test_recording_keeps_what_is_there_and_adds_nothing_twice(tmp_path):
    file = tmp_path / "decisions.json"
    typed = {"allowances": [ALLOWANCE | {"lines": "3, 7-9"}]}
    file.write_text(json.dumps(typed), encoding="utf-8-sig")

    assert record_decisions(file, [AllowedDiff(finding="f1", reason="naïve")]) == 1
    assert record_decisions(file, [AllowedDiff(finding="f1", reason="again")]) == 0

    added = {"allowed_diffs": [{"finding": "f1", "reason": "naïve"}]}
    assert json.loads(file.read_bytes()) == typed | added
    assert list(tmp_path.iterdir()) == [file]


def test_a_file_that_cannot_be_read_is_not_overwritten(tmp_path):
    file = tmp_path / "decisions.json"
    file.write_text('{"waivers": [')

    with pytest.raises(UsageError, match="not valid JSON"):
        record_decisions(file, [AllowedDiff(finding="f1", reason="meant")])

    assert file.read_text() == '{"waivers": ['


def test_people_deciding_at_once_lose_nothing(tmp_path):
    file = tmp_path / "decisions.json"

    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda n: record_decisions(file, [Waiver(test_id=f"t{n}", reason="r")]), range(16)
            )
        )

    assert len(load_decisions(Tree({}), [file]).waivers) == 16
