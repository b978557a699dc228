"""Runs one case, a short sequence of calls, and encodes all that a caller could notice."""

from __future__ import annotations

import functools
import importlib
import os
import tempfile
import time
import types
from typing import Any

from .abilities import Abilities
from .conditions import FixedConditions
from .effects import Listeners, describe_error, empty_folder
from .encoding import BRIEF, Encoder
from .feedback import Feedback
from .finishing import UNFINISHED, close_event_loop, finished
from .guard import Guard
from .input_files import write_file
from .raised import end_process
from .written import ProcessSettings, contents_of, modes_of, places_in

IMMUTABLE = {int, float, complex, str, bytes, bool, type(None)}


class Overrun(BaseException):
    """Raised inside a call that has used up its time."""


@functools.cache
def lookup(target: str) -> Any:
    """Return what a key such as `shop.cart:Cart.add` names, importing its module if need be."""
    module, _, name = target.partition(":")
    return functools.reduce(getattr, filter(None, name.split(".")), importlib.import_module(module))


@functools.lru_cache(maxsize=4096)
def _compile(source: str) -> types.CodeType:
    return compile(source, "<case>", "eval")


def _pack(*arguments: Any, **keywords: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    return arguments, keywords


class Runner:
    """Make it in the process that will run the cases: the guard stays for good."""

    def __init__(
        self,
        root: str,
        encoder: Encoder,
        feedback: Feedback,
        conditions: FixedConditions,
        listeners: Listeners,
    ) -> None:
        self._root = root + os.sep
        self._encoder = encoder
        self._feedback = feedback
        self._conditions = conditions
        self._folder = os.getcwd()
        self._guard = Guard(self._folder)
        self._listeners = listeners
        self._abilities = Abilities(listeners.packages)
        self._settings = ProcessSettings()
        self._settings_changed = False
        os._exit = end_process
        # This is the source of temporary files' names, which must be the same on both sides.
        self._temporary_names: Any = tempfile._get_candidate_names()  # pyright: ignore
        self.steps: list[dict[str, Any]] = []
        self.seconds_on_abilities = 0.0
        """They are tried once for each shape of object, so this says nothing of the next case."""

    def run(self, case: list[list[Any]]) -> None:
        """Fill `steps`, which keeps the finished ones if the case is cut short. Then call `tidy`.

        Each step's keys are the fields of the host's `Outcome`, which explains them.
        """
        # The host's source names the project's code as `_ref("shop.cart:Cart")`.
        names: dict[str, Any] = {"_ref": self._lookup, "_pack": _pack, "__name__": "__main__"}
        names["write_file"] = write_file
        self._listeners.printed.install()
        for number, (name, callee, arguments) in enumerate(case):
            self._begin(number)
            if self._guard.wrote or number == 0:
                self._temporary_names.rng.seed(number)
            outcome, results = self._call(names, name, callee, arguments)
            self._finish(outcome, results)
            if "failed_before_call" in outcome or (name and name not in names):
                break
        else:
            self._look_at_what_is_left(names, case)
        if close_event_loop():
            self._forget_what_was_done()

    def tidy(self) -> None:
        """Undo what the case did to the process and its folder."""
        self.steps, self.seconds_on_abilities = [], 0.0
        if self._settings_changed or self._guard.changed_process:
            self._settings.restore()
            self._settings_changed = self._guard.changed_process = False
        if self._guard.wrote:
            self._guard.active = False
            empty_folder(self._folder)
            self._guard.active, self._guard.wrote = True, False

    def _begin(self, number: int) -> None:
        self._conditions.start_step(number)
        self._listeners.listen()
        self._encoder.forget_draining()

    def _lookup(self, target: str) -> Any:
        # Looking up a bare module stands for importing it, which the worker has done already.
        if target.endswith(":"):
            self._listeners.repeat_import(target[:-1])
        return lookup(target)

    def _call(
        self, names: dict[str, Any], name: str, callee: str, given: str
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the call's outcome, and under the key "" its result if no later step needs it."""
        encode = self._encoder.encode
        try:
            # The arguments are built first, so that an error in them is not taken for the call's.
            function, (arguments, keywords) = eval(_compile(f"{callee}, _pack({given})"), names)
        except Exception as error:
            return {"failed_before_call": True, **self._describe_raised(error)}, {}
        watched = {
            str(key): value
            for key, value in (*enumerate(arguments), *keywords.items())
            if type(value) not in IMMUTABLE
        }
        outcome: dict[str, Any] = {}
        results = {}
        try:
            value = function(*arguments, **keywords)
            if isinstance(value, UNFINISHED):
                outcome["awaited"] = True
                value = finished(value)
            # A value that later steps use is left as it is, and looked at after them.
            is_kept = bool(name)
            drain = not (is_kept or isinstance(function, type))
            outcome["value"] = encode(value, active=not is_kept, drain=drain)
            if name:
                names[name] = value
            elif type(value) not in IMMUTABLE:
                results[""] = value
            if late_error := self._encoder.error_while_draining:
                outcome.update(self._describe_raised(late_error))
                del outcome["raises"]  # The value's last item says so.
        except (Overrun, MemoryError):
            raise
        except BaseException as error:
            outcome.update(self._describe_raised(error))
            if outcome["deliberate"]:
                results[""] = error
        if watched:
            # What the call left in an iterator that it was given is part of its outcome. But
            # looking uses the iterator up, so not if a later step may still need it.
            is_done = "value" in outcome and not name
            kept = [id(value) for value in names.values()]
            outcome["arguments"] = {
                key: encode(value, drain=is_done and id(value) not in kept)
                for key, value in watched.items()
            }
        return outcome, results

    def _look_at_what_is_left(self, names: dict[str, Any], case: list[list[Any]]) -> None:
        kept = [name for name, _, _ in case if name]
        if kept:
            self._begin(len(case))
            # The project's own iterators are objects first, and may be slow and endless.
            drains = {name: not self._encoder.is_ours(type(names[name])) for name in kept}
            after = {
                name: self._encoder.encode(names[name], active=True, drain=drains[name])
                for name in kept
            }
            self._finish({"objects": after}, {name: names[name] for name in kept})

    def _describe_raised(self, error: BaseException) -> dict[str, Any]:
        self._listeners.logged.note_exit(error)
        return describe_error(error, self._root, self._encoder)

    def _finish(self, outcome: dict[str, Any], results: dict[str, Any]) -> None:
        outcome.update(self._listeners.report())
        outcome.update(self._collect_side_effects())
        if self._encoder.items_drained >= BRIEF.drained:
            outcome["drained"] = self._encoder.items_drained
            outcome["undrained"] = self._encoder.left_undrained
        if self._conditions.were_used():
            outcome["used_clock_or_chance"] = True
        outcome["hits"] = self._feedback.take_hits()
        if results:
            outcome.update(self._try_abilities(results))
        # Last, since time can run out at any line, and half a step is of no use to the host.
        self.steps.append(outcome)

    def _collect_side_effects(self) -> dict[str, Any]:
        effects: dict[str, Any] = {}
        if self._guard.attempts:
            effects["attempts"] = [*map(self._encoder.mask, self._guard.attempts)]
            self._guard.attempts.clear()
        if self._guard.wrote:
            places = places_in(self._folder)
            contents = contents_of(places, self._listeners.logged.files)
            effects["files"] = self._encoder.encode(contents)
            effects["modes"] = modes_of(places)
        if changes := self._settings.changes(only_umask=not self._guard.changed_process):
            self._settings_changed = True
            effects["process"] = {key: self._encoder.text(text) for key, text in changes.items()}
        if self._conditions.slept:
            effects["slept"] = float(self._conditions.slept)
        return effects

    def _try_abilities(self, results: dict[str, Any]) -> dict[str, Any]:
        started = time.process_time()
        tried = {name: self._abilities.of(value) for name, value in results.items()}
        self.seconds_on_abilities += time.process_time() - started
        if not any(tried.values()):
            return {}
        # What the project's code did while it was copied is not part of any call's outcome.
        self._forget_what_was_done()
        return {"abilities": tried}

    def _forget_what_was_done(self) -> None:
        self._listeners.printed.take()
        self._guard.attempts.clear()
        self._feedback.take_hits()
