"""Counts to a Matrix, which stores them beside their PPMI."""

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from gpuvec.artifacts import storage
from gpuvec.artifacts.matrix import Matrix, Part
from gpuvec.artifacts.rows import Rows, shelved_rows, write_rows
from gpuvec.counting.association import PPMI_FLOOR, Association, Scale, add_marginals, column_factors
from gpuvec.counting.counts import NO_PAIRS, Counts
from gpuvec.errors import InputError
from gpuvec.linalg.blocks import Block
from gpuvec.runtime.device import Device
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.shelf import Shelf
from gpuvec.settings.count import CountSettings


def tabulate(
    counts: Counts, settings: CountSettings, output: Path | None, runtime: Runtime, scratch: Path | None = None
) -> Matrix | None:
    """The matrix in the file `output`, on every rank. With no file, only rank 0 gets it, on a shelf."""
    device, ranks = counts.device, runtime.ranks
    blocks = _on_root(counts, runtime, scratch)
    matrix = _stored(counts, blocks, settings, output, device, runtime.alone(), scratch) if ranks.is_root else None
    for _ in blocks:  # The other ranks send theirs.
        pass
    ranks.barrier()  # The file is whole before any rank reads it.
    return Matrix.load(output) if output else matrix


def _on_root(counts: Counts, runtime: Runtime, scratch: Path | None) -> Iterator[Block]:
    """Every block, in order, on the host of rank 0. Every rank must read to the end."""
    ranks, own = runtime.ranks, counts.rows.own_blocks(lambda _, block: block.on_host(), counts.device, runtime)
    if ranks.size == 1:
        yield from own
        return
    with Shelf(runtime.memory // 8, scratch) as shelf:
        readers = list(map(shelf.keep, own))
        for number in range(sum(ranks.all_gather(len(readers)))):
            turn, owner = divmod(number, ranks.size)
            if ranks.is_root:
                yield Block(*(ranks.receive(owner) if owner else readers[turn]()))
            elif owner == ranks.rank:
                ranks.send(readers[turn](), 0)


def _stored(
    counts: Counts,
    blocks: Iterable[Block],
    settings: CountSettings,
    output: Path | None,
    device: Device,
    runtime: Runtime,
    scratch: Path | None,
) -> Matrix:
    columns = counts.columns
    row_sums, column_sums = np.zeros(len(counts.lexicon), np.uint64), np.zeros(len(columns.context_rows), np.uint64)

    def with_marginals() -> Iterator[Block]:
        row = 0
        for block in blocks:
            add_marginals(*block, row_sums[row:], column_sums)
            row += block.height
            yield block

    with storage.create(output, "matrix") if output else contextlib.nullcontext() as file:

        def store(part: Part, blocks: Iterable[Block], width: int) -> Rows:
            if file is None:
                return shelved_rows(blocks, Shelf(runtime.memory // 6, scratch))
            return write_rows(file, part, blocks, width)

        raw = store("counts", with_marginals(), columns.width)
        if not column_sums.any():
            raise InputError(NO_PAIRS)
        ppmi = Association([Scale(column_factors(column_sums, settings.smoothing, settings.shift), PPMI_FLOOR)], device)
        positive = store(
            "ppmi", raw.own_blocks(lambda _, block: ppmi(block).on_host(), device, runtime), len(column_sums)
        )
        *earlier, step = counts.history
        cells = f"{raw.cells[-1]:,} cells have a count, and {positive.cells[-1]:,} a positive PMI."
        history = (*earlier, dataclasses.replace(step, notes=[*step.notes[:-1], cells, step.notes[-1]]))
        matrix = Matrix(counts.lexicon, columns, {"counts": raw, "ppmi": positive}, counts.origin, history)
        if file is not None and output:
            matrix.describe_in(file, output)
            file["counts/row_sums"], file["counts/column_sums"] = row_sums, column_sums
    return matrix
