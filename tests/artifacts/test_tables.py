import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuvec.artifacts import tables
from gpuvec.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "words.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tables.read_words(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "money\nhealth\nwar",
        "\ufeffmoney\r\n\r\n health \r\nwar\r\nmoney\r\n",
        "money, health, war\n",
        "money;health\nwar",
        "money health war",
        "# my axes\nmoney  # not cash\nhealth\n#not this one\nwar",
        "Word\nmoney\nhealth\nwar",
        "Axes for the study\nmoney\nhealth\nwar",
        "My axes\n\nmoney\nhealth\nwar",
        "- money\n- health\n- war",
        "1. money\n2. health\n3. war",
        "money 0,5\nhealth 0,25\nwar 1",
        "Wort;Wert\nmoney;0,5\nhealth;0,25\nwar;1\n;\n",
        'sep=,\nStudy of 2020,,\n,,\nid,term,note\n1,"money","cash,\nor credit"\n2,health,\n3,war,conflict',
        "1\tmoney\n2\thealth\n3\twar",
        "Axes\nword,note\nmoney,cash\nhealth,\nwar,conflict",
        "Keywords,\n,\nword,note\nmoney,cash\nhealth,care\nwar,conflict",
        "Author,Kim\nDraft,final\nWord,Comments\nmoney,cash\nhealth,care\nwar,conflict",
        "Axes for the study, second draft\nword, note\nmoney, cash\nhealth, care\nwar, conflict",
        "Axes\naxis,note\nmoney,not cash\nhealth,and care\nwar,conflict",
        "field,word\nstate,money\nstate,health\nstate,war",
        "Word,French\nmoney,argent\nhealth,santé\nwar,guerre",
        "Keywords\nmoney, health\nwar",
        "money,the cash that people have\nhealth\nwar",
    ],
)
def test_every_way_of_typing_a_list_gives_its_words(read, text):
    assert read(text) == ["money", "health", "war"]


@pytest.mark.parametrize("separator", [", ", "; ", " "])
@pytest.mark.parametrize("place", range(9))
@pytest.mark.parametrize("heading", ["word", "terms", "note"])
def test_a_heading_among_the_words_of_a_list_is_a_word(read, separator, place, heading):
    words = ["language", "speech", "grammar", "money", "bank", "trade", "war", "peace", "army"]
    words[place] = heading
    assert read("\n".join(separator.join(words[start : start + 3]) for start in (0, 3, 6))) == words


def test_odd_words_stay_words(read):
    words = ["ice cream", "#tag", "nan", "null", "=1+1", "1990", '"', "word", "<unk>", "Würde", "'tis"]
    assert read("\n".join(words)) == words


def test_a_list_with_the_byte_order_mark_of_utf16_is_read(read):
    assert read("tea\ncafé".encode("utf-16")) == ["tea", "café"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# only a comment\n\n", "no words"),
        ("language,word,grammar\nmoney,bank,trade", "line 1.*headings or words"),
        ("word, french\nmoney, argent", "line 1.*headings or words"),
        ("tea\ncafé".encode("latin-1"), "line 2.*UTF-8"),
        ("tea".encode("utf-16-le"), "UTF-16"),
    ],
)
def test_an_unusable_list_is_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        tables.read_words(tmp_path / "absent")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(tables.SIZE_LIMIT + 1)
    with pytest.raises(InputError, match="64 MiB"):
        tables.read_words(tmp_path / "huge")


@given(st.text("'=+-@a1 ", max_size=5))
def test_spreadsheet_text_never_starts_a_formula_and_reads_back(text):
    safe = tables.spreadsheet_safe(text)
    assert not safe.startswith(("=", "+", "-", "@"))
    assert tables.from_spreadsheet(safe) == text


@given(st.text('ab1 ,;\t"#\n.-\r', max_size=40))
def test_any_text_gives_distinct_words_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text(text, encoding="utf-8")
    try:
        words = tables.read_words(path)
    except InputError as error:
        assert "no words" in str(error)
    else:
        assert all(words) and len(set(words)) == len(words)
