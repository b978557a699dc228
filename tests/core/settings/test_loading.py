import re

import pytest

from patchgate.core.errors import UsageError
from patchgate.core.patch.tree import File, Tree
from patchgate.core.settings.loading import load_settings
from patchgate.core.settings.schema import Settings

CONFIG = ".patchgate/config.toml"
TABLE = '[diff-coverage]\nfail-on = "silent"\n'
TOOL_TABLE = TABLE.replace("[", "[tool.patchgate.")


def load(files):
    return load_settings(Tree({path: File(data) for path, data in files.items()}))


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": TOOL_TABLE.encode()},
        {CONFIG: TABLE.encode(), "pyproject.toml": b"[project]"},
        {CONFIG: TOOL_TABLE.encode()},
        {CONFIG: f"\n\n{TABLE}".replace("\n", "\r\n").encode("utf-8-sig")},
        {CONFIG: TABLE.encode("utf-16")},
    ],
)
def test_settings_are_found_however_they_were_saved(files):
    assert load(files).diff_coverage.fail_on == "silent"


@pytest.mark.parametrize("files", [{}, {"pyproject.toml": b"[broken"}, {CONFIG: b""}])
def test_no_settings_are_the_defaults(files):
    assert load(files) == Settings()


@pytest.mark.parametrize(
    ("text", "cause", "remedy"),
    [
        ("[diff-coverage]\nfail_on = 1", "`diff-coverage.fail_on`", "`diff-coverage.fail-on`?"),
        ("[diferential]", "unknown key `diferential`", "`differential`?"),
        ("budget = 5", "unknown key `budget`", "`differential.budget`?"),
        ("[suite]\nzzz = 1", "`suite.zzz`", "command, report, timeout"),
        ('[diff-coverage]\nfail-on = "never"', 'fail-on` is "never"', "'partial'"),
        ("[differential]\nbudget = 0", "`differential.budget` is 0", "equal to 1"),
        ('[ownership]\nprotect = "ci"', "`ownership.protect`", "list"),
        ('[ownership]\nprotect = ["!"]', "`ownership.protect`", ".gitignore"),
        ("[environment.variables]\nA = 1", "`environment.variables.A` is 1", "string"),
        ("[environment.variables]\nHOME = '/'", "`environment.variables`", "sets `HOME` itself"),
        ("[environment.variables]\nPYTHONPATH = 'a'", "variables`", "environment.import-roots"),
        ("[environment]\nimage = 'a'\ndockerfile = 'b'", "`environment`", "not both"),
        ("[command]\nrun = ['a']\noutputs = ['out/*.txt']", "'out/*.txt'", "no wildcard"),
        ("[files]\nwaivers = 'C:\\w.json'", "'C:/w.json'", "project's root"),
        ("[suite]\ntimeout =\xa05", "NO-BREAK SPACE", "Correct it"),
        ("suite = 3", "`suite` is 3", "table"),
        ("\n[suite", "line 2", "commit"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(text, cause, remedy):
    with pytest.raises(UsageError) as raised:
        load({CONFIG: f"{text}\n".encode()})

    assert raised.value.cause.startswith(CONFIG)
    assert cause in raised.value.cause
    assert remedy in raised.value.remedy


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": TOOL_TABLE.encode() + b"[broken"},
        {"pyproject.toml": TOOL_TABLE.encode(), CONFIG: b""},
    ],
)
def test_settings_are_never_dropped_silently(files):
    with pytest.raises(UsageError, match="pyproject"):
        load(files)


@pytest.mark.parametrize(
    "heading",
    [
        *("tool.PatchGate", "tool.patch-gate", "tool.patch_gate", "tool.pachgate", "patchgate"),
        *("tools.patchgate", "Tool.patchgate", "project.patchgate", '"tool.patchgate"'),
    ],
)
def test_a_misnamed_table_is_refused(heading):
    with pytest.raises(UsageError, match=re.escape(f"[{heading}] in pyproject.toml")):
        load({"pyproject.toml": TABLE.replace("[", f"[{heading}.").encode()})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("patchgate.toml", TABLE),
        (".patchgate.toml", TOOL_TABLE),
        (".github/patchgate.yml", "diff_coverage:\n  # Why\n  fail_on: silent"),
        (".patchgate/config.yaml", "diff-coverage:\n  fail-on: silent"),
        (".patchgate/settings.json", '{"diff-coverage": {"fail-on": "silent"}}'),
        (".patchgate/config.toml.txt", TABLE),
        (".PatchGate/Config.toml", TABLE),
        ("setup.cfg", "[tool:patchgate]\nbudget = 5"),
    ],
)
def test_a_misnamed_file_is_refused(path, text):
    with pytest.raises(UsageError, match=re.escape(f"settings in {path},")):
        load({path: text.encode()})


@pytest.mark.parametrize(
    ("link", "target"), [(".patchgate", b"ci"), ("pyproject.toml", b"ci/pyproject.toml")]
)
def test_settings_behind_a_link_are_refused(link, target):
    files = {"ci/config.toml": File(TABLE.encode()), "ci/pyproject.toml": File(TOOL_TABLE.encode())}

    with pytest.raises(UsageError, match=f"{link} as a link to ci"):
        load_settings(Tree({link: File(target, "link"), **files}))


def test_other_mentions_of_patchgate_are_not_taken_for_settings():
    files = {
        "pyproject.toml": b"[dependency-groups]\npatchgate = []\n[tool.patchwork]\n"
        b"[tool.uv.sources]\npatchgate = {path = 'x'}\n[project.scripts]\npatchgate = 'a:b'",
        "patchgate.toml": b'store = "s3://a"\n[batch.nightly]\nrepo = "."',
        "patchgate.yml": b"build:\n  script: patchgate check",
        "tox.ini": b"[testenv:patchgate]\ncommands = patchgate check",
    }

    assert load(files) == Settings()


def test_a_path_may_be_typed_with_backslashes():
    text = rb"""
    files.waivers = '.\ci\waivers.json'
    environment.import-roots = ['src\lib', '.']
    suite.report = "build\tests\report.xml"
    """

    settings = load({CONFIG: text})

    assert settings.files.waivers == "ci/waivers.json"
    assert settings.environment.import_roots == ["src/lib", "."]
    assert settings.suite.report == "build/tests/report.xml"
