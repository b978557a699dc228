"""The gate's analysis on trees held in memory, with the guest's parser run in this process."""

import json
import textwrap
from functools import partial

import pytest

from patchgate.containers.guest import syntax
from patchgate.core.patch.tree import File, Tree
from patchgate.core.project.layout import Layout
from patchgate.tasks.analysis.syntax import parse_sources
from patchgate.tasks.analysis.testcode.changes import ChangedTests
from patchgate.tasks.analysis.testcode.modules import TestCode
from patchgate.tasks.gates.assertions.comparison import compare_tests

TESTS = "tests/test_shop.py"
SOURCE = """
class ShopError(ValueError): ...
class OutOfStock(ShopError): ...
class Cart: ...
def fee(total, rush=False): ...
def tags(item): ...
"""
HEADER = (
    "import contextlib, math, os, re, sys, time, unittest, pytest, shop\n"
    "from unittest import mock\n"
    "from shop import Cart, OutOfStock, ShopError, fee, tags\n"
)


def _files(files):
    """A lone string is the body of the one test module, which gets the usual imports."""
    if isinstance(files, str):
        files = {TESTS: files}
    texts = {p: t if t is None else textwrap.dedent(t).lstrip("\n") for p, t in files.items()}
    if texts.get(TESTS):
        texts[TESTS] = HEADER + texts[TESTS]
    return {path: None if text is None else File(text.encode()) for path, text in texts.items()}


def _read(request):
    return json.loads(json.dumps(syntax.parse(request.sources)))


@pytest.fixture
def read_changes():
    def read_changes(before, changes, read=_read):
        base = Tree({"shop.py": File(SOURCE.encode())}).with_changes(_files(before))
        candidate, parsed = base.with_changes(_files(changes)), {}
        parse = partial(parse_sources, read)
        trees = (base, candidate)
        old, new = (TestCode(tree, Layout(tree), parse, parsed, trees) for tree in trees)
        return ChangedTests(old, new, list(base.changes_to(candidate)))

    return read_changes


@pytest.fixture
def compare(read_changes):
    """The gate's evidence for a change."""
    return lambda *arguments, **options: compare_tests(read_changes(*arguments, **options))


@pytest.fixture
def kinds(compare):
    """The kinds of the findings for a change that the gate could read in full."""

    def kinds(before, changes):
        evidence = compare(before, changes)
        assert not evidence.gaps
        assert not evidence.not_judged
        return sorted({finding.kind for finding in evidence.findings})

    return kinds
