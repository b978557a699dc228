import importlib

from patchgate.containers.guest.replay.annotations import type_of


def test_every_member_of_the_project_s_own_enum_is_offered(tmp_path, monkeypatch):
    (tmp_path / "suits.py").write_text("import enum\nSuit = enum.Enum('Suit', 'RED BLACK')")
    monkeypatch.syspath_prepend(tmp_path)

    kind, *members = type_of(importlib.import_module("suits").Suit, "suits")

    assert kind == "literal"
    assert members == [
        ["attribute", name, [["name", "suits:Suit", []]]] for name in ("RED", "BLACK")
    ]
