"""Words of other languages than English, and queries that are typed as a text has them."""

import numpy as np
import pytest

import gpuvec
from gpuvec.counting.listed import stop_mask
from gpuvec.errors import InputError, UnknownWordError
from gpuvec.tokens import segmenting, tokenize
from tests import topics

JAPANESE = "私は京都の大学で歴史を学んだ。友人は東京の大学で経済を学ぶ。京都には古い寺が多い。"


def words_of(texts, spellings, **options):
    table = gpuvec.ingest(texts, **options).table
    return " ".join("?" if number is None else table.words[number] for number in table.find(spellings.split()))


def test_a_german_noun_is_not_the_verb_or_adjective_with_its_letters():
    text = "Der Regen fiel auf den Wagen. Nichts regte sich, und niemand wagte es. Sein Arm tat weh, er war arm. "
    text += "Die Ehe hielt, ehe er ging. Gehen wir. Wir gehen. Das Haus ist alt."
    expected = "Regen regen Wagen wagen Arm arm Ehe ehe gehen haus"
    assert words_of([text], "Regen regte Wagen wagte Arm arm Ehe ehe Gehen Haus", language="de") == expected


def test_a_german_plural_joins_its_noun_and_both_spellings_of_a_sharp_s_are_one():
    text = "Eine Stunde oder zwei Stunden. Das Haus ist groß, der Baum ist groß, der See ist gross."
    assert words_of([text], "Stunden gross", language="de") == "stunde groß"


def test_no_word_is_named_by_a_lemma_that_nobody_wrote():
    table = gpuvec.ingest(["Die Quorxungen stehen."], language="de").table
    assert table.normalizer.rules()("Quorxungen") == "quorxung"
    assert table.words[table.find(["Quorxungen"])[0]] == "Quorxungen"


def test_russian_yo_and_cases_make_no_other_word():
    text = "Ёлка стоит. Чёрная елка и черный ребёнок. Это слово, а вот слова и руки, одна рука."
    found = words_of([text], "ёлка елка чёрный черный ребенок ребёнок слова слово руки рука", language="ru").split()
    assert found[::2] == found[1::2] and len(set(found) - {"?"}) == 5


def test_an_accent_that_was_left_out_is_restored_unless_that_makes_another_word():
    text = "Une école, une ecole. Le marché et la marche."
    assert words_of([text], "ecole", language="fr") == "école"
    assert len(set(words_of([text + " Les marches des marchés."], "marché marche", language="fr").split())) == 2


def test_a_rare_spelling_that_the_corpus_joined_finds_its_row_and_is_not_in_the_file(tmp_path):
    texts = ["Une école ouvre dans la ville et les enfants arrivent."] * 5 + ["Une ecole ouvre dans la ville."]
    gpuvec.build(texts, tmp_path / "model.h5", language="fr", min_count=5, dims=2)
    model = gpuvec.load(tmp_path / "model.h5")
    assert model.lexicon.find_many(["ecole", "Ecole"]).tolist() == [model.row("ecole")] * 2 == [model.row("école")] * 2
    assert model.lexicon.count_of("école") == 6 and b"ecole" not in (tmp_path / "model.h5").read_bytes()


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("ja", "京都の大学で学んだ。寺とiPhone 3.14", "京都 の 大学 で 学ん だ 。 寺 と iPhone 3.14"),
        ("ja", "京都大学 は 古い 大学 だ 。", "京都大学 は 古い 大学 だ 。"),
        ("zh", "我们喜欢电影，他们学习中文。👨‍👩‍👧", "我们 喜欢 电影 ， 他们 学习 中文 。 👨‍👩‍👧"),
        ("th", "ฉันชอบกินข้าว", "ฉัน ชอบ กิน ข้าว"),
    ],
)
def test_text_without_spaces_is_cut_into_words_and_text_with_them_is_left(language, text, expected):
    assert list(tokenize(["", text, "", text], language)) == [[], expected.split()] * 2


def test_japanese_is_read_alike_in_a_file_a_list_a_query_and_a_text(tmp_path):
    (tmp_path / "a.txt").write_text(JAPANESE * 3)
    sentences = list(gpuvec.ingest(tmp_path / "a.txt"))
    assert sentences == list(gpuvec.ingest([JAPANESE] * 3))
    assert sentences[0] == ["私", "は", "京都", "の", "大学", "で", "歴史", "を", "学ぶ", "だ"]
    model = gpuvec.build([JAPANESE] * 3, dims=4, phrases=["古い寺"])
    assert not {"の", "は", "で", "を"} & set(model.dimensions)
    assert [model.words[model.row(query)] for query in ("学んだ", "「京都」", "古い 寺")] == ["学ぶ", "京都", "古い寺"]
    assert model.similarity(model.transform(["古い寺。"])[0], "古い寺") == pytest.approx(1)
    np.testing.assert_allclose(*model.transform(["京都の歴史を学んだ", "京都 の 歴史 を 学ぶ だ"]))
    with pytest.raises(UnknownWordError, match="splits it into 経済 歴史"):
        model.row("経済歴史")


def test_without_the_extra_only_unsegmented_text_is_refused(monkeypatch):
    monkeypatch.setattr(segmenting, "segmenter", lambda language: None)
    with pytest.raises(InputError, match="Install the `segment` extra"):
        gpuvec.ingest([JAPANESE], language="ja")
    assert list(tokenize(["京都 の 大学", "東京タワー"], "ja")) == [["京都", "の", "大学"], ["東京タワー"]]


def test_unspaced_text_under_another_language_is_refused():
    with pytest.raises(InputError, match="Give --language as one of"):
        gpuvec.ingest([JAPANESE], language="en")


def test_a_language_with_no_list_finds_its_function_words(rng, tmp_path):
    particles = ["ka", "su", "ni"]
    sentences = sorted(topics.sentences(0, 600), key=lambda sentence: topics.topic(sentence[0]))
    texts = [[token for word in sentence for token in (rng.choice(particles), f"{word}len")] for sentence in sentences]
    options = {"language": "eu", "normalize": "lower"}
    table = gpuvec.load(gpuvec.ingest(texts, tmp_path / "corpus.h5", **options).path).table
    assert set(table.words.take(np.flatnonzero(stop_mask(table, "auto")))) == set(particles)


@pytest.fixture(scope="module")
def posts():
    text = "Fans say #MAGA to @someone_else in New York. A Ph.D. student wrote C and studied 9/11 in New York today."
    return gpuvec.build([text] * 5, dims=4, phrases=["new york"], language="en")


def test_a_query_finds_the_word_that_its_characters_were_in_the_text(posts):
    found = {"#MAGA": "maga", "@someone_else": "someone_else", "new york.": "new york", "“New York”,": "new york"}
    assert {query: posts.words[posts.row(query)] for query in found} == found
    assert posts.lexicon.find_many(list(found)).tolist() == list(map(posts.row, found))
    assert "C++" not in posts and "new, york" not in posts
    np.testing.assert_allclose(posts.similarity("-fan", "fan"), -1, atol=1e-6)


@pytest.mark.parametrize(("query", "split"), [("Ph.D.", "Ph . D ."), ("9/11", "9 / 11")])
def test_a_query_that_a_text_splits_is_told_so(posts, query, split):
    with pytest.raises(UnknownWordError) as error:
        posts.row(query)
    assert f"a text splits it into {split}," in str(error.value)
