"""What a corpus is made from, as a stream of batches that every thread of every rank helps to tokenise."""

import dataclasses
import functools
import itertools
import queue
import secrets
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from pathlib import Path

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.output import PathLike, check_output
from gpuvec.artifacts.storage import is_hdf5
from gpuvec.artifacts.workspace import Workspace, fingerprints
from gpuvec.errors import InputError
from gpuvec.ingestion import batches
from gpuvec.ingestion.batches import NOTHING_KNOWN, Batch
from gpuvec.ingestion.checkpoints import Checkpoints
from gpuvec.ingestion.tagging import Tagger
from gpuvec.reading import formats, frames, office, shares
from gpuvec.reading.files import TextFile
from gpuvec.reading.folders import find_files
from gpuvec.reading.inputs import Text, as_paths, is_table, settled
from gpuvec.reading.runs import Job, Run
from gpuvec.reading.shares import Part
from gpuvec.runtime.ranks import Map
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.scratch import Scratch
from gpuvec.runtime.spool import read_ahead
from gpuvec.settings.base import flag
from gpuvec.settings.ingest import IngestSettings
from gpuvec.tokens.interning import Interner
from gpuvec.words.normalizer import Normalizer

__all__ = ["Source", "Text", "as_paths", "settled"]


class Source:
    """Files and finished corpora in any mix, or text from Python. `names` are those of all their files."""

    def __init__(
        self,
        text: Text,
        settings: IngestSettings,
        output: PathLike | None = None,
        aside: Sequence[PathLike] = (),
        given: Collection[str] = (),
    ) -> None:
        """The run's `output`, and the files and folders `aside`, are not text even if they lie among it.

        Corpora pass on their language and their kind of word, unless those settings are among the `given`.
        """
        self._text = settled(text)
        found, skipped = _find(as_paths(self._text) or [], output, aside)
        self.files = [item for item in found if isinstance(item, TextFile)]
        office.check_any_readable(self.files)
        self.corpora = [item for item in found if isinstance(item, Corpus)]
        names = [item.files.tolist() if isinstance(item, Corpus) else [item.name] for item in found]
        self._items = list(zip(itertools.accumulate(map(len, names), initial=0), found, strict=False))
        self.names = list(itertools.chain(*names)) or ["table" if is_table(self._text) else "token lists"]
        self.facts = Counter(("skipped", name) for name in skipped)
        self.settings = settings = _inherited(settings, self.corpora, given)
        if settings.language and self.sole_corpus is None:  # The check loads a dictionary.
            Normalizer(settings.normalize, settings.language).check()
        if settings.tagger:
            self.settings = settings = _for_tagger(settings, settings.tagger)
        # An iterator can be read only once, so its jobs are made here and shared by all who read.
        self._iterator_jobs: Iterator[Job] | None = None
        if isinstance(self._text, Iterator):
            self._iterator_jobs = frames.read_items(self._text, settings)

    @property
    def sole_corpus(self) -> Corpus | None:
        """The corpus, if there is nothing to join it with."""
        return self.corpora[0] if len(self.corpora) == 1 and not self.files else None

    @property
    def can_be_read_again(self) -> bool:
        return self._iterator_jobs is None

    def identity(self, mapping: Map = map) -> object:
        """Equal for two sources only if they give the same corpus. Never so for what is not in files."""
        paths = [item.path for _, item in self._items if item.path]
        if not paths or len(paths) < len(self._items):
            return secrets.token_hex()
        return [self.names, fingerprints(paths, mapping), self.settings.as_dict()]

    def _from_python(self) -> Iterator[Job]:
        if is_table(self._text):
            return frames.read_frame(self._text, self.settings)
        return self._iterator_jobs or frames.read_items(iter(self._text), self.settings)  # type: ignore[arg-type]

    def beginning(self, language: str, tokens: int, tagger: Tagger | None = None) -> list[Batch]:
        """The first batches of text, until they hold so many tokens. Each has all its forms. No input is lost."""
        found: list[Batch] = []
        taken: list[Job] = []

        def tokenized(jobs: Iterable[Job]) -> Iterator[Batch]:
            for job in jobs:
                runs = job.runs()
                if self._iterator_jobs:
                    taken.append(Job(job.size, functools.partial(list, list(map(_copied, runs)))))
                yield from batches.tokenize(runs, NOTHING_KNOWN, language, tagger, Scratch())

        files = ((file, number) for number, file in self._items if isinstance(file, TextFile))
        streams = (formats.read_file(*file, self.settings, lambda _: None) for file in files)
        for stream in map(tokenized, streams if self._items else [self._from_python()]):
            while tokens > 0 and (batch := next(stream, None)):
                found.append(batch)
                tokens -= len(batch.tokens)
            if tokens <= 0:
                break
        if self._iterator_jobs:
            self._iterator_jobs = itertools.chain(taken, self._iterator_jobs)
        return found

    def batches(
        self,
        forms: Interner,
        language: str,
        tagger: Tagger | None,
        runtime: Runtime,
        scratch: Path | None,
        resume: Path | None,
    ) -> Generator[Batch, None, None]:
        """This rank's share of the batches, in order. Every rank calls this. Threads look forms up in `forms`."""
        parts = shares.own_parts(self._items, self.settings, runtime) if self._items else []
        if not self._items and runtime.ranks.is_root:
            parts = [Part("", 0, 0, stream=lambda _: self._from_python())]
        advance = runtime.track("Reading", sum(part.size for part in parts))
        checkpoints = Checkpoints(Workspace(resume), language) if resume and self.files else None
        # However many streams are open, only so many threads are at work.
        free: queue.SimpleQueue[Scratch] = queue.SimpleQueue()
        for _ in range(runtime.threads):
            free.put(Scratch())

        def tokenized(key: str, job: Job) -> list[Batch]:
            def make() -> list[Batch]:
                known = NOTHING_KNOWN if checkpoints else forms.known
                return batches.tokenize(job.runs(), known, language, tagger, arrays)

            arrays = free.get()
            try:
                return checkpoints.batches(key, make) if checkpoints else make()
            finally:
                free.put(arrays)

        def from_sections(alike: list[Part]) -> Iterator[Batch]:
            done = runtime.map(lambda part: (part, tokenized(part.key, part.job)), alike)  # type: ignore[arg-type]
            for part, made in done:
                advance(part.size)
                yield from made

        def from_stream(part: Part) -> Iterator[Batch]:
            if part.corpus:
                yield from batches.of_corpus(part.corpus, int(part.key), runtime)
                advance(part.size)
                return
            stream = functools.partial(part.stream, advance)  # type: ignore[arg-type, misc]
            jobs = enumerate(checkpoints.jobs(part.key, stream) if checkpoints else stream())
            for made in runtime.map(lambda job: tokenized(f"{part.key}-{job[0]}", job[1]), jobs, tokenizers):
                yield from made

        streams: list[Iterator[Batch]] = []
        for is_job, alike in itertools.groupby(parts, lambda part: part.job is not None):
            if is_job:
                streams.append(from_sections(list(alike)))
            else:
                streams += map(from_stream, alike)
        # Decompressing is slow, so files are read side by side. Tagging is so much slower that it needs only one.
        readers = 1 if tagger else max(1, min(runtime.threads, len(streams)))
        tokenizers = min(runtime.threads, max(2, runtime.threads // readers))
        # A lone stream is read on the caller's thread: a database cursor, for one, works on no other.
        yield from read_ahead(streams, readers, runtime.memory // 4, scratch)


def _copied(run: Run) -> Run:
    return run._replace(buffer=run.buffer.copy())


def _find(
    given: list[Path | Corpus], output: PathLike | None, aside: Sequence[PathLike]
) -> tuple[list[TextFile | Corpus], list[str]]:
    """The files and corpora in their order, each once, and the names of the files that are skipped."""
    found: dict[object, TextFile | Corpus] = {}
    skipped: list[str] = []
    for are_corpora, alike in itertools.groupby(given, lambda item: isinstance(item, Corpus) or is_hdf5(item)):
        items: Sequence[TextFile | Corpus]
        if are_corpora:
            items = [item if isinstance(item, Corpus) else Corpus(item) for item in alike]
            if output is not None:
                check_output(output, [item.path for item in items])
        else:
            items, others = find_files(list(alike), output, aside)  # type: ignore[arg-type]
            skipped += others
        for item in items:
            found.setdefault(item.path.absolute() if item.path else id(item), item)
    return list(found.values()), skipped


def _inherited(settings: IngestSettings, corpora: list[Corpus], given: Collection[str]) -> IngestSettings:
    changes = {}
    for name, attribute in (("normalize", "mode"), ("language", "language")):
        values = {getattr(corpus.table.normalizer, attribute): corpus for corpus in corpora}
        if not values or name in given or getattr(settings, name) != getattr(IngestSettings(), name):
            continue
        if len(values) > 1:
            both = " and ".join(f"{corpus.name} with {value}" for value, corpus in values.items())
            raise InputError(
                f"The corpora were read with different {flag(name)}: {both}. Give {flag(name)} for the whole."
            )
        changes[name] = next(iter(values))
    return dataclasses.replace(settings, **changes)


def _for_tagger(settings: IngestSettings, name: str) -> IngestSettings:
    language = Tagger(name).language
    if settings.language not in (None, language):
        raise InputError(f"The tagger {name} is for another language. Give --language {language}.")
    return dataclasses.replace(settings, language=language)
