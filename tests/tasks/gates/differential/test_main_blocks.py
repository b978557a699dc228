"""Edits to the lines under `if __name__ == "__main__":`."""

import pytest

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
