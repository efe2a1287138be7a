import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from linkage.authorship import PPMClassifier, run_experiments
from linkage.errors import InputError

AUTHORS = ["Ann", "Bo", "Cy", "Di"]
QUICK = {"authors": (), "training": (), "words": (), "folds": 3}


def test_every_factor_is_tried_with_every_method(write):
    result = run_experiments(
        write(AUTHORS, 9, words=12), authors=(2, 9), training=(1, 6, 7), words=(2, 30, 99), folds=3
    )
    f = result.table.pivot_table("macro_f", ["factor", "value"], "method")
    assert f.columns.tolist() == ["combined", "naive-bayes", "ppm", "svm"]
    assert f.index.get_level_values("value").tolist() == [2, 4, 1, 6, 2, 30]
    assert (f.loc["words", 2] < f.loc["words", 30]).all()
    assert (f.loc["training", 1] < f.loc["training", 6]).all()
    assert f.loc["training", 6].tolist() == f.loc["authors", 4].tolist()
    assert result.by_author.texts.to_dict() == dict.fromkeys(AUTHORS, 9)
    assert "Among 4 authors" in result.summary()
    assert not any(f"{author} " in result.summary() for author in AUTHORS)
    assert [len(panel.containers) for panel in result.plot().axes] == [4, 4, 4]


def test_macro_f_of_a_constant_answer(write):
    methods = {"constant": DummyClassifier(strategy="constant", constant="Ann")}
    row = run_experiments(write(AUTHORS, 6), methods=methods, **QUICK).table.iloc[0]
    assert (row.precision, row.recall, row.macro_f) == pytest.approx((1 / 16, 1 / 4, 0.4 / 4))


def test_copies_do_not_make_authors_look_identifiable(write):
    texts = write(["Ann"], 60).assign(author=np.resize(AUTHORS, 60))
    result = run_experiments(pd.concat([texts] * 3), methods={"ppm": PPMClassifier()}, **QUICK)
    assert result.table.macro_f.item() < 0.45
    assert "left out: 120" in result.summary()


def test_row_order_does_not_matter(write):
    texts, options = write(AUTHORS, 6, words=4), {"methods": {"ppm": PPMClassifier()}, **QUICK}
    tables = [run_experiments(rows, **options).table for rows in (texts, texts[::-1])]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize(
    ("authors", "options", "message"),
    [
        (1, {}, "two authors with 10"),
        (2, {"folds": 13}, "fewer folds"),
        (2, {"words": [0]}, "word"),
    ],
)
def test_too_small_a_collection_is_refused(write, authors, options, message):
    with pytest.raises(InputError, match=message):
        run_experiments(write(AUTHORS[:authors], 12), **options)
