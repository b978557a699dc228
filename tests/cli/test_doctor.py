import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from patchgate.cli.main import main
from patchgate.containers.local.bubblewrap import find_bubblewrap

PYPROJECT = """
    [build-system]
    requires = ["hatchling"]
    build-backend = "hatchling.build"
    [project]
    name = "shop"
    requires-python = ">=3.10"
    dependencies = ["attrs>=23"]
    [dependency-groups]
    test = ["pytest-mock"]
"""


@pytest.fixture
def doctor(repo, tmp_path):
    """The exit status, and what each topic says. Later options overrule the first."""

    def doctor(*words):
        usual = ["doctor", repo.path, "--sandbox", "local", "--store", tmp_path / "store"]
        result = CliRunner().invoke(main, [*map(str, (*usual, *words))])
        rows = re.findall(r"(?m)^(\w+) +((?:ok|note|GAP) .*(?:\n .*)*)", result.output)
        return result.exit_code, {topic: " ".join(said.split()) for topic, said in rows}

    return doctor


def test_it_shows_what_was_detected_and_writes_nothing(repo, doctor, tmp_path):
    files = {"src/shop/__init__.py": "", "tests/test_a.py": "def test_a(mocker): pass"}
    commit = repo.commit({"pyproject.toml": PYPROJECT, **files})

    status, said = doctor("--with", "rich")

    assert status == 0
    assert said["base"] == f"ok main at {commit[:10]}, 3 files"
    assert said["python"] == "ok >=3.10"
    assert said["needs"] == (
        "ok to run: attrs>=23 to test: pytest-mock added: rich built with: hatchling.build"
    )
    assert said["source"] == "ok 1 Python file; import roots: src, ."
    assert said["tests"] == "ok 1 file; pytest"
    assert said["sandbox"].startswith("note local, with Python 3.")
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize(
    ("files", "topic", "remedy"),
    [
        ({"test_ship.py": None}, "tests", "suite.command"),
        ({"ship.py": None}, "source", "command.run"),
        ({".patchgate/config.toml": "[suit]"}, "settings", "Did you mean `suite`"),
        ({".patchgate/waivers.json": "{"}, "settings", "waivers.json"),
        ({".patchgate/config.toml": "environment.python = '3.99'"}, "sandbox", "uv python install"),
        ({".patchgate/config.toml": "environment.extras = ['a']"}, "needs", "extras"),
    ],
)
def test_a_gap_has_a_remedy_and_hides_no_other_line(shipping, doctor, files, topic, remedy):
    shipping.commit(files)

    status, said = doctor()

    assert (status, [name for name in said if said[name].startswith("GAP")]) == (3, [topic])
    assert remedy in said[topic]
    assert len(said) == 9


def test_settings_that_are_not_committed_are_called_out(shipping, doctor):
    shipping.write({".patchgate/config.toml": "suite.timeout = 5"})
    status, before = doctor()
    shipping.commit()

    assert (status, "commit them to main" in before["settings"]) == (0, True)
    assert doctor()[1]["settings"] == "ok suite.timeout"


def test_each_service_that_is_down_is_a_gap_of_its_own(repo, patchgate, dead_url, aws):
    down = {"DOCKER_HOST": dead_url.replace("http", "tcp"), "AWS_ENDPOINT_URL": dead_url}
    words = ("doctor", repo.path, "--sandbox", "docker", "--store", "s3://gate/shop")

    done = patchgate(*words, env=down | {"PREFECT_API_URL": f"{dead_url}/api"})

    assert done.returncode == 3
    assert re.findall(r"(?m)^(\w+) +GAP", done.stdout) == ["base", "engine", "store", "server"]
    for remedy in ("Commit the base", "docker info", "AWS_ENDPOINT_URL", "PREFECT_API_URL"):
        assert remedy in " ".join(done.stdout.split())


@pytest.mark.service
def test_without_an_engine_a_check_still_runs(shipping, doctor, dead_url, monkeypatch):
    if not find_bubblewrap():
        pytest.skip("bubblewrap is missing, or may not make namespaces here")
    monkeypatch.setenv("DOCKER_HOST", dead_url.replace("http", "tcp"))

    status, said = doctor("--sandbox", "auto")

    assert status == 0
    assert said["engine"].startswith("note Docker did not answer")
    assert "sandbox" in said


def test_a_bucket_is_tried_for_writing_and_left_empty(shipping, doctor, s3_url):
    from patchgate.core.store import store_at

    assert doctor("--store", s3_url)[1]["store"] == f"ok {s3_url} (new)"
    assert store_at(s3_url).objects.keys("") == []


class Registry(BaseHTTPRequestHandler):
    """Has the manifest of one image, and none of its layers."""

    def do_GET(self):
        kind = "application/vnd.docker.distribution.manifest.list.v2+json"
        body = f'{{"schemaVersion": 2, "mediaType": "{kind}", "manifests": []}}'.encode()
        self.send_response(200 if self.path == "/v2/" or "/known/" in self.path else 404)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.mark.service
def test_an_image_is_here_or_can_be_pulled_or_is_a_gap(shipping, doctor, image):
    def about(name):
        return doctor("--sandbox", "docker", "--image", name)[1]["image"]

    assert about(image).startswith(f"ok {image}, with Python 3.")
    with HTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        known, unknown = (about(f"127.0.0.1:{server.server_port}/{n}") for n in ("known", "other"))
        server.shutdown()
    assert known.endswith("/known can be pulled")
    assert unknown.startswith("GAP") and "--image" in unknown
    shipping.commit({"pyproject.toml": "[project]\nrequires-python = '>=3.99'"})
    assert "the project needs >=3.99" in about(image)
