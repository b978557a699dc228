"""The clone that a scheduled run makes."""

import base64
import os
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from patchgate.core.repository import Repository
from patchgate.core.repository.clone import clone_temporarily


@pytest.fixture(autouse=True)
def workers_git(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file:http")


def test_a_clone_logs_in_through_git_askpass(repo, tmp_path, monkeypatch):
    repo.commit({"m.py": "x = 1\n"})
    repo.git("update-server-info")

    class Host(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=repo.path / ".git")

        def do_GET(self):
            if self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:me').decode()}":
                super().do_GET()
                return
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

    askpass = tmp_path / "askpass"
    askpass.write_text("#!/bin/sh\necho me\n")
    askpass.chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(askpass))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}"
            with clone_temporarily(url, "main", tmp_path / "clone") as clone:
                assert (clone / "m.py").read_text() == "x = 1\n"
        finally:
            server.shutdown()


@pytest.mark.service
def test_a_clone_brings_submodules_and_each_branchs_lfs_content(repo, new_repo, tmp_path):
    if not shutil.which("git-lfs"):
        pytest.skip("git-lfs is not installed")
    library = new_repo(tmp_path / "library")
    for one in (repo, library):
        one.git("lfs", "install", "--local")
        one.git("lfs", "track", "*.csv")
    library.commit({"zones.csv": "zones\n"})
    repo.git("submodule", "add", library.path.as_uri(), "lib")
    repo.commit({"rates.csv": "old\n"})
    repo.git("switch", "--create", "agent")
    repo.commit({"rates.csv": "new\n"})

    with clone_temporarily(repo.path.as_uri(), "main", tmp_path / "clone") as clone:
        opened = Repository.open(clone)
        found = []
        for base in map(opened.base, ("main", "origin/agent")):
            tree = opened.describe_checkout(base).convert_tree(base.tree, 1000)
            found += [tree.text("rates.csv"), tree.text("lib/zones.csv")]

    assert found == ["old\n", "zones\n", "new\n", "zones\n"]
