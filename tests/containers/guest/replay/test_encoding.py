import copy
import itertools
import json
import unittest

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from patchgate.containers.guest.replay.encoding import CYCLE, UNSEEN, Encoder
from patchgate.containers.guest.replay.recipes import Recipes
from patchgate.containers.guest.replay.runner import lookup
from patchgate.tasks.analysis.inputs.recipes import parse_recipe
from patchgate.tasks.analysis.inputs.source import write_expression
from patchgate.tasks.analysis.witness.values import fields_of, find_mismatches

scalars = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=5), st.binary(max_size=5)
)
keys = st.integers() | st.text(max_size=3)
values = st.recursive(
    scalars | st.dates() | st.timedeltas() | st.datetimes() | st.decimals(allow_nan=False),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.lists(inner, max_size=3).map(tuple),
        st.dictionaries(keys, inner, max_size=3),
        st.sets(keys, max_size=3),
    ),
    max_leaves=8,
)


def encode(value, **options):
    encoder = Encoder([__name__.partition(".")[0]])
    return json.loads(json.dumps(encoder.encode(value, **options)))


def differ(was, now, **options):
    return any(find_mismatches(encode(was, **options), encode(now, **options)))


def spelled(value):
    """An independent account of type and structure."""
    if isinstance(value, dict):
        return [(repr(key), spelled(item)) for key, item in value.items()], dict
    if isinstance(value, list | tuple):
        return [*map(spelled, value)], type(value)
    return (sorted(map(repr, value)), set) if isinstance(value, set) else repr(value)


@seed(0)
@settings(database=None, deadline=None, max_examples=300)
@given(values, values)
def test_values_differ_exactly_when_their_types_or_structure_do(was, now):
    assert not differ(was, copy.deepcopy(was))
    assert differ(was, now) == (spelled(was) != spelled(now))


@seed(0)
@settings(database=None, deadline=None)
@given(st.lists(keys, unique=True), st.randoms(use_true_random=False))
def test_the_order_of_a_set_is_ignored(members, random):
    assert not differ(set(members), set(random.sample(members, len(members))))


@seed(0)
@settings(database=None, deadline=None, max_examples=200)
@given(values.filter(lambda value: "fold=1" not in repr(value)))
def test_a_recipe_makes_the_value_again(value):
    node = parse_recipe(json.loads(json.dumps(Recipes(()).attempt(value))))
    source = write_expression(node, lambda name: f"lookup({name.value!r})")

    assert spelled(eval(source, {"lookup": lookup})) == spelled(value)


def test_equal_values_of_other_types_differ():
    for was, now in [(1, True), (1, 1.0), (0.0, -0.0), ([1], (1,)), ({1: 0, 2: 0}, {2: 0, 1: 0})]:
        assert differ(was, now)


class Liar:
    def __init__(self, **fields):
        vars(self).update(fields)

    def __eq__(self, other):
        raise AssertionError("compared through __eq__")

    def __repr__(self):
        raise AssertionError("compared through __repr__")


def test_objects_are_compared_by_their_public_fields():
    assert differ(Liar(size=1), Liar(size=2))
    assert differ(Liar(size=1), Liar())
    assert not differ(Liar(size=1, _cache=1), Liar(size=1, _cache=2))
    assert not differ(Liar(size=1), Liar(size=1, added=2))


def test_iterators_are_drained_whatever_their_type():
    assert not differ((n for n in [1, 2]), map(int, "12"), drain=True)
    assert differ(iter([1, 2]), iter([1, 3]), drain=True)


def test_a_difference_at_the_end_of_a_long_value_shows():
    assert differ([0] * 5000 + [1], [0] * 5000 + [2])
    assert differ("a" * 50_000 + "b", "a" * 50_000 + "c")


def test_cycles_and_endless_iterators_end():
    loop = []
    loop.append(loop)

    assert encode(loop) == ["sequence", "list", ["<cycle>"]]
    assert encode(iter(int, 1), drain=True)[2][-1] == UNSEEN


def test_an_endless_generator_is_followed_far_only_at_first():
    encoder = Encoder([])
    taken = []
    for _ in range(4):
        encoder.forget_draining()
        encoder.encode((n for n in itertools.count()), drain=True)
        taken.append(encoder.items_drained)

    assert taken == [10_000, 10_000, 500, 500]


def test_cycles_and_shared_parts_past_the_limits_end():
    loop, shared = [], []
    loop += [loop, loop]
    for _ in range(200):
        shared = [shared, shared]

    assert not differ([*range(300), loop], [*range(300), loop])
    assert not differ(shared, shared)


class Folder:
    def __init__(self, depth=0):
        self.depth = depth

    @property
    def parent(self):
        return Folder(self.depth + 1)

    @property
    def root(self):
        return Folder(100)


def test_properties_that_make_new_objects_are_followed_only_two_deep():
    grandparent = fields_of(fields_of(encode(Folder(), active=True))["parent"])["parent"]

    assert fields_of(grandparent) == {"depth": "2", "parent": UNSEEN, "root": UNSEEN}


def test_endless_properties_do_not_hide_the_parts_after_them():
    was, now = (encode([Folder(), {"size": size}], active=True) for size in (1, 2))

    assert [(one.was, one.now) for one in find_mismatches(was, now)] == [("1", "2")]


def test_a_packages_own_test_case_stands_for_the_class_that_it_offers():
    offered = type("Case", (unittest.TestCase,), {"__module__": "shop.testing"})
    own = type("Orders", (offered,), {"__module__": "shop.tests.orders", "test_one": None})

    assert [*map(Recipes(["shop"]).is_ours, (offered, own))] == [True, False]


def test_a_plain_attribute_is_shown_before_one_that_leads_back_to_its_object():
    was = ["object", "Style", {"plain": ["object", "Style", {}], "bold": "True"}]
    now = ["object", "Style", {"plain": CYCLE, "bold": "None"}]

    assert [one.path for one in find_mismatches(was, now)] == [("bold",), ("plain",)]
