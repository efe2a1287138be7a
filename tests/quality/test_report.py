import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import linkage
from linkage import quality
from linkage.report import sensitivity
from linkage.report.charts import Histogram
from linkage.report.page import render
from linkage.review.apply import apply_verdicts
from linkage.review.verdicts import append_verdicts


def text_of(page):
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]+>", " ", page, flags=re.S).split())


def test_the_page_stands_alone_and_holds_no_record_value(run, files):
    page = render(run)
    assert not re.search(r"src=|url\(|<script|<link|https?:", page)
    assert str(files) not in page
    records = pd.read_csv(files / "a.csv", dtype=str)
    words = set(re.findall(r"[\w-]+", text_of(page)))
    for column in ("id", "first_name", "surname", "dob"):
        assert not words & {value for value in records[column].dropna() if len(value) > 2}


def test_the_methods_table_is_the_crosstab(run):
    pairs = run.list_links(nonmatches=True).table.to_pandas()
    page = text_of(render(run))
    for name, cells in pd.crosstab(pairs.electre_class, pairs.fs_class, dropna=False).iterrows():
        assert f"Electre Tri {name} {' '.join(f'{n:,}' for n in cells)}" in page
    assert f"disagree on {(pairs.electre_class != pairs.fs_class).sum():,} of" in page


@pytest.mark.parametrize("case", ["dedupe", "three", "many", "fellegi-sunter", "empty", "unlike"])
def test_every_kind_of_run_can_be_reported_and_evaluated(case, files, tmp_path):
    people = pd.read_csv(files / "a.csv", dtype=str, nrows=150).drop(columns=["region", "lot"])
    a, b, c = (
        people[start:].assign(id=lambda frame, start=start: frame.id + f"-{start}")
        for start in (0, 30, 60)
    )
    inputs, options = {
        "dedupe": ([pd.concat([a, c])], {}),
        "three": ([a, b, c], {}),
        "many": ([a, pd.concat([b, c])], {"many": True}),
        "fellegi-sunter": ([a, b], {"method": case}),
        "empty": ([a, b[:0]], {}),
        "unlike": ([a[:1], b[-1:]], {}),
    }[case]
    run = (linkage.dedupe if case == "dedupe" else linkage.link)(*inputs, id="id", **options)
    folder = run.save(tmp_path / "run")
    ids = pd.concat(inputs).id
    truth = pd.DataFrame({"id": ids, "entity": ids.str.split("-").str[0]})
    found = quality.evaluate(folder, truth, by="sex", inputs=inputs)
    links = {"dedupe": 90, "three": 300, "many": 210, "fellegi-sunter": 120}.get(case, 0)
    assert found.truth["true_links"] == links
    if len(run.candidates):
        a, b = quality.draw_sample(folder, 100).rows
        verdicts = 2 * (truth.entity.to_numpy()[a] == truth.entity.to_numpy()[b])
        append_verdicts(folder, run.roster, a, b, verdicts, "truth")
        found = quality.evaluate(folder, by="sex", inputs=inputs)
        assert found.sample["reviewed"] == len(a)
    page = text_of((folder / "report.html").read_text(encoding="utf-8"))
    assert f"{run.counts()['match']:,} matches" in page
    assert not re.search(r"\b(nan|inf)\b", page + repr(found))


def test_sensitivity_is_that_of_sorting_again(run, monkeypatch):
    model, context = run.sorter.electre, run.assignments["context"]
    criteria = run.sorter.criteria(run.candidates.vectors, context)
    for row in sensitivity.to_lambda(run):
        classes = replace(model, cutting_level=row["level"]).assign(criteria)
        assert np.bincount(classes)[1:] == pytest.approx([row["possible"], row["match"]], abs=3)
    heaviest = run.sorter.shares.argmax()
    factors = np.where(np.arange(len(model.names)) == heaviest, 1.2, 1)
    heavier = replace(model, weights=model.weights * factors)
    changed = (heavier.assign(criteria) != model.assign(criteria)).sum()
    monkeypatch.setattr(sensitivity, "CLOSE_PAIRS", len(context) // 5)
    changes, all_counted = sensitivity.to_weights(run)
    assert changed and not all_counted
    assert changes[heaviest, 1] == pytest.approx(changed, rel=0.1)


def test_a_histogram_counts_each_pair_once():
    plot = Histogram.of(np.array([0.1, 0.1, 0.9]), np.array([0, 0, 2]), [0.5])
    assert [(name, count) for name, _, count in plot.bars] == [("nonmatch", 2), ("match", 1)]
    assert plot.x(0.5) == 50


def test_after_review_the_page_keeps_only_what_still_holds(folder, files, review):
    review(quality.draw_sample(folder, 300))
    before = quality.evaluate(folder, files / "truth.csv", by="lot")
    apply_verdicts(folder)
    page = text_of((folder / "report.html").read_text(encoding="utf-8"))
    assert "before the changes that review has made since" in page
    assert "B-cubed" not in page and "Link rate by" not in page
    assert page.count("Classes have changed since") == 2
    assert not list(folder.glob("*.kept*"))
    after = quality.evaluate(folder)
    assert after.truth is None
    assert (after.sample["rates"], after.sample["by"]) == (
        before.sample["rates"],
        before.sample["by"],
    )


def test_saving_an_unchanged_run_keeps_all_findings(folder, files):
    quality.evaluate(folder, files / "truth.csv", by="lot")
    page = (folder / "report.html").read_bytes()
    linkage.Run.load(folder).save(folder)
    assert b"B-cubed" in page and (folder / "report.html").read_bytes() == page
