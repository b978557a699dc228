import difflib
import json
import zipfile

import pytest


@pytest.fixture
def tasks(tmp_path):
    """Writes a task list from prompts by id."""

    def tasks(**prompts):
        lines = (json.dumps({"id": id, "prompt": prompt}) for id, prompt in prompts.items())
        (tmp_path / "tasks.jsonl").write_text("\n".join(lines))
        return tmp_path / "tasks.jsonl"

    return tasks


@pytest.fixture
def returning(shipping):
    """A diff after which `is_free` returns this expression."""

    def returning(expression):
        old = (shipping.path / "ship.py").read_text()
        sides = (text.splitlines(True) for text in (old, old.replace("total >= 50", expression)))
        return "".join(difflib.unified_diff(*sides, "a/ship.py", "b/ship.py"))

    return returning


@pytest.fixture(scope="session")
def stored_bytes():
    def stored_bytes(store):
        found = [path.read_bytes() for path in store.rglob("*") if path.is_file()]
        for archive in map(zipfile.ZipFile, store.rglob("*.zip")):
            found += map(archive.read, archive.infolist())
        return b"\n".join(found)

    return stored_bytes


@pytest.fixture(scope="session")
def outcomes():
    def outcomes(batch):
        verdicts = {report.patch.name: report.verdict for report in batch.reports}
        return verdicts | {refused.name: refused.error for refused in batch.refused}

    return outcomes
