"""A packed result reads as it did, in far less memory."""

import tracemalloc

from patchgate.tasks.analysis.replay.packing import pack
from patchgate.tasks.analysis.replay.results import CaseResult, CodePath, Outcome


def make_result():
    rows = ["sequence", "list", [["sequence", "tuple", [repr(n), "'é'"]] for n in range(3000)]]
    steps = [
        Outcome(value=rows, arguments={"0": "1"}, path=CodePath(hits=(4,))),
        Outcome(raises="KeyError", attributes=["object", "", {"key": "2"}], deliberate=True),
        Outcome(objects={"v0": "3"}),
    ]
    return CaseResult(steps, usual_bytes=100_000)


def test_it_reads_the_same():
    result = make_result()

    packed = pack(result)

    assert list(packed.steps) == result.steps
    assert packed.steps[1:] == result.steps[1:]
    assert packed.steps[-1].is_final_state
    assert packed.step(3) == result.step(3)


def test_it_does_not_keep_the_parsed_values():
    tracemalloc.start()
    try:
        result = make_result()
        before, _ = tracemalloc.get_traced_memory()
        result = pack(result)
        after, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert len(result.steps) == 3
    assert after < before / 5
