import re

import pytest

HEAVY = {"boto3", "docker", "hypothesis", "pandera", "polars", "prefect", "pydantic"}
HEAVY |= {"httpx", "jinja2", "mcp", "numpy", "openai", "scipy"}


@pytest.mark.parametrize("words", [["--help"], ["--version"], ["batch", "--help"]])
def test_help_loads_no_heavy_library(patchgate, words):
    result = patchgate(*words, env={"PYTHONPROFILEIMPORTTIME": "1"})

    imported = set(re.findall(r"\| +(\w+)", result.stderr))
    assert result.returncode == 0
    assert "click" in imported
    assert imported & HEAVY == set()
