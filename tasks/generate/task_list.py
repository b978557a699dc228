"""The tasks that an agent or a model is given."""

from pathlib import Path
from typing import ClassVar

from patchgate.core.errors import UsageError
from patchgate.core.user_files.mistakes import find_repeated
from patchgate.core.user_files.records import Record, read_records, read_text
from patchgate.core.user_files.typed_paths import normalize_path
from patchgate.tasks.generate.interface import CandidateOrder, Generator

PROSE = (".md", ".txt")
SHAPE = 'Write one object a line, {"id": "...", "prompt": "..."}, or one .md file for each task.'


class Author(Generator):
    """A generator that writes patches for a list of tasks."""

    writes: ClassVar[bool] = True

    tasks: str
    attempts: int = 1
    repair: int = 0

    def _orders_for(self, agent: str) -> list[CandidateOrder]:
        return [
            task.model_copy(
                update={
                    "name": f"{task.name}#{attempt}" if self.attempts > 1 else task.name,
                    "attempt": attempt,
                    "agent": agent,
                }
            )
            for task in read_tasks(Path(self.tasks))
            for attempt in range(1, self.attempts + 1)
        ]


def read_tasks(path: Path) -> list[CandidateOrder]:
    if path.is_dir() or path.suffix.lower() in PROSE:
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        records = [
            Record(file.name, {"id": file.stem, "prompt": read_text(file)})
            for file in files
            if file.suffix.lower() in PROSE and not file.name.startswith(".")
        ]
    else:
        records = read_records(read_text(path), "tasks", "id")
    tasks = [_parse_task(path, record) for record in records]
    if not tasks:
        raise _bad_tasks_error(path, "there is no task")
    if twice := find_repeated(task.name for task in tasks):
        raise _bad_tasks_error(path, f"two tasks have the id `{twice}`", "Rename one of them.")
    return tasks


def _parse_task(path: Path, record: Record) -> CandidateOrder:
    id, prompt = record.first("id", "instance_id"), record.first("prompt", "problem_statement")
    files = record.first("files") or []
    files = [files] if isinstance(files, str) else files
    if record.fault:
        raise _bad_tasks_error(path, f"{record.place} {record.fault}")
    if type(id) not in (str, int) or not str(id).strip():
        raise _bad_tasks_error(path, f"{record.place} has no `id`")
    if not isinstance(prompt, str) or not prompt.strip():
        raise _bad_tasks_error(path, f"{record.place} has no `prompt`")
    if not isinstance(files, list) or not all(isinstance(file, str) for file in files):
        raise _bad_tasks_error(
            path, f"{record.place} has `files` that are no paths", "Give a list of paths."
        )
    allow_declared = record.first("allow_declared", "allow-declared")
    if not isinstance(allow_declared, bool | None):
        cause = f"{record.place} has an `allow_declared` that is neither true nor false"
        raise _bad_tasks_error(path, cause, "Write true or false, without quotes.")
    return CandidateOrder(
        name=str(id).strip(),
        task=str(id).strip(),
        subject=prompt.strip(),
        files=[normalize_path(file) for file in files],
        allow_declared=allow_declared,
    )


def _bad_tasks_error(path: Path, cause: str, remedy: str = SHAPE) -> UsageError:
    return UsageError("bad-tasks", f"{path}: {cause}.", remedy)
