"""The kernels that read bytes, against Python's own csv, json and codecs, on random and damaged input."""

import csv
import io
import json
import random

import numpy as np

from gpuvec.reading import csv_rows, json_objects, searching
from gpuvec.reading.records import NESTED, NULL
from gpuvec.tokens.interning import padded

ROUNDS = 6000


def buffer(content):
    return padded(np.frombuffer(content, np.uint8)), len(content)


def test_utf8_and_line_ends_are_judged_as_python_judges_them():
    draw = random.Random(0)
    parts = [b"a" * 61, b"\r", b"\n", b"\r\n", *(c.encode() for c in "aé€\ud7ff😀\U0010ffff")]
    odd = [0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1, 0xC2, 0xE0, 0xED, 0xF0, 0xF4, 0xF5, 0xFF]
    verdicts = set()
    for _ in range(ROUNDS):
        content = bytearray().join(draw.choices(parts, k=draw.randrange(9)))
        for place in draw.choices(range(len(content)), k=draw.randrange(3)) if content else ():
            content[place] = draw.choice(odd)
        data, size = buffer(content)
        data[size : size + 3] = draw.choice([0x80, 0x0A])  # What follows a block is not its own.
        is_valid = content.decode(errors="ignore").encode() == content
        assert searching.is_utf8(data, size) == is_valid, content
        verdicts.add(is_valid)
        unified = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        assert searching.count_lines(data, 0, size) == unified.count(b"\n")
        assert data[: searching.unify_line_ends(data, size)].tobytes() == unified
    assert verdicts == {True, False}


def python_rows(text, delimiter):
    """The line and the fields of each row that is not blank, and the line of any fault."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")
    rows, line = [], 1
    try:
        for row in reader:
            rows.append((line, row))
            line = reader.line_num + 1
    except csv.Error:
        return rows, line
    return rows, None


def test_csv_rows_and_faults_are_those_of_the_csv_module():
    draw, faults = random.Random(1), 0
    for _ in range(ROUNDS):
        delimiter = draw.choice(",\t;")
        parts = ["a", "é", "long " * 14, " ", "\xa0", '"', '""', '"x"', f'"\n{delimiter}"', "\n", *delimiter * 4, "\n"]
        text = "".join(draw.choices(parts, k=draw.randrange(14)))
        rows, wrong = python_rows(text, delimiter)
        data, size = buffer(text.encode())
        is_inside, first = csv_rows.follow_quotes(data, 0, size, ord(delimiter), False)
        fault, begins, ends, firsts, lines = csv_rows.split(data, size, 1, ord(delimiter), 0)
        cells = [data[begin:end].tobytes().decode() for begin, end in zip(begins, ends, strict=True)]
        found = [(lines[row], cells[firsts[row] : firsts[row + 1]]) for row in range(len(firsts) - 1)]
        assert found == [(line, row) for line, row in rows if any(map(str.strip, row))], text
        assert (lines[-1] if fault else None) == wrong, text
        faults += bool(fault)
        if fault != csv_rows.UNDOUBLED:
            assert is_inside == (fault == csv_rows.UNCLOSED), text
        if len(rows) > 1:
            assert text.encode()[:first].count(b"\n") == rows[1][0] - 1, text
    assert 0.1 < faults / ROUNDS < 0.9


def random_value(draw, depth):
    kind = draw.randrange(5 if depth < 3 else 3)
    if kind == 0:
        return draw.choice([None, True, False, 0, -12, 10**25, 1.5, -0.25, 1e-9, 2.0, float("nan"), -float("inf")])
    if kind < 3:
        return "".join(
            draw.choices(["a", "é", "€", "😀", '"', "\\", "\n", "/", ":", "{", "long " * 14], k=draw.randrange(5))
        )
    values = [random_value(draw, depth + 1) for _ in range(draw.randrange(4))]
    return values if kind == 3 else {draw.choice(["a", "é", '"', ""]): value for value in values}


def as_cell(value):
    if isinstance(value, list | dict):
        return NESTED
    if value is None or value != value:
        return NULL
    return value.replace("\0", " ").encode(errors="replace").decode() if isinstance(value, str) else value


def test_json_members_and_faults_are_those_of_the_json_module():
    draw, faults = random.Random(2), 0
    damage = [*'{}[]",:\\ \t0-+.eE\x01u', "", "\\u0000", "\\ud83d", "\\u00e", "null", '"a":1,']
    for _ in range(2 * ROUNDS):
        record = {key: random_value(draw, 0) for key in draw.sample(["a", "b", "é\n", ""], draw.randrange(4))}
        text = json.dumps(
            record, ensure_ascii=draw.random() < 0.5, separators=draw.choice([(",", ":"), (" , ", " : ")])
        )
        for _ in range(draw.randrange(3)):
            at = draw.randrange(len(text) + 1)
            text = text[:at] + draw.choice(damage) + text[at + draw.randrange(2) :]
        data, size = buffer(f"\n{text}{draw.choice(['', chr(10)])}".encode())
        wrong, cells, _, lines = json_objects.split(data, size, 7)
        try:
            expected = json.loads(text)
        except ValueError:
            expected = None
        if not isinstance(expected, dict):
            assert wrong == (8 if text.strip() else 0), text
            faults += 1
            continue
        assert (wrong, lines.tolist()) == (0, [8]), text
        found = {data[a:b].tobytes().decode(): data[c:d].tobytes().decode() if d >= 0 else d for a, b, c, d in cells.T}
        expected = {as_cell(key): value for key, value in expected.items()}
        assert list(found) == list(expected), text
        for key, value in expected.items():
            is_scalar = isinstance(found[key], str) and not isinstance(value, str)
            assert (json.loads(found[key]) if is_scalar else found[key]) == as_cell(value), text
    assert 0.3 < faults / (2 * ROUNDS) < 0.7


def test_an_array_becomes_its_items_wherever_its_reads_end():
    draw = random.Random(3)
    for _ in range(300):
        items = [{"a": random_value(draw, 1)} for _ in range(draw.randrange(1, 5))]
        data, state = (
            np.frombuffer(json.dumps(items, indent=draw.choice([None, 1])).encode(), np.uint8).copy(),
            np.zeros(4, int),
        )
        for part in np.array_split(data, draw.randrange(1, 40)):
            json_objects.array_to_lines(part, state)
        assert json.dumps(list(map(json.loads, data.tobytes().split(b"\n")))) == json.dumps(items)
        assert state.tolist() == [0, 0, 0, 1]
