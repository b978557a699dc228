import builtins

from patchgate.containers.guest.replay.feedback import Feedback
from patchgate.containers.guest.replay.tracepoints import HIT, LEFT, RIGHT


def test_a_comparison_with_the_workers_own_folder_is_not_offered_as_an_input(monkeypatch):
    for name in (HIT, LEFT, RIGHT):
        monkeypatch.setattr(builtins, name, None, raising=False)
    feedback = Feedback()

    for site, text in enumerate(["/scratch/replay-1/a.csv", "b.csv"]):
        getattr(builtins, LEFT)(site, text)
        getattr(builtins, RIGHT)(site, "c.csv")

    assert feedback.take_comparisons("/scratch/replay-1") == [[1, "other", "b.csv", "c.csv"]]
