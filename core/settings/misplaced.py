"""Finds settings in a table or file that patchgate does not read, so that none are ignored."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

from patchgate.core.patch.tree import Tree
from patchgate.core.settings.schema import Settings
from patchgate.core.user_files.decoding import decode_escaped
from patchgate.core.user_files.mistakes import list_fields

OWN_NAME = r"patch[-_ ]?gate"
FORMAT = r"(\.(toml|ya?ml|json|ini|cfg|conf|txt))*"
LIKELY_FILE = re.compile(
    rf"(\.(config|github|gitea)/)?\.?{OWN_NAME}(rc|[-_.]config)?{FORMAT}"
    rf"|\.?{OWN_NAME}/\.?(config|configuration|settings|pyproject|{OWN_NAME}){FORMAT}",
    re.IGNORECASE,
)
INI_FILES = ("setup.cfg", "tox.ini")
INI_HEADING = re.compile(rf"^\[(tool[:.])?{OWN_NAME}([:.][\w.-]+)?\]", re.IGNORECASE | re.MULTILINE)
# One wrong, missing or swapped letter passes this. Other tools, such as patchage, do not.
MIN_LIKENESS = 0.88


def find_misnamed_tables(pyproject: dict[str, Any]) -> list[str]:
    """Return the headings in a pyproject.toml that were meant to be `[tool.patchgate]`."""
    headings = []
    for key, value in pyproject.items():
        if any(_resembles_own_name(part) for part in re.split("[.:]", key)):
            headings.append(f"[{key}]" if re.fullmatch(r"[\w-]+", key) else f'["{key}"]')
        elif isinstance(value, dict) and key != "dependency-groups":
            headings += [
                f"[{key}.{inner}]"
                for inner in value
                if _resembles_own_name(inner.partition(".")[0])
                and (key, inner) != ("tool", "patchgate")
            ]
    return headings


def find_misnamed_files(tree: Tree) -> Iterator[str]:
    """Yield the files that are named like settings and hold some, whether they are read or not."""
    for path, file in tree.items():
        if path in INI_FILES:
            if INI_HEADING.search(decode_escaped(file.data)):
                yield path
        elif LIKELY_FILE.fullmatch(path) and _holds_a_setting(decode_escaped(file.data)):
            yield path


def _resembles_own_name(name: str) -> bool:
    letters = re.sub("[^a-z]", "", name.lower())
    return SequenceMatcher(None, letters, "patchgate").ratio() >= MIN_LIKENESS


def _holds_a_setting(text: str) -> bool:
    """Whether a table's name is followed by one of its keys, in whatever format.

    The file's name alone proves nothing: patchgate.json may be a report, patchgate.yml a CI job
    and patchgate.toml a deployment.
    """
    uncommented = re.sub(r"(?m)^\s*[#;].*", "", text)
    words = re.findall(r"[\w-]+", uncommented.lower().replace("_", "-"))
    tables = {name: list_fields(kind) for name, kind in list_fields(Settings).items()}
    if words and words[0] in tables and not tables[words[0]]:
        return True  # The file starts with a setting that is in no table.
    return any(key in tables.get(table, ()) for table, key in pairwise(words))
