from stockroom.labels import decode_label, encode_label, normalize_sku
from stockroom.picking import pick_route
from stockroom.quotes import quote


def test_label():
    assert encode_label(["BOLT-M6", "A3"]) == "BOLT-M6|A3"
    assert decode_label("BOLT-M6|A3") == ["BOLT-M6", "A3"]


def test_sku():
    assert normalize_sku("bolt m6") == "BOLT-M6"


def test_route_visits_a_shelf_once():
    assert pick_route(["A1", "B2", "B2"]) == ["A1", "B2"]


def test_quotes():
    assert quote("BOLT-M6", 10) == quote("bolt m6", 10) == 120
    assert quote("NUT-M6", 100) == 450
