"""What a study says beyond p: contrasting words, thin groups, words of one group, slopes, senses and positions."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import gpuvec
from gpuvec.analysis.breakdown import Breakdown
from gpuvec.cli import app
from gpuvec.errors import InputError
from tests.analysis.speeches import TOPICS, WORDS, corpus_of, speech, tastes

QUICK = {"permutations": 199, "threads": 1}
YEARS = np.arange(1900, 2000)


@pytest.fixture(scope="module")
def shifting():
    """word0 is about money, but for a share of its uses, growing from 0 to 1, that is about rivers. word1 is on war."""
    rng = np.random.default_rng(4)
    own = tastes(rng)
    own[:2] = np.eye(len(TOPICS))[[TOPICS.index("money"), TOPICS.index("war")]]
    texts = [speech(rng, own, 120, (year - 1900) / 99) for year in YEARS]
    texts[-9:] = [f"{text} Ship0 {topic}1 tide {topic}2." for text, topic in zip(texts[-9:], TOPICS, strict=False)]
    return corpus_of(texts, year=YEARS, era=np.where(YEARS < 1950, "early", "late"), sense=YEARS % 2)


def test_a_difference_is_put_in_words_and_senses(shifting, model):
    word = gpuvec.compare_groups(shifting, "era", "word0", model=model, **QUICK)["word0"]
    for era, topic in ("early", "money"), ("late", "river"):
        assert all(one.word.startswith(topic) and one.low > 0 for one in word.nearer[era][:8])
    rose, fell = word.senses
    assert rose.label.startswith("river") and fell.label.startswith("money") and rose.low < 0.5 < rose.high
    assert "is nearer to" in word.summary and f"The sense “{rose.label}”" in word.summary
    changed = gpuvec.trend(shifting, "year", "word0", model=model, **QUICK)["word0"]
    assert "moved towards river" in changed.summary and "away from money" in changed.summary
    assert changed.senses[0].label == rose.label and changed.senses[0].low > 0


def test_no_word_is_surely_nearer_in_random_groups_of_unequal_size(model, rng):
    corpus = corpus_of([speech(rng, tastes(rng), 100) for _ in range(80)], side=np.arange(80) < 15)
    result = gpuvec.compare_groups(corpus, "side", WORDS, model=model, **QUICK)
    assert np.mean([any(one.low > 0 for side in result[word].nearer.values() for one in side) for word in WORDS]) <= 0.1
    assert "80 units of evidence cannot rule out" in result.verdict()


def test_a_group_with_two_uses_is_not_described(model, rng):
    texts = [speech(rng, tastes(rng), 100, 0.8 * (n < 20)) for n in range(60)]
    texts += ["War0 war1 word0 war2.", "War3 war4 word0 war5.", "Law0 word0 law1."]
    corpus = corpus_of(texts, side=[*np.repeat(["a", "b", "c"], 20), "two", "two", "one"])
    word = gpuvec.compare_groups(corpus, "side", "word0", model=model, **QUICK)["word0"]
    assert (word.uses["two"], word.uses["one"]) == (2, 1)
    assert list(word.nearest) == list(word.nearer) == list(word.dimensions[0].values) == ["a", "b", "c"]
    assert word.dimensions[0].name == "river" and all(
        row.high - row.low < abs(word.dimensions[0].difference) for row in word.dimensions
    )


def test_a_word_of_one_group_is_listed_and_never_said_to_agree(model, rng):
    texts = [speech(rng, tastes(rng), 100) for _ in range(40)]
    corpus = corpus_of(
        [*texts[:20], *(text.replace("word7", "word8") for text in texts[20:])], side=np.arange(40) // 20
    )
    named = gpuvec.compare_groups(corpus, "side", "word7", model=model, **QUICK)
    assert named["word7"].only_in == "0" and named.as_json()["words"][0]["significant"] is None
    assert named.verdict().startswith("“word7” is used only in 0")
    search = gpuvec.compare_groups(corpus, "side", model=model, min_count=20, **QUICK)
    (own,) = search.exclusive
    assert (own.word, own.group, own.uses, own.elsewhere) == ("word7", "0", " ".join(texts[:20]).count("word7"), 0)


def test_a_number_gives_a_slope(shifting, model):
    result = gpuvec.compare_groups(shifting, "year", WORDS[:12], model=model, **QUICK)
    river, (low, high) = result["word0"].dimension("river"), result.ends
    uses = gpuvec.senses(shifting, "word0", model).uses
    expected = np.polyfit(YEARS[uses.documents], uses.vectors[:, TOPICS.index("river")], 1)[0]
    assert result.found == ["word0"] and (low, high) == (1910, 1989)
    assert river.slope == pytest.approx(expected, rel=0.1) and river.difference == pytest.approx(79 * river.slope)
    assert gpuvec.compare_groups(shifting, "sense", "word0", model=model, **QUICK).ends is None


@pytest.mark.parametrize("cluster", [False, "speaker"])
def test_a_trend_can_hold_a_field_fixed(model, rng, cluster):
    years = np.repeat(np.arange(30), 4)
    papers = rng.random(len(years)) < 0.1 + 0.8 * years / 29
    texts = [speech(rng, tastes(rng), 100, 0.9 * paper) for paper in papers]
    corpus = corpus_of(texts, year=years, paper=papers, speaker=years)
    free, held = (
        gpuvec.trend(corpus, "year", "word0", cluster=cluster, model=model, control=control, **QUICK)["word0"]
        for control in ((), "paper")
    )
    assert free.p == 1 / 200 and held.p > 0.05
    assert np.ptp(held.dimension("river").values) < np.ptp(free.dimension("river").values) / 2


def test_senses_are_found_with_their_shares_over_time(shifting, model):
    result = gpuvec.senses(shifting, "word0", model, "year", step=25)
    river, money = sorted(result, key=lambda sense: not sense.label.startswith("river"))
    assert money.label.startswith("money") and river.dimensions[0].name == "river"
    assert river.nearest[0].startswith("river") and all("river" in one.text.lower() for one in river.sentences)
    assert all(
        low < (12 + 25 * at) / 99 < high for at, (low, high) in enumerate(zip(river.low, river.high, strict=True))
    )
    uses = result.uses.to_frame()
    assert result.uses.vectors.shape == (len(uses), len(TOPICS))
    assert (uses["year"].astype(int) == YEARS[uses["document"]]).all() and set(uses["field sense"]) == {"0", "1"}
    counted = uses[~uses["is_copy"]]
    assert river.shares == pytest.approx(
        (counted["sense"] == river.label).groupby(counted["document"] // 25).mean().tolist()
    )
    assert result.to_frame()["share"].sum() == pytest.approx(1) and len(result.shares().to_frame()) == 8


def test_a_word_with_one_sense_gets_one_unless_more_are_asked_for(shifting, model):
    assert [len(gpuvec.senses(shifting, "word1", model, senses=count)) for count in (None, 3)] == [1, 3]
    assert len(gpuvec.senses(shifting, "word0", model, senses=1)) == 1
    assert gpuvec.senses(shifting, "tide", model, where="year=1999").verdict() == "“tide” has one sense in its 1 use."
    for options, message in [({"where": "year<1950"}, "Widen --where"), ({"step": 10}, "Give --by")]:
        with pytest.raises(InputError, match=message):
            gpuvec.senses(shifting, "tide", model, **options)


@pytest.mark.parametrize("are_shares", [False, True])
def test_a_breakdowns_intervals_cover_clustered_means(rng, are_shares):
    clusters = np.repeat(np.arange(30), rng.integers(2, 40, 30))
    values = rng.normal(size=(30, 400))[clusters] + rng.normal(size=(len(clusters), 400))
    means = Breakdown(clusters % 3, [clusters]).means(
        np.arange(len(clusters)), 1.0 * (values > 0) if are_shares else values, are_shares
    )
    assert 0.92 <= np.mean((means.low <= are_shares / 2) & (are_shares / 2 <= means.high)) <= 0.98


def test_texts_and_uses_are_placed_on_a_scale(shifting, model):
    scale = model.scale("money0,money1", "river0,river1")
    early, late = gpuvec.place_texts(shifting, scale, "era").to_frame().itertuples()
    assert (
        early.high < late.position and late.position > 0 and early.position == pytest.approx(-late.position, abs=1e-5)
    )
    moving, steady = gpuvec.place_texts(shifting, scale, "year", ["word0", "word1"], step=25).placed
    assert (np.diff(moving.positions) > 0).all() and moving.high[0] < 0 < moving.low[-1]
    assert max(steady.low) < min(steady.high)


def test_the_commands_print_and_write(shifting, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shifting.save("a.h5")
    model.save("model.h5")

    def run(line):
        return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout

    assert "has 2 senses" in run("senses a.h5 word0 --model model.h5 --by era -o a.png -o uses.csv")
    assert {"document", "sense", "era"} < set(pd.read_csv("uses.csv"))
    data = json.loads(run("senses a.h5 word0 --model model.h5 --by year --step 50 --json -o b.svg"))
    assert [part["title"] for part in data["parts"]] == ["1900–1949", "1950–1999"]
    scale = "scale model.h5 --low money0 --high river0"
    assert "uses of word0" in run(f"{scale} --texts a.h5 --by year word0 -o c.png")
    assert "slope" in run("compare a.h5 --model model.h5 --by year word0 -o d.png")
    with pytest.raises(InputError, match="Give --texts"):
        run(f"{scale} --by year")
