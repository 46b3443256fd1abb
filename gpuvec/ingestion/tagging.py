"""Parts of speech for untagged text, from a spaCy pipeline."""

import contextlib
import functools
import itertools
import threading
from typing import Any

import numpy as np

from gpuvec.errors import InputError, ResourceError
from gpuvec.ingestion import convolution
from gpuvec.words import tags

_UNUSED = ["parser", "senter", "ner", "lemmatizer"]
# Forms whose embedding is remembered: 100 MB with a small pipeline.
REMEMBERED_FORMS = 1 << 18
# Tokens that spaCy is given at a time.
_DOC_LENGTH = 1000
# A pipeline's vocabulary is not safe to change from two threads.
_SPACY = threading.RLock()
# The sentences that a pipeline is checked on when it loads, and their length.
_TRIAL_SHAPE = 40, 12


def check(name: str) -> None:
    """Raise now if spaCy or the pipeline `name` is missing, or cannot tag."""
    with _SPACY:
        _tagger(name)


def language(name: str) -> str:
    """The code of the language that the pipeline was trained on."""
    with _SPACY:
        return _tagger(name).nlp.lang


def tag(name: str, forms: list[str], tokens: np.ndarray, opens: np.ndarray) -> np.ndarray:
    """The ASCII code of n, v, j or r, or 0, for each of `tokens` (indices into `forms`); `opens` starts sentences.

    Several threads may call this at once. Hold BLAS to one thread while they do.
    """
    with _SPACY:
        tagger = _tagger(name)
    return tagger(forms, tokens, opens) if len(tokens) else np.zeros(0, np.uint8)


class PipelineTagger:
    """Runs any pipeline as spaCy does, one thread at a time."""

    def __init__(self, nlp: Any) -> None:
        self.nlp = nlp

    def __call__(self, forms: list[str], tokens: np.ndarray, opens: np.ndarray) -> np.ndarray:
        bounds = np.union1d(np.flatnonzero(opens), [0, len(tokens)]).tolist()
        pieces = (
            tokens[first : min(first + _DOC_LENGTH, stop)]
            for start, stop in itertools.pairwise(bounds)
            for first in range(start, stop, _DOC_LENGTH)
        )
        with _SPACY, self.nlp.memory_zone():
            docs = self.nlp.pipe((self.doc([forms[token] for token in piece]) for piece in pieces), batch_size=32)
            return np.array([_code(token.pos_ or token.tag_) for doc in docs for token in doc], np.uint8)

    def doc(self, words: list[str], **annotations: Any) -> Any:
        from spacy.tokens import Doc

        return Doc(self.nlp.vocab, words, **annotations)


class ConvolutionTagger(PipelineTagger):
    """Runs the weights of a convolutional pipeline itself: each form is embedded once, and threads do not queue."""

    def __init__(self, nlp: Any, head: Any) -> None:
        super().__init__(nlp)
        self.head = head
        model = nlp.get_pipe("tok2vec").model
        self.embedder = model.get_ref("embed")
        self.layers = [_layer(block) for block in model.get_ref("encode").layers[0].layers]
        output = head.model.get_ref("softmax")
        self.weights, self.bias = np.ascontiguousarray(output.get_param("W").T), output.get_param("b")
        self.codes = np.array([_code(label) for label in self._parts_of_speech(head)], np.uint8)
        self.rows: dict[str, int] = {}
        self.embeddings = np.empty((REMEMBERED_FORMS, len(self.weights)), np.float32)

    def __call__(self, forms: list[str], tokens: np.ndarray, opens: np.ndarray) -> np.ndarray:
        used, tokens = np.unique(tokens, return_inverse=True)
        with _SPACY:
            table = self._embed([forms[form] for form in used.tolist()])
        # Zero vectors between sentences, as far as the encoder reaches, keep each from seeing the next.
        reach = len(self.layers)
        positions = np.arange(len(tokens)) + reach * np.cumsum(opens)
        sequence = np.full(positions[-1] + 1 + 2 * reach, len(used))
        sequence[positions + reach] = tokens
        return self.codes[convolution.classify(table, sequence, self.layers, self.weights, self.bias)[positions]]

    def agrees_with_spacy(self) -> bool:
        """Whether both tag random sentences of the pipeline's own words alike. Rounding may decide one near-tie."""
        forms = [*sorted(string for string in self.nlp.vocab.strings if string.isalpha()), "a", "3", ",", "."]
        sentences = np.random.default_rng(0).integers(len(forms), size=_TRIAL_SHAPE)
        ours = self(forms, sentences.ravel(), np.arange(sentences.size) % sentences.shape[1] == 0)
        docs = [self.doc([forms[token] for token in sentence]) for sentence in sentences]
        tokens = [token for doc in self.head.pipe(self.nlp.get_pipe("tok2vec").pipe(docs)) for token in doc]
        by_label = dict(zip(self.head.labels, self.codes, strict=True))
        theirs = [by_label[token.tag_] if self.head.name == "tagger" else _code(token.pos_) for token in tokens]
        return int(np.count_nonzero(ours != theirs)) <= 1

    def _embed(self, forms: list[str]) -> np.ndarray:
        """A row for each form, then a row of zeros."""
        rows = np.array([self.rows.get(form, -1) for form in forms])
        table = np.zeros((len(forms) + 1, len(self.weights)), np.float32)
        table[:-1] = self.embeddings[rows]
        new = np.flatnonzero(rows < 0)
        for start in range(0, len(new), _DOC_LENGTH):
            part = new[start : start + _DOC_LENGTH]
            with self.nlp.memory_zone():
                table[part] = self.embedder.predict([self.doc([forms[index] for index in part])])[0]
        # Common forms come early, so once there is no room the rest are seldom worth keeping.
        for index in new[: len(self.embeddings) - len(self.rows)].tolist():
            self.embeddings[self.rows.setdefault(forms[index], len(self.rows))] = table[index]
        return table

    def _parts_of_speech(self, head: Any) -> list[str]:
        """The Universal tag of each label where the pipeline gives one, or else the label."""
        if head.name == "morphologizer":
            return [label.partition("POS=")[2].partition("|")[0] for label in head.labels]
        docs = [self.doc(["word"], tags=[label]) for label in head.labels]
        if "attribute_ruler" in self.nlp.pipe_names:
            docs = list(map(self.nlp.get_pipe("attribute_ruler"), docs))
        return [doc[0].pos_ or doc[0].tag_ for doc in docs]


@functools.cache
def _tagger(name: str) -> PipelineTagger:
    nlp = _load(name)
    head = next((head for head in ("morphologizer", "tagger") if head in nlp.pipe_names), None)
    if head and _is_convolutional(nlp, head):
        # This reads spaCy's layers by their inner names, which a release may change in any way.
        with contextlib.suppress(AttributeError, LookupError, TypeError, ValueError):
            fast = ConvolutionTagger(nlp, nlp.get_pipe(head))
            if fast.agrees_with_spacy():
                return fast
    tagger = PipelineTagger(nlp)
    if not any(token.pos_ or token.tag_ for token in nlp(tagger.doc(["A", "word", "."]))):
        raise InputError(f"The spaCy pipeline {name} gives no parts of speech. Use one that does, as en_core_web_sm.")
    return tagger


def _load(name: str) -> Any:
    try:
        import spacy
    except ImportError as error:
        raise ResourceError(
            "--tagger needs spaCy. Install the `spacy` extra, or give files that are already tagged."
        ) from error
    try:
        return spacy.load(name, exclude=_UNUSED)
    except (OSError, ValueError) as error:
        raise ResourceError(
            f"The spaCy pipeline {name} cannot be loaded: {str(error).splitlines()[0]} "
            f"Install it with `python -m spacy download {name}`, or give its folder."
        ) from error


def _is_convolutional(nlp: Any, head: str) -> bool:
    if "tok2vec" not in nlp.pipe_names or head not in nlp.get_pipe("tok2vec").listening_components:
        return False
    components = nlp.config["components"]
    model = components["tok2vec"]["model"]
    parts = model.get("embed", {}), model.get("encode", {}), components[head]["model"]
    known = ["spacy.MultiHashEmbed.v2", "spacy.MaxoutWindowEncoder.v2", "spacy.Tagger.v2"]
    return [part.get("@architectures") for part in parts] == known and model["encode"]["window_size"] == 1


def _layer(block: Any) -> convolution.Layer:
    nodes = {node.name: node for node in block.walk()}
    maxout, norm = nodes["maxout"], nodes["layernorm"]
    return convolution.Layer.of(maxout.get_param("W"), maxout.get_param("b"), norm.get_param("G"), norm.get_param("b"))


@functools.cache
def _code(label: str) -> int:
    return ord(tags.coarse(label) or "\0")
