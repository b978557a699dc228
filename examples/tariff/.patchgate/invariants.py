from program import ask

from patchgate.oracles import RoundTrip

REGISTRY_ROUND_TRIPS = [
    RoundTrip(
        "address",
        lambda address: ask(f"encode {address}"),
        lambda word: ask(f"decode {word}"),
        ["Quay", "12 Mill Lane", ""],
    ),
]
