"""Branches and predictions, and the ranking of a task's candidates."""

import json
from types import SimpleNamespace

import pytest

from patchgate.core.errors import CannotJudge, UsageError
from patchgate.core.store import open_store
from patchgate.tasks.generate.predictions import Predictions
from patchgate.tasks.generate.sources import Sources
from patchgate.tasks.generate.task_list import read_tasks
from patchgate.tasks.submit.job import export_patch


def predictions(path, pairs):
    lines = [json.dumps({"instance_id": id, "model_patch": patch}) for id, patch in pairs]
    path.write_text("\n".join(lines) + "\n")
    return path


def test_each_branch_is_judged_as_it_would_merge(repo, batch, outcomes, session_store):
    repo.commit({"m.py": "a = 1\n\n\n\nb = 2\n"})
    edits = {"agent/apart": "b = 2", "agent/clash": "a = 1", "agent/merged": None, "mine": "b = 2"}
    for branch, old in edits.items():
        repo.git("switch", "--create", branch, "main")
        if old:
            repo.edit("m.py", old, f"{old}0")
            repo.commit()
    repo.git("switch", "main")
    repo.edit("m.py", "a = 1", "a = 7")
    repo.commit()
    objects = repo.git("count-objects")

    judged = batch(repo, branches="agent/*", only=["build"])

    assert outcomes(judged) == {"agent/apart": "pass", "agent/clash": "inconclusive"}
    apart, clash = judged.reports
    patch = export_patch(open_store(session_store), apart)
    assert patch.endswith(b"-b = 2\n+b = 20\n")
    assert b"\n-a = " not in patch
    assert "m.py conflicts with main" in clash.gate("build").reason
    assert repo.git("count-objects") == objects


def test_a_clone_finds_the_branches_of_its_origin_once_each(shipping, tmp_path):
    for branch in ("agent/1", "agent/2"):
        shipping.git("switch", "--create", branch, "main")
        shipping.commit({"note.txt": branch})
    shipping.git("clone", "--branch", "agent/2", ".", tmp_path / "clone")

    _, generator = Sources(branches="agent/*").open(tmp_path / "clone", "origin/main")

    assert [order.name for order in generator.orders()] == ["agent/2", "origin/agent/1"]
    with pytest.raises(UsageError, match="No branch"):
        generator.model_copy(update={"glob": "agnet/*"}).orders()


def test_a_bad_prediction_costs_only_itself(shipping, returning, batch, outcomes, tmp_path):
    file = predictions(tmp_path / "p.jsonl", [("a", returning("50 <= total")), ("b", None)])
    file.write_text(file.read_text() + '{"instance_id": "c"}\n{"instance_id": "d", "mod\n')

    judged = batch(shipping, predictions=file, only=["build"])

    assert outcomes(judged) == {
        "a": "pass",
        "b": "empty-patch",
        "c": "bad-predictions",
        "p.jsonl, line 4": "bad-predictions",
    }


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff{"instance_id": "a", "model_patch": "x"}\r\n\r\n',
        '[\n {"instance_id": "a", "model_patch": "x"}\n]',
        '{"a": {"model_patch": "x", "model_name_or_path": "m"}}',
    ],
)
def test_predictions_load_in_each_shape_that_harnesses_write(text, tmp_path):
    (tmp_path / "p").write_bytes(text.encode())

    assert [order.task for order in Predictions(path=str(tmp_path / "p")).orders()] == ["a"]


@pytest.mark.long
def test_rivals_are_ranked_and_grouped_and_twins_judged_once(shipping, returning, batch, tmp_path):
    rivals = [
        "total > 50",
        "total >= 60",
        "50 <= total",
        "not total <= 50",
        "total > 50",
        "total >",
    ]
    file = predictions(tmp_path / "p.jsonl", [("t", returning(rival)) for rival in rivals])

    judged = batch(shipping, predictions=file, only=["differential"])

    [task] = judged.tasks
    assert [(one.candidate, one.verdict, one.group) for one in task.ranking] == [
        ("t#3", "pass", 1),
        ("t#1", "block", 2),
        ("t#4", "block", 2),
        ("t#5", "block", 2),
        ("t#2", "block", 3),
        ("t#6", "block", None),
    ]
    first, twin = judged.reports[0], judged.reports[4]
    assert (twin.origin.same_as, twin.blockers) == (first.run, first.blockers)
    assert {gate.seconds for gate in twin.gates} == {0}


def test_tasks_load_from_lines_a_list_or_a_folder(tmp_path):
    (tmp_path / "folder").mkdir()
    texts = {
        "a.jsonl": '\ufeff{"id": 7, "prompt": "Fix it."}\r\n\r\n',
        "b.json": '{"tasks": [{"instance_id": "7", "problem_statement": "Fix it."}]}',
        "folder/7.md": "Fix it.\r\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text.encode())

    for name in (*texts, "folder"):
        assert [(t.task, t.subject) for t in read_tasks(tmp_path / name)] == [("7", "Fix it.")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "there is no task"),
        ('{"id": "a", "prompt": "x"}\n{"id": "a", "prompt": "y"}', "two tasks have the id `a`"),
        ('{"id": "a", "prompt": "x"}\n{"id": "b", "promt": "y"}', "line 2 has no `prompt`"),
        ('{"id": "a", "prompt": "x", "allow_declared": "no"}', "neither true nor false"),
        ('[\n{"id": "a", "prompt": "x"},\n{"id" "b"}]', "line 3 is not valid JSON"),
    ],
)
def test_a_mistake_in_the_tasks_is_named(text, cause, tmp_path):
    (tmp_path / "tasks.jsonl").write_text(text)

    with pytest.raises(UsageError, match=cause):
        read_tasks(tmp_path / "tasks.jsonl")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "names the candidates"),
        ({"tasks": "t"}, "names the candidates"),
        ({"patches": "p", "branches": "*"}, "--patches and --branches each name"),
        ({"patches": "p", "repair": 1}, "--repair has no effect without --tasks"),
        ({"agent": "a"}, "--agent has no effect without --tasks"),
        ({"tasks": "t", "agent": "a", "agent_env": ["AWS_SECRET_ACCESS_KEY"]}, "reach the store"),
    ],
)
def test_options_that_do_not_go_together_are_refused(given, cause):
    with pytest.raises(UsageError, match=cause):
        Sources(**given).check("s3://gate")


@pytest.mark.parametrize("renamer", ["main", "agent"])
def test_a_file_that_one_side_renamed_gets_the_other_side_s_edit(
    repo, batch, session_store, renamer
):
    repo.commit({"old.py": "".join(f"x{n} = {n}\n" for n in range(9))})
    repo.git("branch", "agent")
    for branch in ("agent", "main"):
        repo.git("switch", branch)
        repo.git("mv", "old.py", "new.py") if branch == renamer else repo.edit(
            "old.py", "= 4", "= 40"
        )
        repo.commit()

    [report] = batch(repo, branches="agent", only=["build"]).reports

    assert report.verdict == "pass"
    assert b"+x4 = 40" in export_patch(open_store(session_store), report)


def test_a_patch_is_read_and_written_against_the_whole_base_in_a_subfolder(
    repo, batch, session_store, tmp_path
):
    repo.commit({"lib/.patchgate/waivers.json": '{"waivers": []}\n', "lib/m.py": "x = 1\n"})
    repo.edit("lib/.patchgate/waivers.json", "[]", "[ ]")
    (tmp_path / "patches").mkdir()
    (tmp_path / "patches/a.diff").write_text(edit := repo.git("diff"))
    repo.git("restore", ".")

    project = SimpleNamespace(path=repo.path / "lib")
    [report] = batch(
        project, patches=tmp_path / "patches", keep_going=True, only=["ownership"]
    ).reports

    assert [finding.kind for finding in report.blockers] == ["needs-review"]
    (tmp_path / "taken.diff").write_bytes(export_patch(open_store(session_store), report))
    repo.git("-C", "lib", "apply", tmp_path / "taken.diff")
    assert repo.git("diff") == edit


def test_a_failure_to_group_costs_no_verdict(shipping, returning, batch, tmp_path, monkeypatch):
    def lost(*_):
        raise CannotJudge("guest-lost", "It ended.", "Try again.")

    monkeypatch.setattr("patchgate.tasks.batch.ranking.observe_behaviour", lost)
    pairs = [("t", returning(rival)) for rival in ("total > 50", "total >= 60")]

    [task] = batch(
        shipping, predictions=predictions(tmp_path / "p", pairs), only=["differential"]
    ).tasks

    assert [(one.verdict, one.group) for one in task.ranking] == [("block", None)] * 2
