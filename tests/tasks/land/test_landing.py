"""One contract for the three routes. Gitea is real; GitHub's two are stand-ins."""

import shlex
import sys
from pathlib import Path

import pytest

from patchgate.core.errors import CannotJudge, Outage, UsageError
from patchgate.tasks.land.approval import NotApproved

MCP_SERVER = Path(__file__).parents[2] / "fixtures" / "hub_mcp.py"
ON_GITEA = [pytest.mark.service, pytest.mark.xdist_group("gitea")]
GITEA = pytest.param("gitea", marks=ON_GITEA)


def only(*routes):
    return pytest.mark.parametrize("forge", routes, indirect=True)


def mcp_command(forge, *words):
    return shlex.join([sys.executable, str(MCP_SERVER), str(forge.hub.folder), *words])


@pytest.fixture(params=[GITEA, "github", "mcp"])
def forge(request, lander):
    if request.param == "gitea":
        return request.getfixturevalue("gitea")
    forge = request.getfixturevalue("github")
    lander.options = {"remote": forge.url, "forge": "github"}
    if request.param == "mcp":
        lander.options["mcp"] = mcp_command(forge)
    return forge


@only(GITEA, "github", pytest.param("mcp", marks=pytest.mark.long))
def test_each_refusal_stops_what_follows_and_a_retry_repeats_nothing(forge, lander, shipping):
    main = shipping.git("rev-parse", "main").strip()
    lander.judge()

    for yeses, asked, state in [
        (0, ["branch"], (0, 0, 0)),
        (1, ["branch", "commit"], (1, 0, 0)),
        (1, ["commit", "pull request"], (1, 1, 0)),
    ]:
        with pytest.raises(NotApproved, match=f'{asked[-1]}" was refused'):
            lander(yeses)
        assert (lander.person.headings, lander.state(forge)) == (asked, state)
    commit = lander.person.shown[0]
    pull = lander()
    [shown] = lander.person.shown

    assert "-    return total >= 50\n+    return 50 <= total" in commit.shown
    assert lander() == pull
    assert (lander.person.shown, lander.state(forge)) == ([], (1, 1, 1))
    [opened] = forge.pulls()
    assert opened["state"] == "open"
    assert lander.run[:8] in opened["body"]
    assert shown.shown.endswith(f"{opened['title']}\n\n{opened['body'].strip()}")
    assert shipping.git("rev-parse", "origin/main").strip() == main
    lander.assert_branch_is_the_working_tree()


@only("github")
def test_every_approval_lists_the_intended_changes(forge, lander, shipping):
    source = (shipping.path / "ship.py").read_text().replace(">=", ">")
    test = "from ship import is_free\n\ndef test_edge():\n    assert not is_free(50)\n"
    lander.judge({"ship.py": source, "test_edge.py": test}, gate="differential")

    lander()

    listed = "is_free(50): was True, now False\n  declared by test_edge.py::test_edge"
    assert [listed in write.shown for write in lander.person.shown] == [True] * 3


@pytest.mark.parametrize("step", [1, 2, 3])
@only(pytest.param("gitea", marks=[*ON_GITEA, pytest.mark.long]), "github")
def test_a_base_that_moves_during_an_approval_stops_that_write(forge, lander, step):
    lander.judge()

    with pytest.raises(CannotJudge, match="base-moved"):
        lander(meanwhile={step: lambda: lander.push_other_commit("main")})

    assert lander.state(forge) == [(0, 0, 0), (1, 0, 0), (1, 1, 0)][step - 1]


def test_no_pull_request_is_opened_for_other_content_than_was_approved(forge, lander, shipping):
    def swap():
        shipping.git("switch", "--quiet", "--create", "swapped")
        shipping.commit({"ship.py": "def is_free(total):\n    return True\n"})
        shipping.git("push", "--quiet", "--force", "origin", "HEAD:refs/heads/fix")

    lander.judge()

    with pytest.raises(CannotJudge, match="branch-differs"):
        lander(meanwhile={3: swap}, branch="fix")

    assert forge.pulls() == []


def test_the_judged_change_with_one_more_file_is_not_taken_for_it(forge, lander, shipping):
    lander.judge()
    shipping.git("switch", "--quiet", "--create", "fix")
    shipping.commit({"deep/er/extra.py": "import os\n"})
    shipping.git("push", "--quiet", "origin", "fix")

    with pytest.raises(CannotJudge, match="branch-differs"):
        lander(branch="fix")

    assert lander.person.shown == []


@only("github")
def test_a_time_out_or_another_digest_approves_nothing(forge, lander):
    def silent(write, seconds):
        raise TimeoutError

    lander.judge()

    with pytest.raises(NotApproved, match="no answer within 5 s"):
        lander(ask=silent, timeout=5)
    first = []
    with pytest.raises(NotApproved, match='commit" is not the write whose digest'):
        lander(ask=lambda write, _: first.append(write.digest) or first[0])

    assert lander.state(forge) == (1, 0, 0)


@only(GITEA, "github")
def test_deletions_odd_bytes_and_odd_names_land_exactly(forge, lander, shipping):
    shipping.write({"old/only.txt": "x\n", "run.sh": "true\n"})
    (shipping.path / "run.sh").chmod(0o755)
    shipping.commit()
    lander.judge(
        {
            "old/only.txt": None,
            "run.sh": "false\n",
            "data/naïve #1.bin": b"\x00\xff\r\n",
            "data/crlf.txt": b"a \r\nb",
            "data/empty.txt": b"",
        }
    )

    lander(branch="agent/fix#1")

    lander.assert_branch_is_the_working_tree()


@only(GITEA, "mcp")
def test_what_a_route_cannot_write_is_refused_before_any_write(forge, lander, shipping):
    (shipping.path / "ship.py").chmod(0o755)
    lander.judge({})

    with pytest.raises(UsageError, match=r"cannot write.*ship\.py"):
        lander()

    assert (lander.person.shown, lander.state(forge)) == ([], (0, 0, 0))


@only(GITEA, "github")
def test_a_file_becomes_a_folder_on_github_and_is_refused_on_gitea(forge, lander):
    lander.judge({"ship.py": None, "ship.py/inside.txt": "y\n"})

    if lander.options:
        lander()
        lander.assert_branch_is_the_working_tree()
    else:
        with pytest.raises(UsageError, match="cannot swap"):
            lander()


@only("github")
def test_a_write_whose_answer_is_lost_is_not_repeated(forge, lander):
    answer, lost = forge.server.answer, []

    def losing(request, fields):
        body = answer(request, fields)
        if request.split()[0] != "GET" and ("refs" in request or "pulls" in request):
            lost.append(request)
            raise ConnectionError
        return body

    def retrying(stage, *arguments):
        try:
            return stage(*arguments)
        except Outage:
            return stage(*arguments)

    forge.server.answer = losing
    lander.judge()

    lander(run_stage=retrying)

    assert (len(lost), len(lander.person.shown), lander.state(forge)) == (3, 3, (1, 1, 1))


@only(GITEA)
def test_a_pull_request_that_was_closed_is_not_opened_again(forge, lander):
    lander.judge()
    pull = lander()
    forge.request("PATCH", f"pulls/{pull.number}", state="closed").raise_for_status()
    forge.request("DELETE", f"branches/{next(iter(lander.branches()))}").raise_for_status()

    again = lander()

    assert (again.number, again.is_open, lander.person.shown) == (pull.number, False, [])


@only(GITEA, "github")
def test_a_wrong_token_is_reported_and_not_shown(forge, lander, monkeypatch):
    lander.judge()
    for name in ("GITEA_TOKEN", "GITHUB_TOKEN"):
        monkeypatch.setenv(name, "wrong-0123456789")

    with pytest.raises(CannotJudge, match="401") as raised:
        lander()

    assert "wrong-0123456789" not in str(raised.value)


@only("github")
def test_a_blocked_patch_and_the_base_as_branch_are_refused(forge, lander):
    lander.judge()
    with pytest.raises(UsageError, match="bad-branch"):
        lander(branch="main")

    lander.judge({".gitlab-ci.yml": "{}\n"})
    with pytest.raises(UsageError, match="is block"):
        lander()


@only("mcp")
def test_a_tool_that_is_not_marked_read_only_needs_approval(forge, lander):
    lander.judge()

    with pytest.raises(NotApproved):
        lander(1, mcp=mcp_command(forge, "--unmarked", "list_commits"))

    assert lander.person.headings == ["Call list_commits"] * 2
    assert (forge.hub.folder / "calls").read_text().split().count("list_commits") == 1


@only("mcp")
def test_an_mcp_server_that_cannot_write_or_start_says_why(forge, lander):
    lander.judge()

    with pytest.raises(CannotJudge, match="offers no create_branch, push_files"):
        lander(mcp=mcp_command(forge, "--read-only"))
    with pytest.raises(Outage, match="no such toolset"):
        lander(mcp="sh -c 'echo no such toolset >&2'")


@only("mcp")
def test_mcp_over_http_writes_three_times_and_never_merges(forge, lander, serving):
    lander.judge()

    with serving(shlex.split(mcp_command(forge, "--port", "{port}")), "/health", {}) as url:
        lander(mcp=f"{url}/mcp")

    calls = (forge.hub.folder / "calls").read_text().split()
    writes = [tool for tool in calls if not tool.startswith(("list_", "get_"))]
    assert writes == ["create_branch", "push_files", "create_pull_request"]
    lander.assert_branch_is_the_working_tree()


@only(GITEA)
@pytest.mark.long
def test_a_pull_request_into_a_branch_with_a_slash_is_found_once_merged(forge, lander, shipping):
    lander.judge()
    shipping.git("push", "--quiet", "origin", "main:refs/heads/release/1.0")
    forge.wait_until(lambda: forge.request("GET", "branches/release/1.0").is_success)
    pull = lander(into="release/1.0")
    merge = {"Do": "squash", "delete_branch_after_merge": True}
    forge.wait_until(
        lambda: forge.request("POST", f"pulls/{pull.number}/merge", **merge).is_success
    )

    again = lander(into="release/1.0")

    assert (again.number, again.is_open, lander.person.shown) == (pull.number, False, [])


@only(GITEA)
def test_a_repository_that_was_renamed_is_reported_with_its_new_name(forge, lander):
    lander.judge()
    server, owner, name = forge.url.rsplit("/", 2)
    renamed = forge.request("PATCH", f"{server}/api/v1/repos/{owner}/{name}", name=f"{name}-2")
    renamed.raise_for_status()

    with pytest.raises(CannotJudge, match=f"moved to .*/{name}-2"):
        lander()


@only("mcp")
def test_an_mcp_server_is_started_for_the_host_that_the_approval_names(forge, lander, monkeypatch):
    monkeypatch.setenv("GITHUB_HOST", "elsewhere")
    lander.judge()

    with pytest.raises(Outage, match=f"host={forge.url.removesuffix('/gate/shop')}"):
        lander(mcp="sh -c 'echo host=$GITHUB_HOST >&2'")
