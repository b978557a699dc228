from types import SimpleNamespace

import pytest

from patchgate.core.decisions.writing import record_decisions
from patchgate.core.patch.diff import patch_from_changes
from patchgate.core.patch.tree import File, Tree
from patchgate.core.settings.loading import load_settings
from patchgate.tasks.decide.accepting import make_decisions
from patchgate.tasks.gates import ownership

PROJECT = '[project]\nname = "shop"\n'
LOOSER = '[tool.patchgate.diff-coverage]\nfail-on = "silent"\n'
CODE = {"shop.py": "x = 2\n"}
URL = "https://packages.example.invalid/simple"
GIT = "git+https://example.invalid/lib.git"


def link(target):
    return File(target.encode(), "link")


def examine(changes, base=None):
    def files(texts):
        return {p: File(t.encode()) if isinstance(t, str) else t for p, t in texts.items()}

    tree = Tree(files({"shop.py": "x = 1\n", "pyproject.toml": PROJECT} | (base or {})))
    patch = patch_from_changes("fix", files(changes), tree)
    side = SimpleNamespace(tree=tree)
    return ownership.examine(SimpleNamespace(patch=patch, base=side, settings=load_settings(tree)))


def found(changes, base=None):
    return [(finding.kind, finding.path) for finding in examine(changes, base).findings]


def test_settings_come_from_the_base_so_a_patch_cannot_unprotect_itself(repo, check):
    repo.commit({"shop.py": "x = 1\n", "pyproject.toml": PROJECT})
    repo.write({"pyproject.toml": PROJECT + "[tool.patchgate.ownership]\nprotect = []\n"})
    repo.write({".github/workflows/ci.yml": "on: push\n"})

    report = check(repo, only="ownership")

    assert report.verdict == "block"
    assert [(f.kind, f.path) for f in report.gate("ownership").findings] == [
        ("needs-review", ".github/workflows/ci.yml"),
        ("needs-review", "pyproject.toml"),
    ]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (".patchgate/manifest.json", "{}"),
        (".PatchGate/relations.py", ""),
        (".github/workflows/ci.yml", None),
        (".gitlab-ci.yml", ""),
        ("pyproject.toml", PROJECT + LOOSER),
    ],
)
def test_a_protected_edit_needs_review_alone_and_is_refused_beside_code(path, content):
    base = {".github/workflows/ci.yml": "on: push\n"}

    assert found({path: content}, base) == [("needs-review", path)]
    assert found({path: content} | CODE, base) == [("protected-path", path)]


def test_only_the_patchgate_table_of_pyproject_is_settings():
    base = {"pyproject.toml": PROJECT + LOOSER}
    reworded = PROJECT + 'version = "2"\n[tool.patchgate]\n# Why.\ndiff-coverage.fail-on="silent"\n'

    assert found({"pyproject.toml": reworded}, base) == []
    assert found({"pyproject.toml": "[broken"}) == []
    for gone in (PROJECT + 'version = "2"\n', None, "[broken"):
        assert found({"pyproject.toml": gone}, base) == [("protected-path", "pyproject.toml")]


def test_the_settings_protect_paths_in_gitignore_syntax():
    base = {".patchgate/config.toml": '[ownership]\nprotect = ["migrations/", "*.sql", "!tmp.sql"]'}
    edits = dict.fromkeys(["app/migrations/1.py", "db/a.sql", "tmp.sql", "migrations.md"], "")

    assert [path for _, path in found(edits, base)] == ["app/migrations/1.py", "db/a.sql"]


def test_links_do_not_get_around_protection():
    linked = {".gitlab-ci.yml": link("ci/jobs.yml"), "ci/jobs.yml": "a"}

    assert found({"ci/jobs.yml": "b"}, linked) == [("needs-review", "ci/jobs.yml")]
    assert found({".github": link("mine")}) == [("needs-review", ".github")]


@pytest.mark.parametrize("target", ["/etc/hosts", "../../x", "../.git/config", "up/../x"])
def test_a_link_that_points_outside_blocks(target):
    base = {"docs/up": link("..")}

    assert found({"docs/l": link(target)}, base) == [("leaves-repository", "docs/l")]


def test_links_that_stay_inside_or_were_there_pass():
    changes = {"docs/l": link("../shop.py"), "loop": link("loop")}

    assert examine(changes, {"old": link("/etc/hosts")}).status == "pass"


def test_a_path_outside_is_reported_here_and_a_misfit_is_not():
    assert found({"../outside.txt": ""}) == [("leaves-repository", "../outside.txt")]
    assert examine({"shop.py/x": ""}).status == "skipped"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", f"[project]\ndependencies = [\"lib[x] @ {GIT} ; os_name == 'nt'\"]"),
        ("pyproject.toml", '[project.optional-dependencies]\nx = ["lib@file:///opt/lib"]'),
        ("pyproject.toml", f'[build-system]\nrequires = ["lib @ {GIT}"]'),
        ("pyproject.toml", f'[dependency-groups]\nbuild = ["lib @ {GIT}"]'),
        ("pyproject.toml", f'[[tool.uv.index]]\nname = "x"\nurl = "{URL}"'),
        ("pyproject.toml", f'[tool.uv]\nextra-index-url = ["{URL}"]'),
        ("pyproject.toml", '[tool.uv]\nfind-links = ["wheels"]'),
        ("pyproject.toml", '[tool.uv.sources]\nlib = {path = "../lib"}'),
        ("pyproject.toml", f'[tool.uv.sources]\nrequirements-parser = {{git = "{GIT}"}}'),
        ("pyproject.toml", f'[tool.poetry.group.dev.dependencies]\nlib = {{git = "{GIT}"}}'),
        ("pyproject.toml", f'[[tool.poetry.source]]\nname = "x"\nurl = "{URL}"'),
        ("pyproject.toml", f'[tool.pdm.dev-dependencies]\ndev = ["-e {GIT}#egg=lib"]'),
        ("pyproject.toml", f'[tool.hatch.envs.default.env-vars]\nPIP_INDEX_URL = "{URL}"'),
        ("uv.toml", f'index-url = "{URL}"'),
        ("Pipfile", f'[packages]\nlib = {{git = "{GIT}"}}'),
        ("requirements.txt", f"--extra-index-url={URL}"),
        ("requirements.txt", f"-i \\\n  {URL}"),
        ("requirements/dev.in", f"-e {GIT}#egg=lib"),
        ("test-requirements.txt", "./vendor/lib-1.0-py3-none-any.whl"),
        ("constraints.txt", f"-r {URL}/more.txt"),
        ("setup.cfg", f"[options]\ninstall_requires =\n    six\n    lib @ {GIT}"),
        ("setup.py", f'setup(install_requires=["lib @ {GIT}"])'),
        ("setup.py", f'setup(dependency_links=["{URL}"])'),
        ("noxfile.py", f'session.install("--index-url", "{URL}", "lib")'),
        ("tox.ini", f"[testenv]\ndeps =\n    py311: {GIT}"),
        ("tox.ini", f"[testenv]\nsetenv =\n    PIP_INDEX_URL = {URL}"),
        ("pip.conf", f"[global]\nindex-url = {URL}"),
        ("environment.yml", f"dependencies:\n  - pip:\n    - {GIT}"),
        ("uv.lock", f'[[package]]\nname = "lib"\nsource = {{ registry = "{URL}" }}'),
        (".gitmodules", '[submodule "lib"]\n\turl = https://example.invalid/lib.git'),
    ],
)
def test_a_new_source_of_code_needs_review_and_one_that_was_there_does_not(path, text):
    assert found({path: text} | CODE) == [("needs-review", path)]
    assert found({path: f"# A comment.\n{text}"}, {path: text}) == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", f'[project]\ndependencies = ["six>=1"]\nurls.source = "{URL}"'),
        ("pyproject.toml", f'[project.urls]\n"Package index" = "{URL}"'),
        ("pyproject.toml", '[dependency-groups]\ngit = ["dulwich"]\nindex = ["whoosh>=2.7"]'),
        ("pyproject.toml", '[tool.coverage.run]\nsource = ["./src"]'),
        ("pyproject.toml", '[tool.hatch.build.targets.wheel]\npackages = ["src/shop"]'),
        ("pyproject.toml", '[tool.hatch.envs.default.scripts]\nlint = "./lint.sh -i x"'),
        ("pyproject.toml", '[tool.poetry.dependencies]\nllama-index = "~0.9"'),
        ("pyproject.toml", "[tool.uv.sources]\nlib = {workspace = true}"),
        ("requirements.txt", f"six==1.17  # see {URL}\n-e .[test]\n-r base.txt\n--no-index"),
        ("requirements.txt", "-i https://pypi.org/simple\nsix==1.17 \\\n  --hash=sha256:ab"),
        ("setup.cfg", f"[metadata]\nurl = {URL}\n[coverage:run]\nsource = ./src"),
        ("setup.py", f'setup(url="{URL}", author_email="a@example.invalid")'),
        ("tox.ini", "[testenv]\ndeps = -r{toxinidir}/requirements.txt\ncommands = ./run -i x"),
        ("uv.lock", 'source = { editable = "." }\nurl = "https://files.pythonhosted.org/a.whl"'),
        ("docs/requirements.md", f"lib @ {GIT}"),
    ],
)
def test_ordinary_packaging_edits_pass(path, text):
    assert examine({path: text}).status == "pass"


def test_an_included_file_is_read_and_a_password_is_not_shown():
    changes = {"requirements.txt": "-r more.list", "more.list": "six\n-i https://me:pw@x.invalid"}

    (finding,) = examine(changes).findings

    assert (finding.path, finding.line) == ("more.list", 2)
    assert "the package index https://***@x.invalid" in finding.message


def test_a_submodule_that_cannot_be_read_needs_review():
    assert found({"lib/.submodule-commit": "Subproject commit 1\n"}) == [("needs-review", "lib")]


def test_an_acceptance_lifts_that_edit_and_no_other(repo, check, tmp_path):
    workflow, file = ".github/workflows/ci.yml", tmp_path / "decisions.json"
    repo.commit({"shop.py": "x = 1\n", "pyproject.toml": PROJECT, workflow: "on: push\n"})
    repo.write({workflow: "on: [push]\n", "pyproject.toml": PROJECT + LOOSER})
    report = check(repo, only="ownership")
    record_decisions(
        file, [row for f in report.blockers for row in make_decisions(report, f, "Fine", "me")]
    )

    repo.write({"pyproject.toml": PROJECT + 'description = "A shop"\n' + LOOSER} | CODE)
    accepted = check(repo, only="ownership", decisions=[file])
    repo.write({workflow: "on: []\n", ".patchgate/manifest.json": file.read_text()})
    edited_again = check(repo, only="ownership", decisions=[file])

    assert accepted.verdict == "pass"
    assert [f.lifted for f in accepted.findings] == ["accepted: Fine"] * 2
    assert [f.path for f in edited_again.blockers] == [workflow, ".patchgate/manifest.json"]


def test_each_source_has_its_own_digest_and_a_way_out_has_none():
    def digests(changes):
        return [finding.hunk for finding in examine(changes).findings]

    [first], [other] = (digests({"requirements.txt": f"lib @ {GIT}@{n}"}) for n in "12")

    assert digests({"requirements.txt": f"six\nlib @ {GIT}@1"}) == [first] != [other]
    assert digests({"out": link("/etc/hosts")}) == [None]


def test_settings_that_would_be_ignored_need_review():
    misnamed = PROJECT + "[tool.PatchGate.suite]\ntimeout = 5\n"

    assert found({"pyproject.toml": misnamed}) == [("protected-path", "pyproject.toml")]
