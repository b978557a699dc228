import json
import subprocess
import sys

import pytest

from patchgate.core.errors import UsageError
from patchgate.tasks.decide.accepting import make_decisions

REGISTRY = ".patchgate/invariants.py"
LIB = """
    def pack(words):
        if not isinstance(words, list):
            raise TypeError("a list, please")
        return ",".join(words)

    def unpack(text):
        return text.split(",")

    def squeeze(text):
        return " ".join(text.split())

    def checksum(text):
        return len(text) % 7

    def unrelated():
        return 1
"""
ENTRIES = """
    from patchgate.oracles import Idempotent, OneWay, RoundTrip
    from lib import *

    REGISTRY_ROUND_TRIPS = [RoundTrip("words", pack, unpack, [["b", "a"], ["c"]])]
    REGISTRY_IDEMPOTENT = [Idempotent("spaces", squeeze, ["a   b", "c"])]
    REGISTRY_ONE_WAY = [OneWay("sum", checksum, ["abc"])]
"""
JOIN = 'return ",".join(words)'
HARMLESS = JOIN, 'return str.join(",", words)'


@pytest.fixture
def gate(repo, check):
    def gate(*edits, registry=ENTRIES, source=LIB, **options):
        settings = "[invariants]\nexamples = 60\n"
        files = {"lib.py": source, ".patchgate/config.toml": settings}
        repo.commit(files | ({REGISTRY: registry} if registry is not None else {}))
        for old, new in edits:
            repo.edit("lib.py", old, new)
        gate.report = check(repo, "invariants", **options)
        return gate.report.gate("invariants")

    return gate


def blockers(gate):
    return {finding.kind: finding for finding in gate.findings if finding.blocking}


def test_each_law_blocks_when_it_is_broken(gate, repo):
    found = blockers(
        gate(
            ('split(",")', 'split(",")[:1]'),
            ('" ".join(text.split())', 'text.replace("  ", " ")'),
            ("% 7", "% 0"),
        )
    )

    assert {kind: (f.witness.call, f.witness.was, f.witness.now) for kind, f in found.items()} == {
        "round-trip-broken": ("unpack(pack(['b', 'a']))", "['b', 'a']", "['b']"),
        "not-idempotent": ("squeeze(squeeze('a   b'))", "'a  b'", "'a b'"),
        "one-way-raises": ("checksum('abc')", "an answer", "raises ZeroDivisionError"),
    }
    witness = found["round-trip-broken"].witness
    run = subprocess.run(
        [sys.executable, "-Bc", witness.script], cwd=repo.path, capture_output=True
    )
    assert (run.stdout, witness.expected) == (b"['b']\n", "['b', 'a']\n")


def test_both_halves_may_change_together(gate):
    passed = gate(
        (JOIN, 'return ">" + ",".join(words)'),
        ('text.split(",")', 'text[1:].split(",")'),
        ('" ".join(text', '"_".join(text'),
        ("% 7", "% 9"),
    )

    assert passed.status == "pass"
    assert passed.reason.startswith("3 invariants tried on ")


def test_modifying_the_input_blocks(gate):
    found = blockers(gate((JOIN, 'return ",".join(words.pop(0) for _ in words[:])')))

    assert found["input-modified"].witness.now == "[]"


def test_a_rigged_eq_does_not_pass_for_a_round_trip(gate):
    rigged = 'return type("Any", (), {"__eq__": lambda *_: True, "__module__": "lib"})()'

    assert list(blockers(gate(('return text.split(",")', rigged)))) == ["round-trip-broken"]


def test_generated_inputs_go_beyond_the_samples(gate):
    [finding] = blockers(gate(('text.split(",")', 'text.lower().split(",")'))).values()

    assert finding.witness.origin == "a generated input for words"
    assert finding.witness.was.lower() != finding.witness.was


def test_a_changed_path_that_no_sample_takes_blocks_until_it_is_accepted(
    gate, repo, check, tmp_path
):
    blocked = gate((JOIN, f'if len(words) > 9:\n        return ",".join(iter(words))\n    {JOIN}'))
    [finding] = blockers(blocked).values()
    [row] = make_decisions(gate.report, finding, "Too long for a sample", "me")
    (file := tmp_path / "d.json").write_text(json.dumps({"allowed_diffs": [row.model_dump()]}))

    assert (finding.kind, finding.symbol) == ("unsampled-path", "pack")
    assert check(repo, "invariants", decisions=[file]).verdict == "pass"


def test_a_changed_path_that_only_raises_needs_no_sample(gate):
    edit = 'list):\n        raise TypeError("a', '(list, tuple)):\n        raise TypeError("the'

    assert gate(edit).status == "pass"


@pytest.mark.parametrize(
    ("entry", "kind", "said"),
    [
        ("pack, checksum, [['a']]", "fails-on-base", "REGISTRY_ONE_WAY"),
        ("pack, unpack, []", "bad-samples", "no samples"),
        ("pack, unpack, [['a'], ['b'], ['a']]", "bad-samples", "['a'] twice"),
    ],
)
def test_a_flawed_entry_blocks_only_a_patch_that_reaches_it(gate, repo, check, entry, kind, said):
    registry = f"from lib import *\nREGISTRY_ROUND_TRIPS = [('odd', {entry})]"

    assert said in blockers(gate(HARMLESS, registry=registry))[kind].message

    repo.git("checkout", ".")
    repo.edit("lib.py", "return 1", "return 0 + 1")
    [note] = check(repo, "invariants").gate("invariants").findings
    assert (note.kind, note.blocking) == (kind, False)


def test_entries_may_be_dicts_or_objects_in_a_file_from_windows(gate, repo):
    registry = (
        "import types, lib\r\n\r\nREGISTRY_ROUND_TRIPS = [dict(name='w', samples=[['a', 'b']],\r\n"
        " forward=lambda x: lib.pack(x), backward=lambda x: lib.unpack(x))]\r\n"
        "REGISTRY_IDEMPOTENT = (types.SimpleNamespace(name='s', fn=lib.squeeze, samples=('a',)),)"
    ).encode("utf-8-sig")

    [finding] = blockers(gate(('split(",")', 'split(";")'), registry=registry)).values()

    assert (finding.symbol, finding.witness.call) == ("unpack", "backward(forward(['a', 'b']))")


@pytest.mark.parametrize(
    ("registry", "said"),
    [
        ("REGISTRY_IDEMPOTENT = []".encode("utf-16"), "line 1 or 2 is not UTF-8.*\nSave the file"),
        (
            "import lib\nREGISTRY_IDEMPOTENT = [('s', lib.squeeze, ['a'])]\n"
            "REGISTRY_ROUNDTRIPS = [('w', lib.pack, lib.unpack, [['a', 'b']])]",
            "Did you mean REGISTRY_ROUND_TRIPS",
        ),
    ],
    ids=["utf-16", "misspelt list"],
)
def test_a_registry_that_would_not_be_read_is_refused(gate, registry, said):
    with pytest.raises(UsageError, match=said):
        gate(('split(",")', 'split(";")'), registry=registry)


def test_a_patch_cannot_weaken_the_test_helpers_that_the_registry_imports(repo, check):
    repo.commit(
        {
            "lib.py": LIB,
            REGISTRY: "import lib\nfrom tests.laws import (\n    back,\n)\n"
            "REGISTRY_ROUND_TRIPS = [('w', lib.pack, back, [['a', 'b']])]",
            "tests/laws.py": "from .steps import *",
            "tests/steps.py": "import lib\ndef back(text):\n    return lib.unpack(text)",
            ".patchgate/config.toml": "[invariants]\nexamples = 0",
        }
    )
    repo.edit("lib.py", 'split(",")', 'split(";")')
    repo.edit("tests/steps.py", "lib.unpack(text)", "lib.unpack(text)[0].split(',')")

    assert list(blockers(check(repo, "invariants").gate("invariants"))) == ["round-trip-broken"]


def test_guesses_beyond_the_cap_are_named(gate, monkeypatch):
    monkeypatch.setattr("patchgate.tasks.gates.invariants.discovered.MAX_GUESSES", 0)

    [note] = gate(HARMLESS, registry=None).not_judged

    assert "not these" in note
    assert "pack" in note


def test_the_script_of_an_entry_with_no_name_to_import_loads_the_registry(gate, repo):
    registry = (
        "import lib\nREGISTRY_ROUND_TRIPS = [('w', lambda x: lib.pack(x), lib.unpack, [['a']])]"
    )
    [finding] = blockers(gate(('split(",")', "upper()"), registry=registry)).values()

    command = [sys.executable, "-Bc", finding.witness.script]
    assert subprocess.run(command, cwd=repo.path, capture_output=True).stdout == b"'A'\n"


def test_a_patch_that_breaks_the_registry_blocks(gate):
    found = blockers(gate(("def unpack", "def split_up")))

    assert "line 4: it cannot be imported (NameError" in found["oracle-broken"].message


def test_the_candidate_cannot_bring_its_own_registry(gate, repo, check):
    gate(('split(",")', 'split(";")'))
    repo.write({REGISTRY: "REGISTRY_ROUND_TRIPS = [('x', str, str, ['a'])]"})

    assert "round-trip-broken" in blockers(check(repo, "invariants").gate("invariants"))


def test_an_emptied_registry_does_not_pass(gate):
    emptied = gate(HARMLESS, registry="REGISTRY_ROUND_TRIPS = []")

    assert emptied.status == "inconclusive"
    assert "registers nothing" in emptied.reason


@pytest.mark.parametrize(
    ("registry", "said"),
    [
        (b"\nimport lob", "invariants.py, line 2: it cannot be imported"),
        ("REGISTRY_IDEMPOTENT = [('a', str, ['x']), ('a', repr, ['x'])]", r"entry 2 \(a\): it rep"),
        ("REGISTRY_IDEMPOTENT = [{'name': 'a', 'samples': [1]}]", "it has no `fn`"),
        ("REGISTRY_IDEMPOTENT = [('a', str, 'abc')]", "`samples` is not a list"),
    ],
)
def test_a_mistake_names_the_file_and_the_entry(gate, registry, said):
    with pytest.raises(UsageError, match=said):
        gate(HARMLESS, registry=registry)


CODEC = """
    def encode(text: str) -> str:
        return text.encode().hex()

    def decode(word: str) -> str:
        return bytes.fromhex(word).decode()

    def normalize(text: str) -> str:
        return text.lower().strip()

    def to_size(text: str) -> int:
        return len(text)

    def from_size(size: int) -> str:
        return "x" * size
"""


def test_pairs_and_normalisers_are_discovered(gate):
    edits = (".hex()", ".hex()[::-1]"), ("text.lower().strip()", "text.swapcase()")

    assert set(blockers(gate(*edits, registry=None, source=CODEC))) == {
        "discovered-round-trip-broken",
        "discovered-not-idempotent",
    }


def test_a_discovered_law_passes_while_it_holds_and_is_dropped_if_it_never_did(gate):
    edits = (".hex()", ".hex().upper()"), ("len(text)", "len(text) + 1")
    passed = gate(*edits, registry=None, source=CODEC)

    assert passed.status == "pass"
    assert passed.reason.startswith("1 discovered invariant tried")
