import numpy as np
import pytest

from gpuvec.errors import InputError
from gpuvec.model.ranking import best, nonzero_ranking


@pytest.mark.parametrize(("width", "top"), [(1, 1), (7, 20), (1023, 10), (5003, 1), (5003, 10), (5003, 700)])
@pytest.mark.parametrize("above", [-np.inf, 0])
def test_best_is_the_start_of_a_stable_sort_even_with_many_ties(rng, width, top, above):
    scores = rng.integers(-30, 30, (6, width)).astype(np.float32)
    scores[1], scores[2, -1], scores[3], scores[4] = 0, 99, -np.inf, rng.normal(size=width)
    expected = [
        (row, column, values[column], place)
        for row, values in enumerate(scores)
        for place, column in enumerate(np.argsort(-values, kind="stable")[:top])
        if values[column] > above
    ]
    assert list(zip(*best(scores, top, above), strict=True)) == expected


def test_a_zero_never_ranks_and_a_word_stays_text_in_a_notebook():
    ranking = nonzero_ranking(np.array([-1.0, 0, 2]), ["a", "b", "<i>"], 5)
    assert ranking == [("<i>", 2), ("a", -1)]
    assert "&lt;i&gt;" in ranking._repr_html_() and "<i>" not in ranking._repr_html_()


def test_asking_for_none_is_refused():
    with pytest.raises(InputError, match="1 or more"):
        best(np.ones((1, 3)), 0)
