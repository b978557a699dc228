"""Whether a project runs git, which the slim images lack."""

import re

from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout

RUNS_GIT = re.compile(
    rb"""[\[(]\s*["']git["']\s*[,\])]"""  # ["git", "log"] or which("git")
    rb"""|\(\s*f?["']git \w"""  # check_output("git log", shell=True)
    rb"|^[ \t]*(import git|from git(\.\w+)* import)\b",  # GitPython runs it too.
    re.MULTILINE,
)


def runs_git(tree: Tree) -> bool:
    """Whether its product or tests run git. No gate runs its release scripts or docs."""
    layout = Layout(tree)
    return any(
        RUNS_GIT.search(file.data)
        for path, file in tree.items()
        if path.endswith(".py") and (layout.is_test(path) or layout.is_product(path))
    )
