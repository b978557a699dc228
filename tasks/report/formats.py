"""A report in a named format, with what only the store knows."""

from patchgate.core.errors import PatchgateError
from patchgate.core.models.report import BatchReport, Report
from patchgate.core.store import Store
from patchgate.tasks.gates.diff_coverage.origins import origins
from patchgate.tasks.report.building import acceptable
from patchgate.tasks.report.views.diff_rows import Change
from patchgate.tasks.report.views.junit import batch_junit, report_junit
from patchgate.tasks.report.views.pull_request import batch_markdown, report_markdown
from patchgate.tasks.report.views.sarif import report_sarif
from patchgate.tasks.submit.job import JobRef

MAX_FILES_SEARCHED_FOR_MOVES = 1000


def report_view(format: str, report: Report, store: Store) -> str:
    job = JobRef(store_url=store.url, id=report.batch)
    report = _completed(report, job)
    if format == "html":
        return _page(report, job)
    views = {"markdown": report_markdown, "sarif": report_sarif, "junit": report_junit}
    return views[format](report)


def batch_view(format: str, batch: BatchReport) -> str:
    return {"markdown": batch_markdown, "junit": batch_junit}[format](batch)


def _completed(report: Report, job: JobRef) -> Report:
    """With the fields that an older patchgate did not store."""
    if report.acceptable is None:
        report = report.model_copy(update={"acceptable": acceptable(report)})
    if report.prefix is None and job.exists():
        report = report.model_copy(update={"prefix": job.load().prefix})
    return report


def _page(report: Report, job: JobRef) -> str:
    from patchgate.tasks.report.views.page import report_html

    try:
        changes = _changes(report, job)
    except PatchgateError as error:
        # The verdict stands without its diff.
        return report_html(report, [], f"The diff cannot be shown. {error.cause}")
    return report_html(report, changes, "" if changes else "The patch does not apply.")


def _changes(report: Report, job: JobRef) -> list[Change]:
    base = job.load_whole_base()
    files = job.load_patch(job.load_candidate(report.run)).changes
    deleted = [path for path, file in files.items() if file is None and path in base]
    came_from = origins(base, files, deleted if len(files) <= MAX_FILES_SEARCHED_FOR_MOVES else [])
    old_paths = {path: came_from.get(path) or path for path in files}
    moved = {old for path, old in old_paths.items() if old != path}
    return [
        Change(path, old_paths[path], base.get(old_paths[path]), files[path])
        for path in sorted(files.keys() - moved)
    ]
