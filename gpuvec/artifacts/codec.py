"""A chunk of tokens, as HDF5's shuffle and deflate filters read it. Nothing here holds the GIL for long."""

import struct
from collections.abc import Mapping
from typing import IO

import numpy as np
from isal import isal_zlib
from isal.igzip_lib import IsalError

from gpuvec.runtime.intrinsics import kernel

_ZLIB_HEADER = np.array([0x78, 0x01], np.uint8)
_BLOCK = 1 << 15
_STORED = np.frombuffer(struct.pack("<BHH", 0, _BLOCK, _BLOCK ^ 0xFFFF), np.uint8)


def encode(parts: list[np.ndarray], size: int) -> np.ndarray:
    """The bytes of a chunk of `size` tokens: those of `parts`, then zeros.

    The two low bytes of a token are close to random. Compressing them would save a fifth of the file at four times the
    time, so they go into deflate's uncompressed ("stored") blocks.
    """
    planes, at = np.empty((4, size), np.uint8), 0
    for tokens in parts:
        _split(tokens, *(plane[at:] for plane in planes))
        at += len(tokens)
    planes[:, at:] = 0
    stored = 0 if 2 * at < size else 2  # Stored blocks would not shrink the zeros of a short last chunk.
    blocks = planes[:stored].reshape(-1, _BLOCK)
    coded = isal_zlib.compress(planes[stored:].data, 1, -isal_zlib.MAX_WBITS)
    end = np.frombuffer(coded + struct.pack(">I", isal_zlib.adler32(planes.data)), np.uint8)
    chunk = np.empty(len(_ZLIB_HEADER) + len(blocks) * (len(_STORED) + _BLOCK) + len(end), np.uint8)
    framed = chunk[len(_ZLIB_HEADER) : -len(end)].reshape(-1, len(_STORED) + _BLOCK)
    chunk[: len(_ZLIB_HEADER)], chunk[-len(end) :] = _ZLIB_HEADER, end
    framed[:, : len(_STORED)], framed[:, len(_STORED) :] = _STORED, blocks
    return chunk


def read(file: IO[bytes], chunks: Mapping[int, tuple[int, int]], size: int, start: int, out: np.ndarray) -> None:
    """Fill `out` with the tokens from `start` on. Raises ValueError if they are damaged.

    For the first token of each chunk of `size`, `chunks` has the place and the number of its bytes in the file.
    """
    while len(out):
        skip = start % size
        place, length = chunks[start - skip]
        file.seek(place)
        try:
            planes = np.frombuffer(isal_zlib.decompress(file.read(length), bufsize=4 * size + 1), np.uint8)
        except IsalError as error:  # type: ignore[misc]
            raise ValueError(error) from error
        _join(out[: size - skip], *(plane[skip:] for plane in planes.reshape(4, size)))
        start, out = start + size - skip, out[size - skip :]


@kernel
def _split(tokens: np.ndarray, first: np.ndarray, second: np.ndarray, third: np.ndarray, fourth: np.ndarray) -> None:
    for at in range(len(tokens)):
        token = tokens[at]
        first[at], second[at], third[at], fourth[at] = token, token >> 8, token >> 16, token >> 24


@kernel
def _join(out: np.ndarray, first: np.ndarray, second: np.ndarray, third: np.ndarray, fourth: np.ndarray) -> None:
    for at in range(len(out)):
        out[at] = first[at] | np.uint32(second[at]) << 8 | np.uint32(third[at]) << 16 | np.uint32(fourth[at]) << 24
