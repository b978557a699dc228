"""The files that --markdown, --sarif, --junit and --html name, beside that of --report."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from patchgate.cli.options import combine_options, option
from patchgate.cli.report_file import clear_report, find_target, get_command_parameters, write_text
from patchgate.core.errors import UsageError
from patchgate.core.user_files.output_files import find_checkout

FORMATS = {
    "markdown": "Write Markdown for a pull request here.",
    "sarif": "Write SARIF for code scanning here.",
    "junit": "Write JUnit XML here.",
    "html": "Write a page with the diff and its findings here.",
}
BATCH_FORMATS = ("markdown", "junit")
FILE = click.Path(dir_okay=False, path_type=Path)


def make_one_patch_error(format: str) -> click.UsageError:
    return click.UsageError(
        f"{format.upper()} describes one patch, and a batch has only markdown and junit. "
        f"For one of its runs: patchgate show RUN --format {format}"
    )


def _refuse(context: click.Context, parameter: click.Parameter, value: str | None) -> None:
    if value is not None:
        raise make_one_patch_error(str(parameter.name))


check_view_options = combine_options(
    *(option(f"--{f}", type=FILE, help=FORMATS[f]) for f in FORMATS)
)
batch_view_options = combine_options(
    *(option(f"--{format}", type=FILE, help=FORMATS[format]) for format in BATCH_FORMATS),
    *(
        click.option(f"--{format}", hidden=True, expose_value=False, callback=_refuse)
        for format in FORMATS
        if format not in BATCH_FORMATS
    ),
)


def pop_view_options(options: dict[str, Any]) -> dict[str, Path]:
    """Remove the views' options from a command's, and return the file for each format."""
    return {format: path for format in FORMATS if (path := options.pop(format, None))}


def clear_files(report: Path | None, views: Mapping[str, Path]) -> None:
    """Clear every output file, even after one has failed, so that none keeps an older verdict."""
    files = {**({"report": report} if report else {}), **views}
    errors = []
    taken: dict[Path, str] = {}
    for name, path in files.items():
        try:
            if (target := find_target(path)) is None:
                continue
            if (first := taken.setdefault(target, name)) != name:
                raise _make_clash_error(f"--{first} and --{name} both name {path}.")
            _refuse_an_input(name, target)
            clear_report(path)
        except UsageError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def _refuse_an_input(name: str, target: Path) -> None:
    """Replacing a file that the run reads would lose it, and would change what is judged."""
    if not target.exists():
        return
    given = get_command_parameters()
    inputs = [given.get("patch"), given.get("predictions"), given.get("tasks")]
    for path in filter(None, [*inputs, *given.get("decisions", ())]):
        if os.path.realpath(path) == str(target):
            raise _make_clash_error(f"--{name} names {path}, which this command reads.")
    if find_checkout(target) and _is_tracked(target):
        raise UsageError(
            "report-unwritable",
            f"--{name} names {target}, which git tracks, so it is part of what is judged.",
            "Name another file. If it is an old report, remove it with `git rm` first.",
        )


def _is_tracked(file: Path) -> bool:
    from patchgate.core.git import Git  # This package is too slow to import for --help.

    return bool(Git(file.parent).ask("ls-files", "--", f":(literal){file.name}"))


def _make_clash_error(cause: str) -> UsageError:
    return UsageError("report-unwritable", cause, "Give each a file of its own.")


def write_views(views: Mapping[str, Path], render: Callable[[str], str]) -> None:
    for format, path in views.items():
        write_text(path, render(format))
