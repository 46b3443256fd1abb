"""The group comparisons and trends that a page shows, less what the builder did not choose to share."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from gpuvec.artifacts import privacy, tables
from gpuvec.artifacts.storage import Step
from gpuvec.errors import InputError

_OF_STUDY = "kind", "by", "tested", "verdict"
_OF_WORD = "word", "distance", "low", "high", "p", "q", "significant", "dimensions", "uses"
_OWN = {"groups": ("groups", ["nearest"]), "trend": ("periods", ["periods", "turn"])}
# A sentence that names an option is for the builder.
_ADVICE = re.compile(r"(?<=\.) [^.]* --\w[^.]*\.")


def included(results: Any, sentences: bool) -> list[dict[str, Any]]:
    """`results` are one or several of: a result of `compare_groups` or `trend`, its JSON, or a file of that."""
    return [_shown(result, sentences) for result in (results if isinstance(results, list | tuple) else [results])]


def _shown(result: Any, sentences: bool) -> dict[str, Any]:
    is_file = isinstance(result, str | os.PathLike)
    try:
        study = json.loads(tables.read_text(result)) if is_file else result
        study = study if isinstance(study, Mapping) else study.as_json()
        parts, own = _OWN[study["kind"]]
        if study["by"].lower() == "file" and not sentences:
            raise InputError("This comparison's groups are file names, which a page holds only with --sentences.")
        words = [{name: word[name] for name in (*_OF_WORD, *own)} for word in study["words"]]
        for shown, word in zip(words, study["words"], strict=True):
            if sentences and "sentences" in word:
                shown["sentences"] = {
                    group: [{"text": quote["text"], "citation": quote["citation"]} for quote in quotes]
                    for group, quotes in word["sentences"].items()
                }
        (step,) = privacy.scrubbed((Step(study["kind"], {}, study["notes"]),))
        notes = [_ADVICE.sub("", note) for note in step.notes]
        return {name: study[name] for name in (*_OF_STUDY, parts)} | {"words": words, "notes": notes}
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{result if is_file else f'A {type(result).__name__}'} is not a comparison of groups or a trend. Save "
            "what `gpuvec compare --by FIELD --json` or `gpuvec trend --json` prints."
        ) from error
