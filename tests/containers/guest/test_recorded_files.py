"""The recorder reads only the plain, small files that are a test's own input."""

import os

import pytest

from patchgate.containers.guest.recording.input_files import InputFiles


@pytest.fixture
def read_names(tmp_path, monkeypatch):
    root = tmp_path / "project"
    for name in ("a/c.ini", "b/c.ini", "plain.txt", ".env", "app.lock", "../outside.txt"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("text")
    (root / "link.txt").symlink_to("../outside.txt")
    (root / "above").symlink_to("..")
    os.mkfifo(root / "pipe.txt")
    monkeypatch.chdir(root)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))

    def read_names(*paths):
        given = [["literal", repr(path), []] for path in paths]
        step = {"extra": given, "positional": [], "keywords": []}
        return [name for _, name, _ in InputFiles(str(root)).read_named_files(step).values()]

    return read_names


def test_a_plain_file_is_read(read_names):
    assert read_names("a/../plain.txt", "b/c.ini") == ["plain.txt", "c.ini"]


@pytest.mark.parametrize(
    "path", ["../outside.txt", "link.txt", "above/outside.txt", "pipe.txt", ".env", "app.lock"]
)
def test_any_other_is_left_alone(read_names, path):
    assert read_names(path) == []


def test_two_files_of_one_name_stay_paths(read_names):
    assert read_names("a/c.ini", "b/c.ini", "plain.txt") == ["plain.txt"]
