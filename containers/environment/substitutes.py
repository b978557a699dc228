"""Stand-ins for the requirements of a base that no longer install or start.

A table of substitutes gives, for a declared line, the line to use in its place. Only the base's
troubles add to it. A candidate inherits the table, and must meet every line that it adds itself.
"""

import re
from collections.abc import Callable, Mapping, Sequence

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from patchgate.containers.environment.needs import Needs
from patchgate.containers.environment.needs.declared import normalize_name
from patchgate.containers.environment.needs.usage import WITH_PKG_RESOURCES

LEFT_OUT = ""
# These run the tests, so they must suit this Python, however old the project is.
TEST_TOOLS = re.compile(r"pytest(-.*)?|py|pluggy|iniconfig|coverage|execnet|hypothesis|setuptools")
# Their makers publish the same code with wheels under a second name.
BUILT_TWINS = {"psycopg2": "psycopg2-binary"}
FAILED_BUILD = re.compile(r"Failed to (?:download and )?build `([\w.-]+)")
REQUIRED_BY_US = re.compile(r"you require (.*?)(?:, we can|\.\s|$)")
RETIRED_SCHEME = "git+git://"
"""GitHub no longer serves such an address, and uv refuses to read one."""
MAX_NAMED = 6


def read_name(line: str) -> str:
    return normalize_name(Requirement(line).name)


def is_test_tool(line: str) -> bool:
    return bool(TEST_TOOLS.fullmatch(read_name(line)))


def list_unbuilt(cause: str) -> list[str]:
    """Return the packages that uv's error says it could not build."""
    return [*map(normalize_name, FAILED_BUILD.findall(cause))]


def apply_substitutes(
    lines: Sequence[str], substitutes: Mapping[str, str], extra: Sequence[str]
) -> list[str]:
    """The operator's own requirements, in `extra`, are never replaced."""
    chosen = {line if line in extra else substitutes.get(line, line) for line in lines}
    return sorted(chosen - {LEFT_OUT})


def list_left_out(substitutes: Mapping[str, str]) -> list[str]:
    return sorted({read_name(line) for line, other in substitutes.items() if other == LEFT_OUT})


def free_test_tools(needs: Needs) -> dict[str, str]:
    """Return substitutes that allow newer releases of all that only the tests need."""
    lines = [*needs.tests, *filter(is_test_tool, needs.runtime)]
    freed = {line: _allow_newer(line) for line in lines if line != WITH_PKG_RESOURCES}
    return {line: other for line, other in freed.items() if other != line}


def find_substitutes(
    cause: str, needs: Needs, list_essential_pins: Callable[[], list[str]]
) -> dict[str, str]:
    """Return substitutes for the package that uv's message blames, or none if nothing will do.

    What only the tests need is left out. What the project itself needs is never left out, but a
    release of it that does not build on this Python may give way to a later one.
    """
    unreadable = [line for line in needs.tests if RETIRED_SCHEME in line]
    if unreadable and RETIRED_SCHEME in cause:
        return dict.fromkeys(unreadable, LEFT_OUT)
    unbuilt = list_unbuilt(cause)
    for line in needs.runtime:
        if read_name(line) in unbuilt and (other := _choose_buildable(line)) != line:
            return {line: other}
    words = re.findall(r"[\w.-]+", " ".join(REQUIRED_BY_US.findall(cause)))
    for_tests = set(map(read_name, needs.tests))
    blamed = unbuilt or [name for name in map(normalize_name, words) if name in for_tests]
    essential = set(map(read_name, list_essential_pins())) if blamed else set()
    for name in blamed:
        if name not in essential:
            lines = [line for line in needs.tests if read_name(line) == name]
            return dict.fromkeys(lines or [name], LEFT_OUT)
    return {}


def describe_departures(
    substitutes: Mapping[str, str], locked: Sequence[str], pins: Sequence[str]
) -> list[str]:
    """Say in what the pins differ from the project's own wishes, in the words of the report."""
    versions = dict(pin.split("==", 1) for pin in pins if re.fullmatch(r"[\w.-]+==\S+", pin))
    replaced = [
        f"{name}=={versions[name]} for {line}"
        for line, other in sorted(substitutes.items())
        if other != LEFT_OUT and (name := read_name(other)) in versions
        if name != read_name(line) or not Requirement(line).specifier.contains(versions[name], True)
    ]
    left_out = list_left_out(substitutes)
    departures = []
    if replaced:
        departures.append(f"old pins did not work here, so it has {_join(replaced)}")
    if moved := [
        f"{name}=={versions[name]}"
        for name in sorted({pin.partition("==")[0] for pin in locked} & versions.keys())
        if f"{name}=={versions[name]}" not in locked
    ]:
        departures.append(f"it departs from the lock file with {_join(moved)}")
    if left_out:
        departures.append(f"it lacks {_join(left_out)}, which could not be installed")
    return departures


def _allow_newer(line: str) -> str:
    requirement = Requirement(line)
    kept = [str(one) for one in requirement.specifier if one.operator in (">", ">=", "!=")]
    requirement.specifier = SpecifierSet(",".join(kept))
    return str(requirement)


def _choose_buildable(line: str) -> str:
    requirement = Requirement(line)
    if requirement.url:
        return line
    floors = [
        f">={one.version.removesuffix('.*')}"
        for one in requirement.specifier
        if one.operator in ("==", "~=", ">=", ">")
    ]
    requirement.name = BUILT_TWINS.get(read_name(line), requirement.name)
    requirement.specifier = SpecifierSet(",".join(floors))
    return str(requirement)


def _join(texts: list[str]) -> str:
    rest = f" and {len(texts) - MAX_NAMED} more" if len(texts) > MAX_NAMED else ""
    return ", ".join(texts[:MAX_NAMED]) + rest
