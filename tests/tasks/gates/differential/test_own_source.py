"""A command that reads its own source sees the patch's text, which is no change of behaviour."""

SOURCE = """
    import click

    @click.command()
    @click.argument("name", required=False)
    def count(name):
        with open(name or __file__) as file:
            click.echo(len(file.readlines()))
"""
TESTS = """
    from click.testing import CliRunner
    from counter import count

    def test_file(tmp_path):
        (file := tmp_path / "a.txt").write_text("a\\nb\\n")
        assert CliRunner().invoke(count, [str(file)]).output == "2\\n"

    def test_itself():
        assert int(CliRunner().invoke(count, []).output) > 0
"""
FILES = {"requirements.txt": "click\n", "counter.py": SOURCE, "test_counter.py": TESTS}


def test_a_rewrite_of_a_command_that_counts_its_own_lines_passes(judge):
    edit = ("click.echo(len(file.readlines()))", "lines = list(file)\n    click.echo(len(lines))")

    judged = judge(FILES, {"counter.py": [edit]})

    assert [blocker.message for blocker in judged.report.blockers] == []
    assert judged.gate.status == "pass"


def test_its_answer_for_another_file_is_still_compared(judge):
    edit = ("file.readlines()", "file.readlines() + ['']")

    [witness] = judge(FILES, {"counter.py": [edit]}).report.witnesses

    assert (witness.was, witness.now) == (r"prints '2\n'", r"prints '3\n'")


def test_a_file_that_the_patch_adds_for_its_tests_is_no_change_of_behaviour(judge):
    source = """
        import os

        def check(path):
            return "fine" if os.path.exists(path) else "missing"
    """
    test = """
        import os, lib

        def test_{name}():
            assert lib.check(os.path.abspath("tests/{name}.txt")) == "fine"
    """
    files = {"lib.py": source, "tests/old.txt": "", "tests/test_old.py": test.format(name="old")}
    edits = {"tests/new.txt": "new", "tests/test_new.py": test.format(name="new")}
    edits["lib.py"] = [('"fine" if os', '"missing" if not os'), ('else "missing"', 'else "fine"')]

    assert judge(files, edits, budget=200).gate.status == "pass"
