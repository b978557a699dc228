"""Values for a parameter: recorded, drawn, made from its type, or mutated from another."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from keyword import iskeyword
from random import Random
from typing import Any

from patchgate.tasks.analysis.inputs.catalog import ANY, Catalog, Parameter
from patchgate.tasks.analysis.inputs.constants import Constants
from patchgate.tasks.analysis.inputs.recipes import (
    COLLECTIONS,
    MAX_NODES,
    Case,
    Node,
    Step,
    call,
    keyword,
    literal,
    node_from,
)
from patchgate.tasks.analysis.inputs.scalars import TEXT_EDGES, mutated_number, mutated_text

MAX_KEPT = 120
STARTING = {"none": None, "bool": False, "int": 1, "float": 1.0, "str": "a", "bytes": b"a"}
UNDECLARED = [
    "union",
    ["int"],
    ["int"],
    ["str"],
    ["str"],
    ["float"],
    ["list", ["int"]],
    ["list", ["str"]],
    ["dict", ["str"], ["int"]],
    ["callable"],
    ["class", "datetime:datetime"],
]
FUNCTIONS = (
    "lambda x: x",
    "lambda *a, **k: True",
    "lambda *a, **k: None",
    "lambda x: len(str(x)) % 2",
    "lambda *a: a",
)
TIME_UNITS = ("microseconds", "milliseconds", "seconds", "minutes", "hours", "days")
STANDARD = {
    "datetime:timedelta": (),
    "datetime:date": (2024, 2, 29),
    "datetime:datetime": (2024, 6, 15, 12, 0, 0),
    "datetime:time": (12, 0, 0),
    "decimal:Decimal": ("1.25",),
    "io:BytesIO": (b"some text\n",),
    "io:StringIO": ("some text\n",),
    "pathlib:Path": ("a.txt",),
}


class Pool:
    """The values that the tests passed, by where they passed them."""

    def __init__(self, cases: Iterable[Case], catalog: Catalog) -> None:
        found: dict[Any, dict[str, Node]] = defaultdict(dict)
        self.called: set[str] = set()
        self.keywords: dict[str, set[str]] = defaultdict(set)
        for step in (step for case in cases for step in case):
            self.called.add(step.target)
            self.keywords[step.target] |= {a.value for a in step.arguments if a.kind == "keyword"}
            for parameter, value in catalog[step.target].bound(step):
                if not (value.holds("variable") or value.holds("hole")):
                    for key in (
                        (step.target, parameter.name),
                        ("", parameter.name),
                        (step.target, ""),
                    ):
                        found[key][repr(value)] = value
                    for place, part in value.walk():
                        if len(place) < 4 and len(found[part.shape]) < MAX_KEPT:
                            found[part.shape][repr(part)] = part
        self._found = {key: list(values.values()) for key, values in found.items()}
        self.texts = [node.value for node in self.shaped("str")]

    def passed(self, target: str, parameter: str) -> list[Node]:
        """An empty target stands for any, and so does an empty parameter."""
        return self._found.get((target, parameter), [])

    def shaped(self, shape: str) -> list[Node]:
        return self._found.get(shape, [])


class Values:
    def __init__(
        self,
        catalog: Catalog,
        pool: Pool,
        drawn: dict[str, list[Node]],
        constants: Constants,
        random: Random,
    ) -> None:
        self._catalog = catalog
        self._pool = pool
        self._drawn = drawn
        self._constants = constants
        self._random = random
        self._known: dict[tuple[str, str], list[Node]] = {}

    def known(self, target: str, parameter: Parameter) -> list[Node]:
        """Values that the tests, the signature or the documentation show to make sense."""
        key = (target, parameter.name)
        if key not in self._known:
            self._known[key] = self._find_known(target, parameter)
        return self._known[key]

    def _find_known(self, target: str, parameter: Parameter) -> list[Node]:
        passed = self._pool.passed(target, parameter.name) or self._pool.passed("", parameter.name)
        found = [*passed, *filter(None, [parameter.default])]
        is_unused = parameter.optional and all(node.shape == "NoneType" for node in found)
        for option in parameter.type[1:] if parameter.type[0] == "union" else [parameter.type]:
            if option[0] == "literal":
                found += map(self._catalog.publicly, map(node_from, option[1:]))
            elif option[0] in ("bool", "none") or (option[0] in STARTING and is_unused):
                found.append(literal(STARTING[option[0]]))
        shapes = {node.shape for node in found}
        if "bool" in shapes:
            found += [literal(True), literal(False)]
        if "str" in shapes and parameter.optional:
            found += map(literal, self._catalog[target].words)
        if parameter.type == ANY and "callable" in shapes:
            # None in place of a function means "the identity" all over the standard library.
            found.append(literal(None))
        return found

    def keywords(self, target: str) -> list[str]:
        """Names for `**keywords`: those that the code reads, or any if it takes any."""
        own = self._catalog[target].by_name
        read = [t for t in self._constants.far_texts if t.isidentifier() and not iskeyword(t)]
        passed = sorted(self._pool.keywords[target].difference(own))
        is_open = not set(passed) <= set(read) or not (read or target in self._pool.called)
        return [name for name in (*passed, *("abxy" if is_open else read)) if name not in own]

    def fresh(self, target: str, parameter: Parameter) -> Node:
        known = self.known(target, parameter)
        declared = parameter.type[0] not in ("any", "unknown")
        telling = any(node.shape != "NoneType" for node in known)
        if known and self._random.random() < (0.5 if declared or not telling else 1):
            node = self._random.choice(known)
            return self.mutated(node) if self._random.random() < 0.3 else node
        beside = [] if declared else self._pool.passed(target, "")
        if beside and self._random.random() < 0.4:
            return self._random.choice(beside)
        return self.of_type(parameter.type if declared else UNDECLARED)

    def of_type(self, declared: list[Any], depth: int = 0) -> Node:
        random = self._random
        drawn = self._drawn.get(json.dumps(declared))
        if drawn and random.random() < 0.3:
            return random.choice(drawn)
        kind, *inner = declared
        if kind == "float" and random.random() < 0.3:
            kind = "int"
        if kind in STARTING:
            similar = self._pool.shaped(kind)
            node = random.choice(similar) if similar else literal(STARTING[kind])
            return self.mutated(node) if random.random() < 0.7 else node
        if kind == "union":
            return self.of_type(random.choice(inner), depth)
        if kind == "literal" and inner:
            return self._catalog.publicly(node_from(random.choice(inner)))
        if kind == "callable":
            return random.choice(
                [*self._pool.shaped("callable"), *(Node("code", f) for f in FUNCTIONS)]
            )
        if kind == "class":
            return self._instance(inner[0], depth)
        if kind in ("any", "unknown", "literal") or depth > 3:
            return self.of_type([random.choice(("int", "str"))])
        return self._collection(kind, inner, depth + 1)

    def _collection(self, kind: str, inner: list[Any], depth: int) -> Node:
        random = self._random
        count = random.choice((0, 1, 2, 2, 3, 5))
        if kind == "fixed":
            return Node("tuple", None, tuple(self.of_type(part, depth) for part in inner))
        if kind == "record":
            pairs = [(literal(name), self.of_type(field, depth)) for name, field in inner]
            return Node("dict", None, tuple(Node("pair", None, pair) for pair in pairs))
        if kind == "dict":
            pairs = [tuple(self.of_type(part, depth) for part in inner) for _ in range(count)]
            return Node("dict", None, tuple(Node("pair", None, pair) for pair in pairs))
        item = [random.choice(("int", "str"))] if inner[0] == ANY else inner[0]
        items = tuple(self.of_type(item, depth) for _ in range(count))
        if kind in ("sequence", "iterable"):
            kind = random.choice(
                ("list", "list", "tuple", "iterator" if kind == "iterable" else "list")
            )
        if kind == "iterator":
            return call("builtins:iter", Node("list", None, items))
        return Node(kind, None, items)

    def _instance(self, target: str, depth: int) -> Node:
        name = self._catalog.publicly(Node("name", target))
        similar = self._pool.shaped(name.value)
        signature = self._catalog.signatures.get(target)
        if similar and (signature is None or self._random.random() < 0.5):
            return self.mutated(self._random.choice(similar))
        if target in STANDARD:
            return self.mutated(call(target, *map(literal, STANDARD[target])))
        if signature is None or depth > 2:
            return self._random.choice(
                self._drawn.get(json.dumps(["class", target])) or [literal(None)]
            )
        return Node("call", None, (name, *self.required(target, depth + 1)))

    def required(self, target: str, depth: int = 0) -> list[Node]:
        """Arguments for the parameters that have no default."""
        arguments = []
        for parameter in self._catalog[target].parameters:
            if parameter.kind == "var_positional":
                arguments += [
                    self.fresh(target, parameter) for _ in range(self._random.randint(0, 3))
                ]
            elif not (parameter.optional or parameter.is_variadic):
                nested = depth and parameter.type != ANY
                value = (
                    self.of_type(parameter.type, depth) if nested else self.fresh(target, parameter)
                )
                named = parameter.kind == "keyword_only"
                arguments.append(keyword(parameter.name, value) if named else value)
        return arguments

    def mutated(self, node: Node) -> Node:
        """A value of the same shape."""
        random = self._random
        if node.kind == "literal":
            return literal(self._scalar(node.value))
        if node.shape == "datetime:timedelta" and (len(node.parts) < 2 or random.random() < 0.5):
            amount = literal(mutated_number(1, self._constants, random))
            return call(node.shape, keyword(random.choice(TIME_UNITS), amount))
        if node.kind == "call" and random.random() < 0.4 and (longer := self._with_option(node)):
            return longer
        is_collection = node.kind in (*COLLECTIONS, "dict")
        if is_collection and (not node.parts or random.random() < 0.5):
            return node._replace(parts=tuple(self._rearranged(node)))
        first = int(node.kind == "call")
        if node.kind in ("attribute", "item") or len(node.parts) == first or random.random() < 0.1:
            unique = node.kind in ("variable", "item", "name", "attribute", "pair", "keyword")
            others = self._pool.shaped(node.shape) if ":" in node.shape or not unique else []
            return random.choice(others or [node])
        index = random.randrange(first, len(node.parts))
        return node.replaced((index,), self.mutated(node.parts[index]))

    def _with_option(self, made: Node) -> Node | None:
        """An object that is built inside an argument has options too."""
        signature = self._catalog.named(made.shape)
        unused = signature.unused(Step("", signature.target, made.parts[0], made.parts[1:]))
        if not unused:
            return None
        option = self._random.choice(unused)
        known = self.known(signature.target, option) or [self.of_type(option.type, depth=2)]
        value = self._random.choice(known)
        value = self.mutated(value) if value.kind == "literal" else value
        return made._replace(parts=(*made.parts, keyword(option.name, value)))

    def _scalar(self, value: Any) -> Any:
        if isinstance(value, bool):
            return not value
        if isinstance(value, int | float):
            return mutated_number(value, self._constants, self._random)
        if isinstance(value, str):
            return mutated_text(value, self._pool.texts, self._constants, self._random)
        if isinstance(value, bytes):
            text = mutated_text(value.decode("latin-1"), TEXT_EDGES, self._constants, self._random)
            return text.encode("latin-1" if text and max(text) <= "\xff" else "utf-8", "replace")
        return value

    def _rearranged(self, node: Node) -> list[Node]:
        random = self._random
        parts = list(node.parts)
        if not parts:
            return list(random.choice(self._pool.shaped(node.kind) or [node]).parts)
        some, at = random.choice(parts), random.randint(0, len(parts))
        match random.randrange(8):
            case 0:
                return parts[::-1]
            case 1:
                return random.sample(parts, len(parts))
            case 2:
                return parts[: at - 1] + parts[at:] if at else []
            case 3:
                return [some]
            case 4:
                return [*parts[:at], some, *parts[at:]]
            case 5:
                length = int(abs(self._constants.number(random))) % 130 + random.randint(0, 1)
                return [*parts, *self._others(some, length - len(parts))][:length]
        return [*parts[:at], self._another(some), *parts[at:]]

    def _others(self, part: Node, count: int) -> Iterator[Node]:
        """Each may be lengthened in turn, which would multiply with every level."""
        room = MAX_NODES
        for _ in range(count):
            yield (other := self._another(part))
            if (room := room - other.bulk()) <= 0:
                return

    def _another(self, part: Node) -> Node:
        if part.kind == "pair":
            return part._replace(parts=tuple(map(self.mutated, part.parts)))
        return self.mutated(part)
