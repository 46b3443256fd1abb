"""Benchmark sets and their files: scored pairs, analogy questions, and folders of word categories."""

import collections
import dataclasses
import re
from pathlib import Path
from typing import Generic, Literal, Self, TypeVar

from gpuvec.artifacts import tables
from gpuvec.artifacts.checks import as_path
from gpuvec.artifacts.output import PathLike
from gpuvec.artifacts.tables import Row, number
from gpuvec.errors import InputError
from gpuvec.runtime.optional import require_gensim

Split = Literal["all", "dev", "test"]
Item = TypeVar("Item")

# The sets that come with gensim.
SHIPPED = {"simlex999": "simlex999.txt", "wordsim353": "wordsim353.tsv", "analogies": "questions-words.txt"}

_WORD_HEADING = re.compile(r"(word|term|w)[ _-]?[1-4a-d]|[a-d]", re.IGNORECASE)
# The words of a heading: those that name the score, its average over the raters, and any other statistic of it.
_HEADING_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SCORE = re.compile(r"scores?|sim(ilarity|lex)?|lex|ratings?|rel(ated(ness)?)?|human|judge?ments?")
_AVERAGE = re.compile(r"mean|average|avg|gold")
_STATISTIC = re.compile(
    r"st?d|std?dev|dev(iation)?|sigma|var(iance)?|se|sem|(std)?err(or)?|spread|range|iqr|ci|conf(idence)?|"
    r"min(imum)?|max(imum)?|low(er|est)?|high(er|est)?|upper|n|num(ber)?|count|raters|agreement|rank|id|assoc"
)
_JOINED = re.compile(r"(sd|std|mean|avg|sim|human|gold)(?=score|rating|sim|assoc)")
_NO_VALUE = re.compile(r"n/?a|n\.a\.|nan|null|none|inf|missing|unknown|tbd|todo|x+|#.*|\W*|[-+.,]?\d.*", re.IGNORECASE)
_SAMPLE = 200


@dataclasses.dataclass(frozen=True)
class _Set(Generic[Item]):
    name: str
    items: list[Item] = dataclasses.field(repr=False)

    def half(self, split: Split) -> Self:
        """`dev` is the even-numbered items, counting from 0, and `test` the odd."""
        if split not in ("all", "dev", "test"):
            raise InputError(f"--split cannot be {split!r}. Give all, dev or test.")
        if split == "all":
            return self
        return dataclasses.replace(self, name=f"{self.name} ({split})", items=self.items[split == "test" :: 2])


class Pairs(_Set[tuple[str, str, float]]):
    """Items are (word, word, human score)."""


class Questions(_Set[tuple[str, ...]]):
    """Items are (a, b, c, d): a is to b as c is to d."""


class Categories(_Set[tuple[str, list[str]]]):
    """Items are (name, words)."""


BenchmarkSet = Pairs | Questions | Categories


def read_set(source: PathLike, split: Split = "all") -> BenchmarkSet:
    """A file of pairs or questions, a folder with a word list for each category, or a name in SHIPPED."""
    path = as_path(source)
    name = path.resolve().name if path.is_dir() else path.name
    if not path.exists():
        if str(source) not in SHIPPED:
            raise InputError(f"{path} does not exist. Give a file, a folder, or one of {', '.join(SHIPPED)}.")
        path = gensim_data() / SHIPPED[name]
    return (Categories(name, _categories(path)) if path.is_dir() else _read_file(path, name)).half(split)


def gensim_data() -> Path:
    return require_gensim("A set that is given by name, or by default,", "Or give a set's file.") / "test" / "test_data"


def _categories(folder: Path) -> list[tuple[str, list[str]]]:
    files = [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in ("", ".txt", ".csv", ".tsv")
        and file.is_file()
        and not file.name.lower().startswith((".", "readme", "licen"))
    ]
    if not files:
        raise InputError(f"{folder} holds no categories. Put one word list in it for each, as a .txt file.")
    return [(file.stem, tables.read_words(file)) for file in files]


def _read_file(path: Path, name: str) -> Pairs | Questions:
    rows = tables.read_rows(path)
    if 2 * sum(len(row.cells) < 3 for row in rows) > len(rows):
        rows = [row.split_at_spaces() for row in rows]
    wide = [row.cells for row in rows[: 10 * _SAMPLE] if len(row.cells) > 2][-_SAMPLE:]
    # A column is numeric if most of what it holds is numbers.
    votes: dict[int, int] = collections.defaultdict(int)
    for cells in wide:
        for column, cell in enumerate(cells):
            votes[column] += bool(cell) * (-1 if number(cell) is None else 1)
    numeric = [column for column, vote in votes.items() if vote > 0]
    textual = [column for column, vote in votes.items() if vote < 0]
    if numeric and len(textual) > 1:
        return Pairs(name, _pairs(path, rows, textual, numeric))
    are_questions = 2 * sum(len(cells) == 4 for cells in wide) > len(wide) and not numeric
    if are_questions and (questions := _questions(path, rows)):
        return Questions(name, questions)
    raise InputError(
        f"{path} is not a benchmark set. Each line needs two words and a score, or the four words of an analogy. "
        "For categories, give their folder."
    )


def _pairs(path: Path, rows: list[Row], textual: list[int], numeric: list[int]) -> list[tuple[str, str, float]]:
    # Numbers before the words are usually row numbers.
    candidates = [column for column in numeric if column > textual[1]] or numeric[::-1]
    header, body = _header_and_body(rows, textual[:2], candidates[0])
    named = [column for column in textual if column < len(header) and _WORD_HEADING.fullmatch(header[column])]
    first, second = (sorted(named, key=header.__getitem__) if len(named) > 1 else textual)[:2]
    scored = _score_column(path, header, numeric, candidates)
    pairs = []
    for row in body:
        if row.cells == header:
            continue
        row = row if len(row.cells) > 2 else row.split_at_spaces()
        words, score = (_cell(row, first), _cell(row, second)), number(_cell(row, scored))
        if score is None or not all(words):
            raise _bad_row(path, row, "two words and a score")
        if row.separator == "," and _splits_a_decimal(row, scored, header):
            raise InputError(
                f"{path}, line {row.line}: {','.join(row.cells[scored : scored + 2])} may be one score or two cells. "
                "Use decimal points, or semicolons between cells, or give each column a heading."
            )
        pairs.append((*words, score))
    return pairs


def _score_column(path: Path, header: list[str], numeric: list[int], candidates: list[int]) -> int:
    """The one column whose heading best names a score. If none does, the `candidates` must leave no choice."""
    ranks = {column: _heading_rank(header[column]) for column in numeric if column < len(header)}
    ranks = {column: rank for column, rank in ranks.items() if rank > 0 or column in candidates}
    if not ranks:
        return candidates[0]
    best = [column for column, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1 or ranks[best[0]] < 0:
        found = "several columns" if len(ranks) > 1 else "no score among its columns"
        names = ", ".join(header[column] for column in ranks)
        raise InputError(f"{path} has {found} of numbers ({names}). Name the right one `score`.")
    return best[0]


def _heading_rank(heading: str) -> int:
    """How well a heading names the score. From worst to best: sd_score, x, model_score, rating_1, mean_score, score."""
    if heading.lower() == "score":
        return 5
    words = _JOINED.sub(r"\1 ", " ".join(_HEADING_WORD.findall(heading)).lower()).split()
    if any(map(_STATISTIC.fullmatch, words)):
        return -1
    fitting = [bool(_SCORE.fullmatch(word) or _AVERAGE.fullmatch(word)) for word in words]
    if not any(fitting):
        return 0
    return (3 if all(fitting) else 1) + any(map(_AVERAGE.fullmatch, words))


def _header_and_body(rows: list[Row], words: list[int], scored: int) -> tuple[list[str], list[Row]]:
    """Above the first score may stand titles and one header. A pair whose score is missing is neither."""
    start = next(index for index, row in enumerate(rows) if number(_cell(row, scored)) is not None)
    listed = {_cell(row, column) for row in rows[start:] for column in words}
    for index, row in enumerate(rows[:start]):
        # Split at spaces, a title or "Word 1 Word 2 Score" has cells too, but they do not line up.
        if len(row.cells) == len(rows[start].cells) if row.separator == " " else len(row.cells) > max(*words, scored):
            is_pair = _NO_VALUE.fullmatch(_cell(row, scored)) or listed.issuperset(_cell(row, at) for at in words)
            if is_pair and not _heads_word_columns(row, words) and _heading_rank(_cell(row, scored)) <= 0:
                return [], rows[index:]
            if row.separator != " " or index == start - 1:
                return row.cells, rows[index + 1 :]
    while start and _lacks_last_cell(rows[start - 1], rows[start], words, scored):
        start -= 1
    return [], rows[start:]


def _heads_word_columns(row: Row, words: list[int]) -> bool:
    """Whether the row has headings such as word1 in these columns. Single letters may as well be words."""
    return all(len(_cell(row, column)) > 1 and _WORD_HEADING.fullmatch(_cell(row, column)) for column in words)


def _lacks_last_cell(row: Row, below: Row, words: list[int], last: int) -> bool:
    """Whether the row above the first whole item is an item that lacks its last cell, and not a title."""
    cells = [_cell(row, column) for column in words]
    is_title = below.line > row.line + 1 or row.cells[-1].endswith(":") or row.cells[0].endswith(":")
    holds_words = all(cell and number(cell) is None for cell in cells) and not _heads_word_columns(row, words)
    return len(row.cells) <= last and holds_words and not is_title


def _splits_a_decimal(row: Row, scored: int, header: list[str]) -> bool:
    unheaded = len(row.cells) > len(header)
    return unheaded and row.cells[scored].lstrip("-").isdigit() and _cell(row, scored + 1).isdigit()


def _questions(path: Path, rows: list[Row]) -> list[tuple[str, ...]]:
    """Lines that start with a colon name a section. A title may stand above the first."""
    questions, started = [], False
    for row, below in zip(rows, [*rows[1:], rows[-1]], strict=True):
        if (
            row.cells[0].startswith(":")
            or all(map(_WORD_HEADING.fullmatch, row.cells))
            or _heads_word_columns(row, [0, 1])
        ):
            started = True
        elif len(row.cells) == 4:
            started = True
            questions.append(tuple(row.cells))
        elif started or (len(below.cells) == 4 and _lacks_last_cell(row, below, [0, 1, 2], 3)):
            raise _bad_row(path, row, "four words")
    return questions


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _bad_row(path: Path, row: Row, wanted: str) -> InputError:
    found = " | ".join(row.cells)[:80]
    return InputError(f"{path}, line {row.line}: expected {wanted}, and found {found!r}. Correct or remove the line.")
