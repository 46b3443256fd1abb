"""Other tools' vectors are the same under any compression."""

import bz2
import gzip
import lzma

import numpy as np
import pytest

from gpuvec.artifacts.compression import zstd
from gpuvec.interchange.foreign import read_vectors

LIBRARIES = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}


@pytest.mark.parametrize("suffix", LIBRARIES)
def test_a_compressed_fasttext_model_gives_its_own_vectors(tmp_path, suffix):
    fasttext = pytest.importorskip("gensim.models.fasttext")
    model = fasttext.FastText([["red", "apple"]] * 5, vector_size=8, bucket=50, min_count=1, workers=1, epochs=1)
    fasttext.save_facebook_model(model, str(plain := tmp_path / "model.bin"))
    (path := tmp_path / f"model.bin.{suffix}").write_bytes(LIBRARIES[suffix].compress(plain.read_bytes()))
    words, vectors = read_vectors(path)
    np.testing.assert_allclose(vectors, model.wv[words], atol=1e-6)


def test_vectors_in_padded_streams_are_all_read(tmp_path):
    (tmp_path / "glove.txt.xz").write_bytes(lzma.compress(b"a 1 2\n") + bytes(4) + lzma.compress(b"b 3 4\n"))
    assert read_vectors(tmp_path / "glove.txt.xz")[0] == ["a", "b"]
