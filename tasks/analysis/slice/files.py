"""Changes to files that are not Python: data that the source names, and other languages' code."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.outline import Symbol, make_placeholder
from patchgate.tasks.analysis.slice.project import Project


def find_data_changes(base: Project, paths: Iterable[str]) -> Iterator[tuple[Change, list[Symbol]]]:
    """Yield a change for each file that the source names, with the symbols that name it."""
    mentions = {symbol: _list_path_parts(symbol) for symbol in base.symbols()}
    for path in paths:
        file = PurePosixPath(path)
        names = [file.name]
        if any(PurePosixPath(source).parent in file.parents[:-1] for source in base.modules):
            # A package often computes the names of its own data files, as in f"{language}.json".
            names += [file.stem, file.parent.name]
        for name in names:
            if naming_it := [symbol for symbol, parts in mentions.items() if name in parts]:
                symbol = make_placeholder(path, None, file.name, is_data_file=True)
                yield Change(symbol, symbol, symbol), naming_it
                break


def _list_path_parts(symbol: Symbol) -> set[str]:
    """Split each of the symbol's string literals as if it were a path."""
    literals = (literal for statement in symbol.statements for literal in statement.literals)
    texts = (literal.strip("'\"") for literal in literals if literal[0] in "'\"")
    return {part for text in texts for part in text.split("/")}
