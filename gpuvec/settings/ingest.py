"""How text is read."""

import codecs
from dataclasses import dataclass
from typing import Literal

from gpuvec.errors import InputError
from gpuvec.settings.base import Settings, option

Format = Literal[
    "auto",
    "text",
    "wikiextractor",
    "jsonl",
    "csv",
    "parquet",
    "xlsx",
    "docx",
    "pdf",
    "mail",
    "subtitles",
    "html",
    "xml",
    "mediawiki",
    "ukwac",
    "pukwac",
    "conllu",
    "brown",
]
Lines = Literal["auto", "wrapped", "sentence", "paragraph", "document"]


@dataclass(frozen=True)
class IngestSettings(Settings):
    format: Format = option("auto", "The format of every file; auto decides for each.")
    normalize: Literal["lemma", "stem", "lower", "none"] = option("lemma", "What is counted as one word.")
    language: str | None = option(
        None, "Two-letter code, for lemmas, stems and stop words. Default: judged from the text."
    )
    encoding: str = option("utf-8", "The text encoding of every file.")
    lines: Lines = option("auto", "What a line of plain text is.")
    text_field: str | None = option(None, "The column or JSON key that holds the text.")
    dedupe: bool = option(False, "Keep only the first copy of a repeated sentence.")
    tagger: str | None = option(None, "A spaCy pipeline, such as en_core_web_sm, to tag untagged text with.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.language:
            object.__setattr__(self, "language", self.language.lower().replace("_", "-").partition("-")[0])
        if self.language is not None and not (self.language.isalpha() and len(self.language) in (2, 3)):
            raise InputError(f"--language cannot be {self.language!r}. Give a two-letter code such as en or de.")
        try:
            codecs.lookup(self.encoding)
            "".encode(self.encoding)
        except LookupError as error:
            raise InputError(f"--encoding {self.encoding} is unknown. Try utf-8, latin-1, cp1252 or utf-16.") from error
