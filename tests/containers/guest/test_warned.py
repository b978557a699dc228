"""A warning is the project's own only if the project's line gives it."""

import warnings

import pytest

from patchgate.containers.guest.replay.warned import Warned

SOURCE = """
import warnings

def run(own):
    if own:
        warnings.warn(
            "Use another function.",
            DeprecationWarning,
        )
    else:
        compile("1 is 1", "<text>", "eval")
"""


@pytest.mark.parametrize(("own", "counts"), [(True, {"DeprecationWarning": 1}), (False, {})])
def test_a_warning_from_compiled_code_is_not_taken_for_one_nearby(monkeypatch, own, counts):
    monkeypatch.setattr(warnings, "_showwarnmsg", warnings._showwarnmsg)
    module = {"__name__": "shop"}
    exec(SOURCE, module)

    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        warned = Warned(["shop"])
        module["run"](own)

    assert len(given) == 1
    assert warned.counts() == counts
