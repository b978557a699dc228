"""What an object shows is reported once for each cause, and only if a caller could see it."""

import pytest

pytestmark = pytest.mark.xdist_group("differential-causes")

SOURCE = """
    class Stored:
        def __get__(self, holder, kind):
            return holder._size

        def __set__(self, holder, value):
            holder._size = value

    class Box:
        def __init__(self):
            self.label = None
            self._size = 1

        @property
        def size(self):
            return self._size

    class Bag:
        def __init__(self):
            self.handles = 2

    class Tray:
        def __init__(self):
            self.slots = 4

        def wipe(self):
            return 1 + 1

        def tilt(self):
            return 2 + 2
"""
TESTS = """
    from lib import Bag, Box, Tray

    def test_box():
        assert (Box().label, Box().size) == (None, 1) and Bag().handles

    def test_tray():
        tray = Tray()
        assert tray.wipe() and tray.tilt() and tray.slots
"""
EDITS = [
    ("class Box:\n", "class Box:\n    label = None\n    size = Stored()\n"),
    ("        self.label = None\n", ""),
    ("    @property\n    def size(self):\n        return self._size\n", ""),
    ("def __init__(self):\n        self.handles = 2", "handles = 1"),
    ("slots = 4", "slots = 5"),
    ("1 + 1", "2"),
    ("2 + 2", "4"),
]


@pytest.fixture(scope="module")
def judged(judge):
    return judge({"lib.py": SOURCE, "test_lib.py": TESTS}, {"lib.py": EDITS}, budget=300)


def test_an_attribute_that_moves_to_the_class_or_a_descriptor_is_not_gone(judged):
    assert not judged.findings("Box")
    assert judged.witnesses("Bag") == ["Bag().handles: was 2, now 1"]


def test_calls_that_had_no_part_in_a_difference_get_no_finding(judged):
    assert [finding.message for finding in judged.findings("Tray")] == [
        "Tray().slots: was 4, now 5"
    ]


def test_one_new_refusal_is_one_finding_however_its_inputs_used_to_end(judge):
    source = """
        def read_port(text: str, strict: bool = True) -> int:
            if not text:
                raise KeyError("no port")
            return int(text)
    """
    refusal = ("if not text:", 'if not strict:\n        raise OSError("gone")\n    if not text:')
    tests = "from lib import *\ndef test_port(): assert read_port('80') == 80"

    judged = judge({"lib.py": source, "test_lib.py": tests}, {"lib.py": [refusal]}, budget=300)

    [finding] = judged.findings("read_port")
    assert finding.witness.now == "raises OSError"
    assert finding.also_seen


def test_an_argument_that_can_no_longer_be_made_is_shown_by_itself(judge):
    source = """
        class Span:
            def __init__(self, low, high):
                self.low, self.high = low, high

            def __add__(self, other):
                return self.low + other.low

            def __sub__(self, other):
                return self.low - other.low
    """
    tests = "from lib import Span\ndef test_span(): assert Span(1, 2) + Span(3, 4) == 4"
    check = ("self.low, self.high =", "assert low <= high\n        self.low, self.high =")

    judged = judge({"lib.py": source, "test_lib.py": tests}, {"lib.py": [check]}, budget=1000)

    [blocker] = judged.report.blockers
    assert blocker.witness.call.count("Span(") == 1


def test_a_subclass_of_str_that_the_search_makes_up_can_be_looked_at(judge):
    source = """
        def keep(record, value):
            record["kept"] = "none"
    """
    tests = "from lib import keep\ndef test_keep(): assert keep({}, 'a') is None"
    stores = ('"none"', "value if isinstance(value, str) else None")

    judged = judge({"lib.py": source, "test_lib.py": tests}, {"lib.py": [stores]}, budget=1000)

    assert {one.kind for one in judged.report.blockers} == {"argument"}


def test_a_class_constant_is_one_finding_through_every_object_that_shows_it(judge):
    source = """
        class Format:
            END = "}"

            def close(self):
                return bool(self.END)

        def pick(name, default=None):
            return default or Format() if Format.END else None

        def renew(old):
            old.close()
            return Format()
    """
    tests = "from lib import *\ndef test_it(): assert pick('a').END and renew(Format()).close()"

    judged = judge({"lib.py": source, "test_lib.py": tests}, {"lib.py": [("}", "]")]}, budget=400)

    assert [one.symbol for one in judged.report.blockers] == ["Format.END"]


def test_a_refusal_by_a_later_check_is_a_finding_of_its_own(judge):
    source = """
        def _is_host(text):
            return bool(text)

        def _is_port(number):
            return number >= 0

        def is_address(host, port):
            return _is_host(host) and _is_port(port)
    """
    tests = "from lib import *\ndef test_it(): assert is_address('ab', 80)"
    edits = {"lib.py": [("bool(text)", "len(text) > 1"), ("number >= 0", "number > 0")]}

    judged = judge({"lib.py": source, "test_lib.py": tests}, edits, budget=600)

    calls = [one.call for one in judged.report.witnesses]
    assert len(calls) == 2
    assert sum(call.endswith(", 0)") for call in calls) >= 1


def test_names_that_are_gone_leave_room_for_a_witness(judge):
    names = "".join(f"LIMIT_{number} = {number}\n" for number in range(20))
    source = "def half(number):\n    return number // 2\n"
    tests = "from lib import half\ndef test_it(): assert half(4) == 2"

    judged = judge(
        {"lib.py": names + source, "test_lib.py": tests},
        {"lib.py": source.replace("number // 2", "int(number / 2)")},
        budget=600,
    )

    assert judged.findings("half")[0].witness


def test_a_method_that_is_gone_is_one_finding_with_its_heirs(judge):
    source = """
        class Reader:
            def strip(self, text: str) -> str:
                return text.strip()

            def read(self, text: str) -> str:
                return text

        class Parser(Reader):
            pass
    """
    test = "import lib\ndef test_strip(): assert lib.Parser().strip(' a') == 'a'"
    gone = "    def strip(self, text: str) -> str:\n        return text.strip()\n\n"

    judged = judge({"lib.py": source, "test_lib.py": test}, {"lib.py": [(gone, "")]}, budget=60)

    assert [(one.kind, one.path) for one in judged.report.blockers] == [("missing-name", "lib.py")]
