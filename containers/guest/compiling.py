"""Checks that source compiles under this Python, without running it."""

from __future__ import annotations

import binascii
import warnings

from ..protocol.source import CompileError
from ..protocol.values import Base64


def find_errors(sources: dict[str, Base64]) -> dict[str, CompileError]:
    found: dict[str, CompileError] = {}
    for path, source in sources.items():
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                compile(binascii.a2b_base64(source), path, "exec", dont_inherit=True)
        except SyntaxError as error:
            found[path] = {"line": error.lineno or None, "message": error.msg}
        except (ValueError, RecursionError, MemoryError, OverflowError) as error:
            found[path] = {"line": None, "message": str(error) or "it is nested too deeply"}
    return found
