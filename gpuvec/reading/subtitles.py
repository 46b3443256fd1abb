"""The words of subtitles in SubRip (.srt), WebVTT (.vtt) and SubViewer (.sbv), without their numbers and times."""

import itertools
import re
from collections.abc import Iterator
from typing import IO

from gpuvec.reading.files import Reading
from gpuvec.reading.text_batches import Piece

_TIME = r"(?:\d+:)?\d\d?:\d\d[.,]\d+"
_TIMES = rf"{_TIME}(?: *--> *|,){_TIME}"
OPENING = re.compile(rf"WEBVTT\b|(?:\d+ *\n)?{_TIMES}")
# A cue's times follow its number, or in WebVTT any name that starts a block.
_CUE_START = re.compile(rf"(?:^\d+ *\n|(?<=\n\n).+\n)?^ *{_TIMES}.*", re.MULTILINE)
_OTHER_BLOCK = re.compile(r"(?:\A\s*WEBVTT|(?<=\n\n)(?:NOTE|STYLE|REGION))\b.*(?:\n(?!.*-->).+)*")
_STYLE = re.compile(r"</?(?:[cv]|lang|font|[biu])\b[^<>\n]*>|<[\d:.]+>|\{\\[^{}\n]*\}")


def read_subtitles(stream: IO[str], reading: Reading) -> Iterator[Piece]:
    """As wrapped prose, since a sentence may run over several cues."""
    text = stream.read()
    if text.lstrip().startswith("WEBVTT"):
        text = _OTHER_BLOCK.sub("", text)
    lines = filter(None, map(str.strip, _STYLE.sub("", _CUE_START.sub("", text)).split("\n")))
    # Captions that scroll show each line again above the next.
    yield Piece("\n".join(line for line, _ in itertools.groupby(lines)))
