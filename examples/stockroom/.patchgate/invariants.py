from stockroom.labels import decode_label, encode_label, normalize_sku

from patchgate.oracles import Idempotent, RoundTrip

REGISTRY_ROUND_TRIPS = [
    RoundTrip("label", encode_label, decode_label, [["A3"], ["hex bolt", "5%"], ["a|b", ""]]),
]
REGISTRY_IDEMPOTENT = [
    Idempotent("sku", normalize_sku, ["bolt m6", " NUT-M6 ", ""]),
]
