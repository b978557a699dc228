import ast

import pytest

from patchgate.tasks.analysis.inputs.programs import vary_program
from patchgate.tasks.analysis.inputs.series import Mixer


def test_every_variation_of_a_program_is_a_program():
    varied = list(Mixer(vary_program("\n    total = price(item)\n    print(total)\n")))

    assert "\ntotal = price(item.part)\nprint(total)\n" in varied
    assert "\nprint(total)\ntotal = price(item)\n" in varied
    assert "\ntotal = price()\nprint(total)\n" in varied
    assert "\ntotal = price(item,)\nprint(total)\n" in varied
    assert all(isinstance(ast.parse(source), ast.Module) for source in varied)


@pytest.mark.parametrize("text", ["word", "two words", "<a href='x'>", "f(\0)", "é = 1"])
def test_other_texts_are_left_alone(text):
    assert list(vary_program(text)) == []
