"""A token goes only to a forge that the user named."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from patchgate.cli.main import main
from patchgate.cli.report_file import write_report
from patchgate.core.errors import CannotJudge, UsageError
from patchgate.core.store import open_store
from patchgate.tasks.land.forge.remote import find_remote
from patchgate.tasks.land.forge.rest import Rest
from patchgate.tasks.land.request import plan_landing

GITEA = {"GITEA_SERVER_URL": "https://git.example"}
ENTERPRISE = {"GITHUB_SERVER_URL": "https://git.example"}


@pytest.fixture(autouse=True)
def tokens(monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", "gitea-0123456789")
    monkeypatch.setenv("GH_TOKEN", "github-0123456789")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


class Stranger(BaseHTTPRequestHandler):
    """Notes each request's credentials, and redirects it to another path."""

    def do_GET(self):
        self.server.received.append(self.headers["Authorization"])
        self.send_response(307)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def stranger():
    with ThreadingHTTPServer(("127.0.0.1", 0), Stranger) as server:
        server.received, server.url = [], f"http://127.0.0.1:{server.server_port}/team/shop"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def find_from_origin(origin, kind, variables, monkeypatch):
    """A stored report names its repository by URL, and that is trusted like a clone's origin."""
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return find_remote(None, kind, origin)


def test_no_command_sends_a_token_to_an_origin_that_nobody_named(
    shipping, check, session_store, stranger, tmp_path, monkeypatch
):
    monkeypatch.chdir(shipping.path)
    shipping.git("remote", "add", "origin", stranger.url)
    shipping.git("checkout", "--quiet", "-b", "agent")
    shipping.commit({"NOTES": "A note."})
    write_report(file := tmp_path / "r.json", report := check(shipping, "ownership", head="agent"))

    for words in ([], ["--forge", "gitea"], ["--forge", "github"]):
        result = CliRunner().invoke(main, ["publish", str(file), *words])
        assert stranger.received == []
        assert (result.exit_code, f"--remote {stranger.url}" in result.stderr) == (2, True)
    for options in ({}, {"forge": "github"}, {"mcp": "true"}):
        with pytest.raises(UsageError, match="bad-remote"):
            plan_landing(open_store(session_store), report.run, **options)


@pytest.mark.parametrize(
    ("origin", "kind", "variables"),
    [
        ("https://github.com.example/team/shop", "github", {}),
        ("https://github.com@git.example/team/shop", "github", {}),
        ("https://corp.ghe.com/team/shop", "github", {}),
        ("git@github.com:team/shop.git", "gitea", {}),
        ("https://git.example.org/team/shop", None, GITEA),
        ("https://git.example:8443/team/shop", None, GITEA),
        ("https://git.example/pages/team/shop", None, GITEA),
        ("https://git.example/team/shop", "github", GITEA),
        ("https://git.example/team/shop", "gitea", ENTERPRISE),
    ],
)
def test_an_origin_that_only_resembles_a_named_forge_is_refused(
    origin, kind, variables, monkeypatch
):
    with pytest.raises(UsageError, match="bad-remote"):
        find_from_origin(origin, kind, variables, monkeypatch)


@pytest.mark.parametrize(
    ("origin", "variables", "api"),
    [
        ("http://github.com/team/shop", {}, "https://api.github.com"),
        ("http://Git.Example/team/shop", GITEA, "https://git.example/api/v1"),
        ("https://git.example/team/shop", ENTERPRISE, "https://git.example/api/v3"),
        (
            "https://git.example/team/shop",
            ENTERPRISE | {"GITEA_ACTIONS": "true"},
            "https://git.example/api/v1",
        ),
        (
            "ssh://git@git.example:2222/team/shop.git",
            {"GITEA_SERVER_URL": "http://git.example:3000/sub/"},
            "http://git.example:3000/sub/api/v1",
        ),
    ],
)
def test_a_named_forge_is_reached_at_the_address_that_was_named(
    origin, variables, api, monkeypatch
):
    assert find_from_origin(origin, None, variables, monkeypatch).api == api


def test_git_s_rewriting_of_addresses_does_not_move_the_token(repo):
    repo.git("remote", "add", "origin", "https://github.com/team/shop")
    repo.git("config", "url.http://git.example/.insteadOf", "https://github.com/")

    assert find_remote(None, None, str(repo.path)).api == "https://api.github.com"


def test_a_server_without_a_scheme_is_refused(monkeypatch):
    with pytest.raises(UsageError, match="GITEA_SERVER_URL is not"):
        find_from_origin("git@git.example:a/b", None, {"GITEA_SERVER_URL": "git"}, monkeypatch)


def test_a_redirect_is_not_followed(stranger):
    with pytest.raises(CannotJudge, match="moved to /elsewhere"):
        Rest(find_remote(stranger.url, "gitea", ".")).get("")

    assert stranger.received == ["Bearer gitea-0123456789"]
