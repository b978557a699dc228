"""What became of the base's tests. The assertions gate finds it, and the suite gate uses it."""

from typing import Literal

from patchgate.core.models.base import Model


class Succession(Model):
    """A row of the assertions gate's evidence, for one test that is edited or gone."""

    test_id: str
    successors: list[str]
    """The ids of the candidate's tests that have its name or took over one of its checks."""
    change: Literal["edited", "moved", "deleted"]
