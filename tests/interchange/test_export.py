import csv
import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors

from gpuvec.errors import InputError, ResourceError
from gpuvec.interchange import export as exporting
from gpuvec.interchange.export import export
from gpuvec.interchange.foreign import as_model, holds_vectors
from tests.models import ODD_WORDS, model_of


@pytest.fixture
def model(rng, monkeypatch):
    monkeypatch.setattr(exporting, "_BLOCK_CELLS", 50)
    vectors = rng.normal(size=(40, 5)) * (rng.random((40, 5)) < 0.8)
    return model_of(vectors, [*ODD_WORDS, "x" * 10_000], ["word", "=2", "a,b", "ice cream", "é"])


@pytest.mark.parametrize(
    ("name", "options"), [("v.txt", {}), ("v.bin", {"binary": True}), ("v.glove.txt", {"no_header": True})]
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # gensim leaves a GloVe file open.
def test_gensim_and_gpuvec_read_word2vec_and_glove_exactly(model, tmp_path, name, options):
    (path,) = export(model, tmp_path / name)
    keyed, ours = KeyedVectors.load_word2vec_format(path, **options), as_model(path)
    assert keyed.index_to_key == ours.words == ["ice_cream_" if word == "ice cream" else word for word in model]
    np.testing.assert_array_equal(keyed.vectors, model.vectors)
    np.testing.assert_array_equal(ours.vectors, model.vectors)
    assert holds_vectors(path)


def test_gensims_own_format_is_one_file(model, tmp_path):
    export(model, tmp_path / "v.kv")
    keyed = KeyedVectors.load(str(tmp_path / "v.kv"))
    assert keyed.index_to_key == model.words and len(list(tmp_path.iterdir())) == 1
    assert keyed.most_similar("nan")[0][0] == model.similar("nan")[0][0]


def test_numpy_reads_without_pickle(model, tmp_path):
    with np.load(*export(model, tmp_path / "v.npz")) as arrays:
        assert (arrays["words"].tolist(), arrays["dimensions"].tolist()) == (model.words, model.dimensions)
        np.testing.assert_array_equal(arrays["vectors"], model.vectors)
    np.testing.assert_array_equal(np.load(*export(model, tmp_path / "v.npy")), model.vectors)
    assert as_model(tmp_path / "v.npz").words == model.words


def test_csv_has_named_columns_and_no_formula(model, tmp_path):
    with export(model, tmp_path / "v.csv")[0].open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["(word)", "word", "'=2", "a,b", "ice cream", "é"]
    assert [row[0] for row in rows] == ["'=1+1" if word == "=1+1" else word for word in model]
    np.testing.assert_array_equal(np.array([row[1:] for row in rows], np.float32), model.vectors)


def test_the_projector_gets_a_label_for_each_vector(model, tmp_path):
    vectors, metadata = export(model, tmp_path / "v.tsv")
    np.testing.assert_array_equal(np.loadtxt(vectors, np.float32, delimiter="\t"), model.vectors)
    header, *rows = (line.split("\t") for line in metadata.read_text(encoding="utf-8").splitlines())
    assert header == ["word", "count", "dimension"] and len(rows) == len(model)
    assert rows[5][:2] == ["ice cream", "35"] and rows[5][2].lstrip("'") == model.explain("ice cream")[0][0]


def test_an_unknown_suffix_needs_a_format(model, tmp_path):
    with pytest.raises(InputError, match="--format"):
        export(model, tmp_path / "v.dat")
    assert export(model, tmp_path / "v.dat", "word2vec")[0].read_bytes().startswith(b"40 5\n<unk> ")


@pytest.mark.parametrize("name", ["g.bin", "g.bin.gz", "g.vec", "g.txt.gz"])
def test_files_that_gensim_wrote_are_read(rng, tmp_path, name):
    model = model_of(rng.normal(size=(30, 4)), ["Würde"])
    model.to_gensim().save_word2vec_format(str(tmp_path / name), binary=".bin" in name)
    read = as_model(tmp_path / name)
    assert read.words == model.words
    np.testing.assert_array_equal(read.vectors, model.vectors)


def test_spaced_repeated_and_zero_words_in_a_glove_file(tmp_path):
    (tmp_path / "g.txt").write_bytes(b"\xef\xbb\xbfa 1 2 \r\n. . . 3 4\r\na 5 6\r\n\r\npad 0 0")
    model = as_model(tmp_path / "g.txt")
    assert (model.words, model.vectors.tolist()) == (["a", ". . ."], [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", b"3 2\na 1 2\nb 3 4\n", "announces 3 words and holds 2"),
        ("v.txt", b"a 1 2\nb 3", "word 2 has fewer than 2"),
        ("v.txt", b"a 1 2\nb nan 1", "'b' holds NaN"),
        ("v.txt", b"Once upon a time", "not a gpuvec model"),
        ("v.bin", b"2 1\na \0\0\x80\x3fb \0", "truncated"),
        ("v.txt.gz", gzip.compress(b"a 1 2\n" * 99, mtime=0)[:-9], "truncated"),
        ("v.bin", b"1 1\na \0\0\x80\x3fb \0\0\x80\x3f", "announces 1 words and holds more"),
        ("v.txt", b"a 1 2\nb 1 -inf", "'b' holds NaN or infinity"),
        ("v.kv", b"", "pickle"),
    ],
)
def test_a_bad_vector_file_is_refused_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        as_model(tmp_path / name)


def test_a_surplus_word_is_noticed_however_long_the_binary_records_are(tmp_path):
    vector = np.ones(100_000, "<f4").tobytes()
    (tmp_path / "v.bin").write_bytes(b"1 100000\na " + vector + b"b " + vector)
    with pytest.raises(InputError, match="holds more"):
        as_model(tmp_path / "v.bin")


def test_a_binary_file_too_large_to_hold_is_refused_before_it_is_read(tmp_path):
    (tmp_path / "v.bin").write_bytes(b"999999999999 9999\na ")
    with pytest.raises(ResourceError, match="too large"):
        as_model(tmp_path / "v.bin")


def test_a_peer_takes_the_vocabulary_and_the_normalising_of_a_model():
    ours = model_of(np.eye(3), ["dog", "cat", "cow"], normalize="stem")
    peer = as_model([[1, 2], [3, 4], [5, 6]], ["cow", "the", "dog"], like=ours)
    assert peer.words == ["dog", "cow"] and peer["Dogs"].tolist() == [5, 6]
