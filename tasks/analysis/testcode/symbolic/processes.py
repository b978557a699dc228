"""Tells when two terms read the same output of the same command."""

from typing import NamedTuple

from patchgate.tasks.analysis.testcode.symbolic.terms import TRUE, Term, make_name

_ENVIRONMENT = Term("star", "**", [make_name("os.environ")])


class _Output(NamedTuple):
    stream: str
    command: list[Term]
    options: dict[str, Term]
    unifies_line_ends: bool


def is_same_output(old: Term, new: Term) -> bool:
    """Whether both are the text that one command prints, whoever decodes it.

    The new run may also get an empty input, or more environment variables, as it could by
    `monkeypatch.setenv`.
    """
    before, after = _read_text_output(old), _read_text_output(new)
    if not before or not after or (before.stream, before.command) != (after.stream, after.command):
        return False
    if after.unifies_line_ends and not before.unifies_line_ends:
        return False
    return before.options.items() <= after.options.items() and all(
        name in before.options or _only_prepares(name, value)
        for name, value in after.options.items()
    )


def _read_text_output(term: Term) -> _Output | None:
    """Text mode decodes the output and unifies its line ends. A test may do both itself."""
    if is_unified := _is_method_call(term, "replace", "\r\n", "\n"):
        term = term.parts[0].parts[0]
    if is_decoded := _is_method_call(term, "decode"):
        term = term.parts[0].parts[0]
    if term.kind != "attribute" or term.name not in ("stdout", "stderr"):
        return None
    run = term.parts[0]
    if run.callee != "subprocess.run":
        return None
    options = {n: value for n, value in run.keywords.items() if not _selects_text(n, value)}
    is_text_mode = len(options) < len(run.keywords)
    if is_text_mode == is_decoded:
        return None
    return _Output(term.name, run.arguments, options, is_text_mode or is_unified)


def _is_method_call(term: Term, name: str, *arguments: str) -> bool:
    return (
        term.kind == "call"
        and (term.parts[0].kind, term.parts[0].name) == ("attribute", name)
        and tuple(part.payload for part in term.parts[1:]) == arguments
    )


def _selects_text(option: str, value: Term) -> bool:
    if option == "encoding":
        return str(value.payload).lower() in ("utf-8", "utf8")
    return option in ("text", "universal_newlines") and value == TRUE


def _only_prepares(option: str, value: Term) -> bool:
    if option == "env":
        return value.kind == "dict" and _ENVIRONMENT in value.parts
    return option == "input" and value.payload in ("", b"")
