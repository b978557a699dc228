"""Reads one line of pip's requirement syntax, to see where it gets code from."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# pip accepts any unambiguous start of an option's name.
INDEX_OPTION = re.compile(
    r"(?:^|\s)(?:--(?:index|extra-|find-|default-index|trusted-|pypi-)[\w-]*[=\s]+|-[if]\s*)(\S+)"
)
INCLUDE = re.compile(
    r"(?:^|[\s\"'=])(?:--(?:requirement|constraint)s?[=\s]+|-[rc][ \t]*)([^\s\"']+)"
)
NAMED_FILES = re.compile(r"\bfiles? *[=:] *(\[[^\]]{0,2000}\]|.*)")
REFERENCE = re.compile(r"[\w.-]+ *(?:\[[^\]]*\])? *@ *(\S+)")
ADDRESS = re.compile(r"[a-zA-Z][\w+.-]{0,20}://|file:|git@|git\+")
PATH = re.compile(
    r"[./]|~/|\$\{|\{\w+\}/|[A-Za-z]:[/\\]|[\w.-]+/|[^\s=<>]+\.(whl|zip|tar\.\w+|tgz)$"
)
# The project itself, perhaps with extras, is not an outside source.
ITSELF = re.compile(r"(file:|file://)?(\.|\{toxinidir\}|\{tox_root\}|\{root:uri\})/?(\[.*\])?")


class PackageSource(NamedTuple):
    """A place that an installer gets code from. Its text hides any credentials in the address."""

    what: str
    location: str

    def __str__(self) -> str:
        return f"{self.what} {re.sub(r'://[^/@]*@', '://***@', self.location)[:200]}"


def make_index(location: str) -> PackageSource:
    return PackageSource("the package index", location.rstrip("/"))


def make_direct_source(location: str) -> list[PackageSource]:
    """Return the source of a dependency on a URL or path, or none for the project itself."""
    return [] if ITSELF.fullmatch(location) else [PackageSource("a dependency from", location)]


def read_requirement(line: str, *, is_command: bool = False) -> Iterator[PackageSource]:
    """Yield the line's sources. With `is_command`, it holds the arguments of `pip install`."""
    line = re.split(r"(?:^|\s)#", line)[0].strip()
    yield from map(make_index, INDEX_OPTION.findall(line))
    for included in INCLUDE.findall(line):
        if ADDRESS.match(included):
            yield from make_direct_source(included)
    line = INCLUDE.sub("", INDEX_OPTION.sub("", line)).strip()
    line = re.sub(r"^(-e|--editable)[=\s]*", "", line)
    if is_command:
        yield from (
            source
            for word in line.split()
            if ADDRESS.match(word)
            for source in make_direct_source(word)
        )
    elif ADDRESS.match(line) or PATH.match(line):
        yield from make_direct_source(line.split()[0].rstrip(";"))
    elif reference := REFERENCE.match(line):
        yield from make_direct_source(reference[1].rstrip(";"))


def find_included_files(text: str) -> Iterator[str]:
    """Yield the names after `-r` and `-c`, and the text files that metadata is read from."""
    for name in INCLUDE.findall(text):
        yield re.sub(r"^\{\w+\}/", "", name)
    heading = ""
    for line in text.splitlines():
        heading = line[:200] if line.startswith("[") else heading
        if re.search(r"depend|require", heading + line) and (names := NAMED_FILES.search(line)):
            yield from re.findall(r"[\w./-]+\.(?:txt|in)\b", names[1])
