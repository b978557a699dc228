import pytest

from patchgate.core.store import open_store


@pytest.fixture(
    params=["folder", pytest.param("s3", marks=[pytest.mark.xdist_group("s3"), pytest.mark.slow])]
)
def store(request, tmp_path):
    is_s3 = request.param == "s3"
    return open_store(request.getfixturevalue("s3_url") if is_s3 else str(tmp_path / "store"))
