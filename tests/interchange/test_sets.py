import pytest

from gpuvec.errors import InputError
from gpuvec.evaluation import Categories, Pairs, Questions, read_set

PAIRS = [("cat", "dog", 7.5), ("nan", "null", 1.0), ("#tag", "1990", 0.25), ("sun", "moon", 4.0)]


@pytest.fixture
def read(tmp_path):
    def read(text, split="all"):
        (tmp_path / "set.txt").write_bytes(text.encode())
        return read_set(tmp_path / "set.txt", split)

    return read


@pytest.mark.parametrize("point", ".,")
@pytest.mark.parametrize(
    ("above", "line"),
    [
        ("", "{a} {b} {score}"),
        ("Word 1 Word 2 Human (mean)\n", "{a}   {b}  {score}  "),
        ("\ufeff# A comment, with 2 commas, 3\n\n", "{a}\t{b}\t{score}\r"),
        ("Ratings of 2024;;\n;;\nerstes;zweites;Wert\n", "{a};{b};{score};"),
        ("Word 1,Word 2,Human (mean),1,2\n", '{a},{b},"{score}",3,4'),
        ("id\tPOS\tword1\tword2\tSD\tSimLex999\n", "{index}\tN\t{a}\t{b}\t0.4\t{score}"),
        ("word1;word2;sd_score;mean_score\n", "{a};{b};0.4;{score}"),
        ("word1;word2;ScoreStdDev;n_ratings;MeanRating\n", "{a};{b};0.4;12;{score}"),
        ("w1;w2;rating1;rating2;average\n", "{a};{b};3;4;{score}"),
        ("w1;w2;model_score;mean_length;human score\n", "{a};{b};3;4;{score}"),
        ("w1;w2;variance;Wert\n", "{a};{b};3;{score}"),
        ("My ratings\n\n", "{a} {b} {score}"),
        ("word1\tword2\n", "{a}\t{b}\t{score}"),
        ("", "{a}\t{b}\tN\t{score}\t2.7"),
        ("", "{score}\t{a}\t{b}"),
    ],
)
def test_every_way_of_saving_pairs_gives_the_same(read, above, line, point):
    lines = (
        line.format(index=index, a=a, b=b, score=str(score).replace(".", point))
        for index, (a, b, score) in enumerate(PAIRS)
    )
    assert read(above + "\n".join(lines)) == Pairs("set.txt", PAIRS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b 1\nc d 2\ne f NA\n", "line 3.*two words and a score"),
        ("a b NA\nc d 2\ne f 3\n", "line 1.*two words and a score"),
        ("w1,w2,score\na,b,\nc,d,2\ne,f,3\n", "line 2.*two words and a score"),
        ("cat,dog\nc,d,2\ne,f,3\ng,h,4\n", "line 1.*two words and a score"),
        ("Ratings\ncat\tdog\t\nc\td\t2\ne\tf\t3\ng\th\t4\n", "line 2.*two words and a score"),
        ("cat dog\nc d 2\ne f 3\n", "line 1.*two words and a score"),
        ("cat,dog,7..5\nc,d,2\ne,f,3\n", "line 1.*two words and a score"),
        ("cat,dog,high\ncat,d,2\ne,dog,3\n", "line 1.*two words and a score"),
        ("j k l\na b c e\nf g h i\n", "line 1.*four words"),
        ("w1,w2,similarity,relatedness\na,b,7,5\nc,d,2,25\n", "several columns"),
        ("w1,w2,sd\na,b,7\nc,d,2\n", r"no score.*\(sd\)"),
        (": kind\nj k l\na b c e\nf g h i\n", "line 2.*four words"),
        ("a,b,7,5\nc,d,2,25\n", "line 1.*one score or two cells"),
        ("w1,w2,score\na,b,7\nc,d,2,25\n", "line 3.*one score or two cells"),
        ("w1,w2,x,y\na,b,7,5\nc,d,2,25\n", r"several columns of numbers \(x, y\)"),
        ("a b c e\nf g h i\nj k l\n", "line 3.*four words"),
        ("cat\ndog\n", "not a benchmark set"),
        ("word1,word2,sd,mean\n", "not a benchmark set"),
        ("", "not a benchmark set"),
    ],
)
def test_an_unclear_file_is_refused_with_the_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_sections_do_not_count_towards_the_halves(read):
    text = ": first kind\nman king woman queen\n: second\nfoot shoe hand glove\nup down in out\n"
    assert read(text, "test") == Questions("set.txt (test)", [("foot", "shoe", "hand", "glove")])
    assert [question[0] for question in read(text, "dev").items] == ["man", "up"]


def test_a_folder_holds_a_category_in_each_list(tmp_path):
    for name, text in {"b.txt": "x\ny", "a.txt": "z", ".DS_Store": "\0", "README.txt": "words", "c.png": "\0"}.items():
        (tmp_path / name).write_text(text)
    assert read_set(tmp_path) == Categories(tmp_path.name, [("a", ["z"]), ("b", ["x", "y"])])


def test_gensims_sets_have_their_published_sizes():
    assert [len(read_set(name).items) for name in ("simlex999", "wordsim353", "analogies")] == [999, 353, 19544]
