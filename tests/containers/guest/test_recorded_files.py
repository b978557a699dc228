"""The recorder reads only the plain, small files that are a test's own input."""

import fcntl
import os
import subprocess
import sys

import pytest

from patchgate.containers.guest.recording.input_files import InputFiles


@pytest.fixture
def read_names(tmp_path, monkeypatch):
    root = tmp_path / "project"
    for name in ("a/c.ini", "b/c.ini", "plain.txt", ".env", "../outside.txt"):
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
    "path", ["../outside.txt", "link.txt", "above/outside.txt", "pipe.txt", ".env"]
)
def test_any_other_is_left_alone(read_names, path):
    assert read_names(path) == []


def test_two_files_of_one_name_stay_paths(read_names):
    assert read_names("a/c.ini", "b/c.ini", "plain.txt") == ["plain.txt"]


def test_reading_a_file_keeps_the_lock_and_the_position_of_the_test(read_names):
    take_lock = "import fcntl; fcntl.lockf(open('plain.txt', 'a'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    with open("plain.txt", "r+b", buffering=0) as file:
        fcntl.lockf(file, fcntl.LOCK_EX)

        assert read_names("plain.txt") == ["plain.txt"]

        other = subprocess.run([sys.executable, "-c", take_lock], capture_output=True, check=False)
        assert b"BlockingIOError" in other.stderr
        assert file.read() == b"text"
