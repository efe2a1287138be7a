import csv
import gzip
import io
import random

import pytest

from linkage.errors import InputError
from linkage.read import Layout, read_table, reading_notes
from linkage.read.limits import MAX_COLUMNS

ROWS = [
    ["id", "name", "address"],
    ["007", "José Müller", "Flat 2, High St"],
    ["7", "NA", 'The "Lodge"; rear'],
    ["1234567890123456789012345", "'t Hart", ""],
]


def as_text(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(content, name="people.csv", **layout):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, Layout(**layout))

    return load


def cells(table):
    return [table.column_names] + [[v or "" for v in row.values()] for row in table.to_pylist()]


FORMS = {
    "plain": as_text(),
    "semicolon": as_text(delimiter=";"),
    "tab": as_text(delimiter="\t"),
    "pipe": as_text(delimiter="|"),
    "all quoted": as_text(delimiter=";", quoting=csv.QUOTE_ALL),
    "crlf": as_text(lineterminator="\r\n"),
    "cr": as_text(lineterminator="\r", delimiter=";"),
    "no last line end": as_text().rstrip(),
    "sep line": "sep=;\r\n" + as_text(delimiter=";"),
    "title": "Births, by place\n\n" + as_text([["Title"], *ROWS], delimiter="\t"),
    "padded title": "Births,,\n,,\n" + as_text(),
    "empty rows": "\n" + as_text().replace("\n", "\n\n,,\n  \n ,,\n,\n"),
    "empty column": as_text([[*row, ""] for row in ROWS]),
    "spaced header": as_text().replace("id,name", " id ,name "),
    **{code: as_text().encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(load, form):
    table = load(FORMS[form])
    assert cells(table) == ROWS
    assert table["address"].null_count == 1


def test_gzip(load):
    packed = gzip.compress(as_text().encode())
    assert cells(load(packed, "people.csv.gz")) == ROWS
    with pytest.raises(InputError, match="cannot be read"):
        load(packed[:-20], "people.csv.gz")


@pytest.mark.parametrize("seed", range(40))
def test_awkward_cells_survive(load, seed):
    draw = random.Random(seed)
    rows = [["id", "a", "b"]]
    for number in range(draw.choice([1, 5, 150])):
        texts = ("".join(draw.choices("ab ,;|\t\n\"'é#\\", k=draw.randrange(6))) for _ in "ab")
        rows.append([f"r{number}", *texts])
    assert cells(load(as_text(rows, delimiter=",;\t|"[seed % 4]))) == rows


def test_a_rare_code_page_is_found_late_in_a_file(load):
    table = load(("id,name\n" + "1,Smith\n" * 50_000 + "2,Иванов\n3,Петрова\n").encode("cp1251"))
    assert table["name"][-1].as_py() == "Петрова"
    assert "1251" in reading_notes(table)[0]


def test_one_column_and_no_records(load):
    assert cells(load("name\nAnn Lee\nBob\n")) == [["name"], ["Ann Lee"], ["Bob"]]
    assert cells(load("id;name")) == cells(load("id,name\n\n")) == [["id", "name"]]


def test_unnamed_index_column_is_not_a_title(load):
    assert cells(load(",name\n0,Ann\n")) == [["column_1", "name"], ["0", "Ann"]]


def test_spaces_after_separators(load):
    assert cells(load("id, name, age\n1, Ann, \n")) == [["id", "name", "age"], ["1", "Ann", ""]]


def test_what_is_not_a_record_is_noted(load):
    assert reading_notes(load(as_text())) == []
    assert "row 3" in reading_notes(load(FORMS["padded title"]))[0]
    assert "header_row" in reading_notes(load("1,Ann\n2,Bob\n"))[0]


def test_options_overrule(load):
    assert len(load("1,Ann\n2,Bob\n", header_row=0)) == 2
    assert cells(load("a,b\nid,name\n1,Ann\n", header_row=2)) == [["id", "name"], ["1", "Ann"]]
    assert cells(load("name\nLee, Ann\n", separator="tab")) == [["name"], ["Lee, Ann"]]
    assert cells(load('id,n\n1,"Al\n2,Bo\n', quote=""))[1:] == [["1", '"Al'], ["2", "Bo"]]
    assert cells(load("n\nZoë\n".encode("cp850"), encoding="cp850"))[1] == ["Zoë"]


def test_decimal_commas(load):
    table = load("id;height;pay;codes\n1,1;1,75;1.234,5;1,2\n1,2;2;;1,2,3\n")
    assert cells(table)[1:] == [["1,1", "1.75", "1234.5", "1,2"], ["1,2", "2", "", "1,2,3"]]
    doubtful = "id;pay\na;1,234\n"
    assert cells(load(doubtful))[1] == ["a", "1,234"]
    assert "`decimal`" in reading_notes(load(doubtful))[0]
    assert cells(load(doubtful, decimal=","))[1] == ["a", "1.234"]


def test_fixed_width_counts_characters(load):
    spans = {"id": (1, 3), "name": (4, 9), "age": (10, 11)}
    table = load("007Müller42\r\n\r\n008 Lee\r\n", fixed_width=spans)
    assert cells(table) == [list(spans), ["007", "Müller", "42"], ["008", "Lee", ""]]


def test_census_text(data):
    path = data / "census_winkler" / "censusText.txt"
    table = read_table(path, Layout(fixed_width={"file": (1, 1), "surname": (26, 40)}))
    assert len(table) == len(path.read_text().splitlines())
    assert table.to_pylist()[0] == {"file": "A", "surname": "ANDERSON"}


FAULTS = {
    "empty": ("\n \n", "it is empty"),
    "long row": ("id,name\n1,Ann\n\n2,Lee, Bob\n3,Cy\n", "line 4 has 3 cell"),
    "long first row": ("id,name\n1,Lee, Ann\n2,Bob\n", "line 2 has 3 cell"),
    "very long row": ("id,name\n1,a,b,c,d\n2,Bob\n", "line 2 has 5 cell"),
    "short header": ("id,name\n1,Ann,x\n2,Bob,y\n", "line 2 has 3 cell"),
    "short row": ('id;name;x\n1;"A\nB";x\n2;Bob\n', "line 4 has 2 cell"),
    "late short row": ("id,name\n" + "1,Ann\n" * 500 + "2\n", "line 502 has 1 cell"),
    "open quote": ('id,name\n1,"Ann\n2,Bob\n', "line 2 has a quote"),
    "open quote, closed by chance": ('id,name\n1,"Ann\n2,"Bob"\n', "line 2 has a quote"),
    "repeated name": ("id,Name,name \n1,a,b\n", "2 columns 'Name'"),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0" + bytes(range(256)), "not text"),
    "wide": (",".join(f"c{n}" for n in range(MAX_COLUMNS + 1)), "5,001 columns"),
    "huge cell": ("id,name\n1," + "x" * 10_000_000 + "\n", "line 2 holds a cell over"),
    "late huge cell": ("id,n\n" + "1,a\n" * 200 + "2," + "x" * 10_000_000, "line 202 holds"),
    "late big cell": ("id,n\n" + "1,a\n" * 200 + "2," + "x" * 2_000_001, "record 201 of column"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_name_file_and_cause(load, fault):
    content, message = FAULTS[fault]
    with pytest.raises(InputError, match=rf"people\.csv: .*{message}"):
        load(content)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"encoding": "utf-8"}, "line 2 is not utf-8"),
        ({"encoding": "klingon"}, "unknown"),
        ({"header_row": 9}, "that row is empty"),
    ],
)
def test_wrong_options(load, layout, message):
    with pytest.raises(InputError, match=message):
        load(FORMS["cp1252"], **layout)


def test_long_texts_are_welcome(load):
    rows = [["id", "text"], ["a", 'Some "words", and\nmore. ' * 40_000], ["b", "x"]]
    assert cells(load(as_text(rows, delimiter="\t"))) == rows


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="cannot be read"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "GRÉGOIRE CLÉMENCE FRANÇOIS HÉLÈNE NOËL ANDRÉ"),
        ("cp1252", "Sofía Muñoz Martín Ibáñez Ángel Jesús"),
        ("cp1253", "ΖΑΦΕΊΡΗΣ ΕΥΘΥΜΊΑ ΠΑΠΑΔΌΠΟΥΛΟΣ ΓΕΏΡΓΙΟΣ ΕΛΈΝΗ"),
        ("cp1250", "Dvořák Růžička Šťastný Němec Černý"),
        ("cp932", "山田 髙橋 さくら 鈴木 たろう"),
        ("gb18030", "王小明 张伟 李娜 刘洋 陈静"),
    ],
)
def test_code_pages_are_guessed(load, encoding, names):
    pytest.importorskip("chardetng_py")
    text = "id,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(names.split() * 5))
    assert load(text.encode(encoding))["name"].to_pylist() == names.split() * 5


def test_one_bad_byte_is_found_and_garbles_nothing(load):
    with pytest.raises(InputError, match="line 4 is not UTF-8, though most"):
        load("id,name\n1,Krüger\n2,Böhm\n".encode() + b"3,J\xe4ger\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Births,,,Printed 2024\na,b,c,d\n1,x,y,z\n", [[*"abcd"], [*"1xyz"]]),
        ("a,b\n--,--\n1,2\na,b\n3,4\n", [["a", "b"], ["1", "2"], ["3", "4"]]),
        ("a,b,c\n1,2,3\nTotal: 1 row,,\n\nSource: us,,\n", [[*"abc"], [*"123"]]),
        ("a,b\r\n1,2\r\n\x1a", [["a", "b"], ["1", "2"]]),
        ('"a"\t"b"\n"7"\t"x"\t1\n', [["column_1", "a", "b"], ["7", "x", "1"]]),
        ('a, b\n1, "Lee, Ann"\n2, Bo\n', [["a", "b"], ["1", "Lee, Ann"], ["2", "Bo"]]),
        ('a,b\n1,"x, ""y"", z"\n', [["a", "b"], ["1", 'x, "y", z']]),
    ],
)
def test_other_programs_habits(load, text, expected):
    assert cells(load(text)) == expected


def test_a_separator_in_every_row_is_not_taken_for_row_names(load):
    with pytest.raises(InputError, match="line 2 has 4 cell"):
        load("id,name,born\n1,Lee, Ann,1984\n2,Wu, Bo,1990\n")


@pytest.mark.parametrize(
    ("text", "option"), [("a~b\n1~x\n2~y\n", "separator"), ("a  b  c\n1  x  y\n", "fixed_width")]
)
def test_columns_that_were_not_split_are_refused(load, text, option):
    with pytest.raises(InputError, match=f"Set `{option}`"):
        load(text)


def test_fixed_width_ends_at_ctrl_z(load):
    assert len(load("001ANN\r\n002BOB\r\n\x1a", fixed_width={"id": (1, 3)})) == 2


@pytest.mark.parametrize(
    ("last", "is_record"),
    [
        ("Total;;", False),
        ("GESAMT:;;12,5", False),
        (";Total;7", False),
        ("Total;3;3,5", False),
        ("Total;Paris;3,5", True),
        ("Total;75;9000", True),
        ("Totaline;;", True),
        ("Cole;;3,5", True),
    ],
)
def test_a_row_of_totals_is_no_record(load, last, is_record):
    text = f"firm;town;staff\nAlba;Rome;1\nBirk;Oslo;2,5\n{last}\n"
    assert len(load(text)) == 2 + is_record
    assert any("`totals`" in note for note in reading_notes(load(text))) != is_record
    assert (len(load(text, totals=True)), len(load(text, totals=False))) == (2, 3)
