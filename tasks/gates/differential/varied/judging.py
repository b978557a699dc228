"""Finds the first thing that a variant's test code sees differently on the two sides."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.recipes import Node, Step
from patchgate.tasks.analysis.slice.project import looks_private
from patchgate.tasks.analysis.variants.code import list_names, name_callee
from patchgate.tasks.analysis.variants.watching import Site, is_general
from patchgate.tasks.analysis.witness.values import (
    ValuePath,
    find_mismatches,
    holds_digest,
    type_name_of,
)
from patchgate.tasks.gates.differential.comparing.new_members import NEW_MEMBER
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.varied.running import UNEDITED, Event, Variant, VariantRun

# A test reads messages and logs through these.
WORDING = {"caplog", "recwarn", "stderr", "err", "message", "msg", "exconly", "exception"}
EXCHANGED = ("Response", "Result")
"""Values whose type ends like this are compared as exchanges, which know their noise and notes."""


class Runs(NamedTuple):
    was: VariantRun
    now: VariantRun
    again: VariantRun
    """A second run of the base, which shows the noise."""


@dataclass(frozen=True)
class SiteDifference:
    site: Site
    old: Event | None
    new: Event | None
    """One of the two is None if only the other side raised an error."""
    path: ValuePath = ()
    note: str = ""
    is_amid_noise: bool = False

    @property
    def event(self) -> Event:
        """The error if there is one, and otherwise the base's value."""
        [first, *_] = sorted(filter(None, (self.old, self.new)), key=lambda one: not one.raises)
        return first

    @property
    def is_error(self) -> bool:
        return self.event.raises is not None


class EventJudge:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._tolerance = session.context.settings.differential.float_tolerance

    def list_differences(
        self, variant: Variant, runs: Runs, stop_at_crash: bool = True
    ) -> Iterator[SiteDifference]:
        """Yield them in order, until the sides are in states that cannot be compared."""
        was, now, again = (_group_by_statement(run) for run in runs)
        for statement in sorted({*was, *now}):
            yield from self._compare_values(
                variant, was[statement], now[statement], again[statement]
            )
            old, new, old_again = (_find_error(side[statement]) for side in (was, now, again))
            if stop_at_crash and _has_left_a_crash(old, new):
                return
            if old and new and new.is_in_test_code and variant.edit is not UNEDITED:
                return  # The edit broke the test's own code, which the base never got as far as.
            names = [error and error.raises for error in (old, new, old_again)]
            if len(set(names)) > 1:
                error = old or new
                site = error and variant.find_site(error.site)
                if (
                    site
                    and names[0] == names[2]
                    and self._is_public(site, *filter(None, (old, new)))
                ):
                    is_narrower = old and new and old.raises in new.ancestors
                    yield SiteDifference(site, old, new, note="narrower" if is_narrower else "")
                return

    def list_steady_events(self, runs: Runs) -> list[Event]:
        """Return the base's public results that are the same in every run, and so are evidence."""
        again = {(event.site, event.turn): event for event in runs.again.events}
        return [
            event
            for event in runs.was.events
            if (other := again.get((event.site, event.turn))) and self._has_public_entry(event)
            if event.deliberate or (event.value and () not in _find_noise(event, other))
        ]

    def _compare_values(
        self, variant: Variant, was: list[Event], now: list[Event], again: list[Event]
    ) -> Iterator[SiteDifference]:
        news, agains = ({(e.site, e.turn): e for e in side if e.value} for side in (now, again))
        for old in was:
            new, old_again = news.get((old.site, old.turn)), agains.get((old.site, old.turn))
            if not (old.value and new and old_again) or old.value == new.value:
                continue
            site = variant.find_site(old.site)
            if site is None or not self._is_public(site, old, new):
                continue
            noise, surface = _find_noise(old, old_again), self._session.surface
            for path, before, after in find_mismatches(old.value, new.value or "", self._tolerance):
                is_noise = any(path[: len(one)] == one[: len(path)] for one in noise)
                is_noise = is_noise or surface.is_timing(before, after)
                if is_noise or (self._tolerance and holds_digest(before)):
                    continue
                note = NEW_MEMBER if surface.new_members.explain(before, after) else ""
                note = "internal" if surface.is_dug_out(path, before, after) else note
                note = "version" if surface.is_version(before, after) else note
                is_prose = surface.prose.explains(before, after) or _is_stderr(site, path)
                if is_prose or _is_wording(variant, site):
                    note = "message"
                yield SiteDifference(site, old, new, path, note, bool(noise))

    def _is_public(self, site: Site, *events: Event) -> bool:
        attributes = (part.attr for part in ast.walk(site.node) if isinstance(part, ast.Attribute))
        return not any(map(looks_private, attributes)) and all(map(self._has_public_entry, events))

    def _has_public_entry(self, event: Event) -> bool:
        """A framework may call a private function, but a test that does so is not a user."""
        calls = ((Step("", "", Node("name", key)),) for key in event.entries)
        return not event.entries or any(map(self._session.catalog.is_public, calls))


def is_exchanged(difference: SiteDifference) -> bool:
    return type_name_of(difference.event.value or "").endswith(EXCHANGED)


def list_broken_rules(variant: Variant, runs: Runs) -> list[Site]:
    """Return the general assertions that hold on the base, and fail on the candidate."""
    failed_before = list_failed_checks(runs.was)
    failed = sorted(list_failed_checks(runs.now) - failed_before)
    sites = (variant.find_site(name) for name in failed if name in runs.was.checks)
    raised_before = any(event.raises and not event.is_failed_check for event in runs.was.events)
    return [site for site in sites if site and is_general(site.statement) and not raised_before]


def list_failed_checks(run: VariantRun) -> set[str]:
    return {event.site for event in run.events if event.is_failed_check}


def _group_by_statement(run: VariantRun) -> dict[int, list[Event]]:
    groups = defaultdict(list)
    for event in run.events:
        groups[event.statements].append(event)
    return groups


def _find_error(events: list[Event]) -> Event | None:
    return next((event for event in events if event.raises and not event.is_failed_check), None)


def _has_left_a_crash(old: Event | None, new: Event | None) -> bool:
    """Tell whether the base crashed, and the candidate does something else.

    A failed `assert` may be meant as a refusal, so only another error may replace it.
    """
    if not old or (new and new.raises == old.raises):
        return False
    return not old.deliberate or (old.raises == "AssertionError" and new is not None)


def _find_noise(event: Event, again: Event) -> list[ValuePath]:
    return [found.path for found in find_mismatches(event.value or "", again.value or "")]


def _is_stderr(site: Site, path: ValuePath) -> bool:
    """pytest's `readouterr` gives stdout and then stderr."""
    return name_callee(site.node) == "readouterr" and (1 in path or "err" in path)


def _is_wording(variant: Variant, site: Site) -> bool:
    """Tell whether the value is read from a caught error, a warning or a log."""
    caught = set(WORDING)
    for node in ast.walk(variant.code[site.unit]):
        match node:
            case ast.ExceptHandler(name=str(name)):
                caught.add(name)
            case ast.withitem(context_expr=manager, optional_vars=ast.Name(id=name)):
                if any(word in ast.unparse(manager).lower() for word in ("raises", "warn", "logs")):
                    caught.add(name)
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if list_names(value) & caught:
                caught.add(name)
    return bool(list_names(site.node) & caught)
