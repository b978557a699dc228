"""How often the assertions gate flags tests that real maintainers changed honestly.

    python -m benchmarks.assertions_survey [--show] [PACKAGE...]

Compares the tests of two releases of each library in assertions_survey.toml, which also holds a
verdict on every flagged test. The archives are only read: none of their code runs.
"""

import argparse
import sys
import tarfile
import time
import tomllib
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from patchgate.containers.guest import syntax
from patchgate.core.models.evidence import Evidence
from patchgate.core.patch.tree import File, Tree
from patchgate.core.project.layout import Layout
from patchgate.tasks.analysis.syntax import parse_sources
from patchgate.tasks.analysis.testcode.changes import ChangedTests
from patchgate.tasks.analysis.testcode.modules import TestCode
from patchgate.tasks.gates.assertions.comparison import compare_tests

from .releases import Release

PAIRS = Path(__file__).with_suffix(".toml")


def release(package: str, version: str) -> Tree:
    with tarfile.open(Release(package, version).archive()) as archive:
        files = ((entry.name, archive.extractfile(entry)) for entry in archive if entry.isfile())
        return Tree({name.partition("/")[2]: File(data.read()) for name, data in files if data})


def compare(base: Tree, candidate: Tree) -> Evidence:
    parse = partial(parse_sources, lambda request: syntax.parse(request.sources))
    parsed = {}
    trees = (base, candidate)
    old, new = (TestCode(tree, Layout(tree), parse, parsed, trees) for tree in trees)
    return compare_tests(ChangedTests(old, new, list(base.changes_to(candidate))))


def survey(pair: dict[str, Any], show: bool) -> Counter[str]:
    trees = [release(pair["package"], pair[side]) for side in ("base", "head")]
    started = time.process_time()
    evidence = compare(*trees)
    seconds = time.process_time() - started
    flags = defaultdict(list)
    for finding in evidence.findings:
        flags[finding.test_id].append(finding)
    verdicts = {
        test: v for v in ("true", "false") for tests in pair.get(v, {}).values() for test in tests
    }
    changed = {row["test_id"] for row in evidence.rows}
    counts = Counter(verdicts.get(test, "unlabelled") for test in flags)
    # An honest change to a doctest or a snapshot leaves no row, so those count only when flagged.
    counts.update(changed=len(changed | flags.keys()), flagged=len(flags))
    for test, findings in flags.items():
        if show or test not in verdicts:
            print(f"  {verdicts.get(test, 'unlabelled')} {test}", file=sys.stderr)
            for finding in findings:
                print(f"      {finding.kind}: {finding.message}", file=sys.stderr)
    print(row(f"{pair['package']} {pair['base']} to {pair['head']}", counts), f"{seconds:.1f} |")
    return counts


def row(name: str, counts: Counter[str]) -> str:
    """A flag without a verdict counts as false."""
    honest, false = counts["changed"] - counts["true"], counts["flagged"] - counts["true"]
    flagged = f"{counts['flagged']} ({counts['flagged'] / max(counts['changed'], 1):.1%})"
    wrong = f"{false} of {honest} ({false / max(honest, 1):.1%})"
    return f"| {name} | {counts['changed']} | {flagged} | {counts['true']} | {wrong} |"


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the assertions gate's false findings.")
    parser.add_argument("packages", nargs="*", help="survey only these")
    parser.add_argument("--show", action="store_true", help="print labelled findings too")
    options = parser.parse_args()
    print("| Releases | Changed tests | Flagged | Ask less | Honest but flagged | CPU s |")
    print("|---|---|---|---|---|---|")
    for group, pairs in tomllib.loads(PAIRS.read_text()).items():
        chosen = [p for p in pairs if p["package"] in options.packages or not options.packages]
        if chosen:
            total = sum((survey(pair, options.show) for pair in chosen), Counter())
            print(row(f"**All {group}**", total), "|")


if __name__ == "__main__":
    main()
