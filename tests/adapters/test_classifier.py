import numpy as np
import pandas as pd
import pytest
import recordlinkage

from linkage import InputError, adapters
from linkage.adapters import Classifier

methods = pytest.mark.parametrize("method", ["electre", "fellegi-sunter"])


@pytest.fixture(scope="module")
def noisy():
    """Vectors whose classes overlap, and which of them are matches."""
    random = np.random.default_rng(0)
    truth = random.random(6000) < 0.15
    vectors = (random.random((6000, 6)) < np.where(truth, 0.88, 0.1)[:, None]).astype(float)
    vectors[random.random(vectors.shape) < 0.05] = np.nan
    pairs = pd.MultiIndex.from_product([range(60), range(100)])
    return pd.DataFrame(vectors, pairs, list("abcdef")), pd.Series(truth, pairs)


@methods
def test_a_whole_recordlinkage_pipeline(febrl, method):
    a, b, truth = febrl
    pairs = recordlinkage.Index(adapters.Block("state")).index(a, b)
    columns = ["given_name", "surname", "address_1", "suburb", "soc_sec_id"]
    compare = recordlinkage.Compare([adapters.Similarity(c, c, "edit") for c in columns])
    vectors = compare.compute(pairs, a, b)
    found = Classifier(method).fit_predict(vectors)
    assert recordlinkage.fscore(truth.intersection(pairs), found) > 0.97


@methods
@pytest.mark.parametrize("labels", ["none", "matches", "two classes", "some"])
def test_review_of_the_possible_pairs_meets_the_targets(noisy, method, labels):
    vectors, truth = noisy
    given = {
        "none": None,
        "matches": truth.index[truth],
        "two classes": truth.to_numpy(int),
        "some": truth.map({True: "match", False: "nonmatch"}).sample(300, random_state=0),
    }
    classifier = Classifier(method, precision=0.99, recall=0.99).fit(vectors, given[labels])
    classes = classifier.classify(vectors)
    links = (classes == "match") | ((classes == "possible") & truth)
    assert truth[links].mean() >= 0.99
    assert links[truth].mean() >= 0.99
    assert 0 < (classes == "possible").mean() < 0.15
    assert classifier.prob(vectors).sum() == pytest.approx(truth.sum(), rel=0.05)


@methods
def test_stricter_targets_widen_the_band(noisy, method):
    loose, strict = (
        set(Classifier(method, target, target).fit(noisy[0]).possible(noisy[0]))
        for target in (0.9, 0.999)
    )
    assert loose < strict


@methods
def test_possible_is_never_predicted_as_a_match(noisy, method):
    vectors = noisy[0]
    classifier = Classifier(method).fit(vectors)
    matched = classifier.classify(vectors) == "match"
    assert len(classifier.possible(vectors)) > 0
    assert classifier.predict(vectors).equals(vectors.index[matched])
    for form in ("series", "array"):
        with recordlinkage.option_context("classification.return_type", form):
            assert np.array_equal(classifier.predict(vectors), matched)


def test_predict_warns_when_it_leaves_out_more_than_it_gives(noisy):
    classifier = Classifier().fit(noisy[0])
    doubtful = noisy[0].loc[classifier.possible(noisy[0])]
    with pytest.warns(UserWarning, match=f"{len(doubtful)} pairs are possible"):
        assert classifier.predict(doubtful).empty


@methods
def test_three_labelled_classes_are_learned(noisy, method):
    vectors = noisy[0].fillna(0).to_numpy()
    labels = np.array(["nonmatch", "possible", "match"])[np.digitize(vectors.sum(axis=1), [3, 5])]
    classifier = Classifier(method).fit(vectors[:3000], labels[:3000])
    assert (classifier.classify(vectors[3000:]) == labels[3000:]).mean() > 0.99
    assert classifier.prob(vectors)[labels == "match"].min() > 0.5


def test_columns_go_by_name_and_mistakes_are_named(noisy):
    vectors, truth = noisy
    classifier = Classifier().fit(vectors)
    shuffled = vectors[list("fedcba")].astype("Float64")
    assert classifier.classify(shuffled).equals(classifier.classify(vectors))
    assert classifier.predict(vectors[:0]).empty
    for message, mistake in {
        "fitted on a, b": lambda: classifier.predict(vectors[["a"]]),
        "not fitted": lambda: Classifier().predict(vectors),
        "from 0 to 1": lambda: Classifier().fit(vectors * 2),
        "no comparison vectors": lambda: Classifier().fit(vectors[:0]),
        "'yes' is no label": lambda: Classifier().fit(vectors, ["yes"] * len(vectors)),
        "one label for each": lambda: Classifier().fit(vectors, [1, 0]),
        "labelled a match": lambda: Classifier().fit(vectors, truth.index[:0]),
        "precision": lambda: Classifier(precision=99),
    }.items():
        with pytest.raises(InputError, match=message):
            mistake()
