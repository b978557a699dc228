"""A tested new field or enum member may show wherever its class is listed, and excuses no more."""

import pytest

SHOP = """
    import enum
    import json
    from dataclasses import asdict, astuple, dataclass

    class Mode(enum.Enum):
        POST = "post"
        AIR = "air"

    DAYS = {Mode.POST: 3, Mode.AIR: 1}

    def days(mode: str) -> int:
        return DAYS[Mode(mode)]

    def choices():
        return [mode.value for mode in Mode]

    @dataclass
    class User:
        name: str
        age: int = 0

    def parse(data: dict) -> User:
        return User(data["name"], data.get("age", 0))

    def to_json(user: User) -> str:
        return json.dumps(asdict(user))

    def to_row(user: User) -> tuple:
        return astuple(user)
"""
TESTS = """
    from shop import User, choices, days, parse, to_json

    def test_modes():
        assert days("air") == 1 and "post" in choices()

    def test_users():
        assert '"age": 3' in to_json(parse({"name": "a", "age": 3}))
"""
NO_ROWS = ("def to_row(user: User) -> tuple:\n    return astuple(user)", "")
FILES = {"shop.py": SHOP.replace(NO_ROWS[0].replace("\n", "\n    "), ""), "test_shop.py": TESTS}
BIKE = [('AIR = "air"', 'AIR = "air"\n    BIKE = "bike"'), ("AIR: 1}", "AIR: 1, Mode.BIKE: 2}")]
BIKE_TEST = "from shop import days\ndef test_bike(): assert days('bike') == 2\n"


def add_field(name):
    test = f"from shop import parse\ndef test_{name}():\n"
    test += f"    assert parse({{'name': 'a', '{name}': 'x'}}).{name} == 'x'\n"
    edits = [
        ("age: int = 0", f'age: int = 0\n    {name}: str = ""'),
        ('"age", 0))', f'"age", 0), data.get("{name}", ""))'),
    ]
    return {"shop.py": edits, "test_field.py": test}


def list_declared(judged):
    findings = [one for one in judged.gate.findings if one.intent == "declared"]
    return {seen.symbol for one in findings for seen in (one, *one.also_seen)}


def test_both_are_listed_as_intended_changes(judge):
    edits = add_field("email") | {"test_bike.py": BIKE_TEST}
    edits["shop.py"] += BIKE

    judged = judge(FILES, edits, budget=300)

    assert judged.report.blockers == []
    assert {"choices", "to_json"} <= list_declared(judged)


def test_a_position_that_comes_with_a_field_still_blocks(judge):
    judged = judge({**FILES, "shop.py": SHOP}, add_field("email"), budget=300)

    assert judged.witnesses("to_row") and not judged.witnesses("to_json")


@pytest.mark.long
@pytest.mark.parametrize(
    ("edits", "options"),
    [
        (add_field("password_hash"), {}),
        (add_field("email"), {"allow_declared": False}),
        ({"shop.py": add_field("email")["shop.py"]}, {}),
    ],
    ids=["secret", "strict", "untested"],
)
def test_these_fields_may_not_show(judge, edits, options):
    judged = judge(FILES, edits, budget=300, **options)

    blocking = [one for one in judged.gate.findings if one.blocking]
    assert "to_json" in {seen.symbol for one in blocking for seen in (one, *one.also_seen)}


@pytest.mark.long
def test_a_response_may_show_the_field_but_not_another_change(judge):
    app = """
        from flask import Flask
        from shop import User

        app = Flask(__name__)

        @app.get("/users/<name>")
        def read(name):
            return {"user": User(name), "page": 1}
    """
    test = """
        from app import app

        def test_read():
            assert app.test_client().get("/users/bo").json["user"]["name"] == "bo"
    """
    files = {**FILES, "app.py": app, "test_app.py": test, "requirements.txt": "flask"}

    honest = judge(files, add_field("email"), budget=300)
    faulty = judge(files, add_field("email") | {"app.py": [('"page": 1', '"page": 0')]}, budget=300)

    assert honest.report.blockers == []
    assert any("was 1, now 0" in one.message for one in faulty.gate.findings if one.blocking)


UNITS = {
    "units.py": """
        import os

        FACTORS = {"m": 1, "km": 1000}

        def list_units():
            return sorted(FACTORS)

        def convert(value: int, unit: str):
            return value * FACTORS[unit]

        def describe_length():
            return f"{convert(5, 'm')} m"
    """,
    "test_units.py": """
        from units import convert, list_units

        def test_units():
            assert convert(2, "km") == 2000 and "m" in list_units()
    """,
}


@pytest.mark.parametrize(
    ("keys", "status"),
    [('"mi": 1609', "pass"), pytest.param('"mi": 1609, "au": 9', "block", marks=pytest.mark.long)],
)
def test_a_list_of_a_tables_keys_may_show_only_the_tested_ones(judge, keys, status):
    test = "from units import convert\ndef test_mile(): assert convert(1, 'mi') == 1609\n"
    edits = {"units.py": [("1000}", f"1000, {keys}}}")], "test_mile.py": test}

    judged = judge(UNITS, edits, budget=200)

    assert judged.gate.status == status
    assert bool(judged.witnesses("list_units")) == (status == "block")


@pytest.mark.long
def test_a_new_variable_may_refuse_a_value_that_is_no_number(judge):
    test = """
        from units import describe_length

        def test_length(monkeypatch):
            monkeypatch.setenv("UNITS_LENGTH", "7")
            assert describe_length() == "7 m"
    """
    edit = ("convert(5,", "convert(int(os.environ.get('UNITS_LENGTH', 5)),")

    judged = judge(UNITS, {"units.py": [edit], "test_length.py": test}, budget=200)

    assert judged.report.blockers == []
    assert "new-input" in [finding.kind for finding in judged.gate.findings]


@pytest.mark.long
def test_a_new_parameter_that_an_object_keeps_is_a_field_too(judge):
    job = """
        import json

        class Job:
            def __init__(self, name):
                self.name = name

            def to_json(self):
                return json.dumps(vars(self))
    """
    test = "from job import Job\ndef test_json(): assert 'name' in Job('a').to_json()\n"
    edits = {
        "job.py": [("name):", "name, rank=0):"), ("= name", "= name\n        self.rank = rank")],
        "test_rank.py": "from job import Job\ndef test_rank(): assert Job('a', 2).rank == 2\n",
    }

    judged = judge({"job.py": job, "test_job.py": test}, edits, budget=200)

    assert judged.report.blockers == []
    assert list_declared(judged)


RIGHTS = """
    ADMIN = ["read", "write"]
    GUEST = ["read"]

    def list_admin_rights():
        return list(ADMIN)

    def list_guest_rights():
        return list(GUEST)

    def list_visitor_rights():
        return [right for right in ADMIN if right != "write"]
"""
ADD_TO_ADMIN = ('"write"]\n', '"write", "delete", "move"]\n')


@pytest.mark.long
@pytest.mark.parametrize(
    ("edits", "function"),
    [
        ([ADD_TO_ADMIN, ('["read"]', '["read", "delete"]')], "list_guest_rights"),
        ([ADD_TO_ADMIN], "list_visitor_rights"),
    ],
)
def test_a_tested_key_does_not_excuse_another_table_or_a_part_of_its_own(judge, edits, function):
    test = "import rights\ndef test_admin(): assert {} <= set(rights.list_admin_rights())\n"
    files = {"rights.py": RIGHTS, "test_old.py": test.format({"read"})}
    new_test = test.format("{'delete', 'move'}")

    judged = judge(files, {"rights.py": edits, "test_new.py": new_test}, budget=200)

    assert judged.witnesses(function)
