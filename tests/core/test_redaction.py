import base64

from rich.console import Console
from rich.panel import Panel

from patchgate.core.redaction import Secrets
from patchgate.core.tree import File, Tree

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
