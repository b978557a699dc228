"""Random changes to one call: to its arguments, or to the way in which they are passed."""

from collections import Counter
from random import Random
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.catalog import Catalog, Parameter
from patchgate.tasks.analysis.inputs.moves import Chance, Move, MoveTable, PercentTable
from patchgate.tasks.analysis.inputs.recipes import Case, Node, Step, keyword, value_of
from patchgate.tasks.analysis.inputs.values import Values

PASS_EARLIER_OBJECT = Chance(0.4)
"""An object that an earlier step made has a history, and can be passed to its own methods."""
USE_KNOWN_VALUE = Chance(0.12)
"""Known values are soon used up, so this is low until invented ones turn out to be refused."""
MAX_KNOWN_VALUE_PROBABILITY = 0.9
"""Even a parameter that has refused every invented value still gets a few."""
ASSUMED_ACCEPTED_VALUES = 5
"""Each parameter starts as if it had accepted this many, so that one refusal means little."""
COPY_OTHER_ARGUMENT = Chance(0.15)
"""Two arguments are hardly ever equal, or nearly so, by chance."""
MUTATE_OLD_VALUE = Chance(0.85)
"""The old value got this far, so a small change does better than starting afresh."""


class Slot(NamedTuple):
    """One parameter of one function."""

    target: str
    parameter: str


class CallMutator:
    def __init__(self, catalog: Catalog, values: Values, random: Random) -> None:
        self.last_slot: Slot | None = None
        """The parameter that most recently got an invented value."""
        self._catalog = catalog
        self._values = values
        self._random = random
        self._invented: Counter[Slot] = Counter()
        self._refused: Counter[Slot] = Counter()

    def mutate(self, step: Step, before: Case) -> Step:
        """`before` holds the earlier steps, whose results the call may use."""
        moves = CALL_MOVES if step.arguments else BARE_CALL_MOVES
        return moves.apply(self._random, self, step, before) or step

    def learn(self, slot: Slot, raised: bool) -> None:
        """Count how often a parameter refuses invented values, so that it gets fewer of them."""
        self._invented[slot] += 1
        if raised:
            self._refused[slot] += 1

    def make_value(self, target: str, parameter: Parameter, before: Case) -> Node:
        if parameter.type.kind == "class":
            makers = [step for step in before if self._catalog.is_a(step.made, parameter.type.name)]
            if makers and PASS_EARLIER_OBJECT.happens(self._random):
                return Node("variable", self._random.choice(makers).name)
        return self._values.make_for(target, parameter)

    def _add_option(self, step: Step, before: Case) -> Step | None:
        """Tests leave most options at their defaults."""
        unused = self._catalog[step.target].list_unused_options(step)
        if step.style != "call" or not unused:
            return None
        option = self._random.choice(unused)
        return step.with_keyword(option.name, self.make_value(step.target, option, before))

    def _change_argument(self, step: Step, before: Case) -> Step:
        """Give one argument a known value, another argument's, a mutated one or a new one."""
        random, signature = self._random, self._catalog[step.target]
        index = random.randrange(len(step.arguments))
        parameter = signature.find_parameter(index, step.arguments[index])
        old = value_of(step.arguments[index])
        slot = Slot(step.target, parameter.name)

        known = self._values.list_known(step.target, parameter)
        refused_share = self._refused[slot] / (self._invented[slot] + ASSUMED_ACCEPTED_VALUES)
        if known and USE_KNOWN_VALUE.happens(random, MAX_KNOWN_VALUE_PROBABILITY * refused_share):
            return step.with_value(index, random.choice(known))

        alike = [
            value
            for other, value in signature.bind(step)
            if value.shape == old.shape and other is not parameter
        ]
        if alike and not parameter.optional and COPY_OTHER_ARGUMENT.happens(random):
            return step.with_value(index, self._values.mutate(random.choice(alike)))

        self.last_slot = slot
        is_none = old.shape == "NoneType"
        can_be_mutated = not is_none and (old.parts or old.kind in ("literal", "list", "dict"))
        if can_be_mutated and MUTATE_OLD_VALUE.happens(random):
            new = self._values.mutate(old)
            # If the old value is outside the annotation too, the annotation is too narrow.
            if parameter.type.accepts(new) or not parameter.type.accepts(old):
                return step.with_value(index, new)
        if parameter.type.kind == "any" and not known and not is_none:
            return step  # A new value would be a blind guess at the type.
        return step.with_value(index, self.make_value(step.target, parameter, before))

    def _pass_differently(self, step: Step, before: Case) -> Step | None:
        """A patch can break callers by reordering or renaming parameters, and no test notices."""
        return PASSING_MOVES.apply(self._random, self, step) if step.style == "call" else None

    def _drop_keyword(self, step: Step) -> Step | None:
        """A changed default shows only when the option is left out."""
        positional, named = step.split_arguments()
        if not named:
            return None
        del named[self._random.randrange(len(named))]
        return step.with_arguments([*positional, *named])

    def _add_extra_keyword(self, step: Step) -> Step | None:
        """Pass a name to `**keywords`, at any place among the others, since order can matter."""
        parameter = self._catalog[step.target].var_keyword
        if parameter is None or not (names := self._values.list_keywords(step.target)):
            return None
        name = self._random.choice(names)
        value = self._values.make_for(step.target, parameter)
        positional, named = step.split_arguments()
        named = [argument for argument in named if argument.value != name]
        named.insert(self._random.randint(0, len(named)), keyword(name, value))
        return step.with_arguments([*positional, *named])

    def _change_extra_arguments(self, step: Step) -> Step | None:
        """Pass more, fewer or reordered values to `*arguments`."""
        signature = self._catalog[step.target]
        positional, named = step.split_arguments()
        fixed = len(signature.positional)
        if signature.var_positional is None or len(positional) < fixed:
            return None
        extra = [*positional[fixed:], self._values.make_for(step.target, signature.var_positional)]
        chosen = self._random.sample(extra, self._random.randint(0, len(extra)))
        return step.with_arguments([*positional[:fixed], *chosen, *named])

    def _pass_by_position(self, step: Step) -> Step:
        return pass_by_position(step, self._catalog)

    def _pass_by_name(self, step: Step) -> Step:
        return pass_by_name(step, self._catalog)


# Most bugs turn on a value, many on an option, and few on how the arguments are passed.
CALL_MOVES = PercentTable(
    Move(22, CallMutator._add_option, CallMutator._change_argument),
    Move(66, CallMutator._change_argument),
    Move(12, CallMutator._pass_differently),
)
BARE_CALL_MOVES = PercentTable(Move(100, CallMutator._add_option, CallMutator._pass_differently))
"""These are for a call that has no argument to change."""
# Few signatures take both `*arguments` and `**keywords`, so those two moves share a row.
PASSING_MOVES = MoveTable(
    Move(1, CallMutator._drop_keyword),
    Move(1, CallMutator._add_extra_keyword, CallMutator._change_extra_arguments),
    Move(1, CallMutator._add_extra_keyword),
    Move(1, CallMutator._change_extra_arguments),
    Move(1, CallMutator._pass_by_position),
    Move(1, CallMutator._pass_by_name),
)


def pass_by_position(step: Step, catalog: Catalog) -> Step:
    """Return the same call with its options passed by position, and defaults in the gaps."""
    positional, keywords = step.split_arguments()
    named = {argument.value: value_of(argument) for argument in keywords}
    signature = catalog[step.target]
    following = signature.positional[len(positional) :]
    for index, parameter in enumerate(following):
        value = named.get(parameter.name, parameter.default)
        if value is None or not any(later.name in named for later in following[index:]):
            break
        named.pop(parameter.name, None)
        positional.append(catalog.use_public_names(value))
    # `f(*args, **kwargs)` hands both on, so its callers may give the first keyword by position.
    is_at_the_rest = signature.var_positional and len(positional) >= len(signature.positional)
    if is_at_the_rest and (extra := [name for name in named if name not in signature.by_name]):
        positional.append(named.pop(extra[0]))
    remaining = (keyword(name, value) for name, value in named.items())
    return step.with_arguments([*positional, *remaining])


def pass_by_name(step: Step, catalog: Catalog) -> Step:
    """Return the same call with every argument passed by name, if its parameters allow that."""
    parameters = [parameter for parameter, _ in catalog[step.target].bind(step)]
    if any(parameter.kind in ("positional_only", "var_positional") for parameter in parameters):
        return step
    return step.with_arguments(
        [
            argument if argument.kind == "keyword" else keyword(parameter.name, argument)
            for argument, parameter in zip(step.arguments, parameters, strict=True)
        ]
    )
