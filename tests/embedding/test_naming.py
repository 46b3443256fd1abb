"""The greedy cover against its definition, and what a named space promises."""

import dataclasses
import types

import numpy as np
import pytest

from gpuvec.embedding.cover import greedy_cover
from gpuvec.embedding.naming import choose_axes
from gpuvec.linalg.tall import Tall
from gpuvec.pipeline.stages import runtime_for
from gpuvec.runtime.device import to_host
from gpuvec.words.lexicon import Lexicon


def literal_cover(levels, weights, floor, pinned, count):
    covers, picks = levels.astype(int), list(range(pinned))

    def total(names):
        return weights @ covers[:, names].max(axis=1, initial=floor)

    while len(picks) < count:
        free = [candidate for candidate in range(levels.shape[1]) if candidate not in picks]
        picks.append(max(free, key=lambda candidate: total([*picks, candidate])))
    return picks


@pytest.mark.parametrize("shape", [(1, 1, 0, 1), (3, 9, 0, 9), (150, 77, 0, 20), (70, 301, 4, 15)])
def test_the_cover_takes_the_candidate_that_raises_the_sum_most(rng, device, shape):
    words, candidates, pinned, count = shape
    chosen = runtime_for({"device": device}).choose_device(0)
    levels = (256 * rng.random((words, candidates)) ** 6).astype(np.uint8)
    levels[:, -1] = levels[:, candidates // 2]  # A tie.
    weights = rng.integers(0, 256, words, np.int32)
    picks = greedy_cover(chosen.upload(levels), chosen.upload(weights), 12, pinned, count, chosen)
    assert to_host(picks).tolist() == literal_cover(levels, weights, 12, pinned, count)


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def clusters(rng, size=240, rank=8):
    """Word i belongs to cluster i % rank."""
    centres = np.linalg.qr(rng.standard_normal((rank, rank)))[0]
    space = unit(centres[np.arange(size) % rank] + 0.1 * rng.standard_normal((size, rank)))
    words = ["".join(letters) for letters in rng.choice(list("abcdefghijk"), (size, 8))]
    return space, dataclasses.replace(Lexicon.of_words(words), counts=10_000 // np.arange(10, size + 10))


def named(space, lexicon, count, pinned=(), candidates=None, **resources):
    runtime = runtime_for({"device": "cpu", **resources})
    chosen, tall = runtime.choose_device(0), Tall(runtime)
    with chosen.current(), tall.blas():
        axes = choose_axes(
            lambda rows: chosen.upload(space[rows]), lexicon, count, np.array(pinned), chosen, tall, candidates
        )
        return types.SimpleNamespace(**axes._asdict(), vectors=space @ to_host(axes.rotation))


def test_each_cluster_gets_an_axis_with_a_name_and_a_label_of_its_own(rng, device):
    space, lexicon = clusters(rng)
    found = named(space, lexicon, 8, device=device)
    assert sorted(found.rows % 8) == list(range(8))
    assert found.rows.tolist() == sorted(found.rows)
    assert np.array_equal(found.rows[found.vectors.argmax(axis=1)] % 8, np.arange(240) % 8)
    for name, label in zip(found.rows, found.labels, strict=True):
        assert [row % 8 for row in {*label} - {name}] == [name % 8] * 3
    np.testing.assert_allclose(found.scores, unit(found.vectors)[found.rows].diagonal(), atol=1e-5)
    np.testing.assert_allclose(unit(found.vectors) @ unit(found.vectors).T, space @ space.T, atol=1e-5)


def test_cosines_hold_when_the_names_span_less_than_the_space(rng, device):
    space, lexicon = clusters(rng)
    space[:8] = space[0]
    found = named(space, lexicon, 8, range(8), device=device)
    np.testing.assert_allclose(unit(found.vectors) @ unit(found.vectors).T, space @ space.T, atol=1e-5)


def test_pinned_words_come_first_and_their_clusters_get_no_second_name(rng, device):
    space, lexicon = clusters(rng)
    found = named(space, lexicon, 8, [239, 100], device=device)
    assert found.rows[:2].tolist() == [239, 100]
    assert sorted(found.rows % 8) == list(range(8))
    assert named(space, lexicon, 2, [239, 100], device=device).vectors.shape == (240, 2)


def test_a_label_has_no_variant_of_its_name(rng):
    space, lexicon = clusters(rng)
    words = list(lexicon.words)
    words[0:40:8] = "drug", "drugs", "drug abuse", "illegal drug", "Drugstore"
    space[0:40:8] = space[0]
    found = named(space, dataclasses.replace(lexicon, words=words), 8, [0])
    assert len(found.labels[0]) == 3 and min(found.labels[0]) >= 40


def test_names_come_from_the_candidates(rng):
    assert named(*clusters(rng), 8, candidates=np.arange(100, 140)).rows.min() >= 100


def test_stop_words_have_vectors_and_change_nothing_else(rng):
    space, lexicon = clusters(rng)
    extra = dataclasses.replace(
        Lexicon.of_words([f"stop{letter}" for letter in "abcdefghij"] + lexicon.words),
        counts=np.concatenate([np.full(10, 5000), lexicon.counts]),
        stop=np.arange(250) < 10,
    )
    plain, found = named(space, lexicon, 8), named(np.concatenate([space[:10], space]), extra, 8)
    assert (found.rows - 10).tolist() == plain.rows.tolist()
    assert (np.array(found.labels) - 10).tolist() == plain.labels
    np.testing.assert_allclose(
        unit(found.vectors), unit(np.concatenate([plain.vectors[:10], plain.vectors])), atol=1e-5
    )


def test_the_result_is_the_same_to_the_bit_for_any_thread_count(rng):
    space, lexicon = clusters(rng, 1700, 24)
    alone, shared = (named(space, lexicon, 24, threads=threads) for threads in (1, 3))
    assert alone.labels == shared.labels
    np.testing.assert_array_equal(alone.vectors, shared.vectors)
