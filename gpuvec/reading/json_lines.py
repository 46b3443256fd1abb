"""JSON Lines, and a JSON array of objects. Where the text is wrong, Python's json module says how."""

import io
import itertools
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from gpuvec.errors import InputError
from gpuvec.reading import json_objects
from gpuvec.reading.blocks import Block, Parser
from gpuvec.reading.files import open_text
from gpuvec.reading.records import Records, TextField, choose_text
from gpuvec.reading.runs import Run
from gpuvec.tokens.interning import Interner
from gpuvec.tokens.strings import Strings


@dataclass
class JsonLines(Parser):
    def __post_init__(self) -> None:
        self._is_array = self.reading.sample.lstrip().startswith("[")
        self.can_be_entered = not self._is_array
        self._text = TextField("", "paragraph")

    def filtered(self, content: IO[bytes]) -> IO[bytes]:
        return io.BufferedReader(_Items(content, self)) if self._is_array else content

    def learn(self, first: Callable[[], Block]) -> None:
        if sample := self._records(first()).sample():
            self._text = choose_text(sample, self.reading.settings, self.reading.file.path)
            self.reading.facts["text field", self._text.name] += 1

    def parse(self, block: Block) -> Run:
        return self._records(block).run(self._text, self.reading.number, self.reading.file.path, "line")

    def _records(self, block: Block) -> Records:
        wrong, cells, firsts, lines = json_objects.split(block.data, block.size, block.line)
        if wrong:
            raise self.fault(wrong)
        key_begins, key_ends, begins, ends = cells
        names = Interner(64)
        keys = names.add(block.data, key_begins, key_ends)
        return Records(block.data, begins, ends, keys, Strings(names.strings()).tolist(), firsts, lines)

    def fault(self, line: int) -> InputError:
        with open_text(self.reading.file, self.reading.settings.encoding) as stream:
            text = stream.read() if self._is_array else next(itertools.islice(stream, line - 1, None))
        try:
            value = json.loads(text)
            if not isinstance(value, dict):
                return self.reading.error(line, 'a record must be an object, such as {"text": "..."}.')
            cause = "nested too deeply"
        except RecursionError:
            cause = "nested too deeply"
        except json.JSONDecodeError as error:
            cause, line = error.msg, error.lineno if self._is_array else line
        return self.reading.error(line, f"this is not JSON ({cause}). Give one object a line.")


class _Items(io.RawIOBase):
    """An array's items, one a line."""

    def __init__(self, content: IO[bytes], parser: JsonLines) -> None:
        self._content, self._parser, self._state = content, parser, np.zeros(4, np.int64)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._content.readinto(buffer)  # type: ignore[attr-defined]
        json_objects.array_to_lines(np.frombuffer(buffer, np.uint8, count), self._state)
        if not count and self._state.tolist() != [0, 0, 0, 1]:
            raise self._parser.fault(1)
        return count
