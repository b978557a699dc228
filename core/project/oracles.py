"""Which of a project's files are a team's oracles. They count only from the tip of the base."""

import posixpath
import re
from pathlib import Path, PurePosixPath

from patchgate.core.decisions import AllowedDiff, Decisions, Quarantined
from patchgate.core.decisions.files import parse_entry
from patchgate.core.patch.tree import File, Tree
from patchgate.core.project.corpus import find_fixture, read_team_fixtures
from patchgate.core.project.layout import Layout
from patchgate.core.project.oracle_helpers import find_imported_helpers
from patchgate.core.project.probes import bad_oracle_error, read_catalogs, unknown_probe_error
from patchgate.core.settings.commands import DEFAULT_CORPUS
from patchgate.core.settings.loading import CONFIG, OWN_FOLDER
from patchgate.core.settings.schema import FileSettings, Settings
from patchgate.core.user_files.mistakes import find_nearest

# The usual name of an oracle or a decisions file, give or take case, a plural and the format.
USUAL_NAME = re.compile(r"\.patch[-_]?gate/([a-z]+?)s?(\.(py|jsonl?|jsonc|ya?ml|toml|csv|txt))+")


def load_oracles(base_tip: Tree, settings: Settings, decisions: Decisions) -> Tree:
    """Return the registry, the relations, their probes, the corpus, and what those import."""
    files = settings.files
    apart = {*files.decisions, CONFIG}
    found = {
        path: _follow_link(path, base_tip)
        for path in base_tip
        if path in files.oracles
        or settings.command.in_corpus(path)
        or (path.startswith(f"{OWN_FOLDER}/") and path not in apart)
    }
    if scripts := [path for path in (files.invariants, files.relations) if path in found]:
        layout = Layout(base_tip, settings.environment.import_roots)
        helpers = find_imported_helpers(scripts, base_tip, layout)
        found |= {path: _follow_link(path, base_tip) for path in helpers}
    oracles = Tree(found)
    _check_named_files(oracles, files, base_tip)
    _check_misnamed_files(files, base_tip)
    _check_probes(oracles, files, decisions)
    corpus = settings.command.corpus
    if corpus != DEFAULT_CORPUS and not any(map(settings.command.in_corpus, oracles)):
        cause = "`command.corpus` names it, but the base has no files there"
        raise bad_oracle_error(corpus, cause, "Commit the fixtures, or correct the setting.")
    return oracles


def resolve_fixture_names(decisions: Decisions, oracles: Tree, settings: Settings) -> Decisions:
    """Give each row's fixture its full name, and refuse a fixture that the corpus lacks."""
    files = {"allowed_diffs": settings.files.manifest, "quarantine": settings.files.quarantine}
    if not any(row.fixture for key in files for row in getattr(decisions, key)):
        return decisions
    known = read_team_fixtures(oracles, settings.command)

    def resolve(row: AllowedDiff | Quarantined, file: str) -> AllowedDiff | Quarantined:
        if not row.fixture or row.fixture in known:
            return row
        if name := find_fixture(row.fixture, known):
            return row.model_copy(update={"fixture": name})
        match = find_nearest(row.fixture, known)
        fix = f"Did you mean `{match}`?" if match else "Remove the entry, or set command.run."
        cause = f"{settings.command.corpus} has no such fixture"
        raise bad_oracle_error(f"{file}, the entry for `{row.fixture}`", cause, fix)

    update = {
        key: [resolve(row, file) for row in getattr(decisions, key)] for key, file in files.items()
    }
    return decisions.model_copy(update=update)


def check_quarantine_entry(
    project: Path, settings: Settings, entry: dict[str, str]
) -> dict[str, str]:
    """Return a new quarantine entry. Refuse a probe or fixture that the checkout lacks."""
    row = parse_entry("The new entry", entry, Quarantined)
    corpus = (project / settings.command.corpus).rglob("*") if row.fixture else ()
    files = [path for path in (project / settings.files.probes, *corpus) if path.is_file()]
    tree = Tree({path.relative_to(project).as_posix(): File(path.read_bytes()) for path in files})
    _check_probes(tree, settings.files, Decisions(quarantine=[row]))
    [row] = resolve_fixture_names(Decisions(quarantine=[row]), tree, settings).quarantine
    return {**entry, row.kind: row.item}


def link_target(link: str, tree: Tree) -> str:
    target = tree[link].data.decode("utf-8", "surrogateescape")
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), target))


def _follow_link(path: str, tree: Tree) -> File:
    file = tree[path]
    return tree.get(link_target(path, tree), file) if file.mode == "link" else file


def _check_named_files(oracles: Tree, files: FileSettings, tip: Tree) -> None:
    for key, path in files.model_dump(exclude_defaults=True).items():
        if path in files.oracles and path not in oracles:
            match = find_nearest(path, (known for known in tip if known.endswith((".py", ".json"))))
            fix = f"Did you mean {match}?" if match else "Commit it, or remove the setting."
            raise bad_oracle_error(
                path, f"`files.{key}` names it, but the base has no such file", fix
            )


def _check_misnamed_files(files: FileSettings, tip: Tree) -> None:
    """A registry saved as `invariant.py` would leave its gate skipped, and the patch passed."""
    in_use = {path for _, path in files}
    absent = {key.removesuffix("s"): (key, path) for key, path in files if path not in tip}
    for path in tip:
        match = USUAL_NAME.fullmatch(path.lower())
        if not match or match[1] not in absent or path in in_use:
            continue
        key, expected = absent[match[1]]
        # Beside Python oracles lie their helpers and their data, under any name.
        is_python = ".py" in PurePosixPath(path).suffixes
        if is_python != expected.endswith(".py"):
            continue
        fix = f"Rename it to {expected}, or name it in `files.{key}`."
        raise bad_oracle_error(path, "patchgate does not read a file of this name", fix)


def _check_probes(oracles: Tree, files: FileSettings, decisions: Decisions) -> None:
    known = []
    if files.probes in oracles:
        catalogs = read_catalogs(files.probes, oracles[files.probes].data)
        known = [probe.id for catalog in catalogs for probe in catalog.probes]
    elif files.relations in oracles:
        fix = "Commit the catalog, or name it in `files.probes`."
        raise bad_oracle_error(
            files.relations, f"the base has no {files.probes} to go with it", fix
        )
    for row in decisions.quarantine:
        if row.probe_id and row.probe_id not in known:
            where = f"{files.quarantine}, the entry for `{row.probe_id}`"
            raise unknown_probe_error(where, row.probe_id, known, files.probes)
