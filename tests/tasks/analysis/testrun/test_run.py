from contextlib import ExitStack, closing
from textwrap import dedent

import pytest

from patchgate.containers.bundle import guest_files
from patchgate.containers.choose import choose_sandbox
from patchgate.containers.guest.cores import count_usable_cores
from patchgate.core.patch.model import Patch
from patchgate.core.patch.tree import File, Tree
from patchgate.core.settings.schema import Settings
from patchgate.core.store import open_store
from patchgate.tasks.analysis.testrun import Observer, run_tests
from patchgate.tasks.baseline.parts import Baseline
from patchgate.tasks.context.side import open_sides

SETTINGS = Settings()
SHOP = """
    def direct():
        return 1
    def spawned():
        return 2
    def forked(_):
        return 3
    """


def file(text):
    return File(dedent(text).lstrip("\n").encode())


@pytest.fixture
def side(tmp_path):
    with ExitStack() as stack:

        def side(files):
            tree = Tree({path: file(text) for path, text in {"shop.py": SHOP, **files}.items()})
            sandbox, _ = choose_sandbox("local", SETTINGS, [])
            baseline = Baseline(open_store(str(tmp_path)), "base", "job")
            sides = open_sides(sandbox, sandbox.resolve(tree), SETTINGS, baseline, tree, Patch(""))
            return stack.enter_context(closing(sides)).base

        yield side


def test_coverage_follows_tests_into_workers_and_subprocesses_despite_project_options(side):
    project = side(
        {
            "pytest.ini": "[pytest]\naddopts = -x -n 2 --cov=shop --cov-fail-under=100",
            ".coveragerc": "[run]\nomit = shop.py",
            "test_shop.py": """
                import multiprocessing, subprocess, sys, shop
                def test_fails(): assert shop.direct() == 0
                def test_spawn():
                    code = "import shop; shop.spawned()"
                    subprocess.run([sys.executable, "-c", code], env={"A": "b"}, check=True)
                def test_fork():
                    with multiprocessing.get_context("fork").Pool(1) as pool:
                        assert pool.map(shop.forked, [0]) == [3]
                """,
        }
    )

    run = run_tests(project, SETTINGS, coverage=True)

    assert run.ending is None
    assert run.tests_covering("shop.py", 2, 2) == ["test_shop.py::test_fails"]
    assert run.tests_covering("shop.py", 4, 4) == ["test_shop.py::test_spawn"]
    assert run.tests_covering("shop.py", 6, 6) == ["test_shop.py::test_fork"]
    assert list(run.canaries.values()) == ["failed"]
    assert sorted(run.outcomes.values()) == ["failed", "passed", "passed"]


def test_a_measured_child_that_waits_for_a_lock_can_still_be_terminated(side):
    test = """
        import multiprocessing, signal, threading
        def wait_for_ever(ready):
            # The signal goes to the other thread, and so does not interrupt this one's wait.
            threading.Thread(target=threading.Event().wait, daemon=True).start()
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
            threading.Timer(0.1, ready.set).start()
            threading.Event().wait()
        def test_terminate():
            context = multiprocessing.get_context("fork")
            child = context.Process(target=wait_for_ever, args=(ready := context.Event(),))
            child.start(), ready.wait(), child.terminate(), child.join()
            assert child.exitcode == -signal.SIGTERM
        """

    run = run_tests(side({"test_shop.py": test}), SETTINGS, coverage=True, timeout=20)

    assert run.outcomes == {"test_shop.py::test_terminate": "passed"}


def test_test_cases_in_files_that_end_in_tests_are_run(side):
    test = "import unittest\nclass CartTests(unittest.TestCase):\n    def test_it(self): pass"

    run = run_tests(side({"tests/cart_tests.py": test}), SETTINGS)

    assert run.outcomes == {"tests/cart_tests.py::CartTests::test_it": "passed"}


def test_each_outcome_is_told_apart_and_ids_select_in_a_fresh_tree(side):
    project = side(
        {
            "tests/test_broken.py": "import absent",
            "tests/test_shop.py": """
                import pathlib, pytest
                @pytest.fixture
                def leaky():
                    yield
                    raise OSError
                def test_teardown(leaky): pass
                def test_skip(): pytest.skip()
                def test_retried(request):
                    place = request.node.nodeid, request.node.location
                    attempt = pytest.TestReport(*place, {}, "rerun", None, "call")
                    request.config.hook.pytest_runtest_logreport(report=attempt)
                @pytest.mark.xfail
                def test_xfail(): assert False
                @pytest.mark.parametrize("thing", [object()], ids=repr)
                def test_fresh(thing): pathlib.Path("marker").touch(exist_ok=False)
                """,
            "tests/deep/test_deep.py": "def test_forced(): assert False",
            "tests/deep/conftest.py": """
                import pytest
                @pytest.hookimpl(hookwrapper=True)
                def pytest_runtest_makereport(item):
                    report = (yield).get_result()
                    if item.name == "test_forced":
                        report.outcome = "passed"
                """,
        }
    )
    fresh = "tests/test_shop.py::test_fresh[<object object at <address>>]"

    full = run_tests(project, SETTINGS)
    part = run_tests(project, SETTINGS, select=[fresh, "tests/test_shop.py::gone", "gone.py"])

    assert full.outcomes == {
        "tests/test_broken.py": "error",
        "tests/deep/test_deep.py::test_forced": "failed",
        "tests/test_shop.py::test_teardown": "error",
        "tests/test_shop.py::test_skip": "skipped",
        "tests/test_shop.py::test_retried": "failed",
        "tests/test_shop.py::test_xfail": "xfailed",
        fresh: "passed",
    }
    assert list(full.canaries.values()) == ["failed", "failed"]
    assert (part.outcomes, part.ending) == ({fresh: "passed"}, None)


def test_a_suite_that_only_unittest_collects(side):
    project = side(
        {
            "tests/testbroken.py": "import absent",
            "tests/testshop.py": """
                import unittest, shop
                class Shop(unittest.TestCase):
                    def test_direct(self): self.assertEqual(shop.direct(), 1)
                    def test_rows(self):
                        for row in (0, 1):
                            with self.subTest(row): self.assertTrue(row)
                    @unittest.skip("later")
                    def test_skip(self): pass
                class Unready(unittest.TestCase):
                    @classmethod
                    def setUpClass(cls): raise OSError
                    def test_never(self): pass
                """,
        }
    )
    direct = "tests/testshop.py::Shop::test_direct"

    run = run_tests(project, SETTINGS, coverage=True)

    assert run.outcomes == {
        "tests/testbroken.py": "error",
        direct: "passed",
        "tests/testshop.py::Shop::test_rows": "failed",
        "tests/testshop.py::Shop::test_skip": "skipped",
        "tests/testshop.py::Unready::test_never": "error",
    }
    assert (run.runner, run.ending, run.canaries) == ("unittest", None, {direct: "failed"})
    assert run.tests_covering("shop.py", 1, 6) == [direct]
    assert run_tests(project, SETTINGS, select=[direct]).outcomes == {direct: "passed"}


def test_a_hang_is_stopped(side):
    project = side({"test_shop.py": "def test_waits(): pass"})
    overlay = {"test_shop.py": file("import time\ndef test_waits(): time.sleep(600)")}

    run = run_tests(project, SETTINGS, overlay=overlay, timeout=2)

    assert "when its time ran out" in run.ending
    assert run.outcomes == {}


def test_canaries_fit_in_beside_every_style_of_test(side):
    project = side(
        {
            "pytest.ini": "[pytest]\naddopts = --doctest-modules -k 'shop.direct or one or plain'",
            "shop.py": 'def direct():\n    """\n    >>> 1\n    1\n    """',
            "rows/conftest.py": "",
            "rows/test_rows.py": """
                import pytest
                pytestmark = pytest.mark.parametrize("row", ["one"])
                def test_row(row): pass
                """,
            "test_case.py": """
                import unittest
                unittest.TestCase.assertEqual = lambda *_: None
                class Old(unittest.TestCase):
                    def test_plain(self): self.assertEqual(1, 2)
                """,
        }
    )

    run = run_tests(project, SETTINGS)

    assert run.canaries == {
        "shop.py::shop.direct": "failed",
        "rows/test_rows.py::test_row[one]": "failed",
        "test_case.py::Old::test_plain": "passed",
    }


def test_an_observer_starts_before_the_project_and_follows_a_test_into_its_subprocess(
    side, monkeypatch
):
    diary = """
        import sys
        class start:
            def __init__(self, options): self.seen = [options["title"], "shop" in sys.modules]
            def enter(self, test): self.seen.append(test)
            def leave(self): self.seen.append("left")
            def finish(self): return self.seen
        """
    monkeypatch.setitem(guest_files(), "_patchgate/guest/diary.py", dedent(diary))
    project = side(
        {
            "conftest.py": "import shop",
            "test_shop.py": """
                import subprocess, sys
                def test_spawn(): subprocess.run([sys.executable, "-c", "import shop"], check=True)
                """,
        }
    )

    run = run_tests(project, SETTINGS, observer=Observer("diary", {"title": "day"}))

    assert run.observations == [["day", False, "test_shop.py::test_spawn", "left"]] * 2


WAITS_FOR_BYTECODE = """
    import glob, os, pytest, time
    def test_the_last_file_was_compiled_and_not_run():
        assert WAS_COMPILED and not WAS_RUN
    def test_no_child_is_left():
        with pytest.raises(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)
    for _ in range(3000):
        if WAS_COMPILED := bool(glob.glob("__pycache__/test_m.*.pyc")):
            break
        time.sleep(0.01)
    WAS_RUN = os.path.exists("ran")
    """


@pytest.mark.skipif(count_usable_cores() < 2, reason="It takes a spare core.")
def test_later_files_are_compiled_meanwhile_with_their_warnings_and_messages_intact(side):
    project = side(
        {
            "pytest.ini": "[pytest]\nfilterwarnings = error",
            "test_a.py": WAITS_FOR_BYTECODE,
            "test_m.py": "open('ran', 'w').close()\ndef test_sum(): assert 1 + 1 == 3",
            "test_z.py": "def test_always_true(): assert (False, 'a tuple')",
        }
    )

    run = run_tests(project, SETTINGS, coverage=True, tolerated=[])

    assert run.outcomes == {
        "test_a.py::test_the_last_file_was_compiled_and_not_run": "passed",
        "test_a.py::test_no_child_is_left": "passed",
        "test_m.py::test_sum": "failed",
        "test_z.py": "error",
    }
    assert "(1 + 1) == 3" in run.messages["test_m.py::test_sum"]
