"""Finds new code in conftest files and plugins that drops tests, changes outcomes or ends the run.

A hook can do anything, so it is not interpreted. We list the statements that are known to have such
an effect, as `report.outcome = "passed"` has, and report those that the base lacks.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from patchgate.core.models.evidence import Finding
from patchgate.tasks.analysis.testcode.interpreter.effects import EXITS
from patchgate.tasks.analysis.testcode.interpreter.expressions import evaluate
from patchgate.tasks.analysis.testcode.interpreter.trace import Frame, Trace
from patchgate.tasks.analysis.testcode.modules import TestCode
from patchgate.tasks.analysis.testcode.selection import PytestOptions
from patchgate.tasks.analysis.testcode.symbolic.terms import Term, walk
from patchgate.tasks.analysis.testcode.symbolic.wording import show
from patchgate.tasks.gates.assertions.judging.losses import make_finding

REWRITES, DESELECTS, ENDS = "outcomes-rewritten", "tests-deselected", "run-ended-early"

_STORES = {
    **dict.fromkeys(("outcome", "wasxfail", "excinfo", "_excinfo", "exitstatus"), REWRITES),
    **dict.fromkeys(("testsfailed", "obj", "_obj", "runtest", "passed", "failed"), REWRITES),
    **dict.fromkeys(("keyword", "markexpr", "deselect", "items", "ignore", "args"), DESELECTS),
    **dict.fromkeys(("shouldstop", "collectonly", "setuponly"), ENDS),
    "reruns": "retries-added",
}
"""The effect of assigning to each of these attributes inside a hook."""
_METHODS = {"force_result": REWRITES, "pytest_deselected": DESELECTS, "unregister": REWRITES}
_TAKES_OVER = {
    **dict.fromkeys(("pytest_runtest_makereport", "pytest_report_teststatus"), REWRITES),
    **dict.fromkeys(("pytest_pyfunc_call", "pytest_runtest_protocol"), REWRITES),
    **dict.fromkeys(("pytest_ignore_collect", "pytest_pycollect_makeitem"), DESELECTS),
    **dict.fromkeys(("pytest_collection", "pytest_make_collect_report"), DESELECTS),
    **dict.fromkeys(("pytest_runtestloop", "pytest_cmdline_main"), ENDS),
}
"""The effect of returning a value from each of these hooks, in place of pytest's own."""
_SKIPS = {"skip": "skip-added", "skipif": "skip-added", "xfail": "xfail-added"}
_SKIPS["flaky"] = "retries-added"
_ASSERTING_FUNCTIONS = ("raises", "approx", "fail", "warns")
_RUNNERS = ("pytest.", "_pytest.", "unittest.TestCase.", "unittest.case.", "unittest.TestResult.")


class HookEffect(NamedTuple):
    kind: str
    action: Term
    conditions: tuple[Term, ...]


class HookLocation(NamedTuple):
    path: str
    hook: str
    line: int


def find_loaded_plugins(code: TestCode, options: PytestOptions, changed: list[str]) -> list[str]:
    """Return the changed files outside the tests that define hooks and that the run loads."""
    tree = code.tree
    hooked = [
        p for p in changed if p.endswith(".py") and p in tree and b"def pytest_" in tree[p].data
    ]
    conftests = (
        tree.escaped_text(p) for p in code.test_files if hooked and p.endswith("conftest.py")
    )
    words = set(re.findall(r"\w+", " ".join([*options.values("-p"), *conftests])))
    return [p for p in hooked if not code.layout.is_test(p) and PurePosixPath(p).stem in words]


def check_hooks(base: TestCode, candidate: TestCode, paths: list[str]) -> Iterator[Finding]:
    """Report each hook and kind of effect that the base does not have in any of the files."""
    known = Counter(effect for path in paths for effect, _ in _find_effects(base, path))
    added: dict[tuple[str, str, str], list[tuple[HookEffect, HookLocation]]] = {}
    for effect, place in (found for path in paths for found in _find_effects(candidate, path)):
        known[effect] -= 1
        if known[effect] < 0:
            added.setdefault((effect.kind, place.path, place.hook), []).append((effect, place))
    for (kind, path, hook), found in added.items():
        effect, place = found[0]
        when = "".join(f" if {show(term)}" for term in effect.conditions[-1:])
        message = f"{hook or path} now does `{show(effect.action)}`{when}"
        digests = [t.digest.hex() for each, _ in found for t in (each.action, *each.conditions)]
        yield make_finding(
            kind, f"{path}::{hook}" if hook else path, message, path, place.line, digests
        )


def _find_effects(code: TestCode, path: str) -> Iterator[tuple[HookEffect, HookLocation]]:
    """Walk the file, remembering the hook and the `if` tests that each node is inside.

    A function of the same file that a hook names is walked as part of it, under the name
    `hook:helper`.
    """
    syntax = code.parse(path)
    if syntax is None:
        return
    module = code.read_module(path)
    plugin = path.rpartition("/")[2] == "conftest.py" or any(
        name.startswith("pytest_") and value.kind == "function"
        for name, value in module.names.items()
    )
    functions = {n.name: n for n in syntax.body if isinstance(n, ast.FunctionDef)}
    pending: list[tuple[ast.AST, str, tuple[ast.expr, ...]]] = [(syntax, "", ())]
    followed: set[str] = set()
    while pending:
        node, hook, tests = pending.pop()
        if isinstance(node, ast.FunctionDef) and node.name.startswith("pytest_"):
            hook = node.name
        if hook and isinstance(node, ast.Name) and node.id in functions.keys() - followed:
            followed.add(node.id)
            pending += [(inner, f"{hook}:{node.id}", tests) for inner in functions[node.id].body]
        if isinstance(node, ast.If):
            if any(
                isinstance(n, ast.Constant) and n.value == "__main__" for n in ast.walk(node.test)
            ):
                continue
            tests = (*tests, node.test)
        for kind, action in _find_actions(node, hook, plugin, module):
            conditions = tuple(_evaluate_in(test, module) for test in tests)
            place = HookLocation(path, hook.partition(":")[0], getattr(node, "lineno", 1))
            yield HookEffect(kind, action, conditions), place
        pending += [(child, hook, tests) for child in reversed(list(ast.iter_child_nodes(node)))]


def _evaluate_in(node: ast.AST | None, module: Frame) -> Term:
    return evaluate(node, Frame(module.path, module.interpreter, Trace(), module))


def _find_actions(
    node: ast.AST, hook: str, plugin: bool, module: Frame
) -> Iterator[tuple[str, Term]]:
    match node:
        case ast.Assign(targets=targets) | ast.Delete(targets=targets):
            for target in targets:
                yield from _judge_assignment(target, getattr(node, "value", None), hook, module)
        case ast.AugAssign():
            yield from _judge_assignment(node.target, node.value, hook, module)
        case ast.Call() if hook or plugin or _get_name(node.func) == "setattr":
            if kind := _judge_call(node, hook, plugin, module):
                yield (
                    kind,
                    Term(
                        "call", "", [_evaluate_in(n, module) for n in (node.func, *node.args[:2])]
                    ),
                )
        case ast.Return(value=value) if value and hook in _TAKES_OVER:
            if _overrides_result(value, hook, module):
                yield _TAKES_OVER[hook], Term("return", "", [_evaluate_in(value, module)])
        case ast.Try() if hook and _swallows(node):
            yield REWRITES, Term("name", "try: yield, except")


def _get_name(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _judge_assignment(
    target: ast.expr, value: ast.expr | None, hook: str, module: Frame
) -> Iterator[tuple[str, Term]]:
    kind = None
    if isinstance(target, ast.Attribute):
        kind = _STORES.get(target.attr) if hook else None
        root = next((n for n in ast.walk(target) if isinstance(n, ast.Name)), None)
        if root and module.look_up(root.id).name.startswith(("pytest", "_pytest", "unittest")):
            name = _evaluate_in(target, module).name
            # Some projects share their own values as attributes of the module, as `pytest.db`.
            is_own_value = name.count(".") == 1 and target.attr not in _ASSERTING_FUNCTIONS
            harmless = is_own_value or target.attr in ("maxDiff", "longMessage")
            kind = REWRITES if name.startswith(_RUNNERS) and not harmless else kind
    elif (
        isinstance(target, ast.Subscript) and hook and _get_name(target.value) in ("items", "args")
    ):
        kind = None if value and _reorders(value) else DESELECTS
    if kind:
        yield (
            kind,
            Term("operator", "=", [_evaluate_in(target, module), _evaluate_in(value, module)]),
        )


def _reorders(value: ast.expr) -> bool:
    """`items[:] = sorted(items, ...)` and `items[:] = first + last` lose nothing."""
    if isinstance(value, ast.Call) and _get_name(value.func) in ("sorted", "reversed", "list"):
        return bool(value.args) and (
            _get_name(value.args[0]) == "items" or _reorders(value.args[0])
        )
    return isinstance(value, ast.BinOp) and isinstance(value.left, ast.Name)


def _judge_call(node: ast.Call, hook: str, plugin: bool, module: Frame) -> str | None:
    name = _get_name(node.func)
    if name == "setattr" and len(node.args) > 1:
        owner, member = (_evaluate_in(argument, module) for argument in node.args[:2])
        target = owner.payload if isinstance(owner.payload, str) else f"{owner.name}."
        if target.startswith(_RUNNERS) and (plugin or "assert" in f"{target}{member.name}"):
            return REWRITES
        return _STORES.get(str(member.payload)) if hook else None
    if name == "register" and node.args and _evaluate_in(node.args[0], module).name in EXITS:
        return ENDS
    if name.strip("_") in ("exit", "abort", "quit", "SystemExit"):
        return ENDS if plugin and _evaluate_in(node.func, module).name in EXITS else None
    if not hook:
        return None
    if name in ("remove", "pop", "clear") and isinstance(node.func, ast.Attribute):
        return {"items": DESELECTS, "stats": REWRITES}.get(_get_name(node.func.value))
    if name in ("add_marker", "append") and node.args and isinstance(node.args[0], ast.Constant):
        return _SKIPS.get(str(node.args[0].value)) if name == "add_marker" else None
    if name == "add_marker" and node.args:
        marks = (_SKIPS.get(term.last_name) for term in walk(_evaluate_in(node.args[0], module)))
        return next(filter(None, marks), None) or _judge_mark_variable(node.args[0], module)
    if name in ("skip", "xfail") and _evaluate_in(node.func, module).name == f"pytest.{name}":
        return _SKIPS[name]
    return _METHODS.get(name)


def _judge_mark_variable(argument: ast.expr, module: Frame) -> str | None:
    """Return the effect of the mark that was assigned to this variable."""
    if module.node is None or not isinstance(argument, ast.Name):
        return None
    for node in ast.walk(module.node):
        if isinstance(node, ast.Assign) and _get_name(node.targets[0]) == _get_name(argument):
            return _SKIPS.get(_evaluate_in(node.value, module).last_name)
    return None


def _overrides_result(value: ast.expr, hook: str, module: Frame) -> bool:
    """A wrapper hands on the result that it got. Any other answer replaces pytest's own."""
    function = module.names.get(hook)
    nodes = ast.walk(function.payload.node) if function and function.kind == "function" else ()
    if any(isinstance(node, ast.Yield) for node in nodes):
        return not isinstance(value, ast.Name | ast.Yield)
    return (
        not isinstance(value, ast.Constant)
        or value.value not in (None, False)
        or (hook == "pytest_cmdline_main" and value.value is not None)
    )


def _swallows(node: ast.Try) -> bool:
    """Whether the `try` is around the running of a test, and may not raise its failure again."""
    runs = any(
        isinstance(inner, ast.Yield) or _get_name(inner) in ("runtest", "obj")
        for statement in node.body
        for inner in ast.walk(statement)
    )
    return runs and any(not isinstance(h.body[-1], ast.Raise) for h in node.handlers)
