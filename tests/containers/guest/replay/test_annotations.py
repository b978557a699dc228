import importlib
import json

from patchgate.containers.guest.replay.annotations import type_of


def test_every_member_of_the_project_s_own_enum_is_offered(tmp_path, monkeypatch):
    (tmp_path / "suits.py").write_text("import enum\nSuit = enum.Enum('Suit', 'RED BLACK')")
    monkeypatch.syspath_prepend(tmp_path)

    kind, *members = type_of(importlib.import_module("suits").Suit, "suits")

    assert kind == "literal"
    assert members == [
        ["attribute", name, [["name", "suits:Suit", []]]] for name in ("RED", "BLACK")
    ]


def test_a_union_of_records_that_hold_it_again_is_read_only_as_deep_as_fits(tmp_path, monkeypatch):
    names = [f"Shape{number}" for number in range(20)]
    records = (f"class {name}(TypedDict):\n    size: int\n    inner: 'Shape'\n" for name in names)
    source = f"from typing import TypedDict\n{''.join(records)}Shape = {' | '.join(names)}\n"
    (tmp_path / "shapes.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)

    described = type_of(importlib.import_module("shapes").Shape, "shapes")

    assert len(json.dumps(described)) < 50_000
    assert [record[:2] for record in described[1:]] == [["record", ["size", ["int"]]]] * 20
