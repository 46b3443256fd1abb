"""Real passages that depend on each other give no findings under the defaults. What is planted in them is found.

They are cut from the Wikipedia articles that come with gensim. Passages of one article share their story.
"""

import re

import numpy as np
import pytest

import gpuvec
from gpuvec.interchange.sets import gensim_data
from tests.analysis.speeches import corpus_of

ARTICLES, EACH, LENGTH = 96, 14, 70
STORIES = np.repeat(np.arange(ARTICLES), EACH)
A_THURSDAY = np.datetime64("2021-04-01")


@pytest.fixture(scope="module")
def passages():
    articles = (line.split() for line in (gensim_data() / "head500.noblanks.cor").read_text("utf-8").splitlines())
    long = [words for words in articles if len(words) >= EACH * LENGTH][:ARTICLES]
    return np.array([" ".join(words[at * LENGTH :][:LENGTH]) for words in long for at in range(EACH)], object)


@pytest.fixture(scope="module")
def search(passages):
    model = gpuvec.build(corpus_of(passages), dims=40, threads=1)

    def run(study, texts, by, options=(), **fields):
        quick = {"permutations": 199, "min_count": 40, "threads": 1} | dict(options)
        return study(corpus_of(texts, **fields), by, model=model, **quick)

    return run


def alarms(*results):
    return np.mean(np.concatenate([result.to_frame()["p"] <= 0.05 for result in results]))


def planted(passages, where, rng):
    """In the passages of the mask `where`, five words of the arts follow each "time"."""

    def followed(_):
        return " ".join(["time", *rng.choice(["music", "film", "art", "novel", "song", "paint", "poem", "actor"], 5)])

    return [re.sub(r"\btime\b", followed, text) if late else text for text, late in zip(passages, where, strict=True)]


@pytest.mark.parametrize(("days", "blocks"), [(1, "1 day"), (7, "1 week")])
def test_stories_that_last_a_day_or_a_week_are_no_change(passages, search, rng, days, blocks):
    def dealt(**options):
        stories = rng.permutation(ARTICLES)[STORIES] // 2
        dates = A_THURSDAY + days * stories + rng.integers(days, size=len(stories))
        return search(gpuvec.trend, passages, "date", options, date=dates.astype(str))

    results = [dealt(), dealt()]
    assert [(result.found, result.blocks) for result in results] == [([], blocks)] * 2
    assert 0.01 <= alarms(*results) <= 0.09 and f"block of {blocks}" in " ".join(results[0].notes)
    assert alarms(dealt(cluster=False)) > 0.4


def test_periods_as_groups_get_blocks_too(passages, search, rng):
    dates = (A_THURSDAY + rng.permutation(ARTICLES)[STORIES]).astype(str)
    result = search(gpuvec.compare_groups, passages, "date", {"groups": "..2021-05-15,2021-05-16.."}, date=dates)
    assert (result.found, result.blocks) == ([], "1 day") and alarms(result) <= 0.1


def test_independent_passages_lose_no_power(passages, search, rng):
    years = rng.integers(1900, 2000, len(passages))
    texts = planted(passages, years >= 1950, rng)
    default, plain = (search(gpuvec.trend, texts, "year", {"cluster": c}, year=years) for c in (None, False))
    assert default.blocks is None and default.to_frame().equals(plain.to_frame())
    assert "time" in default.found and abs(int(default["time"].turn) - 1950) <= 5


def test_a_change_is_found_among_shared_stories(passages, search, rng):
    days = rng.permutation(ARTICLES)[STORIES]
    result = search(gpuvec.trend, planted(passages, days >= 48, rng), "date", date=(A_THURSDAY + days).astype(str))
    assert "time" in result.found and result.blocks == "1 day"


@pytest.mark.parametrize("habits", ["speaker", "debate"])
def test_a_finding_must_hold_under_both_of_two_crossed_fields(passages, search, rng, habits):
    """Parties are dealt to speakers, and a debate leans 70 to 30 by party. The stories go with one of the two."""
    stories, noise = rng.permutation(ARTICLES)[STORIES], 2 * rng.integers(12, size=len(STORIES))
    agreeing = (stories + (rng.random(len(stories)) < 0.3)) % 2
    if habits == "speaker":
        fields = {"party": stories % 2, "speaker": stories, "debate": noise + agreeing}
    else:
        fields = {"party": agreeing, "speaker": noise + agreeing, "debate": stories}
    result = search(gpuvec.compare_groups, passages, "party", **fields)
    assert (result.found, result.clusters) == ([], ["speaker", "debate"]) and alarms(result) <= 0.09
    other = {"cluster": "debate" if habits == "speaker" else "speaker"}
    assert alarms(search(gpuvec.compare_groups, passages, "party", other, **fields)) > 0.12


def test_a_reprint_counts_once_however_it_is_wrapped_or_garbled(passages, search, rng):
    sides = rng.integers(2, size=len(passages))
    reprinted = np.flatnonzero(sides == 0)[:200]

    def reprint(text):
        words = (word + "." * (at % 9 == 0) for at, word in enumerate(text.split()) if rng.random() > 0.05)
        return " ".join(words)

    texts = [*passages, *(reprint(text) for text in passages[reprinted] for _ in range(3))]
    result = search(gpuvec.compare_groups, texts, "side", side=[*sides, *[0] * 600])
    assert result.found == [] and alarms(result) <= 0.1
    assert result.copied == pytest.approx(600 / len(texts), abs=0.05) and "repeat another passage" in result.notes[1]


def test_boilerplate_counts_once(passages, search, rng):
    sides, names = rng.integers(2, size=len(passages)), passages[0].split()
    footers = ["Read all world new first time.", "Work state american includ year number"]
    texts = [
        f"{text}. {footers[side]} {rng.choice(names)} {rng.choice(names)}."
        for text, side in zip(passages, sides, strict=True)
    ]
    result = search(gpuvec.compare_groups, texts, "side", side=sides)
    assert not set(result.found) & set(" ".join(footers).lower().replace(".", "").split())
