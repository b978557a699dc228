"""One spelling for a file's path and for its content, whether by `open` or by `pathlib`."""

from patchgate.tasks.analysis.testcode.symbolic.terms import Term, get_value, make_constant

_FOLDERS = ("tmp_path", "tmpdir")
_PATH_CLASSES = ("pathlib.Path", "pathlib.PurePath")


def normalize_file_call(term: Term) -> Term | None:
    """Return the standard spelling of a call about a file, or None for any other call.

    `open(p).read()` and `Path(p).read_text()` both become `p.read_text()`, and `str(tmp_path /
    "a")` becomes the path itself.
    """
    function, arguments = term.parts[0], term.arguments
    if term.callee in ("str", "os.fspath") and len(term.parts) == 2 and arguments:
        return arguments[0] if _is_path(arguments[0]) else None
    if function.kind != "attribute" or arguments:
        return None
    owner = function.parts[0]
    if function.name == "read" and owner.kind == "call" and owner.last_name == "open":
        owner = _spell_as_builtin(owner)
    if function.name == "read" and owner.callee == "open" and owner.arguments:
        mode = get_value(owner.get_argument(1, "mode") or make_constant("r"))
        options = [p for p in owner.parts if p.kind == "keyword" and p.name != "mode"]
        if mode in ("r", "rt", "rb") and len(owner.arguments) < 3:
            return _make_read_call(
                owner.arguments[0], "read_bytes" if mode == "rb" else "read_text", options
            )
    if function.name in ("read_text", "read_bytes"):
        return _make_read_call(owner, function.name, list(term.parts[1:]))
    return None


def _make_read_call(file: Term, how: str, options: list[Term]) -> Term:
    return Term("call", "", [Term("attribute", how, [_spell_with_slashes(file)]), *options])


def _spell_as_builtin(opening: Term) -> Term:
    """Write `path.open("r")` as `open(path, "r")`."""
    method, *given = opening.parts
    if method.kind != "attribute" or not _is_path(method.parts[0]):
        return opening
    return Term("call", "", [Term("name", "open"), method.parts[0], *given])


def _spell_with_slashes(path: Term) -> Term:
    """Write `os.path.join(folder, "a")` and `Path(folder) / "a"` as `folder / "a"`."""
    if path.kind == "operator" and path.name == "/":
        parts = list(path.parts)
    elif path.callee in (*_PATH_CLASSES, "os.path.join") and path.arguments:
        parts = path.arguments
    else:
        return path
    whole = _spell_with_slashes(parts[0])
    for part in parts[1:]:
        whole = Term("operator", "/", [whole, part])
    return whole


def _is_path(term: Term) -> bool:
    while term.kind == "operator" and term.name == "/":
        term = term.parts[0]
    return (term.kind != "call" and term.last_name in _FOLDERS) or term.callee in _PATH_CLASSES
