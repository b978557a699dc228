"""A model's new setting is a change to the model, though no line of the project reads it."""

import pytest

pytestmark = pytest.mark.long

FILES = {
    "requirements.txt": "pydantic",
    "lib.py": """
        from pydantic import BaseModel

        class User(BaseModel):
            name: str

        def greet(data):
            return "hi " + User(**data).name
    """,
    "test_lib.py": """
        import pytest
        from lib import greet

        def test_greet():
            assert greet({"name": "a"}) == "hi a"
    """,
}
FORBID = [("name: str", "model_config = {'extra': 'forbid'}\n    name: str")]
NEW_TEST = """def test_extra():
    with pytest.raises(ValueError):
        greet({"name": "a", "age": 1})

def test_greet"""


def test_an_untested_setting_blocks(judge):
    judged = judge(FILES, {"lib.py": FORBID}, budget=600)

    assert "now raises ValidationError" in judged.witnesses("greet")[0]


def test_a_tested_setting_passes_though_the_schema_shows_it_too(judge):
    edits = {"lib.py": FORBID, "test_lib.py": [("def test_greet", NEW_TEST)]}

    judged = judge(FILES, edits, budget=600)

    assert judged.gate.status == "pass"
    assert any(finding.intent == "declared" for finding in judged.gate.findings)
