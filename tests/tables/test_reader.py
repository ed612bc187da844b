"""The CSV reader: every way of saving a table, and the errors for those that leave doubt."""

import re
from pathlib import Path

import numpy as np
import pytest

from svdimg import read_table
from svdimg.cli.flags import with_flags
from svdimg.errors import SvdimgError

CLEAN = "town,rain,sun,wind\nOslo,1.5,-20,3\nKöln,,1200.25,6\nBern,7,8,0.5\n"
VALUES = [[1.5, -20, 3], [np.nan, 1200.25, 6], [7, 8, 0.5]]


@pytest.fixture
def read(here):
    """Return a function that saves some text as a file and reads it with `read_table`."""

    def run(text, stored_as="utf-8", **options):
        """Save `text` in the encoding `stored_as`, and read it with `options`."""
        Path("data.csv").write_bytes(text.encode(stored_as))
        return read_table("data.csv", **options)

    return run


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"')
    .replace("1200.25", '"1.200,25"')
    .replace("0.5", '"0,5"'),
    "thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Weather; by town, 2020\n\n" + CLEAN,
    "padded title": "Weather,,,\n,,,\n" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "margins": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "NA": CLEAN.replace(",,", ",NA,"),
    "dash": CLEAN.replace(",,", ",-,"),
    "units": CLEAN.replace("1.5", "1.5%")
    .replace(",7,", ",7 %,")
    .replace("-20", "($20.00)")
    .replace("1200.25", '"$1,200.25"'),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "no corner": CLEAN.removeprefix("town,"),
    "empty corner": CLEAN.removeprefix("town"),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_gives_the_same_table(read, text):
    table = read(text)
    assert np.array_equal(table.values, VALUES, equal_nan=True)
    assert (table.rows, table.columns) == (["Oslo", "Köln", "Bern"], ["rain", "sun", "wind"])


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("1,2\n3,4\n", ["1", "2"], ["1", "2"]),
        ("a,b\n1,2\n3,4\n", ["1", "2"], ["a", "b"]),
        ("x,1,2\ny,3,4\n", ["x", "y"], ["1", "2"]),
        ("userId,a,b\n17,1,2\n5,3,4\n", ["17", "5"], ["a", "b"]),
        ("zip,a,b\n007,1,2\n012,3,4\n", ["007", "012"], ["a", "b"]),
        ("land,2019,2020\nx,1,2\ny,3,4\n", ["x", "y"], ["2019", "2020"]),
        ("land,2021,2020\nx,1,2\ny,3,4\n", ["x", "y"], ["2021", "2020"]),
        ("sample,400.5,410\nx,1,2\ny,3,4\n", ["x", "y"], ["400.5", "410"]),
        ('"a,\ncm","b,\nkg"\n1,2\n3,4\n', ["1", "2"], ["a,\ncm", "b,\nkg"]),
        (",10,20\nx,1,2\ny,3,4\n", ["x", "y"], ["10", "20"]),
    ],
)
def test_headers_and_labels_are_found(read, text, rows, columns):
    table = read(text)
    assert (table.values.tolist(), table.rows, table.columns) == ([[1, 2], [3, 4]], rows, columns)


@pytest.mark.parametrize(
    "text", ["no,yes\n10,1\n25,2\n7,4\n", "index,vol\n1.5,2\n2.5,4\n3,1\n", "NO,O3\n,1\n2,2\n3,1\n"]
)
def test_a_heading_alone_does_not_turn_numbers_into_labels(read, text):
    assert read(text).values.shape == (3, 2)


def test_a_sparse_table_keeps_its_nearly_empty_rows_and_columns(read):
    values = read(",,4,,\n,1,,2,\n,,,,\n,3,,,\n").values
    assert (values.shape, values[0, 2], values[3, 1]) == ((4, 5), 4, 3)


@pytest.mark.parametrize(
    ("text", "cause", "cure"),
    [
        ("a;b\n1.234;2\n3;4\n", "line 2: 1.234 .*--decimal", {"decimal": "."}),
        ('a,b\n1,2\n"1,234",4\n', "line 3: 1,234 .*--decimal", {"decimal": ","}),
        ("a,b\n1,2\n3,x\n5,6\n", "line 3, b: 'x'.*--ignore 'b'", {"ignore": ("b",)}),
        ("a,b\n1,2\n3x,4\n5,6\n", "line 3, a: '3x'.*--labels", {"labels": True}),
        ("1,2,x,4\n5,6,7,8\n9,8,7,6\n", "line 1 .*'x'.*--header", {"header": True}),
        ("who,1,2,3,4\nx,5,1,5,2\ny,3,3,1,1\n", "line 1 .*--header", {"header": True}),
        ("a;b\n1,5;2\n2.5;4\n", "like the others: line 3, a: '2.5'", None),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 cells", None),
        ("a,b\n1,inf\n3,1\n4,2\n", "line 2, b: 'inf'", None),
        ("n,a,b\nx,1,2\ny,3,4\nTotal,4,6\n", "line 4 is a row of totals", None),
        ("#DIV/0!,2.5,3\n4,5,6\n7,8,9\n", "line 1 .*--header", {"header": True}),
        ("#DIV/0!,2,3\n4,1,6\n7,8,2\n", "line 1 .*--header", {"header": True}),
        ("inf,2,3\n4,1,6\n7,8,2\n", "line 1 .*--header", {"header": True}),
        ("about 1.5,2,3\n4,1,6\n7,8,2\n", "line 1 .*--header", {"header": True}),
        ("a,b\n1,2\n3,1e999\n", "line 3, b: '1e999'", None),
        ("wine,400,410\nx,1,2\ny,2,5\nz,3,1\n", "line 1 .*--header", {"header": True}),
        ("gene,0,0.5,1,2,4\nx,1,2,1,2,1\ny,2,5,1,1,1\n", "line 1 .*--header", {"header": True}),
        ("ann,,,\nbob,1,2,3\ncy,2,,5\n", "line 1 may be a title", {"header": False}),
        ("id,a,b\n1,2,3\n1,4,5\n", "line 2: .*--labels", {"labels": True}),
        ("who,a,b,c\nann,5,3,4\ncy,1,2\ndi,3,1\ned,2,\n", "line 1 has 4 cells", None),
        ("Gewicht\n1,5\n2,5\n3,7\n", "one column", None),
        ("\uff11,\uff12\n3,4\n5,6\n", "not numbers.*line 1", None),
        (
            "who\tA\tB\na\t1.200\t950\nb\t980\t1.100\n",
            "line 2: 1.200 .*--decimal",
            {"decimal": ","},
        ),
        ('who,A,B\n"a,1,2\nb,3,4\n"c",5,7\nd,1,2\ne,4,4\n', "line 2: a quote opens", None),
        ("1,a;2\n3,b;4\n", "split at .*--delimiter", {"delimiter": ";"}),
        ("a,b\n12%,1\n0.3,2\n5%,3\n", "line 3, a: '0.3'", None),
        ("a,b\n1,$5\n2,$2\n3,€3\n", "line 4, b: '€3'", None),
        ("user,item,r\n1,1,5\n1,2,3\n2,1,4\n1,2,1\n", "lines 3 and 5 .*--no-long", None),
        ("a,b\n%,$\n1,2\n3,4\n", "line 2, a: '%'", None),
        ("USERID,MOVIEID,R\n1,1,5\n1,1,3\n2,1,4\n", "lines 2 and 3", None),
        ("", "no table", None),
    ],
)
def test_doubt_gets_a_message_that_names_the_line_and_the_cure(read, text, cause, cure):
    with pytest.raises(SvdimgError) as refusal:
        read(text)
    assert re.search(f"data.csv: .*{cause}", with_flags(str(refusal.value)))
    assert cure is None or len(read(text, **cure).values) >= 2


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_not_guessed(read, encoding):
    with pytest.raises(SvdimgError, match="`encoding`"):
        read(CLEAN, encoding)
    assert read(CLEAN, encoding, encoding=encoding).rows[1] == "Köln"


def test_a_semicolon_in_a_label_does_not_split(read):
    table = read("who,A,B\na;b,1,2\nc;d,3,4\ne;f,5,7\n")
    assert (table.rows, table.values.tolist()) == (["a;b", "c;d", "e;f"], [[1, 2], [3, 4], [5, 7]])


@pytest.mark.parametrize("header", ["a,kind,b,when\n", ""])
def test_a_column_of_text_is_a_label_wherever_it_stands(read, header):
    table = read(header + "1.5,x,2,2020-01-02\n3,y,4,2020-01-03\n0,x,1,2020-02-02\n")
    assert table.values.tolist() == [[1.5, 2], [3, 4], [0, 1]]
    assert table.texts[1] == ["x", "y", "x"]


def test_ten_bad_cells_are_reported_at_once(read):
    with pytest.raises(SvdimgError) as refusal:
        read("a,b\n" + "".join(f"0.5,{n}\n1.5,2\n2.5,oops{n}\n" for n in range(13)))
    assert str(refusal.value).count("oops") == 10
    assert "line 31, b: 'oops9'; and 3 more" in str(refusal.value)


@pytest.mark.parametrize(
    "last", ["z,1,2", "z,,2", "z,007,2", "z,1,2,3", "z,inf,1", "Total,90,45", '"z",1,2']
)
def test_a_large_table_is_read_as_a_small_one_is(read, monkeypatch, last):
    text = "who,a,b\r\n" + "x,1.5,0\r\ny ,25e-01,2\r\n" * 22 + last + "\r\n"

    def outcome():
        """Return what the table holds, or the reader's error."""
        try:
            table = read(text)
        except SvdimgError as error:
            return str(error)
        return table.values.tobytes(), table.rows, table.columns

    small = outcome()
    monkeypatch.setattr("svdimg.tables.csv.reader._HEAD_CHARACTERS", 100)
    assert outcome() == small
    assert last != "z,1,2" or read(text).raw_columns == ()


@pytest.mark.parametrize(
    "text",
    [
        ",0,1,2\n0,1990,2,3\n1,2,3,1\n2,4,1,9\n",
        '"","1","2","3"\n"1",1990,2,3\n"2",2,3,1\n"3",4,1,9\n',
        "land,2019,2020,2021\nA,1990,2,3\nB,2,3,1\nC,4,1,9\n",
    ],
)
def test_headers_of_numbers_as_pandas_r_and_statisticians_write_them(read, text):
    assert read(text).values.tolist() == [[1990, 2, 3], [2, 3, 1], [4, 1, 9]]


def test_long_form_takes_its_value_by_name_and_leaves_a_wide_table_alone(read):
    table = read(",userId,movieId,time,rating\n0,1,7,99,5\n1,1,8,98,3\n2,2,7,97,4\n")
    assert np.array_equal(table.values, [[5, 3], [4, np.nan]], equal_nan=True)
    assert "values rating" in table.notices[0]
    wide = "subject_id,visit_no,age,bp\n1,1,50,120\n1,2,51,125\n2,1,40,110\n"
    assert read(wide, labels=True).columns == ["visit_no", "age", "bp"]


@pytest.mark.parametrize(
    "text",
    ["rating,user,item\n5,1,7\n3,1,8\n4,2,7\n", "user,rating,item\n1,5,7\n1,3,8\n2,4,7\n"],
)
def test_long_form_may_have_its_value_before_its_ids(read, text):
    assert np.array_equal(read(text).values, [[5, 3], [4, np.nan]], equal_nan=True)


@pytest.mark.parametrize(("header", "prefix"), [("user,movie", "u"), ("customer,product", "")])
def test_large_long_form_is_known_though_its_ids_repeat_only_late(read, header, prefix):
    lines = [f"{prefix}{7 * user},{film},3\n" for film in (1, 2) for user in range(1, 7001)]
    assert read(f"{header},rating\n" + "".join(lines)).shape == (7000, 2)


def test_a_point_that_may_group_thousands_is_in_doubt_however_late_it_comes(read):
    with pytest.raises(SvdimgError, match=r"line 9002: 1\.200 may have a decimal or a thousands"):
        read("price;weight\n" + "950;12\n" * 9000 + "1.200;14\n")
