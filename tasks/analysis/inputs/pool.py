"""The values that the tests passed, indexed so that other calls can borrow them."""

from collections import defaultdict
from collections.abc import Iterable

from patchgate.containers.protocol.replay import PROJECT_ROOT
from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.recipes import Case, Node, Step
from patchgate.tasks.analysis.inputs.samples import Samples

MAX_VALUES_PER_SHAPE = 120
MAX_DEPTH = 3
"""Parts that lie deeper inside an argument are not indexed."""
ANY_NAME = ""


class Pool:
    def __init__(
        self, cases: Iterable[Case], catalog: Catalog, samples: Samples | None = None
    ) -> None:
        self.samples = samples or Samples()
        self.called: set[str] = set()
        """The targets that the tests call."""
        self.keywords: dict[str, set[str]] = defaultdict(set)
        """For each target, the names by which the tests pass it arguments."""
        self.uses: dict[str, list[Step]] = defaultdict(list)
        """For each method's name, the tests' calls of it that need no other object."""
        # Duplicates are found by repr, because as nodes 1, 1.0 and True are equal.
        by_place: dict[tuple[str, str], dict[str, Node]] = defaultdict(dict)
        by_shape: dict[str, dict[str, Node]] = defaultdict(dict)
        for step in (step for case in cases for step in case):
            target = step.target
            self.called.add(target)
            if _puts_object_to_work(step, catalog):
                self.uses[step.callee.value].append(step)
            self.keywords[target].update(a.value for a in step.arguments if a.kind == "keyword")
            for parameter, value in catalog[target].bind(step):
                if value.contains("variable") or value.contains("hole"):
                    continue  # It would mean nothing in another case.
                name = parameter.name
                for place in ((target, name), (ANY_NAME, name), (target, ANY_NAME)):
                    by_place[place][repr(value)] = value
                if PROJECT_ROOT in repr(value):
                    continue  # A path is of no use elsewhere, and may differ between the sides.
                for path, part in value.walk():
                    if len(path) <= MAX_DEPTH and len(by_shape[part.shape]) < MAX_VALUES_PER_SHAPE:
                        by_shape[part.shape][repr(part)] = part
        self._by_place = {place: list(values.values()) for place, values in by_place.items()}
        self._by_shape = {shape: list(values.values()) for shape, values in by_shape.items()}
        self.texts: list[str] = [node.value for node in self.get_by_shape("str")]

    def get_passed(self, target: str = ANY_NAME, parameter: str = ANY_NAME) -> list[Node]:
        """Return what the tests pass to that parameter of that target. Either may be left out."""
        return self._by_place.get((target, parameter), [])

    def get_by_shape(self, shape: str) -> list[Node]:
        return self._by_shape.get(shape, [])


def _puts_object_to_work(step: Step, catalog: Catalog) -> bool:
    """A method whose result has that same method only goes on building."""
    if not (step.receiver and step.style == "call" and step.arguments):
        return False
    is_building = bool(step.made) and step.callee.value in catalog[step.made or ""].members
    return len(step.uses()) == 1 and not is_building
