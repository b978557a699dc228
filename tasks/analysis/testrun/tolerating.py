"""Finds what in a project's pytest settings keeps its suite from running, and gets round it.

A project without a lock file meets newer tools than it was written for. Their deprecations are
errors where warnings are, and its options may belong to a plugin that is gone. Each obstacle is a
text, "KIND: WHAT", which the report shows as it is.
"""

import re
import shlex
from collections import Counter

from patchgate.containers.environment.needs.declared import get_lines
from patchgate.core.patch.tree import Tree
from patchgate.core.project.pytest_config import read_pytest_option, read_pytest_options
from patchgate.tasks.analysis.testrun.result import FAILING, TestRun

MAX_ATTEMPTS = 8
WARNING = "a warning that stops the base's tests"
OPTION = "an option that pytest refuses on the base"
FILTER = "a warning filter that pytest refuses on the base"
PLUGIN = "a pytest plugin that is missing on the base"

# A filter's message ends at a colon.
RAISED = re.compile(
    r"""(?:Deprecat\w*|Future|RemovedIn\w*|Pytest\w*)Warning: (['"`]?\w[^:\n]{0,79})"""
)
REFUSED_WORDS = re.compile(r"(?:unrecognized arguments|file or directory not found): (.+)")
REFUSED_FILTER = re.compile(r"while parsing the following warning configuration:\s+(.+)")
MISSING_PLUGIN = re.compile(r"Error importing plugin \"([\w.]+)\": No module named")


def find_obstacles(run: TestRun, tree: Tree) -> list[str]:
    """Return what stopped the tests from loading, or made most of them fail."""
    if run.outcomes:
        return [f"{WARNING}: {message}" for message in _find_fatal_warning(run)]
    options = read_pytest_option(tree, "addopts")
    refused = " ".join(REFUSED_WORDS.findall(run.output)).split()
    if "ERROR: Unknown config option" in run.output:
        refused += ["--strict-config", "--strict"]
    found = [f"{OPTION}: {word}" for word in options if word in refused]
    found += [f"{FILTER}: {line.strip()}" for line in REFUSED_FILTER.findall(run.output)[:1]]
    found += [f"{PLUGIN}: {name}" for name in MISSING_PLUGIN.findall(run.output) if name in options]
    return found or [f"{WARNING}: {text.strip()}" for text in RAISED.findall(run.output)[-1:]]


def make_options(tolerated: list[str], tree: Tree) -> list[str]:
    """Return the options that get pytest round the obstacles, and keep the tree's other rules."""
    options = make_warning_options(tolerated, tree)
    refused, plugins = _select(tolerated, OPTION), _select(tolerated, PLUGIN)
    if refused or plugins:
        kept: list[str] = []
        for word in read_pytest_option(tree, "addopts"):
            if word in plugins and kept[-1:] == ["-p"]:
                kept.pop()
            elif word not in refused:
                kept.append(word)
        options += ["-o", f"addopts={shlex.join(kept)}"]
    return options


def make_warning_options(tolerated: list[str], tree: Tree) -> list[str]:
    options = [f"-Wignore:{message}" for message in _select(tolerated, WARNING)]
    if refused := _select(tolerated, FILTER):
        filters = get_lines(read_pytest_options(tree), "filterwarnings")
        kept = "\n".join(line for line in filters if line not in refused)
        options += ["-o", f"filterwarnings={kept}"]
    return options


def _find_fatal_warning(run: TestRun) -> list[str]:
    """Return the start of its message, in a list of at most one."""
    if found := RAISED.search("\n".join(run.messages.get(path, "") for path in run.uncollected)):
        return [found[1].strip()]
    raised = (RAISED.search(run.messages.get(test, "")) for test in run.tests_that(FAILING))
    counts = Counter(found[1].strip() for found in raised if found)
    # A selection of one or two tests says too little about the suite.
    return [text for text, count in counts.most_common(1) if count > max(2, len(run.outcomes) / 2)]


def _select(tolerated: list[str], kind: str) -> list[str]:
    return [text.removeprefix(f"{kind}: ") for text in tolerated if text.startswith(f"{kind}: ")]
