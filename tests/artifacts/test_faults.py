"""Whatever goes wrong, the earlier output stays whole and nothing half-written opens."""

import concurrent.futures
import resource
import signal
import subprocess
import sys

import h5py
import numpy as np
import pytest

import gpuvec
from gpuvec import InputError, ResourceError
from gpuvec.artifacts import storage
from gpuvec.artifacts.output import check_output, replacing
from gpuvec.artifacts.workspace import Workspace
from tests import topics


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    gpuvec.ingest(topics.sentences(0, 600), folder / "corpus.h5")
    gpuvec.count(folder / "corpus.h5", folder / "matrix.h5")
    gpuvec.embed(folder / "matrix.h5", gpuvec.select(folder / "matrix.h5", method="frequent"), folder / "model.h5")
    return folder


STAGES = {
    "ingest": lambda made, output: gpuvec.ingest(topics.sentences(1, 600), output),
    "count": lambda made, output: gpuvec.count(made / "corpus.h5", output),
    "select": lambda made, output: gpuvec.select(made / "matrix.h5", output, method="frequent"),
    "embed": lambda made, output: gpuvec.embed(made / "matrix.h5", (), output, dims=20, method="anchored"),
    "build": lambda made, output: gpuvec.build(made / "corpus.h5", output, dims=20),
}


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("room", [0.02, 0.5, 0.98])
def test_a_full_disk_is_a_clear_error_and_loses_nothing(made, tmp_path, stage, room):
    output = tmp_path / "out"
    STAGES[stage](made, output)
    before, limits = output.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(room * len(before)), limits[1]))
    try:
        with pytest.raises(ResourceError, match="Free some space"):
            STAGES[stage](made, output)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert output.read_bytes() == before
    assert list(tmp_path.iterdir()) == [output]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_old_output_and_nothing_that_opens(made, tmp_path, number):
    output = tmp_path / "matrix.h5"
    output.write_bytes((made / "matrix.h5").read_bytes())
    interrupted = (
        "import os, signal, gpuvec.cli, gpuvec.artifacts.storage as storage;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"  # A shell's background job ignores it.
        f"storage.write_history = lambda file, _: (file.flush(), os.kill(os.getpid(), {number}), os.sched_yield());"
        "gpuvec.cli.main()"
    )
    command = [sys.executable, "-c", interrupted, "count", made / "corpus.h5", "-o", output, "--decay", "0.5"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    assert output.read_bytes() == (made / "matrix.h5").read_bytes()
    leftovers = set(tmp_path.iterdir()) - {output}
    assert len(leftovers) == (number == signal.SIGKILL)
    for leftover in leftovers:
        with pytest.raises(InputError, match="not a finished"):
            gpuvec.load(leftover)
    gpuvec.count(made / "corpus.h5", output)
    assert list(tmp_path.iterdir()) == [output]


def test_two_runs_with_one_output_leave_one_whole_file(tmp_path):
    with replacing(tmp_path / "out") as first, replacing(tmp_path / "out") as second:
        first.write_text("first")
        second.write_text("second")
    assert (tmp_path / "out").read_text() == "first"


def test_an_unwritable_output_or_an_input_is_refused(made, tmp_path):
    (tmp_path / "link.h5").symlink_to(made / "corpus.h5")
    with pytest.raises(InputError, match="also an input"):
        gpuvec.count(made / "corpus.h5", tmp_path / "link.h5")
    with pytest.raises(InputError, match="also an input"):
        gpuvec.build(made / "corpus.h5", made / "corpus.h5")
    with pytest.raises(InputError, match="folder does not exist"):
        check_output(tmp_path / "missing/model.h5")
    with pytest.raises(InputError, match="is a folder"):
        check_output(tmp_path)


def test_a_truncated_foreign_newer_or_wrong_file_is_named_as_such(made, tmp_path):
    path = tmp_path / "file.h5"
    whole = (made / "model.h5").read_bytes()
    for content, message in [(whole[: len(whole) // 2], "truncated"), (whole[:20], "truncated"), (b"", "not a gpuvec")]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            gpuvec.load(path)
    h5py.File(path, "w").close()
    with pytest.raises(InputError, match="HDF5 file, but not"):
        gpuvec.load(path)
    path.write_bytes(whole)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = storage.FORMAT_VERSION + 1
    with pytest.raises(InputError, match="newer format"):
        gpuvec.load(path)
    with pytest.raises(InputError, match="is a model, and a corpus is needed"):
        gpuvec.count(made / "model.h5", path)


def test_reading_takes_no_lock(made):
    with h5py.File(made / "matrix.h5", "r+"), concurrent.futures.ThreadPoolExecutor(3) as pool:  # It holds the lock.
        sums = list(pool.map(lambda _: gpuvec.load(made / "matrix.h5").counts.sum(), range(3)))
    assert sums[0] > 0
    assert np.ptp(sums) == 0


def test_a_file_replaced_while_in_use_is_not_mixed_with_the_old(made, tmp_path):
    matrix = gpuvec.count(made / "corpus.h5", tmp_path / "matrix.h5")
    gpuvec.count(made / "corpus.h5", tmp_path / "matrix.h5", vocabulary=50)
    with pytest.raises(InputError, match="changed while"):
        matrix.block("ppmi", 0, 5)


@pytest.mark.parametrize("length", [0, 3, 200])
def test_kept_arrays_that_a_power_cut_damaged_are_made_again(tmp_path, length):
    workspace, values = Workspace(tmp_path), np.arange(1000)
    workspace.arrays("counts.npz", list, lambda: [values])
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:length])
    np.testing.assert_array_equal(workspace.arrays("counts.npz", list, lambda: [values])[0], values)
    np.testing.assert_array_equal(workspace.arrays("counts.npz", list, pytest.fail)[0], values)
