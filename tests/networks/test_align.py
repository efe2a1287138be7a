import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import linkage
from linkage.align import align, networks
from linkage.cli.align import align as command
from linkage.errors import InputError

NO_EDGES = pd.DataFrame({"source": [], "target": []}, dtype=str)


def matches(result):
    return result.links[result.links["class"] == "match"]


def ring(size, reach=3):
    """Every node looks like every other."""
    nodes = np.repeat(np.arange(size), reach)
    return np.c_[nodes, (nodes + np.tile(np.arange(reach) + 1, size)) % size]


def names(world):
    letters = world.random.choice(list("abcdefghiklmnoprstu"), (world.size, 7))
    return np.array(["".join(row) for row in letters])


@pytest.mark.parametrize("method", ["refine", "mc2"])
def test_structure_alone_aligns_noisy_copies(world, method):
    result = align(world.network("a"), world.network("b"), method=method, top=3)
    assert result.precision(world.truth()) > 0.95
    assert len(matches(result).merge(world.truth())) == len(matches(result)) > 200
    assert list(result.candidates) == ["id_a", "id_b", "rank", "score"]
    for _, own in result.candidates.groupby("id_a"):
        assert own["rank"].tolist() == [1, 2, 3][: len(own)]
        assert own["score"].is_monotonic_decreasing


@pytest.mark.parametrize("method", ["refine", "mc2"])
def test_three_networks_make_consistent_entities(world, method):
    result = align(*(world.network(name, keep=0.9) for name in "abc"), method=method)
    truth = pd.concat(world.truth(*pair) for pair in combinations("abc", 2))
    assert result.precision(truth) > 0.95
    entities = result.entities
    assert not entities.duplicated(["source", "entity"]).any()
    pairs = entities.merge(entities, on="entity", suffixes=("_a", "_b"))
    pairs = pairs[pairs.source_a < pairs.source_b]
    assert len(pairs.merge(matches(result))) == len(pairs) == len(matches(result)) > 450


def test_an_unrelated_third_network_does_no_harm(world, make_world):
    result = align(world.network("a"), world.network("b"), make_world(seed=1).network("c"))
    assert result.precision(world.truth()) > 0.95
    assert set(result.links.source_b) == {"b"}


@pytest.mark.parametrize("method", ["refine", "mc2"])
@pytest.mark.parametrize("size", [30, 300])
def test_unrelated_networks_get_no_link_and_a_reason(make_world, size, method):
    a, b = make_world(size, 1).network("a"), make_world(size, 2).network("b")
    result = align(a, b, method=method)
    assert result.links.empty
    assert result.candidates.score.max() <= 0.5
    assert "No link is asserted" in result.warnings[-1]


def test_dense_random_networks_do_not_fit_by_chance(make_world):
    worlds = make_world(150, 1), make_world(150, 2)
    for world in worlds:
        world.edges = world.random.integers(150, size=(2250, 2))
    assert align(worlds[0].network("a"), worlds[1].network("b")).links.empty


def test_shared_ids_and_rows_are_no_evidence(world):
    world.edges = ring(world.size)
    edges = world.network("a", keep=1)
    result = align(edges, edges)
    assert result.precision(world.truth("a", "a")) < 0.05
    assert matches(result).empty


def test_row_order_changes_nothing(world):
    a, b = world.network("a"), world.network("b")
    first, second = align(a, b), align(a[::-1], b.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(first.candidates, second.candidates)
    pd.testing.assert_frame_equal(first.entities, second.entities)


def test_twins_are_not_asserted(world):
    friends = np.arange(20, 26)
    world.edges = np.vstack([world.edges, *(np.c_[[twin] * 6, friends] for twin in (300, 301))])
    world.size += 2
    result = align(world.network("a", keep=1), world.network("b", keep=1))
    assert not matches(result).id_a.isin(world.ids["a"][300:]).any()
    assert result.precision(world.truth()[300:], k=2) == 1


def test_seeds_align_what_is_too_noisy_without_them(world):
    a, b, truth = world.network("a", keep=0.6), world.network("b", keep=0.6), world.truth()
    nodes = [world.nodes("a"), world.nodes("b")]
    result = align(a, b, nodes=nodes, seeds=truth[::4])
    assert result.precision(truth) > 0.5 > align(a, b, nodes=nodes).precision(truth)
    assert len(result.links.query("reason == 'seed'").merge(truth)) == 75
    with pytest.raises(InputError, match="not a seed"):
        result.precision(truth[::4])


def test_a_node_in_no_edge_list_is_a_miss_or_an_unused_seed(world):
    edges = world.network("a"), world.network("b")
    links = pd.concat([world.truth()[:3], pd.DataFrame({"id_a": ["loner"], "id_b": ["b1"]})])
    assert align(*edges).precision(links) == 0.75
    assert align(*edges, seeds=links).warnings[0].startswith("1 seeds name a node")


def test_seeds_are_transitive_and_one_to_one(world):
    edges = [world.network(name) for name in "abc"]
    seeds = pd.concat([world.truth("a", "b")[:1], world.truth("b", "c")[:1]])
    assert (align(*edges, seeds=seeds).links.reason == "seed").sum() == 3
    rival = pd.DataFrame({"id_a": world.ids["a"][1:2], "id_b": world.ids["c"][:1]})
    with pytest.raises(InputError, match="two records of one file"):
        align(*edges, seeds=pd.concat([seeds, rival]))


@pytest.mark.parametrize("directed", [False, True])
def test_weights_and_directions_tell_twins_apart(world, directed):
    """Each pair of twins has the same friends, but other weights or directions."""
    twins, friends = np.repeat(np.arange(300, 340), 3), world.random.choice(300, (20, 3))
    extra = np.c_[twins, np.repeat(friends, 2, axis=0).ravel()]
    weights = np.r_[world.random.random(len(world.edges)), twins % 2] + 0.01
    if directed:
        extra[twins % 2 == 1] = extra[twins % 2 == 1, ::-1]
        weights[:] = 1
    world.edges, world.size = np.vstack([world.edges, extra]), 340
    a, b = world.network("a", 1, weight=weights), world.network("b", 1, weight=60 * weights)
    assert align(a, b, directed=directed).precision(world.truth()[300:]) == 1
    plain = (edges.drop(columns="weight") for edges in (a, b))
    assert align(*plain).precision(world.truth()[300:]) < 0.9


def test_the_linkers_sure_links_are_seeds_for_the_rest(world):
    known = np.arange(world.size) % 3 == 0
    columns = {name: np.where(known, names(world), None) for name in ("surname", "street", "town")}
    a, b = world.network("a", keep=0.6), world.network("b", keep=0.6)
    result = align(a, b, nodes=[world.nodes(name, **columns) for name in "ab"])
    assert len(result.links.query("reason == 'seed'").merge(world.truth())) > 90
    assert result.precision(world.truth()[~known]) > 0.6


def test_attributes_that_mean_nothing_do_no_harm(world):
    a, b = world.network("a"), world.network("b")
    nodes = [world.nodes(n, colour=world.random.choice(list("rgbyk"), world.size)) for n in "ab"]
    assert align(a, b, nodes=nodes).precision(world.truth()) > 0.95


def test_three_networks_of_unequal_size_with_attributes(world):
    edges, columns = [world.network(name) for name in "abc"], {"surname": names(world)}
    nodes = [
        world.nodes(name, **columns)[:size]
        for name, size in zip("abc", (300, 100, 200), strict=True)
    ]
    truth = pd.concat(world.truth(*pair) for pair in combinations("abc", 2))
    result = align(*edges, nodes=nodes)
    assert len(matches(result).merge(truth)) > max(800, 0.99 * len(matches(result)))


@pytest.mark.parametrize("method", ["refine", "mc2"])
@pytest.mark.parametrize(("value", "rows"), [("same", 300), (None, 300), ("same", 1), ("same", 0)])
def test_attributes_that_say_nothing(world, value, rows, method):
    a, b = world.network("a"), world.network("b")
    nodes = [world.nodes(name, town=value)[:rows] for name in "ab"]
    assert align(a, b, nodes=nodes, method=method).precision(world.truth()) > 0.95


def test_the_score_is_a_criterion_that_parts_namesakes(world):
    a, b = world.network("a"), world.network("b")
    columns = {name: np.repeat(names(world)[:150], 2) for name in ("surname", "street", "town")}
    records = [world.nodes(name, **columns) for name in "ab"]
    assert matches(linkage.link(*records)).empty
    run = linkage.link(*records, criteria={"network": align(a, b).candidates})
    assert len(matches(run)) - 3 <= len(matches(run).merge(world.truth())) > 270


@pytest.mark.parametrize("method", ["refine", "mc2"])
def test_degenerate_networks_give_a_result(world, method):
    loop = pd.DataFrame({"source": ["x", "x"], "target": ["x", "x"]})
    result = align(loop, world.network("b"), method=method)
    assert result.links.empty
    assert result.warnings[0] == "Network a has no edges."
    seeds = pd.DataFrame({"id_a": ["x"], "id_b": ["x"]})
    assert align(loop, loop, seeds=seeds, method=method).counts()["entities"] == 1


def test_attributes_work_without_edges_and_edges_without_attributes(world):
    a, b = world.network("a"), world.network("b")
    columns = {name: names(world) for name in ("surname", "town")}
    nodes = [world.nodes(name, **columns) for name in "ab"]
    assert align(NO_EDGES, NO_EDGES, nodes=nodes).precision(world.truth()) == 1
    result = align(a, b, nodes=[nodes[0][:100], nodes[1]])
    assert result.precision(world.truth()) > 0.95
    assert "missing from its node table" in result.warnings[0]


def test_faults_are_named(world, monkeypatch):
    a, b = world.network("a"), world.network("b")
    faults = {
        "two or more": lambda: align(a),
        "for each or for none": lambda: align(a, b, nodes=[world.nodes("a")]),
        "nothing to align": lambda: align(a, NO_EDGES),
        "none of its nodes": lambda: align(a, b, nodes=[world.nodes("b"), world.nodes("a")]),
        "no column `id`": lambda: align(a, b, nodes=[a, b]),
        "unknown id": lambda: align(a, b, seeds=world.truth("b", "a")),
        "Did you mean 'mc2'": lambda: align(a, b, method="mc"),
        "from 1 to 40": lambda: align(a, b, top=0),
    }
    for message, call in faults.items():
        with pytest.raises(InputError, match=message):
            call()
    monkeypatch.setattr(networks, "MOST_NODES", 100)
    with pytest.raises(InputError, match="past the limit"):
        align(a, b)


def test_the_command_writes_a_folder_and_reports_precision(world, tmp_path):
    for name, table in {"a": world.network("a"), "b": world.network("b")}.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    world.truth().to_csv(tmp_path / "truth.csv", index=False)
    app = typer.Typer()
    app.command()(command)
    a, b, truth, out = (str(tmp_path / name) for name in ("a.csv", "b.csv", "truth.csv", "out"))
    shown = CliRunner().invoke(app, [a, b, "--out", out, "--truth", truth]).output
    first = pd.read_csv(f"{out}/candidates.csv").query("rank == 1").merge(world.truth())
    assert f"Precision@1: {len(first) / world.size:.1%}" in shown
    info = json.loads((tmp_path / "out/run.json").read_text())
    assert set(info["outputs"]) == {"candidates.csv", "entities.csv", "links.csv"}


def test_acm_and_dblp_without_seeds(data):
    folder = data / "net_acm_dblp"
    edges, nodes = (sorted(folder.glob(f"{kind}_*.csv")) for kind in ("edges", "nodes"))
    assert align(*edges, nodes=nodes).precision(folder / "truth.csv") >= 0.78


def test_foursquare_and_twitter_need_seeds(data):
    folder = data / "net_foursquare_twitter"
    edges, truth = sorted(folder.glob("edges_*.csv")), pd.read_csv(folder / "truth.csv")
    assert align(*edges).links.empty
    assert align(*edges, seeds=truth.sample(frac=0.2, random_state=1)).precision(truth) >= 0.34
