"""A corpus is one value, whether it lies in memory, in a nameless file or in corpus.h5."""

import tempfile

import h5py
import numpy as np
import pytest

import gpuvec
from gpuvec import InputError, ingestion
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.ingest import IngestSettings
from gpuvec.settings.resources import ResourceSettings
from gpuvec.tokens.layout import CHUNK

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


def test_a_field_is_found_in_any_letter_case_and_saved_as_it_was_given(rng, tmp_path):
    values = ["", "a", "é", 'say "x"', "back\\", "a\nb", "3.10", "😀"]
    records = [
        {str(name): str(rng.choice(values)) for name in rng.permutation(["Party", "É", "n"])[: rng.integers(4)]}
        for _ in range(500)
    ]
    records.append({"party": "late"})
    held = gpuvec.ingest([("some words", record) for record in records], normalize="lower")
    held.save(tmp_path / "corpus.h5")
    for corpus in (held, gpuvec.load(tmp_path / "corpus.h5")):
        assert [corpus.metadata(number) for number in range(len(records))] == records
        assert corpus.field("PARTY") == [record.get("Party", record.get("party")) for record in records]
        assert sorted(corpus.field_names) == ["Party", "n", "party", "É"]


def test_composed_and_decomposed_accents_are_one_value():
    codes, values = gpuvec.ingest([("one", {"a": "e\u0301"}), ("two", {"a": "é"})]).field_codes("a")
    assert (codes.tolist(), values) == ([0, 0], ["é"])
