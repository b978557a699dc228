import codecs

import pytest

from patchgate.core.errors import CannotJudge, UsageError
from patchgate.core.patch.diff import read_patch
from patchgate.core.patch.tree import File, Tree

TEXT = "one\r\ntwo\r\nŁódź\r\n"
PATCH = "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-one\n+Łódź\n"


def text_of(path, data):
    return Tree({path: File(data)}).text(path)


def patched(data):
    return read_patch("a.patch", data, Tree({"a.txt": File(b"one\n")})).changes["a.txt"].data


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        codecs.BOM_UTF16_LE + TEXT.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    ],
)
def test_a_byte_order_mark_is_honoured(data):
    assert text_of("setup.cfg", data) == "one\ntwo\nŁódź\n"


@pytest.mark.parametrize(
    ("path", "data", "said"),
    [
        ("setup.cfg", TEXT.encode("cp1250"), "line 3 is not UTF-8"),
        ("setup.cfg", TEXT.replace("\n", "").encode("cp1250"), "line 3 is not UTF-8"),
        ("setup.cfg", TEXT.encode("utf-16")[:-1], "line 4 is not UTF-16"),
        ("setup.cfg", "one".encode("utf-16-le"), "line 1 is not UTF-8 text"),
        ("setup.cfg", TEXT.encode("utf-32"), "line 1 is not UTF-8 text"),
        ("a.py", TEXT.encode("cp1250"), "line 3 is not UTF-8"),
        ("a.py", TEXT.encode("utf-16"), "line 1 or 2 is not UTF-8"),
    ],
)
def test_any_other_encoding_is_refused_with_the_line(path, data, said):
    with pytest.raises(CannotJudge, match=f"{path} cannot be read: {said}.*\nSave the file"):
        text_of(path, data)


def test_python_source_is_read_by_its_coding_line():
    source = "# coding: cp1250\ncity = 'Łódź'\n"

    assert text_of("a.py", source.encode("cp1250")) == source


def test_a_patch_keeps_its_bytes_unless_it_is_marked_as_utf16():
    assert patched(PATCH.encode("cp1250")) == "Łódź\n".encode("cp1250")
    assert patched(codecs.BOM_UTF8 + PATCH.encode("cp1250")) == "Łódź\n".encode("cp1250")
    assert patched(PATCH.replace("\n", "\r\n").encode("utf-16")) == "Łódź\n".encode()


@pytest.mark.parametrize("data", [PATCH.encode("utf-16-le"), PATCH.encode("utf-16")[:-1]])
def test_a_patch_in_unmarked_or_damaged_utf16_is_refused(data):
    with pytest.raises(UsageError, match=r"UTF-16.*\n.*git diff --output"):
        patched(data)
