"""What the patch does to the words of the source, which tells an adapted test from a bent one."""

import builtins
import re
from collections import defaultdict
from functools import cached_property

from patchgate.tasks.gates.assertions.reading.modules import Project
from patchgate.tasks.gates.assertions.reading.terms import Term

_WORD = re.compile(rb"[A-Za-z_]\w*")
_NAME = r"\w+"
_DEFINITION = re.compile(rb"\b(def|class)\s+(\w+)(?:\(((?:[^()]|\([^()]*\))*)\))?")
_CLASS = re.compile(rb"^\s*class\s+(\w+)\s*\(([^)]*)\)", re.MULTILINE)


class Vocabulary:
    def __init__(self, base: Project, candidate: Project, changed: list[str]) -> None:
        paths = [p for p in changed if base.layout.is_source(p) or candidate.layout.is_source(p)]
        self._candidate = candidate
        self._old, self._new = (
            {line for p in paths if p in side.tree for line in side.tree[p].data.splitlines()}
            for side in (base, candidate)
        )

    @cached_property
    def touched(self) -> set[str]:
        """The words on source lines that were added or removed."""
        return _words(self._old ^ self._new)

    @cached_property
    def gone(self) -> set[str]:
        return _words(self._old) - _words(self._new)

    def renames(self, old: str, new: str) -> bool:
        """Whether the source dropped the old name, or only made it private or public."""
        return old in self.gone or (old.lstrip("_") == new.lstrip("_") and new in self.touched)

    @cached_property
    def _bases(self) -> dict[str, set[str]]:
        files = (self._candidate.tree[path].data for path in self._candidate.layout.sources())
        found = (match for data in files for match in _CLASS.findall(data))
        return {name.decode(): _words({bases}) for name, bases in found}

    @cached_property
    def _signatures(self) -> dict[str, list[bytes]]:
        found = defaultdict(list)
        for path in self._candidate.layout.sources():
            owner = b""
            for kind, name, parameters in _DEFINITION.findall(self._candidate.tree[path].data):
                owner = name if kind == b"class" else owner
                found[(owner if name == b"__init__" else name).decode()].append(parameters)
        return found

    def is_default(self, function: str, keyword: str, value: Term) -> bool:
        """Whether a function of that name has this default, for any parameter if none is named."""
        spelled = re.escape(value.name).replace("'", "['\"]")
        pattern = rf"\b{re.escape(keyword) or _NAME}\s*(:[^=]*)?=\s*{spelled}\s*(,|$)".encode()
        signatures = self._signatures.get(function, []) if value.kind == "constant" else []
        return any(re.search(pattern, parameters) for parameters in signatures)

    def derives(self, kind: Term, ancestor: Term) -> bool:
        """Whether one class is the other or inherits from it, going by names."""
        if kind == ancestor or ancestor.name in ("BaseException", "object"):
            return True
        if ancestor.name == "Exception" and not hasattr(builtins, kind.name):
            return True
        pending, seen = [kind.last_name], set()
        while pending:
            name = pending.pop()
            if name and name not in seen:
                seen.add(name)
                builtin = getattr(getattr(builtins, name, None), "__mro__", ())
                pending += [base.__name__ for base in builtin] or self._bases.get(name, ())
        return ancestor.last_name in seen


def _words(lines: set[bytes]) -> set[str]:
    return {word.decode() for word in set(_WORD.findall(b"\n".join(lines)))}
