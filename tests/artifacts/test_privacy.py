"""Secrets are planted in the text and in the names of files, and looked for in the bytes of what people share."""

import base64
import contextlib
import json
import re
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest

import gpuvec
from gpuvec.artifacts.privacy import private, scrubbed
from gpuvec.artifacts.storage import Step
from gpuvec.runtime.resources import Runtime
from gpuvec.settings.spectral import SpectralSettings
from gpuvec.spectral import stage as spectral

REPEAT = "alpha beta gamma delta epsilon zeta eta"
SECRETS = ["hush", "zqxjsecret", "5550123", "Walking", "walkings", "gamma delta epsilon zeta"]


def contents(path):
    """A file's bytes, and those of whatever is packed inside it."""
    data = path.read_bytes()
    yield data
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            yield from map(archive.read, archive.namelist())
    for blob in re.findall(rb"[A-Za-z0-9+/]{200,}={0,2}", data):
        with contextlib.suppress(ValueError, zlib.error):
            yield (raw := base64.b64decode(blob))
            yield zlib.decompress(raw, 47)


def leaked(path):
    spellings = {secret: [secret.encode(), secret.encode("utf-32-le")] for secret in SECRETS}
    return [secret for data in contents(path) for secret, some in spellings.items() if any(s in data for s in some)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("hush-folder"), np.random.default_rng(0)
    words = [*REPEAT.split(), "walk", "walked", *(f"word{letter}" for letter in "abcdefghijklmnopqrstu")]
    lines = [" ".join(rng.choice(words[start % 3 :: 3], 8)) + "." for start in range(600)]
    lines += [f"{REPEAT}."] * 3 + ["Walking walk zqxjsecret 5550123 walked.", "walk zqxjsecret."]
    (folder / "text").mkdir()
    (folder / "text/hush-letters.txt").write_text("\n".join(lines))
    (folder / "text/hush-scan.png").write_bytes(b"\x89PNG\r\n\x1a\n\0")
    for name, listed in {"keep": "alpha\nhushpuppy", "basis": "alpha\nbeta\ngamma\nzqxjsecret", "stop": "eta"}.items():
        (folder / f"hush-{name}.txt").write_text(listed)
    return folder


def test_nothing_shared_holds_a_sentence_a_path_or_a_rare_token(folder, tmp_path):
    lists = {"keep": folder / "hush-keep.txt", "stopwords": str(folder / "hush-stop.txt"), "min_count": 5}
    basis = folder / "hush-basis.txt"
    corpus = gpuvec.ingest(folder / "text", folder / "hush-corpus.h5", language="en")
    assert {"hush", "gamma delta epsilon zeta"} <= set(leaked(folder / "hush-corpus.h5"))
    matrix = gpuvec.count(corpus, folder / "hush-matrix.h5", **lists)
    gpuvec.select(matrix, method="frequent", size=2, from_=basis).save(tmp_path / "basis.tsv")
    basis.write_text("alpha\nbeta\ngamma\nhushkit")  # A word that is listed for these gets a vector, however rare.
    spectral.embed(corpus, SpectralSettings(basis=basis, **lists), Runtime()).save(tmp_path / "spectral.h5")
    gpuvec.build(folder / "text", language="en", basis=basis, dims=5, **lists).save(tmp_path / "model.h5")
    model = gpuvec.load(tmp_path / "model.h5")
    for suffix in ("vec", "bin", "npz", "csv", "tsv"):
        gpuvec.export(model, tmp_path / f"export.{suffix}")
    gpuvec.write_report(gpuvec.build(corpus, basis=basis, dims=5, **lists), tmp_path / "page.html")
    assert len(list(tmp_path.iterdir())) == 10
    assert {path.name: found for path in tmp_path.iterdir() if (found := leaked(path))} == {}

    assert model.lexicon.row("Walking") == model.lexicon.row("walk")
    with pytest.raises(gpuvec.UnknownWordError, match=r"too rare \(under 5 occ.*--keep.*--min-count"):
        model["zqxjsecret"]


def test_words_that_the_vocabulary_has_no_room_for_are_not_named(folder, tmp_path):
    corpus = gpuvec.ingest(folder / "text", tmp_path / "corpus.h5", language="en")
    gpuvec.build(corpus, min_count=1, vocabulary=20, dims=3).save(tmp_path / "model.h5")
    assert leaked(tmp_path / "model.h5") == []


def test_a_model_of_version_1_is_scrubbed_when_it_is_saved(tmp_path):
    old = gpuvec.load(Path(__file__).parents[1] / "stored/1/model.h5")
    old.save(tmp_path / "model.h5")
    new = gpuvec.load(tmp_path / "model.h5")
    assert (new.words, [step.stage for step in new.history]) == (old.words, [step.stage for step in old.history])
    assert [new.lexicon.find(form) for form in old.lexicon.forms] == old.lexicon.form_rows.tolist()
    assert "corpus.h5" in str(old.history)
    assert "corpus.h5" not in str(new.history)


@pytest.mark.parametrize(
    ("settings", "note", "public"),
    [
        ({}, f"Read {private('a › b.txt')} twice.", "Read ‹…› twice."),
        ({}, "Device: cpu (cannot open /opt/me/libcuda.so).", "Device: cpu (cannot open ‹…›)."),
        ({"basis": r"C:\My Files\words"}, r"3 words from C:\My Files\words.", "3 words from …."),
        ({"ontology": ["a/b c.kif"]}, "The terms of b c.kif: time 3.", "The terms of …: time 3."),
        ({"keep": "words"}, "3 words, 1/2 of them and/or more.", "3 words, 1/2 of them and/or more."),
    ],
)
def test_notes_lose_what_is_private_and_nothing_else(settings, note, public):
    (step,) = scrubbed((Step("count", settings, [note]),))
    assert step.notes == [public]
    assert all(value in ("‹…›", ["‹…›"]) for value in step.settings.values())
    assert scrubbed((step,)) == (step,)


def test_settings_keep_their_choices_and_lose_their_files():
    public = {"method": "swap", "stopwords": "auto", "language": "de", "dims": 3, "tagger": "en_core_web_sm"}
    (step,) = scrubbed((Step("count", public | {"where": []}, []),))
    assert step.settings == public | {"where": []}
    (step,) = scrubbed((Step("count", {"stopwords": "mine", "tagger": "my_tagger", "corpus": "c.h5"}, []),))
    assert set(step.settings.values()) == {"‹…›"}


def test_conditions_keep_their_fields_and_ranges_and_lose_their_labels():
    where = ["patient!=Ann Lee", "file=a.txt", "year>=1945", "date:%Y-%m=2020-01..", "id>12345678", "name>M", "x="]
    (step,) = scrubbed((Step("count", {"where": where}, []),))
    public = ["patient!=‹…›", "file=‹…›", "year>=1945", "date=2020-01..", "id>‹…›", "name>‹…›", "x="]
    assert step.settings["where"] == public
    assert scrubbed((step,)) == (step,)


def test_unmarked_notes_of_an_older_file_open_whole_and_only_their_figures_are_shared(tmp_path):
    notes = ["9 words in 3 sentences and 2 documents.", 'Repeats: 3, such as "hush now".', "2 words from hush: a, b."]
    steps = json.dumps([{"stage": "ingest", "settings": {}, "notes": notes}])
    (tmp_path / "old.tsv").write_text(f"word\tscore\tgpuvec basis 1 {steps}\ncat\t1\n")
    old = gpuvec.load(tmp_path / "old.tsv")
    assert old.history[0].notes == notes
    old.save(tmp_path / "new.tsv")
    assert gpuvec.load(tmp_path / "new.tsv").history[0].notes == notes[:1]


@pytest.mark.parametrize("options", [{"dims": 3}, {"method": "spectral", "basis": ["alpha", "beta"]}])
def test_an_address_or_a_long_number_gets_a_row_only_from_many_documents_or_a_list(options, rng, tmp_path):
    texts = [" ".join(rng.choice(REPEAT.split()[start % 2 :: 2], 12)) for start in range(40)]
    texts[0] += " beta ann@hush.org" + " bo@hush.org alpha 5550123 http://hush.org/a beta listed@example.org" * 30
    texts[20:] = [f"{text} desk@example.org" for text in texts[20:]]
    options |= {"keep": ["listed@example.org"], "min_count": 1, "stopwords": "none", "language": "en"}
    model = gpuvec.build(texts, tmp_path / "model.h5", **options)
    assert leaked(tmp_path / "model.h5") == []
    assert {"desk@example.org", "listed@example.org"} <= set(model.words)
