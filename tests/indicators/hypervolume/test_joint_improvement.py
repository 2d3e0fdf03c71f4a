"""The improvement of batches of candidate sets."""

import numpy as np
import pytest

import evogauge as eg
from evogauge.problems import generate_front
from tests.oracles import fronts
from tests.oracles.edge_cases import KINDS, generate_edge_case
from tests.oracles.volume import exact_hypervolume


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("objective_count", [1, 2, 3, 6])
def test_joint_improvement_agrees_with_rational_arithmetic(kind, objective_count):
    rows, ref = generate_edge_case(kind, 22, objective_count, np.random.default_rng(3))
    points, sets = rows[:6], rows[6:].reshape(4, 4, -1)
    sets[0, 1], sets[1, 0] = sets[0, 0], points[0]
    volume = exact_hypervolume(points, ref)
    expected = [float(exact_hypervolume([*points, *members], ref) - volume) for members in sets]
    np.testing.assert_allclose(eg.hypervolume_improvement(sets, points, ref), expected, rtol=1e-9)
    actual = eg.hypervolume_improvement(-sets, -points, -ref, maximize=True)
    np.testing.assert_allclose(actual, expected, rtol=1e-9)


def test_joint_improvement_is_a_difference_of_hypervolumes(simd_level):
    points = generate_front("sphere", 200, 4, seed=1)
    sets = 0.95 * generate_front("sphere", 1600, 4, seed=2).reshape(4, 10, 40, 4)
    actual = eg.hypervolume_improvement(sets, points, 1.1, threads=3)
    assert (actual == eg.hypervolume_improvement(sets, points, 1.1, threads=1)).all()
    volumes = [[eg.hypervolume([*points, *members], 1.1) for members in batch] for batch in sets]
    np.testing.assert_allclose(actual, np.subtract(volumes, eg.hypervolume(points, 1.1)), rtol=1e-9)


def test_joint_improvement_handles_empty_and_invalid_input():
    assert eg.hypervolume_improvement(np.empty((2, 0, 2)), [[1, 1]], 4).tolist() == [0, 0]
    assert eg.hypervolume_improvement(np.empty((0, 3, 2)), [[1, 1]], 4).shape == (0,)
    assert eg.hypervolume_improvement([[[1, 3], [3, 1], [np.inf, 0]]], [], 4).tolist() == [5]
    with pytest.raises(ValueError, match=r"candidates\[1\] row 0 has NaN in column 1"):
        eg.hypervolume_improvement([[[1, 1]], [[1, np.nan]]], [[2, 2]], 4)
    with pytest.raises(ValueError, match=r"candidates\[0\] row 0 is infinitely good"):
        eg.hypervolume_improvement([[[1, -np.inf]]], [[2, 2]], 4)
    with pytest.raises(ValueError, match="points has 3 objectives, but 2 were expected"):
        eg.hypervolume_improvement([[[1, 1]]], [[2, 2, 2]], 4)


@pytest.mark.parametrize("kind", fronts.KINDS)
@pytest.mark.parametrize("objective_count", [2, 3, 4])
def test_joint_improvement_of_large_set_matches_difference(kind, objective_count, simd_level):
    rows = fronts.generate_points(kind, 1200, objective_count, np.random.default_rng(1))
    ref, points, members = rows.max(axis=0) + 1, rows[:200], rows[200:]
    total_volume = eg.hypervolume(rows, ref)
    actual = eg.hypervolume(points, ref) + eg.hypervolume_improvement([members], points, ref)[0]
    assert actual == pytest.approx(total_volume, rel=1e-12)
