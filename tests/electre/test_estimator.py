import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from electre import ElectreTri


@parametrize_with_checks([ElectreTri(), ElectreTri(refine=True), ElectreTri(rule="optimistic")])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_named_classes_and_criteria():
    X = pd.DataFrame({"quality": [1, 2, 5, 6, 9, 10], "price": [90, 80, 50, 55, 10, 20]})
    y = ["poor", "poor", "fair", "fair", "good", "good"]
    sorter = ElectreTri(
        classes=["poor", "fair", "good", "superb"],
        directions=["gain", "cost"],
        bounds={"weights": {"price": 0.3}},
    ).fit(X, y)
    assert sorter.predict(X).tolist() == y
    assert sorter.classes_[sorter.predict_proba(X).argmax(axis=1)].tolist() == y
    np.testing.assert_allclose(sorter.model_.weights, [0.7, 0.3])
    with pytest.raises(ValueError, match="classes must list"):
        ElectreTri(classes=["poor", "good"]).fit(X, y)
