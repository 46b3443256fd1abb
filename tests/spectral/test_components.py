import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuvec
from gpuvec.errors import InputError
from gpuvec.spectral.components import class_places
from gpuvec.spectral.ontology import CLASSES, read_links, split_term, sumo_classes, term_classes, word_classes

PUBLISHED = {"situation": 15, "action": 47, "event": 15, "time": 16, "personal": 21, "physical entity": 36}

KIF = """\
;; A comment with ( and " and (subclass Commented Out)
(subclass Farmer SocialRole)
(documentation Farmer EnglishLanguage "Says \\"(subclass Quoted Out)\\"; on
two lines.")
(subclass
   DairyFarmer ; a comment inside
   Farmer)
(subclass DairyFarmer Animal)
(instance Harvest Day)
(=> (instance ?X Farmer) (instance Ruled Human))
(subclass (FoodForFn Animal) Object)
(subclass Bushel UnknownThing)
"""


@pytest.fixture
def kif(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "own.kif").write_bytes(text.encode(encoding))
        return tmp_path / "own.kif"

    return write


def test_sumo_terms_fall_in_the_first_class_that_they_descend_from():
    classes = sumo_classes()
    terms = ["Monday", "Woman", "Buying", "Eating", "Dead", "Bird", "Meter"]
    assert [classes[term] for term in terms] == [*CLASSES, "other"]
    assert len(word_classes(classes)) > 1000


@pytest.mark.parametrize(
    ("prefix", "line_end", "encoding"), [("", "\n", "utf-8"), ("\ufeff", "\r\n", "utf-8"), ("; ©\n", "\r", "latin-1")]
)
def test_a_kif_file_builds_on_sumo_and_only_its_plain_statements_count(kif, prefix, line_end, encoding):
    classes = term_classes([kif((prefix + KIF).replace("\n", line_end), encoding)])
    assert classes == {"Farmer": "personal", "DairyFarmer": "personal", "Harvest": "time", "Bushel": "other"}


def test_a_cycle_of_subclasses_ends(kif):
    assert term_classes([kif("(subclass A B) (subclass B A) (subclass B Object)")])["A"] == "physical entity"


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("(subclass A B)\n(subclass C D\n(subclass E F)", "utf-8", "line 2: a parenthesis is never closed"),
        ("(subclass A B))", "utf-8", "line 1: a parenthesis closes nothing"),
        ('\n\n(documentation A "open)', "utf-8", "line 3: a quotation mark is never closed"),
        ("dog\ncat\n", "utf-8", "no statement"),
        ("(subclass A B)", "utf-16", "UTF-8"),
        ("(subclass Café Object)", "latin-1", "not UTF-8"),
    ],
)
def test_a_broken_kif_file_is_named_with_its_cause(kif, text, encoding, message):
    with pytest.raises(InputError, match=message):
        read_links(kif(text, encoding))


@given(st.lists(st.sampled_from(["(", ")", '"', ";", "\n", "\\", " ", "subclass ", "A ", "(subclass B Human)"])))
def test_any_text_gives_links_or_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzz.kif"
    path.write_text("".join(pieces))
    with contextlib.suppress(InputError):
        assert not any(set(term + parent) & set('();" \n') for term, parent in read_links(path))


def test_camel_case_is_split():
    assert split_term("USState") == ["us", "state"]
    assert split_term("ÉcoleNormale-2_x") == ["école", "normale"]
    assert split_term("كتاب") == ["كتاب"]


def test_a_whole_term_outranks_a_part_of_one():
    classes = {"MusicFestival": "time", "MakingMusic": "action", "Festival": "event", "making": "other"}
    assert word_classes(classes) == {
        "festival": ("event", False),
        "music": ("action", True),
        "making": ("action", True),
    }


def test_places_follow_the_published_proportions():
    plenty = dict.fromkeys([*CLASSES, "other"], 1000)
    assert class_places(150, plenty) == PUBLISHED | {"other": 0}
    assert class_places(600, plenty) == {name: 4 * share for name, share in PUBLISHED.items()} | {"other": 0}


@given(st.integers(1, 900), st.dictionaries(st.sampled_from([*CLASSES, "other"]), st.integers(1, 300)))
def test_a_class_that_runs_out_passes_its_places_on(total, available):
    places = class_places(total, available)
    assert sum(places.values()) == min(total, sum(available.values()))
    assert all(0 <= places[name] <= available[name] for name in available)
    assert not places["other"] or all(places[name] == available[name] for name in available if name != "other")


def test_the_most_frequent_terms_of_each_class_are_taken():
    counts = {
        "monday": 2,
        "june": 5,
        "man": 3,
        "woman": 4,
        "buying": 6,
        "hunting": 7,
        "voting": 1,
        "bird": 2,
        "fish": 9,
    }
    words = [
        word
        for word, count in (counts | {"meter": 20, "state": 30, "social": 40, "July": 50}).items()
        for _ in range(count)
    ]
    # Of 5 places, action's 47/120 come to 2, and time, personal and physical entity get one each.
    # Meter is in no class, state only shares its stem with Stating, social is part of a term, and July is a name.
    model = gpuvec.build([words], method="spectral", dims=5)
    assert model.dimensions == ["june", "woman", "hunting", "buying", "fish"]
