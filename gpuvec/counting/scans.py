"""What the counting kernels read: a text of tokens, and the scans that go out from each word.

A token is its symbol, its mark and two flags. Symbols number the contexts first, so that a symbol is its own column.
A mark is the token's column in the families that count tokens as written.
"""

from typing import NamedTuple

import numpy as np

from gpuvec.counting.token_groups import GROUP
from gpuvec.runtime.device import Array

SENTENCE_FLAG, DOCUMENT_FLAG = 1 << 31, 1 << 30
# This many tokens of punctuation, with both flags, stand at each end of a text, so that no scan reads past it.
GUARD = GROUP

# The columns of `Plan.scans`, as in kernels/count_pairs.cu.
FIRST_COLUMN, WIDTH, SHIFT, MASK, STEPPERS, REACH, WEIGHTS, BARRIER, DIRECTION, JOINERS, CENTRES, SPAN = range(12)


class Plan(NamedTuple):
    """What to count. A scan goes one way from a word, for one family, and is a row of `scans`.

    It ends at a token flagged BARRIER, or once REACH symbols below STEPPERS have taken a position. A token's column is
    `token >> SHIFT & MASK`, if that is below WIDTH. With JOINERS, the first token's mark must be below that number.
    Only phrases and symbols below CENTRES are scanned from. One that takes no position itself looks at most SPAN tokens
    away, which bounds the work on any text. `weights[WEIGHTS + d]` (uint32) is the weight at distance d.
    """

    scans: np.ndarray
    weights: np.ndarray
    #: The row of each symbol, or -1.
    symbol_rows: np.ndarray
    #: How many tokens each row's word or phrase takes up, and how often it occurs in the whole text.
    row_spans: np.ndarray
    occurrences: np.ndarray
    symbol_bits: int
    width: int

    @property
    def pairs(self) -> int:
        """The most contexts that one occurrence has."""
        return int(self.scans[:, REACH].sum())

    def with_phrases(self, spans: np.ndarray, occurrences: np.ndarray) -> "Plan":
        """With a row for each of these phrases too."""
        row_spans = np.concatenate([self.row_spans, spans])
        return self._replace(row_spans=row_spans, occurrences=np.concatenate([self.occurrences, occurrences]))


class Text(NamedTuple):
    """A stretch of encoded `tokens`, on a device. Those outside `own` are only context, and each end is a GUARD.

    `phrases` has, for each piece of the text, where phrases start in `tokens` (uint32), and their numbers (int32).
    """

    tokens: Array
    own: range
    phrases: list[tuple[np.ndarray, np.ndarray]]
