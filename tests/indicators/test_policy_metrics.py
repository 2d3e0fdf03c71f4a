import math

import numpy as np
import pytest

import evogauge as eg


@pytest.mark.parametrize("objective_count", [1, 2, 5])
def test_sparsity_matches_its_definition(objective_count):
    points = np.random.default_rng(objective_count).integers(-5, 6, (9, objective_count))
    columns = [sorted(column) for column in points.T.tolist()]
    expected = sum((c[i + 1] - c[i]) ** 2 for c in columns for i in range(8)) / 8
    assert eg.compute_sparsity(points) == eg.compute_sparsity(-points) == expected


@pytest.mark.parametrize("points", [[], [[1, 2]], [[1, 2], [math.inf, 0]]])
def test_sparsity_is_undefined_without_finite_gaps(points):
    assert math.isnan(eg.compute_sparsity(points))


@pytest.mark.parametrize("maximize", [True, False, [True, False, True]])
@pytest.mark.parametrize(("point_count", "weight_count"), [(11, 7), (2000, 300)])
def test_expected_utility_matches_its_definition(maximize, point_count, weight_count, simd_level):
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(point_count, 3)), rng.dirichlet([1] * 3, weight_count)
    signs = np.where(maximize, 1, -1)
    expected = ((points * signs) @ weights.T).max(axis=0).mean()
    points_with_failure = np.vstack([points, np.ones(3) * -signs * math.inf])
    actual = eg.compute_expected_utility(points_with_failure, weights, maximize=maximize)
    assert actual == pytest.approx(expected)


def test_expected_utility_defaults_to_uniform_weights():
    # The mean of max(w, 1 - w) over [0, 1].
    assert eg.compute_expected_utility(np.eye(2), maximize=True) == pytest.approx(0.75, abs=1e-4)
    assert eg.compute_expected_utility([]) == -math.inf


@pytest.mark.parametrize(
    ("points", "weights", "message"),
    [
        ([[1, 2]], [[1, -1]], "not negative"),
        ([[1, 2]], [[1, 1, 1]], "3 objectives"),
        ([[1, 2]], [], "weights is empty"),
        ([[1, -math.inf]], None, "infinitely good in column 1"),
    ],
)
def test_expected_utility_rejects_invalid_input(points, weights, message):
    with pytest.raises(ValueError, match=message):
        eg.compute_expected_utility(points, weights)
