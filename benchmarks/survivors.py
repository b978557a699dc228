"""Finds the mutants that survive their library's suite. patchgate has no part in the choice."""

import json
import subprocess
import sys
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from .cases import DATA, Edit, Library, libraries, load_cases
from .checkouts import Checkout, checkout
from .mutations import Mutant, mutants, same_syntax
from .processes import BenchmarkError

SEED = 0
MEASURED, TUNING = 22, 5
OFFLINE = ("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent")
HEADER = """\
# Mutants that survive their library's suite, from `python -m benchmarks mutants --regenerate`.
# Add `equivalent = "reason"` to one that is no behaviour change by the rules of
# docs/reference/gates/outcomes.md. The reasons are model-labelled, and regenerating keeps them.
"""


def regenerate(jobs: int) -> None:
    file = DATA / "mutants.toml"
    known = load_cases("mutants", "block") if file.exists() else []
    labels = {case.edits[0]: case.equivalent for case in known}
    chosen = [library for library in libraries().values() if library.mutate]
    with ThreadPoolExecutor(jobs) as threads:
        found = [*threads.map(lambda one: [*islice(survivors(one), MEASURED + TUNING)], chosen)]
    entries = (
        _entry(library, number, mutant, labels)
        for library, kept in zip(chosen, found, strict=True)
        for number, (_, mutant) in enumerate(kept, 1)
    )
    file.write_text("\n".join([HEADER, *entries]), "utf-8")


def survivors(library: Library, after: int = 0) -> Generator[tuple[int, Mutant], None, None]:
    """Each with its place among all the mutants drawn."""
    with checkout(library) as place, suite(place) as passes:
        if not passes():
            raise BenchmarkError(f"the suite of {library.release} fails in {place.tree}")
        files = (file for pattern in library.mutate for file in place.tree.glob(pattern))
        sources = {str(file.relative_to(place.tree)): file.read_bytes().decode() for file in files}
        for tried, mutant in islice(enumerate(mutants(sources, SEED), 1), after, None):
            path = mutant.edit.path
            mutated = mutant.edit.apply(sources[path])
            with place.changed({path: mutated}):
                survived = passes()
            # Swapping two equal arguments changes nothing.
            if survived and not same_syntax(sources[path], mutated):
                print(f"{library.release}: mutant {tried} survives: {mutant}", file=sys.stderr)
                yield tried, mutant


@contextmanager
def suite(place: Checkout) -> Iterator[Callable[[], bool]]:
    """A function that says whether the suite passes on the checkout as it then is."""
    script = Path(__file__).with_name("suite_server.py")
    with subprocess.Popen(
        [*OFFLINE, place.python, "-P", script, *place.library.pytest],
        cwd=place.tree,
        env=place.variables(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:

        def passes() -> bool:
            assert server.stdout
            print(file=server.stdin, flush=True)
            return int(server.stdout.readline()) == 0

        yield passes


def _entry(library: Library, number: int, mutant: Mutant, labels: dict[Edit, str]) -> str:
    edit = mutant.edit
    facts = {
        "base": str(library.release),
        "path": edit.path,
        "tuning": number > MEASURED,
        "equivalent": labels.get(edit),
    }
    name = f"{library.release.package}-{'tuning-' * (number > MEASURED)}{number:02}-{mutant.kind}"
    lines = [
        f"[{name}]",
        *pairs({key: value for key, value in facts.items() if value}),
        f"[[{name}.edits]]",
        *pairs({"line": edit.line, "old": edit.old, "new": edit.new}),
    ]
    return "\n".join(lines) + "\n"


def pairs(facts: dict[str, object]) -> list[str]:
    # JSON's strings, numbers and booleans are TOML's too.
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in facts.items()]
