"""Dividing files into parts, and the parts among the ranks. The parts depend on the files alone."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar, cast

from gpuvec.artifacts.corpus import Corpus
from gpuvec.reading import blocks, formats
from gpuvec.reading.blocks import Parser, Section
from gpuvec.reading.files import DOCUMENT_SUFFIXES, Advance, TextFile, is_utf8
from gpuvec.reading.parquet import Parquet
from gpuvec.reading.runs import RUN_BYTES, Facts, Job, Run
from gpuvec.runtime.batching import grouped
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.ingest import IngestSettings

T = TypeVar("T")
R = TypeVar("R")

# Opening a file costs about as much as reading this many bytes, and a compressed byte as much as this many others.
_OPENING, _EXPANSION = 4096, 4


class Part(NamedTuple):
    """`size` bytes on disk. `weight` estimates the work of reading them, and `key` names them in a workspace.

    A part is one `job`, or a `stream` of jobs that must be read from its start, or a finished `corpus`. The `key` of
    a corpus is the number of its first file.
    """

    key: str
    size: int
    weight: int
    job: Job | None = None
    stream: Callable[[Advance], Iterator[Job]] | None = None
    corpus: Corpus | None = None


def own_parts(items: Sequence[tuple[int, TextFile | Corpus]], settings: IngestSettings, runtime: Runtime) -> list[Part]:
    """This rank's parts of the items, each given with its file number. Ranks get about equal weights, in order."""
    parts, ranks = list(_parts(items, settings, runtime)), runtime.ranks
    ends = list(itertools.accumulate(part.weight for part in parts))
    owners = [(2 * end - part.weight) * ranks.size // (2 * ends[-1] + 1) for part, end in zip(parts, ends, strict=True)]
    return [part for part, owner in zip(parts, owners, strict=True) if owner == ranks.rank]


def _parts(
    items: Sequence[tuple[int, TextFile | Corpus]], settings: IngestSettings, runtime: Runtime
) -> Iterator[Part]:
    """A large file is divided if its format allows. Small files are grouped."""
    large = [(number, file) for number, file in items if isinstance(file, TextFile) and file.size > 2 * RUN_BYTES]
    found = _map_over_ranks(lambda item: _divisible_reader(*item, settings), large, runtime)
    divisible = {number: reader for (number, _), reader in zip(large, found, strict=True) if reader}
    counts = {number: -(-file.size // RUN_BYTES) for number, file in large if isinstance(divisible.get(number), Parser)}
    wanted = [(divisible[number], span) for number, count in counts.items() for span in range(count)]
    spans = iter(_map_over_ranks(lambda span: blocks.find_span(*span), wanted, runtime))  # type: ignore[arg-type]

    for is_whole, alike in itertools.groupby(
        items, lambda item: isinstance(item[1], TextFile) and item[0] not in divisible
    ):
        if is_whole:
            files = cast(Iterator[tuple[int, TextFile]], alike)
            yield from (_whole_files(group, settings) for group in grouped(files, _weight, RUN_BYTES))
            continue
        for number, item in alike:
            if isinstance(item, Corpus):
                yield Part(str(number), 2 * item.token_count, item.token_count, corpus=item)
            elif isinstance(reader := divisible[number], Parquet):
                yield from _row_groups(reader)
            else:
                sections = blocks.sections(list(itertools.islice(spans, counts[number])), item.size)
                yield from (_section(reader, section) for section in sections)


def _map_over_ranks(work: Callable[[T], R], items: Sequence[T], runtime: Runtime) -> list[R]:
    """The results on every rank, of work that all threads and ranks share."""
    own = list(runtime.map(work, (items[place] for place in runtime.ranks.share(len(items)))))
    return list(itertools.chain.from_iterable(runtime.ranks.all_gather(own)))


def _divisible_reader(number: int, file: TextFile, settings: IngestSettings) -> Parser | Parquet | None:
    """What reads the file from the middle, if anything can."""
    if file.is_compressed:
        return None
    name, reading = formats.examine(file, number, settings)
    if name == "parquet":
        return Parquet(reading)
    if not is_utf8(reading.settings.encoding) or not (parser := formats.block_parser(name, reading)):
        return None
    with file.path.open("rb") as content:
        parser.learn(lambda: next(blocks.stream_blocks(content, parser)).checked(file))
    reading.sample = ""
    return parser


def _section(parser: Parser, section: Section) -> Part:
    job = Job(section.stop - section.start, lambda: formats.parsed(parser, section.read(parser)))
    key = f"{parser.reading.number}-at-{section.start}"
    return Part(key, job.size, job.size, job if section.start else job.noting(parser.reading.facts))


def _row_groups(table: Parquet) -> Iterator[Part]:
    def stream(groups: range, facts: Facts, advance: Advance) -> Iterator[Job]:
        for number, job in enumerate(table.jobs(groups, advance)):
            yield job if number else job.noting(facts)

    for group in grouped(range(len(table.group_sizes)), table.group_sizes.__getitem__, 2 * RUN_BYTES):
        size, facts = sum(table.group_sizes[place] for place in group), Counter() if group[0] else table.reading.facts
        jobs = functools.partial(stream, range(group[0], group[-1] + 1), facts)
        yield Part(f"{table.reading.number}-from-{group[0]}", size, _EXPANSION * size, stream=jobs)


def _expands(file: TextFile) -> bool:
    return file.is_compressed or file.suffix == ".parquet" or file.suffix in DOCUMENT_SUFFIXES


def _weight(numbered: tuple[int, TextFile]) -> int:
    _, file = numbered
    return _OPENING + file.size * (_EXPANSION if _expands(file) else 1)


def _whole_files(files: list[tuple[int, TextFile]], settings: IngestSettings) -> Part:
    def stream(advance: Advance) -> Iterator[Job]:
        jobs = (job for number, file in files for job in formats.read_file(file, number, settings, advance))
        for group in grouped(jobs, lambda job: job.size + _OPENING, RUN_BYTES):
            yield Job(sum(job.size for job in group), functools.partial(_runs, group))

    key, size, weight = str(files[0][0]), sum(file.size for _, file in files), sum(map(_weight, files))
    if weight <= 4 * RUN_BYTES and not any(_expands(file) for _, file in files):
        return Part(key, size, weight, Job(size, lambda: _runs(stream(lambda _: None))))
    return Part(key, size, weight, stream=stream)


def _runs(jobs: Iterable[Job]) -> list[Run]:
    return [run for job in jobs for run in job.runs()]
