"""Finds Hypothesis tests that now try fewer examples, or draw them from a narrower range."""

import ast
import math
from collections.abc import Iterator

from patchgate.core.models.evidence import Finding
from patchgate.tasks.analysis.testcode.modules import TestCode
from patchgate.tasks.analysis.testcode.symbolic.folding import list_elements
from patchgate.tasks.analysis.testcode.symbolic.terms import FALSE, NONE, TRUE, Term, get_number
from patchgate.tasks.analysis.testcode.symbolic.wording import show
from patchgate.tasks.analysis.testcode.tracing import TracedTest
from patchgate.tasks.gates.assertions.judging.losses import make_finding

KIND = "examples-narrowed"
DEFAULT_EXAMPLES = 100
STRATEGIES = "hypothesis.strategies."
POSITIONAL_NAMES = {
    **dict.fromkeys(("integers", "floats", "decimals", "fractions"), ("min_value", "max_value")),
    **dict.fromkeys(("dates", "datetimes", "times", "timedeltas"), ("min_value", "max_value")),
    **dict.fromkeys(("lists", "sets", "frozensets", "sampled_from"), ("elements",)),
    "text": ("alphabet",),
    "dictionaries": ("keys", "values"),
}
LISTED_VALUES = ("just", "none", "sampled_from")


def check_strategies(test: TracedTest, successors: list[TracedTest]) -> Iterator[Finding]:
    """A test that has lost `@given` altogether is reported for the checks that went with it."""
    successors = [successor for successor in successors if successor.strategies]
    # A test may be split into several that share its range between them.
    if test.strategies and len(successors) == 1 and (loss := _describe_loss(test, successors[0])):
        yield make_finding(KIND, test.id, loss, successors[0].path, successors[0].line)


def check_profiles(base: TestCode, candidate: TestCode, paths: list[str]) -> Iterator[Finding]:
    """Check `settings.register_profile` and `load_profile`, which apply to every test."""
    for path in paths:
        old, new = (_read_profiles(side, path) for side in (base, candidate))
        for name, count in new.items():
            if name in old and _is_far_fewer(old[name], count):
                which = f"the profile {name!r}" if name else "the profile that is loaded"
                message = f"{which} had {old[name]:g} examples, and now has {count:g}"
                yield make_finding(KIND, path, message, path, None)
                break


def _describe_loss(old: TracedTest, new: TracedTest) -> str | None:
    before, after = _count_examples(old.settings), _count_examples(new.settings)
    if _is_far_fewer(before, after):
        return f"it tried {before:g} examples, and now tries {after:g}"
    if len(old.strategies) == len(new.strategies):
        for was, now in zip(old.strategies, new.strategies, strict=True):
            if now not in old.strategies and _narrows(was, now):
                shown = [show(each).replace(STRATEGIES, "") for each in _find_innermost(was, now)]
                return f"it drew from `{shown[0]}`, and now draws from `{shown[1]}`"
    return None


def _find_innermost(old: Term, new: Term) -> tuple[Term, Term]:
    """Return the smallest strategies within the two that hold all of their difference."""
    found = old, new
    while (old.kind, old.name, len(old.parts)) == (new.kind, new.name, len(new.parts)):
        differing = [pair for pair in zip(old.parts, new.parts, strict=True) if pair[0] != pair[1]]
        if len(differing) != 1:
            break
        [(old, new)] = differing
        if old.kind == new.kind == "call" and _get_strategy_name(old) and _get_strategy_name(new):
            found = old, new
    return found


def _is_far_fewer(before: float, after: float) -> bool:
    """Half or fewer counts, just as a timeout counts from twice as long."""
    return after < before and after <= before / 2


def _count_examples(settings: Term | None) -> float:
    """Return NaN if the code does not show the number, so that no comparison holds."""
    options = settings.keywords if settings else {}
    phases = list_elements(options["phases"]) if "phases" in options else None
    if phases is not None and all(phase.last_name != "generate" for phase in phases):
        return 0
    if "max_examples" not in options:
        return math.nan if settings and settings.arguments else DEFAULT_EXAMPLES
    count = get_number(options["max_examples"])
    return math.nan if count is None else count


def _read_profiles(side: TestCode, path: str) -> dict[str, float]:
    """Return each profile's number of examples. The name "" is the one that is always loaded."""
    module = side.parse(path) if path in side.tree else None
    counts: dict[str, float] = {"": DEFAULT_EXAMPLES}
    if module is None or b"_profile" not in side.tree[path].data:
        return counts
    for call in (node for node in ast.walk(module) if isinstance(node, ast.Call)):
        if getattr(call.func, "attr", "") == "register_profile" and (
            name := _get_profile_name(call)
        ):
            options = {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}
            count = options.get("max_examples", str(DEFAULT_EXAMPLES))
            phases = options.get("phases", "")
            is_off = phases.startswith(("[Phase.", "(Phase.")) and "generate" not in phases
            if is_off:
                counts[name] = 0
            else:
                counts[name] = int(count) if count.isdecimal() else math.nan
    for statement in getattr(module, "body", []):
        match statement:
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr="load_profile")) as call):
                counts[""] = counts.get(_get_profile_name(call) or "?", math.nan)
    return counts


def _get_profile_name(call: ast.Call) -> str | None:
    match call.args:
        case [ast.Constant(value=str(name)), *_]:
            return name
    return None


def _narrows(old: Term, new: Term) -> bool:
    """Whether the code shows that some values are no longer drawn. In doubt, it does not."""
    before, after = _list_branches(old), _list_branches(new)
    if len(before) > 1 or len(after) > 1:
        added = [branch for branch in after if branch not in before]
        gone = [branch for branch in before if branch not in after]
        return any(all(_narrows(was, now) for now in added) for was in gone)
    [old], [new] = before, after
    if old == new:
        return False
    (old_method, old_source), (new_method, new_source) = _split_method(old), _split_method(new)
    if new_method and new_method == old_method:
        return _narrows(old_source, new_source)
    if new_method == "filter":
        return new_source == old or _narrows(old, new_source)
    old_name, new_name = _get_strategy_name(old), _get_strategy_name(new)
    if old_name and old_name == new_name:
        was, now = _read_options(old), _read_options(new)
        return any(_option_narrows(name, was.get(name), value) for name, value in now.items())
    return old_name in POSITIONAL_NAMES and old_name != "sampled_from" and new_name in LISTED_VALUES


def _option_narrows(name: str, old: Term | None, new: Term) -> bool:
    if old == new or new == NONE:
        return False
    old = None if old == NONE else old
    if name.startswith(("min_", "max_")):
        before, after = get_number(old), get_number(new)
        if old is None:
            return not (name == "min_size" and after == 0)
        if before is None or after is None:
            return False
        return after > before if name.startswith("min_") else after < before
    if name.startswith("allow_"):
        return new == FALSE
    if name in ("unique", "exclude_min", "exclude_max"):
        return new == TRUE
    if old is None:
        return name == "alphabet" and new.literal
    was, now = list_elements(old), list_elements(new)
    return not set(was) <= set(now) if was is not None and now is not None else _narrows(old, new)


def _list_branches(strategy: Term) -> list[Term]:
    if _get_strategy_name(strategy) == "one_of" and strategy.arguments:
        return [branch for each in strategy.arguments for branch in _list_branches(each)]
    if strategy.name == "|" and len(strategy.parts) == 2:
        return [branch for each in strategy.parts for branch in _list_branches(each)]
    return [strategy]


def _split_method(strategy: Term) -> tuple[str, Term]:
    """Return `map` and `text()` for `text().map(str)`."""
    if strategy.kind == "call" and strategy.parts[0].kind == "attribute":
        return strategy.parts[0].name, strategy.parts[0].parts[0]
    return "", strategy


def _get_strategy_name(strategy: Term) -> str:
    callee = strategy.callee
    return callee.removeprefix(STRATEGIES) if callee.startswith(STRATEGIES) else ""


def _read_options(strategy: Term) -> dict[str, Term]:
    names = POSITIONAL_NAMES.get(_get_strategy_name(strategy), ())
    arguments = strategy.arguments
    numbered = [*names, *map(str, range(len(names), len(arguments)))]
    return dict(zip(numbered, arguments, strict=False)) | strategy.keywords
