import numpy as np
import pyarrow as pa
import pytest

from linkage.errors import InputError
from linkage.graph import read_graph


@pytest.fixture
def read(tmp_path):
    def read(text, ids=None, **options):
        (tmp_path / "edges.csv").write_text(text)
        return read_graph(tmp_path / "edges.csv", ids and pa.array(ids), **options)

    return read


def edges(graph):
    found = graph.adjacency.tocoo()
    return dict(zip(graph.ids[found.row] + ">" + graph.ids[found.col], found.data, strict=True))


def test_repeats_loops_and_zero_weights_add_nothing(read):
    graph = read("From,To,Weight\na,b,1\nb,a,2.5\na, b,1\nc,c,1\na,d,0\n")
    assert edges(graph) == {"a>b": 2.5, "b>a": 2.5}
    assert graph.degrees.tolist() == [1, 1, 0, 0]


def test_direction_is_kept_on_request(read):
    graph = read("source,target\na,b\nb,a\nb,c\n", directed=True)
    assert set(edges(graph)) == {"a>b", "b>a", "b>c"}
    assert graph.degrees.tolist() == [1, 2, 1]
    assert edges(graph.take(np.array([2, 1]))) == {"b>c": 1}


def test_given_ids_come_first_and_unknown_nodes_follow(read):
    assert read("source,target\n7,007\n7,NA\n", ["z", "7"]).ids.tolist() == ["z", "7", "007", "NA"]


def test_no_edges(read):
    assert len(read("source,target\n")) == 0
    assert read("source,target\n", ["a"]).degrees.tolist() == [0]


def test_a_private_mark_wins_and_leaves_no_trace(read):
    graph = read("source,target,private\na,b,\nb,c,no\nc,b,Yes\nd,a,TRUE\n", directed=True)
    assert (graph.ids.tolist(), edges(graph)) == (["a", "b"], {"a>b": 1})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n2,3\n", "`source` and `target`"),
        ("source,target\na,b\na,\n", r"`target` is empty in 1 row \(2"),
        ("source,target,weight\na,b,-1\na,c,\na,d,heavy\na,e,1e999\n", "unusable in 4 rows"),
        ("source,target,private\na,b,perhaps\n", "Write yes or no"),
        ("source,target\nx,y\n", "none of its nodes"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, ["a"])
