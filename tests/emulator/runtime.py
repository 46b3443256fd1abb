"""CuPy's devices, streams and raw kernels. A kernel is compiled by g++ and runs at once, on the calling thread."""

import contextlib
import ctypes
import functools
import math
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from tests.emulator.arrays import cards, ndarray, traffic

FREE_BYTES = 1 << 30
# Each array is launched between two margins of this many bytes. A stray read finds NaN or -1; a stray write is caught.
_MARGIN = 1 << 16
_FAILURES = {1: "its arguments do not match its parameters", 2: "its threads wait for each other for ever"}


@functools.cache
def _compiled(source, name):
    entry = f'\nextern "C" int launch(LAUNCH_PARAMETERS) {{ return emulator::launch({name}, LAUNCH_ARGUMENTS); }}\n'
    command = ["g++", "-std=c++17", "-O1", "-shared", "-fPIC", "-fno-strict-aliasing", "-fno-gnu-unique"]
    # Fibers jump between stacks, which the fortified longjmp takes for an attack.
    command += ["-U_FORTIFY_SOURCE", "-include", Path(__file__).with_name("cuda.h"), "-x", "c++", "-"]
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / f"{name}.so"
        result = subprocess.run([*command, "-o", library], input=source + entry, text=True, capture_output=True)
        assert result.returncode == 0, result.stderr
        return ctypes.PyDLL(str(library)).launch  # It keeps the GIL: one launch at a time.


class _Guarded:
    """A copy of an array between margins, as far from a 256-byte boundary as it would be on a GPU."""

    def __init__(self, host):
        owner = host
        while isinstance(owner.base, np.ndarray):
            owner = owner.base
        self.buffer = np.full(host.nbytes + 2 * _MARGIN + 256, 0xFF, np.uint8)
        self.start = _MARGIN + (host.ctypes.data - owner.ctypes.data - self.buffer.ctypes.data) % 256
        self.host, self.before = host, host.tobytes()
        self.copy = self.buffer[self.start : self.start + host.nbytes].view(host.dtype).reshape(host.shape)
        self.copy[...] = host
        self.pointer = np.array(self.buffer.ctypes.data + self.start, np.uint64)

    def finish(self, where):
        margins = self.buffer[: self.start], self.buffer[self.start + self.host.nbytes :]
        assert all((margin == 0xFF).all() for margin in margins), f"{where} was written out of bounds"
        if self.copy.tobytes() != self.before:
            self.host[...] = self.copy


class RawKernel:
    def __init__(self, source, name, options=()):
        self.name, self._launch = name, _compiled(source, name)

    def __call__(self, grid, block, arguments):
        grid, block = ((*sizes, 1, 1)[:3] for sizes in (grid, block))
        assert min(grid) > 0 and grid[0] < 2**31 and max(grid[1:]) < 2**16, f"{self.name}: invalid grid {grid}"
        assert 0 < math.prod(block) <= 1024, f"{self.name}: invalid block {block}"
        assert all(isinstance(argument, ndarray | np.generic) for argument in arguments)
        assert {argument.device.id for argument in arguments if isinstance(argument, ndarray)} == {cards.use()}
        arrays = {at: _Guarded(value.host) for at, value in enumerate(arguments) if isinstance(value, ndarray)}
        values = [arrays[at].pointer if at in arrays else np.array(value) for at, value in enumerate(arguments)]
        pointers = np.array([value.ctypes.data for value in values], np.uint64)
        sizes, shape = np.array([value.nbytes for value in values], np.int32), np.array(grid + block, np.uint32)
        failure = self._launch(shape.ctypes, pointers.ctypes, sizes.ctypes, len(values))
        assert not failure, f"{self.name}: {_FAILURES[failure]}"
        for at, array in arrays.items():
            array.finish(f"{self.name}: argument {at}")


class _Device(contextlib.AbstractContextManager):
    mem_info = FREE_BYTES, FREE_BYTES

    def __init__(self, device=None):
        assert device in (0, 1, None)
        self.id = cards.selected or 0 if device is None else device

    def use(self):
        cards.select(self.id)

    def __enter__(self):
        self._earlier = cards.selected or 0
        self.use()
        return self

    def __exit__(self, *failure):
        cards.select(self._earlier)

    def synchronize(self):
        traffic["waits"] += 1


class _Stream:
    def __init__(self, non_blocking=False):
        pass

    def record(self):
        return object()

    def wait_event(self, event):
        pass

    def synchronize(self):
        traffic["waits"] += 1


def names():
    """What the `cupy` module has beside NumPy's names."""
    facts = {"name": b"emulator", "major": 9, "minor": 0, "multiProcessorCount": 1000}
    runtime = SimpleNamespace(getDeviceCount=lambda: 2, getDeviceProperties=lambda device: facts)
    cuda = SimpleNamespace(
        runtime=runtime,
        driver=SimpleNamespace(ctxGetCurrent=lambda: cards.selected is not None),
        Device=_Device,
        Stream=_Stream,
        get_current_stream=_Stream,
        alloc_pinned_memory=bytearray,
    )
    pool = SimpleNamespace(free_bytes=lambda: 0, free_all_blocks=lambda: cards.pooled.discard(cards.use()))
    pinned = SimpleNamespace(free_all_blocks=lambda: None)
    return {
        "cuda": cuda,
        "RawKernel": RawKernel,
        "get_default_memory_pool": lambda: pool,
        "get_default_pinned_memory_pool": lambda: pinned,
    }
