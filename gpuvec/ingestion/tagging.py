"""Parts of speech for untagged text, from a spaCy pipeline."""

import contextlib
import functools
import itertools
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any

import numpy as np

from gpuvec.errors import InputError, ResourceError
from gpuvec.runtime.resources import Runtime
from gpuvec.words import tags

_UNUSED = ["parser", "senter", "ner", "lemmatizer"]
# Tokens that spaCy is given at a time.
_DOC_LENGTH = 1000
# What a process with a small pipeline takes.
_PROCESS_BYTES = 400 << 20
# A pipeline's vocabulary is not safe to change from two threads.
_SPACY = threading.RLock()


class Tagger:
    """Any number of threads may call it at once. One of them tags in this process, and the others in a `pool`."""

    def __init__(self, name: str, pool: Executor | None = None) -> None:
        self._name, self._pool = name, pool

    @property
    def language(self) -> str:
        """The code of the language that the pipeline was trained on. Raises if it is missing, or cannot tag."""
        with _SPACY:
            return _pipeline(self._name).lang

    def __call__(self, forms: list[str], tokens: np.ndarray, opens: np.ndarray) -> np.ndarray:
        """The ASCII code of n, v, j or r, or 0, for each token (an index into `forms`). `opens` starts sentences."""
        if not _SPACY.acquire(blocking=self._pool is None):
            return self._pool.submit(_tag, self._name, forms, tokens, opens).result()  # type: ignore[union-attr]
        try:
            return _tag(self._name, forms, tokens, opens)
        finally:
            _SPACY.release()


@contextlib.contextmanager
def tagger_on_processes(name: str, runtime: Runtime) -> Iterator[Tagger]:
    """With a process for each thread, as far as the memory allows. They start when a second thread has text to tag."""
    # Unlike multiprocessing's, these processes do not run the caller's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    others = min(runtime.threads - 1, runtime.memory // _PROCESS_BYTES)
    one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    pool = ProcessPoolExecutor(others, env=one_thread) if others else None
    try:
        with runtime.blas(1):
            yield Tagger(name, pool)
    finally:
        if pool:
            pool.shutdown(kill_workers=True)


def _tag(name: str, forms: list[str], tokens: np.ndarray, opens: np.ndarray) -> np.ndarray:
    from spacy.tokens import Doc

    nlp, bounds = _pipeline(name), np.union1d(np.flatnonzero(opens), [0, len(tokens)]).tolist()
    pieces = (
        tokens[first : min(first + _DOC_LENGTH, stop)].tolist()
        for start, stop in itertools.pairwise(bounds)
        for first in range(start, stop, _DOC_LENGTH)
    )
    with nlp.memory_zone():
        docs = nlp.pipe((Doc(nlp.vocab, [forms[token] for token in piece]) for piece in pieces), batch_size=64)
        return np.array([_code(token.pos_ or token.tag_) for doc in docs for token in doc], np.uint8)


@functools.cache
def _pipeline(name: str) -> Any:
    try:
        import spacy
    except ImportError as error:
        raise ResourceError(
            "--tagger needs spaCy. Install the `spacy` extra, or give files that are already tagged."
        ) from error
    try:
        nlp = spacy.load(name, exclude=_UNUSED)
    except (OSError, ValueError) as error:
        raise ResourceError(
            f"The spaCy pipeline {name} cannot be loaded: {str(error).splitlines()[0]} "
            f"Install it with `python -m spacy download {name}`, or give its folder."
        ) from error
    if not any(token.pos_ or token.tag_ for token in nlp("A word.")):
        raise InputError(f"The spaCy pipeline {name} gives no parts of speech. Use one that does, as en_core_web_sm.")
    return nlp


@functools.cache
def _code(label: str) -> int:
    return ord(tags.coarse(label) or "\0")
