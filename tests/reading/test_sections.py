"""However a file is cut, and whoever reads the parts, the corpus is the same."""

import gzip
import json
import random
import sys
import textwrap

import numpy as np
import pytest

import gpuvec
from gpuvec import InputError, ingestion
from gpuvec.ingestion import batches, repeats
from gpuvec.reading import blocks, delimited, json_records, plain, shares
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.resources import ResourceSettings
from tests.reading.test_formats import as_csv
from tests.test_mpi import datasets, needs_mpi, run

SMALL = 1 << 14


def paragraphs(count):
    draw = random.Random(count)
    words = ["the", "of", "café", "Dr. Lee", '"said"', "3.5", "well-known", "a,", "extraordinarily"]

    def sentence():
        found = (
            draw.choice([draw.choice(words), f"w{int(draw.paretovariate(0.4))}"]) for _ in range(draw.randint(1, 14))
        )
        return "Sent from my phone, excuse typos." if draw.random() < 0.05 else f"The {' '.join(found)} end."

    return [" ".join(sentence() for _ in range(draw.randint(1, 6))) for _ in range(count)]


def rows(texts):
    return [("id", "text", "party"), *((n, text, "AB"[n % 2]) for n, text in enumerate(texts))]


WRITERS = {
    "sentences.txt": lambda texts: "\n".join(texts).replace("end. ", "end.\n"),
    "wrapped.txt": lambda texts: "\n\n".join(textwrap.fill(text, 50) for text in texts),
    "records.txt": lambda texts: "\r\n".join(texts),
    "line.txt": lambda texts: " ".join(texts).replace("Sent", "Lent").replace("end.", "end"),
    "wiki_00": lambda texts: "".join(f'<doc id="{n}" title="T {n}">\n{t}\n\n</doc>\n' for n, t in enumerate(texts)),
    "a.csv": lambda texts: as_csv(rows(text.replace("end. ", "end.\n") for text in texts)),
    "quoted.tsv": lambda texts: as_csv(rows(text.replace("end. ", "end.\n") for text in texts), delimiter="\t"),
    "bare.tsv": lambda texts: "".join(f"{n}\t{chr(34) * (n == 900)}{t}\t{p}\n" for n, t, p in rows(texts)),
    "a.jsonl": lambda texts: "\n".join(json.dumps({"id": n, "text": t, "party": p}) for n, t, p in rows(texts)[1:]),
    "a.json": lambda texts: json.dumps([{"text": text} for text in texts], indent=1),
}


@pytest.fixture
def small_batches(monkeypatch):
    def shrink():
        for module in (blocks, delimited, json_records, shares):
            monkeypatch.setattr(module, "BATCH_BYTES", SMALL)
        monkeypatch.setattr(blocks, "WINDOW", SMALL // 2)

    return shrink


def everything(corpus):
    found = datasets(corpus.path)
    del found["files"]
    return found | {"notes": corpus.history[0].notes}


@pytest.mark.parametrize("name", WRITERS)
def test_sections_and_streams_give_what_one_block_gives(ingest, small_batches, monkeypatch, name):
    content = WRITERS[name](paragraphs(1500)).encode()
    monkeypatch.setattr(repeats, "REPORTED_SENTENCES", 1000)
    whole = {dedupe: everything(ingest(content, name, dedupe=dedupe)) for dedupe in (False, True)}
    small_batches()
    np.testing.assert_equal(everything(ingest(content, name, threads=3)), whole[False])
    np.testing.assert_equal(everything(ingest(gzip.compress(content, 1), f"{name}.gz", dedupe=True)), whole[True])


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_records_keep_their_fields_and_lines_in_any_section(ingest, small_batches, name):
    small_batches()
    texts = paragraphs(1500)
    corpus = ingest(WRITERS[name](texts), name)
    assert corpus.field("id") == list(map(str, range(1500)))
    line = 1500 if name == "a.jsonl" else 2 + sum(1 + text.count("end. ") for text in texts[:-1])
    assert corpus.document_name(1499) == (name, f"line {line}")


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("a.csv", b"1,2\r\n", "this row has 2 fields"),
        ("a.csv", b'1,"open,B\r\n', "a quote"),
        ("a.jsonl", b'{"text": }\n', "this is not JSON"),
        ("a.jsonl", b"[1]\n", "a record must be an object"),
        ("a.jsonl", b'{"text": [1]}\n', "the field 'text' holds a list"),
        ("sentences.txt", b"caf\xe9\n", "this is not utf-8"),
    ],
)
def test_a_fault_far_into_a_file_is_named_by_its_line(ingest, small_batches, name, damage, message):
    small_batches()
    before, after = (WRITERS[name](paragraphs(count)).encode().rstrip() + b"\n" for count in (1000, 400))
    line = before.count(b"\n") + 1
    with pytest.raises(InputError, match=f"line {line:,}: {message}"):
        ingest(before + damage + after, name)


def test_text_with_no_space_is_refused_before_it_fills_the_memory(ingest, small_batches, monkeypatch):
    small_batches()
    monkeypatch.setattr(plain.Plain, "limit", 4 * SMALL)
    with pytest.raises(InputError, match="no space"):
        ingest(b"one two " + b"x" * (24 * SMALL))


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_a_run_that_was_stopped_goes_on_where_it_was(tmp_path, small_batches, monkeypatch, name):
    small_batches()
    content = WRITERS["a.jsonl"](paragraphs(1500)).encode()
    (tmp_path / "in").mkdir()
    for copy in "12":
        (tmp_path / "in" / f"{copy}{name}").write_bytes(gzip.compress(content, 1) if name.endswith("gz") else content)
    tokenize, calls = batches.tokenize, []

    def ingest(threads, limit):
        def counted(*arguments):
            if len(calls) == limit:
                raise KeyboardInterrupt
            calls.append(1)
            return tokenize(*arguments)

        calls.clear()
        monkeypatch.setattr(batches, "tokenize", counted)
        source, runtime = (
            ingestion.Source(tmp_path / "in", IngestSettings("jsonl")),
            Runtime(ResourceSettings(threads=threads)),
        )
        monkeypatch.setattr(ingestion, "_first_guess", lambda _: gpuvec.words.normalizer.Normalizer("lemma", "en"))
        return everything(ingestion.ingest(source, tmp_path / "corpus.h5", runtime, resume=tmp_path / "parts"))

    whole, tasks = ingest(1, None), len(calls)
    with pytest.raises(KeyboardInterrupt):
        ingest(1, tasks - 3)
    damaged = sorted((tmp_path / "parts").iterdir(), key=lambda path: path.stat().st_size)[-1]
    damaged.write_bytes(damaged.read_bytes()[:999])
    np.testing.assert_equal(ingest(2, None), whole)
    assert (tasks > 20, len(calls), (tmp_path / "parts").exists()) == (True, 4, False)


_SMALL_BATCHES = (
    "import gpuvec.cli; from gpuvec.ingestion import repeats; from gpuvec.reading import blocks, shares;"
    f"blocks.BATCH_BYTES = shares.BATCH_BYTES = {SMALL}; blocks.WINDOW = {SMALL // 2};"
    "repeats.REPORTED_SENTENCES = 60_000; gpuvec.cli.main()"
)


@needs_mpi
@pytest.mark.parametrize(("ranks", "dedupe", "memory"), [(3, False, "1M"), (4, True, "1G")])
def test_ranks_share_a_file_and_give_the_same_corpus(tmp_path, monkeypatch, ranks, dedupe, memory):
    (tmp_path / "in").mkdir()
    texts = paragraphs(12_000)
    for name in ("a.jsonl", "records.txt"):
        (tmp_path / "in" / name).write_text(
            WRITERS[name](texts if name == "a.jsonl" else texts[::2] + paragraphs(6000))
        )
    monkeypatch.setattr(repeats, "REPORTED_SENTENCES", 60_000)
    alone = gpuvec.ingest(tmp_path / "in", tmp_path / "alone.h5", dedupe=dedupe, normalize="lower")
    options = "-o", tmp_path / "ranks.h5", "--normalize=lower", "--memory", memory, *(["--dedupe"] if dedupe else [])
    result = run(sys.executable, "-c", _SMALL_BATCHES, "ingest", tmp_path / "in", *options, ranks=ranks)
    assert result.returncode == 0, result.stderr
    assert alone.token_count > 2 << 18
    np.testing.assert_equal(everything(gpuvec.load(tmp_path / "ranks.h5")), everything(alone))
