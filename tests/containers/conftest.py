"""Every kind of sandbox, and guests that can also run a test's own code."""

import os
import textwrap

import pytest
from fixtures.guest_requests import EXTRA_HANDLERS, Evaluate, RunProgram

from patchgate.containers import bundle, channel
from patchgate.containers.choose import choose_sandbox
from patchgate.containers.local.bubblewrap import find_bubblewrap
from patchgate.containers.projects import send_tree
from patchgate.containers.protocol.workspace import PrepareWorkspace
from patchgate.core.patch.tree import File, Tree
from patchgate.core.settings.schema import LimitSettings, Settings


def make_tree(files):
    def data(text):
        return textwrap.dedent(text).removeprefix("\n").encode() if isinstance(text, str) else text

    return Tree({p: c if isinstance(c, File) else File(data(c)) for p, c in files.items()})


@pytest.fixture(scope="session")
def tree_of():
    return make_tree


@pytest.fixture(
    params=[
        pytest.param("docker", marks=pytest.mark.service),
        pytest.param("bubblewrap", marks=pytest.mark.service),
        "bare",
    ]
)
def kind(request, monkeypatch):
    if request.param == "bare":
        monkeypatch.setattr("patchgate.containers.local.sandbox.find_bubblewrap", lambda: None)
    elif request.param == "bubblewrap" and not find_bubblewrap():
        pytest.skip("bubblewrap is missing, or may not make namespaces here")
    return request.param


@pytest.fixture
def sandbox(kind, request):
    if kind == "docker":
        return choose_sandbox("docker", Settings(), [], request.getfixturevalue("image"))[0]
    return choose_sandbox("local", Settings(), [])[0]


@pytest.fixture
def environment(sandbox):
    return sandbox.resolve(Tree({}))


class Probe:
    def __init__(self, guest):
        self.call, self.close = guest.call, guest.close

    def run(self, *argv, seconds=60):
        return self.call(RunProgram(argv=argv, seconds=seconds))

    def python(self, code, seconds=60):
        return self.run("python", "-c", textwrap.dedent(code), seconds=seconds)

    def in_server(self, code, timeout=60):
        return self.call(Evaluate(code=textwrap.dedent(code)), timeout=timeout)


@pytest.fixture
def with_probe(monkeypatch):
    """Make every guest answer the extra requests."""
    files = dict(bundle.guest_files())
    files["_patchgate/guest/handlers.py"] += EXTRA_HANDLERS
    monkeypatch.setattr(channel, "guest_files", lambda: files)


@pytest.fixture
def start(sandbox, environment, with_probe):
    guests = []

    def start(tree=None, environment=environment, **limits):
        bounds = LimitSettings.model_validate({k.replace("_", "-"): v for k, v in limits.items()})
        guests.append(guest := sandbox.start(environment, bounds))
        send_tree(guest, make_tree(tree or {}))
        guest.call(PrepareWorkspace(import_roots=["."]))
        return Probe(guest)

    yield start
    for guest in guests:
        guest.close()


@pytest.fixture(scope="session")
def running():
    """The ids of this machine's processes, in containers too, whose command line holds a word."""

    def running(word):
        found = []
        for name in filter(str.isdigit, os.listdir("/proc")):
            try:
                with open(f"/proc/{name}/cmdline", "rb") as line:
                    found += [int(name)] if word.encode() in line.read() else []
            except OSError:
                continue
        return found

    if not os.path.exists("/proc/self/cmdline"):
        pytest.skip("needs /proc")
    return running
