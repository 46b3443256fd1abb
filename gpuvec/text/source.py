"""A corpus as a stream of tokenised batches, read by every thread of every rank."""

import contextlib
import functools
import itertools
import os
import secrets
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.workspace import fingerprint
from gpuvec.errors import InputError
from gpuvec.runtime.resources import Runtime
from gpuvec.runtime.spool import read_ahead
from gpuvec.settings.ingest import IngestSettings
from gpuvec.text import batches, formats, tagged
from gpuvec.text.batches import Batch
from gpuvec.text.files import find_files
from gpuvec.text.pieces import Facts, Piece
from gpuvec.words.normalizer import Normalizer

# One path, several, or lists of tokens.
Text = PathLike | Iterable[PathLike] | Iterable[Iterable[str]]

_GROUP_BYTES = 4 << 20


def as_paths(text: Text) -> list[Path] | None:
    """The paths that `text` names, or None if it holds token lists. An iterator is never advanced."""
    if isinstance(text, str | os.PathLike):
        text = [text]
    if not isinstance(text, Sequence) or not text or not all(isinstance(item, str | os.PathLike) for item in text):
        return None
    for item in text:
        if isinstance(item, str) and not os.path.exists(item):  # noqa: PTH110 (Path.exists raises on a long text.)
            raise InputError(
                f"{item[:200]} does not exist. Give text files or folders"
                + (", or split each text into a list of tokens." if len(text) > 1 or " " in item else ".")
            )
    return [Path(item) for item in text]


def settled(text: Text) -> Text:
    """`text`, with an iterator of paths, such as a glob, turned into a list."""
    if isinstance(text, str | os.PathLike | Sequence):
        return text
    if not isinstance(text, Iterable):
        raise InputError(f"Cannot read text from {type(text).__name__}. Give paths, or lists of tokens.")
    items: Iterator[Any] = iter(text)
    first = list(itertools.islice(items, 1))
    whole = itertools.chain(first, items)
    return list(whole) if first and isinstance(first[0], os.PathLike) else whole


class Source:
    """`names` are the files; `facts` counts what the readers decided, and is whole once the batches are."""

    def __init__(
        self, text: Text, settings: IngestSettings, output: PathLike | None = None, aside: Sequence[PathLike] = ()
    ) -> None:
        """The run's `output`, and the files and folders `aside`, are not text even if they lie among it."""
        Normalizer(settings.normalize, settings.language or "en").check()
        if settings.tagger:
            _check_tagger(settings.tagger, settings.language or "en")
        self._text, self.settings = settled(text), settings
        paths = as_paths(self._text)
        self.files, skipped = find_files(paths, output, aside) if paths else ([], [])
        self.names = [file.name for file in self.files] or ["token lists"]
        self.facts = Counter(("skipped", name) for name in skipped)

    def identity(self) -> object:
        """Equal for two sources only if they give the same corpus. Token lists can be read just once, so never."""
        contents = [(file.name, fingerprint(file.path)) for file in self.files] or secrets.token_hex()
        return [contents, self.settings.as_dict()]

    def pieces(
        self, numbers: Iterable[int], facts: Facts, advance: Callable[[float], None]
    ) -> Iterator[tuple[int, Piece]]:
        """The pieces of these files, each with its file's number."""
        if not self.files:
            facts["format", "token lists"] += 1
            yield from ((0, piece) for piece in tagged.read_token_lists(self._text))  # type: ignore[arg-type]
            return
        for number in numbers:
            for piece in formats.read_file(self.files[number], self.settings, facts, advance):
                yield number, piece

    def batches(self, runtime: Runtime, scratch: Path) -> Generator[Batch, None, None]:
        """Every batch in order, on rank 0. The other ranks read their files, send the batches and yield nothing.

        A compressed file cannot be entered midway, so groups of whole files are dealt out. A group that is ready
        before its turn waits in a spool. The batches of one group are tokenised side by side.
        """
        ranks, groups, tagger = runtime.ranks, self._groups(), self.settings.tagger
        own = groups[ranks.rank :: ranks.size]
        # Beside tagging, reading takes no time.
        lanes = 1 if tagger else max(1, min(runtime.threads, len(own)))
        # A reader keeps waiting for the GIL, and tokenising in threads of their own fills those gaps.
        tokenizers = min(runtime.threads, max(2, runtime.threads // lanes))
        share = runtime.memory // (16 * runtime.threads)
        # A tagger sees a batch as a whole, so its batches must not depend on the budget.
        fitting = max(1 << 14, min(batches.BATCH_CHARACTERS, 4 * share // batches.BYTES_PER_CHARACTER))
        characters = batches.TAGGED_CHARACTERS if tagger else fitting
        advance = runtime.track("Reading", sum(self.files[n].size for group in own for n in group if self.files))
        tokenize = functools.partial(batches.tokenize_batch, language=self.settings.language or "en", tagger=tagger)

        def read(group: range) -> Iterator[Batch | Facts]:
            """The group's batches, and then its facts."""
            facts: Facts = Counter()
            yield from runtime.map(tokenize, batches.gather(self.pieces(group, facts, advance), characters), tokenizers)
            yield facts

        lead = max(1, min(share // (2 * characters), 64))
        with contextlib.closing(read_ahead(map(read, own), lanes, share, scratch, lead)) as spools:
            if not ranks.is_root:
                for spool in spools:
                    spool.wait()  # Or the group would be read no sooner than rank 0 takes it.
                    for message in spool:
                        ranks.send(message, 0)
                return
            for turn, group in enumerate(groups):
                if owner := turn % ranks.size:
                    messages: Iterable[Batch | Facts] = map(ranks.receive, itertools.repeat(owner))
                else:
                    # Token lists are read on the caller's thread: a database cursor, for one, works on no other.
                    messages = next(spools) if runtime.threads > 1 and self.files else read(group)
                for message in messages:
                    if not isinstance(message, Batch):
                        self.facts += message
                        break
                    yield message

    def _groups(self) -> list[range]:
        groups, start, size = [], 0, 0
        for number, file in enumerate(self.files, 1):
            size += file.size + 4096
            if size >= _GROUP_BYTES or number == len(self.files):
                groups.append(range(start, number))
                start, size = number, 0
        return groups or [range(1)]


def _check_tagger(name: str, language: str) -> None:
    from gpuvec.text import tagging

    tagging.check(name)
    if tagging.language(name) != language:
        raise InputError(f"The tagger {name} is for another language. Give --language {tagging.language(name)}.")
