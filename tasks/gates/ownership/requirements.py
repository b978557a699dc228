"""Reads one line of pip's requirement syntax for where it gets code from."""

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
# The project itself, perhaps with extras, is no outside source.
ITSELF = re.compile(r"(file:|file://)?(\.|\{toxinidir\}|\{tox_root\}|\{root:uri\})/?(\[.*\])?")


class Source(NamedTuple):
    what: str
    location: str

    def __str__(self) -> str:
        return f"{self.what} {re.sub(r'://[^/@]*@', '://***@', self.location)[:200]}"


def index(location: str) -> Source:
    return Source("the package index", location.rstrip("/"))


def located(location: str) -> list[Source]:
    return [] if ITSELF.fullmatch(location) else [Source("a dependency from", location)]


def sources_in_line(line: str, *, is_command: bool = False) -> Iterator[Source]:
    line = re.split(r"(?:^|\s)#", line)[0].strip()
    yield from map(index, INDEX_OPTION.findall(line))
    for included in INCLUDE.findall(line):
        yield from located(included) if ADDRESS.match(included) else []
    line = INCLUDE.sub("", INDEX_OPTION.sub("", line)).strip()
    line = re.sub(r"^(-e|--editable)[=\s]*", "", line)
    if is_command:
        yield from (
            source for word in line.split() if ADDRESS.match(word) for source in located(word)
        )
    elif ADDRESS.match(line) or PATH.match(line):
        yield from located(line.split()[0].rstrip(";"))
    elif reference := REFERENCE.match(line):
        yield from located(reference[1].rstrip(";"))


def included_files(text: str) -> Iterator[str]:
    """Names after `-r` and `-c`, and the text files from which metadata is read."""
    for name in INCLUDE.findall(text):
        yield re.sub(r"^\{\w+\}/", "", name)
    heading = ""
    for line in text.splitlines():
        heading = line[:200] if line.startswith("[") else heading
        if re.search(r"depend|require", heading + line) and (names := NAMED_FILES.search(line)):
            yield from re.findall(r"[\w./-]+\.(?:txt|in)\b", names[1])
