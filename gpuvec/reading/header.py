"""Finding the header among the first rows of a CSV file or a sheet."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gpuvec.errors import InputError
from gpuvec.reading.text_field import TEXT_NAMES

# The most words that a column's name has.
LONGEST_NAME = 5
_NUMBER = re.compile(r"[-+]?\d[\d.,:/T Z+-]*")


class Row(NamedTuple):
    """`number` is its line in a file, or its row in a sheet."""

    number: int
    cells: list[str]


def find_header(
    rows: Sequence[Row], width: int, text_field: str | None, error: Callable[[int, str], InputError]
) -> tuple[list[str], int]:
    """The names of the columns, and the index of the first of `rows` that is data. No row is blank.

    Most rows have `width` cells. `error` makes a message from a row's number and the problem.
    """
    wide = [index for index, row in enumerate(rows) if len(row.cells) >= width]
    index = next((index for index in wide if not _is_title(rows[index].cells, rows[index + 1 : index + 10])), None)
    if index is None:
        return [], len(rows)
    number, cells = rows[index].number, [cell.strip() for cell in rows[index].cells]
    numbered = [f"column {place}" for place in range(1, len(cells) + 1)]
    names = [name or default for name, default in zip(cells, numbered, strict=True)]
    wanted = (text_field or "").strip().lower()
    is_named = wanted in map(str.lower, names)
    if wanted in numbered and not is_named:
        return numbered, wide[0]
    body = [[cell.strip() for cell in row.cells] for row in rows[index + 1 :] if len(row.cells) >= len(names)]
    if not is_named and (any(len(name.split()) > LONGEST_NAME for name in cells) or _looks_like_data(names, body)):
        longest = max(numbered, key=lambda name: len(cells[numbered.index(name)].split()))
        raise error(
            number,
            f'this looks like data, not column names. Add a header row, or give --text-field "{longest}" to read a '
            "table that has none. If it is the header, give the text's column by its name. If the file is no table, "
            "give --format text.",
        )
    if len(set(names)) < len(names):
        raise error(number, f"two columns are named {Counter(names).most_common(1)[0][0]!r}. Rename one.")
    return names, index + 1


def _is_title(cells: list[str], below: Sequence[Row]) -> bool:
    """Whether a row fills too few cells to be the header. pandas leaves the name of its index empty."""
    filled = count_filled(cells)
    if filled < 2:
        return not (len(cells) <= 2 and cells[-1].strip())
    return bool(below) and 2 * filled <= count_filled(below[0].cells) and not cells[-1].strip()


def count_filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _looks_like_data(header: list[str], body: list[list[str]]) -> bool:
    """Whether the first row is more like the rows below it than like names for them."""
    if header == list(map(str, range(len(header)))) or any(name.lower() in TEXT_NAMES for name in header):
        return False  # The first is how pandas writes columns that have no names.
    # A header can come again in files that were joined.
    body = [row for row in body if row[: len(header)] != header]
    columns = [(name, [row[place] for row in body if row[place]]) for place, name in enumerate(header)]
    named = [(name, values) for name, values in columns if not name.startswith("column ")]
    if any(values and all(map(_NUMBER.fullmatch, values)) and not _NUMBER.fullmatch(name) for name, values in named):
        return False
    return any(
        name in values or _has_their_shape(name, values) or _is_prose_like(name, values) for name, values in named
    )


def _most(matches: list[bool]) -> bool:
    return 2 * sum(matches) > len(matches)


def _has_their_shape(name: str, values: list[str]) -> bool:
    """As user17 has above user3 and user250."""

    def shape(value: str) -> str:
        return "0" if _NUMBER.fullmatch(value) else re.sub(r"\d+", "0", value)

    return "0" in shape(name) and _most([shape(value) == shape(name) for value in values])


def _is_prose_like(name: str, values: list[str]) -> bool:
    """Whether a heading of several words stands above prose that it could be a piece of."""
    words, lengths = name.lower().split(), [len(value.split()) for value in values]
    if len(words) < 2 or set(words) & set(TEXT_NAMES):
        return False
    is_prose = _most([length >= 3 for length in lengths]) or not values
    return is_prose and (len(words) > 2 or _most([length <= 6 for length in lengths]))
