import csv
import gzip
import io

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from gpuvec import build
from gpuvec.errors import InputError, ResourceError
from gpuvec.interchange import export as exporting
from gpuvec.interchange import rows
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
    np.testing.assert_array_equal(as_model(path, like=model).vectors, model.vectors)


@pytest.mark.parametrize("name", ["v.vec", "v.bin", "v.glove.txt", "v.npz"])
def test_an_exported_phrase_is_found_as_it_is_typed(tmp_path, name):
    model = model_of(np.eye(4), ["new", "new york", "New York City", "ice cream"])
    read = as_model(*export(model, tmp_path / name))
    np.testing.assert_array_equal([read[word] for word in model.words], model.vectors)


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
        ("v.txt", b"a 1 2\nb 0.5 3 4", "word 2 has more than 2"),
        ("v.txt", b"a 1 2\nb 3 4e", "word 2 has fewer than 2 values that are numbers"),
        ("v.txt", "a 1 2\nwürde 3 4".encode("latin-1"), "not in UTF-8"),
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


@pytest.mark.parametrize("name", ["v.vec", "v.bin"])
def test_a_word_cut_inside_a_character_spoils_no_other(tmp_path, name):
    words = ["café".encode()[:-1], b"tea", "中文".encode()[:-1]]
    value = b"1.5\n" if name == "v.vec" else np.float32(1.5).tobytes()
    (tmp_path / name).write_bytes(b"3 1\n" + b"".join(word + b" " + value for word in words))
    model = as_model(tmp_path / name)
    assert (model.words, model.vectors.tolist()) == (["caf\ufffd", "tea", "中\ufffd"], [[1.5]] * 3)


@pytest.mark.parametrize("style", ["{:.4f}", "{:.9g}", "{!r}", "{:.18e}", "{:+.3E}", "{:.40f}", "{:12.5g}"])
def test_decimals_are_read_as_python_reads_them_in_blocks_of_any_size(rng, tmp_path, monkeypatch, style):
    monkeypatch.setattr(rows, "_BLOCK_BYTES", 1000)
    values = rng.normal(size=(300, 7)) * 10.0 ** rng.choice([0, 0, 0, -3, -20, -44, 12, 30], (300, 7))
    cells = [[style.format(value) for value in [1.0, *row]] for row in values.tolist()]
    lines = [f"w{index} {' '.join(row)}\n" for index, row in enumerate(cells)]
    (tmp_path / "v.vec").write_text("300 8\n" + "".join(lines))
    expected = np.array([list(map(float, row)) for row in cells], np.float32)
    model = as_model(tmp_path / "v.vec")
    np.testing.assert_array_equal(model.vectors, expected)
    again = as_model(*export(model, tmp_path / "v.bin"))
    np.testing.assert_array_equal(again.vectors, expected)
    assert model.words == again.words == [f"w{index}" for index in range(300)]


@given(st.text("a10.-+e \t\r\n", max_size=25))
def test_any_lines_give_what_splitting_them_would_or_an_error(text):
    try:
        words, vectors = rows.read_text(io.BytesIO(text.encode()), b"", 1)
    except ValueError as error:
        assert "than 1 values" in str(error)
    else:
        lasts = [float(line.split()[-1]) for line in text.split("\n") if line.strip()]
        with np.errstate(over="ignore"):
            assert len(words) == len(lasts) and vectors.ravel().tolist() == np.float32(lasts).tolist()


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


def test_gensim_can_save_and_load_a_model_that_has_phrases(tmp_path):
    model = build([["new", "york", "city", "hall"], ["city", "mayor"]] * 9, phrases=["new york"])
    model.to_gensim().save_word2vec_format(str(tmp_path / "vectors.txt"))
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "vectors.txt")
    np.testing.assert_array_equal(loaded["new_york"], model["new york"])
