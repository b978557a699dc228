"""Changes to files that are not Python: data that the source names, and other languages' code."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.outline import Symbol, stand_in
from patchgate.tasks.analysis.slice.project import Project


def data_changes(base: Project, paths: Iterable[str]) -> Iterator[tuple[Change, list[Symbol]]]:
    """Each file as a constant, with the symbols that name it, or failing that its folder."""
    texts = {
        symbol: {
            part for line in symbol.statements for text in line.literals for part in _parts(text)
        }
        for symbol in base.symbols()
    }
    for path in paths:
        file = PurePosixPath(path)
        inside = any(PurePosixPath(source).parent in file.parents[:-1] for source in base.modules)
        names = [file.name, *([file.stem, file.parent.name] if inside else [])]
        naming = ([symbol for symbol, said in texts.items() if name in said] for name in names)
        if readers := next(filter(None, naming), None):
            symbol = stand_in(path, None, file.name, "file")
            yield Change(symbol, symbol, symbol), readers


def _parts(literal: str) -> list[str]:
    return literal.strip("'\"").split("/") if literal[0] in "'\"" else []
