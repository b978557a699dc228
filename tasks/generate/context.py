"""The files that a model is shown, since it cannot look for itself."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from patchgate.core.errors import UsageError
from patchgate.core.patch.tree import Tree
from patchgate.core.project.file_types import is_other_code
from patchgate.core.project.layout import Layout
from patchgate.core.text import make_fence
from patchgate.core.user_files.mistakes import find_nearest

WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]{2,}")
CODE_WEIGHT = 2
"""A task is more likely to be about code than about prose or data with the same words."""


def format_files_for_prompt(tree: Tree, task: str, named: Sequence[str], characters: int) -> str:
    """Return the named files whole, or else those most like the task that fit the limit."""
    for path in named:
        if path not in tree:
            match = find_nearest(path, tree)
            remedy = f"Did you mean {match}?" if match else "Give paths from the project's root."
            raise UsageError("bad-tasks", f"The task names {path}, which the base lacks.", remedy)
    chosen = list(named)
    for path in () if named else _rank_by_likeness(task, tree):
        if len(tree[path].data) <= characters:
            chosen.append(path)
            characters -= len(tree[path].data)
    if not chosen:
        cause = "No file of the project fits into the prompt."
        raise UsageError("bad-tasks", cause, "Raise --model-context, or give the task `files`.")
    return "\n\n".join(format_fenced(path, tree.escaped_text(path)) for path in chosen)


def format_fenced(title: str, text: str) -> str:
    fence = make_fence(text, 3)
    return f"{title}\n{fence}\n{text.removesuffix(chr(10))}\n{fence}"


def _rank_by_likeness(task: str, tree: Tree) -> list[str]:
    layout, asked = Layout(tree), set(WORD.findall(task.lower()))
    shared = {
        path: asked.intersection(WORD.findall(f"{path} {tree.escaped_text(path)}".lower()))
        for path, file in tree.items()
        if file.data and file.mode != "link" and b"\0" not in file.data
    }
    code = {path for path in shared if layout.is_source(path) or is_other_code(path)}
    files_per_word = Counter(word for words in shared.values() for word in words)

    def rate_likeness(path: str) -> tuple[bool, float, bool]:
        # A word that few files hold says the most.
        score = sum(math.log(1 + len(shared) / files_per_word[word]) for word in shared[path])
        if path in code:
            score *= CODE_WEIGHT
        return path in task, score, path in code

    return sorted((p for p in shared if shared[p] or p in code), key=rate_likeness)[::-1]
