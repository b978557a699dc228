"""The files that a model is shown, since it cannot look for itself."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from patchgate.core.errors import UsageError
from patchgate.core.patch.tree import Tree
from patchgate.core.project.file_types import is_other_code
from patchgate.core.project.layout import Layout
from patchgate.core.text import backticks
from patchgate.core.user_files.mistakes import nearest

WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]{2,}")


def shown_files(tree: Tree, task: str, named: Sequence[str], characters: int) -> str:
    """The named files whole; with none named, those most like the task that fit."""
    for path in named:
        if path not in tree:
            match = nearest(path, tree)
            remedy = f"Did you mean {match}?" if match else "Give paths from the project's root."
            raise UsageError("bad-tasks", f"The task names {path}, which the base lacks.", remedy)
    chosen = list(named)
    for path in () if named else _most_like(task, tree):
        if len(tree[path].data) <= characters:
            chosen.append(path)
            characters -= len(tree[path].data)
    if not chosen:
        cause = "No file of the project fits into the prompt."
        raise UsageError("bad-tasks", cause, "Raise --model-context, or give the task `files`.")
    return "\n\n".join(fenced(path, tree.escaped_text(path)) for path in chosen)


def fenced(title: str, text: str) -> str:
    fence = backticks(text, 3)
    return f"{title}\n{fence}\n{text.removesuffix(chr(10))}\n{fence}"


def _most_like(task: str, tree: Tree) -> list[str]:
    layout, asked = Layout(tree), set(WORD.findall(task.lower()))
    shared = {
        path: asked.intersection(WORD.findall(f"{path} {tree.escaped_text(path)}".lower()))
        for path, file in tree.items()
        if file.data and file.mode != "link" and b"\0" not in file.data
    }
    code = {path for path in shared if layout.is_source(path) or is_other_code(path)}
    spread = Counter(word for words in shared.values() for word in words)

    def likeness(path: str) -> tuple[bool, float, bool]:
        # A word that few files hold says the most.
        score = sum(math.log(1 + len(shared) / spread[word]) for word in shared[path])
        return path in task, score * (1 + (path in code)), path in code

    return sorted((p for p in shared if shared[p] or p in code), key=likeness)[::-1]
