"""Writes recipes as Python: for the guest to run, and for people to read."""

import math
from collections.abc import Callable
from typing import NamedTuple

from patchgate.containers.protocol.replay import PROJECT_ROOT, ROOT_VARIABLE
from patchgate.tasks.analysis.inputs.recipes import Case, Node, Step, holds_a_file


class Operator(NamedTuple):
    """A special method is called through its operator, as a user's code would call it."""

    function: str
    """The function that the guest calls, as "module:name"."""
    template: str
    """How the call is shown, with `{0}` for the object and `{1}` and `{2}` for the operands."""


INFIX_SIGNS = {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "xor": "^",
    "lshift": "<<",
    "rshift": ">>",
}
BUILTINS = ("len", "str", "repr", "bool", "iter", "next", "hash", "int", "float", "abs", "reversed")
OPERATORS = {
    **{
        f"__{name}__": Operator(f"operator:{name}", f"{{0}} {sign} {{1}}")
        for name, sign in INFIX_SIGNS.items()
    },
    "__and__": Operator("operator:and_", "{0} & {1}"),
    "__or__": Operator("operator:or_", "{0} | {1}"),
    "__neg__": Operator("operator:neg", "-{0}"),
    "__getitem__": Operator("operator:getitem", "{0}[{1}]"),
    "__setitem__": Operator("operator:setitem", "{0}[{1}] = {2}"),
    "__delitem__": Operator("operator:delitem", "del {0}[{1}]"),
    "__contains__": Operator("operator:contains", "{1} in {0}"),
    **{f"__{name}__": Operator(f"builtins:{name}", f"{name}({{0}})") for name in BUILTINS},
}
BRACKETS = {"list": "[{}]", "tuple": "({})", "set": "{{{}}}", "frozenset": "frozenset({{{}}})"}
FIND_THE_PROJECT = f'PROJECT = os.environ.get("{ROOT_VARIABLE}", os.getcwd())'

STEP_SIZE = 12
STRUCTURE_SIZE = 4
# A short word is as easy to read as one letter, and makes a more natural witness than "".
SHORT_WORD_SIZE = 6
EMPTY_TEXT_SIZE = 8


def count_operands(method: str) -> int:
    """Count the arguments that an operator takes beside its object."""
    return OPERATORS[method].template.count("{") - 1


def _find_operator(step: Step) -> Operator | None:
    if step.style == "call" and step.receiver and step.callee.value in OPERATORS:
        positional = all(argument.kind != "keyword" for argument in step.arguments)
        if positional and len(step.arguments) == count_operands(step.callee.value):
            return OPERATORS[step.callee.value]
    return None


def write_expression(node: Node, name: Callable[[Node], str]) -> str:
    """Write a value as Python. `name` is called to write each imported name and variable."""
    kind, value, parts = node
    if kind == "literal":
        plain = not isinstance(value, float) or math.isfinite(value)
        return repr(value) if plain else f"float('{value}')"
    if kind in ("name", "variable"):
        return name(node)
    if kind == "code":
        return value
    written = [write_expression(part, name) for part in parts]
    match kind:
        case "keyword":
            return (
                f"{value}={written[0]}"
                if value.isidentifier()
                else f"**{{{value!r}: {written[0]}}}"
            )
        case "attribute":
            return f"{written[0]}.{value}"
        case "item":
            return f"{written[0]}[{value}]"
        case "call":
            return f"{written[0]}({', '.join(written[1:])})"
        case "file":
            return f"write_file({value!r}, {written[0]})"
        case "pair":
            return ": ".join(written)
        case "dict":
            return f"{{{', '.join(written)}}}"
        case "set" | "frozenset" if not written:
            return f"{kind}()"
        case "tuple" if len(written) == 1:
            return f"({written[0]},)"
    return BRACKETS.get(kind, "None").format(", ".join(written))


def _write_guest_name(node: Node) -> str:
    return node.value if node.kind == "variable" else f"_ref({node.value!r})"


def write_guest_expression(node: Node) -> str:
    return write_expression(node, _write_guest_name)


def write_for_guest(case: Case) -> tuple[tuple[str, str, str], ...]:
    """Write each step as a variable, a callee and arguments.

    The variable is empty unless a later step needs the result.
    """
    used = set().union(*(step.uses() for step in case[1:]))
    return tuple(
        (step.name if step.name in used else "", *_write_guest_call(step)) for step in case
    )


def _write_guest_call(step: Step) -> tuple[str, str]:
    callee, arguments = step.callee, step.arguments
    if step.style == "get":
        if step.receiver is None:
            return "(lambda value: value)", write_guest_expression(callee)
        return f"(lambda: {write_guest_expression(callee)})", ""
    if step.style == "set":
        field = Node("literal", callee.value)
        callee, arguments = Node("name", "builtins:setattr"), (callee.parts[0], field, *arguments)
    elif operator := _find_operator(step):
        callee, arguments = Node("name", operator.function), (callee.parts[0], *arguments)
    return write_guest_expression(callee), ", ".join(map(write_guest_expression, arguments))


def measure_case(case: Case) -> int:
    """Rate how hard a case is to read, roughly in characters. A witness is shrunk by this."""
    return sum(STEP_SIZE + sum(map(_measure_node, step.nodes())) for step in case)


def _measure_node(node: Node) -> int:
    if node.shape != "str":
        return len(repr(node.value)) if node.kind in ("literal", "code") else STRUCTURE_SIZE
    if not node.value:
        return EMPTY_TEXT_SIZE
    unusual = sum(not (letter.isascii() and letter.isalnum()) for letter in node.value)
    return max(len(node.value), SHORT_WORD_SIZE) + unusual


class Writer:
    """Spells one case as a person would, and collects the imports that it needs."""

    def __init__(self, case: Case, packages: set[str]) -> None:
        # The project may have a function of the same name as the one that makes input files.
        self._imports: dict[str, str] = {"write_file": ""} if holds_a_file(case) else {}
        self._packages = packages
        self._variables: dict[str, str] = {}
        self._steps = {step.name: step for step in case}

    def list_imports(self) -> list[str]:
        """Return the lines that must come before what has been written so far."""
        lines = filter(None, self._imports.values())
        return sorted(lines, key=lambda line: line.startswith("from"))

    def value(self, node: Node) -> str:
        for place, part in node.walk():
            if part.shape == "str" and PROJECT_ROOT in part.value:
                node = node.replace_at(place, Node("code", self._write_path(part.value)))
        return write_expression(node, self._write_name)

    def action(self, step: Step) -> str:
        """Write the step as an expression, or as a statement if it assigns or deletes."""
        arguments = [self.value(argument) for argument in step.arguments]
        if step.style != "call":
            return " = ".join([self.value(step.callee), *arguments])
        if operator := _find_operator(step):
            return operator.template.format(self.value(step.callee.parts[0]), *arguments)
        return f"{self.value(step.callee)}({', '.join(arguments)})"

    def is_statement(self, step: Step) -> bool:
        assigns = _find_operator(step) and step.callee.value in ("__setitem__", "__delitem__")
        return step.style == "set" or bool(assigns)

    def arguments_before(self, step: Step) -> int:
        """Count the arguments that the guest passes ahead of the step's own."""
        if step.style == "set":
            return 2  # The guest calls setattr(object, name, value).
        return 1 if _find_operator(step) else 0

    def variable(self, name: str) -> str:
        """Return a readable name for a step's result, such as `obj` or `result2`."""
        if name not in self._variables:
            stem = name
            if name in self._steps:
                stem = "obj" if self._steps[name].made else "result"
            taken = sum(known.rstrip("0123456789") == stem for known in self._variables.values())
            self._variables[name] = f"{stem}{taken + 1}" if taken else stem
        return self._variables[name]

    def _write_path(self, text: str) -> str:
        """Write a text that names a file of the project, wherever the reader keeps that."""
        self._imports |= {"os": "import os", PROJECT_ROOT: FIND_THE_PROJECT}
        template = text.replace("{", "{{").replace("}", "}}").replace(PROJECT_ROOT, "{PROJECT}")
        return f"f{template!r}"

    def _write_name(self, node: Node) -> str:
        if node.kind == "variable":
            return self.variable(node.value)
        module, _, name = node.value.partition(":")
        if module == "builtins":
            return name
        top, dot, rest = name.partition(".")
        if not name or module.partition(".")[0] not in self._packages:
            self._imports[module] = f"import {module}"
            return f"{module}.{name}" if name else module
        statement = f"from {module} import {top}"
        if self._imports.setdefault(top, statement) != statement:
            # Another module's name of the same spelling is imported already.
            top = f"{module.replace('.', '_')}_{top}"
            self._imports[top] = f"{statement} as {top}"
        return top + dot + rest
