"""Changes to pytest's options that weaken every test at once."""

import math
from collections.abc import Iterator

from patchgate.core.models.evidence import Finding
from patchgate.tasks.gates.assertions.judging.losses import finding
from patchgate.tasks.gates.assertions.selection import Options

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


def configuration_findings(old: Options, new: Options, path: str) -> Iterator[Finding]:
    for kind, change in _changes(old, new):
        yield finding(kind, path, f"pytest's configuration {change}", path, None)


def _changes(old: Options, new: Options) -> Iterator[tuple[str, str]]:
    for kind, flags in _FLAGS.items():
        for flag in flags:
            if flag in new.flags and flag not in old.flags:
                yield kind, f"now has {flag}"
    for plugin, kind in _DISABLED.items():
        if plugin in new.values("-p") and plugin not in old.values("-p"):
            yield kind, f"now has -p {plugin}"
    before, after = (_number(options, "timeout") or math.inf for options in (old, new))
    if before < math.inf and after >= 2 * before:
        now = f"{after:g}" if after < math.inf else "none"
        yield "timeout-inflated", f"had a timeout of {before:g}, and now has {now}"
    for name in ("reruns", "retries"):
        if (after := _number(new, name)) > (before := _number(old, name)):
            yield "retries-added", f"had {before:g} {name}, and now has {after:g}"
    if _strict_xfail(old) and not _strict_xfail(new):
        yield "assertion-loosened", "no longer fails an xfail test that passes"
    if _warnings_fail(old) and not _warnings_fail(new):
        yield "assertion-loosened", "no longer turns warnings into errors"


def _number(options: Options, name: str) -> float:
    given = [*options.settings.get(name, []), *options.values(f"--{name}")]
    try:
        return float(given[-1]) if given else 0
    except ValueError:
        return 0


def _strict_xfail(options: Options) -> bool:
    given = (options.settings.get(name, []) for name in ("xfail_strict", "strict_xfail", "strict"))
    return any(value.lower() in ("true", "1", "yes", "on") for values in given for value in values)


def _warnings_fail(options: Options) -> bool:
    filters = [*options.settings.get("filterwarnings", []), *options.values("-W")]
    return [rule for rule in filters if rule in ("error", "ignore")][-1:] == ["error"]
