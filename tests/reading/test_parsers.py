"""The fast readers against Python's own csv, json and codecs, on random and damaged input."""

import csv
import io
import json
import random

import numpy as np
import pytest

from gpuvec import InputError
from gpuvec.reading import blocks, delimited, formats, json_records, utf8
from gpuvec.reading.files import Reading
from gpuvec.reading.folders import find_files
from gpuvec.settings.ingest import IngestSettings
from gpuvec.tokens.interning import padded
from gpuvec.tokens.strings import Strings

ROUNDS = 400


def buffer(content):
    return padded(np.frombuffer(content, np.uint8)), len(content)


def test_utf8_and_line_ends_are_judged_as_python_judges_them():
    draw = random.Random(0)
    parts = [b"a" * 61, b"\r", b"\n", b"\r\n", *(c.encode() for c in "aé€\ud7ff😀\U0010ffff")]
    odd = [0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1, 0xC2, 0xE0, 0xED, 0xF0, 0xF4, 0xF5, 0xFF]
    verdicts = set()
    for _ in range(10 * ROUNDS):
        content = bytearray().join(draw.choices(parts, k=draw.randrange(9)))
        for place in draw.choices(range(len(content)), k=draw.randrange(3)) if content else ():
            content[place] = draw.choice(odd)
        data, size = buffer(content)
        data[size : size + 3] = draw.choice([0x80, 0x0A])  # What follows a block is not its own.
        is_valid = content.decode(errors="ignore").encode() == content
        assert utf8.is_utf8(data, size) == is_valid, content
        verdicts.add(is_valid)
        unified = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        assert utf8.count_lines(data[:size]) == unified.count(b"\n")
        assert data[: utf8.unify_line_ends(data, size)].tobytes() == unified
    assert verdicts == {True, False}


def records(path, content):
    """The name, the text and the label of each record."""
    path.write_text(content)
    tasks = formats.read_file(Reading(find_files([path])[0][0], 0, IngestSettings(text_field="text")), lambda _: None)
    found = []
    for batch in (batch for task in tasks for batch in task.parse() if len(batch.begins)):
        texts = [
            batch.buffer[begin:end].tobytes().decode() for begin, end in zip(batch.begins, batch.ends, strict=True)
        ]
        found += zip(Strings(batch.names).tolist(), texts, Strings(batch.fields["label"]).tolist(), strict=True)
    return found


def python_records(text, delimiter):
    """As `records`, or the line of the first row that is faulty."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True)
    found, line = [], 1
    try:
        for row in reader:
            if any(map(str.strip, row)) and (len(row) < 2 or any(row[2:])):
                return line
            found += [(f"line {line}", row[0].strip(), row[1].strip())] if line > 1 and row and row[0].strip() else []
            line = reader.line_num + 1
    except csv.Error:
        return line
    return found


def test_csv_rows_and_faults_are_those_of_the_csv_module(tmp_path, monkeypatch):
    draw, faults = random.Random(1), 0
    monkeypatch.setattr(delimited, "SAMPLE_RECORDS", 2)
    for name in ("WINDOW", "REACH"):
        monkeypatch.setattr(blocks, name, 2)
    good = ["a", "é b", "", " ", '5" disk', '"x"', '"a""b"', '""', '"c\n{0}d"', ' "e{0}f"']
    for _ in range(ROUNDS):
        monkeypatch.setattr(blocks, "BATCH_BYTES", draw.choice([1, 30, 1000]))
        mark = draw.choice(",;")
        rows = [draw.choices(good, k=2) for _ in range(8)]
        rows[draw.randrange(8)] = draw.choice([[], ["", "", ""], ["a", "b", ""], ["a"], ['"a', "b"], ['"a"b', "c"]])
        text = "".join(mark.join(row).format(mark) + "\n" for row in [("text", "label"), ("a", "b"), *rows])
        if isinstance(expected := python_records(text, mark), int):
            faults += 1
            with pytest.raises(InputError, match=r", line \d+: (a quote|this row has)") as caught:
                records(tmp_path / "a.csv", text)
            assert f"line {expected}:" in str(caught.value) or "a quote" in str(caught.value), text
        else:
            assert [(name, cell.strip(), label) for name, cell, label in records(tmp_path / "a.csv", text)] == expected
    assert 0.1 < faults / ROUNDS < 0.9


@pytest.mark.parametrize(
    "odd",
    [
        '{"label": 7, "text": "usual"}',
        '{"label": 3.10, "text": "a"}',
        '{"label": "x", "text": "a"}',
        '{"label": 123456789012345678901234, "text": "a"}',
        '{"text": "2020-01-02", "label": 1, "more": [1]}',
        '{"label": 1, "text": "\\ud83d \\ude00 \\u0000"}',
        " ",
    ],
)
def test_json_lines_are_those_of_the_json_module_whichever_parser_takes_them(tmp_path, monkeypatch, odd):
    monkeypatch.setattr(json_records, "_ARROW_BYTES", 0)
    lines = ['{"label": -1, "text": "caf\\u00e9\\n\\ud83d\\ude00"}', odd, '{"text": "b", "label": 2}']
    parsed = {n: json.loads(line, parse_float=str) for n, line in enumerate(lines, 1) if line.strip()}
    expected = [(f"line {n}", r["text"].encode(errors="replace").decode(), str(r["label"])) for n, r in parsed.items()]
    assert records(tmp_path / "a.jsonl", "\n".join(lines)) == expected


def test_an_array_gives_its_items_wherever_its_reads_end(tmp_path, monkeypatch):
    draw = random.Random(3)
    parts = ["a", "é", "😀", '"', "\\", "\n", '}, {"label": ', "]", "long " * 14]
    others = [None, float("nan"), True, -1e-9, [{"label": 1}, {"label": 2}], {}]
    for _ in range(ROUNDS // 2):
        monkeypatch.setattr(json_records, "BATCH_BYTES", draw.choice([1, 50, 300, 10_000]))
        items = [
            {"label": n, "text": "x" + "".join(draw.choices(parts, k=3)), "other": draw.choice(others)}
            for n in range(1, draw.randrange(2, 12))
        ]
        text = json.dumps(items, indent=draw.choice([None, 1]), ensure_ascii=draw.random() < 0.5)
        expected = [(f"item {item['label']}", item["text"], str(item["label"])) for item in items]
        assert records(tmp_path / "a.json", text) == expected
