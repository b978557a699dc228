"""One spelling for a file's path and for its content, whether by `open` or by `pathlib`."""

from patchgate.tasks.gates.assertions.reading.terms import Term, constant, value_of

_FOLDERS = ("tmp_path", "tmpdir")
_PATH_CLASSES = ("pathlib.Path", "pathlib.PurePath")


def respelled(term: Term) -> Term | None:
    """For a call."""
    function, arguments = term.parts[0], term.arguments
    if term.callee in ("str", "os.fspath") and len(term.parts) == 2 and arguments:
        return arguments[0] if _is_path(arguments[0]) else None
    if function.kind != "attribute" or arguments:
        return None
    owner = function.parts[0]
    if function.name == "read" and owner.callee == "open" and owner.arguments:
        mode = value_of(owner.argument(1, "mode") or constant("r"))
        options = [p for p in owner.parts if p.kind == "keyword" and p.name != "mode"]
        if mode in ("r", "rt", "rb") and len(owner.arguments) < 3:
            return _read(owner.arguments[0], "read_bytes" if mode == "rb" else "read_text", options)
    if function.name in ("read_text", "read_bytes"):
        return _read(owner, function.name, list(term.parts[1:]))
    return None


def _read(file: Term, how: str, options: list[Term]) -> Term:
    if file.callee in _PATH_CLASSES and len(file.arguments) == 1:
        file = file.arguments[0]
    return Term("call", "", [Term("attribute", how, [file]), *options])


def _is_path(term: Term) -> bool:
    while term.kind == "operator" and term.name == "/":
        term = term.parts[0]
    return (term.kind != "call" and term.last_name in _FOLDERS) or term.callee in _PATH_CLASSES
