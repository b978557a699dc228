"""A generated input must not grow until the host spends its time on writing it out."""

from itertools import islice
from random import Random
from types import SimpleNamespace

import pytest

from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.constants import Constants
from patchgate.tasks.analysis.inputs.pool import Pool
from patchgate.tasks.analysis.inputs.recipes import Node, Step, literal
from patchgate.tasks.analysis.inputs.sequence_moves import Start
from patchgate.tasks.analysis.inputs.steering import Steering
from patchgate.tasks.analysis.inputs.values import Values

TOO_MANY = 20_000


def listed(*parts):
    return Node("list", None, parts)


def nodes_in(value):
    return sum(1 for _ in islice(value.walk(), TOO_MANY))


@pytest.fixture
def search():
    catalog, constants = Catalog({}, SimpleNamespace(packages=set()), []), Constants([], [])
    values = Values(catalog, Pool([], catalog), {}, constants, Random(0))
    return SimpleNamespace(values=values, steering=Steering(catalog, values, constants))


@pytest.mark.parametrize("depth", [4, 8])
def test_mutations_one_after_another_do_not_multiply_a_nested_value(search, depth):
    nested = literal(1)
    for _ in range(depth):
        nested = listed(nested)
    mutate = search.values.mutate

    sizes = [nodes_in(mutate(mutate(mutate(mutate(nested))))) for _ in range(300)]

    assert 100 < max(sizes) < TOO_MANY


@pytest.mark.parametrize(("row", "lengths"), [(1, {500, 501}), (1000, set())])
def test_a_list_is_stretched_to_a_compared_length_only_if_it_stays_small(search, row, lengths):
    table = listed(listed(*[literal("x")] * row), listed(*[literal("y")] * row), listed())
    case = (Step("v0", "m:f", Node("name", "m:f"), (table,)),)

    planned = search.steering.plan_equal_sides(Start(case, 0, ""), 3, 500)

    tried = [steps[0].arguments[0] for steps in planned]
    assert {len(value.parts) for value in tried} == lengths
