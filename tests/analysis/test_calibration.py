"""With labels that mean nothing, tests and intervals keep their stated rates. What is planted is found."""

import numpy as np
import pytest

import gpuvec
from tests.analysis.speeches import TOPICS, WORDS, corpus_of, speech, tastes

SPEAKERS, EACH, COINS = 24, 5, 10
QUICK = {"permutations": 199, "threads": 1}


@pytest.fixture(scope="module")
def coins():
    """Speakers who differ in taste and in length. Fields split them, or their speeches, or order them, at random."""
    rng = np.random.default_rng(1)
    speakers = np.repeat(np.arange(SPEAKERS), EACH)
    own, lengths = [tastes(rng, 0.3) for _ in range(SPEAKERS)], rng.integers(20, 120, SPEAKERS)
    fields = {"speaker": [f"s{speaker}" for speaker in speakers]}
    for coin in range(COINS):
        fields[f"document{coin}"] = rng.permutation(len(speakers)) % 2
        fields[f"unequal{coin}"] = rng.permutation(len(speakers)) < 12
        fields[f"three{coin}"] = rng.permutation(len(speakers)) % 3
        fields[f"party{coin}"] = (rng.permutation(SPEAKERS) % 2)[speakers]
        fields[f"day{coin}"] = rng.permutation(len(speakers))
        fields[f"year{coin}"] = 1900 + EACH * rng.permutation(SPEAKERS)[speakers] + np.arange(len(speakers)) % EACH
    texts = [speech(rng, own[speaker], lengths[speaker]) for speaker in speakers]
    return corpus_of(texts, **fields)


def findings(study, corpus, model, field, coins=COINS, **options):
    results = (study(corpus, f"{field}{coin}", WORDS, model=model, **QUICK, **options) for coin in range(coins))
    return [result[word] for result in results for word in WORDS]


def share(values):
    return np.mean(list(values))


# Of 400 independent tests, 5% give 20 alarms, with a standard deviation of 4.4.
@pytest.mark.parametrize(
    ("field", "cluster"), [("document", False), ("unequal", False), ("three", False), ("party", "speaker")]
)
def test_random_groups_keep_the_stated_rates(coins, model, field, cluster):
    found = findings(gpuvec.compare_groups, coins, model, field, cluster=cluster)
    assert 0.02 <= share(word.p <= 0.05 for word in found) <= 0.085
    assert 0.42 <= share(word.p for word in found) <= 0.58
    assert 0.91 <= share(word.low <= 0 <= word.high for word in found) <= 0.99
    assert share(all(row.low <= 0 <= row.high for row in word.dimensions) for word in found) >= 0.91
    if field != "three":
        rows = [word.dimension(topic) for word in found for topic in TOPICS]
        assert 0.93 <= share(row.low <= 0 <= row.high for row in rows) <= 0.975
    # The correction leaves no bias, whatever the groups' sizes. Without it the mean is over two deviations.
    distances = np.array([word.distance for word in found])
    assert abs(distances.mean()) < 0.3 * distances.std()


def test_taking_one_speakers_documents_as_independent_gives_false_alarms(coins, model):
    found = findings(gpuvec.compare_groups, coins, model, "party", 2, cluster=False)
    assert share(word.p <= 0.05 for word in found) > 0.4


def test_random_numbers_give_no_slope(coins, model):
    found = findings(gpuvec.compare_groups, coins, model, "year", 5, cluster="speaker")
    assert 0.015 <= share(word.p <= 0.05 for word in found) <= 0.095
    rows = [word.dimension(topic) for word in found for topic in TOPICS]
    assert 0.93 <= share(row.low <= 0 <= row.high for row in rows) <= 0.975 and rows[0].slope is not None


@pytest.mark.parametrize(("field", "cluster"), [("day", False), ("year", "speaker")])
def test_random_times_keep_the_stated_rates(coins, model, field, cluster):
    found = findings(gpuvec.trend, coins, model, field, cluster=cluster, step=20)
    assert 0.02 <= share(word.p <= 0.05 for word in found) <= 0.085
    assert 0.91 <= share(word.low <= 0 <= word.high for word in found) <= 0.99
    # Nothing changes, so a word's mean over all coins and periods is the truth.
    lines = [(line.values, line.low, line.high) for word in found for line in map(word.dimension, TOPICS)]
    values, low, high = np.reshape(lines, (COINS, len(WORDS) * len(TOPICS), 3, -1)).transpose(2, 0, 3, 1)
    truth = np.nanmean(values, axis=(0, 1))
    if cluster:  # The bands are for speakers in general, who have no taste for any word.
        truth = np.tile(truth.reshape(len(WORDS), -1).mean(axis=0), len(WORDS))
    covered = ((low <= truth) & (truth <= high))[~np.isnan(values)]
    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize(
    ("study", "field", "cluster"),
    [
        (gpuvec.compare_groups, "document", False),
        (gpuvec.compare_groups, "party", "speaker"),
        (gpuvec.trend, "year", "speaker"),
    ],
)
def test_a_search_of_random_labels_finds_nothing(coins, model, study, field, cluster):
    results = [study(coins, f"{field}{coin}", cluster=cluster, model=model, **QUICK) for coin in range(3)]
    assert [result.found for result in results] == [[]] * 3
    assert results[0].verdict().startswith("No word") and len(results[0]) > 100


@pytest.fixture(scope="module")
def planted():
    """From 1960 on, word0 is mostly about rivers. Blue speaks more in those years, and Green half as often early."""
    rng = np.random.default_rng(2)
    years = np.repeat(np.arange(1920, 2000), 3)
    parties = np.where(rng.random(len(years)) < np.where(years < 1960, 0.2, 0.8), "Blue", "Green")
    texts = [speech(rng, tastes(rng), 80, 0.6 * (year >= 1960)) for year in years]
    eras = np.where(years < 1960, "early", "late")
    return corpus_of(texts, year=years, party=parties, era=eras)


def test_a_sense_planted_in_one_group_is_found_and_named(planted, model):
    result = gpuvec.compare_groups(planted, "era", model=model, **QUICK)
    word = result["word0"]
    assert result.found[0] == "word0" and not set(result.found[1:]) & set(WORDS)
    assert word.significant and word.low > 0 and word.p == 1 / 200
    assert (word.dimensions[0].name, word.dimensions[0].groups) == ("river", ("early", "late"))
    assert word.dimensions[0].low > 0
    assert all(near.startswith("river") for near in word.nearest["late"][:5])
    assert all("river" in example.text and example.fields["era"] == "late" for example in word.sentences["late"])


def test_a_sense_planted_from_one_year_on_is_found_named_and_dated(planted, model):
    result = gpuvec.trend(planted, "year", step=10, model=model, **QUICK)
    word, river = result["word0"], result["word0"].dimensions[0]
    assert result.found[0] == "word0" and not set(result.found[1:]) & set(WORDS)
    assert abs(int(word.turn) - 1960) <= 1 and river.name == "river" and river.change > 0
    assert word.periods[4] == "1960..1969" and max(river.high[:4]) < min(river.low[4:])


@pytest.mark.parametrize("control", ["era", "year", ["era", "year"]])
def test_holding_the_cause_fixed_removes_the_difference(planted, model, control):
    free, held = (
        gpuvec.compare_groups(planted, "party", "word0", model=model, control=fields, **QUICK)["word0"]
        for fields in ((), control)
    )
    assert free.p == 1 / 200 and free.low > 0
    assert held.p > 0.05 and held.low < 0 < held.high


def test_a_field_that_varies_within_a_speaker_can_be_held_fixed(model, rng):
    speakers = np.repeat(np.arange(40), 8)
    written = rng.random(len(speakers)) < np.where(speakers % 2, 0.75, 0.25)
    texts = [speech(rng, tastes(rng), 80, 0.9 * kind) for kind in written]
    corpus = corpus_of(texts, speaker=speakers, party=speakers % 2, written=written)
    free, held = (
        gpuvec.compare_groups(corpus, "party", WORDS, model=model, control=c, **QUICK) for c in ((), "written")
    )
    assert held.cluster == "speaker" and "word0" in free.found and "word0" not in held.found
    assert held["word0"].low < 0 < held["word0"].high


def test_using_a_word_more_often_is_no_difference_in_meaning(model, rng):
    sides = np.arange(80) % 4 == 0
    texts = [speech(rng, tastes(rng), 400 if side else 15) for side in sides]
    result = gpuvec.compare_groups(corpus_of(texts, side=sides), "side", model=model, **QUICK)
    assert result.found == [] and (result.to_frame()["p"] <= 0.05).mean() < 0.12


def test_two_speakers_a_side_prove_nothing_however_they_differ(model, rng):
    speakers = np.repeat(np.arange(4), 10)
    texts = [speech(rng, tastes(rng), 200, speaker % 2) for speaker in speakers]
    result = gpuvec.compare_groups(
        corpus_of(texts, speaker=speakers, party=speakers % 2), "party", "word0", model=model
    )
    word = result["word0"]
    assert word.p == pytest.approx(1 / 3, abs=0.05) and word.low <= 0 < word.distance and "6 ways" in result.notes[-1]
