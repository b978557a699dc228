"""Random changes to a case: to one call's arguments, or to the sequence of calls."""

from collections import Counter
from random import Random

from patchgate.tasks.analysis.inputs.catalog import ANY, Catalog, Parameter
from patchgate.tasks.analysis.inputs.declared_types import conforms
from patchgate.tasks.analysis.inputs.recipes import (
    Case,
    Node,
    Step,
    fresh_name,
    is_complete,
    joined,
    keyword,
    literal,
    member,
    value_of,
    with_step,
)
from patchgate.tasks.analysis.inputs.source import OPERATORS, operands
from patchgate.tasks.analysis.inputs.values import Values

LONGEST_CASE = 24
# Compared only when the patch touches them: what they give is not meant to be relied on.
INCIDENTAL = ("__repr__", "__hash__")
Slot = tuple[str, str]


class Mutator:
    """`wanted` are the names of the methods that lead to the change, nearest first."""

    def __init__(self, catalog: Catalog, values: Values, wanted: list[str], random: Random) -> None:
        self._catalog = catalog
        self._values = values
        self._wanted = [n for n in wanted if not n.startswith("_") or n in (*OPERATORS, "__call__")]
        self._random = random
        self._tried: Counter[Slot] = Counter()
        self._wasted: Counter[Slot] = Counter()
        self._slot: Slot | None = None

    def mutated(self, case: Case, index: int, gave: str) -> tuple[Case, Slot | None]:
        """`index` is the step that reached the change, and `gave` the type of its result.

        Also returns the parameter that got an invented value, to be passed to `learn`.
        """
        random = self._random
        self._slot = None
        has_objects = any(step.made for step in case)
        if random.random() < (0.4 if has_objects else 0.08) and len(case) < LONGEST_CASE:
            longer = self._sequence(case, index, gave)
            return (longer if is_complete(longer) else case), self._slot
        for _ in range(random.choice((1, 1, 1, 2, 2, 3))):
            at = index if random.random() < 0.65 else random.randrange(len(case))
            case = with_step(case, at, self._call(case[at], case[:at]))
        return case, self._slot

    def learn(self, slot: Slot | None, wasted: bool) -> None:
        """Invented values for an option usually only raise; such parameters get fewer."""
        if slot:
            self._tried[slot] += 1
            self._wasted[slot] += wasted

    def filled(self, case: Case) -> Case:
        """With a value for each argument that could not be recorded."""
        for at, step in enumerate(case):
            for index, (parameter, value) in enumerate(self._catalog[step.target].bound(step)):
                if value.kind == "hole":
                    step = step.with_value(index, self._value(step.target, parameter, case[:at]))
            case = with_step(case, at, step)
        return case

    def invented(self, target: str, makers: list[Case]) -> Case:
        """A call to the target. A method's receiver is the object that one of `makers` ends on."""
        signature = self._catalog[target]
        if signature.kind not in ("method", "property"):
            callee = self._catalog.publicly(Node("name", target))
            arguments = tuple(self._values.required(target))
            return (Step("v0", target, callee, arguments, made=signature.makes),)
        owner = target.rpartition(".")[0]
        case = self._random.choice(makers) if makers else self.invented(owner, [])
        holders = (step for step in reversed(case) if self._catalog.is_a(step.made, owner))
        holder = next(holders, case[-1]._replace(made=owner))
        return (*case, self._method_step(case, holder, signature.member))

    def _value(self, target: str, parameter: Parameter, before: Case) -> Node:
        if parameter.type[0] == "class":
            made = [step for step in before if self._catalog.is_a(step.made, parameter.type[1])]
            if made and self._random.random() < 0.4:
                return Node("variable", self._random.choice(made).name)
        return self._values.fresh(target, parameter)

    def _call(self, step: Step, before: Case) -> Step:
        random = self._random
        signature = self._catalog[step.target]
        unused = signature.unused(step) if step.style == "call" else []
        roll = random.random()
        if unused and (roll < 0.22 or not step.arguments):
            option = random.choice(unused)
            value = self._value(step.target, option, before)
            return step.with_arguments((*step.arguments, keyword(option.name, value)))
        if roll > 0.88 or not step.arguments:
            return self._passed_otherwise(step)
        index = random.randrange(len(step.arguments))
        parameter = signature.parameter(index, step.arguments[index])
        old = value_of(step.arguments[index])
        slot = (step.target, parameter.name)
        known = self._values.known(step.target, parameter)
        if known and random.random() < max(
            0.12, 0.9 * self._wasted[slot] / (self._tried[slot] + 5)
        ):
            return step.with_value(index, random.choice(known))
        alike = [v for p, v in signature.bound(step) if v.shape == old.shape and p is not parameter]
        if alike and not parameter.optional and random.random() < 0.15:
            # Ties between two arguments hardly ever come about by chance.
            return step.with_value(index, self._values.mutated(random.choice(alike)))
        self._slot = slot
        is_fixed = old.shape == "NoneType" or not (
            old.parts or old.kind in ("literal", "list", "dict")
        )
        if not is_fixed and random.random() < 0.85:
            new = self._values.mutated(old)
            if conforms(new, parameter.type) or not conforms(old, parameter.type):
                return step.with_value(index, new)
        if parameter.type == ANY and not known and old.shape != "NoneType":
            return step
        return step.with_value(index, self._value(step.target, parameter, before))

    def _passed_otherwise(self, step: Step) -> Step:
        """Drops, adds or reorders arguments, or passes them by position instead of by name."""
        random = self._random
        signature = self._catalog[step.target]
        plain = [argument for argument in step.arguments if argument.kind != "keyword"]
        named = [argument for argument in step.arguments if argument.kind == "keyword"]
        match random.randrange(6) if step.style == "call" else None:
            case 0 if named:
                del named[random.randrange(len(named))]
            case 1 | 2 if signature.more_keywords and (names := self._values.keywords(step.target)):
                name = random.choice(names)
                value = self._values.fresh(step.target, signature.more_keywords)
                named = [k for k in named if k.value != name]
                named.insert(random.randint(0, len(named)), keyword(name, value))
            case 1 | 3 if signature.more and len(plain) >= len(signature.positional):
                more = [
                    *plain[len(signature.positional) :],
                    self._values.fresh(step.target, signature.more),
                ]
                plain[len(signature.positional) :] = random.sample(
                    more, random.randint(0, len(more))
                )
            case 2 | 3 if len(named) > 1:
                named.reverse()
            case 4:
                return by_position(step, self._catalog)
            case 5:
                return by_name(step, self._catalog)
        return step.with_arguments((*plain, *named))

    def _sequence(self, case: Case, index: int, gave: str) -> Case:
        random = self._random
        step = case[index]
        again = step._replace(name=fresh_name(case))
        objects = [earlier for earlier in case if self._methods(earlier)]
        roll = random.random()
        if objects and roll < 0.6:
            for _ in range(random.choice((1, 1, 2, 3, 5))):
                holder = random.choice(objects)
                at = random.choice((len(case), random.randint(case.index(holder) + 1, len(case))))
                new = self._method_step(case[:at], holder, self._some_method(holder))
                case = (*case[:at], new._replace(name=fresh_name(case)), *case[at:])
            return case
        if len(case) > 2 and roll < 0.75:
            steps = list(case)
            moved = steps.pop(random.randrange(1, len(steps)))
            at = random.randint(1, len(steps))
            repeated = moved._replace(name=again.name)
            return random.choice(((*steps,), (*steps[:at], moved, *steps[at:]), (*case, repeated)))
        if gave in ("list", "dict", "set") and random.random() < 0.4:
            return (*case, *scribbled(step, gave, case))
        if random.random() < 0.2:
            return joined(case, with_step(case, index, self._call(step, case[:index])))
        return (*case, again if random.random() < 0.2 else self._call(again, case))

    def _methods(self, holder: Step) -> list[str]:
        members = self._catalog[holder.made].members if holder.made else {}
        operators = (name for name in members if name in OPERATORS and name not in INCIDENTAL)
        wanted = (name for name in self._wanted if name in members)
        public = (name for name in members if not name.startswith("_"))
        return list(dict.fromkeys([*wanted, *public, *operators]))

    def _some_method(self, holder: Step) -> str:
        methods = self._methods(holder)
        return self._random.choice(methods[:3] if self._random.random() < 0.4 else methods)

    def _method_step(self, case: Case, holder: Step, name: str) -> Step:
        random = self._random
        target = f"{holder.made}.{name}"
        signature = self._catalog[target]
        callee = member(Node("variable", holder.name), name)
        if signature.kind == "property":
            style = "set" if signature.parameters and random.random() < 0.4 else "get"
            arguments = self._values.required(target) if style == "set" else []
            return Step(fresh_name(case), target, callee, tuple(arguments), style)
        arguments = self._values.required(target)
        is_arithmetic = name in OPERATORS and operands(name) == 1 and "item" not in name
        if is_arithmetic and name != "__contains__" and not holder.uses() and random.random() < 0.8:
            other = holder if random.random() < 0.3 else self._call(holder, ())
            arguments = [Node("call", None, (other.callee, *other.arguments))]
        else:
            # Objects mostly show their state when a key comes back.
            for index, parameter in enumerate(signature.positional[: len(arguments)]):
                earlier = [
                    v
                    for s in case
                    for p, v in self._catalog[s.target].bound(s)
                    if p.name == parameter.name
                ]
                if earlier and random.random() < 0.7:
                    same = random.choice(earlier)
                    arguments[index] = same if random.random() < 0.6 else self._values.mutated(same)
        return Step(fresh_name(case), target, callee, tuple(arguments), made=signature.makes)


def scribbled(step: Step, gave: str, case: Case) -> Case:
    """Modifies a step's result, then makes the same call again."""
    result = Node("variable", step.name)
    how = ("append", (literal(0),)) if gave == "list" else ("clear", ())
    scribble = Step(fresh_name(case), "", member(result, how[0]), how[1])
    return scribble, step._replace(name=fresh_name((*case, scribble)))


def by_position(step: Step, catalog: Catalog) -> Step:
    """The same call with its options passed by position, defaults filling the gaps."""
    plain = [argument for argument in step.arguments if argument.kind != "keyword"]
    named = {a.value: a.parts[0] for a in step.arguments if a.kind == "keyword"}
    following = catalog[step.target].positional[len(plain) :]
    for index, parameter in enumerate(following):
        value = named.get(parameter.name, parameter.default)
        if value is None or not any(later.name in named for later in following[index:]):
            break
        named.pop(parameter.name, None)
        plain.append(catalog.publicly(value))
    return step.with_arguments([*plain, *(keyword(name, value) for name, value in named.items())])


def by_name(step: Step, catalog: Catalog) -> Step:
    signature = catalog[step.target]
    bound = list(signature.bound(step))
    if any(p.kind in ("positional_only", "var_positional") for p, _ in bound):
        return step
    pairs = zip(step.arguments, bound, strict=True)
    return step.with_arguments(
        [a if a.kind == "keyword" else keyword(p.name, a) for a, (p, _) in pairs]
    )
