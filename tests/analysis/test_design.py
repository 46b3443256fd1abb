import numpy as np
import pytest

from gpuvec.analysis import design as designs
from gpuvec.analysis.periods import cut
from gpuvec.analysis.plans import GroupPlan, TimePlan
from gpuvec.artifacts.fields import Field
from gpuvec.errors import InputError
from gpuvec.settings.study import GroupSettings, TrendSettings
from tests.analysis.speeches import corpus_of

NUMBERS = np.arange(120)
SPEAKERS, PARTIES = NUMBERS // 6, NUMBERS // 6 % 2


@pytest.fixture
def plan_of():
    def make(settings=(), **fields):
        corpus = corpus_of(["A dog."] * 120, **{"party": PARTIES} | fields)
        options = GroupSettings(**dict(settings))
        return GroupPlan(corpus, "party", options, options.groups, options.control)

    return make


@pytest.mark.parametrize(
    ("fields", "cluster", "units"),
    [
        ({"speaker": SPEAKERS}, "speaker", 20),
        ({"session": NUMBERS // 2, "Speaker": SPEAKERS, "id": NUMBERS}, "Speaker", 20),
        ({"speaker": SPEAKERS, "party": np.where(NUMBERS < 3, 1, PARTIES)}, "speaker", 21),  # One changes party.
        ({"speaker": SPEAKERS, "party": np.where(NUMBERS % 6 == 0, 1 - PARTIES, PARTIES)}, "speaker", 40),
        ({"speaker": np.where(SPEAKERS < 18, SPEAKERS.astype(str), "")}, "speaker", 30),
        ({"speaker": SPEAKERS % 4}, "speaker", 4),
        ({"colour": np.array(["red", "blue"])[PARTIES]}, None, 120),  # Another name for the groups.
        ({"topic": NUMBERS % 3, "speaker": NUMBERS % 17}, None, 120),
    ],
)
def test_the_coarsest_field_that_nests_is_the_unit(plan_of, fields, cluster, units):
    (design,) = plan_of(**fields).designs
    assert (design.clustering.field, sum(design.sizes)) == (cluster, units)


def test_every_field_that_goes_with_the_groups_gives_units(plan_of):
    debates = 2 * (NUMBERS % 7) + np.where(NUMBERS % 5, PARTIES, 1 - PARTIES)
    plan = plan_of(debate=debates, speaker=SPEAKERS)
    assert plan.fields == ["speaker", "debate"] and [len(design.crossings) for design in plan.designs] == [1, 2]


def test_a_measure_in_which_a_few_documents_agree_is_no_unit(plan_of):
    assert plan_of(income=np.where(NUMBERS < 12, SPEAKERS, NUMBERS) * 10.5).fields == []
    assert plan_of(score=SPEAKERS * 10.5).fields == ["score"]


def test_the_unit_can_be_named(plan_of):
    fields = {"speaker": SPEAKERS, "topic": NUMBERS % 3}
    assert plan_of({"cluster": "none"}, **fields).designs[0].sizes == [60, 60]
    few = plan_of({"cluster": "topic"}, **fields)
    assert few.designs[0].sizes == [3, 3] and "only 20 ways" in few.notes[-1]


def test_groups_are_values_or_ranges_and_leave_the_rest_out(plan_of):
    design = plan_of({"groups": "100..,0..9"}, party=NUMBERS).designs[0]
    assert design.labels[design.units[[0, 9, 100]]].tolist() == [1, 1, 0] and (design.units[10:100] == -1).all()
    plan = plan_of({"groups": '"Red, dark", blue'}, party=["red, dark", "Blue", "", "Pink"] * 30)
    assert plan.designs[0].sizes == [30, 30] and "left out: 30" in plan.notes[0]


@pytest.mark.parametrize(
    ("settings", "fields", "message"),
    [
        ({}, {"party": NUMBERS}, "use `trend`"),
        ({}, {"party": ["a"] * 120}, "needs two groups"),
        ({"groups": "0,7"}, {}, "commonest values"),
        ({"groups": "0..1,1"}, {}, "share documents"),
        ({"groups": "0,1", "where": "party=1"}, {}, "meets --where"),
        ({"control": "speaker"}, {"speaker": [f"s{n}" for n in SPEAKERS]}, "nothing to compare"),
        ({}, {"speaker": np.where(PARTIES, 0, SPEAKERS % 4 + 1)}, "--cluster none"),
        ({"cluster": "author"}, {}, "no field 'author'"),
    ],
)
def test_what_cannot_be_compared_is_an_error(plan_of, settings, fields, message):
    with pytest.raises(InputError, match=message):
        plan_of(settings, **fields)


def test_very_many_units_are_joined_within_their_group_and_stratum(plan_of, monkeypatch):
    monkeypatch.setattr(designs, "_ENOUGH_UNITS", 30)
    monkeypatch.setattr(designs, "_ENOUGH_IN_GROUP", 5)
    design = plan_of({"control": "topic"}, topic=NUMBERS % 3).designs[0]
    assert set(np.bincount(design.units)) == {4} and design.sizes == [60, 60]
    assert (design.labels[design.units] == PARTIES).all() and (design.strata[design.units] == NUMBERS % 3).all()


def test_speakers_follow_time_but_decades_and_eras_only_restate_it():
    years = 1880 + NUMBERS
    fields = {"year": years, "decade": [f"{year // 10}0s" for year in years], "era": years // 50, "party": PARTIES}
    assert TimePlan(corpus_of(["A dog."] * 120, **fields), "year", TrendSettings()).fields == []
    corpus = corpus_of(["A dog."] * 120, **fields, speaker=SPEAKERS)
    design = TimePlan(corpus, "year", TrendSettings()).designs[0]
    assert design.clustering.field == "speaker" and len(design.labels) == 20 and (np.diff(design.labels) >= 0).all()
    lasting = TimePlan(corpus, "year", TrendSettings(cluster="party")).designs[0]
    assert len(lasting.labels) == 16 and (lasting.strata[lasting.units] == PARTIES).all()


@pytest.mark.parametrize(
    ("values", "step", "labels"),
    [
        ("1987 1989 1990 2011", 10, "1987..1989 1990..1999 2010..2011"),
        ("1987 1989 1990 2011", None, "1987 1989 1990 2011"),
        ("0.1 0.3 0.35", "0.1", "0.1..0.2 0.3..0.35"),
        ("1969-12-31 1970-01-01 1985-06-01", 10, "1969 1970..1979 1980..1985"),
        ("2020-01-05 2020-03-31 2020-04-01", "3m", "2020-01..2020-03 2020-04"),
        ("2024-01-06 2024-01-07 2024-01-08", "1 week", "2024-01-06..2024-01-07 2024-01-08"),
    ],
)
def test_periods_start_at_round_times(values, step, labels):
    times, is_date = Field("t", np.arange(len(values.split())), values.split()).as_numbers(np.True_)
    assert [period.label for period in cut(times, is_date, step, 100)[0]] == labels.split()


@pytest.mark.parametrize(("step", "is_date"), [(0, False), ("3m", False), (1e6, False), (0.5, True), ("soon", True)])
def test_a_step_that_does_not_fit_is_an_error(step, is_date):
    with pytest.raises(InputError, match="--step"):
        cut(np.arange(10.0), is_date, step, 100)
