"""A test that fails on both sides does not block, and is no evidence either."""

import pytest

RATES = """
    import csv, functools

    def invoice(row):
        return row["kilos"] * 2

    def load():
        return [row["zone"] for row in csv.DictReader(["version 1", "oid 2"])]

    def label(name):
        return name.title()

    @functools.cache
    def vat():
        return 20 + 1

    def discount(total):
        if total > 100:
            return total // 10
        return 0

    def sign(number):
        return -1 if number < 0 else 1
    """
TESTS = """
    from rates import discount, invoice, load, sign, vat

    def test_invoices():
        assert [invoice(row) for row in load()]

    def test_big_discount():
        assert (vat(), discount(200)) == (21, 25)

    def test_no_discount():
        assert (vat(), discount(1)) == (21, 0)

    def test_signs():
        assert sign(0) == 1
        assert sign(-1) == 0

    def test_positive():
        assert sign(5) == 1
    """
LABEL_TESTS = """
    import printer_driver
    from rates import label

    def test_label():
        assert label("a") == "A"
    """


@pytest.fixture(scope="module")
def report(new_repo, tmp_path_factory, check):
    repo = new_repo(tmp_path_factory.mktemp("shared") / "repo")
    repo.commit({"rates.py": RATES, "test_rates.py": TESTS, "test_labels.py": LABEL_TESTS})
    repo.edit("rates.py", '"kilos"', '"kilo"')
    repo.edit("rates.py", "name.title()", "name.upper()")
    repo.edit("rates.py", "20 + 1", "21")
    repo.edit("rates.py", "total // 10", "total // 11")
    repo.edit("rates.py", "number < 0", "number <= 0")
    return check(repo, "suite,diff-coverage")


def messages(gate, kind):
    return {f.symbol or f.test_id: f.message for f in gate.findings if f.kind == kind}


def test_the_patch_is_neither_passed_nor_blamed(report):
    statuses = [report.gate(name).status for name in ("suite", "diff-coverage")]

    assert statuses == ["inconclusive", "inconclusive"]


def test_each_change_that_only_failing_tests_cover_is_named_with_why_they_fail(report):
    unproven = messages(report.gate("suite"), "unproven-change")

    assert set(unproven) == {"invoice", "label", "discount"}
    assert unproven["invoice"].endswith("fails on both sides: KeyError: 'zone'")
    assert "test_labels.py cannot be collected" in unproven["label"]
    assert "No module named 'printer_driver'" in unproven["label"]


def test_a_test_that_now_fails_sooner_is_not_excused(report):
    changed = messages(report.gate("suite"), "changed-failure")

    assert list(changed) == ["test_rates.py::test_signs"]
    assert "now at an earlier line" in changed["test_rates.py::test_signs"]


def test_lines_that_only_failing_tests_run_are_not_covered(report):
    gate = report.gate("diff-coverage")

    # The cached function runs in a failing test, yet a passing one depends on it.
    assert {hunk.symbol: hunk.verdict for hunk in gate.hunks} == {
        "invoice": "SILENT",
        "label": "SILENT",
        "vat": "EXECUTED",
        "discount": "SILENT",
        "sign": "EXECUTED",
    }
    assert set(messages(gate, "only-failing-tests")) == {"invoice", "label", "discount"}


def test_a_version_bump_needs_no_passing_test(new_repo, tmp_path, check):
    source = '__version__ = "1.2.0"\n\ndef greet():\n    return "tool " + __version__\n'
    tests = "import tool\ndef test_greet(): assert not tool.greet()\ndef test_other(): assert tool"
    repo = new_repo(tmp_path / "repo")
    repo.commit({"tool.py": source, "test_tool.py": tests})
    repo.edit("tool.py", "1.2.0", "1.3.0")

    assert check(repo, "suite").gate("suite").status == "pass"


def write_online_test(name, call):
    """The test raises what a connection does in the sandbox, so that it asks no real server."""
    return (
        f"import errno, os\nfrom rates import label, sign\ndef test_{name}():\n    {call}\n"
        "    raise OSError(errno.ENETUNREACH, os.strerror(errno.ENETUNREACH))\n"
    )


@pytest.mark.parametrize(
    ("old_tests_are_online", "call", "status"),
    [
        (True, "sign(1)", "pass"),
        (True, "label('a')", "inconclusive"),
        (False, "sign(1)", "block"),
        (True, "raise OSError('Network is unreachable')", "block"),
    ],
)
def test_a_new_test_that_needs_a_network_is_no_fault_and_no_evidence(
    repo, check, old_tests_are_online, call, status
):
    offline = "from rates import sign\ndef test_sign(): assert sign(5) == 1\n"
    old = {"test_old.py": write_online_test("old", "pass")} if old_tests_are_online else {}
    repo.commit({"rates.py": RATES, "test_sign.py": offline, **old})
    repo.write({"test_new.py": write_online_test("new", call)})
    if "label" in call:
        repo.edit("rates.py", "name.title()", "name.upper()")

    assert check(repo, "suite").gate("suite").status == status
