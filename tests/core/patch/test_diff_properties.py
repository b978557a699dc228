"""Real git makes the diffs; patchgate must arrive at the tree that git had."""

import base64
import os
import quopri
import re
import subprocess

import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

from patchgate.core.errors import UsageError
from patchgate.core.patch.diff import read_patch
from patchgate.core.patch.diff.writer import write_patch
from patchgate.core.patch.tree import File, Tree

MODES = {"file": b"100644", "executable": b"100755", "link": b"120000"}


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        phases=[Phase.generate],  # Each example starts git, so shrinking one takes minutes.
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


@pytest.fixture(scope="module")
def git(tmp_path_factory):
    """Commits the trees in order on the branch `series`, then runs a git command."""
    folder = tmp_path_factory.mktemp("bare")
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def run(*words, stdin=None):
        command = ["git", "-C", folder, *words]
        return subprocess.run(command, input=stdin, env=env, check=True, capture_output=True).stdout

    def git(trees, *words):
        script = b"reset refs/heads/series\n"
        for tree in trees:
            script += b"commit refs/heads/series\ncommitter t <t@example.invalid> 1 +0000\n"
            script += b"data 7\nChange\ndeleteall\n"
            for path, file in tree.items():
                name = b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
                script += b'M %s inline "%s"\n' % (MODES[file.mode], name)
                script += b"data %d\n%s\n" % (len(file.data), file.data)
        run("fast-import", "--quiet", "--force", stdin=script)
        return run(*words)

    run("init", "--bare")
    return git


PLAIN_NAMES = ["a", "b", "src", "m.py", "two words", "naïve", "x b"]
ODD_NAMES = ['q"uote', "tab\there", "new\nline", "back\\slash", "caf\udce9", " pad ", "-"]
# Lines that look like a diff's own, a mail's or Markdown's.
ODD_LINES = [
    *(b"", b" ", b"same", b"same", b"x\r", b"\xff\xfe", b"- ", b"-", b"2.39.5", b"```", b"\x0c"),
    *(b"-- a/m.py", b"++ b/m.py", b"@@ -1 +1 @@", b"diff --git a/a b/a", b"\\ No newline"),
]
odd_text = st.builds(
    lambda lines, end: b"\n".join(lines) + end,
    st.lists(st.sampled_from(ODD_LINES), max_size=14),
    st.sampled_from([b"\n", b""]),
)
odd_files = st.one_of(
    st.builds(File, odd_text, st.sampled_from(["file", "file", "executable"])),
    st.builds(lambda data: File(bytes(range(256)) * 2 + data), st.binary(max_size=80)),
    st.builds(File, st.sampled_from([b"m.py", b"a/b"]), st.just("link")),
)


def paths(names):
    return st.lists(st.sampled_from(names), min_size=1, max_size=2).map("/".join)


def consistent(files):
    """Leaves out each file that stands where another needs a folder."""
    return Tree({p: f for p, f in files.items() if not any(q.startswith(f"{p}/") for q in files)})


@st.composite
def odd_histories(draw, length):
    names = paths(PLAIN_NAMES + ODD_NAMES)
    trees = [consistent(draw(st.dictionaries(names, odd_files, max_size=4)))]
    while len(trees) < length:
        files = draw(st.dictionaries(names, odd_files, max_size=2))
        for path, file in trees[-1].items():
            if file.mode != "link" and draw(st.booleans()):
                at = draw(st.integers(0, len(file.data)))
                file = File(file.data[:at] + draw(odd_text) + file.data[at + 3 :], file.mode)
            for target in draw(st.lists(st.just(path) | names, max_size=2)):
                files[target] = draw(st.just(file) | st.just(file) | odd_files)
        trees.append(consistent(files))
    assume(trees[0] != trees[-1])
    return trees


@st.composite
def source_edits(draw):
    """Text in which lines differ from each other, as code's do, so that a hunk has one place."""
    before, after = {}, {}
    for number, path in enumerate(draw(st.lists(paths(PLAIN_NAMES[2:]), min_size=1, max_size=3))):
        old = [b"    line %d.%d\n" % (number, n) for n in range(draw(st.integers(2, 30)))]
        old = [line + b"\n" * (n % 5 == 2) for n, line in enumerate(old)]
        new = list(old)
        for n in draw(st.sets(st.integers(0, len(old) - 1), min_size=1, max_size=4)):
            new[n] = draw(st.sampled_from([b"", b"    new\n", old[n] + b"added\n\n"]))
        fate = draw(st.sampled_from(["edited", "edited", "added", "deleted", "moved"]))
        if fate != "added":
            before[f"{path}.py"] = File(b"".join(old))
        if fate != "deleted":
            after[f"moved/{path}.py" if fate == "moved" else f"{path}.py"] = File(b"".join(new))
    return [Tree(before), Tree(after)]


def applied(base, data, **options):
    patch = read_patch("p.diff", data, base, **options)
    assert patch.defects == ()
    return base.with_changes(patch.changes), patch.repairs


@seeded(30)
@given(
    trees=odd_histories(2),
    options=st.lists(st.sampled_from(["-U1", "-M", "-C", "--find-copies-harder"])),
    setting=st.sampled_from(["core.quotePath=true", "core.quotePath=false"]),
)
def test_any_two_trees_diffed_by_git_give_the_second(git, trees, options, setting):
    diff = git(trees, "-c", setting, "diff", "--binary", *options, "series~", "series")
    no_context = git(trees, "-c", setting, "diff", "--binary", *options, "-U0", "series~", "series")

    assert applied(trees[0], diff) == (trees[1], ())
    assert applied(trees[0], no_context, always_repair=True) == (trees[1], ())


@seeded(20)
@given(trees=odd_histories(2))
def test_git_applies_the_patches_that_we_write(git, trees, tmp_path_factory):
    old, new = trees
    assume(old != new)
    file = tmp_path_factory.getbasetemp() / "written.diff"
    file.write_bytes(write_patch(old, old.changes_to(new)))

    git(trees, "read-tree", "series~")
    git(trees, "apply", "--cached", "--whitespace=nowarn", file)

    assert git(trees, "diff-index", "--cached", "series") == b""
    assert old.with_changes(read_patch("ours", file.read_bytes(), old).changes) == new


@seeded(15)
@given(trees=odd_histories(4))
def test_a_mailed_series_gives_the_last_tree(git, trees):
    mails = git(trees, "format-patch", "--stdout", "-C", "series~3..series")

    assert applied(trees[0], mails) == (trees[-1], ())
    assert applied(trees[0], mails, always_repair=True) == (trees[-1], ())


def hunk_headers(replace):
    pattern = rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@"
    return lambda diff: re.sub(pattern, lambda m: replace(*(int(n or 1) for n in m.groups())), diff)


def recounted(by):
    return hunk_headers(
        lambda a, b, c, d: b"@@ -%d,%d +%d,%d @@" % (a, max(b + by, 0), c, max(d + by, 0))
    )


def mailed(encoding, encode):
    headers = b"From: a@example.invalid\nSubject: [PATCH] x\nContent-Transfer-Encoding: %s\n\n"
    return lambda diff: headers % encoding + encode(b"Why.\n---\n" + diff + b"-- \n2.47.3\n")


def indented(diff, by):
    return b"".join(by + line for line in diff.splitlines(keepends=True))


DAMAGE = {
    "crlf": lambda diff: diff.replace(b"\n", b"\r\n"),
    "byte order mark": lambda diff: b"\xef\xbb\xbf" + diff,
    "utf-16": lambda diff: diff.decode().replace("\n", "\r\n").encode("utf-16"),
    "fence": lambda diff: b"Done:\n\n```diff\n" + diff + b"```\n\n- Tests pass.\n",
    "fence in a list": lambda diff: b"1. Apply\n" + indented(b"```\n" + diff + b"```\n", b"   "),
    "prose": lambda diff: b"Done:\n\n" + diff + b"\nWhat changed:\n- one thing\n- another\n",
    "quoted": lambda diff: indented(diff, b"> "),
    "trimmed": lambda diff: re.sub(rb"(?m)[ \t]+$", b"", diff).rstrip(),
    "wrong lines": hunk_headers(lambda a, b, c, d: b"@@ -%d,%d +%d,%d @@" % (a + 7, b, c + 7, d)),
    "counts too high": recounted(1),
    "counts too low": recounted(-2),
    "no numbers": hunk_headers(lambda *_: b"@@ ... @@"),
    "quoted-printable": mailed(b"quoted-printable", quopri.encodestring),
    "base64": mailed(b"base64", base64.encodebytes),
}


@pytest.mark.parametrize("damage", DAMAGE)
@seeded(6)
@given(trees=source_edits(), form=st.sampled_from(["git", "no prefix", "plain"]))
def test_each_damage_that_is_repaired_still_gives_the_second_tree(git, damage, trees, form):
    option = {"git": "--find-renames", "no prefix": "--no-prefix", "plain": "--no-renames"}[form]
    diff = git(trees, "diff", option, "series~", "series")
    if form == "plain" and all(file.data for file in trees[1].values()):
        diff = re.sub(rb"(?m)^(diff|index|new|deleted) .*\n", b"", diff)

    assert applied(trees[0], DAMAGE[damage](diff))[0] == trees[1]


FRAGMENTS = [
    *(b"diff --git a/m.py b/m.py", b"diff --git ", b"--- a/m.py", b"+++ b/m.py", b"--- ", b"+++ "),
    *(b"--- /dev/null", b"+++ /dev/null", b'+++ "b/\\377\\000"', b"+++ b/../x", b"+++ b/m.py/x"),
    *(b"@@ -1,2 +1,2 @@", b"@@ -0,0 +1 @@", b"@@ -9,0 +0,0 @@", b"@@", b" one", b"-two", b"+2"),
    *(b"", b"\\", b"-- ", b"```", b"  ```", b"rename from m.py", b"rename to n", b"copy from "),
    *(b"new file mode 120000", b"new mode 160000", b"deleted file mode 100644", b"index 0..1"),
    *(b"GIT binary patch", b"literal 0", b"delta 4", b"HcmV?d00001", b"Binary files differ"),
    *(b"From 0 Mon Sep 17 00:00:00 2001", b"Content-Type: multipart/mixed; boundary=x", b"--x"),
]
HEADERS = [b"", b"--- a/m.py\n+++ b/m.py\n", b"diff --git a/m.py b/m.py\n"]
near_diffs = st.builds(
    lambda header, lines: header + b"\n".join(lines),
    st.sampled_from(HEADERS),
    st.lists(st.sampled_from(FRAGMENTS) | st.sampled_from(FRAGMENTS) | st.binary(max_size=9)),
)


@seeded(150)
@given(data=st.binary() | near_diffs)
def test_arbitrary_bytes_are_applied_whole_or_refused(data):
    try:
        patch = read_patch("p.diff", data, Tree({"m.py": File(b"one\ntwo\n")}))
    except UsageError as error:
        assert error.slug in ("empty-patch", "not-a-patch", "patch-too-large")
    else:
        assert bool(patch.changes) != bool(patch.defects)
        assert not any({"", ".", ".."} & set(path.split("/")) for path in patch.changes)
