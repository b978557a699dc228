"""The example's point is that its suite cannot tell its patches apart."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from patchgate.tasks.generate.candidates import read_one_candidate

EXAMPLES = Path(__file__).parents[1] / "examples"
PATCHES = sorted((EXAMPLES / "patches").iterdir())


def test_the_readme_lists_all_six_patches():
    readme = (EXAMPLES / "README.md").read_text()

    assert sum(f"| `{patch.stem}` |" in readme for patch in PATCHES) == len(PATCHES) == 6


@pytest.mark.parametrize("file", PATCHES, ids=lambda file: file.stem)
def test_each_patch_applies_and_keeps_the_suite_green(file, tmp_path):
    shop = shutil.copytree(EXAMPLES / "shop", tmp_path / "shop")
    (patch,) = read_one_candidate(shop, None, None, file).patches
    assert patch.changes
    assert patch.repairs == ()
    for path, new in patch.changes.items():
        (shop / path).write_bytes(new.data)

    suite = subprocess.run(
        [sys.executable, "-m", "pytest", "--quiet"],
        cwd=shop,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )

    assert suite.returncode == 0, suite.stdout
