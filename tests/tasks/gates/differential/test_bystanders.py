"""What differs between the sides without being their behaviour does not block."""

import pytest

pytestmark = pytest.mark.xdist_group("differential-bystanders")

SOURCE = '''
    import hashlib, inspect, json, os

    QUERY = """select name from users"""

    class Order:
        """An order of one customer.

        It holds the lines
        and their total."""

    class Refund:
        pass

    def _describe(model):
        found = {"title": model.__name__}
        return found | {"description": inspect.getdoc(model)} if model.__doc__ else found

    def schema(count: int):
        return [_describe(Order), _describe(Refund), json.dumps(_describe(Order)), count * 2]

    def titled(count: int):
        return {"text": "Model: " + inspect.getdoc(Order), "count": count * 3}

    def query(count: int):
        return QUERY

    def status(count: int):
        return os.stat(os.__file__), os.stat("/"), count * 5

    def tag(count: int):
        started = os.stat(os.path.dirname(__file__)).st_ctime_ns
        return hashlib.md5(f"{started} {count * 6}".encode()).hexdigest()

    class Counter:
        def __init__(self, start: int):
            self._count = start

        def __getstate__(self):
            return dict(vars(self))

    def size(count: int):
        return os.stat(os.__file__).st_mtime // 1e12 + count * 7
'''
EDITS = [
    ("An order of one customer.", "An order that a customer has placed."),
    ("class Refund:\n    pass", 'class Refund:\n    """Money that goes back."""\n    pass'),
    ("count * 2", "2 * count"),
    ('"Model: " +', '"Model - " +'),
    ("select name from users", "select email from users"),
    ("count * 5", "5 * count"),
    ("count * 6", "6 * count"),
    ("self._count = start", "self._count, self._cache = start, None"),
    ("count * 7", "count * 8"),
]


@pytest.fixture(scope="module")
def judged(judge):
    tests = """
        import shop

        def test_it():
            assert shop.schema(1) and shop.query(1) and shop.Counter(1).__getstate__()
    """
    return judge({"shop.py": SOURCE, "test_shop.py": tests}, {"shop.py": EDITS}, budget=100)


def test_an_edited_or_added_docstring_in_a_result_does_not_block(judged):
    judged.assert_harmless("schema")


@pytest.mark.parametrize("name", ["titled", "query"])
def test_a_text_that_is_more_than_a_docstring_still_blocks(judged, name):
    assert judged.findings(name)


@pytest.mark.parametrize("name", ["status", "tag"])
def test_the_file_times_and_devices_of_a_sandbox_do_not_block(judged, name):
    judged.assert_harmless(name)


def test_the_private_state_that_is_handed_to_pickle_does_not_block(judged):
    judged.assert_harmless("Counter")


def test_a_new_number_still_blocks_in_code_that_reads_them(judged):
    assert judged.findings("size")
