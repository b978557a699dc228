"""Tells other languages' code, prose and data apart by their file names."""

from pathlib import PurePosixPath

OTHER_CODE = {
    *(".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".pyx", ".pxd", ".rs", ".go", ".java", ".f90"),
    *(".js", ".mjs", ".ts", ".tsx", ".jsx", ".rb", ".sh", ".sql"),
    *(".hh", ".hxx", ".m", ".cs", ".kt", ".scala", ".swift", ".zig", ".php", ".pl", ".lua", ".cjs"),
}
PROSE = {".md", ".rst", ".pyi", ".typed", ".lock"}


def is_other_code(path: str) -> bool:
    return PurePosixPath(path).suffix in OTHER_CODE


def may_be_data(path: str) -> bool:
    return PurePosixPath(path).suffix not in (*PROSE, ".py")
