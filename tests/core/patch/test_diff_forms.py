"""Patch files as they arrive, what is repaired in them, and what is not."""

import base64
import subprocess
import zlib

import pytest

from patchgate.core.errors import UsageError
from patchgate.core.patch.diff import read_patch
from patchgate.core.patch.tree import File, Tree

FEES = b"def fee(total):\n    if total > 50:\n        return 0\n\n    return 5\n"
FIXED = FEES.replace(b">", b">=")
HEADER = b"--- a/shop/fees.py\n+++ b/shop/fees.py\n"
BODY = b" def fee(total):\n-    if total > 50:\n+    if total >= 50:\n         return 0\n"
HUNK = b"@@ -1,3 +1,3 @@\n" + BODY
DIFF = HEADER + HUNK


def read(data, files=None, subfolder="", **options):
    files = {"shop/fees.py": FEES} if files is None else files
    base = Tree({p: f if isinstance(f, File) else File(f) for p, f in files.items()})
    return read_patch("fix.diff", data, base, subfolder, **options)


def contents(patch):
    assert patch.defects == ()
    return {path: file and file.data for path, file in patch.changes.items()}


def refusal(patch):
    assert patch.changes == {}
    (defect,) = patch.defects
    return defect


def creation(path, mode=b"100644", text=b"hello"):
    header = b"diff --git a/%s b/%s\nnew file mode %s\n" % (path, path, mode)
    return header + b"--- /dev/null\n+++ b/%s\n@@ -0,0 +1 @@\n+%s\n\\ No newline\n" % (path, text)


@pytest.mark.parametrize(
    ("data", "repair"),
    [
        (DIFF.replace(b"\n", b"\r\n"), "CRLF"),
        (DIFF.replace(b"\n", b"\r"), "CR line ends"),
        (b"\xef\xbb\xbf" + DIFF, "byte order mark"),
        (DIFF.decode().encode("utf-16"), "UTF-16"),
        (b"Here:\n```diff\n" + DIFF + b"```\n- It works.\n", "text around"),
        (b"Cause: a typo\nFix: below\n" + DIFF, "text around"),
        (DIFF + b"\n- Moves the boundary.\n", "text after a hunk"),
        (HEADER + b"@@ -40,3 +40,3 @@\n" + BODY, "line number"),
        (HEADER + b"@@ -1,1 +1,1 @@\n" + BODY, "counts"),
        (HEADER + b"@@\n" + BODY, "line number"),
        (HEADER + BODY, "line number"),
        (b"--- shop/fees.py\n+++ shop/fees.py\n" + HUNK, "prefixes"),
        (DIFF.replace(b" def", b"def"), "leading space"),
        (DIFF.replace(b"(total):", b"(total):  "), "trailing whitespace"),
        (b"".join(b"\x1b[1m%s\x1b[m\n" % line for line in DIFF.splitlines()), "colours"),
    ],
)
def test_a_repair_is_made_and_named(data, repair):
    patch = read(data)

    assert contents(patch) == {"shop/fees.py": FIXED}
    assert any(repair in sentence for sentence in patch.repairs)


@pytest.mark.parametrize(
    "header",
    [
        HEADER,
        b"diff --git a/shop/fees.py b/shop/fees.py\n\n" + HEADER + b"\n",
        b"diff --git i/shop/fees.py w/shop/fees.py\n--- i/shop/fees.py\n+++ w/shop/fees.py\n",
        b"--- shop/fees.py.orig\t2026-01-02 03:04:05\n+++ shop/fees.py\t2026-01-02 03:04:06\n",
        b"--- old/shop/fees.py  2026-01-02 03:04:05 +0100\n+++ newer/shop/fees.py\n",
        b"--- /tmp/before/shop/fees.py\n+++ ./shop/fees.py\n",
        b"--- a\\shop\\fees.py\n+++ b\\shop\\fees.py\n",
        b"--- a/shop/fees.py\n+++ a/shop/fees.py\n",
    ],
)
def test_headers_from_other_tools_name_the_same_file(header):
    assert contents(read(header + HUNK)) == {"shop/fees.py": FIXED}


def test_recursive_diff_creates_and_deletes(repo):
    repo.write({"old/kept": "1\n", "old/gone": "x\n", "new/kept": "2\n", "new/sub/made": "y\n"})
    diff = subprocess.run(["diff", "-ruN", "old", "new"], cwd=repo.path, capture_output=True)

    patch = read(diff.stdout, {"kept": b"1\n", "gone": b"x\n"})

    assert contents(patch) == {"kept": b"2\n", "gone": None, "sub/made": b"y\n"}
    assert patch.repairs == ()


@pytest.mark.parametrize(
    "command", [["format-patch", "--attach", "--stdout"], ["show", "--stat", "-p"]]
)
def test_a_commit_as_an_attachment_or_as_shown(repo, command):
    repo.commit({"shop/fees.py": FEES})
    repo.commit({"shop/fees.py": FIXED})

    assert contents(read(repo.git(*command, "-1").encode())) == {"shop/fees.py": FIXED}


@pytest.mark.parametrize("data", [DIFF, DIFF.replace(b"\n", b"\r\n")])
def test_a_crlf_file_keeps_its_line_ends(data):
    patch = read(data, {"shop/fees.py": FEES.replace(b"\n", b"\r\n")})

    assert contents(patch) == {"shop/fees.py": FIXED.replace(b"\n", b"\r\n")}


@pytest.mark.parametrize("blank", [b"+\n", b"\n"])
def test_a_repair_does_not_shorten_a_new_file_to_its_wrong_count(blank):
    diff = b"--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+one\n" + blank + b"+three\n"

    patch = read(diff)

    assert contents(patch) == {"new.py": b"one\n\nthree\n"}


def test_a_folder_named_like_a_prefix_survives_a_diff_without_prefixes():
    diff = b"--- b/x\n+++ b/x\n@@ -1 +1 @@\n-1\n+2\n--- /dev/null\n+++ b/y\n@@ -0,0 +1 @@\n+3\n"

    assert contents(read(diff, {"b/x": b"1\n", "x": b"1\n"})) == {"b/x": b"2\n", "b/y": b"3\n"}


def test_a_line_number_chooses_between_equal_places_and_nothing_else_does():
    files = {"shop/fees.py": FEES + FEES}

    numbered = read(HEADER + b"@@ -6,3 +6,3 @@\n" + BODY, files)
    misnumbered = read(HEADER + b"@@ -5,3 +5,3 @@\n" + BODY, files)

    assert contents(numbered) == {"shop/fees.py": FEES + FIXED}
    assert "at lines 1 and 6" in refusal(misnumbered).message


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (DIFF + b"@@ -5 +5 @@\n-    return 6\n+    return 7\n", "'    return 6' at line 5"),
        (creation(b"fine") + DIFF.replace(b"> 50", b"> 60"), "at line 2, as hunk 1 expects"),
        (DIFF.replace(b"-    if", b"-  if"), "does not have"),
        (DIFF + b"-    return 9\n+    return 8\n", "does not have"),
        (HEADER + b"@@\n" + BODY + b"stale\n-    return 5\n", "does not have"),
        (DIFF + DIFF, "already has the change"),
        (DIFF + HUNK, "two hunks that change the same place"),
        (HEADER + b"@@\n+import os\n", "no context"),
        (HEADER + HUNK.partition(b"+    if")[0], "cut off"),
        (HEADER + b"@@ -1,3 +1,5 @@\n" + BODY.partition(b">= 50")[0], "cut off"),
        (b"```diff\n" + HEADER + b"@@ -1,5 +1,6 @@\n" + BODY, "cut off"),
        (HEADER, "no hunks"),
        (b"```\n" + DIFF + b"```\nThen:\n```\n@@ -5 +5 @@\n-a\n+b\n```\n", "no file header"),
        (DIFF.replace(b"fees.py", b"gone.py"), "is not in the base"),
        (DIFF.replace(b"b/shop/fees.py", b"b/shop/costs.py"), "no `rename from`"),
        (creation(b"shop/fees.py"), "already exists"),
        (creation(b"shop"), "is a folder"),
        (creation(b"shop/fees.py/x"), "needs a folder"),
        (b"--- a/shop/fees.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-def fee(total):\n", "more in it"),
        (b"diff --git a/i b/i\nnew file mode 100644\nBinary files a and b differ\n", "--binary"),
    ],
)
def test_what_has_no_one_reading_applies_not_at_all(data, says):
    defect = refusal(read(data))

    assert defect.kind == "does-not-apply"
    assert says in defect.message


@pytest.mark.parametrize(
    ("data", "meant"),
    [
        (b"--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+1\n+2\n", {"new.py": b"1\n2\n"}),
        (b"--- /dev/null\n+++ shop/new.py\n@@ -0,0 +1 @@\n+1\n", {"shop/new.py": b"1\n"}),
        (b"--- /dev/null\r\n+++ b/new.py\r\n@@ -0,0 +1 @@\r\n+1\r\n", {"new.py": b"1\n"}),
    ],
    ids=["low count", "no prefix", "crlf"],
)
def test_a_patch_that_git_would_misread_is_repaired_and_the_report_says_so(data, meant):
    patch = read(data)

    assert contents(patch) == meant
    assert patch.repairs[-1].startswith("plain `git apply` would make another change")


@pytest.mark.parametrize("always_repair", [False, True])
def test_a_moved_submodule_becomes_a_pointer(always_repair):
    old, new = b"1" * 40, b"2" * 40
    diff = b"diff --git a/lib b/lib\nindex 1111111..2222222 160000\n--- a/lib\n+++ b/lib\n"
    diff += b"@@ -1 +1 @@\n-Subproject commit %s\n+Subproject commit %s\n" % (old, new)

    patch = read(diff, {"lib/x.py": b""}, always_repair=always_repair)

    pointer = b"Subproject commit %s\n" % new
    assert contents(patch) == {"lib/x.py": None, "lib/.submodule-commit": pointer}


def test_a_short_patch_that_unpacks_to_too_much_is_refused():
    copies = [b"diff --git a/x b/%d\ncopy from x\ncopy to %d\n" % (n, n) for n in range(200)]
    # The delta's header says that it turns a file of one byte into one of 2**28.
    packed = zlib.compress(b"\x01\x80\x80\x80\x80\x01")
    line = bytes([ord("A") + len(packed) - 1]) + base64.b85encode(packed, pad=True)
    delta = b"diff --git a/x b/x\nGIT binary patch\ndelta 6\n%s\n\n" % line

    for data in (b"".join(copies), delta):
        with pytest.raises(UsageError, match="128 MB"):
            read(data, {"x": bytes(2**20)})


def test_the_order_of_a_header_s_lines_does_not_get_round_the_size_limit():
    header = b"diff --git a/x b/%d\n--- a/x\n+++ b/%d\ncopy from x\ncopy to %d\n"
    copies = b"".join(header % (n, n, n) for n in range(200))
    binary = b"diff --git a/x b/x\n--- a/x\n+++ b/x\nGIT binary patch\nliteral 999999999\n"

    for data in (copies, binary):
        with pytest.raises(UsageError) as raised:
            read(data, {"x": bytes(2**20)})
        assert raised.value.slug == "patch-too-large"


def test_a_binary_patch_applies_only_to_the_file_it_was_made_from(repo):
    repo.commit({"logo": b"\0old"})
    repo.write({"logo": b"\0new"})
    diff = repo.git("diff", "--binary").encode()

    assert contents(read(diff, {"logo": b"\0old"})) == {"logo": b"\0new"}
    assert "not the file" in refusal(read(diff, {"logo": b"\0odd"})).message
    assert (
        "damaged"
        in refusal(read(diff.replace(b"literal 4", b"literal 3"), {"logo": b"\0old"})).message
    )


@pytest.mark.parametrize(
    "data",
    [
        creation(b"../outside"),
        creation(b"shop/../../outside"),
        creation(b"/outside"),
        creation(b".git/config"),
        creation(b"shop/.GIT/config"),
        creation(b"GIT~1/config"),
        creation(b"elsewhere/new"),
        creation(b"door", b"120000", b"..") + creation(b"door/x"),
        b"--- a/elsewhere/old\n+++ b/elsewhere/old\n@@ -1 +1 @@\n-a\n+b\n",
        b"--- a/shop/fees.py\n+++ ../shop/fees.py\n" + HUNK,
        b"diff --git a/shop/fees.py b/../x\nrename from shop/fees.py\nrename to ../x\n",
        b"diff --git a/../x b/x\ncopy from ../x\ncopy to x\n",
    ],
)
def test_no_path_leaves_the_project(data):
    patch = read(data, {"shop/fees.py": FEES, "elsewhere": File(b"../other", "link")})

    assert patch.changes == {}
    assert {defect.kind for defect in patch.defects} == {"leaves-repository"}


def test_names_that_only_resemble_a_way_out_are_fine():
    patch = read(creation(b".gitignore") + creation(b"a..b/.github"))

    assert list(contents(patch)) == [".gitignore", "a..b/.github"]


def test_paths_may_start_at_the_repository_or_at_the_subfolder():
    from_root = DIFF.replace(b"/shop/", b"/shop/shop/")

    assert contents(read(DIFF, subfolder="shop/")) == {"shop/fees.py": FIXED}
    assert contents(read(from_root, subfolder="shop/")) == {"shop/fees.py": FIXED}
    assert refusal(read(from_root + creation(b"ci.yml"), subfolder="shop/")).path == "../ci.yml"


@pytest.mark.parametrize(
    ("data", "slug"),
    [
        (b"", "empty-patch"),
        (b"\xef\xbb\xbf \r\n", "empty-patch"),
        (HEADER + b"@@ -1 +1 @@\n def fee(total):\n", "empty-patch"),
        (b"I could not find the bug.\n", "not-a-patch"),
        (HUNK, "not-a-patch"),
    ],
)
def test_nothing_to_judge_is_a_usage_error(data, slug):
    with pytest.raises(UsageError) as raised:
        read(data)

    assert raised.value.slug == slug


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: b"x" * (32 * 2**20 + 1), "over 32 MB"),
        (lambda: b"\n" * 1_000_001, "1,000,000 lines"),
        (lambda: b"diff --cc x\n" * 20_001, "20,000 files"),
        (lambda: creation(b"d/" * 64 + b"x"), "64 levels"),
        (lambda: creation(b"n" * 256), "a name over 255"),
        (
            lambda: (
                b"diff --git a/x b/x\nnew file mode 100644\nGIT binary patch\nliteral 999999999\n"
            ),
            "128 MB",
        ),
    ],
)
def test_past_a_limit_comes_a_refusal(make, says):
    with pytest.raises(UsageError, match=says) as raised:
        read(make())

    assert raised.value.slug == "patch-too-large"


def test_the_search_for_misplaced_hunks_is_bounded():
    hunk = b"@@\n" + b" a\n b\n" * 2000 + b"-b\n"

    with pytest.raises(UsageError, match="steps"):
        read(b"--- a/x\n+++ b/x\n" + hunk, {"x": b"a\nb\n" * 30_000})
