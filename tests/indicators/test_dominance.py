import math

import numpy as np
import pytest

import evogauge as eg
from evogauge.problems import generate_front
from tests.oracles import fronts
from tests.oracles.examples import A, B

DUPLICATES = np.array([[1, 2], [1, 2], [1, 3], [2, 1]])


def test_dominance_handles_duplicates():
    assert eg.is_nondominated(DUPLICATES).tolist() == [True, False, False, True]
    assert eg.is_nondominated(DUPLICATES, keep_copies=True).tolist() == [True, True, False, True]
    assert eg.count_nondominated(DUPLICATES) == 2
    assert eg.count_nondominated(DUPLICATES, keep_copies=True) == 3
    assert eg.pareto_rank(DUPLICATES).tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize("extra_objectives", [0, 1, 4])
def test_dominance_handles_many_duplicates(extra_objectives):
    points = np.pad(np.tile(DUPLICATES, (5000, 1)), ((0, 0), (0, extra_objectives)))
    assert np.flatnonzero(eg.is_nondominated(points)).tolist() == [0, 3]
    assert eg.count_nondominated(points, keep_copies=True) == 15000
    assert eg.pareto_rank(points).tolist() == [0, 0, 1, 0] * 5000


def test_dominance_compares_infinite_values():
    points = [[1, 1], [1, math.inf], [math.inf, 1], [math.inf, math.inf]]
    assert eg.pareto_rank(points).tolist() == [0, 1, 1, 2]
    assert eg.is_nondominated([[math.inf] * 5]).tolist() == [True]


@pytest.mark.parametrize("empty", [[], np.empty((0, 3))])
def test_dominance_accepts_empty_sets(empty):
    assert eg.is_nondominated(empty, maximize=[True, False, True]).shape == (0,)
    assert eg.pareto_rank(empty).shape == (0,)
    assert eg.count_nondominated(empty) == 0
    assert eg.coverage(empty, [[1, 2, 3]]) == 0
    assert math.isnan(eg.coverage([[1, 2, 3]], empty))


@pytest.mark.parametrize(
    ("variant", "expected"), [("weak", (0.6, 0.5, 1)), ("strict", (0.4, 0.25, 0))]
)
def test_coverage_matches_example(variant, expected):
    pairs = ((A, B), (B, A), (A, A))
    assert tuple(eg.coverage(a, b, variant=variant) for a, b in pairs) == expected


@pytest.mark.parametrize("objective_count", [1, 2, 3, 4, 6, 17])
@pytest.mark.parametrize("kind", fronts.KINDS)
def test_dominance_matches_brute_force(simd_level, kind, objective_count):
    rng = np.random.default_rng(objective_count)
    for point_count in (1, 2, 33, 256, 257, 700):
        points, other_points = fronts.generate_points(
            kind, 2 * point_count, objective_count, rng
        ).reshape(2, point_count, -1)
        if point_count % 2:
            for values in (points, other_points):
                values[rng.random(values.shape) < 0.05] = math.inf
                values[rng.random(values.shape) < 0.002] = -math.inf
        maximize = rng.random(objective_count) < 0.5
        signed_points, signed_others = (
            np.where(maximize, -values, values) for values in (points, other_points)
        )
        for keep_copies in (False, True):
            actual = eg.is_nondominated(signed_points, maximize=maximize, keep_copies=keep_copies)
            assert np.array_equal(actual, fronts.find_nondominated(points, keep_copies))
        assert np.array_equal(
            eg.pareto_rank(signed_points, maximize=maximize), fronts.compute_ranks(points)
        )
        for variant, dominance_predicate in (
            ("weak", fronts.weakly_dominates),
            ("strict", fronts.dominates),
        ):
            actual = eg.coverage(signed_points, signed_others, variant=variant, maximize=maximize)
            assert actual == dominance_predicate(points, other_points).any(axis=0).mean()


@pytest.mark.parametrize("objective_count", [2, 3, 5])
def test_pareto_rank_finds_known_layers(simd_level, objective_count):
    rng = np.random.default_rng(1)
    front = generate_front("linear", 7000, objective_count, seed=rng)
    order = rng.permutation(3 * len(front))
    points = np.vstack([front, front + 0.01, front + 0.02])[order]
    layers = order // len(front)
    for threads in (1, 3):
        assert np.array_equal(eg.pareto_rank(points, threads=threads), layers)
        assert np.array_equal(eg.is_nondominated(points, threads=threads), layers == 0)


def test_pareto_rank_handles_one_layer_per_point():
    order = np.random.default_rng(1).permutation(50_000)
    assert np.array_equal(eg.pareto_rank(np.repeat(order[:, None], 4, axis=1)), order)


def sweep_nondominated_2d(points):
    order = np.lexsort(points.T[::-1])
    ys = points[order, 1]
    mask = np.empty(len(points), bool)
    mask[order] = np.r_[True, ys[1:] < np.minimum.accumulate(ys)[:-1]]
    return mask


@pytest.mark.parametrize("point_count", [50, 3000, 320_000])
@pytest.mark.parametrize(
    "kind", ["front", "cloud", "ascending", "descending", "skewed", "infinite"]
)
def test_is_nondominated_matches_sweep_in_two_objectives(simd_level, kind, point_count):
    rng = np.random.default_rng(1)
    points = fronts.generate_points("cloud" if kind == "cloud" else "front", point_count, 2, rng)
    points[::97, 1] += rng.normal(0, 1 / point_count, len(points[::97]))
    if kind in ("ascending", "descending"):
        points = points[points[:, 0].argsort()][:: 1 if kind == "ascending" else -1]
    else:
        points[7::40] = points[3:-4:40]
        points[9::40, 0] = points[1:-8:40, 0]
    if kind == "skewed":
        points[:, 0] **= 60
    if kind == "infinite":
        points[:3] = [-math.inf, math.inf], [math.inf, -math.inf], [math.inf, 0]
    assert np.array_equal(eg.is_nondominated(points), sweep_nondominated_2d(points))


@pytest.mark.parametrize("kind", ["cloud", "ties", "front"])
def test_pareto_rank_matches_tree_search_in_three_objectives(simd_level, kind):
    points = fronts.generate_points(kind, 12_000, 3, np.random.default_rng(1))
    if kind == "front":
        # Layers that are non-dominated in the last two objectives alone have long staircases.
        points[:, 1:] /= np.linalg.norm(points[:, 1:], axis=1, keepdims=True)
        points += np.arange(len(points))[:, None] % 4 * 0.002
    assert np.array_equal(eg.pareto_rank(points), eg.pareto_rank(np.pad(points, ((0, 0), (0, 1)))))


@pytest.mark.parametrize("special_value", [math.inf, -math.inf, 1e308, 5e-324, -0.0])
def test_pareto_rank_sorts_values_of_any_magnitude(simd_level, special_value):
    rng = np.random.default_rng(1)
    values = rng.choice([-1, 0, 1], 40_000) * 2.0 ** rng.uniform(-1000, 1000, 40_000)
    values[::100] = special_value
    expected = np.unique(values, return_inverse=True)[1]
    assert np.array_equal(eg.pareto_rank(values[:, None]), expected)


@pytest.mark.parametrize("level_count", [1, 3, 30])
@pytest.mark.parametrize("objective_count", [2, 3])
def test_is_nondominated_resolves_ties_in_large_buckets(simd_level, level_count, objective_count):
    rng = np.random.default_rng(level_count)
    for _ in range(5):
        # Each level is a cluster within one bucket, with duplicates and ties in both objectives.
        levels = rng.integers(level_count, size=(700, 1)) * [1.0, -1, 0][:objective_count]
        points = levels + rng.integers(0, 6, (700, objective_count)) * 1e-9
        points[:, 1] -= (points[:, 0] - levels[:, 0]) * rng.integers(2)
        points[0, :2] = -1, 1
        for keep_copies in (False, True):
            actual = eg.is_nondominated(points, keep_copies=keep_copies)
            assert np.array_equal(actual, fronts.find_nondominated(points, keep_copies))
        # Removal retains the last of equal rows.
        expected_rows = np.flatnonzero(fronts.find_nondominated(points[::-1])[::-1])
        actual_rows = eg.select_subset(points, 99, len(expected_rows), method="removal")
        assert np.array_equal(actual_rows, expected_rows)


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("decimals", [2, 15])
def test_pareto_rank_handles_presorted_rows(simd_level, direction, decimals):
    points = np.random.default_rng(1).random((300, 2)).round(decimals)
    points = points[points[:, 0].argsort()][::direction]
    assert np.array_equal(eg.pareto_rank(points), fronts.compute_ranks(points))
