"""Turns a pattern for paths, as people type it, into lines of `.gitignore` syntax."""

import re

from pathspec import GitIgnoreSpec

from patchgate.core.user_files.typed_paths import FORWARD_SLASHES

SYNTAX = "Write it as a line of .gitignore, such as `migrations/` or `*.sql`"
# A backslash escapes these characters. Before any other it is Windows' separator.
ESCAPE = re.compile(r"(^\\[#!]|\\[\[\] ])")
OUTSIDE_THE_PROJECT = re.compile(r"[A-Za-z]:/|\w+://|~/|\$\{?\w+\}?/|%\w+%|(.*/)?\.\.(/|$)")
REGULAR_EXPRESSION = re.compile(r"^\^|\$$|\||\.\+")
ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}")
MAX_ALTERNATIVES = 1000


def clean_pattern(pattern: str) -> list[str]:
    """Return the lines. Raises ValueError, with advice, if they could not match what was meant."""
    typed = pattern.strip()
    negation, typed = ("!", typed[1:]) if typed.startswith("!") else ("", typed)
    pieces = ESCAPE.split(typed)
    pieces[::2] = [piece.translate(FORWARD_SLASHES) for piece in pieces[::2]]
    typed = "".join(pieces)
    if OUTSIDE_THE_PROJECT.match(typed):
        raise ValueError("Write a path inside the project, from its root, such as `migrations/`")
    if REGULAR_EXPRESSION.search(typed):
        raise ValueError(f"It looks like a regular expression. {SYNTAX}")
    lines = [negation + _drop_empty_steps(each) for each in expand_braces(typed)]
    if any("," in line for line in lines):
        raise ValueError('Give each pattern its own quotes, as in ["migrations/", "*.sql"]')
    try:
        compiled = GitIgnoreSpec.from_lines(lines).patterns
    except (ValueError, re.error):
        raise ValueError(SYNTAX) from None
    if sum(each.include is not None for each in compiled) < len(lines):
        raise ValueError(SYNTAX)  # It is empty, or a comment.
    return lines


def expand_braces(text: str) -> list[str]:
    """`*.{sql,csv}` becomes `*.sql` and `*.csv`."""
    done: list[str] = []
    ahead = [text]
    while ahead and len(done) < MAX_ALTERNATIVES:
        text = ahead.pop()
        if found := ALTERNATIVES.search(text):
            before, after = text[: found.start()], text[found.end() :]
            ahead += [before + choice.strip() + after for choice in reversed(found[1].split(","))]
        else:
            done.append(text)
    return done


def _drop_empty_steps(pattern: str) -> str:
    steps = [step for step in pattern.split("/") if step not in ("", ".")]
    if not steps:
        return "**" if pattern else ""
    start = "/" if pattern.startswith("/") else ""
    end = "/" if pattern.endswith(("/", "/.")) else ""
    return start + "/".join(steps) + end
