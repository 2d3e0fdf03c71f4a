import math

import numpy as np
import pytest

import evogauge as eg
from evogauge._base.simplex_lattice import generate_simplex_lattice
from tests.oracles import fronts
from tests.oracles.examples import A, R, approx_10_digits

FIVE_WEIGHTS = [[t, 1 - t] for t in (0, 0.25, 0.5, 0.75, 1)]


def compute_mean_loss(points, weights):
    return (weights.T[:, :, None] * points.T[:, None]).max(axis=0).min(axis=1).mean()


def test_epsilon_matches_examples():
    assert [eg.epsilon(A, [point]) for point in R] == [1, 0, 2, 2, 2]
    assert eg.epsilon(A, R) == 2
    factors = [eg.epsilon(A, [point], variant="multiplicative") for point in R]
    assert factors == [9 / 7, 1, 5 / 3, 3 / 2, 3]
    assert eg.epsilon(A, R, variant="multiplicative") == 3
    assert eg.epsilon([[0, 0]], R) == -1


def test_epsilon_of_identical_sets_is_one():
    points = np.random.default_rng(1).dirichlet([1, 1, 1], 1000)
    assert eg.epsilon(points, points, variant="multiplicative") == 1


@pytest.mark.parametrize("objective_count", [1, 2, 3, 7])
@pytest.mark.parametrize("kind", fronts.KINDS)
def test_epsilon_and_r2_match_brute_force(simd_level, kind, objective_count):
    rng = np.random.default_rng(objective_count)
    for sizes in ((1, 1), (9, 65), (1100, 3), (40, 2500), (600, 1100)):
        points, reference = (
            fronts.generate_points(kind, point_count, objective_count, rng) + 4
            for point_count in sizes
        )
        maximize = rng.random(objective_count) < 0.5
        is_maximized = maximize[:, None, None]
        point_values, reference_values = points.T[:, :, None], reference.T[:, None]
        for variant, terms in (
            (
                "additive",
                np.where(
                    is_maximized, reference_values - point_values, point_values - reference_values
                ),
            ),
            (
                "multiplicative",
                np.where(
                    is_maximized, reference_values / point_values, point_values / reference_values
                ),
            ),
        ):
            actual = eg.epsilon(points, reference, variant=variant, maximize=maximize)
            assert actual == terms.max(axis=0).min(axis=0).max()
        weights = rng.dirichlet(np.ones(objective_count), len(reference))
        signs = np.where(maximize, -1, 1)
        actual = eg.r2(points * signs, signs / 2, weights=weights, maximize=maximize)
        assert actual == pytest.approx(compute_mean_loss(points - 0.5, weights), rel=1e-12)


def test_r2_matches_examples():
    assert eg.r2(A, [0, 0], weights=FIVE_WEIGHTS) == approx_10_digits(2.05)
    assert eg.r2(R, 0, weights=FIVE_WEIGHTS) == approx_10_digits(1.4)
    assert eg.r2(A, [0, 0]) == approx_10_digits(2.128234266)
    assert eg.r2([*A, [math.inf, 0]], 0) == approx_10_digits(2.128234266)
    assert eg.r2([[0, 3], [0, 0]], 0) == 0
    assert eg.r2([[3], [2]], 1) == 1


@pytest.mark.parametrize("kind", fronts.KINDS)
def test_r2_exact_is_limit_of_many_weights(kind):
    points = fronts.generate_points(kind, 25, 2, np.random.default_rng(3))
    points = np.vstack([points - points.min(axis=0) + 0.1, [[0, 9], [0, 7], [8, 0], [9, 0]]])
    fractions = (np.arange(40_000) + 0.5) / 40_000
    expected = compute_mean_loss(points, np.column_stack([fractions, 1 - fractions]))
    assert eg.r2(points, 0) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("objective_count", "weight_count"), [(3, 4950), (5, 4845), (15, 3060), (255, 255)]
)
def test_r2_uses_lattice_weights_by_default(objective_count, weight_count):
    weights = eg.r2_weights(objective_count)
    assert weights.shape == (weight_count, objective_count)
    assert np.allclose(weights.sum(axis=1), 1)
    points = np.random.default_rng(1).random((10, objective_count))
    assert eg.r2(points, 0) == pytest.approx(compute_mean_loss(points, weights), rel=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: eg.epsilon([[1, 0]], R, variant="multiplicative"), "points row 0 has 0 in col"),
        (lambda: eg.epsilon(A, [[1, -1]], variant="multiplicative"), "reference_set row 0 has -1"),
        (lambda: eg.epsilon(A, R, variant="plus"), "additive, multiplicative"),
        (lambda: eg.r2(A, [0, 4]), "row 3 has 3 in column 1, which is better than the ideal's 4"),
        (lambda: eg.r2(A, [0, 0], maximize=True), "better than the ideal"),
        (lambda: eg.r2(A, [0, -math.inf]), "ideal must be finite"),
        (lambda: eg.r2(A, [0, 0, 0]), "ideal has 3 values"),
        (lambda: eg.r2(A, 0, weights=[[1, -1]]), "not negative"),
        (lambda: eg.r2(A, 0, weights=[[1, 0], [0, 0]]), "row 1 is all zeros"),
        (lambda: eg.r2(A, 0, weights=[]), "weights is empty"),
        (lambda: eg.r2_weights(0), "objectives must be"),
    ],
)
def test_epsilon_and_r2_reject_invalid_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("special_value", [math.inf, -math.inf, 1e308, -1e308, 5e-324, 0])
@pytest.mark.parametrize("fraction", [0.02, 0.5, 1])
def test_epsilon_handles_empty_or_infinite_range(simd_level, special_value, fraction):
    rng = np.random.default_rng(1)
    for objective_count in (2, 5, 9):
        points, reference = (
            rng.dirichlet(np.ones(objective_count), point_count) for point_count in (130, 700)
        )
        points[:, 0] = np.where(
            rng.random(130) < fraction, special_value, points[:, 0] * (special_value != 5e-324)
        )
        expected = (points[:, None] - reference).max(axis=2).min(axis=0).max()
        assert eg.epsilon(points, reference) == expected


def test_epsilon_finds_worst_target_by_one_ulp(simd_level):
    rng = np.random.default_rng(1)
    points = generate_simplex_lattice(16, 3)
    for row in rng.integers(len(points) * 8, size=20):
        reference = np.tile(points, (8, 1)) - 0.25
        reference[row, row % 3] -= 2.0**-50
        assert eg.epsilon(points, reference) == 0.25 + 2.0**-50


@pytest.mark.parametrize("scale", [0.1, 0.6, 3])
@pytest.mark.parametrize("sizes", [(3000, 60), (60, 3000), (500, 500)])
def test_epsilon_matches_brute_force_for_distant_sets(simd_level, scale, sizes):
    rng = np.random.default_rng(1)
    for objective_count in (2, 5, 9):
        points, reference = (rng.dirichlet(np.ones(objective_count), size) for size in sizes)
        expected = (
            fronts.compute_differences(points * scale, reference).max(axis=0).min(axis=0).max()
        )
        assert eg.epsilon(points * scale, reference) == expected


@pytest.mark.parametrize("objective_count", [2, 7, 19])
@pytest.mark.parametrize("sizes", [(30, 4000), (700, 700), (2000, 40)])
def test_epsilon_matches_brute_force_for_rounded_sets(simd_level, objective_count, sizes):
    rng = np.random.default_rng(2)
    for scale, decimals in ((0.1, 1), (0.5, 2), (1, 1), (1, 2)):
        points, reference = (rng.dirichlet(np.ones(objective_count), size) for size in sizes)
        points, reference = (points * scale).round(decimals) + 1, reference.round(decimals) + 1
        for variant, operation in (("additive", np.subtract), ("multiplicative", np.divide)):
            terms = operation(points.T[:, :, None], reference.T[:, None])
            expected = terms.max(axis=0).min(axis=0).max()
            assert eg.epsilon(points, reference, variant=variant) == expected
