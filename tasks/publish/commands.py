"""Reads `/patchgate accept [FINDING...] REASON` from a comment, as people type it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from difflib import SequenceMatcher

from patchgate.core.text import clip

USAGE = "`/patchgate accept [FINDING...] REASON`"
NOT_ADDRESSED_TO_US = re.compile(r"(?ms)^ {0,3}(```|~~~).*?(^ {0,3}\1|\Z)|<!--.*?(-->|\Z)")
"""Code blocks, which quote a command, and HTML comments, which nobody sees."""
ADDRESS = re.compile(r"(?m)^[^\S\n]{0,3}(?P<tick>`?)(?P<name>[/@\\] ?[\w-]+):?(?![\w/.])")
OPTION = re.compile(r"(?:--|[\u2013\u2014])(all|reason)\b=?")
PUNCTUATION = "`'\"\u201c\u201d[]<>(),:;.#*_"
SHAPE_OF_AN_ID = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]+")
MIN_ID_LENGTH = 4
LIKENESS = 0.8


class Mistake(Exception):
    """Why a command does not count, in Markdown for the reply."""


@dataclass(frozen=True)
class Command:
    findings: list[str]
    """Their whole ids. If there are none, it means all that were shown."""
    reason: str


def find_command(body: str) -> str | None:
    """Return the comment from where it addresses patchgate, even if it misspells the name."""
    text = NOT_ADDRESSED_TO_US.sub("", body.replace("\r\n", "\n"))
    for found in ADDRESS.finditer(text):
        if _are_alike(found["name"][1:].strip().lower(), "patchgate"):
            line, _, later_lines = text[found.start("name") :].partition("\n")
            return f"{line.rstrip().removesuffix(found['tick'])}\n{later_lines}"
    return None


def parse_command(text: str, ids: Collection[str]) -> Command:
    """Read what `find_command` returned. `ids` are those of the findings that were shown."""
    line, _, later_lines = OPTION.sub(" ", text).partition("\n")
    name, verb, *words = [*line.split(), ""]
    if (name.lower().rstrip(":"), verb.lower().rstrip(":,")) != ("/patchgate", "accept"):
        raise Mistake(f"The only command is {USAGE}.")
    if any(re.match(r"--?[a-z]", word) for word in words[:1]):
        raise Mistake(f"It takes no options: {USAGE}.")
    findings = []
    while words and (named := _read_ids(words[0], ids)):
        findings += named
        # In a list, people write "and" before the last id.
        is_joined = len(words) > 2 and words[1] == "and" and _read_ids(words[2], ids)
        del words[: 2 if is_joined else 1]
    reason = " ".join([*words, *later_lines.split()]).strip(" -:\u2013\u2014")
    if reason[:1] + reason[-1:] in ('""', "''", "\u201c\u201d"):
        reason = reason[1:-1]
    if not re.search(r"\w", reason) or re.fullmatch(r"\W*(FINDING\W*)?(REASON)?\W*", reason):
        raise Mistake(f"Say why the change is intended: {USAGE}.")
    mentioned = re.findall(rf"[0-9a-z]{{{MIN_ID_LENGTH},}}", reason.lower())
    later = [id for id in ids if id.startswith(tuple(mentioned))]
    if later and not findings:
        # Taking this for "all" would accept more than its writer may have meant.
        raise Mistake(
            f"Your reason names `{later[0]}`. Put the ids to accept before the reason: {USAGE}."
        )
    strays = [word for word in mentioned if SHAPE_OF_AN_ID.fullmatch(word)]
    if strays and not findings and "all" not in OPTION.findall(text):
        raise Mistake(
            f"`{clip(strays[0], 20)}` looks like an id, but no finding has it. Put the ids to "
            f"accept before the reason, or `--all` to accept every finding: {USAGE}."
        )
    return Command(findings, reason)


def _read_ids(word: str, ids: Collection[str]) -> list[str]:
    """Return the findings that a word names, or none if the reason starts with it."""
    starts = [start for part in word.lower().split(",") if (start := part.strip(PUNCTUATION))]
    if not starts or not all(_is_meant_as_id(start, ids) for start in starts):
        return []
    named = []
    for start in starts:
        matches = [id for id in ids if id.startswith(start)]
        if len(matches) != 1:
            raise Mistake(
                f"The ids of {len(matches) or 'no'} findings that can be accepted start with "
                f"`{clip(start, 20)}`. Copy the id, or start the reason with a word."
            )
        named += matches
    return named


def _is_meant_as_id(word: str, ids: Collection[str]) -> bool:
    """A mistyped id must not pass for the start of the reason, which would accept everything."""
    if not (word.isascii() and word.isalnum()):
        return False
    has_digit = any(map(str.isdigit, word))
    if len(word) < MIN_ID_LENGTH:
        return has_digit and any(id.startswith(word[:2]) for id in ids)
    if any(id.startswith(word) for id in ids):
        return True
    return has_digit and len(re.findall("[^0-9a-f]", word)) <= 1


def _are_alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, one, other).ratio() >= LIKENESS
