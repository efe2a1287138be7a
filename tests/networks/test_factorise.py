import numpy as np
import pytest
from scipy import linalg, optimize, sparse

from linkage.align import factorise as mc2
from linkage.align.signatures import nearest
from linkage.align.votes import STRENGTH, Voters, count
from linkage.graph import Graph


@pytest.fixture
def random():
    return np.random.default_rng(0)


def symmetric(random, size=8):
    half = random.normal(size=(size, size))
    return half + half.T


def residual(views, bases, cores):
    return sum(
        ((d - basis * core @ basis.T) ** 2).sum()
        for view, basis in zip(views, bases, strict=True)
        for d, core in zip(view, cores, strict=True)
    )


def test_loss_and_gradient_hold_away_from_orthonormal_bases(random):
    view = [symmetric(random), symmetric(random)]
    basis, cores = random.normal(size=(8, 3)), random.random((2, 3))
    loss, gradient = mc2.loss_and_gradient(view, basis, cores)
    assert loss + sum((d**2).sum() for d in view) == pytest.approx(residual([view], [basis], cores))
    numeric = optimize.approx_fprime(
        basis.ravel(), lambda flat: residual([view], [flat.reshape(8, 3)], cores)
    )
    np.testing.assert_allclose(gradient.ravel(), numeric, atol=1e-3)


def test_projection_is_the_polar_factor(random):
    matrix = random.normal(size=(8, 3))
    np.testing.assert_allclose(mc2.polar(matrix), linalg.polar(matrix)[0], atol=1e-12)


def test_cores_are_the_non_negative_least_squares_solution(random):
    views = [[symmetric(random)], [symmetric(random)]]
    bases = [mc2.polar(random.normal(size=(8, 5))) for _ in views]
    design = np.vstack([np.einsum("ik,jk->ijk", h, h).reshape(64, 5) for h in bases])
    expected = optimize.nnls(design, np.ravel(views))[0]
    assert expected.min() == 0 < expected.max()
    np.testing.assert_allclose(mc2.best_cores(views, bases)[0], expected, atol=1e-10)


def test_a_planted_factorisation_is_recovered(random):
    cores = np.array([[3.0, 2, 1], [1, 3, 2], [2, 1, 4]])
    bases = [mc2.polar(random.normal(size=(12, 3))) for _ in range(2)]
    views = [[h * core @ h.T for core in cores] for h in bases]
    found = mc2.factorise(views, rank=3, rounds=60, steps=5)
    assert residual(views, *found) < 1e-6
    for basis in found.bases:
        np.testing.assert_allclose(basis.T @ basis, np.eye(3), atol=1e-10)


def test_votes_equal_the_dense_product(random):
    graphs = [Graph.from_indices(range(n), *random.integers(n, size=(2, 60))) for n in (20, 30)]
    beliefs = sparse.random_array((20, 30), density=0.2, rng=random).tocsr() / 2
    a, b = map(Voters.of, graphs)
    left, right = (
        g.neighbours.toarray() * v.voice * v.scale[:, None]
        for g, v in zip(graphs, (a, b), strict=True)
    )
    expected = STRENGTH * left @ beliefs.toarray() @ right.T
    np.testing.assert_allclose(count(a, b, beliefs).toarray(), expected)


def test_nearest_equals_brute_force(random):
    ours, theirs = random.normal(size=(300, 4)), random.normal(size=(50, 4))
    expected = np.argsort(((ours[:, None] - theirs) ** 2).sum(axis=2))[:, :5]
    assert nearest(ours, theirs, 5).indices.tolist() == np.sort(expected).ravel().tolist()
