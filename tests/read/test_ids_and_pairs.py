import numpy as np
import pyarrow as pa
import pytest

from linkage.errors import InputError
from linkage.read import find_column, read_ids, read_pairs

A, B = pa.array(["007", "7", "=1+1"]), pa.array(["x", "y"])


@pytest.fixture
def pairs(tmp_path):
    def pairs(text, a=A, b=B):
        (tmp_path / "labels.csv").write_text(text)
        return np.column_stack(read_pairs(tmp_path / "labels.csv", a, b)).tolist()

    return pairs


def test_find_column():
    table = pa.table({"Surname": ["a"]})
    assert find_column(table, " SURNAME ") == "Surname"
    with pytest.raises(InputError, match="Did you mean 'surname'"):
        find_column(table, "surnme")


def test_ids_are_as_given_or_row_numbers():
    table = pa.table({"ID": A})
    assert read_ids(table, "id", "a.csv") == A
    assert read_ids(table, None, "a.csv").to_pylist() == ["1", "2", "3"]
    assert len(read_ids(table[:0], "id", "a.csv")) == len(read_ids(table[:0], None, "a.csv")) == 0


@pytest.mark.parametrize(
    ("ids", "fault"), [(["a", "b", "a"], "repeated"), ([None, "b", " "], "empty")]
)
def test_bad_ids(ids, fault):
    with pytest.raises(InputError, match=rf"a\.csv: .*'id' is {fault} in 2 rows \(1, 3,"):
        read_ids(pa.table({"id": ids}), "id", "a.csv")


def test_classes_in_any_spelling_and_repeats_merged(pairs):
    text = "Class;Id A;ID_B\nMATCH;7;x\nNon-match ;007;y\npossible;'=1+1;x\nmatch;7 ;x\n"
    assert pairs(text) == [[0, 1, 0], [1, 0, 2], [2, 0, 1]]
    assert pairs("id_a,id_b\n") == []


def test_pairs_within_one_file_are_unordered(pairs):
    assert pairs("id_a,id_b\n7,007\n007,7\n", A, A) == [[0, 1, 2]]
    with pytest.raises(InputError, match="itself"):
        pairs("id_a,id_b\n7,7\n", A, A)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("7,x,match\n07,x,match", r"id_a is an unknown id in 1 row \(2,"),
        ("7,,match", "id_b is an unknown id"),
        ("7,x,maybe\n7,y,", r"class is empty or unknown in 2 rows \(1, 2,"),
        ("7,x,match\n7,y,match\n7,x,nonmatch", r"contradictory classes in 2 rows \(1, 3,"),
    ],
)
def test_bad_labels(pairs, rows, message):
    with pytest.raises(InputError, match=rf"labels\.csv: .*{message}"):
        pairs("id_a,id_b,class\n" + rows)


def test_classes_under_another_header_are_used_or_refused(pairs):
    assert pairs("id_a,id_b,label\n7,x,match\n7,y,nonmatch\n") == [[1, 0, 2], [1, 1, 0]]
    assert pairs("id_a,id_b,name_a,clerk\n7,x,Al,Bo\n7,y,Di,Cy\n") == [[1, 0, 2], [1, 1, 2]]
    for header, first, second in ("y", 0, 0), ("Treffer", "ja", "nein"), ("is_match", "x", "x"):
        with pytest.raises(InputError, match=f"column '{header}' may say which pairs match"):
            pairs(f"id_a,id_b,{header}\n7,x,{first}\n7,y,{second}\n")
