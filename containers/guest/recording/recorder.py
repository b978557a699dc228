"""Records the calls that reach chosen functions, each with the calls around it."""

from __future__ import annotations

import json
import sys
import types
import weakref
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...protocol.replay import PROJECT_ROOT
from ..boundary.mocks import watch_mocks
from ..boundary.reads import watch_listings, watch_reads
from ..replay.callers import package_of
from ..replay.recipes import Recipe, Recipes, reference
from .functions import Function, arguments_of, list_defaulted
from .input_files import InputFiles, list_arguments, put_files_in
from .tracing import Tracer

MAX_STEPS = 400
MAX_CONTEXT = 14
MAX_PER_TEST = 40
MAX_SET_UP_STEPS = 2
MAX_LATER_USES = 4
MAX_STEPS_AHEAD = 30
MAX_BYTES = 16 << 20
"""The host needs ten times as much to hold it. A test that does not fit counts as unreplayable."""
# These keys of a step are the recorder's own. The others are the host's `RecordedStep`.
NOT_WRITTEN = ("reached", "work", "work_done", "uses", "has_other_inputs", "files")
FRAMEWORKS = (
    *("django", "rest_framework", "flask", "werkzeug", "starlette", "fastapi", "anyio"),
    *("click", "typer"),
)
HOLE: Recipe = ["hole", None, []]
PLAIN = {type(None), bool, int, float, complex, str, bytes, list, tuple, dict, set, frozenset}


def start(options: dict[str, Any]) -> Recorder:
    return Recorder(**options)


class Recorder(Tracer):
    """`targets` are the functions to reach. Calls to them from inside the project count too."""

    def __init__(self, root: str, modules: dict[str, str], targets: list[str]) -> None:
        super().__init__(root, modules)
        self._folder = root
        self._files = InputFiles(root)
        self._targets = set(targets)
        packages = {name.partition(".")[0] for name in modules.values()}
        self._recipes = Recipes(packages, self._find_origin)
        self._fresh_recipes = Recipes(packages)
        self._cases: dict[str, dict[str, Any]] = {}
        self._room = MAX_BYTES
        self._unreplayable: dict[str, set[str]] = {target: set() for target in targets}
        self._reset("")
        watch_reads(packages, self._note_read)
        watch_listings(packages, self._note_read)
        watch_mocks(packages, lambda *_: self._note_other_input())

    def _note_read(self, kind: str, name: str, _: types.FrameType) -> None:
        """The environment, a file and a folder's list of files are inputs with no recipe."""
        if kind != "file" or not name.endswith((".py", ".pyc", ".mo")):
            self._note_other_input()

    def _note_other_input(self) -> None:
        if self.current:
            self.current["has_other_inputs"] = True

    def _reset(self, test: str) -> None:
        self._test = test
        self._calls_seen = 0
        self._usual_inputs = _read_process_inputs()
        self._steps: list[dict[str, Any]] = []
        self._origins: dict[int, tuple[Any, Recipe]] = {}
        self._closures: dict[int, Recipe] = {}
        self._inner_calls: Counter[str] = Counter()

    def enter(self, test_id: str) -> None:
        self._reset(test_id)
        self.start_tracing()

    def leave(self) -> None:
        self.stop_tracing()
        kept: Counter[str] = Counter()
        for index, step in enumerate(self._steps):
            reached = [target for target in step["reached"] if kept[target] < MAX_PER_TEST]
            if not reached:
                continue
            steps = [*self._list_needed_steps(index), step]
            if self._keep([*steps, *self._list_later_uses(index, steps)], reached, direct=True):
                kept.update(reached)
        self._reset("")

    def finish(self) -> dict[str, Any]:
        unreplayable = {target: sorted(tests) for target, tests in self._unreplayable.items()}
        return {"cases": list(self._cases.values()), "unreplayable": unreplayable}

    def on_call_start(self, frame: types.FrameType, function: Function) -> Any:
        self._calls_seen += 1
        if self._calls_seen > MAX_STEPS:
            self.events_left = 0  # Nothing more of this test can be kept.
            return None
        step = self._write_step(frame, function, self._recipes, f"v{len(self._steps)}")
        if step is None:
            return None
        if function.member == "__init__" and function.role == "method":
            positional, extra, _ = arguments_of(frame)
            self._remember(positional[0][1] if positional else extra[0], step)
        step["has_other_inputs"] = _is_called_by_a_framework(frame) or (
            function.role not in ("function", "inner") and self._is_of_a_tests_class(frame)
        )
        step["has_other_inputs"] |= _read_process_inputs() != self._usual_inputs
        step["work"] = self.events_left
        self._steps.append(step)
        return step

    def _is_of_a_tests_class(self, frame: types.FrameType) -> bool:
        """A recipe puts the project's nearest class in the place of one that a test defines."""
        positional, extra, _ = arguments_of(frame)
        receiver = positional[0][1] if positional else extra[0]
        return not self._recipes.is_ours(receiver if isinstance(receiver, type) else type(receiver))

    def on_call_end(self, call: Any, frame: types.FrameType, value: Any, error: str | None) -> None:
        call["raised"] = error
        call["work_done"] = call["work"] - self.events_left
        call["gave_nothing"] = value is None and not call["made"]
        if value is not None and type(value) in (list, tuple):
            for index, item in enumerate(value[:8]):
                self._note_origin(item, ["item", index, [["variable", call["name"], []]]])
        elif not call["made"]:
            self._remember(value, call)

    def on_frame(self, frame: types.FrameType, function: Function, nested: bool) -> None:
        if function.key not in self._targets:
            return
        if self.current is None:
            self._unreplayable[function.key].add(self._test)
        else:
            self.current["reached"].add(function.key)
        wanted = nested and self._inner_calls[function.key] < MAX_PER_TEST // 4
        if wanted and function.role != "inner" and not self.is_resumed(frame):
            self._inner_calls[function.key] += 1
            step = self._write_step(frame, function, self._fresh_recipes, "v0")
            if step and step["whole"]:
                self._keep([step], [function.key], direct=False)

    def _remember(self, value: Any, step: dict[str, Any]) -> None:
        if self._note_origin(value, ["variable", step["name"], []]):
            made = self._recipes.nearest_class(type(value))
            step["made"] = made and made[1]

    def _note_origin(self, value: Any, recipe: Recipe) -> bool:
        """Remember how later steps can refer to this object. Tell whether they will need to."""
        if type(value) in PLAIN or id(value) in self._origins:
            return False
        if isinstance(value, types.FunctionType):
            self._closures[id(value.__code__)] = recipe
        elif not self._recipes.nearest_class(type(value)) and self._recipes.attempt(value):
            return False
        self._origins[id(value)] = (self._hold(value), recipe)
        return True

    def _hold(self, value: Any) -> Any:
        """Keep the object, so that its id stays its own, unless a test may wait for it to go."""
        has_fields = self._recipes.is_ours(type(value)) and type(value).__dictoffset__
        fields = object.__getattribute__(value, "__dict__").values() if has_fields else ()
        kinds = (type(one) for one in (value, *fields) if self._recipes.is_ours(type(one)))
        if not (type(value).__weakrefoffset__ and any(hasattr(kind, "__del__") for kind in kinds)):
            return value
        weakref.finalize(value, self._origins.pop, id(value), None)
        return None

    def _find_origin(self, value: Any) -> Recipe | None:
        if id(value) in self._origins:
            return self._origins[id(value)][1]
        if not self._recipes.is_ours(type(value)) or self._recipes.write_global(value):
            return None
        # A test may have taken the object out of one that is on record.
        queue = list(self._origins.values())[-4:]
        for holder, recipe in queue:
            if holder is value:
                return recipe
            if len(queue) < 300:
                queue += _parts(holder, recipe)
        return None

    def _write_step(
        self, frame: types.FrameType, function: Function, recipes: Recipes, name: str
    ) -> dict[str, Any] | None:
        positional, extra, keywords = arguments_of(frame)
        if function.role == "inner":
            callee, target = self._closures.get(id(frame.f_code)), ""
        elif function.role == "function":
            callee, target = reference(*function.key.split(":")), function.key
        else:
            receiver = positional.pop(0)[1] if positional else extra.pop(0)
            callee, target = _write_method(receiver, function, recipes)
        if callee is None:
            return None
        given = [[key, recipes.attempt(value) or HOLE] for key, value in positional]
        more = [recipes.attempt(value) or HOLE for value in extra]
        named = [[key, recipes.attempt(value) or HOLE] for key, value in keywords.items()]
        # A default with no recipe, such as a module, is there again if the argument is left out.
        holes = {key for key, recipe in (*given, *named) if recipe is HOLE}
        is_whole = HOLE not in more and (not holes or holes <= list_defaulted(frame, function))
        step = {
            "name": name,
            "target": target,
            "callee": callee,
            "role": function.role,
            "positional": given,
            "extra": more,
            "keywords": named,
            "keyword_only": list(keywords)[: frame.f_code.co_kwonlyargcount],
            "made": None,
            "raised": None,
            "gave_nothing": False,
            "reached": set(),
            "whole": is_whole,
        }
        step["files"] = self._files.read_named_files(step)
        return step

    def _list_needed_steps(self, index: int) -> list[dict[str, Any]]:
        """Return the earlier steps that made or used this one's objects, or set something up."""
        needed = _list_variables(self._steps[index])
        context: list[dict[str, Any]] = []
        setup_left = MAX_SET_UP_STEPS
        for step in reversed(self._steps[:index]):
            uses = _list_variables(step)
            sets_up = step["gave_nothing"] and not (uses or step["reached"] or step["raised"])
            sets_up = sets_up and step["whole"] and setup_left > 0
            touches = uses & needed and step["whole"] and len(context) < MAX_CONTEXT
            if step["name"] in needed or touches or sets_up:
                context.append(step)
                needed |= uses
                if sets_up:
                    setup_left -= 1
        return context[::-1]

    def _list_later_uses(self, index: int, so_far: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Return the steps that go on to use what this one built, with those that they need.

        What a changed constructor or factory does shows only when its result is put to work.
        """
        built = {self._steps[index]["name"]}
        known = {step["name"] for step in so_far}
        added: dict[str, dict[str, Any]] = {}
        by_name = {step["name"]: step for step in self._steps[: index + MAX_STEPS_AHEAD]}
        uses_left = MAX_LATER_USES
        for step in self._steps[index + 1 : index + MAX_STEPS_AHEAD]:
            if not built & _list_variables(step):
                continue
            if step["reached"]:
                break  # That step has a case of its own, which holds this one.
            group = [step]
            for one in group:
                names = _list_variables(one) - known - {other["name"] for other in group}
                group += [by_name[name] for name in sorted(names)]
            is_usable = all(one["whole"] and not one["has_other_inputs"] for one in group)
            if not is_usable or len(added) + len(group) > MAX_CONTEXT:
                continue
            added.update((one["name"], one) for one in group)
            known.update(added)
            built.add(step["name"])
            if not (uses_left := uses_left - 1):
                break
        return sorted(added.values(), key=lambda step: int(step["name"][1:]))

    def _keep(self, steps: list[dict[str, Any]], reached: list[str], direct: bool) -> bool:
        """Keep the steps as a case. Tell whether this test had not made that case before."""
        is_whole = all(step["whole"] and not step.get("has_other_inputs") for step in steps)
        if not is_whole or self._room <= 0:
            for target in reached:
                self._unreplayable[target].add(self._test)
        if self._room <= 0:
            return False
        paths = [source for step in steps for source in step["files"]]
        # A file of the project may need its neighbours, so the call is kept as it was made too.
        forms = [] if any(map(self._files.is_temporary, paths)) else [steps]
        forms += [[put_files_in(step) for step in steps]] if paths else []
        are_new = [self._add_case(form, reached, direct) for form in forms]
        return any(are_new)

    def _add_case(self, steps: list[dict[str, Any]], reached: list[str], direct: bool) -> bool:
        written = [{k: v for k, v in step.items() if k not in NOT_WRITTEN} for step in steps]
        case = {"steps": written, "reached": sorted(reached), "direct": direct}
        key = json.dumps(case)
        if self._folder in key:
            key = key.replace(self._folder, PROJECT_ROOT)
            case = json.loads(key)
        self._room -= 0 if key in self._cases else len(key)
        work = sum(step.get("work_done", 0) for step in steps)
        tests = self._cases.setdefault(key, {**case, "tests": [], "work": work})["tests"]
        if self._test in tests:
            return False
        tests.append(self._test)
        return True


def _read_process_inputs() -> tuple[object, ...]:
    """A test gives a command its arguments and its text by replacing these."""
    return repr(getattr(sys, "argv", None)), id(sys.stdin)


def _is_called_by_a_framework(frame: types.FrameType) -> bool:
    """The arguments of a view or a command are only a part of the request or the command line."""
    caller = frame.f_back
    return caller is not None and package_of(caller) in FRAMEWORKS


def _write_method(receiver: Any, function: Function, recipes: Recipes) -> tuple[Recipe | None, str]:
    """Return the recipe for a bound method, and its key under the receiver's own class."""
    owner = recipes.nearest_class(receiver if isinstance(receiver, type) else type(receiver))
    if owner is None:
        return None, ""
    if function.member in ("__init__", "__new__"):
        return owner, owner[1]
    target = f"{owner[1]}.{function.member}"
    if function.role == "classmethod":
        return reference(*target.split(":")), target
    holder = recipes.attempt(receiver)
    return holder and ["attribute", function.member, [holder]], target


def _parts(holder: Any, recipe: Recipe) -> Iterator[tuple[Any, Recipe]]:
    if type(holder) in (list, tuple):
        yield from ((item, ["item", index, [recipe]]) for index, item in enumerate(holder[:30]))
    elif type(holder) not in PLAIN:
        slots = [s for kind in type(holder).__mro__ for s in vars(kind).get("__slots__", ())]
        for name in (*getattr(holder, "__dict__", ()), *slots):
            if not name.startswith("_"):
                yield getattr(holder, name, None), ["attribute", name, [recipe]]


def _list_variables(step: dict[str, Any]) -> set[str]:
    if "uses" not in step:
        queue = [step["callee"], *list_arguments(step)]
        for recipe in queue:
            queue += recipe[2]
        step["uses"] = sorted({recipe[1] for recipe in queue if recipe[0] == "variable"})
    return set(step["uses"])
