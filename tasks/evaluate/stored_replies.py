"""Keeps an eval's replies, so that a run that was cut short can be resumed."""

import threading
import time
from itertools import count
from pathlib import Path
from typing import Any

from patchgate.core.digest import digest_of
from patchgate.core.folders import cache_folder
from patchgate.core.models.base import Model
from patchgate.core.models.evidence import Gap
from patchgate.core.store import Store, StoreDamaged
from patchgate.core.store.runs import ID_LENGTH
from patchgate.tasks.evaluate.harness_files import list_imported_files, read_stamp
from patchgate.tasks.evaluate.plan import EvalPlan
from patchgate.tasks.evaluate.routes import Harness

MAX_AGE_SECONDS = 86_400
"""A model or service can be replaced behind its address, and nothing here would show it."""


class Answer(Model):
    """One scored run. It was scored before its text was redacted."""

    text: str = ""
    passed: bool = False
    failure: Gap | None = None
    """Why the arm gave no usable reply."""
    ending: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def tokens(self) -> int:
        """0 when not reported."""
        return (self.input_tokens or 0) + (self.output_tokens or 0)


class StoredReplies:
    """The stored replies of one eval. The next run resumes them, unless closed or out of date."""

    def __init__(self, store: Store, plan: EvalPlan, bytecode_folder: str) -> None:
        self._store, self._plan, self._bytecode_folder = store, plan, bytecode_folder
        self._known_imports: set[str] = set()
        self._recording_imports = threading.Lock()
        self.not_resumed_because: str | None = None
        setup = plan.route.digest_setup(own_folders={Path(store.url), cache_folder()})
        for number in count():
            self._folder = f"samples/{digest_of(plan.question, number)[:ID_LENGTH]}"
            if self._read("done"):
                continue
            if not store.objects.keys(f"{self._folder}/"):
                self._write("begun", {"setup": setup, "time": time.time()})
                return
            if not plan.fresh:
                self.not_resumed_because = self._reason_not_to_resume(setup)
                if not self.not_resumed_because:
                    return
            self.close()

    def get(self, name: str) -> Answer | None:
        record = self._read(name)
        return record and Answer.model_validate(record)

    def put(self, name: str, answer: Answer) -> None:
        self._record_imports()  # First, so that no stored reply lacks what it depends on.
        self._write(name, answer.model_dump())

    def close(self) -> None:
        self._write("done", True)

    def _reason_not_to_resume(self, setup: str | None) -> str | None:
        begun = self._read("begun")
        if not begun or time.time() - begun["time"] > MAX_AGE_SECONDS:
            return "it is more than a day old"
        if setup is None:
            return "the harness has too many files around it to tell whether one has changed"
        if setup != begun["setup"]:
            return "a file or variable that the replies may depend on has changed"
        if not isinstance(self._plan.route, Harness):
            return None
        records = self._store.objects.keys(f"{self._folder}/imports/")
        if not records:
            return "patchgate could not see which files the harness loads"
        for key in records:
            for path, stamp in self._read(f"imports/{Path(key).stem}").items():
                if read_stamp(path) != stamp:
                    return f"{Path(path).name}, which the harness imports, has changed"
        return None

    def _record_imports(self) -> None:
        with self._recording_imports:
            if new := set(list_imported_files(self._bytecode_folder)) - self._known_imports:
                stamps = {path: read_stamp(path) for path in new}
                self._write(f"imports/{digest_of(stamps)}", stamps)
                self._known_imports |= new

    def _read(self, name: str) -> Any:
        try:
            return self._store.get_record(f"{self._folder}/{name}.json")
        except StoreDamaged as error:
            raise StoreDamaged(error.slug, error.cause, "Run it again with --fresh.") from None

    def _write(self, name: str, value: object) -> None:
        self._store.put_record(f"{self._folder}/{name}.json", value)
