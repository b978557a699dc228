"""Edits to the lines under `if __name__ == "__main__":`."""

import pytest

from patchgate.containers.guest.outline.modules import outline_source
from patchgate.tasks.analysis.slice.changes import compare_symbols
from patchgate.tasks.analysis.slice.outline import Module
from patchgate.tasks.gates.differential.findings.main_blocks import rewords_demo

SOURCE = """
    import sys

    def greet(name):
        return f"Hello, {name}"

    def main():
        return len(sys.argv[1:])

    if __name__ == "__main__":
        print(greet("world"), *sys.argv[1:])
        sys.exit(main())
"""
FILES = {"hello.py": SOURCE, "test_hello.py": "import hello\ndef test_it(): assert hello.greet('')"}


def test_what_the_module_now_prints_is_the_witness(judge):
    [witness] = judge(FILES, {"hello.py": [('"world"', '"all"')]}, budget=20).report.witnesses

    assert witness.call == "$ python -m hello"
    assert (witness.was, witness.now) == (r"prints 'Hello, world\n'", r"prints 'Hello, all\n'")


@pytest.mark.parametrize(
    ("edit", "status"),
    [
        (("*sys.argv[1:]", "*sys.argv[2:]"), "inconclusive"),
        (("sys.exit(main())", "main()"), "inconclusive"),
        (("sys.exit(main())", "raise SystemExit(main())"), "skipped"),
    ],
)
def test_a_run_without_arguments_is_no_evidence_for_a_pass(judge, edit, status):
    assert judge(FILES, {"hello.py": [edit]}, budget=20).gate.status == status


def test_a_call_of_sys_exit_without_its_import_is_a_change(judge):
    source = "def main(): return 0\nif __name__ == '__main__':\n    raise SystemExit(main())\n"
    files = {"tool.py": source, "test_tool.py": "import tool\ndef test_it(): tool.main()"}

    judged = judge(files, {"tool.py": [("raise SystemExit", "sys.exit")]}, budget=20)

    assert judged.gate.status == "inconclusive"


@pytest.mark.parametrize(
    ("old", "new", "was", "now", "is_reworded"),
    [
        ("show('In red', 1)", "show('In blue', 2)", "In red", "In blue", True),
        ("show('A b')", "show('A b'); show('In blue')", "A b", "A b\nIn blue", True),
        ("show('In red')", "show('In blue')", "In red\n5", "In blue\n6", False),
        ("print(fee(1))", "print(fee(2))", "5", "6", False),
        ("greet('a b')", "greet('c d')", "Hello, a b", "Hello, c d", False),
        ("show('In red', sys.argv)", "show('In blue', sys.argv)", "In red", "In blue", False),
        ("if X: show('In red')", "if X: show('In blue')", "In red", "In blue", False),
    ],
)
def test_only_the_captions_of_a_demo_are_a_reworded_message(old, new, was, now, is_reworded):
    def outline(line):
        source = "if __name__ == '__main__':\n" + "  show('A sample')\n" * 8 + f"  {line}\n"
        return Module("m.py", "m", outline_source(source.encode())).symbols["<main>"]

    change = compare_symbols(outline(old), outline(old), outline(new))

    assert rewords_demo(change, was, now) is is_reworded


@pytest.mark.long
def test_a_demos_new_caption_passes_with_a_note(judge):
    demo = "if __name__ == '__main__':\n" + "".join(f"    print('Row {n}')\n" for n in range(9))
    files = {"demo.py": demo, "test_demo.py": "def test_it(): import demo"}

    judged = judge(files, {"demo.py": [("Row 3", "The third row")]}, budget=20)

    assert judged.gate.status == "pass"
    assert [finding.kind for finding in judged.gate.findings] == ["message"]
