"""An edited regular expression is tried on the texts that only one of its versions matches."""

from patchgate.tasks.analysis.inputs.reading import CodeReader

SOURCE = r"""
    import re

    def find_numbers(text):
        return re.findall(r"^(?:0x[0-9a-f]+|[0-9]+)$", text)
"""
TEST = "from lib import *\ndef test_it():\n    assert find_numbers('12') == ['12']\n"
VERBOSE = """'''(?x)^(?:
         [0-9]+  # in base ten
        |0b[01]+
    )$'''"""


def test_the_texts_that_a_pattern_lost_and_gained_lead_the_hints(judge, monkeypatch):
    read, hints = CodeReader.read, []

    def read_and_note(*arguments):
        hints.append(read(*arguments))
        return hints[-1]

    monkeypatch.setattr(CodeReader, "read", read_and_note)
    edits = [('"^(?:0x[0-9a-f]+|[0-9]+)$"', VERBOSE)]

    judged = judge({"lib.py": SOURCE, "test_lib.py": TEST}, {"lib.py": edits}, budget=100)

    assert judged.witnesses("find_numbers")
    beginnings = [text[:2] for text in hints[0].texts]
    assert beginnings[0] == "0x"
    assert set(beginnings[: beginnings.index("0b")]) == {"0x"}
