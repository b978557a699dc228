from patchgate.tasks.doctor.project import read_project


def test_an_absolute_path_among_the_protected_ones_is_a_gap(repo):
    repo.commit({".patchgate/config.toml": 'ownership.protect = ["/home/me/shop/db"]'})

    (line,) = [line for line in read_project(repo.path, None, []).lines if line.topic == "settings"]

    assert line.status == "gap"
    assert "absolute path" in line.remedy
