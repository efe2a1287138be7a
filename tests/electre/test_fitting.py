import tomllib
from dataclasses import replace

import numpy as np
import pulp
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, linprog

from electre import Model, fit, fit_profiles, fit_thresholds, fit_weights, refine
from electre.bounds import Bounds
from electre.examples import examples
from electre.likelihood import Likelihood
from electre.refine import SearchSpace, _start


def sample(seed, count=300, classes=3, noise=0.5, missing=0.0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(count) % classes)
    X = y[:, None] * [1, 1, 0.7, 0] + rng.normal(0, noise, (count, 4))
    X[rng.random(X.shape) < missing] = np.nan
    return X, y


def accuracy(model, X, y):
    return np.mean(model.assign(X) == y)


def literal_program(X, y, epsilon):
    """The optimum of the paper's LP (1), with one error variable per example and criterion."""
    problem, top = pulp.LpProblem("literal"), y.max()
    b = {(h, j): problem.add_variable(f"b_{h}_{j}") for h, j in np.ndindex(top, X.shape[1])}
    theta = {(k, j): problem.add_variable(f"theta_{k}_{j}", 0) for k, j in np.ndindex(X.shape)}
    problem += pulp.lpSum(theta.values())
    for (k, j), error in theta.items():
        if y[k] < top:
            problem += error >= X[k, j] - b[y[k], j]
        if y[k] > 0:
            problem += error >= b[y[k] - 1, j] - X[k, j]
    for h, j in b:
        if h:
            problem += b[h, j] >= b[h - 1, j] + epsilon
    problem.solve(pulp.HiGHS(msg=False))
    return problem.objective.value()


def total_error(model, X, y):
    limits = np.pad(model.profiles, [(1, 1), (0, 0)], constant_values=(-np.inf, np.inf))
    return np.maximum(np.maximum(X - limits[y + 1], limits[y] - X), 0).sum()


@pytest.mark.parametrize("seed", range(12))
def test_stage_one_reaches_the_optimum_of_the_literal_program(seed):
    X, y = sample(seed, count=90, classes=2 + seed % 3, noise=1)
    X = X.round(seed % 4)
    epsilon = [0.001, 0.3][seed % 2]
    model = fit_profiles(X, y, balance=False, epsilon=epsilon, max_values=None)
    assert total_error(model, X, y) == pytest.approx(literal_program(X, y, epsilon), rel=1e-5)
    assert (np.diff(model.profiles, axis=0) >= epsilon - 1e-5).all()


def test_thinning_is_exact_while_profiles_stay_apart():
    X, y = sample(0, count=1500)
    thin, whole = (fit_profiles(X[:, :3], y, max_values=limit) for limit in (8, None))
    assert_allclose(thin.profiles, whole.profiles, atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_stage_two_reaches_the_optimum_of_the_literal_program(seed):
    X, y = sample(seed, count=600, classes=2, noise=0.8)
    model = fit_weights(fit_profiles(X, y), X, y)
    side = 2 * y - 1
    terms = np.column_stack([model.partial_concordance(X)[:, 0], -np.ones(len(y))]) * side[:, None]
    best = linprog(
        np.r_[np.zeros(5), np.full(len(y), 1 / len(y))],
        A_ub=-np.hstack([terms, np.eye(len(y))]),
        b_ub=np.full(len(y), -0.05),
        A_eq=[np.r_[np.ones(4), np.zeros(len(y) + 1)]],
        b_eq=[1],
    )
    violation = np.maximum(0.05 - terms @ np.r_[model.weights, model.cutting_level], 0)
    assert violation.mean() == pytest.approx(best.fun, abs=1e-4)


@pytest.mark.parametrize("noise", [0.05, 0.6])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("ignore:PULP_CBC_CMD")
def test_the_solver_does_not_matter(seed, noise):
    X, y = sample(seed, noise=noise)
    X[:, 1] = X[:, 0]
    results = []
    for solver in (None, pulp.HiGHS(msg=False, solver="ipm"), pulp.PULP_CBC_CMD(msg=False)):
        model = fit_weights(fit_profiles(X, y, solver=solver), X, y, solver=solver)
        parts = model.profiles, model.q, model.p, model.weights, model.cutting_level
        results.append(np.concatenate(parts, axis=None))
    assert_allclose(results[1:], [results[0]] * 2, atol=1e-5)


def test_row_order_does_not_matter_and_weights_count_as_copies():
    X, y = sample(0, missing=0.1)
    counts = np.arange(len(y)) % 3
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(len(y)), counts))
    assert fit(X, y, counts, refine=True) == fit(X[rows], y[rows], refine=True)


@pytest.mark.parametrize("refined", [False, True])
class TestHardExamples:
    def test_imbalance(self, refined):
        X, y = sample(0, count=6000, classes=2, noise=0.25)
        kept = (y == 0) | (np.arange(len(y)) < 60)
        assert accuracy(fit(X[kept], y[kept], refine=refined).model, X, y) > 0.96

    def test_wrong_labels(self, refined):
        X, y = sample(0, noise=0.15)
        wrong = np.where(np.arange(len(y)) < 12, 2 - y, y)
        assert accuracy(fit(X, wrong, refine=refined).model, *sample(1, noise=0.15)) > 0.95

    def test_empty_middle_class(self, refined):
        X, y = sample(0, classes=2, noise=0.15)
        model = fit(X, 2 * y, refine=refined).model
        assert len(model.profiles) == 2
        assert accuracy(model, X, 2 * y) == 1

    def test_binary_criteria_that_often_disagree_in_the_upper_class(self, refined):
        y = np.arange(2000) % 2
        X = np.random.default_rng(0).random((2000, 6)) < np.where(y, 0.7, 0.03)[:, None]
        assert accuracy(fit(X, y, refine=refined).model, X, y) > 0.95

    def test_missing_constant_and_empty_criteria(self, refined):
        X, y = sample(0, noise=0.2, missing=0.1)
        X = np.column_stack([X, np.full(len(y), 0.1), np.full(len(y), np.nan)])
        assert accuracy(fit(X, y, refine=refined).model, X, y) > 0.93

    def test_costs_and_units(self, refined):
        X, y = sample(0)
        other = X * [-1000, 0.001, 1, 1] + [0, 0, 50, 0]
        turned = fit(other, y, directions=["cost", "gain", "gain", "gain"], refine=refined).model
        assert accuracy(turned, other, fit(X, y, refine=refined).model.assign(X)) > 0.97

    def test_bounds_are_honoured(self, refined):
        bounds = tomllib.loads("""
            cutting_level = {min = 0.7, max = 0.8}
            weights = {a = 0.1, d = {min = 0.15}}
            profiles = {a = [0.25, {min = 1.9}], c = {max = -3}}
            q = {b = 0.05}
            p = {a = {max = 0.1}}
            v = {b = 1.5, c = {min = 1, max = 2}}
            missing = {a = 0.25}
        """)
        X, y = sample(0, missing=0.05)
        directions = ["gain", "gain", "cost", "gain"]
        X[:, 2] *= -1
        model, _ = fit(
            X, y, names=list("abcd"), directions=directions, bounds=bounds, refine=refined
        )
        assert 0.7 <= model.cutting_level <= 0.8
        assert model.weights[0] == pytest.approx(0.1) and model.weights[3] >= 0.15 - 1e-12
        assert model.profiles[0, 0] == 0.25 and model.profiles[1, 0] >= 1.9
        assert (model.profiles[:, 2] <= -3).all()
        assert (model.q[:, 1] == 0.05).all() and (model.p[:, 0] <= 0.1).all()
        assert (model.v[:, 1] == 1.5).all() and (abs(model.v[:, 2] - 1.5) <= 0.5).all()
        assert np.isnan(model.v[:, [0, 3]]).all() and model.missing[0] == 0.25


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"lambda": 0.5}, "cannot limit 'lambda'"),
        ({"weights": {"age": 0.5}}, "names 'age'"),
        ({"weights": 0.5}, "must map criterion names"),
        ({"weights": {"g1": 0.7, "g2": 0.7}}, "sum of 1"),
        ({"weights": {"g1": 3}}, "from 0 to 1"),
        ({"cutting_level": [0.5, 0.9]}, "min and max"),
        ({"q": {"g1": 2}, "v": {"g1": 1}}, "q <= p <= v"),
        ({"profiles": {"g1": [2, 1]}}, "worst to best"),
        ({"p": {"g1": [1, 2, 3]}}, "one limit per profile"),
    ],
)
def test_impossible_bounds_are_named(bounds, message):
    with pytest.raises(ValueError, match=message):
        fit(*sample(0), bounds=bounds)


@pytest.mark.parametrize(
    ("X", "y", "weight", "message"),
    [
        ([[1], [2]], [1, 1], None, "two classes"),
        ([[1], [2]], [0, 1], [0, 1], "two classes"),
        ([[1], [2]], [0, 0.5], None, "class numbers"),
        ([[1], [2]], [0, 5000], None, "class numbers"),
        ([[1], [2]], [0, 1, 1], None, "y must have shape"),
        ([[1], [2]], [0, 1], [1, -1], "sample_weight must be"),
        ([[1], [np.inf]], [0, 1], None, "infinite"),
    ],
)
def test_invalid_examples_are_named(X, y, weight, message):
    with pytest.raises(ValueError, match=message):
        fit(X, y, weight)


def test_the_gradient_is_that_of_the_models_own_loss():
    X, y = sample(0, missing=0.1)
    model = Model([[0.5] * 4, [1.5] * 4], [4, 3, 2, 1], 0.1, 0.6, [1.5, 2, None, None], 0.6)
    limits = Bounds.of(model, {"weights": {"g1": 0.3}, "p": {"g2": 0.5}})
    likelihood = Likelihood(examples(X, y, None), model.signs, limits.vetoes)
    space = SearchSpace(limits, likelihood.spread, penalty=1e-9)
    point = space.point(_start(model, 8, likelihood, limits))

    def loss(point):
        at = space.parameters(point)._asdict()
        slope, at["v"] = at.pop("slope"), np.where(limits.vetoes, at["v"], np.nan)
        logit = slope * (Model(**at).credibility(X) - at["cutting_level"])
        return np.logaddexp(0, np.where(y[:, None] > [0, 1], -logit, logit)).sum(axis=1).mean()

    value, gradient = space.pull_back(point, *likelihood(space.parameters(point)))
    assert value == pytest.approx(loss(point), abs=1e-5)
    assert_allclose(gradient, approx_fprime(point, loss, 1e-7), atol=1e-5)


def test_refinement_recovers_probabilities_from_soft_labels():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((2000, 3)) < 0.1, np.nan, rng.random((2000, 3)))
    true = Model([0.8, 0.6, 0.7], [3, 2, 1], p=0.5, cutting_level=0.55, missing=[0.1, 0.9, 0.5])
    chance = 1 / (1 + np.exp(-12 * (true.credibility(X)[:, 0] - 0.55)))
    soft = np.vstack([X, X]), np.repeat([1, 0], len(X)), np.r_[chance, 1 - chance]
    first = fit(*soft, refine=True)
    second = refine(first.model, *soft, slope=first.slope)
    assert abs(second.probability(second.model.credibility(X))[:, 0] - chance).max() < 0.02
    assert_allclose(second.model.missing, true.missing, atol=0.03)
    assert second.slope == pytest.approx(12, rel=0.03)


def test_separable_examples_keep_a_finite_slope():
    X, y = sample(0, classes=2, noise=0.05)
    model, slope = refine(replace(fit(X, y).model, q=0, p=0), X, y, max_iter=500)
    assert 5 < slope < 100
    assert accuracy(model, X, y) == 1


@pytest.mark.parametrize("seed", range(5))
def test_the_search_for_thresholds_lowers_the_violation_within_the_bounds(seed):
    random = np.random.default_rng(seed)
    X = random.random((400, 3)) * [1, 1, -1]
    y = np.digitize(np.abs(X) @ [0.5, 0.3, 0.2], [0.4, 0.6])
    X[random.random(X.shape) < 0.05] = np.nan
    bounds = {"q": {"g1": 0}, "p": {"g2": {"max": 0.3}}, "missing": {}}
    model = fit(X, y, directions=["gain", "gain", "cost"], bounds=bounds).model

    def violation(model):
        margins = model.credibility(X) - model.cutting_level
        above, below = (y[:, None] == np.arange(2) + step for step in (1, 0))
        return (
            np.maximum(0.05 - margins, 0)[above].sum() + np.maximum(0.05 + margins, 0)[below].sum()
        )

    found = fit_thresholds(model, X, y, step=0.1, bounds=bounds, balance=False)
    assert violation(found) < violation(model)
    assert not found.q[:, 0].any() and found.p[:, 1].max() <= 0.3
    assert np.array_equal(found.profiles, model.profiles)
