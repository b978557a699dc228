import base64
from urllib.parse import quote

import pytest
from rich.console import Console
from rich.panel import Panel

from patchgate.containers.environment.uv import explain
from patchgate.core.errors import Outage
from patchgate.core.faults import as_user_error
from patchgate.core.patch.tree import File, Tree
from patchgate.core.redaction import Secrets, redact

KEY = 'sk/1"234567890'


def test_a_value_is_hidden_however_a_log_spells_it():
    spelt = [KEY, "sk%2F1%22234567890", 'sk/1\\"234567890', "true"]
    secrets = Secrets({"KEY": KEY, "ON": "true"})

    assert secrets.hide(" ".join(spelt)) == "[KEY] [KEY] [KEY] true"
    assert secrets.hide(base64.b64encode(f"{KEY}:more".encode()).decode()).startswith("[KEY]")


def test_a_long_key_is_hidden_when_it_is_wrapped_coloured_or_cut_short():
    key = "sk-" + base64.b32encode(bytes(range(100))).decode()
    secrets, console = Secrets({"KEY": key}), Console(force_terminal=True, width=80)
    with console.capture() as printed:
        console.print(Panel(f"KEY={key}"))

    assert "[KEY]" in secrets.hide(printed.get())
    assert not any(key[at : at + 6] in secrets.hide(printed.get()) for at in range(len(key) - 6))
    assert secrets.hide(f"{key[:32]}...") == "[KEY][KEY]..."


def test_only_a_value_that_the_base_lacks_spoils_a_patch():
    secrets, file = Secrets({"MODEL": "large-model"}), File(b"name = 'large-model'")

    assert secrets.added_by({"a.py": file}, Tree({})) == "MODEL"
    assert secrets.added_by({"large-model.py": File(b"")}, Tree({})) == "MODEL"
    assert secrets.added_by({"a.py": file}, Tree({"b.py": file})) is None


@pytest.mark.parametrize(
    ("value", "password"),
    [
        ("postgresql://app:Tr0ub4dor@db/shop", "Tr0ub4dor"),
        ("postgresql://app:p%40ss%2Fword9@db/shop", "p@ss/word9"),
        ("postgresql://app:p@ss#word9@db/shop", "p%40ss%23word9"),
        ("postgresql://app:ab/cd+ef9@db/shop", "ab/cd+ef9"),
        ("redis://:hunter2@cache:6379/0", "hunter2"),
        ("mongodb://one:27017,mongodb://app:Tr0ub4dor@two:27017", "Tr0ub4dor"),
        ("host=db user=app password=Tr0ub4dor sslmode=require", "Tr0ub4dor"),
        (r"host=db password='it\'s a secret' user=app", "it's a secret"),
        ("Server=db;User Id=app;Password=two words9;Encrypt=true", "two words9"),
        ("Driver={SQL};Uid=app;Pwd={semi;colon9}", "semi;colon9"),
        ("AccountName=shop;AccountKey=bXlrZXk5OTk5OQ==;Protocol=https", "bXlrZXk5OTk5OQ=="),
        ("jdbc:mysql://db/shop?user=app&password=Tr0ub4dor&ssl=true", "Tr0ub4dor"),
        ("jdbc:oracle:thin:app/Tr0ub4dor@db:1521:shop", "Tr0ub4dor"),
        ("app:Tr0ub4dor@tcp(db:3306)/shop", "Tr0ub4dor"),
        ("app:Tr0ub4dor@proxy.example:3128", "Tr0ub4dor"),
        ("https://0123456789abcdef0123@git.example/shop.git", "0123456789abcdef0123"),
        ("https://files.example/a?sv=1&sig=abc%2Bdef123", "abc+def123"),
        ("https://api.example/v1?access_token=abcdef123#top", "abcdef123"),
        ("Authorization=Bearer abcdef123,Team=shop", "abcdef123"),
        ('{"user": "app", "password": "Tr0ub4dor"}', "Tr0ub4dor"),
    ],
)
def test_a_credential_inside_any_variable_is_hidden_whole_or_alone(monkeypatch, value, password):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # It holds the parameters.
    monkeypatch.setenv("UPSTREAM", value)

    assert redact(f"refused: {password!r}.") in ("refused: '[UPSTREAM]'.", 'refused: "[UPSTREAM]".')
    assert password not in redact(f"cannot reach {value}")
    assert quote(password, safe="") not in redact(quote(value, safe=""))


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("postgres://app:hunter2@db refused hunter2", "postgres://app:***@db refused ***"),
        ("dsn='host=db password=hunter2' failed", "dsn='host=db password=***' failed"),
        ("GET /v1?key=abc&page=2", "GET /v1?key=***&page=2"),
        ("{'Authorization': 'Basic YTpi'}", "{'Authorization': 'Basic ***'}"),
        ("X-Api-Key: abc", "X-Api-Key: ***"),
        ("sent Bearer abcdef123456", "sent Bearer ***"),
    ],
)
def test_a_credential_that_no_variable_holds_is_known_by_its_place(monkeypatch, text, redacted):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")

    assert redact(text) == redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "http://localhost:8080/users?mail=a@b.example",
        "ssh://git@host.example/shop.git and git+https://host.example/shop@v1",
        "python:3.12@sha256:0123abcd",
        "max_tokens=512, csrf-token==1.0, KeyError: 'password'",
        "export GITHUB_TOKEN=... or --api-key=$KEY",
        "Bearer authentication failed for the postgres user",
        "shunter2 is true",
    ],
)
def test_ordinary_text_is_left_alone(monkeypatch, text):
    monkeypatch.setenv("TEST_DATABASE", "postgres://postgres:postgres@db")
    monkeypatch.setenv("PGPASSWORD", "hunter2")
    monkeypatch.setenv("USE_PASSWORD", "true")

    assert redact(text) == text


def test_errors_faults_and_their_logs_quote_no_credential(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("UV_INDEX", "https://ci:Tr0ub4dor@index.example")

    # Both messages are cut short in the middle of the password.
    fault = as_user_error(ValueError(f"{'x' * 281} Tr0ub4dor"))
    installer = explain(f"{'x' * 443} Tr0ub4dor {'x' * 900}")
    clone = Outage("clone-failed", "https://ci:Tr0ub4dor@git.example is down.", "Try again.")

    [log] = tmp_path.rglob("*.log")
    assert "[UV_INDEX]" in log.read_text()
    assert "Tr0u" not in f"{fault} {installer} {clone!r} {log.read_text()}"
    assert clone.cause == "https://ci:***@git.example is down."
