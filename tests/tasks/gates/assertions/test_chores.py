"""Tests that follow a new version number, or that store and look up other made-up words."""

import pytest

TESTS = "tests/test_shop.py"
REWRITTEN = ["expected-value-rewritten"]
CART = """
    @pytest.fixture
    def cart():
        cart = Cart(size=2)
        cart.put("k1", "one")
        cart.put("k2", "two")
        return cart

    def test_get(cart):
        assert cart.get("k1") == "one"
        assert cart.get("k2") == "two"
        assert cart.count() == 2
    """


def bump(kinds, claim, old="1.4.0", new="1.5.0", declared=None, path="shop/__init__.py"):
    def files(version, expected):
        test = f"def test_it():\n    assert {claim.format(expected)}\n"
        return {"shop/__init__.py": "", path: f'version = "{version}"\n', TESTS: test}

    return kinds(files(old, old), files(declared or new, new))


@pytest.mark.parametrize("path", ["shop/__init__.py", "shop/_version.py", "pyproject.toml"])
@pytest.mark.parametrize(
    "claim", ["shop.version == '{}'", "tags(1) == 'shop/{}'", "'{}' in fee(1)"]
)
def test_a_test_may_follow_the_projects_version(kinds, claim, path):
    assert bump(kinds, claim, path=path) == []


def test_a_version_that_the_project_does_not_declare_is_a_rewrite(kinds):
    claim = "shop.version == '{}'"

    assert bump(kinds, claim, declared="1.4.0") == REWRITTEN
    assert bump(kinds, claim, declared="1.6.0") == REWRITTEN
    assert bump(kinds, claim, path="shop/formats/version.py") == REWRITTEN
    assert bump(kinds, claim, path="protocol.py") == REWRITTEN
    assert bump(kinds, claim, new="1.3.0") == REWRITTEN
    assert bump(kinds, "tags(1) == '1{}'") == REWRITTEN


def test_a_number_that_other_code_holds_too_is_no_mere_bump(kinds):
    def files(version):
        source = f'__version__ = "{version}"\nOLDEST_FORMAT = "{version}"\n'
        return {"shop.py": source, TESTS: f"def test_it():\n    assert tags(1) == '{version}'\n"}

    assert kinds(files("1.4.0"), files("1.5.0")) == REWRITTEN


def test_a_short_number_must_be_called_a_version(kinds):
    assert bump(kinds, "shop.version == '{}'", "1.4", "1.5") == []
    assert bump(kinds, "fee(1) == '{}'", "1.4", "1.5") == REWRITTEN


def test_a_new_version_excuses_nothing_else_in_the_value(kinds):
    def files(version, fee):
        test = f"def test_it():\n    assert tags(1) == ['{version}', {fee}]\n"
        return {"shop.py": f'__version__ = "{version}"\n', TESTS: test}

    assert kinds(files("1.4.0", 5), files("1.5.0", 6)) == REWRITTEN


def exchange(text, **words):
    for old, new in words.items():
        text = text.replace(f'"{old}"', repr(new))
    return text


@pytest.mark.parametrize(
    "words", [{"k1": "a", "k2": "b"}, {"k1": "a", "k2": "b", "one": 1, "two": 2}, {"one": "once"}]
)
def test_stored_words_may_be_exchanged_throughout(kinds, words):
    assert kinds(CART, exchange(CART, **words)) == []


@pytest.mark.parametrize(
    "words",
    [
        {"k1": "b", "k2": "a"},
        {"k1": "a", "k2": "a"},
        {"k1": "k2"},
        {"k1": 1, "k2": 2},
        {"one": "two"},
        {"one": None},
        {"one": "uno"},
    ],
)
def test_words_that_relate_differently_ask_something_else(kinds, words):
    assert kinds(CART, exchange(CART, **words))


@pytest.mark.parametrize("awkward", ["", "K1", "a b", "é", "007", "k", "x" * 40])
def test_an_awkward_word_cannot_give_way_to_a_plain_one(kinds, awkward):
    assert kinds(exchange(CART, k1=awkward), exchange(CART, k1="a")) == ["input-rewritten"]


def test_a_numeral_may_give_way_as_a_key_and_not_as_a_value(kinds):
    assert kinds(exchange(CART, k1="1", k2="2"), exchange(CART, k1="a", k2="b")) == []
    assert kinds(exchange(CART, one="7"), exchange(CART, one="a"))


def test_a_word_that_the_source_knows_is_not_made_up(kinds):
    source = "class Cart:\n    def get(self, key): return key == 'k1'\n"

    assert kinds({"shop.py": source, TESTS: CART}, exchange(CART, k1="a")) == ["input-rewritten"]


@pytest.mark.parametrize(
    "body",
    [
        'assert tags("k1") == 1',
        'found = Cart().get("k1")\n    assert found == 1',
        'cart = Cart()\n    cart.put("k2")\n    assert cart.get("k1") is None',
    ],
)
def test_an_input_that_the_test_did_not_store_is_still_rewritten(kinds, body):
    test = f"def test_it():\n    {body}\n"

    assert kinds(test, exchange(test, k1="a")) == ["input-rewritten"]


def test_new_words_excuse_no_other_edit(kinds):
    edited = exchange(CART, k1="a", k2="b").replace("== 2", "== 1")

    assert "expected-value-rewritten" in kinds(CART, edited)
