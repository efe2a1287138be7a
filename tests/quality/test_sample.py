import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import linkage
from linkage import InputError, quality
from linkage.quality.estimate import Reviewed, size_for
from linkage.quality.intervals import Tally, binomial_interval
from linkage.quality.strata import Frame


@pytest.fixture(scope="module")
def frame(run):
    return Frame.of(run)


@pytest.fixture(scope="module")
def true(frame, truth):
    return truth[frame.rows_a] == truth[frame.rows_b]


@pytest.fixture(scope="module")
def real(frame, true):
    matched = frame.classes == 2
    return {"precision": true[matched].mean(), "recall": matched[true].mean()}


@pytest.mark.parametrize("hits", [0, 3, 100, 200])
def test_one_stratum_gives_the_exact_binomial_interval(hits):
    exact = binomtest(hits, 200).proportion_ci()
    assert binomial_interval(np.array(hits), np.array(200)) == pytest.approx(exact)
    tally = Tally(*map(np.array, ([10**8], [200], [hits], [0.01])))
    limits = np.quantile(tally.least(), 0.025), np.quantile(tally.most(), 0.975)
    assert np.divide(limits, 10**8) == pytest.approx(exact, rel=0.1)


def test_the_frame_has_each_unlinked_records_best_candidates(run, frame):
    pairs = run.list_links(nonmatches=True).table.to_pandas()
    pairs = pairs.rename(columns={"class": "kind"})
    ids = run.roster.ids.to_numpy(zero_copy_only=False)
    seen = set(zip(ids[frame.rows_a], ids[frame.rows_b], strict=True))
    pairs["seen"] = [pair in seen for pair in zip(pairs.id_a, pairs.id_b, strict=True)]
    assert pairs.seen[pairs.kind != "nonmatch"].all()
    matches, others = pairs[pairs.kind == "match"], pairs[pairs.kind == "nonmatch"]
    free = {side: ~others[side].isin(matches[side]) for side in ("id_a", "id_b")}
    assert not others.seen[~free["id_a"] & ~free["id_b"]].any()
    for side, unlinked in free.items():
        ranks = others[unlinked].groupby(side).credibility_possible.rank("max", ascending=False)
        assert others[unlinked].seen[ranks <= 3].all()


def test_estimates_are_unbiased_and_their_intervals_cover(frame, true, real):
    draws = [frame.draw(400, seed) for seed in range(60)]
    found = [Reviewed(frame, at, 2 * true[at]).rates() for at in draws]
    for name, value in real.items():
        rates = pd.DataFrame([one[name] for one in found])
        assert abs(rates.estimate.mean() - value) <= 3 * rates.estimate.sem() + 1e-4
        assert ((rates.low <= value) & (value <= rates.high)).mean() >= 0.93


def test_reviewing_every_pair_leaves_no_doubt(frame, true, real):
    at = frame.draw(10**6, 0)
    rates = Reviewed(frame, at, 2 * true[at]).rates()
    for name, value in real.items():
        assert list(rates[name].values()) == pytest.approx([value] * 6)


def test_finding_no_error_is_not_certainty(frame):
    at = frame.draw(200, 0)
    rates = Reviewed(frame, at, 2 * (frame.classes[at] == 2)).rates()
    for rate in rates.values():
        assert rate["floor"] <= rate["low"] < rate["estimate"] == rate["high"] == 1


def test_errors_among_the_surest_matches_are_found(frame):
    wrong = np.random.default_rng(0).random(len(frame.strata)) < 0.2
    draws = (frame.draw(1000, seed) for seed in range(20))
    rates = [Reviewed(frame, at, 2 * ~wrong[at]).rates()["precision"] for at in draws]
    assert np.mean([rate["estimate"] for rate in rates]) == pytest.approx(0.8, abs=0.04)
    assert sum(rate["high"] < 0.95 for rate in rates) >= 18


def test_the_unsure_give_a_range(frame, true):
    at = frame.draw(400, 0)
    verdicts = 2 * true[at]
    sure = Reviewed(frame, at, verdicts.copy()).rates()
    verdicts[::10] = 1
    for name, rate in Reviewed(frame, at, verdicts).rates().items():
        assert rate["low"] <= rate["unsure_low"] < rate["estimate"] < rate["unsure_high"]
        assert rate["unsure_low"] <= sure[name]["estimate"] <= rate["unsure_high"] <= rate["high"]


def test_a_margin_sizes_the_sample(frame, true):
    size = size_for(frame, 0.005)
    assert size_for(frame, 0.02) < size < len(frame.strata)
    at = frame.draw(size, 0)
    for rate in Reviewed(frame, at, 2 * true[at]).rates().values():
        assert rate["high"] - rate["low"] < 2 * 0.005 * 1.25


def test_the_sheet_is_blind_and_seeded(folder):
    sample = quality.draw_sample(folder, 500, seed=3)
    sheet = pd.read_csv(folder / "sample.csv")
    assert list(sheet) == ["source_a", "id_a", "source_b", "id_b"]
    assert len(sheet.drop_duplicates()) == 500
    assert abs(np.corrcoef(sample.frame.strata[sample.drawn], sheet.index)[0, 1]) < 0.15
    for seed in (3, 4):
        quality.draw_sample(folder, 500, seed=seed)
        assert pd.read_csv(folder / "sample.csv").equals(sheet) == (seed == 3)


def test_a_review_just_begun_gives_wide_intervals(folder, review, real):
    review(quality.draw_sample(folder, 500), 5)
    found = quality.evaluate(folder)
    assert "strata have no verdict" in " ".join(repr(found).split())
    for name, value in real.items():
        rate = found.sample["rates"][name]
        assert rate["low"] < value <= rate["high"] and rate["high"] - rate["low"] > 0.1


def test_a_reviewed_sample_is_never_lost(folder, review):
    review(quality.draw_sample(folder, 200), 50)
    sheet = (folder / "sample.csv").read_bytes()
    with pytest.raises(InputError, match="--new"):
        quality.draw_sample(folder)
    assert (folder / "sample.csv").read_bytes() == sheet
    quality.draw_sample(folder, new=True)
    assert (folder / "sample-1.csv").read_bytes() == sheet


def test_a_sample_does_not_describe_another_run(folder, files, review):
    review(quality.draw_sample(folder, 200))
    linkage.link(files / "a.csv", files / "b.csv", id="id", method="fellegi-sunter").save(folder)
    with pytest.raises(InputError, match="earlier run"):
        quality.evaluate(folder)


@pytest.mark.parametrize(
    "options", [{"size": 5}, {"margin": 5}, {"seed": -1}, {"size": 200, "margin": 0.1}]
)
def test_bad_options_write_nothing(folder, options):
    with pytest.raises(InputError, match=next(iter(options))):
        quality.draw_sample(folder, **options)
    assert not (folder / "sample.csv").exists()
