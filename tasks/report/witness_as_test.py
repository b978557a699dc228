"""Writes a witness as a pytest test that passes on the base and fails on the candidate.

A seeded fault's example becomes a test for a person to complete.
"""

import re

from patchgate.containers.protocol.replay import PROJECT_ROOT, ROOT_VARIABLE
from patchgate.core.errors import UsageError
from patchgate.core.models.evidence import Example, Finding
from patchgate.core.text import clip

TEMPLATE = """\
# {call}
#   on the base:    {was}
#   with the patch: {now}
import os
import subprocess
import sys

SCRIPT = {script}
EXPECTED = {expected}


def test_{name}_behaves_as_before(tmp_path, pytestconfig):
    # A process of its own keeps out the state that other tests leave, and can be timed out.
    script = tmp_path / "witness_script.py"
    script.write_text(SCRIPT, encoding="utf-8")
    root = str(pytestconfig.rootpath)
    pinned = {{
        "{root_variable}": root,
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "TZ": "UTC",
    }}
    done = subprocess.run(
        [sys.executable, script],
        cwd={folder},
        env={{**os.environ, **pinned}},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        timeout=30,
    )
    assert done.stdout.decode("utf-8", "replace") == EXPECTED.replace("{root_mark}", root)
"""


def render_as_test(finding: Finding) -> str:
    if finding.example:
        return _render_example(finding, finding.example)
    witness = finding.witness
    if witness is None or not witness.expected:
        raise UsageError(
            "no-witness",
            f"{finding.id} ({finding.kind}) has no witness to write as a test.",
            "Leave out --as-test, or choose a finding about a Python function.",
        )
    return TEMPLATE.format(
        call=_make_comment(witness.call),
        was=_make_comment(witness.was),
        now=_make_comment(witness.now),
        script=_make_literal(witness.script),
        expected=_make_literal(witness.expected),
        name=_name_test(finding),
        folder="root" if witness.in_project else "tmp_path",
        root_variable=ROOT_VARIABLE,
        root_mark=PROJECT_ROOT,
    )


def _render_example(finding: Finding, example: Example) -> str:
    """The expected value is left open, since copying the patch's answer would check nothing."""
    lines = [
        f"# With the patch:       {_make_comment(example.result)}",
        f"# With a seeded fault:  {_make_comment(example.with_fault)}",
        *example.steps,
    ]
    imports = example.imports
    if example.result.startswith("raises "):
        imports = ["import pytest", *imports]
        lines += [
            "expected = ...  # Name the error that it should raise.",
            "with pytest.raises(expected):",
            f"    {example.call}",
        ]
    else:
        lines += [
            "expected = ...  # Work out what it should be.",
            f"assert {example.call} == expected",
        ]
    body = "".join(f"    {line}\n" for line in lines)
    return "\n".join(imports) + f"\n\n\ndef test_{_name_test(finding)}():\n{body}"


def _name_test(finding: Finding) -> str:
    return "_".join(re.findall("[a-z0-9]+", (finding.symbol or "").lower())) or "witness"


def _make_comment(text: str) -> str:
    # On a file's first two lines, Python reads `coding:` in a comment as the file's encoding.
    return re.sub("coding(?=[:=])", "coding ", clip(text.replace("\n", "; "), 78))


def _make_literal(text: str) -> str:
    """Quote the text with `repr`, so that nothing from a candidate can become code."""
    lines = text.splitlines(keepends=True)
    if len(lines) < 2:
        return repr(text)
    return "(\n" + "".join(f"    {line!r}\n" for line in lines) + ")"
