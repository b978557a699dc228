from pathlib import Path

import pytest

from patchgate.core.errors import UsageError
from patchgate.flows.deploy.schedules import BatchSchedule, read_deployment

EXAMPLE = Path(__file__).parents[3] / "infra" / "deploy.toml"
NIGHTLY = 'store = "s3://gate"\n[batch.nightly]\nrepo = "shop"\n'


def test_the_example_loads_and_survives_the_trip_to_a_worker():
    wanted = read_deployment(EXAMPLE)

    nightly = wanted.batch["nightly"]
    assert wanted.store == "s3://patchgate/shop"
    assert (nightly.options.keep_going, nightly.options.sandbox) == (True, "docker")
    assert wanted.calibrate["weekly"].aims(Path()).min_catch == 0.8
    sent = nightly.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    assert BatchSchedule.model_validate(sent) == nightly


def test_the_repository_is_beside_the_file_and_other_paths_are_in_the_repository(tmp_path):
    text = f'\ufeff{NIGHTLY}patches = "night"\nwith = "pytest<9"\n'.replace("\n", "\r\n")
    (tmp_path / "deploy.toml").write_bytes(text.encode())

    nightly = read_deployment(tmp_path / "deploy.toml").batch["nightly"]

    assert (nightly.repo, nightly.options.requirements) == (str(tmp_path / "shop"), ["pytest<9"])
    assert nightly.sources(Path("/clone")).patches == Path("/clone/night")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('store = "s3://gate"', "has no schedule"),
        (NIGHTLY.partition("\n")[2], "`store` is missing"),
        (NIGHTLY, r"\[batch.nightly\]: .* names the candidates"),
        (NIGHTLY + 'brances = "*"', "Did you mean `branches`"),
        (NIGHTLY + 'branches = "*"\ntimezone = "CEST"', "Europe/Paris"),
        (NIGHTLY + 'branches = "*"\nonly = ["suit"]', "List some of"),
        (NIGHTLY.replace(".nightly", ""), r"as in \[batch.nightly\]"),
        (NIGHTLY.replace("shop", "https://me:hunter2@forge.invalid/shop"), "holds a password"),
        (NIGHTLY.replace("shop", "ssh://me:hunter2@forge.invalid/shop"), "holds a password"),
        (NIGHTLY.replace("s3:", "gs:") + 'branches = "*"', "not a kind of store"),
        ("store = s3://gate", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(text, said, tmp_path):
    (tmp_path / "deploy.toml").write_text(text)

    with pytest.raises(UsageError, match=said) as raised:
        read_deployment(tmp_path / "deploy.toml")

    assert "hunter2" not in str(raised.value)
