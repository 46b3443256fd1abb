"""One HTML file that holds a model and a viewer for it, and needs no network."""

import base64
import hashlib
import html
import json
from collections.abc import Sequence
from importlib import resources
from string import Template
from typing import Any

import numpy as np

import gpuvec
from gpuvec.artifacts.lexicon import Absence
from gpuvec.artifacts.model import Model
from gpuvec.artifacts.output import PathLike, replacing
from gpuvec.artifacts.ranking import best
from gpuvec.errors import InputError
from gpuvec.evaluation.scores import Score

#: The bytes of vectors in a page. Unless told otherwise, a larger model keeps only its commonest words.
USUAL_BYTES = 48 << 20
#: A browser's strings end at 512 MiB, and base64 adds a third.
MOST_BYTES = 360 << 20

_TOP_WORDS = 30
_BLOCK_CELLS = 1 << 20
_MEANINGS = {
    "anchored": "the word's closeness to the axis of this name, scaled down for a rare word, not a co-occurrence count",
    "explicit": "how much more often than chance the word occurs near the dimension's word, as a logarithm (PPMI)",
    "spectral": "the strength of the word's concordance with the dimension's word, after a wavelet transform",
}


def write_report(
    model: Model, path: PathLike, title: str = "Word vectors", scores: Sequence[Score] = (), words: int | None = None
) -> int:
    """Write the page, and return how many words it holds: the commonest `words`, or as many as open quickly."""
    if words is not None and words < 1:
        raise InputError(f"--words cannot be {words}. Give 1 or more.")
    arrays = _quantised(model.vectors[:words], MOST_BYTES if words else USUAL_BYTES)
    count = len(arrays["steps"])
    if words and count < min(words, len(model)):
        raise InputError(f"A browser can open a page of {count:,} of this model's words. Lower --words.")
    arrays["inverse-norms"] = model.inverse_norms[:count].astype("<f4")
    files = resources.files("gpuvec.report")
    script, style = (files.joinpath(name).read_text("utf-8") for name in ("page.js", "page.css"))
    before, after = (
        Template(files.joinpath("page.html").read_text("utf-8"))
        .substitute(
            title=html.escape(title),
            style=style,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            # With no < in the data, no word can close the element.
            data=json.dumps(_data(model, count, scores), separators=(",", ":")).replace("<", "\\u003c"),
        )
        .split("<!--arrays-->")
    )
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write(before.encode())
        for name, array in arrays.items():
            file.write(f'<script type="application/octet-stream" id="{name}">'.encode())
            file.writelines([base64.b64encode(array.data), b"</script>\n"])
        file.write(after.encode())
    return count


def _quantised(vectors: np.ndarray, budget: int) -> dict[str, np.ndarray]:
    """As many rows as fit: a bit for each cell, and for each that is not zero a byte, in `steps` of its row."""
    width = vectors.shape[1]
    levels, kind = (127, np.int8) if vectors.min() < 0 else (255, np.uint8)
    step = max(1, _BLOCK_CELLS // width)
    parts: dict[str, list[np.ndarray]] = {"present": [], "cells": [], "sizes": [], "steps": []}
    for start in range(0, len(vectors), step):
        block = vectors[start : start + step]
        steps = np.abs(block).max(axis=1) / levels
        cells: np.ndarray = np.rint(block / steps[:, None]).astype(kind)
        present = np.packbits(np.pad(cells != 0, ((0, 0), (0, -width % 32))), axis=1, bitorder="little")
        sizes = np.count_nonzero(cells, axis=1)
        spent = np.cumsum(sizes + present.shape[1])
        fit = int(np.searchsorted(spent, budget, "right"))
        cells = cells[:fit].ravel()
        values = present[:fit], cells[np.flatnonzero(cells)], sizes[:fit].astype("<u4"), steps[:fit].astype("<f4")
        for part, value in zip(parts.values(), values, strict=True):
            part.append(value)
        budget -= int(spent[-1])
        if budget <= 0:
            break
    return {name: np.concatenate(part) for name, part in parts.items()}


def _data(model: Model, count: int, scores: Sequence[Score]) -> dict[str, Any]:
    lexicon, words = model.lexicon, model.words[:count]
    # Spellings that lower case alone does not lead to, with their rows. The commonest wins.
    aliases: dict[str, int] = {}
    for form, row in zip(lexicon.forms, lexicon.form_rows.tolist(), strict=True):
        if row < count:
            aliases.setdefault(form, row)
    aliases = {
        form: row
        for form, row in aliases.items()
        if form != words[row] and (form.islower() or form.lower() != words[row])
    }
    top_words = []
    for block in model.column_blocks():
        top = best(block[:, :count], _TOP_WORDS, above=0)
        top_words += [rows.tolist() for rows in np.split(top.columns, np.searchsorted(top.rows, range(1, len(block))))]
    last = model.history[-1:]
    methods = (name for step in last for name in (step.stage, step.settings.get("method")))
    return {
        "version": gpuvec.__version__,
        "words": words,
        "allWords": len(model),
        "counts": lexicon.counts[:count].tolist(),
        "forms": list(aliases),
        "formRows": list(aliases.values()),
        "tagged": lexicon.tagged,
        "stopWords": lexicon.absent.take(np.flatnonzero(lexicon.absent_reasons == Absence.STOP_WORD)).tolist(),
        "dimensions": model.dimensions,
        "topWords": top_words,
        "signed": bool(model.vectors[:count].min() < 0),
        "meaning": next((_MEANINGS[name] for name in methods if name in _MEANINGS), ""),
        "scores": [[s.set, s.measure, s.describe()[0], f"{s.covered:,} of {s.total:,}"] for s in scores],
        "stages": [
            {
                "name": step.stage,
                "notes": step.notes,
                "settings": [[name, _shown(value)] for name, value in step.settings.items() if value not in (None, [])],
            }
            for step in model.history
        ],
    }


def _shown(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value))
    return f"{value:g}" if isinstance(value, float) else str(value)
