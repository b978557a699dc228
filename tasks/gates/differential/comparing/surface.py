"""Knows the parts of a result that no caller relies on: internals, timings and the version."""

import re
from collections import Counter
from functools import cached_property

from patchgate.tasks.analysis.added_members import get_added_members
from patchgate.tasks.analysis.own_version import METADATA, TOP_MODULE, VERSION_MODULE
from patchgate.tasks.analysis.slice import Slice
from patchgate.tasks.analysis.slice.mentions import list_documents
from patchgate.tasks.analysis.slice.outline import Statement
from patchgate.tasks.analysis.witness.values import MISSING_ATTRIBUTE, Encoded, ValuePath
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.differential.comparing.copyrights import list_renewed_notices
from patchgate.tasks.gates.differential.comparing.new_members import NewMembers
from patchgate.tasks.gates.differential.comparing.prose import EditedProse

READ_ATTRIBUTE = re.compile(rb"\.([A-Za-z]\w*)\b(?![ \t]*(?::[^=\n]+|[-+*/|&]?)=[^=])")
# An attribute as a test, an example or a manual names it.
DOCUMENTED_NAME = re.compile(
    rb"""(?:[\w)\]]\.|:i?var |attr\(\w+, ["'])([A-Za-z]\w*)|`([A-Za-z]\w{3,})`"""
)
DOCSTRING = re.compile(
    rb"""("{3}|'{3})(.*?)\1|#[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""", re.DOTALL
)
"""Comments and short strings match too, since three quotes in one of them open nothing."""
DESCRIBED_FIELD = re.compile(rb"^[ \t*-]*([A-Za-z]\w*)(?: \(.*\))? ?:", re.MULTILINE)
VERSION_NAME = re.compile(
    r"_*(app_|package_|program_)?version(_info|_tuple|_string)?_*", re.IGNORECASE
)
DECLARED_VERSION = re.compile(
    rb"^(_*(?:app_|package_|program_)?version\w*|__date__)"
    rb"""[ \t]*(?::[ \w]+)?=[ \t]*["']?(\d[\w.+: -]{2,}\w|\d\.\d)""",
    re.IGNORECASE | re.MULTILINE,
)
ALIAS_OF_VERSION = re.compile(r"(?m)^__version__ *= *([A-Za-z_][\w.]*)\s*$")
VERSION_IN_METADATA = re.compile(r"(?m)^version *=.*\battr\W+([\w.]+)\.(\w+)")
DOTTED = re.compile(r"\d+(?:\.[a-z]*\d+)+")
NUMBER = re.compile(r"\d+")
STOPWATCH = re.compile(rb"\b(time|perf_counter|monotonic|process_time)(_ns)?\(\) *- *[\w.]*\w")
DURATION = re.compile(
    r"(?i)\b(?:in|took|after|elapsed|time):? +"
    r"(?:0\.\d+ ?(?:s|secs?|seconds?)|\d{1,3}(?:\.\d+)? ?ms)\b"
)
"""It is under a second. A longer one is more likely to be data than the time that a test took."""


class Surface:
    def __init__(self, context: GateContext, patch_slice: Slice) -> None:
        self._context = context
        self._slice = patch_slice
        self.prose = EditedProse(context)
        self.new_members = NewMembers(get_added_members(context, patch_slice))

    @cached_property
    def internals(self) -> list[str]:
        """The attributes that are not for users, though they have no underscore to say so.

        An attribute is for users if the tests or docs name it, if a class declares it or takes it
        as a parameter, or if the project itself has no use for it.
        """
        tree = self._context.base.tree
        read = (READ_ATTRIBUTE.findall(tree[path].data) for path in self._slice.base.modules)
        return sorted({name.decode() for names in read for name in names} - self._offered)

    def is_dug_out(self, path: ValuePath, was: Encoded, now: Encoded) -> bool:
        """An attribute that nothing mentions may be a result, but not the way to a further one."""
        names = [name for name in path if isinstance(name, str) and name.isidentifier()]
        is_pattern = bool(names) and str(was).startswith("re.compile(")
        is_dropped = now == MISSING_ATTRIBUTE and bool(names) and names[-1] in self._own_fields
        return is_pattern or is_dropped or not self._offered.issuperset(names[:-1])

    @cached_property
    def _own_fields(self) -> set[str]:
        """The fields that an application may drop, since only its own parts use them.

        A property that is still there is not one, for its AttributeError is a crash.
        """
        base = self._slice.base
        own, others = set(), {one.member for one in self._slice.candidate.symbols() if one.owner}
        for symbol in base.symbols():
            if owner := base.owner(symbol):
                names = own if base.is_internal(owner.key) else others
                names.update(symbol.facts["attributes"], [symbol.member])
        return own - others

    def find_changed_constant(self, path: ValuePath) -> str | None:
        """Return the key of the class constant that the path leads to, if the patch edits it."""
        return self._class_constants.get(str(path[-1])) if path else None

    @cached_property
    def _class_constants(self) -> dict[str, str]:
        """Leave out the names that another class has too, or that changed code may set."""
        changes = self._slice.changes
        edited = [one.symbol for one in changes if one.how == "edited"]
        counts = Counter(symbol.member for symbol in self._slice.base.symbols() if symbol.owner)
        functions = (one.new for one in changes if one.new and one.new.kind == "function")
        counts.update(name for function in functions for name in function.facts["attributes"])
        return {
            symbol.member: symbol.key
            for symbol in edited
            if symbol.kind == "constant" and symbol.owner
            if symbol.member.isupper() and counts[symbol.member] == 1
        }

    def is_timing(self, was: Encoded, now: Encoded) -> bool:
        """Tell whether two texts differ only in a time that the project may have measured.

        Replay pins the clock and needs no such rule, but a test runs on the real clock.
        """
        old, new = str(was), str(now)
        return old != new and DURATION.split(old) == DURATION.split(new) and self._has_stopwatch

    @cached_property
    def _has_stopwatch(self) -> bool:
        tree = self._context.base.tree
        return any(STOPWATCH.search(tree[path].data) for path in self._slice.base.modules)

    def is_version(self, was: Encoded, now: Encoded) -> bool:
        """Tell whether the two values differ only in the project's own version number."""
        if not (self._versions or self._version_parts):
            return False  # This spares writing out values that may be huge.
        before, after = str(was), str(now)
        # The old number may stay on both sides, as when it is an argument that is echoed.
        for old, new in self._versions:
            either = "|".join(map(re.escape, sorted((old, new), key=len, reverse=True)))
            before, after = (re.sub(either, "<version>", one) for one in (before, after))
        return (str(was) != str(now) and before == after) or self._is_built_version(
            str(was), str(now)
        )

    def _is_built_version(self, was: str, now: str) -> bool:
        """Recognise the texts "2.6" and "2.7" where the patch edits `Version(2, 6, 0)`."""
        is_text = was.startswith(("'", '"'))
        if not (is_text and self._version_parts) or DOTTED.split(was) != DOTTED.split(now):
            return False
        pairs = zip(DOTTED.findall(was), DOTTED.findall(now), strict=True)
        differing = [(old, new) for old, new in pairs if old != new]
        return bool(differing) and all(
            any(
                _spells(old, before) and _spells(new, after)
                for before, after in self._version_parts
            )
            for old, new in differing
        )

    @cached_property
    def _version_parts(self) -> list[tuple[list[str], list[str]]]:
        """For each edited version constant, the numbers that it holds before and after."""
        return [
            (_list_numbers(change.removed), _list_numbers(change.added))
            for change in self._slice.changes
            if self.is_version_constant(change.symbol.key)
        ]

    def is_version_constant(self, key: str) -> bool:
        module, _, name = key.partition(":")
        is_at_top = "." not in module or _is_for_versions(module.rpartition(".")[2])
        return key in self._versions_elsewhere or (is_at_top and bool(VERSION_NAME.fullmatch(name)))

    @cached_property
    def _versions_elsewhere(self) -> set[str]:
        """The keys of the constants outside a version module that the project names as its own."""
        tree, base = self._context.base.tree, self._slice.base
        found = []
        for module in (one for path, one in base.modules.items() if TOP_MODULE.fullmatch(path)):
            if "__version__" in module.symbols:
                found.append(module.symbols["__version__"])
                for alias in ALIAS_OF_VERSION.findall(tree.escaped_text(module.path)):
                    found += base.resolve(module, alias)
        for path in METADATA:
            for module_name, name in VERSION_IN_METADATA.findall(tree.escaped_text(path)):
                if named := base.find(f"{module_name}:{name}"):
                    found += base.resolve(base.modules[named.path], name)
        return {symbol.key for symbol in found if symbol.kind == "constant"}

    @cached_property
    def _versions(self) -> list[tuple[str, str]]:
        """The version before and after the patch, from each place that has it, and copyrights."""
        base, candidate = self._context.base.tree, self._context.candidate.tree
        pairs = [pair for change in self._slice.changes for pair in list_renewed_notices(change)]
        for path in self._context.patch.changes:
            declares = _is_for_versions(path.rpartition("/")[2]) or "/" not in path
            if (declares or TOP_MODULE.fullmatch(path)) and path in base and path in candidate:
                old, new = (dict(DECLARED_VERSION.findall(t[path].data)) for t in (base, candidate))
                module = self._context.base.layout.module_name(path)
                keys = (
                    k for k in old if declares or self.is_version_constant(f"{module}:{k.decode()}")
                )
                changed = (key for key in keys if new.get(key, old[key]) != old[key])
                pairs += [(old[key].decode(), new[key].decode()) for key in changed]
        return pairs

    @cached_property
    def _offered(self) -> set[str]:
        base = self._context.base
        sources = (base.tree[path].data for path in self._slice.base.modules)
        texts = (text for source in sources for _, text in DOCSTRING.findall(source))
        docstrings = b"\n".join(filter(None, texts))
        found = set(DESCRIBED_FIELD.findall(docstrings))
        for text in (docstrings, *list_documents(base.tree, base.layout)):
            found.update(name or quoted for name, quoted in DOCUMENTED_NAME.findall(text))
        names = {name.decode() for name in found}
        for symbol in self._slice.base.symbols():
            if symbol.owner:
                names.add(symbol.member)
                names.update(symbol.parameters if symbol.member == "__init__" else ())
        return names


def _is_for_versions(name: str) -> bool:
    """Tell it by the last part of a module's name or of a file's path."""
    return bool(VERSION_MODULE.fullmatch(f"{name.removesuffix('.py')}.py"))


def _list_numbers(statements: list[Statement]) -> list[str]:
    return [text for statement in statements for text in statement.literals if text.isdigit()]


def _spells(version: str, numbers: list[str]) -> bool:
    """A statement lists each of its literals only once, and a version may leave out the last."""
    spelled = list(dict.fromkeys(NUMBER.findall(version)))
    return spelled == numbers[: len(spelled)]
