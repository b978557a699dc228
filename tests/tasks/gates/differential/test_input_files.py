"""The search varies what is in the files that tests pass by their paths."""

import pytest

pytestmark = pytest.mark.xdist_group("differential-input-files")

SOURCE = """
    import ast
    from pathlib import Path

    def list_raised(filename: str) -> list[str]:
        with open(filename) as file:
            nodes = ast.walk(ast.parse(file.read()))
        return [ast.unparse(one.exc) for one in nodes if isinstance(one, ast.Raise) and one.exc]

    def total(paths: list[Path]) -> int:
        return sum(len(line) for path in paths for line in path.read_text().splitlines() if line)

    def tidy(filename: str) -> None:
        text = Path(filename).read_text()
        Path(filename).write_text(text.rstrip() + "\\n")

    def count_words(filename: str) -> int:
        return len(Path(filename).read_text().split())

    def count_notes(filename: str) -> int:
        return Path(filename).read_text().count("TODO")
"""
TESTS = """
    from pathlib import Path
    from unittest import mock

    import lint

    SAMPLES = Path(__file__).parent / "samples"

    def test_list_raised():
        assert lint.list_raised(str(SAMPLES / "raising.py")) == ["error"]

    def test_total(tmp_path):
        (path := tmp_path / "lines.txt").write_text("one\\ntwo\\n")
        assert lint.total([path]) == 6

    def test_tidy(tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        Path("setup.cfg").write_text("name = shop\\n\\n")
        lint.tidy("setup.cfg")
        assert Path("setup.cfg").read_text() == "name = shop\\n"

    def test_count_words(tmp_path):
        (path := tmp_path / "words.txt").write_text("one two")
        with mock.patch("os.open") as opened:
            assert lint.count_words(str(path)) == 2
        assert not opened.called

    def test_count_notes():
        assert lint.count_notes(str(SAMPLES / "raising.py")) == 0
"""
NEW_TEST = """
    from pathlib import Path

    import lint

    def test_notes_in_lower_case():
        assert lint.count_notes(str(Path(__file__).parent / "samples" / "notes.txt")) == 1
"""
FILES = {
    "lint.py": SOURCE,
    "setup.cfg": "[metadata]\n",
    "tests/test_lint.py": TESTS,
    "tests/samples/raising.py": "def fail(error):\n    raise error\n",
}
EDITS = {
    "lint.py": [
        ("ast.unparse(one.exc)", "one.exc.id"),
        ("len(line) for", "len(line.strip()) for"),
        ("text.rstrip()", "text.strip()"),
        ("len(Path(filename).read_text().split())", "len([*Path(filename).read_text().split()])"),
        ('.count("TODO")', '.upper().count("TODO")'),
    ],
    "tests/test_notes.py": NEW_TEST,
    "tests/samples/notes.txt": "todo: more\n",
}


@pytest.fixture(scope="module")
def judged(judge):
    return judge(FILES, EDITS, budget=600)


@pytest.mark.parametrize(
    ("name", "file", "kind"),
    [
        ("list_raised", "raising.py", "exception"),
        ("total", "lines.txt", "result"),
        ("tidy", "setup.cfg", "side-effect"),
    ],
)
def test_other_contents_show_the_change(judged, name, file, kind):
    finding = judged.findings(name)[0]

    assert finding.kind == kind
    assert f"write_file({file!r}, " in finding.witness.call


def test_a_harmless_edit_passes(judged):
    judged.assert_harmless("count_words")


def test_a_new_sample_declares_its_change(judged):
    judged.assert_harmless("count_notes")
    [finding] = judged.findings("count_notes", blocking=False)

    assert finding.declared_by == ["tests/test_notes.py::test_notes_in_lower_case"]


def test_the_scripts_show_it_and_leave_the_readers_files_alone(judged):
    judged.assert_scripts_tell_the_sides_apart()

    assert [(side / "setup.cfg").read_text() for side in judged.sides] == ["[metadata]\n"] * 2
    assert not any((side / "lines.txt").exists() for side in judged.sides)
