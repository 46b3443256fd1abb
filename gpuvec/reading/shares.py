"""Dividing files into parts, and the parts among the ranks. The parts depend on the files alone."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from gpuvec.artifacts.corpus import Corpus
from gpuvec.reading import formats
from gpuvec.reading.blocks import BlockParser, FileSection, find_section
from gpuvec.reading.files import DOCUMENT_SUFFIXES, Advance, Reading, TextFile, is_utf8
from gpuvec.reading.parquet import Parquet
from gpuvec.reading.text_batches import BATCH_BYTES, Task, TextBatch
from gpuvec.runtime.batching import grouped
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.ingest import IngestSettings

T = TypeVar("T")
R = TypeVar("R")

# Opening a file costs about as much as reading this many bytes, and a compressed byte as much as this many others.
_OPENING, _EXPANSION = 4096, 4


class Part(NamedTuple):
    """`size` bytes on disk. `weight` estimates the work of reading them, and `key` names them in a workspace.

    A part is one `task`, or a `stream` of tasks that must be read from its start, or a finished `corpus`. The `key` of
    a corpus is the number of its first file.
    """

    key: str
    size: int
    weight: int
    task: Task | None = None
    stream: Callable[[Advance], Iterator[Task]] | None = None
    corpus: Corpus | None = None


def own_parts(items: Sequence[tuple[int, TextFile | Corpus]], settings: IngestSettings, runtime: Runtime) -> list[Part]:
    """This rank's parts of the items, each given with its file number. Ranks get about equal weights, in order."""
    parts, ranks = list(_parts(items, settings, runtime)), runtime.ranks
    ends = list(itertools.accumulate(part.weight for part in parts))
    # A part goes to the rank in whose share of the total weight its middle lies.
    owners = [(2 * end - part.weight) * ranks.size // (2 * ends[-1] + 1) for part, end in zip(parts, ends, strict=True)]
    return [part for part, owner in zip(parts, owners, strict=True) if owner == ranks.rank]


def _parts(
    items: Sequence[tuple[int, TextFile | Corpus]], settings: IngestSettings, runtime: Runtime
) -> Iterator[Part]:
    """A large file is divided if its format allows. Small files are grouped."""
    files = {number: item for number, item in items if isinstance(item, TextFile)}
    large = [Reading(file, number, settings) for number, file in files.items() if file.size > 2 * BATCH_BYTES]
    readers = {reader.reading.number: reader for reader in _map_over_ranks(_divisible_reader, large, runtime) if reader}
    sections = _sections([reader for reader in readers.values() if isinstance(reader, BlockParser)], runtime)
    for is_whole, alike in itertools.groupby(items, lambda item: item[0] in files and item[0] not in readers):
        if is_whole:
            whole = ((number, files[number]) for number, _ in alike)
            yield from (_whole_files(group, settings) for group in grouped(whole, _weight, BATCH_BYTES))
            continue
        for number, item in alike:
            if isinstance(item, Corpus):
                yield Part(str(number), 2 * item.token_count, item.token_count, corpus=item)
            elif isinstance(reader := readers[number], Parquet):
                yield from _row_groups(reader)
            else:
                yield from _section_parts(reader, sections[number])


def _map_over_ranks(work: Callable[[T], R], items: Sequence[T], runtime: Runtime) -> list[R]:
    """The results on every rank, of work that all threads and ranks share."""
    own = list(runtime.map(work, (items[place] for place in runtime.ranks.share(len(items)))))
    return list(itertools.chain.from_iterable(runtime.ranks.all_gather(own)))


def _divisible_reader(reading: Reading) -> BlockParser | Parquet | None:
    """What can read the file from the middle, if anything can."""
    if reading.file.is_compressed:
        return None
    if (name := formats.examine(reading)) == "parquet":
        return Parquet(reading)
    parser = formats.block_parser(name, reading) if is_utf8(reading.settings.encoding) else None
    reading.sample = ""  # It would be sent to every rank.
    return parser


def _sections(parsers: list[BlockParser], runtime: Runtime) -> dict[int, list[FileSection]]:
    """For each file's number, its sections that are not empty."""
    wanted = [(parser, k) for parser in parsers for k in range(math.ceil(parser.reading.file.size / BATCH_BYTES))]
    found: dict[int, list[FileSection]] = {parser.reading.number: [] for parser in parsers}
    sections = _map_over_ranks(lambda at: find_section(*at), wanted, runtime)
    for (parser, _), section in zip(wanted, sections, strict=True):
        if section.start < section.stop:
            found[parser.reading.number].append(section)
    return found


def _section_parts(parser: BlockParser, sections: list[FileSection]) -> Iterator[Part]:
    def parse(section: FileSection, line: int) -> list[TextBatch]:
        return parser.parse(section.read(parser, line))

    line, reading = 1, parser.reading
    for section in sections:
        task = Task(section.stop - section.start, functools.partial(parse, section, line))
        task = task if section.start else task.reporting(reading.facts)
        yield Part(f"{reading.number}-at-{section.start}", task.size, task.size, task)
        line += section.line_count


def _row_groups(file: Parquet) -> Iterator[Part]:
    def stream(groups: list[int], advance: Advance) -> Iterator[Task]:
        for number, task in enumerate(file.tasks(groups, advance)):
            yield task if number or groups[0] else task.reporting(file.reading.facts)

    for groups in grouped(range(len(file.group_sizes)), file.group_sizes.__getitem__, 2 * BATCH_BYTES):
        key, size = f"{file.reading.number}-from-{groups[0]}", sum(file.group_sizes[group] for group in groups)
        yield Part(key, size, _EXPANSION * size, stream=functools.partial(stream, groups))


def _expands(file: TextFile) -> bool:
    return file.is_compressed or file.suffix == ".parquet" or file.suffix in DOCUMENT_SUFFIXES


def _weight(numbered: tuple[int, TextFile]) -> int:
    _, file = numbered
    return _OPENING + file.size * (_EXPANSION if _expands(file) else 1)


def _whole_files(files: list[tuple[int, TextFile]], settings: IngestSettings) -> Part:
    def stream(advance: Advance) -> Iterator[Task]:
        tasks = (task for number, file in files for task in formats.read_file(Reading(file, number, settings), advance))
        for group in grouped(tasks, lambda task: task.size + _OPENING, BATCH_BYTES):
            yield Task(sum(task.size for task in group), functools.partial(_parse_all, group))

    key, size, weight = str(files[0][0]), sum(file.size for _, file in files), sum(map(_weight, files))
    # A single task can go to any thread, where a stream needs a thread of its own.
    if weight <= 4 * BATCH_BYTES and not any(_expands(file) for _, file in files):
        return Part(key, size, weight, Task(size, lambda: _parse_all(stream(lambda _: None))))
    return Part(key, size, weight, stream=stream)


def _parse_all(tasks: Iterable[Task]) -> list[TextBatch]:
    return [batch for task in tasks for batch in task.parse()]
