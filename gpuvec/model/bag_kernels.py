"""From a text's tokens to the counts of its rows, and from weighted rows to its vector."""

import numpy as np

from gpuvec.runtime.intrinsics import kernel, vector_kernel
from gpuvec.words.negation import Role

#: A negation reaches this many words that are not function words.
REACH = 2


@kernel
def count_rows(
    firsts: np.ndarray, token_rows: np.ndarray, lengths: np.ndarray, roles: np.ndarray, stop: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each text's distinct rows. Text i is the tokens firsts[i]:firsts[i + 1], and `stop` marks rows.

    For each token, `token_rows` and `lengths` give the word or phrase that starts there (-1 for none), and `roles` its
    `Role`. Returns entries of (row, plain occurrences, negated occurrences), where each text's begin, and its coverage.
    """
    entries = np.zeros((len(token_rows), 3), np.int32)
    bounds, coverage = np.zeros(len(firsts), np.int64), np.zeros(len(firsts) - 1)
    entry_of = np.full(len(stop), -1, np.int64)  # Each row's latest entry, which may be an earlier text's.
    end = 0
    for text in range(len(firsts) - 1):
        begin, at, last = end, firsts[text], firsts[text + 1]
        words = known = unknown_content = reach = 0
        only_stop_words = True
        previous = -1  # The entry of the clause's last content word, unless that is negated or unknown.
        while at <= last:
            role, entry, length = np.uint8(Role.END.value), -1, 1
            if at < last:
                role, row, length = roles[at], token_rows[at], lengths[at]
                words += length if role != Role.END.value and role != Role.MARK.value else 0
                if row >= 0:
                    if entry_of[row] < begin:
                        entry_of[row], entries[end, 0] = end, row
                        end += 1
                    entry, known = entry_of[row], known + length
                    only_stop_words &= stop[row]
            at += length

            negated = False
            if role == Role.CONTENT.value:
                negated, reach = reach > 0, max(reach - 1, 0)
                previous = -1 if negated else entry
                unknown_content += entry < 0
            elif role == Role.BEFORE.value:
                reach = REACH
            elif role == Role.ONLY.value and reach == REACH:
                reach = 0
            elif role == Role.AFTER.value or role == Role.BUT.value or role == Role.END.value:
                # With nothing after it, a negation is of the word before: "Es wirkt nicht."
                if previous >= 0 and (role == Role.AFTER.value or reach == REACH):
                    entries[previous, 1] -= 1
                    entries[previous, 2] += 1
                reach, previous = 0, -1
            if entry >= 0:
                entries[entry, 1 + np.int64(negated)] += 1

        if unknown_content and only_stop_words:  # "the zebra" is not about "the".
            for entry in range(begin, end):
                entry_of[entries[entry, 0]], entries[entry, 1], entries[entry, 2] = -1, 0, 0
            end = begin
        bounds[text + 1], coverage[text] = end, known / max(words, 1)
    return entries[:end], bounds, coverage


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
