"""Cores, memory and the choice of device."""

import sys
import types

import pytest

from gpuvec import InputError, ResourceError
from gpuvec.pipeline.stages import runtime_for
from gpuvec.runtime import cuda, limits
from gpuvec.runtime.device import Workload


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job/step\n", {"job/memory.max": "2097152", "job/step/memory.max": "max", "job/cpu.max": "50000 100000"}),
        (
            "4:memory:/job\n3:cpu,cpuacct:/job\n",
            {"memory/job/memory.limit_in_bytes": "2097152", "cpu/cpu.cfs_quota_us": "9", "cpu/cpu.cfs_period_us": "10"},
        ),
    ],
)
def test_defaults_follow_the_control_group(tmp_path, monkeypatch, membership, files):
    for name, content in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(limits, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(limits, "CGROUP_MEMBERSHIP", tmp_path / "membership")
    runtime = runtime_for({})
    assert (runtime.threads, runtime.memory) == (1, 3 << 19)
    with pytest.raises(ResourceError, match=r"needs 1\.0 GiB, and 2\.0 MiB is free"):
        runtime.require(1 << 30, "It", "")


@pytest.mark.parametrize(
    ("membership", "folder", "names", "prefix"),
    [
        ("0::/job", "job", ("memory.max", "memory.current"), ""),
        ("4:memory:/job", "memory/job", ("memory.limit_in_bytes", "memory.usage_in_bytes"), "total_"),
    ],
)
def test_free_memory_allows_for_what_the_group_uses(tmp_path, monkeypatch, membership, folder, names, prefix):
    statistics = f"anon 9\n{prefix}active_file {3 << 20}\n{prefix}inactive_file {7 << 20}\n"
    (tmp_path / folder).mkdir(parents=True)
    for name, content in zip([*names, "memory.stat"], [100 << 20, 70 << 20, statistics], strict=True):
        (tmp_path / folder / name).write_text(str(content))
    (tmp_path / "membership").write_text(membership)
    monkeypatch.setattr(limits, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(limits, "CGROUP_MEMBERSHIP", tmp_path / "membership")
    assert limits.free_memory() == (100 - 70 + 3 + 7) << 20


def test_threads_follow_the_affinity(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CGROUP_MEMBERSHIP", tmp_path / "none")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {4, 5, 9}, raising=False)
    assert runtime_for({}).threads == 3


@pytest.mark.parametrize(
    ("size", "count"), [("512M", 1 << 29), ("1.5 GiB", 3 << 29), ("2gb", 1 << 31), (1 << 30, 1 << 30)]
)
def test_memory_is_read_with_its_unit(size, count):
    assert runtime_for({"memory": size}).memory == count


@pytest.mark.parametrize(
    "options", [{"memory": "4"}, {"memory": "64000"}, {"memory": "lots"}, {"threads": 0}, {"device": "gpu"}]
)
def test_a_bad_resource_is_refused(options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        runtime_for(options)


def fail(message):
    def call(*_):
        raise RuntimeError(message)

    return call


@pytest.mark.parametrize("cause", ["CuPy is not installed", "cudaErrorInsufficientDriver", "libnvrtc.so not found"])
def test_a_gpu_that_does_not_work_is_explained_by_auto_and_refused_by_name(request, monkeypatch, cause):
    if "nvrtc" in cause:
        request.getfixturevalue("emulated_gpu")
        monkeypatch.setattr(sys.modules["cupy"], "arange", fail(cause), raising=False)
    else:
        driverless = types.SimpleNamespace(
            cuda=types.SimpleNamespace(runtime=types.SimpleNamespace(getDeviceCount=fail(cause)))
        )
        monkeypatch.setitem(sys.modules, "cupy", driverless if "Driver" in cause else None)
    device = runtime_for({}).choose_device(1e6)
    assert not device.is_gpu
    assert cause in device.note
    with pytest.raises(ResourceError, match=cause):
        runtime_for({"device": "cuda"})


def test_auto_takes_a_gpu_only_for_a_large_job(emulated_gpu):
    assert [runtime_for({}).choose_device(seconds).is_gpu for seconds in (1e6, 1e-3)] == [True, False]
    assert runtime_for({"memory": "1M"}).choose_device(1e6).memory == 1 << 20


def card(**facts):
    sys.modules["cupy"].cuda.runtime.getDeviceProperties(0).update(facts)


def test_an_old_card_gets_the_cpu_and_the_reason(emulated_gpu):
    card(name=b"V100", major=7, minor=0)
    assert "cpu (the V100 has compute capability 7.0, and gpuvec needs 7.5" in runtime_for({}).choose_device(1e6).note
    with pytest.raises(ResourceError, match=r"capability 7\.0"):
        runtime_for({"device": "cuda"})


def test_auto_passes_over_a_card_that_would_be_slower(emulated_gpu):
    card(multiProcessorCount=40)
    assert [runtime_for({"threads": threads}).choose_device(1e6).is_gpu for threads in (8, 64)] == [True, False]
    assert "too little free memory" in runtime_for({"memory": "8G", "threads": 1}).choose_device(1e6, 4 << 30).note


def test_a_settled_device_serves_every_stage(emulated_gpu):
    for seconds, is_gpu in [(1e-3, False), (1e6, True)]:
        runtime = runtime_for({})
        runtime.settle_device(Workload(seconds))
        assert [runtime.alone().choose_device(stage).is_gpu for stage in (0, 1e9)] == [is_gpu] * 2


def test_ranks_that_share_a_card_share_its_memory(emulated_gpu):
    alone = cuda.open_gpu(None).free
    assert cuda.open_gpu(None, 2, 8).free == cuda.open_gpu(0, 1, 4).free == alone // 4


def test_results_keep_their_order_and_few_items_are_in_flight():
    taken = []
    results = runtime_for({"threads": 3}).map(lambda n: n * n, (taken.append(n) or n for n in range(100)))
    assert (next(results), len(taken)) == (0, 7)
    assert list(results) == [n * n for n in range(1, 100)]
