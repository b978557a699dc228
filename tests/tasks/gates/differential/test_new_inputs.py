"""A command that starts to take an option or an input is not blamed for every bad use of it."""

from textwrap import dedent

import pytest

SOURCE = """
    import sys

    import click

    @click.command()
    @click.option("--copies", type=int, default=1)
    def label(copies):
        size = 60 // copies
        click.echo(f"{size} each")
"""
TESTS = """
    from click.testing import CliRunner
    from labels import label

    def test_label():
        assert CliRunner().invoke(label, ["--copies", "2"]).output == "30 each\\n"
"""
FILES = {"requirements.txt": "click\n", "labels.py": SOURCE, "test_labels.py": TESTS}
READS_STDIN = """unit = sys.stdin.read() or "each"
    if not unit.isalpha():
        raise click.UsageError("Give a unit.")
    click.echo(f"{size} {unit}")"""


@pytest.mark.long
def test_an_old_crash_is_no_fault_of_the_option_that_now_lets_it_be_reached(judge):
    new_test = TESTS.replace('"2"]', '"2", "--short"]').replace("30 each", "30")
    edits = [
        ("def label(copies)", '@click.option("--short", is_flag=True)\ndef label(copies, short)'),
        ("60 // copies", "60 // copies if short else 60 // copies"),
        ('f"{size} each"', 'size if short else f"{size} each"'),
    ]

    judged = judge(FILES, {"labels.py": edits, "test_short.py": new_test})

    assert judged.report.blockers == []
    assert {finding.kind for finding in judged.gate.findings} == {"new-option", "exit-status"}


@pytest.mark.long
def test_a_bad_value_of_an_input_that_the_base_ignored_is_a_note_that_shows_it(judge):
    new_test = TESTS.replace('"2"])', '"2"], input="mm")').replace("30 each", "30 mm")
    edits = [('click.echo(f"{size} each")', READS_STDIN)]

    judged = judge(FILES, {"labels.py": edits, "test_unit.py": new_test})

    assert judged.report.blockers == []
    [note] = [finding for finding in judged.gate.findings if finding.kind == "new-input"]
    assert "input=" in note.message


def test_a_new_refusal_of_an_input_that_the_base_heeded_still_blocks(judge):
    new_test = TESTS.replace('"2"])', '"2"], input="mm")').replace("30 each", "30 mm")
    stricter = READS_STDIN.replace("isalpha():", "isalpha() or copies == 7:")

    judged = judge(
        FILES, {"labels.py": [('click.echo(f"{size} each")', stricter)], "test_unit.py": new_test}
    )

    assert any("--copies 7" in finding.message for finding in judged.report.blockers)


PROGRAM = """
    import argparse

    def main(argv):
        parser = argparse.ArgumentParser()
        parser.add_argument("--preview", action="store_true")
        parser.add_argument("names", nargs="*")
        given = parser.parse_args(argv)
        ending = "?" if given.preview else "."
        for name in given.names:
            with open(name) as file:
                print(file.read() + ending)
        return 0
"""
PROGRAM_TEST = """
    from show import main

    def test_show(tmp_path, capsys):
        (file := tmp_path / "a.txt").write_text("a")
        assert main([str(file), "--preview"]) == 0
        assert capsys.readouterr().out == "a?\\n"
"""


def judge_new_flag(judge, *more_edits):
    edits = [
        ("    given =", '    parser.add_argument("--plain", action="store_true")\n    given ='),
        ('ending = "?"', 'ending = "" if given.plain else "?"'),
        *more_edits,
    ]
    new_test = PROGRAM_TEST.replace("--preview", "--plain").replace("a?", "a")
    files = {"show.py": PROGRAM, "test_show.py": PROGRAM_TEST}
    return judge(files, {"show.py": edits, "test_plain.py": new_test}, budget=1500)


@pytest.mark.long
def test_a_new_flag_is_declared_by_a_test_whose_file_is_gone_in_replay(judge):
    judged = judge_new_flag(judge)

    assert judged.report.blockers == []
    assert {"abbreviation", "exception"} <= {finding.kind for finding in judged.gate.findings}


@pytest.mark.long
def test_a_new_flag_does_not_excuse_the_loss_of_an_old_one(judge):
    judged = judge_new_flag(judge, ('"--preview",', '"--peek", dest="preview",'))

    assert any(one.now == "raises SystemExit(2)" for one in judged.report.witnesses)


@pytest.mark.long
def test_an_option_that_is_split_into_two_longer_ones_is_no_abbreviation(judge):
    split = ('"--preview",', '"--preview-a", "--preview-b", dest="preview",')
    twice = ("    given =", '    parser.add_argument("--preview-c")\n    given =')

    judged = judge({"show.py": PROGRAM, "test_show.py": PROGRAM_TEST}, {"show.py": [split, twice]})

    assert judged.gate.status == "block"
    notes = [one for one in judged.gate.findings if one.kind == "abbreviation"]
    assert not [one for one in notes if "'--preview'" in one.message]


@pytest.mark.long
def test_an_old_crash_is_no_fault_of_the_new_choice_that_lets_it_be_reached(judge):
    unit = (
        '@click.option("--unit", type=click.Choice(["mm"]), default="mm")\ndef label(copies, unit)'
    )
    source = dedent(SOURCE).replace("def label(copies)", unit).replace("each", "{unit}")
    old_test = TESTS.replace("30 each", "30 mm")
    new_test = TESTS.replace('"2"]', '"2", "--unit", "cm"]').replace("30 each", "3 cm")
    edits = [('["mm"]', '["mm", "cm"]'), ("60 //", '(6 if unit == "cm" else 60) //')]
    files = FILES | {"labels.py": source, "test_labels.py": old_test}

    judged = judge(files, {"labels.py": edits, "test_unit.py": new_test})

    assert judged.report.blockers == []
    assert {finding.kind for finding in judged.gate.findings} == {"new-option", "exit-status"}


@pytest.mark.parametrize(
    ("edit", "blocks"), [(("< 0.01", "< 0.16"), False), (("500ms", "50ms"), True)]
)
def test_a_measured_time_is_noise_but_a_printed_setting_is_not(judge, edit, blocks):
    source = """
        import click, time

        @click.command()
        def work():
            start = time.process_time()
            while time.process_time() - start < 0.01:
                pass
            click.echo(f"timeout=500ms, done in {time.process_time() - start:.1f}s")
    """
    test = "import click.testing, job\ndef test_it(): click.testing.CliRunner().invoke(job.work)"

    judged = judge(FILES | {"job.py": source, "test_job.py": test}, {"job.py": [edit]}, budget=30)

    assert bool(judged.report.blockers) == blocks


@pytest.mark.long
def test_a_value_that_both_sides_refuse_excuses_no_other_command(judge):
    new_test = TESTS.replace("30 each", "30 apiece")
    new_test += '        assert CliRunner().invoke(label, ["--copies", "x"]).exit_code == 2\n'
    new_test += '        assert CliRunner().invoke(label, ["--copies", "3"]).exit_code == 0\n'
    edits = [("each", "apiece"), ("60 // copies", "60 // copies if copies > 1 else {}[copies]")]

    judged = judge(FILES | {"test_labels.py": ""}, {"labels.py": edits, "test_new.py": new_test})

    assert any("KeyError" in finding.message for finding in judged.report.blockers)


def test_what_a_command_prints_is_part_of_the_fix_for_its_crash(judge):
    source = """
        import click

        @click.command()
        @click.argument("row")
        @click.argument("column", type=int)
        def pick(row, column):
            click.echo(row.split(",")[column])
    """
    test = "from click.testing import CliRunner\nfrom rows import pick\n"
    test += "def test_it(): assert CliRunner().invoke(pick, ['a{}b', '1']).output == 'b\\n'"
    files = FILES | {"rows.py": source, "test_comma.py": test.format(",")}
    fix = ("row.split", 'row.replace(";", ",").split')

    judged = judge(files, {"rows.py": [fix], "test_semicolon.py": test.format(";")}, budget=900)

    assert judged.report.blockers == []
    assert ("output", "declared") in [(one.kind, one.intent) for one in judged.gate.findings]
