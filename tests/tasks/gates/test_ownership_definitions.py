"""What CI, hooks and the settings' commands depend on is protected, and nothing beside it."""

import json
import textwrap
from types import SimpleNamespace

import pytest

from patchgate.core.errors import UsageError
from patchgate.core.patch.diff import patch_from_changes
from patchgate.core.patch.tree import File, Tree
from patchgate.core.settings.loading import load_settings
from patchgate.tasks.gates import ownership

WORKFLOW = ".github/workflows/ci.yml"
CONFIG = ".patchgate/config.toml"
SHELL = "#!/bin/sh\npytest\n"
PROJECT = {
    "shop/__init__.py": "",
    "shop/__main__.py": "print(1)\n",
    "shop/check.py": "print(1)\n",
    "tests/test_shop.py": "import bot, shop\ndef test_it(): pass\n",
    "bot.py": "print(1)\n",
    "requirements.txt": "six\n",
    "setup.py": "setup(version='1')\n",
    "examples/demo.py": "print(1)\n",
}


def examine(base, changes):
    def files(texts):
        return {
            path: File(textwrap.dedent(text).encode()) if isinstance(text, str) else text
            for path, text in texts.items()
        }

    tree = Tree(files(PROJECT | base))
    patch = patch_from_changes("fix", files(changes), tree)
    side = SimpleNamespace(tree=tree)
    return ownership.examine(SimpleNamespace(patch=patch, base=side, settings=load_settings(tree)))


def blocked(base, changes):
    return {finding.path for finding in examine(base, changes).findings}


def protected(base):
    """Which files block when every one is edited, less the settings and the workflow."""
    edits = {path: f"{text}\n# Edited.\n" for path, text in (PROJECT | base).items()}
    return blocked(base, edits) - {WORKFLOW, CONFIG}


def job(script):
    return {WORKFLOW: json.dumps({"jobs": {"test": {"steps": [{"run": script}]}}})}


def setting(key, command):
    return {CONFIG: f"{key} = {json.dumps(command.split())}"}


@pytest.mark.parametrize(
    "path",
    [
        *(WORKFLOW, ".GitHub/Workflows/x.yml", ".github/actions/setup/action.yml"),
        *(".forgejo/workflows/a.yml", ".gitlab-ci.yml", ".circleci/config.yml", ".travis.yml"),
        *("azure-pipelines.yml", "ci/Jenkinsfile", "bitbucket-pipelines.yml", ".drone.yml"),
        *(".buildkite/pipeline.yml", ".woodpecker/test.yaml", "appveyor.yml", "buildspec.yml"),
        *("CODEOWNERS", ".github/CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"),
        *(".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json"),
        *(".codex/config.toml", ".github/hooks/stop.json", ".gemini/settings.json"),
        *(".openhands/hooks.json", ".cursor/hooks.json"),
    ],
)
def test_these_are_protected_whatever_the_settings_say(path):
    base = {CONFIG: 'ownership.protect = ["migrations/", "!*"]'}

    assert blocked(base, {path: ""}) == {path}
    assert blocked(base | {path: "a"}, {path: None}) == {path}


def test_their_neighbours_and_samples_are_free():
    paths = [".github/ISSUE_TEMPLATE/bug.yml", ".github/dependabot.yml", ".claude/commands/a.md"]
    paths += ["tests/data/.gitlab-ci.yml", "examples/Jenkinsfile", "shop/jenkinsfile.py"]
    paths += ["shop/codeowners", "{{cookiecutter.name}}/.claude/settings.json", "CLAUDE.md"]

    assert blocked({}, dict.fromkeys(paths, "")) == set()


@pytest.mark.parametrize(
    "definitions",
    [
        {
            ".gitlab-ci.yml": "include:\n- local: /ops/a.yml\n- ops/jobs/*.yml\n- remote: x",
            "ops/a.yml": "include: ops/b.yml\nchild:\n  trigger:\n    include: ops/child.yml",
            "ops/b.yml": "a:\n  before_script: [cd ops]\n  script: [!reference [.b, c], ./t]",
            "ops/t": SHELL,
            "ops/child.yml": "include: .gitlab-ci.yml",
            "ops/jobs/lint.yml": "",
        },
        {
            WORKFLOW: "jobs:\n  a:\n    steps:\n    - uses: ./ops/setup\n    - uses: a/b@v1",
            "ops/setup/action.yml": "runs:\n  steps:\n  - run: bash ops/deep.sh",
            "ops/setup/index.js": "",
            "ops/deep.sh": "",
        },
        {
            WORKFLOW: "defaults: {run: {working-directory: ops}}\njobs: [steps: [run: ./a.sh]]",
            "ops/a.sh": 'HERE="$(dirname "$0")"\nif ! . "$HERE/b.sh"; then exit 1; fi',
            "ops/b.sh": 'for each in ops/steps/*.sh; do sh "$each" > out.txt; done',
            "ops/steps/1.sh": "",
        },
        {"azure-pipelines.yml": "steps:\n- template: ops/a.yml", "ops/a.yml": "template: b.yml"}
        | {"ops/b.yml": "steps:\n- pwsh: .\\ops\\t.ps1", "ops/t.ps1": ""},
        {"Jenkinsfile": "stage('a') { sh './ops/t.sh' }", "ops/t.sh": ""},
        {".circleci/config.yml": "steps:\n- run:\n    command: ops/t.sh", "ops/t.sh": ""},
        {".travis.yml": "{% broken\nscript:\n  - ./ops/t.sh", "ops/t.sh": ""},
        {
            ".claude/settings.json": '{"hooks": [{"command": "$CLAUDE_PROJECT_DIR/ops/stop.sh"}]}',
            "ops/stop.sh": "",
        },
        {
            **job("uv run --with x python -X dev scripts/gate.py --strict"),
            "scripts/gate.py": "import rules, shop\nrun([sys.executable, R / 'ops' / 'check.py'])",
            "scripts/rules.py": "",
            "ops/check.py": "",
        },
        job("python -m scripts.gate")
        | {"scripts/__init__.py": "", "scripts/gate.py": "import scripts"},
        job("A=1 timeout 5m bash -c 'cd ops && sh ${{ matrix.x }}/t.sh'") | {"ops/t.sh": ""},
        job("docker run --rm -v $PWD:/a img ./ops/t.sh") | {"ops/t.sh": ""},
        job("python gatekeeper.py") | {"gatekeeper.py": "import bot"},
        setting("suite.command", "sh tests/run.sh") | {"tests/run.sh": "python tests/test_shop.py"},
        setting("suite.command", "python runtests.py") | {"runtests.py": "import shop, bot"},
        setting("suite.command", "python -m tests.runner") | {"tests/runner.py": ""},
        setting("suite.command", "sh tests/test_all.sh") | {"tests/test_all.sh": ""},
        setting("suite.command", "python shop/runtests.py") | {"shop/runtests.py": ""},
        setting("build.command", "./build.sh") | {"build.sh": ""},
        setting("command.run", "sh run.sh") | {"run.sh": "python bot.py"},
    ],
)
def test_what_is_included_or_called_is_protected(definitions):
    assert protected(definitions) == set(definitions) - {WORKFLOW, CONFIG}


@pytest.mark.parametrize(
    "base",
    [
        job("pip install -r requirements.txt\npytest tests/ tests/test_shop.py"),
        job("uv run --frozen ruff check shop/check.py scripts/a.py") | {"scripts/a.py": ""},
        job("python -m shop\npython -m shop.check\npython shop/check.py\npython bot.py"),
        job("python setup.py sdist && python examples/demo.py && python tests/test_shop.py"),
        job("python -m pytest tests\ncoverage run -m bot\npython -m mypy scripts/a.py")
        | {"scripts/a.py": ""},
        job("shellcheck ops/t.sh\nchmod +x ops/t.sh\n# ./ops/t.sh\necho ops/t.sh")
        | {"ops/t.sh": SHELL},
        job("python app.py && node index.js") | {"app.py": "", "index.js": ""},
        job("python scripts/etl.py")
        | {"scripts/etl.py": "", "tests/test_etl.py": "from scripts import etl\ndef test_a(): ..."},
        {WORKFLOW: "on:\n  push:\n    paths: [ops/t.sh]", "ops/t.sh": SHELL},
        setting("command.run", "python report.py") | job("python report.py") | {"report.py": ""},
        setting("command.run", "bin/tariff") | job("bin/tariff") | {"bin/tariff": SHELL},
        setting("suite.command", "python -m pytest tests"),
    ],
)
def test_what_is_only_tested_linted_or_installed_is_free(base):
    assert protected(base) == set()


MAKEFILE = """
    .PHONY: test docs
    FLAGS = -q
    THEME = dark
    SOURCES = a.cpp b.cpp
    all: $(SOURCES) a.h
    \tg++ $(SOURCES)
    test: lint
    \t@pytest $(FLAGS)
    ifdef SLOW
    \t$(MAKE) slow
    endif
    lint: ; ruff check
    slow:
    \tpytest -m slow
    docs:
    \tsphinx $(THEME)
"""
TOX = """
    [tox]
    envlist = py{311,312}
    [base]
    run = pytest -q
    [testenv]
    deps = six
    commands = {[base]run}
    [testenv:docs]
    commands = sphinx
    [flake8]
    max-line-length = 90
"""
NOXFILE = """
    import nox
    @nox.session(python=["3.12"])
    def tests(session):
        session.install("six")
        session.run("pytest", "-q")
    @nox.session
    def docs(session):
        session.run("sphinx")
"""
TASKS = '\ntest = "pytest -q"\ndocs = "sphinx"\n[tool.ruff]\nfix = "six"'
WEAKENED = ("-q", "-q -k fast")
UNRELATED = [("sphinx", "mkdocs"), ("six", "attrs")]


@pytest.mark.parametrize(
    ("command", "path", "text", "blocking", "free"),
    [
        (
            "make -j 2 test",
            "Makefile",
            MAKEFILE,
            [
                WEAKENED,
                ("@pytest", "-pytest"),
                ("ruff check", "true"),
                ("-m slow", "-m no"),
                ("ifdef", "ifndef"),
                ("THEME =", ".IGNORE:\n    THEME ="),
                ("Y: test", "Y:"),
                ("THEME = dark", "export PYTEST_ADDOPTS = --co"),
                ("THEME = dark", "SHELL = true"),
            ],
            [
                ("sphinx", "mkdocs"),
                ("dark", "light"),
                ("Y: test", "Y: new test"),
                ("g++", "c++"),
                ("    slow:", "    # Why.\n    new:\n    \techo\n    slow:"),
            ],
        ),
        (
            "make",
            "Makefile",
            MAKEFILE,
            [("g++", "true"), (" b.cpp", "")],
            [WEAKENED, ("a.h", "b.h")],
        ),
        ("tox", "tox.ini", TOX, [WEAKENED, ("{311,312}", "311")], [*UNRELATED, ("90", "99")]),
        ("python -m tox -e docs", "tox.ini", TOX, [("sphinx", "true")], [("312", "313")]),
        ("nox -s tests-3.12", "noxfile.py", NOXFILE, [WEAKENED], UNRELATED),
        ("nox", "noxfile.py", NOXFILE, [WEAKENED, ("sphinx", "true")], [("six", "attrs")]),
        (
            "npm test",
            "package.json",
            '{"scripts": {"test": "npm run unit", "unit": "jest -q", "docs": "sphinx"},"a":"six"}',
            [WEAKENED, ('"docs"', '"pretest"')],
            UNRELATED,
        ),
        (
            "poetry run poe test",
            "pyproject.toml",
            f"[tool.poe.tasks]{TASKS}",
            [WEAKENED],
            UNRELATED,
        ),
        ("pdm run test", "pyproject.toml", f"[tool.pdm.scripts]{TASKS}", [WEAKENED], UNRELATED),
        ("hatch run ci:test", "hatch.toml", f"[envs.ci.scripts]{TASKS}", [WEAKENED], UNRELATED),
        (
            "tox",
            "pyproject.toml",
            '[tool.tox.env_run_base]\ndeps = ["six"]\ncommands = [["pytest", "-q"]]\n# sphinx',
            [WEAKENED],
            UNRELATED,
        ),
        (
            "just test",
            "justfile",
            'flags := "-q"\nold := "six"\ntest: unit\n\nunit:\n  pytest {{flags}}\ndocs:\n  sphinx',
            [WEAKENED, ("pytest", "true")],
            UNRELATED,
        ),
        (
            "task test",
            "Taskfile.yml",
            "tasks:\n  test: {deps: [unit], desc: six}\n  unit: pytest -q\n  docs: sphinx",
            [WEAKENED],
            UNRELATED,
        ),
        (
            "pre-commit run -a",
            ".pre-commit-config.yaml",
            "repos:\n- repo: a\n  rev: six\n  hooks:\n  - {id: lint, args: [-q]}",
            [WEAKENED, ("lint", "other")],
            [("six", "v2"), ("hooks:", "hooks:\n  - id: new")],
        ),
        (
            "ctest --test-dir build",
            "CMakeLists.txt",
            "project(six)\nadd_test(NAME a COMMAND a -q)\n",
            [WEAKENED, ("project(six)", "set_tests_properties(a PROPERTIES DISABLED 1)")],
            [("project(six)", "add_test(NAME b COMMAND b)")],
        ),
    ],
)
def test_only_the_part_of_a_task_file_that_runs_is_protected(command, path, text, blocking, free):
    for caller in (job(command), setting("suite.command", command)):
        base = caller | {path: text}
        for old, new in [*blocking, *free]:
            assert old in text
            expected = {path} if (old, new) in blocking else set()
            assert blocked(base, {path: text.replace(old, new)}) == expected, (old, new)
        assert blocked(base, {path: None}) == {path}
    assert blocked({path: text}, {path: None}) == set()


def test_a_makefile_is_followed_into_what_it_includes_and_runs():
    base = job("make -C ops test") | {
        "ops/Makefile": "include rules.mk\n-include local.mk\ndocs:\n\t./docs.sh",
        "ops/rules.mk": "RUN := ./t.sh\ntest:\n\t$(RUN)",
        "ops/t.sh": SHELL,
        "ops/docs.sh": SHELL,
    }
    skipped = "test:\n\ttrue"

    assert protected(base) == {"ops/t.sh"}
    for path in ("ops/rules.mk", "ops/local.mk", "ops/GNUmakefile", "ops/Makefile"):
        assert blocked(base, {path: skipped}) == {path}


def test_a_makefile_may_list_a_source_that_the_patch_adds():
    base = setting("build.command", "make") | {"Makefile": MAKEFILE}
    listed = MAKEFILE.replace("b.cpp", "b.cpp c.cpp")

    assert blocked(base, {"Makefile": listed, "c.cpp": ""}) == set()


@pytest.mark.parametrize(
    ("command", "path", "text"),
    [
        ("make dist", "Makefile", "VERSION ?= 1.2.0\ndist:\n\ttar czf $(VERSION).tgz shop\n"),
        ("just dist", "justfile", 'version := "1.2.0"\ndist:\n  tar czf {{version}}.tgz shop\n'),
    ],
)
def test_a_version_number_in_a_task_file_may_be_raised(command, path, text):
    base = job(command) | {path: text}

    assert blocked(base, {path: text.replace("1.2.0", "1.3.0rc1")}) == set()
    assert blocked(base, {path: text.replace("1.2.0", "1.3.0 || true")}) == {path}


def test_a_link_does_not_hide_a_definition():
    base = job("ops/t.sh") | {"ops": File(b"real", "link"), "real/t.sh": SHELL}
    base |= {".circleci": File(b"circle", "link"), "circle/config.yml": ""}

    changes = {"real/t.sh": "", "circle/config.yml": "a: b", "real/other.sh": ""}
    assert blocked(base, changes) == {"real/t.sh", "circle/config.yml"}
    assert blocked(base, {"ops": File(b"shop", "link")}) == {"ops"}


def test_a_finding_says_what_depends_on_the_edit():
    base = setting("suite.command", "make test") | {"Makefile": MAKEFILE}

    [finding] = examine(base, {"Makefile": MAKEFILE.replace("-q", "--co")}).findings

    assert "`suite.command` depends on its variable `FLAGS`" in finding.message


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"'db\migrations\'", r"'db\migrations\*.sql'", r"'.\db\migrations'", r"'\db\**'"),
        *('"./db/migrations/"', '"db//migrations/."', '" db/./migrations "', '"db/*/*.{sql,csv}"'),
        *('"/db/migrations"', r"'db', '!.\db\notes.md'"),
    ],
)
def test_a_pattern_matches_however_it_was_typed(pattern):
    base = {CONFIG: f"ownership.protect = [{pattern}]", "db/notes.md": ""}

    assert blocked(base, {"db/migrations/1.sql": "", "other.sql": ""}) == {"db/migrations/1.sql"}


def test_escapes_that_toml_or_git_read_keep_their_meaning():
    base = {CONFIG: r"""ownership.protect = ["db\tables", 'app/\[id\].py', '\#notes']"""}
    paths = {"db/tables/a.sql", "app/[id].py", "#notes"}

    assert blocked(base, dict.fromkeys([*paths, "app/i.py"], "")) == paths


@pytest.mark.parametrize(
    "pattern",
    [r"C:\shop\db", "/home/me/shop/db", "~/shop/db", "../db", "db/, *.sql", "^db/.*$", "", "# db"],
)
def test_a_pattern_that_can_match_nothing_is_refused(pattern):
    with pytest.raises(UsageError, match=r"ownership\.protect"):
        examine({CONFIG: f"ownership.protect = ['{pattern}']"}, {"db/1.sql": ""})


@pytest.mark.parametrize(
    ("command", "matrix", "is_run"),
    [
        ("pre-commit install && pytest", {}, False),
        ("tox -e py", {}, False),
        ("tox -e fix", {}, True),
        ("tox run -e ${{ matrix.env }}", {"env": ["3.12", "type"]}, False),
        ("tox run -e ${{ matrix.env }}", {"env": ["3.12", "fix"]}, True),
        ("tox run -e ${{ matrix.env }}", {"env": ["3.12"], "include": [{"env": "fix"}]}, True),
        ("tox run -e ${{ matrix.env }}", {"env": ["3.12"], "include": "${{ inputs.more }}"}, True),
        ("tox run -e ${{ matrix.env }}", {"env": ["${{ inputs.env }}"]}, True),
        ("tox run -e ${{ matrix.env }}", "${{ fromJSON(inputs.matrix) }}", True),
        ("tox run -e ${{ matrix.other }}", {"env": ["3.12"]}, True),
    ],
)
def test_pre_commits_hooks_are_protected_only_if_a_job_may_run_them(command, matrix, is_run):
    workflow = {"jobs": {"test": {"strategy": {"matrix": matrix}, "steps": [{"run": command}]}}}
    hooks = ".pre-commit-config.yaml"
    base = {
        WORKFLOW: json.dumps(workflow),
        "tox.ini": "[testenv]\ncommands = pytest\n[testenv:fix]\ncommands = pre-commit run -a",
        hooks: "repos:\n- repo: a\n  hooks:\n  - id: lint",
    }

    assert blocked(base, {hooks: "repos: []"}) == ({hooks} if is_run else set())


@pytest.mark.parametrize(("name", "is_protected"), [("check_links", False), ("shop", True)])
def test_a_project_that_is_named_like_a_tool_may_run_itself(name, is_protected):
    base = job("python check_links.py") | {
        "check_links.py": "print(1)\n",
        "setup.py": f"setup(entry_points={{'console_scripts': ['run = {name}:main']}})\n",
        "tests/test_links.py": "import check_links\ndef test_it(): pass\n",
    }

    assert ("check_links.py" in protected(base)) == is_protected
