"""Options that several commands share. Each is also read from PATCHGATE_<NAME>."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from patchgate.containers.guest.cores import count_usable_cores
from patchgate.core.durations import read_duration

F = TypeVar("F", bound=Callable[..., Any])
COUNT = click.IntRange(min=1)
FORGE = click.Choice(["github", "gitea", "gitlab"])
PROJECT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", ".patchgate")


def option(flag: str, *names: str, **attributes: Any) -> Callable[[F], F]:
    name = flag.partition("/")[0].removeprefix("--")
    variable = "PATCHGATE_" + name.replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, **attributes)


def _parse_gate_names(
    context: click.Context, _: click.Parameter, values: tuple[str, ...]
) -> list[str]:
    if not values:
        return []
    from patchgate.tasks.gates import describe_unknown_gate

    value = ",".join(values)
    names = [name.strip() for name in value.split(",") if name.strip()]
    if mistake := describe_unknown_gate(names or [value]):
        raise click.BadParameter(mistake)
    return names


def parse_duration(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    try:
        return None if text is None else read_duration(text)
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from None


def _warn_about_subfolder(ctx: click.Context, _: click.Parameter, repo: Path) -> Path:
    """Say so if the current folder is only a part of a project.

    Git's commands work anywhere in a checkout, so people expect that of this one too.
    """
    if repo == Path() and not ctx.resilient_parsing and (steps := _count_steps_up_to_project()):
        way = "/".join([".."] * steps)
        note = f"Note: only this folder is used. For the project around it, give {way} as REPO."
        click.echo(note, err=True)
    return repo


def _count_steps_up_to_project() -> int:
    """Go up to the nearest folder that looks like a project, but no higher than the checkout."""
    folders = (Path.cwd(), *Path.cwd().parents)
    to_checkout = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    for steps, folder in enumerate(folders[:to_checkout]):
        if any((folder / mark).exists() for mark in PROJECT_MARKS):
            return steps
    return to_checkout


repo_argument = click.argument(
    "repo", default=".", type=click.Path(path_type=Path), callback=_warn_about_subfolder
)
store_option = option(
    "--store",
    metavar="URL",
    help="A folder or s3://bucket/prefix. Default: patchgate/store in the user's cache.",
)
base_option = option(
    "--base", metavar="REV", help="What to merge into. Default: the default branch."
)
jobs_option = option(
    "--jobs",
    type=COUNT,
    default=min(max(count_usable_cores() // 2, 2), 8),
    metavar="N",
    help="Candidates judged at once. Default: half the cores, from 2 to 8.",
)
report_option = option(
    "--report", type=click.Path(dir_okay=False, path_type=Path), help="Write the JSON report here."
)
only_option = option(
    "--only",
    metavar="GATE,...",
    multiple=True,
    callback=_parse_gate_names,
    help="Run only these gates, and build.",
)
allow_declared_option = option(
    "--allow-declared/--no-allow-declared",
    default=None,
    help="Pass the behaviour changes that the patch's own tests pin, or block them all. "
    "Default: they pass.",
)

time_limit_option = option(
    "--time-limit",
    metavar="TIME",
    callback=parse_duration,
    help="End each candidate's check after this long, such as 90s or 5m. "
    "Default: 10m beyond installing and the suite.",
)
JUDGING_OPTIONS = (
    report_option,
    time_limit_option,
    only_option,
    option("--keep-going", is_flag=True, help="Run the later gates after a block too."),
    allow_declared_option,
    option(
        "--decisions",
        multiple=True,
        type=click.Path(dir_okay=False, path_type=Path),
        help="Apply this decisions file as well as the base's. Repeatable.",
    ),
)
WHERE_OPTIONS = (
    option(
        "--with",
        "requirements",
        multiple=True,
        metavar="REQUIREMENT",
        help="Add a package to the environment. Repeatable.",
    ),
    option(
        "--sandbox",
        type=click.Choice(["auto", "docker", "local"]),
        default="auto",
        help="Where project code runs. Default: auto, which prefers Docker.",
    ),
    option("--image", metavar="NAME", help="The Docker base image. Overrides the settings."),
    store_option,
)
ENVIRONMENT_OPTIONS = (
    *WHERE_OPTIONS,
    option("--seed", type=int, default=0, metavar="N", help="Seeds generated inputs. Default: 0."),
    option(
        "--refreeze",
        is_flag=True,
        help="Discard this base's stored baseline and evidence, and compute them anew.",
    ),
)


def combine_options(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for one in reversed(options):
            command = one(command)
        return command

    return decorate


where_options = combine_options(*WHERE_OPTIONS)
environment_options = combine_options(*ENVIRONMENT_OPTIONS)
forge_options = combine_options(
    option(
        "--remote",
        metavar="URL",
        help="The repository on its forge. Default: its origin, if that is on github.com, "
        "gitlab.com or a server that the environment names.",
    ),
    option(
        "--forge",
        type=FORGE,
        help="The kind of forge at --remote. Default: gitea if GITEA_TOKEN is set.",
    ),
)
judging_options = combine_options(*JUDGING_OPTIONS, *ENVIRONMENT_OPTIONS)
