"""Accepting in a pull request, on a real Gitea and on stand-ins for GitHub and GitLab."""

import uuid

import pytest
from click.testing import CliRunner
from fixtures.reports import flooded_report

from patchgate.cli.main import main
from patchgate.cli.report_file import write_report
from patchgate.core.store import open_store
from patchgate.core.store.acceptances import load_acceptances
from patchgate.tasks.publish import memory

# Edits to CI are judged without a sandbox, which keeps these tests quick.
CI_EDIT = {".github/workflows/test.yml": "on: push\n"}
OTHER_CI_EDIT = {".gitlab-ci.yml": "{}\n"}


class Story:
    """A pull request from `agent`. Each `publish` has a new store, as a CI job would."""

    def __init__(self, repo, check, folder):
        self.repo, self._check, self._folder = repo, check, folder

    def push(self, files, only="ownership", **options):
        self.repo.git("checkout", "--quiet", "-B", "agent")
        self.commit = self.repo.commit(files)
        self.repo.git("push", "--quiet", "--force", "origin", "main", "agent")
        self.judge(only, **options)

    def judge(self, only="ownership", head="agent", **options):
        self.report = self._check(self.repo, only, head=head, **options)
        write_report(self.file, self.report)

    @property
    def file(self):
        return self._folder / "report.json"

    def move_main(self, files):
        self.repo.git("checkout", "--quiet", "main")
        self.repo.commit(files)
        self.repo.git("push", "--quiet", "origin", "main")

    def publish(self, *words, exits=0):
        self.store = str(self._folder / uuid.uuid4().hex)
        result = CliRunner().invoke(main, ["publish", *map(str, words), "--store", self.store])
        assert result.exit_code == exits, result.output
        return result.output


@pytest.fixture
def story(shipping, check, tmp_path, monkeypatch):
    monkeypatch.chdir(shipping.path)
    return Story(shipping, check, tmp_path)


@pytest.mark.service
@pytest.mark.xdist_group("gitea")
def test_a_block_then_a_comment_then_the_merge(story, gitea):
    def say(user, text):
        gitea.request("POST", "issues/1/comments", user, body=text).raise_for_status()
        story.publish("--pull", 1)

    def read_comments():
        return [one["body"] for one in gitea.request("GET", "issues/1/comments").json()]

    story.move_main({".patchgate/config.toml": 'approvers = ["@Other", "gate"]\n'})
    edit = {"ship.py": "def is_free(total):\n    return total > 50\n", **CI_EDIT}
    story.push(edit, only=(), keep_going=True)
    gitea.require_status("main", "patchgate")
    gitea.open_pull("agent", "main")
    story.publish("--pending", "--commit", story.commit)
    assert gitea.request("GET", f"commits/{story.commit}/status").json()["state"] == "pending"
    story.publish(story.file)

    say("gate", "/patchgate accept It is my own")
    assert "author of a pull request cannot" in read_comments()[-1]
    assert "status checks" in gitea.merge(1).text

    say("other", "/patchgate accept Free shipping starts above 50")
    [record] = load_acceptances(open_store(story.store), story.report.run)
    assert (record.by, record.reason) == ("other", "Free shipping starts above 50")
    assert set(record.findings) == {finding.id for finding in story.report.blockers}
    assert "`other`: Free shipping starts above 50" in read_comments()[0]

    story.move_main({"ship.py": "# Fees.\n\n\ndef is_free(total):\n    return total >= 50\n"})
    story.repo.git("rebase", "--quiet", "main", "agent")
    story.push({}, only=(), keep_going=True, store=story.store)
    gitea.wait_until(lambda: gitea.pulls()[0]["head"]["sha"] == story.commit)
    assert "status checks" in gitea.merge(1).text
    story.publish(story.file)
    assert gitea.merge(1).is_success


@pytest.mark.service
@pytest.mark.xdist_group("gitea")
def test_on_gitea_whoever_may_write_can_accept_by_default(story, gitea):
    story.push(CI_EDIT)
    gitea.open_pull("agent", "main")
    story.publish(story.file)

    for permission, exits in (("read", 1), ("write", 0)):
        gitea.request("PUT", "collaborators/other", permission=permission).raise_for_status()
        gitea.request("POST", "issues/1/comments", "other", body="/patchgate accept New CI")
        story.publish(story.file, "--exit-status", exits=exits)


@pytest.fixture(params=["github", "gitlab"])
def forge(request, story, monkeypatch):
    return open_on(request.param, request.getfixturevalue(request.param), story, monkeypatch)


@pytest.fixture
def hub(story, github, monkeypatch):
    return open_on("github", github, story, monkeypatch)


def open_on(kind, place, story, monkeypatch):
    monkeypatch.setenv("PATCHGATE_FORGE", kind)
    monkeypatch.setenv("PATCHGATE_REMOTE", place.url)
    story.push(CI_EDIT)
    place.hub.open_pull("agent", "main", "Tidy", "")
    return place.server


def is_green(server):
    return server.statuses[-1]["state"] == "success"


def accept(story, server, words="New CI", by="maintainer"):
    story.publish(story.file)
    comment = server.add_comment(by, f"/patchgate accept {words}")
    story.publish("--pull", 1)
    return comment


def test_an_acceptance_survives_a_push_and_covers_no_new_finding(story, forge):
    accept(story, forge)
    assert is_green(forge)

    story.push({"NOTES": "Harmless."})
    story.publish(story.file)
    assert (is_green(forge), forge.statuses[-1]["sha"]) == (True, story.commit)

    for edit in (OTHER_CI_EDIT, {".gitlab-ci.yml": None, ".github/workflows/test.yml": "on: []"}):
        story.push(edit)
        story.publish(story.file)
        assert not is_green(forge)
    assert len(forge.comments) == 2


@pytest.mark.parametrize(
    ("by", "words", "reply"),
    [
        ("author", "New CI", "author of a pull request"),
        ("stranger", "New CI", "who may write"),
        ("maintainer", "0a1b2c New CI", "start with `0a1b2c`"),
    ],
)
def test_a_command_that_does_not_count_gets_one_reply(story, forge, by, words, reply):
    accept(story, forge, words, by)
    story.publish(story.file)

    [_, _, answer] = forge.comments
    assert (is_green(forge), reply in answer["body"]) == (False, True)


def test_the_status_is_pending_and_then_an_error_if_no_report_comes(story, forge):
    for _ in range(2):
        story.publish("--pending", "--commit", story.commit)
    said = story.publish(story.file.with_name("none.json"), "--commit", story.commit, exits=2)

    first, *_, last = (status["state"] for status in forge.statuses)
    assert (first, last) in (("pending", "error"), ("running", "failed"))
    assert "none.json" in said


def test_a_command_covers_what_was_shown_and_not_what_is_published_next(story, hub):
    story.publish(story.file)
    story.push(OTHER_CI_EDIT)
    hub.add_comment("maintainer", "/patchgate accept New CI")

    assert "no verdict yet" in story.publish("--pull", 1)
    story.publish(story.file)

    assert hub.statuses[-1]["description"].startswith("block: .gitlab-ci.yml")


def test_a_command_that_comes_during_a_publish_covers_only_the_old_comment(story, hub, monkeypatch):
    story.publish(story.file)
    story.push(OTHER_CI_EDIT)
    answer = hub.answer

    def interleave(request, fields):
        if request.startswith("PATCH") and len(hub.comments) == 1:
            hub.add_comment("maintainer", "/patchgate accept New CI")
        return answer(request, fields)

    monkeypatch.setattr(hub, "answer", interleave)
    story.publish(story.file)
    story.publish("--pull", 1)

    assert (is_green(hub), "### Accepted" in hub.comments[0]["body"]) == (False, True)


def test_a_command_from_before_anything_was_shown_never_counts(story, hub):
    hub.add_comment("maintainer", "/patchgate accept Whatever comes")

    for _ in range(2):
        story.publish(story.file)

    assert (is_green(hub), len(hub.comments)) == (False, 3)


def test_findings_are_accepted_one_by_one(story, hub):
    story.push(OTHER_CI_EDIT)
    first, second = story.report.blockers

    accept(story, hub, f"{first.id[:5]} New CI")
    assert not is_green(hub)
    accept(story, hub, f"{second.id} New CI too")
    assert is_green(hub)


@pytest.mark.parametrize(
    ("settings", "by", "counts"),
    [
        ("allow-self-accept = true", "author", True),
        ('allow-self-accept = true\napprovers = ["maintainer"]', "author", False),
        ('approvers = ["stranger"]', "stranger", True),
        ('approvers = ["stranger"]', "maintainer", False),
    ],
)
def test_the_base_says_who_may_accept(story, hub, settings, by, counts):
    story.move_main({".patchgate/config.toml": settings})
    story.judge()

    accept(story, hub, by=by)

    assert is_green(hub) == counts


def test_a_patch_cannot_name_its_own_approver(story, hub):
    story.push({".patchgate/config.toml": 'approvers = ["stranger"]'})

    accept(story, hub, by="stranger")

    assert not is_green(hub)


def test_editing_or_deleting_the_comment_withdraws_it(story, hub):
    hub.edit_comment(accept(story, hub)["id"], "/patchgate accept Something else")
    story.publish("--pull", 1)
    assert not is_green(hub)

    hub.comments.remove(accept(story, hub))
    assert is_green(hub)
    story.publish("--pull", 1)
    assert not is_green(hub)


def test_a_comment_that_was_edited_into_a_command_does_not_count(story, hub):
    story.publish(story.file)
    hub.edit_comment(hub.add_comment("maintainer", "Hello")["id"], "/patchgate accept New CI")

    story.publish("--pull", 1)

    assert (is_green(hub), "edited comment" in hub.comments[-1]["body"]) == (False, True)


def test_a_comment_whose_memory_was_changed_decides_nothing(story, hub):
    story.publish(story.file)
    body = hub.comments[0]["body"]
    real = memory.decode_memory(body)
    outcome = real.notice.outcome.model_copy(update={"state": "success"})
    changed = real.model_copy(
        update={"notice": real.notice.model_copy(update={"outcome": outcome})}
    )
    hub.edit_comment(1, memory.PATTERN.sub(memory.encode_memory(changed), body))

    story.publish("--pull", 1)

    assert [status["state"] for status in hub.statuses] == ["failure"]


def test_accepting_does_not_stand_in_for_the_gates_that_never_ran(story, hub):
    story.push({"test_ship.py": "def test_big_order():\n    pass\n"}, only=())

    accept(story, hub)

    assert (hub.statuses[-1]["state"], "--keep-going" in hub.comments[0]["body"]) == ("error", True)


def test_once_the_base_has_moved_it_takes_a_new_check_but_no_new_comment(story, hub):
    story.publish(story.file)
    story.move_main({"NOTES": "Later."})
    accept(story, hub)
    assert hub.statuses[-1]["state"] == "error"

    story.judge()
    story.publish(story.file)
    assert is_green(hub)


def test_a_comment_that_accepts_nothing_new_changes_no_status(story, hub):
    accept(story, hub)
    story.move_main({"NOTES": "Later."})
    before = list(hub.statuses)

    accept_again = "/patchgate accept As I said"
    for text in ("Thanks, patchgate!", accept_again):
        hub.add_comment("maintainer", text)
        story.publish("--pull", 1)

    assert hub.statuses == before


def test_a_pass_whose_base_has_moved_does_not_stay_pending(story, hub):
    story.push({".github/workflows/test.yml": None, "NOTES": "Harmless."})
    story.publish("--pending", "--commit", story.commit)
    story.move_main({"LATER": ""})

    assert "base-moved" in story.publish(story.file, exits=3)
    assert [status["state"] for status in hub.statuses] == ["pending", "error"]


@pytest.mark.parametrize(("brings", "is_passed"), [({}, True), (OTHER_CI_EDIT, False)])
def test_in_a_merge_queue_the_acceptance_still_counts(story, hub, brings, is_passed):
    accept(story, hub)
    repo, comments = story.repo, [dict(one) for one in hub.comments]
    repo.git("checkout", "--quiet", "--detach", "main")
    ahead = repo.commit({"NOTES": "The pull request ahead in the queue."})
    repo.git("checkout", "--quiet", "-b", queue := f"gh-readonly-queue/main/pr-1-{ahead}")
    tip = repo.commit(CI_EDIT | brings)
    repo.git("push", "--quiet", "origin", queue)
    story.judge(head=tip, base=ahead)

    story.publish(story.file, "--queue", f"refs/heads/{queue}")

    last = hub.statuses[-1]
    assert (last["sha"], last["context"], is_green(hub)) == (tip, "patchgate", is_passed)
    assert hub.comments == comments


def test_an_advisory_status_is_green_under_a_name_of_its_own(story, hub):
    story.publish(story.file, "--advisory")

    [status] = hub.statuses
    assert (status["context"], status["state"]) == ("patchgate/advisory", "success")
    assert status["description"].startswith("advisory, block: .github")


def test_each_project_answers_only_for_its_own_findings(story, hub):
    story.publish(story.file, "--context", "api")
    for_api = story.report.blockers[0].id
    story.push({".github/workflows/test.yml": None, **OTHER_CI_EDIT})
    story.publish(story.file)
    hub.add_comment("maintainer", f"/patchgate accept {for_api} New CI")

    story.publish("--pull", 1)

    assert (is_green(hub), len(hub.comments)) == (False, 3)


def test_a_check_from_an_agents_loop_is_not_published(story, hub):
    story.judge(in_loop=True)

    assert "agent's loop" in story.publish(story.file, exits=2)
    assert hub.statuses == []


def test_the_comment_fits_however_much_was_found(story, hub):
    flood = flooded_report("".join(uuid.uuid4().hex for _ in range(40)))
    own = {"base": story.report.base, "patch": story.report.patch}
    write_report(story.file, flood.model_copy(update=own))

    story.publish(story.file)
    assert len(hub.comments[0]["body"]) < 65_536
    accept(story, hub)
    assert (is_green(hub), len(hub.comments[0]["body"]) < 65_536) == (False, True)


def test_a_store_that_holds_only_the_acceptance_shows_it(story, hub):
    accept(story, hub)

    shown = CliRunner().invoke(main, ["show", story.report.run, "--store", story.store])

    assert shown.exit_code == 0
    assert shown.output.startswith("maintainer accepted ")
    assert shown.output.endswith(": New CI\n")
