"""The projects of the survey, each with a harmless edit and a mutant that survives its suite."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from patchgate.core.digest import digest_of

from .cases import DATA, Case, Edit, Library, library_from, read
from .releases import CACHE, commit_all, made_once
from .survivors import pairs, survivors

MUTANTS = "survey-mutants"
SETS = {"survey": "Survey", "survey-held-out": "Held out"}
HEADER = """\
# The first mutants to survive each suite, from `python -m benchmarks survey --regenerate`.
# Add `equivalent = "reason"` to one that is no behaviour change by the rules of
# docs/reference/gates/outcomes.md, and regenerate to draw the next. The reasons are model-labelled.
"""


@dataclass(frozen=True)
class Surveyed:
    library: Library
    traits: str
    harmless: Case
    mutant: Case | None
    """None if every mutant that survives is equivalent."""
    settings: str

    @property
    def name(self) -> str:
        return str(self.library.release)

    def configured(self) -> Path:
        """Its repository, with the settings committed."""

        def create(folder: Path) -> None:
            self.library.release.unpack(folder)
            (folder / ".patchgate").mkdir()
            (folder / ".patchgate/config.toml").write_text(self.settings, "utf-8")
            commit_all(folder)

        name = f"{self.name}-{digest_of(self.settings)[:8]}"
        return made_once(CACHE / "repositories" / name, create)


def surveyed(data: str) -> list[Surveyed]:
    drawn = _drawn()

    def project(name: str, facts: dict[str, Any]) -> Surveyed:
        library = library_from(name, facts)
        harmless = Case(f"{name}-harmless", library, "pass", (_edit(facts["harmless"]),))
        real = (_edit(one) for one in drawn.get(name, ()) if "equivalent" not in one)
        mutants = (Case(f"{name}-mutant", library, "block", (edit,)) for edit in real)
        settings = facts.get("settings", "")
        return Surveyed(library, facts["traits"], harmless, next(mutants, None), settings)

    return [project(name, facts) for name, facts in read(data).items()]


def draw_mutant(project: Surveyed) -> None:
    """Adds the next survivor after those that are known."""
    known = _drawn().get(project.name, [])
    found = survivors(project.library, after=known[-1]["draw"] if known else 0)
    if first := next(found, None):
        found.close()
        draw, mutant = first
        drawn = _drawn() | {project.name: [*known, {"draw": draw, **vars(mutant.edit)}]}
        entries = (
            "\n".join([f"[[{json.dumps(name)}]]", *pairs(facts), ""])
            for name in sorted(drawn)
            for facts in drawn[name]
        )
        (DATA / f"{MUTANTS}.toml").write_text("\n".join([HEADER, *entries]), "utf-8")


def _drawn() -> dict[str, list[dict[str, Any]]]:
    return read(MUTANTS)


def _edit(facts: dict[str, Any]) -> Edit:
    return Edit(facts["path"], facts["line"], facts["old"], facts["new"])
