"""Resolving and installing, against an index that the test serves on loopback."""

import base64
import io
import os
import platform
import sys
import tarfile
import threading
import uuid
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from patchgate.containers.choose import choose_sandbox
from patchgate.containers.environment.index import index_access
from patchgate.containers.environment.needs import model
from patchgate.containers.sandbox import Unsatisfiable
from patchgate.core.errors import CannotJudge, Outage
from patchgate.core.patch.tree import Tree
from patchgate.core.settings.schema import LimitSettings, Settings

pytestmark = pytest.mark.slow

PASSWORD = "made-up-index-password"


def wheel(name, version, *requires):
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
    metadata += [f"Requires-Dist: {line}" for line in requires]
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        info = f"{name}-{version}.dist-info"
        archive.writestr(f"{name}.py", f"VERSION = '{version}'")
        archive.writestr(f"{info}/METADATA", "\n".join(metadata))
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    return {f"{name}-{version}-py3-none-any.whl": data.getvalue()}


def source_only(name, version):
    """Its own backend builds it, so that the index needs no build tools."""
    [(file, data)] = wheel(name, version).items()
    backend = (
        "import pathlib\n"
        "def build_wheel(folder, *_, **__):\n"
        f"    pathlib.Path(folder, {file!r}).write_bytes({data!r})\n"
        f"    return {file!r}\n"
    )
    settings = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in {"backend.py": backend, "pyproject.toml": settings}.items():
            entry = tarfile.TarInfo(f"{name}-{version}/{path}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return {f"{name}-{version}.tar.gz": packed.getvalue()}


FILES = {
    **source_only("relic", "1.0"),
    **source_only("relic", "2.0"),
    **wheel("relic", "3.0"),
    **wheel("tax", "1.0"),
    **wheel("tax", "2.0"),
    **wheel("shop", "0.9"),
    **wheel("execnet", "2.0"),
    **wheel("plugin", "1.0", "shop", "tax<2"),
    "source-1.0.tar.gz": b"",
}


class Index(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.strip("/").split("/")[-1]
        links = "".join(f'<a href="/{f}">{f}</a>' for f in FILES if f.startswith(f"{name}-"))
        body = FILES.get(name, links.encode())
        expected = f"Basic {base64.b64encode(f'team:{PASSWORD}'.encode()).decode()}"
        known = self.headers["Authorization"] == expected
        self.send_response((200 if body else 404) if known else 401)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def no_index_settings(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))


@pytest.fixture
def index(no_index_settings, monkeypatch):
    monkeypatch.setattr(model, "MINIMUMS", {})  # This index has no pytest.
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    with ThreadingHTTPServer(("127.0.0.1", 0), Index) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://team:{PASSWORD}@127.0.0.1:{server.server_port}/simple"
        monkeypatch.setenv("PIP_INDEX_URL", url)
        yield server
        server.shutdown()


@pytest.fixture
def resolve(index, tree_of):
    def resolve(files, *extra, base=None, **environment):
        settings = Settings.model_validate({"environment": environment})
        return choose_sandbox("local", settings, extra)[0].resolve(tree_of(files), base=base)

    return resolve


def project(*dependencies):
    text = (
        f'[project]\nname = "shop"\ndependencies = {list(dependencies)}\n[tool.uv]\npackage = false'
    )
    return {"pyproject.toml": text}


def test_released_copy_of_the_project_is_left_out(resolve):
    assert resolve(project("plugin")).pins == ["plugin==1.0", "tax==1.0"]


def test_lock_file_is_followed_and_with_overrules_it(resolve):
    files = {**project("tax"), "uv.lock": '[[package]]\nname = "tax"\nversion = "1.0"'}

    assert resolve(files).pins == ["tax==1.0"]
    assert resolve(files, "tax>1").pins == ["tax==2.0"]


def test_a_version_that_the_candidate_locks_is_never_replaced(resolve):
    def locked(tax, source=""):
        lock = f'[[package]]\nname = "tax"\nversion = "{tax}"\n{source}'
        return {**project("tax"), "uv.lock": lock}

    base = resolve(locked("1.0"))
    other_platform = '[[package]]\nname = "colorama"\nversion = "0.4"'

    assert resolve(locked("2", other_platform), base=base).pins == ["tax==2.0"]
    assert resolve(locked("3.0"), "tax<2", base=base).pins == ["tax==1.0"]
    with pytest.raises(CannotJudge, match=r"locks tax==3\.0"):
        resolve(locked("3.0"), base=base)


def test_an_old_test_tool_that_the_candidate_locks_gives_way(resolve):
    files = project("execnet")
    lock = '[[package]]\nname = "execnet"\nversion = "1.0"\n'

    assert resolve({**files, "uv.lock": lock}, base=resolve(files)).pins == ["execnet==2.0"]


def test_test_tools_that_rule_each_other_out_are_freed(resolve):
    files = {**project(), "test-requirements.txt": "plugin\ntax==2.0"}

    assert resolve(files).pins == ["plugin==1.0", "tax==1.0"]


def test_a_test_requirement_that_is_gone_is_left_out_only_for_the_base(resolve):
    files = {**project("tax"), "test-requirements.txt": "absent\nplugin"}

    base = resolve(files)

    assert base.pins == ["plugin==1.0", "tax==1.0"]
    assert base.departures == ["it lacks absent, which could not be installed"]
    assert resolve({**files, **project("tax<2")}, base=base).pins == base.pins
    with pytest.raises(Unsatisfiable, match="another"):
        resolve({**files, "test-requirements.txt": "absent\nanother"}, base=base)


@pytest.mark.parametrize(
    "files", [project("tax>5"), project("absent"), {"test-requirements.txt": "tax==7"}]
)
def test_requirement_that_cannot_be_met(resolve, files):
    with pytest.raises(Unsatisfiable, match=r"tax|absent"):
        resolve(files)


def test_candidate_keeps_the_bases_versions(resolve):
    base = resolve(project("tax<2"))

    assert resolve(project("tax"), base=base).pins == ["tax==1.0"]


@pytest.mark.parametrize("dependency", ["source", "tax @ git+https://example.invalid/tax"])
def test_candidate_gets_only_wheels_from_the_index(resolve, dependency):
    with pytest.raises(CannotJudge, match="wheel") as refusal:
        resolve(project(dependency), base=resolve(project()))

    assert not isinstance(refusal.value, Unsatisfiable)


@pytest.mark.long
def test_candidate_may_build_only_the_release_that_the_base_built(resolve):
    base = resolve(project("relic<2"))

    assert resolve(project("relic<3", "tax"), base=base).pins == ["relic==1.0", "tax==2.0"]
    assert resolve(project("relic>2"), base=base).pins == ["relic==3.0"]
    with pytest.raises(CannotJudge, match="wheel"):
        resolve(project("relic==2.0"), base=base)


@pytest.mark.long
def test_the_operator_can_vouch_for_a_package_without_a_wheel(resolve):
    base = resolve(project(), "relic==2.0")

    assert resolve(project("relic<3"), "relic==2.0", base=base).pins == ["relic==2.0"]


def test_index_that_is_down_is_an_outage_only_when_it_is_needed(resolve, index):
    warm = resolve(project("tax"))
    index.shutdown()
    index.server_close()

    assert resolve(project("tax")) == warm
    with pytest.raises(Outage) as outage:
        resolve(project("plugin"))
    assert PASSWORD not in str(outage.value)


def test_wrong_password_is_not_the_projects_fault(resolve, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", os.environ["PIP_INDEX_URL"].replace(PASSWORD, "wrong"))

    with pytest.raises(Outage, match="401"):
        resolve(project("tax"))


def test_python_that_is_not_installed(resolve):
    with pytest.raises(CannotJudge, match="no-python"):
        resolve({"pyproject.toml": '[project]\nrequires-python = ">=3.99"'})


def test_python_setting_wins_over_what_the_project_requires(resolve):
    files = {"pyproject.toml": '[project]\nrequires-python = ">=3.99"\n[tool.uv]\npackage = false'}

    for named in (sys.executable, "{}.{}".format(*sys.version_info)):
        assert resolve(files, python=named).python == platform.python_version()


def test_pips_configuration_file_is_translated(no_index_settings, monkeypatch, tmp_path):
    text = (
        f"\ufeff[global]\r\nindex_url = https://a.invalid\r\n\r\nfind-links = {tmp_path} /gone\r\n"
    )
    (tmp_path / "pip.conf").write_text(text + "no-index = yes", "utf-8")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))

    access = index_access()

    assert access.variables["UV_INDEX_URL"] == "https://a.invalid"
    assert access.wheel_folders == [str(tmp_path)]
    assert access.files["uv.toml"] == "no-index = true\n"


@pytest.mark.service
def test_layer_holds_the_packages_and_no_index_settings(index, image, tree_of, monkeypatch):
    from patchgate.containers.docker.engine import connect
    from patchgate.containers.docker.layers import layer_name

    name = f"once{uuid.uuid4().hex}"  # So that the layer is new, and this test's to remove.
    monkeypatch.setitem(FILES, *wheel(name, "1.0").popitem())
    sandbox, _ = choose_sandbox("docker", Settings(), [name], image)
    environment = sandbox.resolve(Tree({}))
    engine, layer = connect(), layer_name(environment)
    container = engine.create_container(layer, "true", use_config_proxy=False)
    try:
        files = b"".join(engine.get_archive(container, "/patchgate")[0])
        records = str([engine.inspect_image(layer), engine.history(layer), environment])
        sandbox.start(environment, LimitSettings()).close()
    finally:
        engine.remove_container(container)
        engine.remove_image(layer)

    with tarfile.open(fileobj=io.BytesIO(files)) as archive:
        names = archive.getnames()
    assert {path.split("/")[1] for path in names[1:]} == {"env"}
    assert any(f"__pycache__/{name}." in path for path in names)
    assert PASSWORD not in records
    assert PASSWORD.encode() not in files


def test_an_empty_variable_leaves_pips_own_index_in_place(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text("[global]\nindex-url = https://packages.example/simple\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_INDEX_URL", "")
    for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)

    assert index_access().variables["UV_INDEX_URL"] == "https://packages.example/simple"
