import pytest

from patchgate.containers.environment.needs import read_needs, read_packages
from patchgate.containers.sandbox import Unsatisfiable
from patchgate.core.project.layout import Layout
from patchgate.core.project.members import list_member_folders


def project(name, more=""):
    return f'[project]\nname = "{name}"\nversion = "1"\n{more}\n'


WORKSPACE = '[tool.uv.workspace]\nmembers = ["libs/*"]\nexclude = ["libs/old"]\n'
MEMBERS = {
    "libs/api/pyproject.toml": project(
        "api", 'dependencies = ["core"]\n[dependency-groups]\ntest = ["responses"]'
    ),
    "libs/api/api/__init__.py": "",
    "libs/api/test/helpers.py": "",
    "libs/api/docs/conf.py": "",
    "libs/core/pyproject.toml": project("core", 'requires-python=">=3.10"\ndependencies=["rich"]'),
    "libs/core/src/core/__init__.py": "",
    "libs/old/setup.py": "setup(name='old')",
    "examples/demo/pyproject.toml": project("demo"),
}


@pytest.mark.parametrize(
    ("root", "members"),
    [
        ({"pyproject.toml": WORKSPACE}, ["libs/api", "libs/core"]),
        ({}, ["libs/api", "libs/core", "libs/old"]),
        ({"pyproject.toml": project("shop")}, []),
        ({"requirements.txt": ""}, []),
        ({"pyproject.toml": "[tool.uv]\nworkspace = {members = 3}"}, []),
    ],
)
def test_members_are_listed_by_uv_or_lie_under_a_bare_root(tree_of, root, members):
    assert list_member_folders(tree_of(MEMBERS | root)) == members


def test_members_come_from_the_tree_with_their_needs_and_layouts(tree_of):
    tree = tree_of(MEMBERS | {"pyproject.toml": WORKSPACE})

    needs, layout = read_needs(tree), Layout(tree)

    assert (needs.python, needs.runtime, needs.tests) == (">=3.10", ["rich"], ["responses"])
    assert [package.path for package in read_packages(tree)] == ["libs/core", "libs/api"]
    assert [layout.module_name(p) for p in layout.sources() if "old" not in p] == ["api", "core"]


def test_beside_a_root_project_a_member_without_tests_is_not_installed(tree_of):
    idle = {"pyproject.toml": project("shop") + WORKSPACE, "libs/gpu/pyproject.toml": project("g")}

    assert read_needs(tree_of(MEMBERS | idle)).own_names == ["api", "core", "shop"]


@pytest.mark.parametrize("source", ["{workspace = true}", '{path = "../core"}'])
def test_a_sibling_beyond_the_subfolder_is_not_taken_from_the_index_unasked(tree_of, source):
    text = project("api", f'dependencies = ["core"]\n[tool.uv.sources]\ncore = {source}')
    needs = read_needs(tree_of({"pyproject.toml": text}))

    with pytest.raises(Unsatisfiable, match="core from beyond") as raised:
        needs.requirements([])

    assert (
        'root as REPO, or take the index\'s release with environment.requirements = ["core"]'
        in (raised.value.remedy)
    )
    assert "core" in needs.requirements(["core"])


@pytest.mark.parametrize(
    ("requirement", "name"),
    [
        ('dependencies = ["core @ {root:uri}/libs/core"]', "core"),
        ('[tool.uv.sources]\ncore = {path = "./libs/core/"}', "core"),
        ("", "libs.core.src.core"),
    ],
)
def test_a_project_that_is_required_by_path_is_imported_from_there(tree_of, requirement, name):
    layout = Layout(tree_of(MEMBERS | {"pyproject.toml": project("shop", requirement)}))

    assert layout.module_name("libs/core/src/core/__init__.py") == name
