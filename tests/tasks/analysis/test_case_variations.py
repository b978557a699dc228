"""Each parameter gets its own turns at being varied, however late a test first passes it."""

from patchgate.tasks.analysis.inputs.case_variations import MAX_CASES_PER_PARAMETER, CaseVariations
from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.hints import Hints, Operation, Use
from patchgate.tasks.analysis.inputs.pool import Pool
from patchgate.tasks.analysis.inputs.recipes import Node, Step, keyword, literal, value_of
from patchgate.tasks.analysis.inputs.sequence_moves import Start
from patchgate.tasks.analysis.inputs.series import Mixer
from patchgate.tasks.analysis.inputs.values import Values
from patchgate.tasks.analysis.slice.project import Project


def make_variations(hints):
    catalog = Catalog({}, Project({}), ())
    return CaseVariations(catalog, Values(catalog, Pool([], catalog), {}, None, None), hints)


def make_start(**arguments):
    keywords = tuple(keyword(name, literal(value)) for name, value in arguments.items())
    return Start((Step("v", "lib:render", Node("name", "lib:render"), keywords),), 0, "")


def list_varied(variations, start):
    """Return the arguments of each variation, likeliest first."""
    steps = (one.case[0] for one in Mixer(variations.list_series(start, "group")))
    return [[value_of(argument).value for argument in step.arguments] for step in steps]


def test_a_parameter_that_only_a_late_call_passes_is_still_varied():
    variations = make_variations(Hints())
    for count in range(MAX_CASES_PER_PARAMETER):
        assert list_varied(variations, make_start(count=count))

    varied = list_varied(variations, make_start(count=77, title="Tea"))

    assert [77, ""] in varied
    assert {count for count, _ in varied} == {77}


def test_a_new_operation_on_a_value_is_tried_before_its_usual_variations():
    names = frozenset({"title"})
    formats = Use(Operation.FORMAT, names, weight=4, is_one_sided=True)
    variations = make_variations(Hints(uses=[formats], names=names))

    varied = list_varied(variations, make_start(title="Green tea"))

    assert varied[:2] == [["{}Green tea"], ["Green tea{}"]]
