import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV

from linkage.authorship import AuthorClassifier, PPMClassifier, classifiers
from linkage.authorship.experiments import METHODS
from linkage.errors import InputError

AUTHORS = ["Ann", "Bo", "Cy"]


@pytest.fixture(params=METHODS)
def method(request):
    return clone(METHODS[request.param])


@pytest.mark.parametrize("letters", ["abcdefgh", "абвгдежз", "天地玄黃宇宙洪荒", "ابتثجحخد"])
def test_authors_are_recognised_in_any_script(method, write, letters):
    known, unknown = (write(AUTHORS, 8, seed=seed, letters=letters) for seed in (0, 1))
    assert method.fit(known.text, known.author).score(unknown.text, unknown.author) > 0.9


def test_scores_depend_on_neither_batch_nor_row_order_nor_pickling(method, write):
    known, texts = write(AUTHORS, 6), write(AUTHORS, 2, seed=1).text
    together = method.fit(known.text, known.author).score_authors(texts)
    shuffled = known.sample(frac=1, random_state=0)
    other = pickle.loads(pickle.dumps(clone(method).fit(shuffled.text, shuffled.author)))
    np.testing.assert_array_equal(together, np.vstack([other.score_authors([t]) for t in texts]))


def test_a_single_author_and_empty_texts_give_a_result(method):
    assert method.fit(["hi"], ["Ann"]).predict(["", None, "語"]).tolist() == ["Ann"] * 3
    assert np.isfinite(method.fit(["hi", ""], [1, 2]).score_authors(["", "hi"])).all()
    assert method.predict([]).shape == (0,)


def test_two_authors_get_one_signed_decision(method, write):
    known = write(AUTHORS[:2], 5)
    decisions = method.fit(known.text, known.author).decision_function(known.text)
    assert (decisions > 0).tolist() == (known.author == "Bo").tolist()


@pytest.mark.parametrize(
    ("texts", "authors", "message"),
    [
        ([], [], "no text"),
        (["", " \n"], [1, 2], "no text"),
        (["a", "b"], [1], "one author for each"),
        (["a", "b"], ["Ann", None], "one author for each"),
        ("ab", [1, 2], "list"),
        (pd.DataFrame({"text": ["a"]}), [1], "single column"),
        ([1.5, 2], [1, 2], "not strings"),
        (["a" * 101], [1], "limit is 100"),
        (["a"] + [""] * 1000, range(1001), "this method takes 1,000"),
    ],
)
def test_bad_training_input_is_refused(texts, authors, message, monkeypatch):
    monkeypatch.setattr(classifiers, "MAX_CHARACTERS", 100)
    with pytest.raises(InputError, match=message):
        AuthorClassifier().fit(texts, authors)


def test_predicting_needs_a_fit(method):
    with pytest.raises(NotFittedError):
        method.predict(["a"])


def test_batch_normalisation_divides_by_the_column_means(write):
    known, texts = write(AUTHORS, 3), write(AUTHORS, 2, seed=1).text
    raw = PPMClassifier(normalisation="none").fit(known.text, known.author).score_authors(texts)
    batch = PPMClassifier(normalisation="batch").fit(known.text, known.author)
    np.testing.assert_allclose(batch.score_authors(texts), -raw / raw.mean(axis=0))
    with pytest.raises(InputError, match="lone text"):
        batch.predict(texts[:1])


def test_grid_search_over_order_and_variant(write):
    known = write(AUTHORS, 6)
    grid = {"order": [1, 5], "variant": ["lowercase", "letters", "words"]}
    search = GridSearchCV(PPMClassifier(), grid, cv=2, error_score="raise")
    assert search.fit(known.text, known.author).cv_results_["mean_test_score"].min() > 0.9


@pytest.mark.parametrize("classifier", [PPMClassifier, AuthorClassifier])
def test_the_disputed_federalist_papers_go_to_madison(data, classifier):
    papers = pd.read_csv(data / "text_federalist" / "texts.csv")
    known = papers[papers.author.isin(["Hamilton", "Madison", "Jay"])]
    model = classifier().fit(known.text, known.author)
    assert model.predict(papers.text[papers.author == "disputed"]).tolist() == ["Madison"] * 11


def test_ppm_on_the_official_reuters_split(data):
    folder = data / "text_reuters_c50"
    texts = pd.read_csv(folder / "texts.csv").merge(pd.read_csv(folder / "split.csv"))
    train, test = texts[texts.split == "train"], texts[texts.split == "test"]
    named = PPMClassifier().fit(train.text, train.author).predict(test.text)
    assert f1_score(test.author, named, average="macro") >= 0.69
