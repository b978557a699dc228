import flask
import pandas as pd
import polars as pl
import pytest
from starlette.responses import JSONResponse

from patchgate.containers.guest.replay.encoding import Encoder
from patchgate.tasks.analysis.witness.values import find_mismatches
from patchgate.tasks.gates.differential.scripts.observation import observe


@pytest.mark.parametrize(
    ("was", "now"),
    [
        (pd.DataFrame({"a": [1, 2]}, index=[0, 0]), pd.DataFrame({"a": [3, 2]}, index=[0, 0])),
        (pd.DataFrame({"a": [1]}), pd.DataFrame({"a": [1]}, index=[5])),
        (pd.DataFrame({"a": [1]}), pd.DataFrame({"a": [1]}, dtype="int8")),
        (pd.Series([1]), pd.Series([1], index=["x"])),
        (pl.DataFrame({"a": [0] * 99}), pl.DataFrame({"a": [0] * 50 + [1] + [0] * 48})),
        (flask.Response("a"), flask.Response("b")),
        (JSONResponse([1]), JSONResponse([2])),
    ],
)
def test_values_are_compared_by_what_they_hold(was, now):
    old, new = (Encoder([]).encode(value) for value in (was, now))
    code = observe("value", "value", old, new, next(find_mismatches(old, new)).path).code
    assert eval(code, {"value": was}) != eval(code, {"value": now})
