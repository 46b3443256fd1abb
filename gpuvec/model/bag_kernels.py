"""From a text's tokens to its weighted rows, and from those to its vector."""

import numpy as np

from gpuvec.runtime.intrinsics import hot_helper, kernel, vector_kernel
from gpuvec.words.negation import Role

#: A negated word counts this much, and a negation reaches this many words that are no function words.
NEGATED, REACH = -0.5, 2
#: Stop words are half of any text and say little about it.
STOP_WEIGHT = 0.25


@kernel
def bags(
    numbers: np.ndarray,
    firsts: np.ndarray,
    keys: np.ndarray,
    roles: np.ndarray,
    stop: np.ndarray,
    opens: np.ndarray,
    edges: np.ndarray,
    children: np.ndarray,
    phrase_rows: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Bags`. `keys` and `roles` are by form, `stop` by row, and the rest is a `PhraseTrie`."""
    rows, weights = np.empty(len(numbers), np.int32), np.empty(len(numbers), np.float32)
    bounds, coverage = np.zeros(len(firsts), np.int64), np.zeros(len(firsts) - 1)
    # A row's plain and negated occurrences in the text at hand.
    times = np.zeros((len(stop), 2), np.int32)
    end = 0
    for text in range(len(firsts) - 1):
        begin, at, last = end, firsts[text], firsts[text + 1]
        words = known = strangers = reach = 0
        previous = -1  # The clause's last content word, while it is not negated.
        while at <= last:
            role = roles[numbers[at]] if at < last else np.uint8(Role.END.value)
            row, length = -1, 1
            if role != Role.END.value and role != Role.MARK.value:
                row = keys[numbers[at]]
                if row >= 0 and opens[row] and role != Role.BEFORE.value:
                    row, length = _longest(numbers, at, last, keys, edges, children, phrase_rows)
                row = row if row < len(stop) else -1
                role = np.uint8(Role.CONTENT.value) if length > 1 else role
                words += length
                known += length if row >= 0 else 0
            at += length

            negated = False
            if role == Role.CONTENT.value:
                negated, reach = reach > 0, max(reach - 1, 0)
                previous = -1 if negated else row
                strangers += row < 0
            elif role == Role.BEFORE.value:
                reach = REACH
            elif role == Role.ONLY.value and reach == REACH:
                reach = 0
            elif role == Role.AFTER.value or role == Role.BUT.value or role == Role.END.value:
                # With nothing after it, a negation is of the word before: "Es wirkt nicht."
                if previous >= 0 and (role == Role.AFTER.value or reach == REACH):
                    times[previous, 0] -= 1
                    times[previous, 1] += 1
                reach, previous = 0, -1
            if row >= 0:
                if times[row, 0] == 0 and times[row, 1] == 0:
                    rows[end] = row
                    end += 1
                times[row, np.int64(negated)] += 1

        only_stop_words = True
        for place in range(begin, end):
            row = rows[place]
            weight = np.sqrt(times[row, 0]) + NEGATED * np.sqrt(times[row, 1])
            weights[place] = STOP_WEIGHT * weight if stop[row] else weight
            only_stop_words &= stop[row]
            times[row, 0] = times[row, 1] = 0
        if strangers and only_stop_words:  # "the zebra" is not about "the".
            end = begin
        bounds[text + 1], coverage[text] = end, known / max(words, 1)
    return rows[:end], weights[:end], bounds, coverage


@hot_helper
def _longest(
    numbers: np.ndarray,
    start: int,
    stop: int,
    keys: np.ndarray,
    edges: np.ndarray,
    children: np.ndarray,
    phrase_rows: np.ndarray,
) -> tuple[int, int]:
    """The row and the length of the longest phrase at token `start`, or else the token's own key and 1."""
    node = np.int64(keys[numbers[start]])
    row, length = int(node), 1
    for at in range(start + 1, stop):
        key = keys[numbers[at]]
        if key < 0:
            break
        edge = np.searchsorted(edges, node << 32 | key)
        if edge == len(edges) or edges[edge] != node << 32 | key:
            break
        node = children[edge]
        if phrase_rows[edge] >= 0:
            row, length = phrase_rows[edge], at + 1 - start
    return row, length


@vector_kernel
def unit_sums(
    rows: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    vectors: np.ndarray,
    inverse_norms: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill `sums`, which are zeros, with each bag's weighted sum of unit vectors, scaled to length 1."""
    for text in range(len(sums)):
        total, at, stop = sums[text], bounds[text], bounds[text + 1]
        while at + 4 <= stop:  # Four rows at a time keep four streams from memory in flight.
            a, b, c, d = vectors[rows[at]], vectors[rows[at + 1]], vectors[rows[at + 2]], vectors[rows[at + 3]]
            of_a, of_b = weights[at] * inverse_norms[rows[at]], weights[at + 1] * inverse_norms[rows[at + 1]]
            of_c, of_d = weights[at + 2] * inverse_norms[rows[at + 2]], weights[at + 3] * inverse_norms[rows[at + 3]]
            for column in range(len(total)):
                total[column] += of_a * a[column] + of_b * b[column] + of_c * c[column] + of_d * d[column]
            at += 4
        for rest in range(at, stop):
            a, of_a = vectors[rows[rest]], weights[rest] * inverse_norms[rows[rest]]
            for column in range(len(total)):
                total[column] += of_a * a[column]
        square = np.float32(0)
        for column in range(len(total)):
            square += total[column] * total[column]
        if square > 0:
            scale = np.float32(1) / np.sqrt(square)
            for column in range(len(total)):
                total[column] *= scale
