"""The reference pages list what the code has, and nothing else."""

import ast
import re
from pathlib import Path

import pytest

from patchgate.core import errors
from patchgate.core.models import calibration, evaluation, evidence, report
from patchgate.core.models.base import Model
from patchgate.core.settings.schema import Settings

ROOT = Path(__file__).parent.parent
LAYERS = ("cli", "flows", "tasks", "containers", "core")


def page(name):
    return (ROOT / "docs" / name).read_text()


def slugs_in_the_source():
    files = [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]
    nodes = [node for path in files for node in ast.walk(ast.parse(path.read_bytes()))]
    classes = {errors.PatchgateError.__name__}
    bases = {n.name: set(map(ast.unparse, n.bases)) for n in nodes if isinstance(n, ast.ClassDef)}
    while more := {name for name in bases if bases[name] & classes} - classes:
        classes |= more
    calls = [n for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func) in classes]
    return {call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant)}


def test_every_error_has_one_heading_and_no_heading_is_stale():
    assert re.findall(r"(?m)^## (.*)", page("errors.md")) == sorted(slugs_in_the_source())


def test_every_setting_has_one_row_and_no_row_is_stale():
    sections = Settings().model_dump(by_alias=True)
    keys = [f"{section}.{key}" for section, values in sections.items() for key in values]

    assert sorted(re.findall(r"(?m)^\| `(.*?)`", page("settings.md"))) == sorted(keys)


@pytest.mark.parametrize(
    ("module", "pages"),
    [
        (report, ["report.md"]),
        (calibration, ["report.md", "calibration.md"]),
        (evaluation, ["evals.md"]),
    ],
)
def test_every_field_of_a_report_is_named(module, pages):
    classes = [*vars(module).values(), evidence.Gap]
    models = [c for c in classes if isinstance(c, type) and issubclass(c, Model)]
    text = "".join(map(page, pages))
    fields = {f.alias or name for model in models for name, f in model.model_fields.items()}
    named = re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", text)))

    assert fields - set(named) == set()
