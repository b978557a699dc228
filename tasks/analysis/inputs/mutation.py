"""Makes cases at random: from a signature alone, or by changing a case that was kept."""

from random import Random
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.call_moves import CallMutator, Slot
from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.moves import Chance
from patchgate.tasks.analysis.inputs.recipes import Case, Node, Step, replace_step
from patchgate.tasks.analysis.inputs.sequence_moves import SequenceMutator, Start
from patchgate.tasks.analysis.inputs.values import Values

CHANGE_SEQUENCE_OF_METHODS = Chance(0.4)
"""What a method does depends on the earlier calls about as much as on its arguments."""
CHANGE_SEQUENCE_OF_FUNCTIONS = Chance(0.08)
"""Few functions keep state, and a longer case costs more to run."""
CHANGE_NEAREST_STEP = Chance(0.65)
"""The step that reached the change matters most, but the others make what it works on."""
CHANGE_COUNTS = (1, 1, 1, 2, 2, 3)
"""One change keeps most of what made the case useful. Some bugs need two or three at once."""
MAX_CASE_LENGTH = 24


class Mutation(NamedTuple):
    case: Case
    slot: Slot | None
    """The parameter that got an invented value, if any. Pass it to `Mutator.learn`."""


class Mutator:
    """`nearest_methods` names the methods that lead to the change, nearest first."""

    def __init__(
        self, catalog: Catalog, values: Values, nearest_methods: list[str], random: Random
    ) -> None:
        self._catalog = catalog
        self._values = values
        self._random = random
        self._calls = CallMutator(catalog, values, random)
        self._sequences = SequenceMutator(catalog, values, self._calls, nearest_methods, random)

    def mutate(self, start: Start) -> Mutation:
        """Change either the sequence of calls, or the arguments of a few of them."""
        random, case = self._random, start.case
        self._calls.last_slot = None
        has_objects = any(step.made for step in case)
        chance = CHANGE_SEQUENCE_OF_METHODS if has_objects else CHANGE_SEQUENCE_OF_FUNCTIONS
        if chance.happens(random) and len(case) < MAX_CASE_LENGTH:
            case = self._sequences.mutate(start)
        else:
            for _ in range(random.choice(CHANGE_COUNTS)):
                is_nearest = CHANGE_NEAREST_STEP.happens(random)
                at = start.position if is_nearest else random.randrange(len(case))
                case = replace_step(case, at, self._calls.mutate(case[at], case[:at]))
        return Mutation(case, self._calls.last_slot)

    def learn(self, slot: Slot, raised: bool) -> None:
        """Say whether the case in which that parameter got an invented value raised an error."""
        self._calls.learn(slot, raised)

    def fill_holes(self, case: Case) -> Case:
        """Make a value for each argument that could not be recorded."""
        for at, step in enumerate(case):
            for index, (parameter, value) in enumerate(self._catalog[step.target].bind(step)):
                if value.kind == "hole":
                    made = self._calls.make_value(step.target, parameter, case[:at])
                    step = step.with_value(index, made)
            case = replace_step(case, at, step)
        return case

    def invent_call(self, target: str, cases_with_owner: list[Case]) -> Case:
        """Make a call from the target's signature.

        A method needs an object. It gets the one from one of `cases_with_owner`, or a new one.
        """
        signature = self._catalog[target]
        if signature.kind not in ("method", "property"):
            callee = self._catalog.use_public_names(Node("name", target))
            arguments = tuple(self._values.make_arguments(target))
            return (Step("v0", target, callee, arguments, made=signature.makes),)
        owner = target.rpartition(".")[0]
        if cases_with_owner:
            case = self._random.choice(cases_with_owner)
        else:
            case = self.invent_call(owner, [])
        makers = (step for step in reversed(case) if self._catalog.is_a(step.made, owner))
        maker = next(makers, case[-1]._replace(made=owner))
        return (*case, self._sequences.make_method_call(case, maker, signature.member))
