"""What a Python script imports and starts, and which part of a noxfile a command runs."""

import ast
import re
import shlex
import warnings
from collections.abc import Iterator, Sequence

from patchgate.core.project.ci.parts import WHOLE_FILE, FilePart, RepositoryFiles
from patchgate.core.project.ci.shell import UNKNOWN, list_option_values

IMPORT = re.compile(
    r"^[ \t]*(?:from +([\w.]+) +import +(\([^)]*\)|[^\n#;]*)|import +([^\n#;]*))", re.MULTILINE
)
STARTS_A_PROCESS = re.compile(
    r"run|run_always|run_path|call|check_call|check_output|Popen|system|exec[lv]p?e?|sh|shell"
)
SESSION_OPTIONS = ("-s", "-e", "--session", "--sessions")
NOT_PARSED = (SyntaxError, ValueError, RecursionError, MemoryError)


def find_imported_names(source: str) -> Iterator[str]:
    """Yield the dotted names that may be modules. A relative one starts with a dot."""
    for package, members, modules in IMPORT.findall(source):
        names = re.findall(r"(?:^|[,(])\s*([\w.]+)", members or modules)
        if package:
            yield package
        start = package if not package or package.endswith(".") else f"{package}."
        yield from (start + name for name in names)


def find_started_commands(source: str) -> str:
    """Return the processes that a script starts, as lines for a shell."""
    try:
        return _find_commands(_parse(source))
    except NOT_PARSED:
        # The project's Python may be newer than ours, so fall back on anything in quotes.
        lines = (re.findall(r"""["']([^"']+)["']""", line) for line in source.split("\n"))
        return "\n".join(" ".join(words) for words in lines)


def read_noxfile(files: RepositoryFiles, path: str, arguments: Sequence[str]) -> list[FilePart]:
    """Return all but the sessions that do not run, and the packages that sessions install."""
    source = files.text(path)
    try:
        module = _WithoutInstalls().visit(_parse(source))
    except NOT_PARSED:
        return [FilePart(path, WHOLE_FILE, source, find_started_commands(source))]
    sessions = {node: names for node in module.body if (names := _read_session_names(node))}
    shared = [node for node in module.body if node not in sessions]
    wanted = _find_wanted_sessions(arguments, shared)
    running = [node for node, names in sessions.items() if wanted is None or names & wanted]
    for node in running:  # The list grows, since a session may call or notify another.
        words = set(re.findall(r"[\w-]+", ast.unparse(node)))
        running += [other for other in sessions if sessions[other] & words and other not in running]
    parts = [(f"session `{min(sessions[node])}`", node) for node in running]
    for node in shared:
        if isinstance(node, ast.Import | ast.ImportFrom):
            continue
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            parts.append(("code outside the sessions", node))
    return [FilePart(path, name, ast.unparse(node), _find_commands(node)) for name, node in parts]


class _WithoutInstalls(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        is_install = isinstance(node.value, ast.Call) and _get_called_name(node.value) == "install"
        return None if is_install else node


def _read_session_names(node: ast.stmt) -> set[str]:
    if not isinstance(node, ast.FunctionDef):
        return set()
    decorators = [text for text in map(ast.unparse, node.decorator_list) if "session" in text]
    given = re.findall(r"\bname='([^']+)'", " ".join(decorators))
    return {node.name, *given} if decorators else set()


def _find_wanted_sessions(arguments: Sequence[str], shared: list[ast.stmt]) -> set[str] | None:
    """Return the names of the sessions that run, or None if any of them may."""
    words = list_option_values(arguments, SESSION_OPTIONS)
    if words:
        words += [word for word in arguments if not word.startswith("-")]
    elif not arguments:
        defaults = (text for text in map(ast.unparse, shared) if "options.sessions" in text)
        words = re.findall(r"'([^']+)'", " ".join(defaults))
    # `tests-3.12(django='5')` is a run of the session `tests`.
    names = {re.sub(r"(-(pypy)?[\d$].*|\(.*)", "", word) for word in words}
    return None if not names or any("$" in name for name in names) else names


def _parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def _find_commands(tree: ast.AST) -> str:
    lines = []
    for node in ast.walk(tree):
        if isinstance(node, ast.List | ast.Tuple) and node.elts:
            # A command line is often put together before the call that runs it.
            words = [_read_word(element) for element in node.elts]
            lines += [shlex.join(words)] if re.fullmatch(r"[\w-]+", words[0]) else []
        elif isinstance(node, ast.Call) and STARTS_A_PROCESS.fullmatch(_get_called_name(node)):
            first = node.args[0] if node.args else None
            listed = first.elts if isinstance(first, ast.List | ast.Tuple) else node.args
            words = [_read_word(element) for element in listed]
            lines.append(words[0] if len(words) == 1 else shlex.join(words))
    return "\n".join(lines)


def _get_called_name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _read_word(node: ast.expr) -> str:
    """Return the expression as a word of a command line, with UNKNOWN for what is computed."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Attribute(attr="executable"):
            return "python"
        case ast.JoinedStr(values=pieces):
            return "".join(map(_read_word, pieces))
        case ast.FormattedValue(value=inner) | ast.Call(args=[inner]):
            return _read_word(inner)
        case ast.BinOp(left=left, op=ast.Div(), right=right):
            return f"{_read_word(left)}/{_read_word(right)}"
        case ast.Call(func=ast.Attribute(attr="join"), args=steps):
            return "/".join(map(_read_word, steps))
        case _:
            return UNKNOWN
