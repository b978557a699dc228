import os
import re
from pathlib import Path

import pytest

import patchgate
from patchgate import PatchgateError, Report, check

ROOT = Path(__file__).parent.parent


@pytest.fixture
def here(session_store):
    return {"sandbox": "local", "store": Path(session_store)}


def test_the_manual_s_example_prints_the_witness(shipping, here, monkeypatch, capsys):
    shipping.git("checkout", "--quiet", "-b", "agent/fix-42")
    shipping.edit("ship.py", ">=", ">")
    shipping.commit()
    monkeypatch.chdir(shipping.path)
    monkeypatch.setattr(patchgate, "check", lambda *a, **k: check(*a, **k, **here), raising=False)
    before = dict(os.environ)

    exec(re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/reference/api.md").read_text())[0])

    assert capsys.readouterr().out == "block\nis_free(50) was True, now False\n"
    # Importing polars sets this one.
    assert {name for name, _ in os.environ.items() ^ before.items()} <= {"_RJEM_MALLOC_CONF"}


def test_a_patch_is_a_path_or_its_text(shipping, here, tmp_path):
    shipping.edit("ship.py", "total >= 50", "50 <= total")
    (file := tmp_path / "a.diff").write_text(text := shipping.git("diff"))

    forms = (file, str(file), text, text.encode(), None)
    reports = [check(shipping.path, patch=form, only="ownership", **here) for form in forms]

    assert {(type(r), r.verdict, r.patch.digest) for r in reports} == {
        (Report, "pass", reports[0].patch.digest)
    }


@pytest.mark.parametrize(
    ("wrong", "slug", "hint"),
    [
        ({"only": ["diferential"]}, "bad-argument", "Did you mean differential"),
        ({"sandbox": "podman"}, "bad-argument", "`sandbox`"),
        ({"head": "mian"}, "unknown-revision", "Did you mean main"),
        ({"patch": ""}, "empty-patch", "patch"),
    ],
)
def test_a_mistake_is_an_error_with_a_slug(shipping, here, wrong, slug, hint):
    with pytest.raises(PatchgateError, match=hint) as raised:
        check(shipping.path, **here | wrong)

    assert raised.value.slug == slug
