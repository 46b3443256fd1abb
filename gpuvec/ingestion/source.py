"""What a corpus is made from, as a stream of batches that every thread of every rank helps to tokenise."""

import dataclasses
import functools
import itertools
import queue
import secrets
from collections import Counter
from collections.abc import Collection, Generator, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gpuvec.artifacts.corpus import Corpus
from gpuvec.artifacts.output import PathLike, check_output
from gpuvec.artifacts.storage import is_hdf5
from gpuvec.artifacts.workspace import Workspace, fingerprints
from gpuvec.errors import InputError
from gpuvec.ingestion import batches
from gpuvec.ingestion.batches import NOTHING_KNOWN, TokenBatch
from gpuvec.ingestion.checkpoints import Checkpoints
from gpuvec.ingestion.tagging import Tagger
from gpuvec.reading import formats, frames, office, shares
from gpuvec.reading.files import Reading, TextFile
from gpuvec.reading.folders import find_files
from gpuvec.reading.inputs import Text, as_paths, classified, is_table
from gpuvec.reading.shares import Part
from gpuvec.reading.text_batches import Task
from gpuvec.runtime.ranks import Map
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.scratch import Scratch
from gpuvec.runtime.spool import read_ahead
from gpuvec.settings.base import flag
from gpuvec.settings.ingest import IngestSettings
from gpuvec.tokens.interning import Interner
from gpuvec.words.normalizer import Normalizer


class Tokenizing(NamedTuple):
    """Text is tokenised by the rules of `language`. Batches may wait in `scratch`, and are checkpointed in `resume`."""

    language: str
    tagger: Tagger | None
    runtime: Runtime
    scratch: Path | None
    resume: Path | None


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
        """`output`, and the files and folders `aside`, are not read even if they lie in a folder of texts.

        `language` and `normalize` are taken from any corpora, unless the user has `given` those settings.
        """
        self._text = classified(text)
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
        # An iterator can be read only once, so its tasks are made here and shared by all who read.
        self._iterator_tasks: Iterator[Task] | None = None
        if isinstance(self._text, Iterator):
            self._iterator_tasks = frames.read_items(self._text, settings)

    @property
    def sole_corpus(self) -> Corpus | None:
        """The corpus, if there is nothing to join it with."""
        return self.corpora[0] if len(self.corpora) == 1 and not self.files else None

    @property
    def can_be_read_again(self) -> bool:
        return self._iterator_tasks is None

    def identity(self, mapping: Map = map) -> object:
        """A key that two sources share only if they give the same corpus. It is random for text that is in no file."""
        paths = [item.path for _, item in self._items if item.path]
        if not paths or len(paths) < len(self._items):
            return secrets.token_hex()
        return [self.names, fingerprints(paths, mapping), self.settings.as_dict()]

    def _from_python(self) -> Iterator[Task]:
        if is_table(self._text):
            return frames.read_frame(self._text, self.settings)
        return self._iterator_tasks or frames.read_items(iter(self._text), self.settings)  # type: ignore[arg-type]

    def beginning(self, language: str, tokens: int, tagger: Tagger | None = None) -> list[TokenBatch]:
        """The first batches, until they hold so many tokens. Each lists all its forms. No input is used up."""
        readings = (Reading(file, number, self.settings) for number, file in self._items if isinstance(file, TextFile))
        from_files = (task for reading in readings for task in formats.read_file(reading, lambda _: None))
        found: list[TokenBatch] = []
        taken: list[Task] = []
        for task in from_files if self._items else self._from_python():
            texts = task.parse()
            if self._iterator_tasks:  # Tokenising changes a buffer.
                taken.append(Task(task.size, [text._replace(buffer=text.buffer.copy()) for text in texts].copy))
            found += (made := batches.tokenize(texts, NOTHING_KNOWN, language, tagger, Scratch()))
            if (tokens := tokens - sum(len(batch.tokens) for batch in made)) <= 0:
                break
        if self._iterator_tasks:
            self._iterator_tasks = itertools.chain(taken, self._iterator_tasks)
        return found

    def batches(self, forms: Interner, tokenizing: Tokenizing) -> Generator[TokenBatch, None, None]:
        """This rank's share of the batches, in order. Every rank calls this. Threads look forms up in `forms`."""
        language, tagger, runtime, scratch, resume = tokenizing
        parts = shares.own_parts(self._items, self.settings, runtime) if self._items else []
        if not self._items and runtime.ranks.is_root:
            parts = [Part("", 0, 0, stream=lambda _: self._from_python())]
        advance = runtime.track("Reading", sum(part.size for part in parts))
        checkpoints = Checkpoints(Workspace(resume), language) if resume and self.files else None
        # A thread must hold one of these to tokenise, which limits the threads at work however many streams are open.
        free: queue.SimpleQueue[Scratch] = queue.SimpleQueue()
        for _ in range(runtime.threads):
            free.put(Scratch())

        def tokenized(key: str, task: Task) -> list[TokenBatch]:
            def make() -> list[TokenBatch]:
                known = NOTHING_KNOWN if checkpoints else forms.known
                return batches.tokenize(task.parse(), known, language, tagger, arrays)

            arrays = free.get()
            try:
                return checkpoints.batches(key, make) if checkpoints else make()
            finally:
                free.put(arrays)

        def from_tasks(alike: list[Part]) -> Iterator[TokenBatch]:
            done = runtime.map(lambda part: (part, tokenized(part.key, part.task)), alike)  # type: ignore[arg-type]
            for part, made in done:
                advance(part.size)
                yield from made

        def from_stream(part: Part) -> Iterator[TokenBatch]:
            if part.corpus:
                yield from batches.of_corpus(part.corpus, int(part.key), runtime)
                advance(part.size)
                return
            stream = functools.partial(part.stream, advance)  # type: ignore[arg-type, misc]
            tasks = enumerate(checkpoints.tasks(part.key, stream) if checkpoints else stream())
            for made in runtime.map(lambda task: tokenized(f"{part.key}-{task[0]}", task[1]), tasks, tokenizers):
                yield from made

        streams: list[Iterator[TokenBatch]] = []
        for is_task, alike in itertools.groupby(parts, lambda part: part.task is not None):
            if is_task:
                streams.append(from_tasks(list(alike)))
            else:
                streams += map(from_stream, alike)
        # Decompressing is slow, so files are read side by side. Tagging is so much slower that it needs only one.
        readers = 1 if tagger else max(1, min(runtime.threads, len(streams)))
        tokenizers = min(runtime.threads, max(2, runtime.threads // readers))
        # A lone stream is read on the caller's thread: a database cursor, for one, works on no other.
        yield from read_ahead(streams, readers, runtime.memory // 4, scratch)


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
