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

from gpuvec.artifacts.checks import check_type, listed, whole_number
from gpuvec.artifacts.output import PathLike, replacing
from gpuvec.errors import InputError
from gpuvec.evaluation.scores import Score
from gpuvec.model.model import Model
from gpuvec.report.contents import contents
from gpuvec.report.included import included

#: The bytes of vectors in a page. Unless told otherwise, a larger model keeps only its commonest words.
USUAL_BYTES = 32 << 20
#: A browser's strings end at 512 MiB, and base64 adds a third.
MOST_BYTES = 360 << 20

_BLOCK_CELLS = 1 << 20
_SCRIPTS = ["page_model", "page_lookup", "page_views", "page_plots", "page_studies", "page_senses", "page"]


def write_report(
    model: Model,
    path: PathLike,
    title: str = "Word vectors",
    scores: Sequence[Score] = (),
    words: int | None = None,
    *,
    about: str = "",
    include: Any = (),
    sentences: bool = False,
    notes: bool = False,
) -> int:
    """Write the page, and return how many words it holds: the commonest `words`, or as many as open quickly.

    `about` tells the reader what the text is. `include` has results of `compare_groups`, `trend` and `senses`, or files
    of their JSON; `sentences` keeps their quotations. `notes` adds what each stage of the build remarked.
    """
    check_type(model, Model, "The model", "a Model, as gpuvec.load returns")
    check_type(title, str, "`title`", "a str")
    check_type(about, str, "`about`", "a str")
    for score in (scores := listed(scores, "`scores`", "what gpuvec.evaluate returns")):
        check_type(score, Score, "A score", "what gpuvec.evaluate returns")
    words = None if words is None else whole_number(words, "--words", 1)
    studies = included(include, sentences, model.lexicon)
    arrays = _quantised(model.vectors[:words], MOST_BYTES if words else USUAL_BYTES)
    count = len(arrays["steps"])
    if words and count < min(words, len(model)):
        raise InputError(f"A browser can open a page of {count:,} of this model's words. Lower --words.")
    arrays["inverse-norms"] = model.inverse_norms[:count].astype("<f4")
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    data = contents(model, count, about, scores, notes) | {"studies": studies}
    page = Template(_asset("page.html")).substitute(
        title=html.escape(title),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no < in the data, no word can close the element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
    before, after = page.split("<!--arrays-->")
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write(before.encode())
        for name, array in arrays.items():
            file.write(f'<script type="application/octet-stream" id="{name}">'.encode())
            file.writelines([base64.b64encode(array.data), b"</script>\n"])
        file.write(after.encode())
    return count


def _asset(name: str) -> str:
    return resources.files("gpuvec.report").joinpath(name).read_text("utf-8")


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
