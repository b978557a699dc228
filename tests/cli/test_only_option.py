import click
import pytest

from patchgate.cli.options import only_option


@pytest.mark.parametrize(
    ("words", "variable"),
    [(["--only", "suite", "--only", "ownership"], ""), ([], "suite, ownership")],
)
def test_every_gate_that_is_named_counts(monkeypatch, words, variable):
    monkeypatch.setenv("PATCHGATE_ONLY", variable)
    command = click.command("check")(only_option(lambda only: only))

    assert command.main(words, standalone_mode=False) == ["suite", "ownership"]
