"""Checking UTF-8 and unifying line ends, without the GIL, which Python's decoder would hold. Buffers are padded."""

import numpy as np

from gpuvec.runtime.intrinsics import kernel
from gpuvec.tokens.bytewise import between, lowest_bit
from gpuvec.tokens.characters import CR, LF


def count_lines(data: np.ndarray) -> int:
    """The line ends of any kind."""
    is_return, is_feed = data == CR, data == LF
    returns = np.count_nonzero(is_return)
    pairs = np.count_nonzero(is_return[:-1] & is_feed[1:]) if returns else 0
    return int(np.count_nonzero(is_feed) + returns - pairs)


def unify_line_ends(data: np.ndarray, size: int) -> int:
    """Turn CRLF and CR into LF, in place. Returns the new size."""
    return _replace_returns(data, size) if (data[:size] == CR).any() else size


@kernel
def _replace_returns(data: np.ndarray, size: int) -> int:
    written, follows_return = 0, False
    for at in range(size):
        byte = data[np.uint64(at)]
        data[np.uint64(written)] = LF if byte == CR else byte
        written += not (follows_return and byte == LF)
        follows_return = byte == CR
    return written


@kernel
def is_utf8(data: np.ndarray, size: int) -> bool:
    """Whether Python would decode data[:size]."""
    at = 0
    while at < size:
        lead = data[np.uint64(at)]
        if lead < 0x80:
            at += lowest_bit(between(data, at, 0x80, 0xFF))
            continue
        width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
        # The second byte's range leaves out overlong forms, surrogates and what lies beyond U+10FFFF.
        least = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
        most = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
        if not 0xC2 <= lead <= 0xF4 or at + width > size or not least <= data[at + 1] <= most:
            return False
        for offset in range(2, width):
            if data[at + offset] & 0xC0 != 0x80:
                return False
        at += width
    return True
