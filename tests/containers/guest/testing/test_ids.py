import time

import pytest

from patchgate.containers.guest.testing.ids import StableIds, is_selected


@pytest.mark.parametrize(
    ("row", "stable"),
    [
        ("<Cart object at 0x7f3a9c0d1e50>", "<Cart object at <address>>"),
        ("/run/tree/data/a.json", "<root>/data/a.json"),
        ("/run/tmp/tmpk3_x9abc/out", "<TMPDIR>/<temporary>/out"),
        (time.strftime("%Y-%m-%d %H:%M:%S.123456", time.gmtime()), "<now>"),
        (f"{time.time()}-3", "<now>-3"),
        ("0xdeadbeef-2001-02-03 04:05:06-1000000000", "0xdeadbeef-2001-02-03 04:05:06-1000000000"),
    ],
    ids=["address", "root", "temporary", "date", "epoch", "constants"],
)
def test_masks_only_what_differs_between_runs(monkeypatch, row, stable):
    monkeypatch.setenv("TMPDIR", "/run/tmp")

    assert StableIds("/run/tree").name(f"t.py::test[{row}]") == f"t.py::test[{stable}]"


def test_ids_that_become_equal_are_numbered():
    ids = StableIds("/run/tree")

    names = [ids.name(f"t.py::test[<A at 0x{address}>]") for address in ("7f01", "7f02")]

    assert names == ["t.py::test[<A at <address>>]", "t.py::test[<A at <address>>][2]"]


@pytest.mark.parametrize(
    ("wanted", "selected"),
    [
        ("tests", True),
        ("tests/t.py", True),
        ("tests/t.py::Cart", True),
        ("tests/t.py::Cart::test_add", True),
        ("tests/t.py::Cart::test_add[a::b]", True),
        ("tests/t.py::Cart::test_add[c]", False),
        ("tests/t.py::Cart::test_a", False),
    ],
)
def test_selection_names_a_case_or_whatever_holds_it(wanted, selected):
    assert is_selected("tests/t.py::Cart::test_add[a::b]", {wanted}) is selected
