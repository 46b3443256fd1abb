"""A corpus is one value, whether it lies in memory, in a nameless file or in corpus.h5."""

import json
import tempfile

import h5py
import numpy as np
import pytest

import gpuvec
from gpuvec import InputError, ingestion
from gpuvec.artifacts.metadata import read_field
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.tokens.layout import CHUNK
from gpuvec.tokens.strings import Strings

NUMBERS = np.random.default_rng(0).integers(0, 70_000, (CHUNK // 40, 110))


def held(memory):
    source = ingestion.Source([[f"w{n}" for n in row] for row in NUMBERS.tolist()], IngestSettings(normalize="none"))
    return ingestion.ingest(source, None, Runtime(ResourceSettings(memory=memory, threads=2)))


def expected_tokens():
    numbering = {}
    tokens = np.array([[numbering.setdefault(n, len(numbering)) for n in row] for row in NUMBERS.tolist()], np.uint32)
    tokens[:, 0] += 1 << 31
    return tokens.ravel()


def test_with_room_and_no_output_nothing_is_written(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    monkeypatch.setattr(h5py, "File", None)
    corpus = held("1G")
    assert corpus.path is None
    assert np.array_equal(corpus.tokens(0, 10**9), expected_tokens())


def test_spilled_and_saved_tokens_are_read_in_any_slice_and_by_plain_h5py(tmp_path):
    spilled, expected = held("1M"), expected_tokens()
    spilled.save(tmp_path / "corpus.h5")
    with h5py.File(tmp_path / "corpus.h5") as file:
        assert np.array_equal(file["tokens"][()], expected)
        assert np.array_equal(file["documents/bounds"][()], np.arange(0, len(expected) + 1, 110))
    for corpus in (spilled, gpuvec.load(tmp_path / "corpus.h5")):
        assert corpus.document_name(7) == ("token lists", "item 8")
        for start, stop in [(0, 0), (5, 9), (CHUNK - 1, 2 * CHUNK + 1), (2 * CHUNK, 9 * CHUNK), (9 * CHUNK, 10**9)]:
            out = np.zeros(2 * CHUNK, np.uint32)
            tokens = corpus.tokens(start, stop, out)
            assert np.array_equal(tokens, expected[start:stop])
            assert tokens.base is out
        with pytest.raises(ValueError, match="room"):
            corpus.tokens(0, 9, np.zeros(8, np.uint32))


@pytest.mark.parametrize("share", [0.1, 0.99])
def test_one_wrong_bit_in_the_tokens_is_noticed(tmp_path, share):
    held("1G").save(path := tmp_path / "corpus.h5")
    with h5py.File(path) as file:
        chunk = file["tokens"].id.get_chunk_info(1)
    content = bytearray(path.read_bytes())
    content[chunk.byte_offset + int(share * chunk.size)] ^= 4
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        gpuvec.load(path).tokens(0, 10**9)


def test_a_field_is_what_json_gives(rng):
    values = ["", "a", "é", 'say "x"', "back\\", "\n", '", "Party": "', "😀"]
    records = [
        {name: str(rng.choice(values)) for name in rng.permutation(["Party", "party", "É", "n"])[: rng.integers(5)]}
        for _ in range(500)
    ]
    texts = [json.dumps(record, ensure_ascii=bool(n % 2)) if record else "" for n, record in enumerate(records)]
    for name in ("PARTY", "é"):
        codes, distinct, names = read_field(Strings.of(texts), name)
        expected = [next((v for k, v in record.items() if k.lower() == name.lower()), None) for record in records]
        assert [[*distinct, None][code] for code in codes] == expected
        assert (sorted(distinct), sorted(names)) == (sorted(values), ["Party", "n", "party", "É"])


def test_composed_and_decomposed_accents_are_one_value():
    codes, values, _ = read_field(Strings.of(['{"a": "e\\u0301"}', '{"a": "é"}']), "a")
    assert (codes.tolist(), values) == ([0, 0], ["é"])
