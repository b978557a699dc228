"""Writes recipes as Python: for the guest to run, and for people to read."""

import math
from collections.abc import Callable

from patchgate.tasks.analysis.inputs.recipes import Case, Node, Step

# A special method is driven through its operator, as callers would: (function, how it reads).
OPERATORS = {
    **{
        f"__{name}__": (f"operator:{name}", f"{{0}} {sign} {{1}}")
        for name, sign in {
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
        }.items()
    },
    "__and__": ("operator:and_", "{0} & {1}"),
    "__or__": ("operator:or_", "{0} | {1}"),
    "__neg__": ("operator:neg", "-{0}"),
    "__getitem__": ("operator:getitem", "{0}[{1}]"),
    "__setitem__": ("operator:setitem", "{0}[{1}] = {2}"),
    "__delitem__": ("operator:delitem", "del {0}[{1}]"),
    "__contains__": ("operator:contains", "{1} in {0}"),
    **{
        f"__{name}__": (f"builtins:{name}", f"{name}({{0}})")
        for name in ("len", "str", "repr", "bool", "iter", "next", "hash", "int", "float", "abs")
    },
    "__reversed__": ("builtins:reversed", "reversed({0})"),
}
BRACKETS = {"list": "[{}]", "tuple": "({})", "set": "{{{}}}", "frozenset": "frozenset({{{}}})"}


def operands(method: str) -> int:
    """How many arguments an operator takes beside its receiver."""
    return OPERATORS[method][1].count("{") - 1


def _operator(step: Step) -> tuple[str, str] | None:
    if step.style == "call" and step.receiver and step.callee.value in OPERATORS:
        positional = all(argument.kind != "keyword" for argument in step.arguments)
        if positional and len(step.arguments) == operands(step.callee.value):
            return OPERATORS[step.callee.value]
    return None


def expression(node: Node, name: Callable[[Node], str]) -> str:
    """`name` spells the names and the variables."""
    kind, value, parts = node
    if kind == "literal":
        plain = not isinstance(value, float) or math.isfinite(value)
        return repr(value) if plain else f"float('{value}')"
    if kind in ("name", "variable"):
        return name(node)
    if kind == "code":
        return value
    written = [expression(part, name) for part in parts]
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
        case "pair":
            return ": ".join(written)
        case "dict":
            return f"{{{', '.join(written)}}}"
        case "set" | "frozenset" if not written:
            return f"{kind}()"
        case "tuple" if len(written) == 1:
            return f"({written[0]},)"
    return BRACKETS.get(kind, "None").format(", ".join(written))


def _looked_up(node: Node) -> str:
    return node.value if node.kind == "variable" else f"_ref({node.value!r})"


def guest_expression(node: Node) -> str:
    return expression(node, _looked_up)


def for_guest(case: Case) -> tuple[tuple[str, str, str], ...]:
    """Per step: the variable to keep its result in if a later step needs it, callee, arguments."""
    used = set().union(*(step.uses() for step in case[1:]))
    return tuple((step.name if step.name in used else "", *_as_call(step)) for step in case)


def _as_call(step: Step) -> tuple[str, str]:
    callee, arguments = step.callee, step.arguments
    if step.style == "get":
        if step.receiver is None:
            return "(lambda value: value)", guest_expression(callee)
        return f"(lambda: {guest_expression(callee)})", ""
    if step.style == "set":
        field = Node("literal", callee.value)
        callee, arguments = Node("name", "builtins:setattr"), (callee.parts[0], field, *arguments)
    elif operator := _operator(step):
        callee, arguments = Node("name", operator[0]), (callee.parts[0], *arguments)
    return guest_expression(callee), ", ".join(map(guest_expression, arguments))


def size(case: Case) -> int:
    """How hard a case is to read. A short word is as easy as a letter, and easier than nothing."""
    return sum(12 + sum(map(_weight, step.nodes())) for step in case)


def _weight(node: Node) -> int:
    if node.shape == "str":
        odd = sum(not (letter.isascii() and letter.isalnum()) for letter in node.value)
        return max(len(node.value), 6) + odd + 2 * (not node.value)
    return len(repr(node.value)) if node.kind in ("literal", "code") else 4


class Writer:
    """Spells one case as a person would, and collects the imports that it needs."""

    def __init__(self, case: Case, packages: set[str]) -> None:
        self.imports: dict[str, str] = {}
        self._packages = packages
        self._variables: dict[str, str] = {}
        self._steps = {step.name: step for step in case}

    def value(self, node: Node) -> str:
        return expression(node, self._name)

    def action(self, step: Step) -> str:
        """An expression, unless the step assigns or deletes."""
        arguments = [self.value(argument) for argument in step.arguments]
        if step.style != "call":
            return " = ".join([self.value(step.callee), *arguments])
        if operator := _operator(step):
            return operator[1].format(self.value(step.callee.parts[0]), *arguments)
        return f"{self.value(step.callee)}({', '.join(arguments)})"

    def is_statement(self, step: Step) -> bool:
        assigns = _operator(step) and step.callee.value in ("__setitem__", "__delitem__")
        return step.style == "set" or bool(assigns)

    def arguments_before(self, step: Step) -> int:
        """How many arguments the guest passes ahead of the step's own."""
        return 2 if step.style == "set" else int(bool(_operator(step)))

    def variable(self, name: str) -> str:
        if name not in self._variables:
            made = self._steps[name].made if name in self._steps else None
            stem = "obj" if made else "result" if name in self._steps else name
            taken = sum(known.rstrip("0123456789") == stem for known in self._variables.values())
            self._variables[name] = f"{stem}{taken + 1}" if taken else stem
        return self._variables[name]

    def _name(self, node: Node) -> str:
        if node.kind == "variable":
            return self.variable(node.value)
        module, _, name = node.value.partition(":")
        if module == "builtins":
            return name
        top, dot, rest = name.partition(".")
        if not name or module.partition(".")[0] not in self._packages:
            self.imports[module] = f"import {module}"
            return f"{module}.{name}" if name else module
        statement = f"from {module} import {top}"
        if self.imports.setdefault(top, statement) != statement:
            top = f"{module.replace('.', '_')}_{top}"
            self.imports[top] = f"{statement} as {top}"
        return top + dot + rest
