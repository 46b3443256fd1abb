"""The findings that a page shows, as plain data for page_studies.js.

Only figures and names are taken over, and the page writes its own sentences: a result's notes are for whoever ran it,
and can hold what is private. A group or a period is named once, and is referred to by its place.
"""

import collections
import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath
from typing import Any

from gpuvec.artifacts import tables
from gpuvec.artifacts.privacy import is_identifier, is_private_label
from gpuvec.errors import InputError
from gpuvec.report.wording import conditions_in_words, in_prose
from gpuvec.settings.conditions import parse_conditions, range_title, split_format
from gpuvec.words.lexicon import Lexicon

Data = Mapping[str, Any]

_FIGURES = "word", "distance", "low", "high", "p", "q", "significant"
# A word that the page's model lacks is named only if it has this many uses, or the model's minimum count.
_FEWEST_USES = 5
_NAMED_GROUPS, _CITED_FIELDS, _CITED_LETTERS = 3, 4, 60
_ID_FIELD = re.compile(r"(^|[\W_])(?i:id|uuid|key|index|unnamed)($|[\W_])|[a-z]I[dD]$|^$")


def included(results: Any, sentences: bool, lexicon: Lexicon) -> list[dict[str, Any]]:
    """`results` are one or several of: a result of `compare_groups`, `trend` or `senses`, its JSON, or its file."""
    sharing = _Sharing(lexicon, sentences)
    studies = [sharing.study(result) for result in (results if isinstance(results, list | tuple) else [results])]
    seen: collections.Counter[str] = collections.Counter()
    for study in studies:
        seen[study["title"]] += 1
        study["title"] += f" ({seen[study['title']]})" if seen[study["title"]] > 1 else ""
    return studies


class _Sharing:
    """Takes from results what a page with this `lexicon` may hold."""

    def __init__(self, lexicon: Lexicon, sentences: bool) -> None:
        self._lexicon, self._sentences = lexicon, sentences

    def study(self, result: Any) -> dict[str, Any]:
        is_file = isinstance(result, str | os.PathLike)
        try:
            study = json.loads(tables.read_text(result)) if is_file else result
            study = study if isinstance(study, Mapping) else study.as_json()
            return {"groups": self._comparison, "trend": self._trend, "senses": self._senses}[study["kind"]](study)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{result if is_file else f'A {type(result).__name__}'} is not a comparison of groups, a trend or a "
                "word's senses. Save what `gpuvec compare --by FIELD`, `trend` or `senses` prints with --json."
            ) from error

    def _comparison(self, study: Data) -> dict[str, Any]:
        names, titles = [group["name"] for group in study["groups"]], self._titles(study["by"], study["groups"])

        def word(found: Data) -> dict[str, Any]:
            dimensions = [
                {key: row[key] for key in ("name", "label", "difference", "low", "high")}
                | {"groups": list(map(names.index, row["groups"]))}
                for row in found["dimensions"]
            ]
            return {
                "uses": [found["uses"][name] for name in names],
                "dimensions": dimensions,
                "nearer": [self._nearer(found.get("nearer", {}).get(name, [])) for name in names],
                "senses": [self._shift(shift, map(names.index, shift["sides"])) for shift in found.get("senses", [])],
                "nearest": [list(filter(self._may_name, found["nearest"].get(name, []))) for name in names],
                "sentences": [self._quotes(found["sentences"].get(name, [])) for name in names],
            }

        by = split_format(study["by"])[0]
        compared = in_prose(titles) if len(titles) <= _NAMED_GROUPS else f"{len(titles)} groups"
        shown = self._tested(study, f"Compared by {by} ({compared})", map(word, study["words"]))
        parts = [
            {"title": title, "documents": group["documents"], "units": group["units"]}
            for title, group in zip(titles, study["groups"], strict=True)
        ]
        units = study.get("units") or sum(part["units"] for part in parts)
        return shown | {"parts": parts, "units": units, "ends": study.get("ends")}

    def _trend(self, study: Data) -> dict[str, Any]:
        def word(found: Data) -> dict[str, Any]:
            lines = ("name", "label", "change", "values", "low", "high")
            return {
                "uses": found["uses"],
                "dimensions": [{key: line[key] for key in lines} for line in found["dimensions"]],
                "senses": [self._shift(shift, range(2)) for shift in found.get("senses", [])],
                "turn": found["turn"],
                "turnAt": found.get("turn_at"),
                "nearer": [self._nearer(found.get(side, [])) for side in ("away", "towards")],
            }

        periods = study["periods"]
        first, last = periods[0]["label"].split("..")[0], periods[-1]["label"].split("..")[-1]
        title = f"Change by {split_format(study['by'])[0]}, {range_title(f'{first}..{last}')}"
        parts = [
            {"title": range_title(period["label"]), "documents": period["documents"], "middle": period["middle"]}
            for period in periods
        ]
        shown = self._tested(study, title, map(word, study["words"]))
        return shown | {"parts": parts, "dates": study["dates"], "overTime": True}

    def _senses(self, study: Data) -> dict[str, Any]:
        if not self._may_name(word := study["word"], study["uses"]):
            raise InputError(f"{word!r} is too rare or too personal for a page. Leave its senses out of --include.")
        senses = [
            {key: sense[key] for key in ("share", "uses", "shares", "low", "high")}
            | {
                "label": self._sense_label(sense),
                "nearest": list(filter(self._may_name, sense["nearest"])),
                "sentences": self._quotes(sense["sentences"]),
            }
            for sense in study["senses"]
        ]
        parts = [
            {"title": title, "documents": part["documents"], "uses": part["uses"], "middle": part.get("middle")}
            for title, part in zip(self._titles(study["by"], study["parts"]), study["parts"], strict=True)
        ]
        title = f"The senses of “{word}”" + (f", by {study['by']}" if study["by"] else "")
        layout = {"parts": parts, "dates": study["dates"], "overTime": any("middle" in one for one in study["parts"])}
        return self._design(study, title) | layout | {"word": word, "uses": study["uses"], "senses": senses}

    def _sense_label(self, sense: Data) -> str:
        return ", ".join(filter(self._may_name, sense["label"].split(", ")))

    def _shift(self, shift: Data, sides: Iterable[int]) -> dict[str, Any]:
        return {"label": self._sense_label(shift), "sides": list(sides), "shares": shift["shares"]}

    def _tested(self, study: Data, title: str, details: Iterable[dict[str, Any]]) -> dict[str, Any]:
        """What a comparison and a trend have in common. `details` are each word's own."""
        words = [
            {key: found[key] for key in _FIGURES} | own
            for found, own in zip(study["words"], details, strict=True)
            if self._may_name(found["word"], sum(own["uses"]))
        ]
        exclusive = [one for one in study.get("exclusive", []) if self._may_name(one["word"], one["uses"])]
        groups, untested = study.get("groups", []), sum(found["p"] is None for found in study["words"])
        titles = dict(zip((one.get("title") for one in groups), self._titles(study["by"], groups), strict=True))
        design = self._design(study, title)
        design["title"] += ", searching all common words" if study["search"] else ""
        return design | {
            "search": study["search"],
            "tested": study["tested"] - untested,
            "untested": untested,
            "found": len(study["found"]),
            "fdr": study.get("fdr"),
            "words": words,
            "unnamed": len(study["words"]) - len(words),
            "exclusive": [[one["word"], titles.get(one["group"], one["group"]), one["elsewhere"]] for one in exclusive],
        }

    def _design(self, study: Data, title: str) -> dict[str, Any]:
        """What every kind of finding has: its title, and what counted as one unit."""
        held = [split_format(name)[0] for name in study.get("control", [])]
        title += f", with {in_prose(held)} held fixed" if held else ""
        # Named groups already say which values of their field were taken.
        where = [
            text for text in study.get("where", []) if not ("groups" in study and _picks_values(text, study["by"]))
        ]
        title += f", where {conditions_in_words(where)}" if where else ""
        return {
            "kind": study["kind"],
            "title": title,
            "by": study["by"] and split_format(study["by"])[0],
            "clusters": study.get("clusters") or list(filter(None, [study.get("cluster")])),
            "blocks": study.get("blocks"),
            "units": study.get("units"),
            "hasCopies": bool(study.get("copied") or study.get("copies")),
        }

    def _titles(self, by: str, groups: list[Data]) -> list[str]:
        """Groups are numbered if any is named by a path, an address or a long number."""
        if not self._sentences and any(is_private_label(by, group["name"]) for group in groups):
            return [f"group {number}" for number in range(1, len(groups) + 1)]
        return [group.get("title") or range_title(group["name"]) for group in groups]

    def _may_name(self, word: str, uses: int | None = None) -> bool:
        """With no `uses`, the word is from the vocabulary of the study's own model."""
        is_common = uses is None or uses >= max(self._lexicon.least, _FEWEST_USES)
        return word in self._lexicon.rows or (is_common and not is_identifier(word))

    def _nearer(self, words: list[Data]) -> list[dict[str, Any]]:
        kept = ("word", "difference", "low", "high")
        return [{key: one[key] for key in kept} for one in words if self._may_name(one["word"])]

    def _quotes(self, quotes: list[Data]) -> list[dict[str, str]]:
        return [{"text": one["text"], "citation": _citation(one)} for one in quotes] if self._sentences else []


def _picks_values(text: str, by: str) -> bool:
    return all(one.operator in ("=", "!=") and one.field.lower() == by.lower() for one in parse_conditions([text]))


def _citation(quote: Data) -> str:
    """The document's short fields, less its identifiers, or else its place. A bare number needs its field's name."""
    cited = [
        value if re.search(r"[^\W\d]|^\d{4}\b", value) else f"{name} {value}"
        for name, value in quote["fields"].items()
        if 0 < len(value) <= _CITED_LETTERS and not _ID_FIELD.search(name) and not is_private_label(name, value)
    ]
    return ", ".join(cited[:_CITED_FIELDS] or filter(None, [PureWindowsPath(quote["file"]).name, quote["document"]]))
