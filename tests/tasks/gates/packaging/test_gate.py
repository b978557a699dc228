"""One patch holds several independent faults, so that a single check answers many tests."""

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("packaging")]

PYPROJECT = """
    [build-system]
    requires = ["setuptools>=68"]
    build-backend = "setuptools.build_meta"

    [project]
    name = "depot"
    version = "1.0"
    requires-python = ">=3.9"
    dependencies = ["colorama; sys_platform == 'win32'"]

    [project.optional-dependencies]
    test = ["pytest"]
    yaml = ["pyyaml"]

    [project.scripts]
    depot = "depot.cli:main"

    [tool.setuptools]
    packages = ["depot"]
"""
BASE = {
    "pyproject.toml": PYPROJECT,
    "depot/__init__.py": "from depot import csv_format\nfrom depot.formats import FORMATS\n",
    "depot/formats.py": "FORMATS = {}\n",
    "depot/csv_format.py": "from depot.formats import FORMATS\n\nFORMATS['csv'] = ','\n",
    "depot/cli.py": "def main():\n    return 3\n",
    "depot/__main__.py": "import sys\n\nfrom depot.cli import main\n\nsys.exit(main())\n",
    "depot/old.py": "def load():\n    import toml\n\n    return toml\n",
    "tests/test_depot.py": "import depot.csv_format\n\ndef test_it():\n    assert depot.FORMATS\n",
}
ON_OLD_PYTHONS = """
    import sys

    if sys.version_info >= (3, 11):
        from typing import Self
    else:
        from typing_extensions import Self
"""
HARMLESS_IMPORTS = """
    import sys
    from typing import TYPE_CHECKING

    if TYPE_CHECKING:
        import numpy
    if sys.platform == "win32":
        import colorama
    try:
        import ujson
    except ImportError:
        ujson = None

    def load():
        import toml
        import yaml

        return toml, yaml
"""


@pytest.fixture(scope="module")
def judge(check, new_repo, tmp_path_factory):
    def judge(edits, base=BASE, only="packaging", **options):
        repo = new_repo(tmp_path_factory.mktemp("packaging") / "repo")
        repo.commit(base)
        repo.write(edits)
        return check(repo, only, **options)

    return judge


def describe(report):
    return {(one.kind, one.symbol or one.path) for one in report.blockers}


@pytest.mark.parametrize(
    "sandbox", ["local", pytest.param("docker", marks=[pytest.mark.service, pytest.mark.long])]
)
def test_what_only_a_user_would_meet_blocks(judge, sandbox, request):
    image = request.getfixturevalue("image") if sandbox == "docker" else None
    edits = {
        "depot/rates.json": "{}",
        "depot/rates.py": "def load():\n    return open(__file__[:-8] + 'rates.json').read()\n",
        "depot/zones/__init__.py": "",
        "depot/compat.py": ON_OLD_PYTHONS,
        "depot/checks.py": "def approx(value):\n    import pytest\n\n    return pytest\n",
        "depot/__main__.py": "from depot.cli import main\n\nmain()\n",
        "depot/__init__.py": "from depot.formats import FORMATS\n",
    }

    report = judge(edits, sandbox=sandbox, image=image)

    assert {kind for kind, _ in describe(report)} >= {"exit-status-lost", "registration-lost"}
    assert describe(report) >= {
        ("left-out-of-wheel", "depot/rates.json"),
        ("left-out-of-wheel", "depot/zones/__init__.py"),
        ("undeclared-import", "typing_extensions"),
        ("undeclared-import", "pytest"),
    }
    assert set(report.acceptable) == {one.id for one in report.blockers}
    assert "typing_extensions is imported on Python 3.9, 3.10" in str(report.blockers)


def test_guarded_optional_and_old_imports_pass(judge):
    gate = judge({"depot/extras.py": HARMLESS_IMPORTS}).gate("packaging")

    assert (gate.status, gate.findings) == ("pass", [])


def test_a_script_that_points_at_nothing_blocks(judge):
    report = judge({"pyproject.toml": PYPROJECT.replace("cli:main", "cli:run")})

    assert describe(report) == {("broken-script", "depot.cli:run")}


@pytest.mark.long
def test_a_script_may_ask_for_its_arguments_as_it_loads(judge):
    parses = "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('file')\n"
    files = {
        "pyproject.toml": PYPROJECT.replace("cli:main", "start:main"),
        "depot/start.py": parses + "options = parser.parse_args()\nfrom depot.cli import main\n",
    }

    assert judge(files).gate("packaging").status == "pass"


def test_an_import_that_fails_is_one_finding_that_names_the_module(judge):
    report = judge(
        {"depot/formats.py": "import absent\n\nFORMATS = {}\n"}, only=(), keep_going=True
    )

    [finding] = report.blockers
    assert (finding.path, finding.message.split()[0]) == ("depot/formats.py", "absent")


def test_an_edit_that_cannot_change_what_ships_is_skipped(shipping, check):
    shipping.edit("ship.py", "total >= 50", "50 <= total")

    assert check(shipping, "packaging").gate("packaging").status == "skipped"


MODELS = """
    import sqlalchemy as sa

    metadata = sa.MetaData()
    orders = sa.Table("orders", metadata, sa.Column("id", sa.Integer, primary_key=True){more})
"""
ALEMBIC_PROJECT = {
    "requirements.txt": "alembic\npytest\n",
    "alembic.ini": "[alembic]\nscript_location = migrations\nprepend_sys_path = .\n",
    "models.py": MODELS.format(more=""),
    "migrations/script.py.mako": "",
    "migrations/env.py": """
        import sqlalchemy as sa
        from alembic import context
        from models import metadata

        with sa.create_engine(context.config.get_main_option("sqlalchemy.url")).begin() as link:
            context.configure(connection=link, target_metadata=metadata)
            context.run_migrations()
    """,
    "migrations/versions/first.py": """
        import sqlalchemy as sa
        from alembic import op

        revision, down_revision = "first", None

        def upgrade():
            op.create_table("orders", sa.Column("id", sa.Integer, primary_key=True))
    """,
    "test_models.py": "import models\n\ndef test_it():\n    assert models.orders.name\n",
}
SECOND_MIGRATION = """
    import sqlalchemy as sa
    from alembic import op

    revision, down_revision = "second", "first"

    def upgrade():
        op.add_column("orders", sa.Column("note", sa.Text))
"""


def test_a_new_column_needs_its_migration(judge):
    edit = {"models.py": MODELS.format(more=', sa.Column("note", sa.Text)')}

    [finding] = judge(edit, ALEMBIC_PROJECT).blockers
    migrated = judge(edit | {"migrations/versions/second.py": SECOND_MIGRATION}, ALEMBIC_PROJECT)

    assert (finding.kind, "add_column orders note" in finding.message) == (
        "missing-migration",
        True,
    )
    assert migrated.gate("packaging").status == "pass"


def test_files_that_git_puts_into_the_wheel_are_not_taken_to_be_left_out(judge):
    by_git = PYPROJECT.replace('"setuptools>=68"', '"setuptools>=68", "setuptools-scm"')
    by_git = by_git.replace('version = "1.0"', 'dynamic = ["version"]')
    edits = {"depot/rates.json": "{}", "depot/rates.py": "FILE = 'rates.json'\n"}

    report = judge(edits, BASE | {"pyproject.toml": by_git + "\n    [tool.setuptools_scm]\n"})

    assert (report.gate("packaging").status, report.blockers) == ("pass", [])


def test_a_fallback_cannot_count_on_what_the_missing_package_would_bring(judge):
    extras = PYPROJECT.replace('yaml = ["pyyaml"]', 'pages = ["jinja2"]')
    base = BASE | {"pyproject.toml": extras.replace('["pytest"]', '["pytest", "jinja2"]')}
    fallback = """
        def load():
            try:
                import jinja2
            except ImportError:
                import markupsafe
    """

    report = judge({"depot/pages.py": fallback}, base)

    assert describe(report) == {("undeclared-import", "markupsafe")}


def test_a_file_may_join_a_folder_that_was_never_shipped(judge):
    base = BASE | {"depot/news/.gitignore": "", "depot/notes.py": "FOLDER = 'news'\n"}

    assert judge({"depot/news/12.feature.rst": "Faster."}, base).blockers == []


def test_an_old_undeclared_import_is_not_new_on_a_python_that_is_added(judge):
    older = PYPROJECT.replace(">=3.9", ">=3.8")

    assert judge({"pyproject.toml": older}).gate("packaging").status == "pass"


def test_flit_may_import_the_project_and_its_dependencies_to_read_the_version(judge):
    base = {
        "pyproject.toml": """
            [build-system]
            requires = ["flit_core"]
            build-backend = "flit_core.buildapi"

            [project]
            name = "depot"
            description = "A depot."
            dynamic = ["version"]
            dependencies = ["six"]
        """,
        "depot/__init__.py": "import six\n\nVERSION = '1.0'\n__version__ = VERSION\n",
    }

    assert judge({"depot/more.py": "SIZE = 1\n"}, base).gate("build").status == "pass"


TOO_NEW = {
    "depot/a.py": "import datetime\n\ndef zone():\n    return datetime.UTC\n",
    "depot/b.py": "def first(items: list[int] | None): ...\n",
    "depot/c.py": "def kind(x):\n    match x:\n        case 1: return 1\n",
}
GUARDED = """
    from __future__ import annotations

    import datetime
    import sys
    from typing import TYPE_CHECKING

    if TYPE_CHECKING:
        from typing import Self
    try:
        from enum import StrEnum
    except ImportError:
        StrEnum = str

    def zone(name: str | None = None) -> Self:
        if sys.version_info < (3, 11):
            return datetime.timezone.utc
        return datetime.UTC

    def other_zone():
        return datetime.UTC if hasattr(datetime, "UTC") else None
"""


def test_what_the_oldest_supported_python_lacks_blocks(judge):
    report = judge({**TOO_NEW, "depot/guarded.py": GUARDED})

    found = {(one.path, one.message.partition(",")[0]) for one in report.gate("packaging").findings}
    assert found == {
        ("depot/a.py", "Python 3.9 has no datetime.UTC"),
        ("depot/b.py", "Python 3.9 has no `|` in an annotation"),
        ("depot/c.py", "Python 3.9 has no pattern matching"),
    }


def test_guarded_code_passes_and_a_base_that_is_too_new_has_dropped_that_python(judge):
    base = {**BASE, "depot/b.py": TOO_NEW["depot/b.py"]}

    report = judge({"depot/c.py": TOO_NEW["depot/c.py"], "depot/guarded.py": GUARDED}, base)

    assert report.gate("packaging").status == "pass"
