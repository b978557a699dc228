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
