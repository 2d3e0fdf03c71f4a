"""Contributions, the least contributor and improvements."""

import functools
import itertools

import moocore
import numpy as np
import pytest

import evogauge as eg
from evogauge._base.simplex_lattice import generate_simplex_lattice
from evogauge.problems import generate_front
from evogauge.problems.synthetic_fronts import SHAPES
from tests.oracles import fronts
from tests.oracles.edge_cases import KINDS, generate_edge_case
from tests.oracles.volume import compute_exact_contributions, exact_hypervolume

TINY_STEP = 2.0**-30
SMALL_SCALE = 2.0**-10
PERMUTATIONS = list(itertools.permutations([1, 2, 3]))
KNOWN_CASES = {
    "duplicates": ([[1, 3], [1, 3], [3, 1]], 4, [0, 0, 2]),
    "shared coordinates": (PERMUTATIONS, 4, [1] * 6),
    "a constant objective": ([(*row, 1) for row in PERMUTATIONS], [4, 4, 4, 3], [2] * 6),
    "a dominated point": ([[1, 1], [2, 2]], 4, [5, 0]),
    "on and beyond ref": ([[1, 3], [5, 0], [4, 0], [3, 1]], 4, [2, 0, 0, 2]),
    "ref at the nadir": ([[0, 2], [1, 1], [2, 0]], 2, [0, 1, 0]),
    "all tied": ([[0, 2], [1, 1], [2, 0]], 3, [1, 1, 1]),
    "small scale": (
        [[0, 0, SMALL_SCALE, SMALL_SCALE], [SMALL_SCALE, SMALL_SCALE, 0, 0]],
        2 * SMALL_SCALE,
        [3 * SMALL_SCALE**4] * 2,
    ),
    "failed evaluations": ([[1, 3], [np.inf, 0], [3, 1], [-np.inf, 9]], 4, [2, 0, 2, 0]),
    "one objective": ([[3], [2]], 5, [0, 1]),
    "40 objectives": ([[0] * 39 + [0.5], [0.5] + [0] * 39], 1, [0.25] * 2),
    "mixed scales": ([[-(2.0**900), -(2.0**-900)], [-(2.0**-900), -(2.0**900)]], 0, [1, 1]),
    "sides that overflow": ([[-(2.0**1023), -1 / 16, -1]], [2.0**1023, 0, 0], [2.0**1020]),
}


def assert_close(values, expected):
    np.testing.assert_allclose(values, np.array(expected, dtype=float), rtol=1e-9, atol=0)


@pytest.mark.parametrize("name", KNOWN_CASES)
def test_contributions_match_known_values(name, simd_level):
    points, ref, expected = KNOWN_CASES[name]
    assert eg.hypervolume_contributions(points, ref).tolist() == expected
    assert eg.least_contributor(points, ref) == np.argmin(expected)


def test_contributions_keep_accuracy_below_rounding_of_total(simd_level):
    points = [
        [0, 1, 0, 0],
        *([0.5 + k * TINY_STEP, 0.5 - k * TINY_STEP, 0, 0] for k in range(3)),
        [1, 0, 0, 0],
    ]
    assert eg.hypervolume_contributions(points, 2)[2] == 2.0**-58
    assert eg.least_contributor(points, 2) == 2
    points = [[0, 0, 0, 0], [1e-140, 1e-140, 0, 0], [0, 0, 1e-140, 1e-140]]
    assert_close(eg.hypervolume_contributions(points, 1), [4e-280, 0, 0])


@functools.cache
def compute_oracle_cases(kind, objective_count, point_count):
    rng = np.random.default_rng([KINDS.index(kind), objective_count])
    fronts = [
        generate_edge_case(kind, point_count, objective_count, rng)
        for _ in range(3 if objective_count < 5 else 1)
    ]
    if objective_count > 9:
        fronts = [(points, np.full(objective_count, 5.0)) for points, _ in fronts]
    return [(points, ref, compute_exact_contributions(points, ref)) for points, ref in fronts]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("objective_count", "point_count"),
    [(1, 5), (2, 20), (3, 20), (4, 18), (5, 15), (7, 13), (9, 9), (70, 5)],
)
def test_contributions_match_rational_oracle(kind, objective_count, point_count, simd_level):
    for points, ref, expected in compute_oracle_cases(kind, objective_count, point_count):
        assert_close(eg.hypervolume_contributions(points, ref), expected)
        assert expected[eg.least_contributor(points, ref)] <= min(expected) * (1 + 1e-9)
        improvements = [
            eg.hypervolume_improvement(points[[row]], np.delete(points, row, axis=0), ref)[0]
            for row in range(point_count)
        ]
        assert_close(improvements, expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("objective_count", [2, 3])
def test_contributions_by_sweep_match_general_method(kind, objective_count, simd_level):
    points, ref = generate_edge_case(kind, 1500, objective_count, np.random.default_rng(1))
    padded_points = np.pad(points, ((0, 0), (0, 2)))
    expected = eg.hypervolume_contributions(padded_points, [*ref, 1, 1])
    assert_close(eg.hypervolume_contributions(points, ref), expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("objective_count", "point_count"), [(4, 300), (6, 150), (8, 60), (11, 22)]
)
def test_contributions_match_box_decomposition(kind, objective_count, point_count, simd_level):
    points, ref = generate_edge_case(
        kind, point_count, objective_count, np.random.default_rng(objective_count)
    )
    values = eg.hypervolume_contributions(points, ref, threads=1)
    assert values.tolist() == eg.hypervolume_contributions(points, ref, threads=3).tolist()
    min_row = eg.least_contributor(points, ref, threads=3)
    assert values[min_row] <= values.min() * (1 + 1e-9)
    for row in (min_row, *np.flatnonzero(values)[:4]):
        if values[row] > 0:
            other_points = np.delete(points, row, axis=0)
            lower, upper = eg.nondominated_boxes(other_points, ref, ideal=points[row])
            assert_close(values[row], (upper - lower).prod(axis=1).sum())


@pytest.mark.parametrize("shape", SHAPES)
def test_contributions_match_moocore(shape):
    points = generate_front(shape, 5000, 3, seed=1)
    expected = moocore.hv_contributions(points, ref=[1.1] * 3)
    np.testing.assert_allclose(eg.hypervolume_contributions(points, 1.1), expected, rtol=1e-6)


@pytest.mark.parametrize("objective_count", [2, 3, 4])
def test_least_contributor_ignores_rounding_in_ties(objective_count, simd_level):
    points = generate_simplex_lattice(4, objective_count) * 0.7
    expected = compute_exact_contributions(
        generate_simplex_lattice(4, objective_count) * 4, [4.4 / 0.7] * objective_count
    )
    assert eg.least_contributor(points, 1.1) == expected.index(min(expected))


@pytest.mark.parametrize("objective_count", [2, 4])
def test_improvement_handles_more_points_than_ranks(objective_count):
    points = 0.1 + generate_front("linear", 70_000, objective_count, seed=1)
    improvement = eg.hypervolume_improvement([[0] * objective_count], points, 1.2)
    assert_close(improvement, [1.2**objective_count - eg.hypervolume(points, 1.2)])


def test_improvement_matches_rational_oracle_for_many_candidates():
    rng = np.random.default_rng(1)
    points, candidates = rng.random((12, 4)), rng.random((100, 4)) * 1.1
    total_volume = exact_hypervolume(points, [1] * 4)
    expected = [
        exact_hypervolume([*points, candidate], [1] * 4) - total_volume for candidate in candidates
    ]
    assert_close(eg.hypervolume_improvement(candidates, points, 1), expected)
    assert_close(eg.hypervolume_improvement(-candidates, -points, -1, maximize=True), expected)


@pytest.mark.parametrize("objective_count", [2, 3, 5])
def test_contributions_scale_by_powers_of_two(objective_count):
    points = generate_front("sphere", 30, objective_count, seed=1)
    values = eg.hypervolume_contributions(points, 1.1)
    scales = 2.0 ** np.array([700, -650, -150, 40, 3][:objective_count])
    scaled_contributions = eg.hypervolume_contributions(points * scales, 1.1 * scales)
    assert_close(scaled_contributions, values * scales.prod())
    for scale in (2.0**-600, 2.0**600):
        assert eg.least_contributor(points * scale, 1.1 * scale) == values.argmin()
        with pytest.warns(RuntimeWarning, match="beyond the range of a float"):
            eg.hypervolume_contributions(points * scale, 1.1 * scale)


def test_contributions_handle_maximize_and_empty_sets():
    mixed_contributions = eg.hypervolume_contributions(
        [[1, 2], [3, 5]], [4, 0], maximize=[False, True]
    )
    assert mixed_contributions.tolist() == [4, 3]
    assert eg.hypervolume_contributions([], [1, 1]).shape == (0,)
    assert eg.hypervolume_improvement([], [[0, 0]], 1).shape == (0,)
    assert eg.hypervolume_improvement([[0, 0]], [], 2).tolist() == [4]
    with pytest.raises(ValueError, match="empty"):
        eg.least_contributor([], 1)


CALLS = {
    "contributions": eg.hypervolume_contributions,
    "least": eg.least_contributor,
    "improvement": lambda points, ref, **options: eg.hypervolume_improvement(
        np.subtract(points, 0.1), points, ref, **options
    ),
    "inclusion": lambda points, ref, **options: eg.select_subset(
        points, ref, len(points), method="inclusion", **options
    ),
    "removal": lambda points, ref, **options: eg.select_subset(
        points, ref, 1, method="removal", **options
    ),
    "history": eg.hypervolume_history,
}


@pytest.mark.parametrize("name", CALLS)
def test_selection_functions_validate_input_and_time_out(name):
    call = CALLS[name]
    with pytest.warns(RuntimeWarning, match="check ref and maximize"):
        call([[5, 1], [6, 0]], 4)
    with pytest.raises(ValueError, match="row 1 has NaN"):
        call([[1, 3], [np.nan, 2]], 4)
    with pytest.raises(ValueError, match="row 1 is infinitely good in column 0"):
        call([[1, 3], [-np.inf, 2]], 4)
    with pytest.raises(ValueError, match="ref is infinite at position 1"):
        call([[1, 3], [3, 1]], [4, np.inf])
    for threads in (1, 3):
        with pytest.raises(TimeoutError, match="timeout"):
            call(generate_front("sphere", 2000, 30, seed=1), 1.1, timeout=0.03, threads=threads)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("objective_count", [2, 3])
def test_improvement_matches_rational_oracle_across_many_steps(kind, objective_count, simd_level):
    rng = np.random.default_rng(2)
    points, ref = generate_edge_case(kind, 70 if objective_count == 2 else 24, objective_count, rng)
    candidates = points[:12] - 10.0 ** -rng.integers(0, 13, (12, objective_count))
    volume = exact_hypervolume(points, ref)
    expected = [exact_hypervolume([*points, row], ref) - volume for row in candidates]
    assert_close(eg.hypervolume_improvement(candidates, points, ref), expected)


def test_improvement_handles_overflowing_sides_in_two_objectives():
    points, ref = [[-(2.0**1023), -1 / 16]], [2.0**1023, 0]
    assert eg.hypervolume_history(points, ref).tolist() == [2.0**1020]
    candidates = [[-(2.0**1023), -1 / 8]] * 8
    assert eg.hypervolume_improvement(candidates, points, ref).tolist() == [2.0**1020] * 8


@pytest.mark.parametrize("kind", ["front", "cliff", "cloud"])
@pytest.mark.parametrize("objective_count", [2, 3, 4, 5])
def test_tree_queries_match_hypervolume_of_clipped_points(kind, objective_count, simd_level):
    points = fronts.generate_points(kind, 1500, objective_count, np.random.default_rng(1))
    candidates = points[:80] - 0.03

    def compute_exclusive_volume(point, others):
        return np.prod(1.2 - point) - eg.hypervolume(np.maximum(others, point), 1.2)

    contributions = eg.hypervolume_contributions(points, 1.2)
    improvements = eg.hypervolume_improvement(candidates, points, 1.2)
    for row in range(25):
        expected = compute_exclusive_volume(points[row], np.delete(points, row, axis=0))
        assert contributions[row] == pytest.approx(expected, rel=1e-9, abs=1e-14)
        expected = compute_exclusive_volume(candidates[row], points)
        assert improvements[row] == pytest.approx(expected, rel=1e-9, abs=1e-14)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("objective_count", "point_count"), [(1, 5), (3, 20), (4, 12), (6, 7)])
def test_improvement_matches_rational_oracle_for_any_candidate_count(
    kind, objective_count, point_count, simd_level
):
    rng = np.random.default_rng(3)
    points, ref = generate_edge_case(kind, point_count, objective_count, rng)
    candidates = points[:5] - 10.0 ** -rng.integers(0, 13, (5, objective_count))
    candidates = np.vstack([candidates, points[0], points.min(axis=0)])
    volume = exact_hypervolume(points, ref)
    expected = [exact_hypervolume([*points, row], ref) - volume for row in candidates]
    # These counts select the scan, the tree and the boxes.
    for repeat_count in (1, 2, 150):
        actual = eg.hypervolume_improvement(np.tile(candidates, (repeat_count, 1)), points, ref)
        assert_close(actual, expected * repeat_count)


@pytest.mark.parametrize("kind", fronts.KINDS)
@pytest.mark.parametrize("objective_count", [2, 3, 4])
def test_improvement_of_batch_matches_single_candidates(kind, objective_count, simd_level):
    points = fronts.generate_points(kind, 600, objective_count, np.random.default_rng(4))
    ref, candidates = points.max(axis=0) + 1, points - np.ptp(points, axis=0) / 10
    actual = eg.hypervolume_improvement(candidates, points, ref, threads=1)
    expected = [eg.hypervolume_improvement([row], points, ref)[0] for row in candidates[::20]]
    assert_close(actual[::20], expected)
    assert np.array_equal(actual, eg.hypervolume_improvement(candidates, points, ref, threads=3))


@pytest.mark.parametrize("exponents", [[-600, -600, 900], [600, 600, -900], [-300, -300, -300]])
def test_improvement_of_batch_scales_by_powers_of_two(exponents):
    points, scales = generate_front("sphere", 200, 3, seed=1), 2.0 ** np.array(exponents)
    expected = np.ldexp(eg.hypervolume_improvement(points * 0.8, points, 1.1), sum(exponents))
    actual = eg.hypervolume_improvement(points * 0.8 * scales, points * scales, 1.1 * scales)
    assert_close(actual, expected)
