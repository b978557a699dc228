"""The edit to a repository that an eval's two specs amount to."""

import base64

from patchgate.core.errors import UsageError
from patchgate.core.models.base import Model
from patchgate.core.models.report import BaseReport
from patchgate.core.patch.tree import File, Mode
from patchgate.tasks.evaluate.files import SourceFile


class SpecChange(Model):
    base: BaseReport
    path: str
    """From the repository's root."""
    mode: Mode
    contents: tuple[str, str]
    """Before and after, as base64."""

    @property
    def files(self) -> list[File]:
        return [File(base64.b64decode(content), self.mode) for content in self.contents]


def make_spec_change(old: SourceFile, new: SourceFile) -> SpecChange | str:
    """Return the edit that puts the candidate in the baseline's place, or why there is none."""
    if old.data == new.data:
        return "its two specs are the same file"
    if len({source.path.suffix.lower().replace("yml", "yaml") for source in (old, new)}) > 1:
        return f"{new.name} cannot replace {old.name}, which has another format"
    if (found := _find_committed(old)) is None:
        return f"its baseline, {old.name}, is not committed on the default branch"
    base, committed = found
    repository = old.repository
    return SpecChange(
        base=base,
        path=f"{repository.prefix}{old.path.relative_to(repository.path).as_posix()}",
        mode=committed.mode,
        contents=(base64.b64encode(old.data).decode(), base64.b64encode(new.data).decode()),
    )


def find_base(baseline: SourceFile) -> BaseReport | None:
    """Return the revision that holds an eval's baseline, or None if it is not committed."""
    found = _find_committed(baseline)
    return found[0] if found else None


def _find_committed(source: SourceFile) -> tuple[BaseReport, File] | None:
    """Look for the same bytes at the source's own revision, or else on the default branch."""
    repository = source.repository
    try:
        branch = source.revision or (repository.prefix is not None and repository.default_branch)
        committed = repository.file_at(branch, source.path) if branch else None
    except UsageError:
        return None
    if not (branch and committed) or committed.data != source.data:
        return None
    return BaseReport(name=branch, commit=repository.commit(branch)), committed
