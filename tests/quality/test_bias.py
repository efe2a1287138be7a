import numpy as np
import pandas as pd
import pytest

from linkage import InputError, quality
from linkage.quality.bias import Grouping, link_rates, suppressed


def test_a_planted_bias_is_reported_and_no_other(folder, review):
    review(quality.draw_sample(folder, 2000))
    found = quality.evaluate(folder, by=["Region", "lot"])
    region, lot = (table["groups"] for table in found.bias["tables"])
    assert [line["group"] for line in region if line["flag"] == "lower"] == ["<North>"]
    assert not any(line["flag"] for line in lot)
    worse = [
        (line["group"], line["worse"]) for lines in found.sample["by"].values() for line in lines
    ]
    assert [one for one in worse if one[1]] == [("<North>", ["recall"])]
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "link rate is lower for &lt;North&gt;." in page and "<North>" not in page


def test_link_rates_equal_a_groupby(folder, files, run):
    a = pd.read_csv(files / "a.csv", dtype=str)
    a["linked"] = a.id.isin(run.links.id_a[run.links["class"] == "match"])
    (table,) = quality.evaluate(folder, by="region").bias["tables"]
    for line in table["groups"]:
        inside = a.region == line["group"]
        assert line["rate"]["estimate"] == pytest.approx(a.linked[inside].mean())
        assert line["of_unlinked"] == pytest.approx(inside[~a.linked].mean())


def test_random_groups_seldom_raise_an_alarm(run):
    random, alarms = np.random.default_rng(0), 0
    for _ in range(100):
        grouping = Grouping("x", list("abcde"), random.integers(5, size=len(run.roster.ids)))
        tables = link_rates(run, [grouping], 10)
        alarms += any(line["flag"] for table in tables for line in table["groups"])
    assert alarms <= 3


def test_no_small_cell_can_be_read_or_found_by_subtraction():
    random = np.random.default_rng(0)
    for linked, unlinked in random.integers(60, size=(300, 2, 5)):
        hidden = suppressed(linked, unlinked, 10)
        assert hidden[np.minimum(linked, unlinked) < 10].all()
        if hidden.any() and not hidden.all():
            assert hidden.sum() > 1 and min(linked @ hidden, unlinked @ hidden) >= 10


def test_rare_values_are_never_named(folder, files):
    quality.evaluate(folder, by="surname", small_cell=30)
    names = pd.concat(pd.read_csv(files / f"{name}.csv").surname for name in "ab").value_counts()
    written = "".join((folder / name).read_text("utf-8") for name in ("run.json", "report.html"))
    assert "(rare values)" in written and names.index[0] in written
    assert not any(name in written for name in names.index[names < 30] if len(name) > 7)


def test_a_column_can_be_cut_short(folder):
    table, _ = quality.evaluate(folder, by="dob:3").bias["tables"]
    assert {"(missing)", "198", "199"} <= {line["group"] for line in table["groups"]}


@pytest.mark.parametrize(("column", "message"), [("regoin", "region"), ("first_name", "limit")])
def test_an_unfit_column_is_refused(folder, column, message):
    with pytest.raises(InputError, match=message):
        quality.evaluate(folder, by=column)


def test_a_changed_input_is_noticed(folder, files):
    with pytest.raises(InputError, match="has changed"):
        quality.evaluate(folder, by="sex", inputs=[files / "b.csv", files / "a.csv"])
