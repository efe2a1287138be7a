"""Labels, job settings and outputs, as the manual offers them."""

import numpy as np
import pandas as pd
import pytest

import linkage
from linkage import InputError
from linkage.review.verdicts import NONMATCH, append_verdicts
from tests.support import (
    command,
    copies,
    f1,
    observed,
    pairs,
    read,
    truth,
    two_files,
    write,
)


def labelled(*rows):
    return pd.DataFrame(rows, columns=["id_a", "id_b", "class"][: len(rows[0])])


@pytest.mark.parametrize("classes", [3, 2, 1])
def test_labels_are_obeyed_and_do_no_harm(link, classes):
    a, b = two_files(noise=2)
    true = sorted(truth(a, b))
    rows = [(*pair, "match") for pair in true[:30]]
    rows += [(true[n][0], true[n + 1][1], "nonmatch") for n in range(30, 50)] * (classes > 1)
    rows += [(*pair, "possible") for pair in true[50:53]] * (classes > 2)
    labels = labelled(*rows).iloc[:, : 3 if classes > 1 else 2]
    links = link(a, b, labels=labels).links
    by_label = links[links.reason == "label"][["id_a", "id_b", "class"]]
    assert {*map(tuple, by_label.to_numpy())} == {row for row in rows if row[2] != "nonmatch"}
    unaided = f1(pairs(linkage.link(a, b).links), set(true))
    assert f1(pairs(links) | pairs(by_label, "possible"), set(true)) >= unaided - 0.01


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a1", "b2", "nonmatch")], "no match"),
        ([("a1", "b1", "match"), ("a1", "b1", "nonmatch")], r"contradictory.*\(1, 2,"),
        ([("a1", "b1"), ("a2", "nobody")], r"unknown id in 1 row \(2,"),
        ([("a1", "b1", "yes")], r"class.* 1 row \(1,"),
        ([("a1", "b1"), ("a1", "b2")], "two records.*a1"),
    ],
)
def test_faulty_labels_are_located(link, rows, message):
    with pytest.raises(InputError, match=message):
        link(*copies(30), labels=labelled(*rows))


def test_half_of_the_census_labelled(data):
    folder = data / "census_winkler"
    true, taught = read(folder / "truth.csv"), set(read(folder / "a.csv").id[::2])
    run = linkage.link(folder / "a.csv", folder / "b.csv", labels=true[true.id_a.isin(taught)])
    links = run.links[~run.links.id_a.isin(taught) & (run.links.probability > 0.5)]
    rest = true[~true.id_a.isin(taught)]
    assert 2 * len(links.merge(rest)) / (len(links) + len(rest)) >= 0.98


def test_the_fixed_width_census_links_through_a_job_file(data, tmp_path):
    lines = (data / "census_winkler/censusText.txt").read_text().splitlines(keepends=True)
    paths = [tmp_path / "A.txt", tmp_path / "B.txt"]
    for path in paths:
        path.write_text("".join(line for line in lines if line[0] == path.stem))
    (tmp_path / "job.toml").write_text(
        "[files.fixed_width]\nsurname = [26, 39]\nname = [40, 52]\ninitial = [53, 53]\n"
        "number = [55, 67]\nstreet = [68, 87]\n".replace("[files.", "[[files]]\n[files.")
    )
    command("link", *paths, "--job", tmp_path / "job.toml", "--out", tmp_path / "out")
    links = read(tmp_path / "out/links.csv").query("probability.astype('float') > 0.5")
    a, b = ([line[2:23] for line in path.read_text().splitlines()] for path in paths)
    right = sum(a[int(x) - 1] == b[int(y) - 1] for x, y in links[["id_a", "id_b"]].to_numpy())
    assert 2 * right / (len(links) + len(set(a) & set(b))) > 0.97


def test_match_keys_apply_in_order(link):
    a, b = two_files(noise=2)
    links = link(a, b, match_keys=[["first_name", "surname", "dob"], ["dob", "street"]]).links
    same = a.merge(b, on=["first_name", "surname", "dob"], suffixes=("_a", "_b"))
    same = same[(same[["first_name", "surname", "dob"]] != "").all(axis=1)]
    first = links[links.reason == "match key first_name + surname + dob"]
    assert pairs(first) == set(zip(same.id_a, same.id_b, strict=True))
    assert pairs(links[links.reason == "match key dob + street"])


def test_own_passes_are_the_only_ones(link):
    a, b = two_files()
    run = link(a, b, passes=[{"keys": ["surname:soundex", "dob:year"]}, {"keys": ["dob"]}])
    assert len(run.info["passes"]) == 2
    assert f1(pairs(run.links), truth(a, b)) > 0.95


@pytest.mark.parametrize("budget", [20, 40])
def test_the_clerical_budget_is_kept(tmp_path, budget):
    paths = write(tmp_path, *two_files(400, noise=4))
    command("link", *paths, "--out", tmp_path / "out", "--no-report", "--clerical-budget", budget)
    assert budget - 3 <= len(pairs(read(tmp_path / "out/links.csv"), "possible")) <= budget


def test_stricter_targets_widen_the_possible_class():
    a, b = two_files(400, noise=4)
    lax, strict = (linkage.link(a, b, precision=t, recall=t).links for t in (0.9, 0.9999))
    assert len(pairs(lax, "possible")) < len(pairs(strict, "possible"))
    assert pairs(lax) > pairs(strict)


def test_many_lets_a_record_have_two_partners(tmp_path):
    a, b = copies(100)
    paths = write(tmp_path, a, pd.concat([b, b[7:8].assign(id="double")]))
    command("link", *paths, "--out", tmp_path / "out", "--no-report", "--many")
    assert pairs(read(tmp_path / "out/links.csv")) == truth(a, b) | {("a7", "double")}


def test_three_files_with_labels_and_the_same_ids(link):
    frames = [observed(name).assign(id=lambda f: f.index.astype(str)) for name in "abc"]
    id = frames[0].merge(frames[2], on="id").id[0]
    labels = labelled((id, id)).assign(source_a="a", source_b="c")
    run = link(*frames, labels=labels)
    assert (run.entities.groupby("id").entity.nunique() == 1).mean() > 0.97
    assert (run.entities.groupby("entity").id.nunique() == 1).all()
    by_label = run.links[run.links.reason == "label"]
    assert by_label[["source_a", "source_b"]].to_numpy().tolist() == [["a", "c"]]


def test_fellegi_sunter_can_decide(files, tmp_path):
    command("link", *files, "--out", tmp_path / "out", "--method", "fellegi-sunter")
    links = read(tmp_path / "out/links.csv")
    assert ((links["class"] == links.fs_class) | (links.reason != "sorter")).all()
    assert f1(pairs(links), truth(*two_files())) > 0.95


def test_joined_records_and_households_as_parquet(files, tmp_path):
    out, (a, b) = tmp_path / "out", two_files()
    command("link", *files, "--out", out, "--joined", "--households", "--format", "parquet")
    links, joined, homes = (
        pd.read_parquet(out / f"{name}.parquet") for name in ("links", "joined", "households")
    )
    assert sorted(joined.id_a.dropna()) == sorted(a.id)
    assert sorted(joined.id_b.dropna()) == sorted(b.id)
    assert {*map(tuple, joined[["id_a", "id_b"]].dropna().to_numpy())} == pairs(links)
    home = homes.set_index("id").household
    assert np.mean([home[x] == home[y] for x, y in pairs(links)]) > 0.6
    assert home.nunique() < len(a)


def test_a_parquet_run_can_be_reproduced(files, tmp_path):
    command("link", *files, "--out", tmp_path / "out", "--no-report", "--format", "parquet")
    assert "identical" in command("reproduce", tmp_path / "out")


def test_a_classifier_can_decide():
    from sklearn.linear_model import LogisticRegression

    a, b = two_files()
    run = linkage.link(a, b, classifier=LogisticRegression(max_iter=500))
    assert run.job.method == "classifier"
    assert f1(pairs(run.links), truth(a, b)) > 0.97


def test_an_added_criterion_settles_what_the_fields_cannot():
    a, b = (frame[["id", "first_name", "sex"]] for frame in two_files())
    scores = labelled(*truth(a, b)).assign(score=0.9)
    plain, helped = (linkage.link(a, b, criteria=c).links for c in (None, {"friends": scores}))
    assert f1(pairs(helped), truth(a, b)) > max(f1(pairs(plain), truth(a, b)), 0.9)


@pytest.mark.parametrize("types", [(int, int), (int, str), ("Int64", "category")])
def test_ids_come_back_in_the_callers_type(types):
    a, b = (f.assign(id=f.index).astype({"id": t}) for f, t in zip(copies(30), types, strict=True))
    run = linkage.link(a, b)
    assert list(run.links.id_a) == list(a.id) and list(run.links.id_b) == list(b.id)
    assert list(run.entities.id) == [*a.id, *b.id]


def test_a_frames_index_serves_as_its_ids():
    a, b = (frame.drop(columns="id") for frame in copies(30))
    links = linkage.link(a, b.set_axis(b.index + 100)).links
    assert pairs(links) == {(n, n + 100) for n in a.index}


def test_a_rerun_keeps_and_obeys_verdicts(files, tmp_path):
    out = tmp_path / "out"
    command("link", *files, "--out", out, "--no-report")
    roster, pair = linkage.Run.load(out).roster, min(pairs(read(out / "links.csv")))
    rows = [np.array([roster.row_of(id, side)]) for side, id in enumerate(pair)]
    append_verdicts(out, roster, *rows, np.array([NONMATCH]), "clerk")
    verdicts = (out / "verdicts.csv").read_bytes()
    read(files[0])[::-1].to_csv(files[0], index=False)
    command("link", *files, "--out", out, "--no-report")
    assert (out / "verdicts.csv").read_bytes() == verdicts
    assert pair not in pairs(read(out / "links.csv"))
    assert "identical" in command("reproduce", out)


def test_one_wrong_label_in_twenty_does_little_harm():
    a, b = two_files(400, noise=2)
    labels = pd.DataFrame(sorted(truth(a, b))[:21], columns=["id_a", "id_b"])
    labels.loc[0, "id_b"] = labels.id_b[20]
    without, labelled = (
        pairs(linkage.link(a, b, labels=some).links) for some in (None, labels[:20])
    )
    assert len(labelled & truth(a, b)) > 0.95 * len(without)
