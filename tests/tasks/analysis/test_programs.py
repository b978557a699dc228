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


def test_a_deeply_nested_value_is_kept_as_it_is():
    value = "a" + ".b" * 400

    assert f"x = other = {value}" in list(Mixer(vary_program(f"x = {value}")))


def test_a_class_gets_other_forms_of_its_fields_and_further_members():
    varied = list(Mixer(vary_program("class Pair:\n    left: int = 1\n")))

    assert "class Pair:\n    left = other = 1\n" in varied
    assert "class Pair:\n    left, other = 1, None\n" in varied
    assert any(
        source.startswith("class Pair:\n    left: int = 1\n    @property") for source in varied
    )


@pytest.mark.parametrize(
    "text", ["word", "two words", "<a href='x'>", "f(\0)", "é = 1", '{"a": [1]}']
)
def test_other_texts_are_left_alone(text):
    assert list(vary_program(text)) == []
