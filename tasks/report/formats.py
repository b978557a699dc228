"""Renders a report in a named format. The HTML page also needs the patch from the store."""

from patchgate.core.errors import PatchgateError
from patchgate.core.models.report import BatchReport, Report
from patchgate.core.store import Store
from patchgate.tasks.gates.diff_coverage.origins import find_origins
from patchgate.tasks.report.views.diff_rows import ChangedFile
from patchgate.tasks.report.views.junit import render_batch_junit, render_junit
from patchgate.tasks.report.views.pull_request import render_batch_markdown, render_markdown
from patchgate.tasks.report.views.sarif import render_sarif
from patchgate.tasks.submit.job import JobRef

MAX_FILES_SEARCHED_FOR_MOVES = 1000


def render_report(format: str, report: Report, store: Store) -> str:
    if format == "html":
        return _render_page(report, JobRef(store_url=store.url, id=report.batch))
    views = {"markdown": render_markdown, "sarif": render_sarif, "junit": render_junit}
    return views[format](report)


def render_batch(format: str, batch: BatchReport) -> str:
    return {"markdown": render_batch_markdown, "junit": render_batch_junit}[format](batch)


def _render_page(report: Report, job: JobRef) -> str:
    from patchgate.tasks.report.views.page import render_html  # Only this view needs Jinja.

    try:
        changes = _list_changed_files(report, job)
    except PatchgateError as error:
        # The verdict stands without its diff.
        return render_html(report, [], f"The diff cannot be shown. {error.cause}")
    return render_html(report, changes, "" if changes else "The patch does not apply.")


def _list_changed_files(report: Report, job: JobRef) -> list[ChangedFile]:
    base = job.load_whole_base()
    files = job.load_patch(job.load_candidate(report.run)).changes
    deleted = [path for path, file in files.items() if file is None and path in base]
    may_have_moved = deleted if len(files) <= MAX_FILES_SEARCHED_FOR_MOVES else []
    came_from = find_origins(base, files, may_have_moved)
    old_paths = {path: came_from.get(path) or path for path in files}
    moved = {old for path, old in old_paths.items() if old != path}
    return [
        ChangedFile(
            path=path, old_path=old_paths[path], old=base.get(old_paths[path]), new=files[path]
        )
        for path in sorted(files.keys() - moved)
    ]
