"""Random changes to the sequence of calls in a case. These find bugs in state and in caches."""

from random import Random
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.call_moves import CallMutator
from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.moves import Chance, Move, PercentTable
from patchgate.tasks.analysis.inputs.recipes import (
    Case,
    Node,
    Step,
    is_complete,
    join_cases,
    literal,
    make_step_name,
    member,
    replace_step,
)
from patchgate.tasks.analysis.inputs.source import OPERATORS, count_operands
from patchgate.tasks.analysis.inputs.values import Values

# Making the call a second time. These are tried in this order.
MUTATE_RESULT_BETWEEN_CALLS = Chance(0.4)
"""A function that hands out its own list or dict is corrupted by a caller who changes it."""
REPEAT_WHOLE_CASE = Chance(0.2)
"""State that a class shares among its objects shows only when a second object is made."""
REPEAT_SAME_ARGUMENTS = Chance(0.2)
"""There is only one exact repeat of a call, so most repeats change an argument."""

# Calling a method.
PREFER_NEAREST_METHODS = Chance(0.4)
"""The methods that lead to the change matter most, but the others set up the state for them."""
NEAREST_METHODS = 3
ASSIGN_PROPERTY = Chance(0.4)
"""A setter's effect shows only in a later read, so reads are a little more common."""
USE_SIMILAR_OPERAND = Chance(0.8)
"""The other side of `==` or `+` is nearly always an object of the same class."""
USE_EQUAL_OPERAND = Chance(0.3)
"""Equal objects are where `<` and `<=` part ways."""
REUSE_EARLIER_ARGUMENT = Chance(0.7)
"""An object mostly shows its state when a key that it has seen comes back."""
KEEP_ARGUMENT_UNCHANGED = Chance(0.6)
"""The same key hits what was stored. A similar one shows whether the two are confused."""

METHOD_CALL_COUNTS = (1, 1, 2, 3, 5)
"""Some state, such as a full cache, takes several calls to build and shows nothing until then."""
INCIDENTAL_METHODS = ("__repr__", "__hash__")
"""Callers should not rely on what these give, so they are called only if the patch affects them."""
MUTABLE_RESULTS = ("list", "dict", "set")


class Start(NamedTuple):
    """A case to make others from."""

    case: Case
    position: int
    """The index of the step that came nearest to the change."""
    result_type: str
    """The name of the type that this step returned, or "" for a scalar or an exception."""

    @property
    def step(self) -> Step:
        return self.case[self.position]


class SequenceMutator:
    """`nearest_methods` names the methods that lead to the change, nearest first."""

    def __init__(
        self,
        catalog: Catalog,
        values: Values,
        calls: CallMutator,
        nearest_methods: list[str],
        random: Random,
    ) -> None:
        self._catalog = catalog
        self._values = values
        self._calls = calls
        self._nearest_methods = [
            name
            for name in nearest_methods
            if not name.startswith("_") or name in (*OPERATORS, "__call__")
        ]
        self._random = random

    def mutate(self, start: Start) -> Case:
        changed = SEQUENCE_MOVES.apply(self._random, self, start)
        return changed if changed and is_complete(changed) else start.case

    def _call_methods(self, start: Start) -> Case | None:
        """Call more methods on the case's objects, half of them at the end of the case."""
        random, case = self._random, start.case
        makers = [step for step in case if self._list_methods(step)]
        if not makers:
            return None
        for _ in range(random.choice(METHOD_CALL_COUNTS)):
            maker = random.choice(makers)
            at = random.choice((len(case), random.randint(case.index(maker) + 1, len(case))))
            new = self.make_method_call(case[:at], maker, self._choose_method(maker))
            case = (*case[:at], new._replace(name=make_step_name(case)), *case[at:])
        return case

    def _reorder_steps(self, start: Start) -> Case | None:
        """Drop, move or repeat a step. The first stays, since it makes the object."""
        random, case = self._random, start.case
        if len(case) <= 2:
            return None
        others = list(case)
        step = others.pop(random.randrange(1, len(others)))
        at = random.randint(1, len(others))
        dropped = tuple(others)
        moved = (*others[:at], step, *others[at:])
        repeated = (*case, step._replace(name=make_step_name(case)))
        return random.choice((dropped, moved, repeated))

    def _call_again(self, start: Start) -> Case:
        """A cache, or state that leaks from one call to the next, shows only in a second call."""
        random, case, step = self._random, start.case, start.step
        if start.result_type in MUTABLE_RESULTS and MUTATE_RESULT_BETWEEN_CALLS.happens(random):
            return mutate_result_then_repeat(start)
        if REPEAT_WHOLE_CASE.happens(random):
            changed = self._calls.mutate(step, case[: start.position])
            return join_cases(case, replace_step(case, start.position, changed))
        again = step._replace(name=make_step_name(case))
        if not REPEAT_SAME_ARGUMENTS.happens(random):
            again = self._calls.mutate(again, case)
        return (*case, again)

    def _list_methods(self, maker: Step) -> list[str]:
        """List what can be called on the step's result, nearest to the change first."""
        members = self._catalog[maker.made].members if maker.made else {}
        nearest = (name for name in self._nearest_methods if name in members)
        public = (name for name in members if not name.startswith("_"))
        special = (name for name in members if name in OPERATORS and name not in INCIDENTAL_METHODS)
        return list(dict.fromkeys([*nearest, *public, *special]))

    def _choose_method(self, maker: Step) -> str:
        methods = self._list_methods(maker)
        if PREFER_NEAREST_METHODS.happens(self._random):
            methods = methods[:NEAREST_METHODS]
        return self._random.choice(methods)

    def make_method_call(self, before: Case, maker: Step, name: str) -> Step:
        """Make a step that uses the method or property `name` of the object that `maker` made."""
        random = self._random
        target = f"{maker.made}.{name}"
        signature = self._catalog[target]
        step = Step(make_step_name(before), target, member(Node("variable", maker.name), name))
        if signature.kind == "property":
            has_setter = bool(signature.parameters)
            if has_setter and ASSIGN_PROPERTY.happens(random):
                return step._replace(style="set").with_arguments(
                    self._values.make_arguments(target)
                )
            return step._replace(style="get")
        arguments = self._values.make_arguments(target)
        if _takes_operand(name) and not maker.uses() and USE_SIMILAR_OPERAND.happens(random):
            other = maker if USE_EQUAL_OPERAND.happens(random) else self._calls.mutate(maker, ())
            arguments = [Node("call", None, (other.callee, *other.arguments))]
        else:
            for index, parameter in enumerate(signature.positional[: len(arguments)]):
                arguments[index] = self._reuse_argument(before, parameter.name) or arguments[index]
        return step._replace(made=signature.makes).with_arguments(arguments)

    def _reuse_argument(self, before: Case, name: str) -> Node | None:
        """Sometimes return a value that an earlier step passed to a parameter of that name."""
        earlier = [
            value
            for step in before
            for parameter, value in self._catalog[step.target].bind(step)
            if parameter.name == name
        ]
        if not (earlier and REUSE_EARLIER_ARGUMENT.happens(self._random)):
            return None
        value = self._random.choice(earlier)
        return (
            value if KEEP_ARGUMENT_UNCHANGED.happens(self._random) else self._values.mutate(value)
        )


# A case with no objects falls through to `_call_again`.
SEQUENCE_MOVES = PercentTable(
    Move(
        60,
        SequenceMutator._call_methods,
        SequenceMutator._reorder_steps,
        SequenceMutator._call_again,
    ),
    Move(15, SequenceMutator._reorder_steps, SequenceMutator._call_again),
    Move(25, SequenceMutator._call_again),
)


def _takes_operand(method: str) -> bool:
    """Tell whether the method is an operator between two like things, such as `<` or `+`."""
    takes_key = method in ("__getitem__", "__delitem__", "__contains__")
    return method in OPERATORS and count_operands(method) == 1 and not takes_key


def mutate_result_then_repeat(start: Start) -> Case:
    """Extend the case: modify the list, dict or set that the step returned, and call it again."""
    result, name = Node("variable", start.step.name), make_step_name(start.case)
    if start.result_type == "list":
        modification = Step(name, "", member(result, "append"), (literal(0),))
    else:
        modification = Step(name, "", member(result, "clear"))
    case = (*start.case, modification)
    return (*case, start.step._replace(name=make_step_name(case)))
