"""`init`, `freeze` and `quarantine`."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

PROJECT = {
    "codec.py": """
        def encode(text: str) -> str:
            return text[::-1] + "!"

        def decode(word: str) -> str:
            return word[-2::-1]
    """,
    "test_codec.py": """
        from codec import decode, encode

        def test_both():
            assert encode("ab") == "ba!"
            assert decode("c!") == "c"
    """,
}
WHY = "--reason", "flaky", "--ticket", "T-1"


def in_days(days):
    return str(datetime.now(UTC).date() + timedelta(days))


@pytest.mark.long
def test_init_writes_a_start_that_works_and_overwrites_nothing(repo, patchgate):
    repo.commit(PROJECT)
    own = repo.path / ".patchgate"

    assert patchgate("init", repo.path).stdout.count(": written") == 4
    catalogs = {one["function"]: one for one in json.loads((own / "probes.json").read_text())}
    assert catalogs["encode"]["probes"] == [{"id": "encode-1", "params": {"text": "ab"}}]
    assert '# command = ["python", "-m", "pytest"]' in (own / "config.toml").read_text()

    (own / "config.toml").write_text((own / "config.toml").read_text().replace("# bud", "bud"))
    repo.commit()
    assert patchgate("init", repo.path).stdout.count("kept as it is") == 4
    assert repo.git("status", "--porcelain") == ""

    repo.edit("codec.py", '+ "!"', '+ "?"')
    assert patchgate("check", repo.path, "--only", "invariants").returncode == 0
    repo.edit("codec.py", '+ "?"', '+ "??"')
    assert "decode(encode('ab'))" in patchgate("check", repo.path, "--only", "invariants").stdout


@pytest.mark.long
def test_after_freeze_a_check_runs_no_test_on_the_base(repo, patchgate):
    def parts():
        baseline = re.search(r"Baseline (\w+)", frozen.stdout)[1]
        entries = patchgate.store.glob(f"baselines/{baseline}/manifest/*")
        names = (json.loads(entry.read_text())["value"]["part"] for entry in entries)
        return sorted(name for name in names if name.startswith(("suite", "calls", "discovered")))

    repo.commit(PROJECT)
    frozen = patchgate("freeze", repo.path)
    before = parts()
    repo.edit("codec.py", 'text[::-1] + "!"', 'f"{text[::-1]}!"')

    assert "calls        2 recorded, into 2 functions" in frozen.stdout
    assert patchgate("check", repo.path).returncode == 0
    assert parts() == before
    assert len(before) == 4


def test_the_ledger_is_added_to_listed_and_pruned(shipping, patchgate):
    test, ledger = "test_ship.py::test_big_order", shipping.path / ".patchgate/quarantine.json"
    old = {"test_id": "old", "reason": "r", "ticket": 7, "first_seen": in_days(-9)}
    rows = [{**old, "expires": in_days(-2)}, {**old, "test_id": "kept", "expires": in_days(30)}]
    shipping.write({".patchgate/quarantine.json": json.dumps({"items": rows}).encode("utf-8-sig")})

    for days in (20, 3):
        assert not patchgate(
            "quarantine", "add", shipping.path, "--test", test, "--days", days, *WHY
        ).stderr
    shipping.commit()
    shipping.edit("ship.py", ">= 50", "> 49")
    assert patchgate("check", shipping.path, "--only", "suite").returncode == 1

    assert patchgate("quarantine", "list", shipping.path).stdout.splitlines()[1::2] == [
        "  EXPIRED 2 days ago, which blocks every patch; no check has run it yet",
        "  EXPIRES SOON, in 3 days; stable in the last 1 check",
        "  expires in 30 days; no check has run it yet",
    ]
    assert "Would remove old" in patchgate("quarantine", "prune", shipping.path, "--dry-run").stdout
    assert len(json.loads(ledger.read_text())["items"]) == 3
    patchgate("quarantine", "prune", shipping.path)
    assert json.loads(ledger.read_text()) == {"items": rows[1:]}


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--test", "t", "--expires", "never"], "`expires`"),
        (["--test", "t", "--days", "91"], "at most 90 days"),
        (["--probe", "nope"], "no probe `nope`"),
        (["--fixture", "nope"], "no such fixture"),
        ([], "exactly one"),
    ],
)
def test_a_bad_row_is_refused_and_nothing_is_written(tmp_path, patchgate, words, said):
    result = patchgate("quarantine", "add", tmp_path, *words, *WHY)

    assert (result.returncode, said in result.stderr) == (2, True)
    assert not (tmp_path / ".patchgate/quarantine.json").exists()
