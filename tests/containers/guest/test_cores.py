import os

import pytest

from patchgate.containers.guest import cores

V1 = {"cpu,cpuacct/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/", {"cpu.max": "6400000 100000\n"}, 16),
        ("0::/", {"cpu.max": "max 100000\n"}, 16),
        ("0::/ci/job", {"ci/cpu.max": "300000 100000", "ci/job/cpu.max": "max 100000"}, 3),
        ("4:cpu,cpuacct:/docker/1f", V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "400000\n"}, 4),
        ("4:cpu,cpuacct:/", V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, 16),
        (None, {}, 16),
    ],
)
def test_a_quota_limits_the_cores(tmp_path, monkeypatch, membership, files, expected):
    for name, text in (files | ({"cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cores, "CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)

    assert cores.count_usable_cores() == expected
