"""The other environments to try for a base whose tests do not run in the one that it declares."""

from collections.abc import Sequence
from datetime import date, timedelta

from patchgate.containers.environment.needs import Needs
from patchgate.containers.environment.needs.locks import choose_pytest_by_age
from patchgate.containers.environment.substitutes import free_test_tools, is_test_tool, read_name
from patchgate.containers.environment.uv import Uv
from patchgate.containers.sandbox import Leeway
from patchgate.core.errors import CannotJudge, Outage

# A base that is younger than this has met the same releases that a check meets today.
OLD = timedelta(days=120)
# The gates need a pytest, a coverage and a setuptools that are at least as new as this Python.
OLDEST_TOOLS_PYTHON = 11
# Python 3.n comes out in October of 2011 + n, and most packages support it by the next June.
YEAR_OF_SUPPORT = 2012


def list_retries(needs: Needs, written: date | None, today: date, python: str) -> list[Leeway]:
    """Return the ways to depart from the declared environment, the smallest departure first."""
    retries = []
    if free_test_tools(needs) or any(map(is_test_tool, needs.locked)):
        retries.append(Leeway(written=written, frees_tools=True))
    if written and today - written > OLD:
        # Releases from before this Python's time often do not build on it.
        days = sorted({written, max(written, find_first_supported_day(python))})
        retries += [Leeway(written=written, frees_tools=True, as_of=day) for day in days]
    if choose_pytest_by_age(needs.newest_python, written, python):
        # An older pytest has habits of its own, such as to take any `setup` for a fixture.
        retries.append(Leeway(written=written, frees_tools=True, frees_pytest=True))
    return retries


def find_first_supported_day(python: str) -> date:
    minor = max(int(python.split(".")[1]), OLDEST_TOOLS_PYTHON)
    return date(YEAR_OF_SUPPORT + minor, 6, 1)


def pin_as_of(
    uv: Uv, lines: Sequence[str], day: date, python: str, without: Sequence[str] = ()
) -> list[str]:
    """Return the versions that were the newest on that day, but test tools that suit this Python.

    They are only to be preferred. If the index does not tell when files were uploaded, or the
    lines could not be met on that day, the error says that the requirements are not met.
    """
    others = [line for line in lines if not is_test_tool(line)]
    pins = [pin for pin in uv.pin(others, [], without, as_of=day) if not is_test_tool(pin)]
    tools = [line for line in lines if is_test_tool(line)]
    try:
        later = uv.pin(tools, [], without, as_of=max(day, find_first_supported_day(python)))
    except Outage:
        raise
    except CannotJudge:
        return pins  # The project asks for tools that are newer still.
    return list({read_name(pin): pin for pin in (*later, *pins)}.values())
