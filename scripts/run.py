#!/usr/bin/env python3
"""Run a command in the project's locked environment, which the first call sets up.

    python3 scripts/run.py patchgate --help

uv goes into .tools/ and the packages of uv.lock into .venv/. Nothing is installed system-wide.
"""

from __future__ import annotations

import importlib.util
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def locked_uv() -> Path:
    """The uv that uv.lock names, fetched by pip so that the user's index settings apply."""
    lock = (ROOT / "uv.lock").read_text("utf-8")
    version = re.findall(r'^name = "uv"\nversion = "(.+)"', lock, re.MULTILINE)[0]
    home = ROOT / ".tools" / f"uv-{version}"
    if not home.exists():
        home.parent.mkdir(exist_ok=True)
        print(f"Installing uv {version} into {home.parent}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
            draft = Path(scratch, "uv")
            install = ["install", "--quiet", "--target", str(draft), f"uv=={version}"]
            quiet = {"PIP_ROOT_USER_ACTION": "ignore", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
            subprocess.run([*pip(Path(scratch)), *install], env={**os.environ, **quiet}, check=True)
            if not home.exists():
                draft.rename(home)
    return home / "bin" / "uv"


def pip(scratch: Path) -> list[str]:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    if not importlib.util.find_spec("ensurepip"):
        sys.exit("This Python has no pip. On Debian and Ubuntu: apt-get install python3-venv")
    subprocess.run([sys.executable, "-m", "venv", str(scratch / "venv")], check=True)
    return [str(scratch / "venv" / "bin" / "python"), "-m", "pip"]


def main(command: list[str]) -> None:
    if not command:
        sys.exit(__doc__)
    try:
        uv = str(locked_uv())
    except subprocess.CalledProcessError:
        sys.exit("uv could not be installed. Check that pip can reach your package index.")
    os.environ.pop("VIRTUAL_ENV", None)
    os.execv(uv, [uv, "run", "--frozen", "--project", str(ROOT), "--", *command])


if __name__ == "__main__":
    main(sys.argv[1:])
