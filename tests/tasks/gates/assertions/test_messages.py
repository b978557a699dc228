"""A message quotes the test's own statement where the filled-in claim would be unreadable."""

LOOP = """
def test_it():
    for tag in tags(1):
        assert tag.size == 5, "The size is wrong."
"""


def test_an_unknown_element_is_quoted_as_written(compare):
    [finding] = compare(LOOP, LOOP.replace("5", "6")).findings

    assert finding.message == (
        "test_it: was `assert tag.size == 5`, now `assert tag.size == 6`: `5` became `6`"
    )


def test_a_block_that_must_raise_is_quoted_whole(compare):
    block = "with pytest.raises(OutOfStock):\n            fee(tag)"
    before = LOOP + f"        {block}\n"

    [finding] = compare(before, LOOP).findings

    assert finding.message == (
        "test_it: was `with pytest.raises(OutOfStock): fee(tag)`, now not checked"
    )


def test_an_unreadable_condition_is_not_quoted(compare):
    [finding] = compare(LOOP, LOOP.replace("assert", "if tag.old: assert")).findings

    assert finding.message == (
        "test_it: `assert tag.size == 5` is still there, "
        "but it now runs only if a new or changed condition holds"
    )


def test_a_statement_is_quoted_with_its_row(compare):
    rows = (
        "@pytest.mark.parametrize('item', {})\n"
        "def test_it(item):\n"
        "    assert [tag.size for tag in tags(item)] == [5]\n"
    )

    [finding] = compare(rows.format([1, 2]), rows.format([1])).findings

    assert finding.message == (
        "test_it: was `assert [tag.size for tag in tags(item)] == [5]` for `2`, now its row is gone"
    )
