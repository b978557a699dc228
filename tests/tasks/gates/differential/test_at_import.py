"""A decorator that runs only as the tests are imported is judged by what those tests then see."""

import pytest

FILES = {
    "registry.py": """
        HANDLERS = {}

        def handler(name, aliases=()):
            def add(function):
                HANDLERS[name] = function
                for alias in aliases:
                    HANDLERS[alias] = function
                return function
            return add

        def list_names():
            return list(HANDLERS)
    """,
    "test_registry.py": """
        from registry import handler, list_names

        @handler("double", aliases=["twice"])
        def double(number):
            return 2 * number

        def test_names():
            assert "twice" in list_names()
    """,
}
FIRST_LINES = "HANDLERS[name] = function\n        for alias in aliases:"


@pytest.mark.long
def test_calls_that_agree_do_not_vouch_for_a_registry_that_differs(judge):
    knows = "\n        def knows(name):\n            return name in HANDLERS\n"
    tests = FILES["test_registry.py"].replace('"twice" in list_names()', 'knows("double")')
    files = {
        "registry.py": FILES["registry.py"] + knows,
        "test_registry.py": tests.replace("list_names", "knows"),
    }

    judged = judge(files, {"registry.py": [("in aliases:", "in aliases[1:]:")]}, budget=100)

    assert judged.gate.status == "inconclusive"
    assert "differs in test_registry.py" in judged.gaps("handler")[0]


@pytest.mark.parametrize(
    ("keys", "status"), [("(name, *aliases)", "pass"), ("(*aliases, name)", "block")]
)
def test_the_tests_calls_into_its_module_are_compared(judge, keys, status):
    judged = judge(FILES, {"registry.py": [(FIRST_LINES, f"for alias in {keys}:")]}, budget=100)

    assert (judged.gate.status, judged.gate.gaps) == (status, [])
    assert all("['double', 'twice']" in one for one in judged.witnesses("list_names"))
