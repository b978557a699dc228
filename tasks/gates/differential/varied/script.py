"""Words a difference that a variant showed, and writes a script that runs that variant."""

import ast
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from patchgate.core.text import clip
from patchgate.tasks.analysis.variants.code import Function, Unit, substitute, write
from patchgate.tasks.analysis.variants.reading import get_reader
from patchgate.tasks.analysis.variants.watching import Site, enclose, wrap_sites
from patchgate.tasks.analysis.witness.frameworks import write_test_runner
from patchgate.tasks.analysis.witness.values import show
from patchgate.tasks.gates.differential.scripts.carrying import carry
from patchgate.tasks.gates.differential.scripts.observation import Observation, observe
from patchgate.tasks.gates.differential.scripts.writer import WitnessText
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.varied.exchanges import ExchangeDifference
from patchgate.tasks.gates.differential.varied.judging import Runs, SiteDifference
from patchgate.tasks.gates.differential.varied.running import Event, Variant

MAX_CODE_SHOWN = 160
IMPORTS = "import builtins, contextlib, io, os, pathlib, random, sys"
SHOW_VALUE = """\
seen = []

def _show(value):
    try:
        seen.append({code})
    except Exception as error:
        seen.append("raises " + type(error).__name__)
    return value"""
SHOW_ERROR = """\
seen = []

@contextlib.contextmanager
def _show():
    try:
        yield
        seen.append("no error")
    except BaseException as error:
        is_assertion = type(error).__name__ in ("AssertionError", "Failed")
        seen.append("an assertion fails" if is_assertion else "raises " + type(error).__name__)"""
SHOW_EXCHANGES = """\
boundary = Boundary({packages})

@contextlib.contextmanager
def _show():
    try:
        yield
    finally:
        boundary.note_databases()"""
SHOW_MOCKS = """\
mocks, _show = MockCalls({packages}), None"""
EDIT = """\
def edit_tests():
    builtins._show, builtins._go_on = _show, lambda: contextlib.suppress(BaseException)"""
REPLACE_CODE = """
    for key, functions in find_functions(EDITS).items():
        replace_code(functions, EDITS[key])"""
WITH_NEW_FILE = """\
# The test belongs to the patch, so it is written to a file of its own for as long as it runs.
test_file = pathlib.Path({path!r})
test_file.write_text({source}, "utf-8")
atexit.register(test_file.unlink)"""


def describe_exchange(
    variant: Variant, difference: ExchangeDifference, has_new_label: bool
) -> WitnessText:
    """A request or a command line shows most edits to itself, but none to its headers or stdin."""
    shown = variant.edit.shown
    is_a_call = any(word in shown for word in (".get(", ".invoke(", ".post(", ".put(", ".delete("))
    has_more = variant.edit.is_pair or shown.endswith("as well")
    is_in_label = has_new_label and is_a_call and not has_more
    call = difference.call if is_in_label else _add_edit(difference.call, variant)
    return WitnessText(call, difference.was, difference.now)


def describe_site(variant: Variant, difference: SiteDifference) -> WitnessText:
    seen = _observe(difference)
    label = seen.label if seen.label in variant.edit.shown else _add_edit(seen.label, variant)
    return WitnessText(f"{label} in {variant.test.id.partition('[')[0]}", seen.was, seen.now)


def _add_edit(label: str, variant: Variant) -> str:
    shown = variant.edit.shown
    return f"{label}, with {clip(shown, MAX_CODE_SHOWN)}" if shown and shown not in label else label


def _observe(difference: SiteDifference) -> Observation:
    node, old, new = difference.site.node, difference.old, difference.new
    if isinstance(node, ast.Assert):
        node = node.test
    # A decorated definition is best shown by its decorator, which is what ran.
    label = clip(write(node).partition("\n")[0], MAX_CODE_SHOWN)
    if difference.is_error or not (old and new):
        return Observation(label, "", _describe_ending(old), _describe_ending(new))
    values = (old.value or "", new.value or "")
    return observe(label, "value", *values, difference.path, difference.is_amid_noise)


def _describe_ending(event: Event | None) -> str:
    if event is None:
        return "no error"
    return f"raises {event.raises}" if event.raises else show(event.value or "")


class ScriptMaker:
    def __init__(self, session: Session, variant: Variant, runs: Runs, is_new: bool) -> None:
        """`is_new` says that the base lacks the test, or has another version of it."""
        self._session = session
        self._variant = variant
        self._is_new = is_new
        self._raising = {event.site for run in runs for event in run.events if event.raises}

    def write_for_site(self, difference: SiteDifference) -> str:
        helper = SHOW_ERROR if difference.is_error else SHOW_VALUE
        turn = difference.event.turn
        return self._assemble(
            [helper.replace("{code}", _observe(difference).code), EDIT],
            self._edit_units(difference.site),
            f"print(*seen[{turn - 1}:{turn}])",
        )

    def write_for_exchange(self, difference: ExchangeDifference) -> str:
        units, test = self._edit_units(None), self._variant.test.units[0]
        units[test] = substitute(units.get(test, test.node), {})
        units[test].body = [enclose(units[test].body, "_show()")]
        helper = SHOW_EXCHANGES.format(packages=sorted(self._session.catalog.packages))
        ending = f"exchanges = boundary.take()\nprint({difference.code})"
        return self._assemble([helper, EDIT], units, ending, carried=["boundary/observer"])

    def write_for_mock(self, difference: ExchangeDifference) -> str:
        helper = SHOW_MOCKS.format(packages=sorted(self._session.catalog.packages))
        units, ending = self._edit_units(None), f"print({difference.code})"
        return self._assemble([helper, EDIT], units, ending, carried=["boundary/mocks"])

    def _edit_units(self, shown: Site | None) -> dict[Unit, Function]:
        """Return the code that differs from the tests' own. It goes on if an assertion fails."""

        def choose(site: Site) -> tuple[Any, ...]:
            return ("_show",) if site is shown else ("_go_on",)

        edited, variant = {}, self._variant
        for unit, sites in variant.sites.items():
            wrapped = [site for site in sites if site is shown or self._may_fail(site)]
            if wrapped or unit is variant.edit.unit:
                edited[unit] = wrap_sites(variant.code[unit], wrapped, choose)
        return edited

    def _may_fail(self, site: Site) -> bool:
        inner = self._variant.sites[site.unit]
        raising = {one.node for one in inner if one.name in self._raising}
        return site.role == "assertion" and not raising.isdisjoint(ast.walk(site.node))

    def _assemble(
        self,
        helpers: list[str],
        units: dict[Unit, Function],
        ending: str,
        carried: list[str] | None = None,
    ) -> str:
        test, edit, carried = self._variant.test.id, self._variant.edit, carried or []
        path, separator, name = test.partition("::")
        set_up = [f"os.environ[{key!r}] = {value!r}" for key, value in edit.environment.items()]
        set_up += [f"pretend_contents({file!r}, {text!r})" for file, text in edit.files.items()]
        carried += ["varying/files"] if edit.files else []
        first = [IMPORTS]
        if self._is_new:
            own = {unit: units.pop(unit) for unit in list(units) if unit.path == path}
            copy = str(PurePosixPath(path).with_name("test_patchgate_witness.py"))
            source = _quote(self._write_test_file(path, own))
            first = [IMPORTS.replace("import ", "import atexit, ")]
            first.append(WITH_NEW_FILE.format(path=copy, source=source))
            test = copy + separator + name
        if units:
            first.append("\n".join(["EDITS = {", *_write_edits(units), "}"]))
            helpers[-1] += REPLACE_CODE
            carried.append("varying/replacing")
        helpers[-1] += "".join(f"\n    {line}" for line in set_up)
        future, _, tools = carry(*carried).partition("\n")
        runner = write_test_runner(self._session.context, test, "edit_tests()")
        parts = [future, *first, tools, *helpers, runner, ending]
        return "\n\n".join(part.strip("\n") for part in parts if part) + "\n"

    def _write_test_file(self, path: str, edited: dict[Unit, Function]) -> str:
        """Write the test's file with nothing in it that the test does not need."""
        file, test = get_reader(self._session.context).read(path), self._variant.test
        if file is None:
            return ""
        replacements = {
            **file.drop_what_is_not_needed(test.id, test.units),
            **{unit.node: function for unit, function in edited.items()},
        }
        if path in self._session.patch_tests.need_new_names:
            replacements |= file.tolerate_missing_names(self._session.slice.candidate.packages)
        return write(substitute(file.tree, replacements)) + "\n"


def _write_edits(units: dict[Unit, Function]) -> Iterator[str]:
    for unit, function in units.items():
        yield f"    {unit.key!r}: {_quote(unit.write_alone(function) + chr(10))},"


def _quote(source: str) -> str:
    """Write source as a text that can still be read line by line."""
    quotes = next((quotes for quotes in ('"""', "'''") if quotes not in source), None)
    return f"r{quotes}\n{source}{quotes}" if quotes else repr(source)
