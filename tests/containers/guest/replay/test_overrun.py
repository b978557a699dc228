"""A case's time can run out at any line, and the host reads whatever steps it left."""

import json
import subprocess
import sys

# In a process of its own, since a runner's guard and fixed clock stay for good.
INTERRUPTED_AT_EACH_LINE = """
import itertools, json, os, sys
from patchgate.containers.guest.replay import conditions, effects, encoding, feedback, runner

encoder = encoding.Encoder([], {})
fixed = conditions.FixedConditions()
parts = encoder, feedback.Feedback(), fixed, effects.Listeners([], encoder)
cases = runner.Runner(os.getcwd(), *parts)

def interrupt(frame, event, _):
    if frame.f_code.co_filename == runner.__file__:
        if event == "line" and next(lines) == last:
            raise runner.Overrun
        return interrupt

for last in itertools.count():
    cases.run([["", "str", "'earlier'"]])
    cases.tidy()
    lines = itertools.count()
    sys.settrace(interrupt)
    try:
        cases.run([["v0", "list", "'ab'"], ["", "len", "v0"]])
        break
    except runner.Overrun:
        pass
    finally:
        sys.settrace(None)
        print(json.dumps(cases.steps), file=sys.__stdout__)
"""


def test_an_interrupted_case_leaves_only_whole_steps_of_its_own(tmp_path):
    printed = subprocess.check_output(
        [sys.executable, "-c", INTERRUPTED_AT_EACH_LINE], cwd=tmp_path
    )

    *interrupted, finished = map(json.loads, printed.splitlines())

    assert ["hits" in step for step in finished] == [True] * 3
    assert {len(steps) for steps in interrupted} >= {0, 1, 2}
    assert [steps for steps in interrupted if steps != finished[: len(steps)]] == []
