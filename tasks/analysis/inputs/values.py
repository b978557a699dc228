"""Values for a parameter: recorded, drawn, made from its type, or mutated from another value."""

from keyword import iskeyword
from random import Random
from typing import Any

from patchgate.tasks.analysis.inputs.catalog import Catalog, Parameter
from patchgate.tasks.analysis.inputs.collection_moves import rearrange
from patchgate.tasks.analysis.inputs.constants import Constants
from patchgate.tasks.analysis.inputs.datetimes import TIME_UNITS
from patchgate.tasks.analysis.inputs.declared_types import INT, STR, DeclaredType, TypeKind
from patchgate.tasks.analysis.inputs.moves import Chance
from patchgate.tasks.analysis.inputs.number_moves import mutate_number
from patchgate.tasks.analysis.inputs.pool import Pool
from patchgate.tasks.analysis.inputs.recipes import (
    COLLECTIONS,
    Node,
    Step,
    call,
    keyword,
    literal,
)
from patchgate.tasks.analysis.inputs.text_moves import TEXT_EDGES, mutate_text

# Making a value for a parameter.
START_FROM_KNOWN_VALUE = Chance(0.5)
"""A known value is surely valid, while one made from the type can be unlike any test's."""
MUTATE_KNOWN_VALUE = Chance(0.3)
"""Most stay as they are, so that the call gets past its checks of that argument."""
BORROW_FROM_NEIGHBOUR = Chance(0.4)
"""With no annotation, the best guess is that `end` takes what the tests pass to `start`."""
USE_DRAWN_VALUE = Chance(0.3)
"""Hypothesis's values are varied, but there are few, and they know nothing of the change."""
USE_INT_FOR_FLOAT = Chance(0.3)
"""Callers pass ints where floats are declared, and the two divide and print differently."""
MUTATE_STARTING_SCALAR = Chance(0.7)
"""A scalar that was chosen by its type alone is seldom of interest as it is."""
REUSE_RECORDED_INSTANCE = Chance(0.5)
"""A test's object is surely valid, while a new one can have a state that no test has."""

# Mutating a value.
REPLACE_DURATION = Chance(0.5)
"""A round number of one unit meets a threshold more often than an edited field does."""
ADD_INNER_OPTION = Chance(0.4)
"""An object that is built inside an argument has options too, and no other move sets them."""
REARRANGE_COLLECTION = Chance(0.5)
"""Changes to a collection as a whole get as many tries as changes to one of its items."""
SWAP_FOR_RECORDED_VALUE = Chance(0.1)
"""Another test's value is a long jump, but it loses what made this value worth keeping."""

STARTING_SCALARS: dict[TypeKind, object] = {
    "none": None,
    "bool": False,
    "int": 1,
    "float": 1.0,
    "str": "a",
    "bytes": b"a",
}
STARTING_ARGUMENTS = {
    "datetime:timedelta": (),
    "datetime:date": (2024, 2, 29),
    "datetime:datetime": (2024, 6, 15, 12, 0, 0),
    "datetime:time": (12, 0, 0),
    "decimal:Decimal": ("1.25",),
    "io:BytesIO": (b"some text\n",),
    "io:StringIO": ("some text\n",),
    "pathlib:Path": ("a.txt",),
}
"""How to construct the standard library's classes when no test does."""
GUESSED_TYPE = DeclaredType(
    "union",
    (
        *(INT, INT, STR, STR),  # These two are the commonest, so they count double.
        DeclaredType("float"),
        DeclaredType("list", (INT,)),
        DeclaredType("list", (STR,)),
        DeclaredType("dict", (STR, INT)),
        DeclaredType("callable"),
        DeclaredType("class", name="datetime:datetime"),
    ),
)
"""What is tried for a parameter that has no annotation, and that no test passes."""
FUNCTIONS = (
    "lambda x: x",
    "lambda *a, **k: True",
    "lambda *a, **k: None",
    "lambda x: len(str(x)) % 2",
    "lambda *a: a",
)
ARBITRARY_KEYWORDS = ("a", "b", "x", "y")
COLLECTION_LENGTHS = (0, 1, 2, 2, 3, 5)
MAX_COLLECTION_DEPTH = 3
MAX_INSTANCE_DEPTH = 2
MAX_VARIADIC_ARGUMENTS = 3
ENOUGH_KNOWN_VALUES = 3


class Values:
    """`drawn` holds Hypothesis's values, by the key of their type."""

    def __init__(
        self,
        catalog: Catalog,
        pool: Pool,
        drawn: dict[str, list[Node]],
        constants: Constants,
        random: Random,
    ) -> None:
        self._catalog = catalog
        self.pool = pool
        self._drawn = drawn
        self._constants = constants
        self._random = random
        self._known: dict[tuple[str, str], list[Node]] = {}

    def list_known(self, target: str, parameter: Parameter) -> list[Node]:
        """Return the values that the tests, the signature or the docstring show to make sense."""
        key = (target, parameter.name)
        if key not in self._known:
            self._known[key] = self._find_known(target, parameter)
        return self._known[key]

    def _find_known(self, target: str, parameter: Parameter) -> list[Node]:
        pool, name = self.pool, parameter.name
        known = list(pool.get_passed(target, name) or pool.get_passed(parameter=name))
        if parameter.is_option and len(known) < ENOUGH_KNOWN_VALUES:
            known += [one for one in pool.samples.list_for(parameter) if one not in known]
        if parameter.default:
            known.append(parameter.default)
        is_never_set = parameter.optional and all(node.shape == "NoneType" for node in known)
        for declared in parameter.type.alternatives:
            kind = declared.kind
            if kind == "literal":
                known += map(self._catalog.use_public_names, declared.choices)
            elif kind in ("bool", "none") or (kind in STARTING_SCALARS and is_never_set):
                known.append(literal(STARTING_SCALARS[kind]))
        shapes = {node.shape for node in known}
        if "bool" in shapes:
            known += [literal(True), literal(False)]
        if "str" in shapes and parameter.optional:
            known += map(literal, self._catalog[target].quoted_words)
        if parameter.type.kind == "any" and "callable" in shapes:
            # None in place of a function means "the identity" all over the standard library.
            known.append(literal(None))
        return known

    def list_keywords(self, target: str) -> list[str]:
        """Return names to pass to the target's `**keywords`."""
        own = self._catalog[target].by_name
        texts = self._constants.far_texts
        in_code = [text for text in texts if text.isidentifier() and not iskeyword(text)]
        in_tests = sorted(self.pool.keywords[target].difference(own))
        # It seems to take any name if the tests pass one that the code never mentions, or if
        # neither the code nor a test gives a hint.
        has_hints = bool(in_code) or target in self.pool.called
        takes_any_name = not set(in_tests) <= set(in_code) or not has_hints
        others = ARBITRARY_KEYWORDS if takes_any_name else in_code
        return [name for name in (*in_tests, *others) if name not in own]

    def make_for(self, target: str, parameter: Parameter) -> Node:
        """Make a value for one of the target's parameters."""
        random = self._random
        known = self.list_known(target, parameter)
        is_declared = parameter.type.is_informative
        is_only_guide = not is_declared and any(node.shape != "NoneType" for node in known)
        if known and (START_FROM_KNOWN_VALUE.happens(random) or is_only_guide):
            node = random.choice(known)
            return self.mutate(node) if MUTATE_KNOWN_VALUE.happens(random) else node
        if is_declared:
            return self._make_of_type(parameter.type)
        neighbours = self.pool.get_passed(target)
        if neighbours and BORROW_FROM_NEIGHBOUR.happens(random):
            return random.choice(neighbours)
        return self._make_of_type(GUESSED_TYPE)

    def make_arguments(self, target: str, depth: int = 0) -> list[Node]:
        """Make arguments for the parameters that have no default."""
        arguments = []
        for parameter in self._catalog[target].parameters:
            if parameter.kind == "var_positional":
                count = self._random.randint(0, MAX_VARIADIC_ARGUMENTS)
                arguments += [self.make_for(target, parameter) for _ in range(count)]
            elif not (parameter.optional or parameter.is_variadic):
                if depth and parameter.type.kind != "any":
                    # The depth is passed on, so that a class that holds itself comes to an end.
                    value = self._make_of_type(parameter.type, depth)
                else:
                    value = self.make_for(target, parameter)
                needs_name = parameter.kind == "keyword_only"
                arguments.append(keyword(parameter.name, value) if needs_name else value)
        return arguments

    def _make_of_type(self, declared: DeclaredType, depth: int = 0) -> Node:
        random = self._random
        drawn = self._drawn.get(declared.key)
        if drawn and USE_DRAWN_VALUE.happens(random):
            return random.choice(drawn)
        kind = declared.kind
        if kind == "float" and USE_INT_FOR_FLOAT.happens(random):
            kind = "int"
        if kind in STARTING_SCALARS:
            recorded = self.pool.get_by_shape(kind)
            node = random.choice(recorded) if recorded else literal(STARTING_SCALARS[kind])
            return self.mutate(node) if MUTATE_STARTING_SCALAR.happens(random) else node
        if kind == "union":
            return self._make_of_type(random.choice(declared.parts), depth)
        if declared.choices:
            return self._catalog.use_public_names(random.choice(declared.choices))
        if kind == "callable":
            simple = (Node("code", source) for source in FUNCTIONS)
            return random.choice([*self.pool.get_by_shape("callable"), *simple])
        if kind == "class":
            return self._make_instance(declared, depth)
        if kind in ("any", "unknown", "literal") or depth > MAX_COLLECTION_DEPTH:
            return self._make_of_type(random.choice((INT, STR)))
        return self._make_collection(declared, depth + 1)

    def _make_collection(self, declared: DeclaredType, depth: int) -> Node:
        def make(part: DeclaredType) -> Node:
            return self._make_of_type(part, depth)

        random, kind = self._random, declared.kind
        length = random.choice(COLLECTION_LENGTHS)
        if kind == "fixed":
            return Node("tuple", None, tuple(map(make, declared.parts)))
        if kind in ("record", "dict"):
            if kind == "record":
                pairs = [(literal(name), make(part)) for name, part in declared.fields.items()]
            else:
                pairs = [tuple(map(make, declared.parts)) for _ in range(length)]
            return Node("dict", None, tuple(Node("pair", None, pair) for pair in pairs))
        item_type = declared.parts[0]
        if item_type.kind == "any":
            item_type = random.choice((INT, STR))  # Mixed items could not even be sorted.
        items = tuple(make(item_type) for _ in range(length))
        if kind == "sequence":
            kind = random.choice(("list", "list", "tuple", "list"))
        elif kind == "iterable":
            # An iterator shows up code that goes through its argument twice.
            kind = random.choice(("list", "list", "tuple", "iterator"))
        if kind in COLLECTIONS:
            return Node(kind, None, items)
        return call("builtins:iter", Node("list", None, items))

    def _make_instance(self, declared: DeclaredType, depth: int) -> Node:
        random, target = self._random, declared.name
        name = self._catalog.use_public_names(Node("name", target))
        recorded = self.pool.get_by_shape(name.value)
        can_construct = target in self._catalog.signatures
        if recorded and (not can_construct or REUSE_RECORDED_INSTANCE.happens(random)):
            return self.mutate(random.choice(recorded))
        if target in STARTING_ARGUMENTS:
            return self.mutate(call(target, *map(literal, STARTING_ARGUMENTS[target])))
        if not can_construct or depth > MAX_INSTANCE_DEPTH:
            return random.choice(self._drawn.get(declared.key) or [literal(None)])
        return Node("call", None, (name, *self.make_arguments(target, depth + 1)))

    def mutate(self, node: Node) -> Node:
        """Return a value of the same shape, by changing the whole or one of its parts."""
        random = self._random
        if node.kind == "literal":
            return literal(self._mutate_scalar(node.value))
        if node.shape == "datetime:timedelta":
            has_fields = len(node.parts) > 1
            if not has_fields or REPLACE_DURATION.happens(random):
                amount = literal(mutate_number(1, self._constants, random))
                return call(node.shape, keyword(random.choice(TIME_UNITS), amount))
        is_call = node.kind == "call"
        if is_call and ADD_INNER_OPTION.happens(random) and (longer := self._add_option(node)):
            return longer
        if node.kind in (*COLLECTIONS, "dict"):
            if not node.parts:
                return random.choice(self.pool.get_by_shape(node.kind) or [node])
            if REARRANGE_COLLECTION.happens(random):
                items = rearrange(node.parts, self._make_similar_item, self._constants, random)
                return node._replace(parts=items)
        first = 1 if is_call else 0  # A call's first part is the function, which stays.
        can_change_part = node.kind not in ("attribute", "item") and len(node.parts) > first
        if not can_change_part or SWAP_FOR_RECORDED_VALUE.happens(random):
            return random.choice(self._list_substitutes(node) or [node])
        index = random.randrange(first, len(node.parts))
        return node.replace_at((index,), self.mutate(node.parts[index]))

    def _list_substitutes(self, node: Node) -> list[Node]:
        """Return the recorded values that could take the node's place."""
        # Two variables, or two keywords, share a shape but need not hold the same type.
        shape_is_vague = node.shape in ("variable", "item", "name", "attribute", "pair", "keyword")
        return [] if shape_is_vague else self.pool.get_by_shape(node.shape)

    def _add_option(self, construction: Node) -> Node | None:
        signature = self._catalog.get_class(construction.shape)
        callee, *arguments = construction.parts
        unused = signature.list_unused_options(Step("", signature.target, callee, tuple(arguments)))
        if not unused:
            return None
        option = self._random.choice(unused)
        known = self.list_known(signature.target, option)
        value = self._random.choice(known or [self._make_of_type(option.type, MAX_INSTANCE_DEPTH)])
        if value.kind == "literal":
            value = self.mutate(value)
        return construction._replace(parts=(*construction.parts, keyword(option.name, value)))

    def _mutate_scalar(self, value: Any) -> Any:
        if isinstance(value, bool):
            return not value
        if isinstance(value, int | float):
            return mutate_number(value, self._constants, self._random)
        if isinstance(value, str):
            return mutate_text(value, self.pool.texts, self._constants, self._random)
        if isinstance(value, bytes):
            # Latin-1 maps every byte to one character, so the text moves work on bytes too.
            text = mutate_text(value.decode("latin-1"), TEXT_EDGES, self._constants, self._random)
            return text.encode("latin-1" if text and max(text) <= "\xff" else "utf-8", "replace")
        return value

    def _make_similar_item(self, item: Node) -> Node:
        if item.kind == "pair":
            # With the same key, the new entry would only replace the old one.
            return item._replace(parts=tuple(map(self.mutate, item.parts)))
        return self.mutate(item)
