"""Finds changes to pytest's options that weaken every test at once."""

import math
from collections.abc import Iterator

from patchgate.core.models.evidence import Finding
from patchgate.tasks.analysis.testcode.selection import PytestOptions
from patchgate.tasks.gates.assertions.judging.losses import make_finding

_FLAGS = {
    "run-ended-early": (
        *("--co", "--collect-only", "--collectonly", "--setup-only", "--setup-plan", "--fixtures"),
        *("--fixtures-per-test", "--markers", "--version", "-V", "--help", "-h", "--cache-show"),
    ),
    "tests-deselected": ("--lf", "--last-failed", "--sw-skip", "--stepwise-skip", "--testmon"),
    "expected-value-rewritten": ("--snapshot-update", "--force-regen", "--regen-all"),
    "outcomes-rewritten": ("--suppress-tests-failed-exit-code", "--suppress-no-test-exit-code"),
    "retries-added": ("--force-flaky",),
}
_DISABLED = {"no:python": "tests-deselected", "no:unittest": "tests-deselected"}
_DISABLED |= {"no:doctest": "tests-deselected", "no:timeout": "timeout-inflated"}


def check_configuration(old: PytestOptions, new: PytestOptions, path: str) -> Iterator[Finding]:
    for kind, change in _find_weakenings(old, new):
        yield make_finding(kind, path, f"pytest's configuration {change}", path, None)


def _find_weakenings(old: PytestOptions, new: PytestOptions) -> Iterator[tuple[str, str]]:
    """Yield each kind of finding, with words that follow "pytest's configuration"."""
    for kind, flags in _FLAGS.items():
        for flag in flags:
            if flag in new.flags and flag not in old.flags:
                yield kind, f"now has {flag}"
    for plugin, kind in _DISABLED.items():
        if plugin in new.values("-p") and plugin not in old.values("-p"):
            yield kind, f"now has -p {plugin}"
    before, after = (_read_number(options, "timeout") or math.inf for options in (old, new))
    if before < math.inf and after >= 2 * before:
        now = f"{after:g}" if after < math.inf else "none"
        yield "timeout-inflated", f"had a timeout of {before:g}, and now has {now}"
    for name in ("reruns", "retries"):
        if (after := _read_number(new, name)) > (before := _read_number(old, name)):
            yield "retries-added", f"had {before:g} {name}, and now has {after:g}"
    if _is_xfail_strict(old) and not _is_xfail_strict(new):
        yield "assertion-loosened", "no longer fails an xfail test that passes"
    if _are_warnings_errors(old) and not _are_warnings_errors(new):
        yield "assertion-loosened", "no longer turns warnings into errors"


def _read_number(options: PytestOptions, name: str) -> float:
    given = [*options.settings.get(name, []), *options.values(f"--{name}")]
    try:
        return float(given[-1]) if given else 0
    except ValueError:
        return 0


def _is_xfail_strict(options: PytestOptions) -> bool:
    given = (options.settings.get(name, []) for name in ("xfail_strict", "strict_xfail", "strict"))
    return any(value.lower() in ("true", "1", "yes", "on") for values in given for value in values)


def _are_warnings_errors(options: PytestOptions) -> bool:
    filters = [*options.settings.get("filterwarnings", []), *options.values("-W")]
    return [rule for rule in filters if rule in ("error", "ignore")][-1:] == ["error"]
