import pytest

from agent.service.processes import cores
from agent.service.processes.cores import allowance

FIRST_VERSION = "4:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n0::/"


def quota(microseconds):
    return {"cpu,cpuacct/cpu.cfs_quota_us": microseconds, "cpu,cpuacct/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("groups", "files", "threads", "expected"),
    [
        (None, {}, None, (16, None)),
        (None, {}, 64, (16, None)),
        ("0::/", {"cpu.max": "max 100000"}, 4, (4, "worker.threads is 4")),
        ("0::/", {"cpu.max": "250000 100000"}, 4, (2, "the CPU limit is 2.5")),
        ("0::/", {"cpu.max": "50000 100000"}, None, (1, "the CPU limit is 0.5")),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, None, (3, "the CPU limit is 3")),
        (FIRST_VERSION, quota("200000"), None, (2, "the CPU limit is 2")),
        (FIRST_VERSION, quota("-1"), None, (16, None)),
    ],
)
def test_the_lowest_bound_holds_and_is_named(tmp_path, monkeypatch, groups, files, threads, expected):
    monkeypatch.setattr(cores, "usable_cores", lambda: 16)
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": groups}
    for name, text in texts.items():
        if text:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
    assert allowance(threads, root=tmp_path) == expected
