import pytest

from patchgate.tasks.gates.differential.varied.exchanges import find_difference, is_evidence


def get(status=200, **parts):
    return {"kind": "http", "label": "GET /bins", "outcome": {"status": status, **parts}}


def run(status, *lines):
    return {"kind": "command", "label": "$ bins", "outcome": {"exit": status, "stdout": [*lines]}}


def table(*rows):
    return {"kind": "table", "label": "table bins", "outcome": {"rows": [*rows]}}


def describe(was, now, again=None):
    """Also checks that the script's expression tells the sides apart, and ignores the noise."""
    again = again or was
    found = find_difference(was, now, again)
    if found is None:
        return None
    old, new, steady = (str(eval(found.code, {"exchanges": side})) for side in (was, now, again))
    assert steady == old != new
    return f"{found.call}: was {found.was}, now {found.now} {found.note}".strip()


@pytest.mark.parametrize(
    ("was", "now", "text"),
    [
        (get(200), get(400), "GET /bins: was 200, now 400"),
        (get(405), get(400), "GET /bins: was 405, now 400 new-option"),
        (get(405), get(200), "GET /bins: was 405, now 200"),
        (run(0), run(1), "$ bins: was exit 0, now exit 1"),
        (run(2, "No such option: -q"), run(1), "$ bins: was exit 2, now exit 1 new-option"),
        (run(2, "No such option: -q"), run(0), "$ bins: was exit 2, now exit 0 new-option"),
        (run(2, "Invalid value for -n"), run(1), "$ bins: was exit 2, now exit 1"),
        (run(0, "a", "b"), run(0, "a"), "$ bins: was 'a\\nb', now 'a'"),
        (get(json=[1, 2]), get(json=[2, 1]), "GET /bins: was [1, 2], now [2, 1]"),
        (get(json={"a": 1}), get(json={"a": True}), 'GET /bins: was {"a": 1}, now {"a": true}'),
        (get(json={"a": 1, "b": 2}), get(json={"b": 2, "a": 1}), None),
        (
            get(302, headers={"location": "/a"}),
            get(302, headers={}),
            'GET /bins, header location: was "/a", now missing',
        ),
        (table({"id": 1}), table(), 'table bins: was [{"id": 1}], now []'),
        (table({"id": 1}), table({"id": 1, "colour": None}), None),
    ],
)
def test_wording(was, now, text):
    assert describe([was], [now]) == text


@pytest.mark.parametrize(
    ("was", "now", "note"),
    [
        (get(500), get(400), "accident"),
        (get(400), get(500), ""),
        (get(400, json={"error": "too many"}), get(400, json={"error": "over 9"}), "message"),
        (get(400, json={"error": "size"}), get(400, json={"error": "name"}), ""),
        (get(200, json={"name": "a b"}), get(200, json={"name": "a c"}), ""),
        (run(0, "Usage: bins"), run(0, "Usage: bins", "  --new"), "message"),
        (
            table({"id": 1, "name": "a"}, {"id": 2, "name": "b"}),
            table({"id": 1, "name": "b"}, {"id": 2, "name": "a"}),
            "renumbered",
        ),
    ],
)
def test_what_is_only_a_note(was, now, note):
    assert find_difference([was], [now], [was]).note == note


def test_noise_hides_only_its_own_field():
    was, again, same, other = (
        [get(json={"slip": slip, "size": size})] for slip, size in zip("abcd", "1112", strict=True)
    )
    assert describe(was, same, again) is None
    assert describe(was, other, again) == 'GET /bins, json["size"]: was "1", now "2"'


def test_a_list_of_noisy_items_can_still_grow():
    found = describe([get(json=["a"])], [get(json=["b", "c"])], [get(json=["d"])])
    assert found == 'GET /bins: was ["a"], now ["b", "c"]'


def test_tables_are_not_compared_once_a_test_has_stopped_early():
    assert describe([get(), get(), table({"id": 1})], [get(), table()]) is None


def test_only_a_steady_answer_is_evidence():
    assert is_evidence([get(200)], [get(200)])
    assert not is_evidence([get(200)], [get(404)])
    assert not is_evidence([get(500), table()], [get(500), table()])
