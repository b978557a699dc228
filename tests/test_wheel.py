import shutil
import subprocess
import zipfile
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).parent.parent
LAYERS = ("cli", "flows", "tasks", "containers", "core")


def test_the_wheel_holds_every_module_and_data_file_and_nothing_else(tmp_path):
    source = tmp_path / "a clone"
    for folder in (*LAYERS, "tests", "scripts"):
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("__init__.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    files = [path for layer in LAYERS for path in (source / layer).rglob("*") if path.is_file()]

    build = [find_uv_bin(), "build", "--quiet", "--wheel", "--out-dir", tmp_path, source]
    subprocess.run(build, check=True)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == {"patchgate/__init__.py", *(f"patchgate/{p.relative_to(source)}" for p in files)}
