"""Recognises the code that a project keeps beside its product: benchmarks, scripts and examples.

A name is only a hint, since an application may well have a package called `tools`. So such code
counts as the product whenever the product, its tests or its packaging name it.
"""

import re
from collections.abc import Callable

from patchgate.core.patch.tree import Tree

NEVER_SHIPPED = {
    *("docs", "doc", "examples", "benchmarks", ".patchgate", ".github"),
    *("typing_tests", "type_tests", "typesafety", "typecheck", "mypy_tests"),
}
"""Tests may well import these. They are the product only if they are a package that it uses."""
SELDOM_SHIPPED = re.compile(
    r"(bench(mark(ing)?)?|perf(ormance)?|profiling|scripts?|tools|utils?|dev(tools)?|example|samples"
    r"|demos?|maintenance|scratch|tmp|notebooks|ci|devscripts|changelog\.d|requirements|assets)/"
    r"|(scratch|tmp|repro(duce)?|bench(mark)?s?|debug|release|toxfile|fabfile|dodo)(_\w+)?\.py"
    r"|(prep|prepare|make|create|cut)_release\.py"
    r"|(examples?|demos?)(_\w+)?\.py"
    r"|(\w+_|run)tests\.py"
)
PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg", "Dockerfile", "Procfile")
INSTALLS_CODE = rb"(?:packages|modules|scripts|include|entry.points|CMD|ENTRYPOINT|web|worker)"


def is_unshipped(tree: Tree, prefix: str, top: str, is_test: Callable[[str], bool]) -> bool:
    """`top` is a folder, ending in a slash, or a file, of the project that lies at `prefix`."""
    name, inside = top.removesuffix("/").removesuffix(".py"), prefix + top
    is_package = f"{inside}__init__.py" in tree
    if name.replace("-", "_") in NEVER_SHIPPED and top.endswith("/"):
        if not is_package:
            return True
    elif is_package or not SELDOM_SHIPPED.fullmatch(top):
        return False
    others = [path for path in tree if path.endswith(".py") and not path.startswith(inside)]
    product = [path for path in others if not is_test(path) and not path.endswith("setup.py")]
    if not product:
        return False
    word = re.escape(name).encode()
    if is_package:
        # An application names its packages in its settings too.
        used = re.compile(rb"""^\s*(from|import) %s\b|["']%s(\.[\w.]+)?["']""" % (word, word), re.M)
        return not any(used.search(tree[path].data) for path in product)
    used = re.compile(rb"^\s*(from|import) %s\b" % word, re.MULTILINE)
    # A test may put the folder on its path, or run a script in it. `/dev/null` lies elsewhere.
    tested = re.compile(rb"""(?<!["'\s>=]/(?=dev/|tmp\b))\b%s["'/]""" % word)
    read = re.compile(rb"""["'](\./)?%s/\w""" % word)
    packaged = re.compile(rb"%s\W+[^\n]*\b%s(\.py|[/.:])" % (INSTALLS_CODE, word))
    return not (
        any(used.search(tree[path].data) for path in others)
        or any(read.search(tree[path].data) for path in product)
        or any(tested.search(tree[path].data) for path in others if is_test(path))
        or any(
            packaged.search(tree[prefix + file].data) for file in PACKAGING if prefix + file in tree
        )
    )
