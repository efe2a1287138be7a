import json
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from electre import Model
from electre.model import BLOCK_ROWS


def naive_credibility(model, x, h, reverse=False):
    """The textbook formulas, one number at a time."""
    earned = total = 0
    discordances = []
    for j, value in enumerate(x):
        q, p, v, weight = model.q[h, j], model.p[h, j], model.v[h, j], model.weights[j]
        if math.isnan(value):
            if model.missing is not None:
                earned += weight * (1 - model.missing[j] if reverse else model.missing[j])
                total += weight
            continue
        gap = model.profiles[h, j] - value
        gap *= -1 if (model.directions[j] == "cost") != reverse else 1
        earned += weight * (1 if gap <= q else 0 if gap >= p else (p - gap) / (p - q))
        total += weight
        if not math.isnan(v) and gap > p:
            discordances.append(1 if gap >= v else (gap - p) / (v - p))
    c = earned / total if total else 0
    return c * math.prod((1 - d) / (1 - c) for d in discordances if d > c)


def random_model(rng):
    shape = rng.integers(1, 5), rng.integers(1, 6)
    signs = rng.choice([1, -1], shape[1])
    q, p, v = rng.integers(0, 3, (3, *shape)).cumsum(axis=0)
    return Model(
        profiles=np.sort(rng.integers(0, 10, shape), axis=0) * signs,
        weights=rng.integers(0, 4, shape[1]) + (np.arange(shape[1]) == 0),
        q=q,
        p=p,
        v=np.where(rng.random(shape) < 0.5, v, np.nan),
        cutting_level=rng.choice([0.5, 0.6, 0.75, 1]),
        directions=["gain" if sign > 0 else "cost" for sign in signs],
        missing=rng.random(shape[1]) if rng.random() < 0.5 else None,
    )


def test_reference_cases(data):
    cases = json.loads((data / "electre_cases.json").read_text())
    assert len(cases) == 17
    for case in cases:
        given = {key: case[key] for key in ("profiles", "weights", "q", "p", "v", "directions")}
        model, X = Model(**given, cutting_level=case["lambda"]), case["alternatives"]
        assert_allclose(model.credibility(X), case["credibility"], atol=1e-9)
        assert_allclose(model.reverse_credibility(X), case["credibility_reverse"], atol=1e-9)
        for rule in ("pessimistic", "optimistic"):
            assert model.assign(X, rule).tolist() == case[rule], case["name"]


def test_example_from_the_electre_tri_manual():
    model = Model([[50, 48, 55, 55, 60], [70, 75, 80, 75, 85]], 1, q=5, p=10, v=30)
    X = [[75, 67, 85, 82, 90], [28, 35, 70, 90, 95], [45, 60, 55, 68, 60]]
    assert_allclose(model.partial_concordance(X)[0, 1], [1, 0.4, 1, 1, 1])
    assert_allclose(model.discordance(X)[1, 0], [0.6, 0.15, 0, 0, 0])
    assert_allclose(model.concordance(X)[:2], [[1, 0.88], [0.6, 0.4]])
    assert model.assign(X).tolist() == [2, 0, 1]
    assert model.assign(X, "optimistic").tolist() == [2, 2, 1]


@pytest.mark.parametrize("seed", range(40))
def test_agrees_with_the_formulas_on_ties_and_gaps(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng)
    X = rng.integers(-4, 24, (40, len(model.names))) / 2 * model.signs
    X[rng.random(X.shape) < 0.2] = np.nan
    profiles = range(len(model.profiles))
    forward, back = (
        np.array([[naive_credibility(model, x, h, reverse) for h in profiles] for x in X])
        for reverse in (False, True)
    )
    assert_allclose(model.credibility(X), forward, atol=1e-9)
    assert_allclose(model.reverse_credibility(X), back, atol=1e-9)
    forward, back = (each >= model.cutting_level - 1e-9 for each in (forward, back))
    assert model.assign(X).tolist() == [max([0, *np.flatnonzero(row) + 1]) for row in forward]
    lowest = [min([len(row), *np.flatnonzero(row)]) for row in back & ~forward]
    assert model.assign(X, "optimistic").tolist() == lowest
    assert Model.from_dict(json.loads(json.dumps(model.to_dict(), allow_nan=False))) == model


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("p", [0.1, 0.3])
def test_rounding_does_not_lose_a_tie(dtype, p):
    model = Model([0.8] * 10, 0.1, q=0.1, p=p, cutting_level=1)
    assert model.assign(np.array([[0.7] * 10, [0.699] * 10], dtype)).tolist() == [1, 0]


def test_blocks_layout_and_empty_input():
    model = Model([[0.2, 0.3], [0.6, 0.7]], [1, 2], p=0.1, v=0.5)
    X = np.random.default_rng(0).random((2, BLOCK_ROWS + 5), dtype=np.float32).T
    assert_allclose(model.credibility(X)[-9:], model.credibility(X[-9:].tolist()), atol=1e-6)
    assert model.discordance(X[:0]).shape == (0, 2, 2)
    assert model.assign(X[:0], "optimistic").shape == (0,)
    assert_array_equal(model.assign([[np.inf, np.inf], [-np.inf, 1], [None, None]]), [2, 0, 0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"profiles": [[2, 2], [3, 1]]}, "worst to best; got 1 for 'g2' at profile 1"),
        ({"profiles": [[1, np.nan], [3, 3]]}, "profiles must be finite"),
        ({"profiles": [[1, 2], [3]]}, "profiles must be numbers"),
        ({"weights": [1, -1]}, "weights must be finite and at least 0; got -1"),
        ({"weights": [0, 0]}, "weights must not all be 0"),
        ({"weights": [1, 2, 3]}, "weights has shape"),
        ({"q": 2}, "p must be at least q"),
        ({"v": 0.5}, "v must be at least p"),
        ({"cutting_level": 1.5}, "cutting_level must be in"),
        ({"directions": ["gain", "up"]}, "directions must be"),
        ({"missing": [0, 2]}, "missing must be in"),
        ({"names": ["a", "a"]}, "names must be 2 distinct"),
    ],
)
def test_invalid_parameters_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        replace(Model([[1, 1], [2, 2]], 1, p=1), **change)


def test_invalid_calls():
    model = Model([1, 1], 1)
    with pytest.raises(ValueError, match=r"X must have shape \(alternatives, 2\)"):
        model.assign([[1, 2, 3]])
    with pytest.raises(ValueError, match="rule must be"):
        model.assign([[1, 2]], "hopeful")
    with pytest.raises(ValueError, match="read-only"):
        model.weights[0] = 5


def test_saving(tmp_path):
    model = Model([1, 2], [1, 2], v=[3, None], names=["âge", "名"])
    model.save(tmp_path / "model.json")
    assert Model.load(tmp_path / "model.json") == model
    with pytest.raises(ValueError, match="version 1; got 2"):
        Model.from_dict(model.to_dict() | {"version": 2})
    with pytest.raises(ValueError, match="unknown keys: lambda"):
        Model.from_dict(model.to_dict() | {"lambda": 0.5})


def test_import_loads_only_numpy():
    heavy = {"scipy", "sklearn", "matplotlib", "pulp", "pandas", "linkage"}
    code = f"import sys, electre; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
