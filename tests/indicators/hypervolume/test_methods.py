"""Each method of the exact hypervolume against an oracle, at sizes that select that method."""

import functools
import math

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import evogauge as eg
from evogauge._base.simplex_lattice import generate_simplex_lattice
from evogauge.problems.synthetic_fronts import SHAPES, generate_degenerate_front, generate_front
from tests.oracles.volume import exact_hypervolume

DISTRIBUTIONS = [*SHAPES, "tied", "uniform"]


def generate_points(distribution, point_count, objective_count):
    rng = np.random.default_rng([point_count, objective_count])
    if distribution == "tied":
        return np.round(generate_front("sphere", point_count, objective_count, seed=rng) * 8) / 8
    if distribution == "uniform":
        return rng.random((point_count, objective_count)) * (1.1 + 0.3 / objective_count)
    return generate_front(distribution, point_count, objective_count, seed=rng)


def compute_for_thread_counts(points, ref):
    """Return the hypervolume, after checking that it does not depend on the thread count."""
    values = {eg.hypervolume(points, ref, threads=threads) for threads in (1, 2, 5)}
    assert len(values) == 1
    return values.pop()


def compute_rational_volume(points, ref=1.1):
    return float(exact_hypervolume(points, [ref] * points.shape[1]))


def assert_accurate(actual, expected, rtol=1e-13):
    assert actual == pytest.approx(expected, rel=rtol, abs=0)


@functools.cache
def get_rational_volume(distribution, point_count, objective_count):
    return compute_rational_volume(generate_points(distribution, point_count, objective_count))


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize(
    "size",
    [
        (60, 2),
        (60, 3),
        (20, 4),
        (70, 4),
        (55, 5),
        (30, 6),
        (66, 6),
        (38, 8),
        (15, 13),
        (14, 20),
        (9, 70),
    ],
    ids=str,
)
def test_hypervolume_matches_rational_arithmetic(distribution, size, simd_level):
    actual = compute_for_thread_counts(generate_points(distribution, *size), 1.1)
    assert_accurate(actual, get_rational_volume(distribution, *size))


@pytest.mark.parametrize("objective_count", [7, 16, 17, 32, 33, 64])
@pytest.mark.parametrize("short_count", [2, 3, 6])
def test_bucket_elimination_matches_inclusion_exclusion(objective_count, short_count, simd_level):
    """Each point is short on `short_count` axes."""
    rng = np.random.default_rng([objective_count, short_count])
    for point_count in (11, 13, 14, 16, 19):
        points = np.zeros((point_count, objective_count))
        # The last axes are used, and with many objectives some others are not.
        axis_count = min(objective_count, 12 + 4 * short_count)
        for row in points:
            axes = -1 - rng.choice(axis_count, short_count, replace=False)
            row[axes] = rng.integers(1, 4, short_count) / 4
        assert_accurate(eg.hypervolume(points, 1), sum_subset_volumes(points, 1), rtol=1e-12)


@pytest.mark.parametrize("objective_count", [6, 9, 16, 17, 33, 64])
@pytest.mark.parametrize("level_count", [3, 1000])
def test_zeta_transform_matches_inclusion_exclusion(objective_count, level_count, simd_level):
    """Most coordinates are short, and each takes one of `level_count` values."""
    rng = np.random.default_rng([objective_count, level_count])
    for point_count in range(10, 17):
        levels = rng.random(level_count) / objective_count
        points = rng.choice(levels, (point_count, objective_count))
        assert_accurate(eg.hypervolume(points, 1), sum_subset_volumes(points, 1), rtol=1e-12)


@pytest.mark.parametrize("exponent", [-40, -70, -120])
def test_zeta_transform_is_skipped_if_its_terms_overflow(exponent, simd_level):
    """The intersection of all boxes is 2^(12 * `exponent`) times the bounding box."""
    offsets = 1 + np.random.default_rng(1).random((12, 12))
    points = -offsets * np.where(np.eye(12), 2.0**exponent, 1)
    assert_accurate(eg.hypervolume(points, 0), compute_rational_volume(points, 0))


def sum_subset_volumes(points, ref):
    """Apply inclusion-exclusion to the deficits from the volume of the box [0, `ref`].

    The signs of the nonempty subsets sum to 1, so the volume of the box cancels exactly. The result
    is accurate to rounding if the deficits are small, as they are with a distant `ref`.
    """
    logarithms = -np.log1p(-points / ref)

    def tabulate_subsets(rows):
        maxima, signs = np.zeros((1, rows.shape[1])), np.ones(1)
        for row in rows:
            maxima, signs = np.vstack([maxima, np.maximum(maxima, row)]), np.hstack([signs, -signs])
        return maxima, signs

    inner_maxima, inner_signs = tabulate_subsets(logarithms[:13])
    deficit = math.fsum(
        sign * inner_signs @ np.expm1(-np.maximum(inner_maxima, maxima).sum(axis=1))
        for maxima, sign in zip(*tabulate_subsets(logarithms[13:]), strict=True)
    )
    return (1 - deficit) * float(ref) ** points.shape[1]


@functools.cache
def get_distant_volume(shape, size, ref):
    return sum_subset_volumes(generate_points(shape, *size), ref)


@pytest.mark.parametrize(
    ("shape", "size", "ref"),
    [
        ("sphere", (23, 31), 2**20),
        ("inverted", (22, 33), 2**20),
        ("linear", (21, 30), 2**12),
        ("sphere", (20, 60), 2**14),
        ("sphere", (14, 64), 2**14),
    ],
    ids=str,
)
def test_hypervolume_is_accurate_with_distant_reference_point(shape, size, ref, simd_level):
    actual = compute_for_thread_counts(generate_points(shape, *size), ref)
    assert_accurate(actual, get_distant_volume(shape, size, ref), rtol=1e-14)


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 24), st.integers(1, 9)),
        elements=st.integers(0, 4),
        fill=st.nothing(),
    )
)
def test_hypervolume_of_small_integers_is_exact(simd_level, points):
    ref = [5] * points.shape[1]
    assert compute_for_thread_counts(points, ref) == exact_hypervolume(points, ref)


@pytest.mark.parametrize("size", [(12, 8), (15, 7), (14, 10)], ids=str)
def test_hypervolume_of_distinct_small_integers_is_exact(size, simd_level):
    rng = np.random.default_rng(size)
    points = np.column_stack([rng.permutation(size[0]) for _ in range(size[1])]).astype(float)
    assert eg.hypervolume(points, 17) == exact_hypervolume(points, [17] * size[1])


@pytest.mark.parametrize("is_inverted", [False, True])
@pytest.mark.parametrize(
    ("division_count", "objective_count"), [(9, 3), (6, 4), (4, 6), (3, 8), (2, 12)]
)
def test_hypervolume_of_lattices(division_count, objective_count, is_inverted, simd_level):
    lattice = generate_simplex_lattice(division_count, objective_count)
    points = 1 - lattice if is_inverted else lattice
    assert_accurate(compute_for_thread_counts(points, 1.1), compute_rational_volume(points))


@pytest.mark.parametrize("digit_count", [2, 3, 15])
@pytest.mark.parametrize("parameters", [(90, 10, 1), (70, 9, 2), (40, 15, 3)], ids=str)
def test_hypervolume_of_degenerate_fronts(parameters, digit_count, simd_level):
    points = generate_degenerate_front(*parameters, seed=1).round(digit_count)
    assert_accurate(compute_for_thread_counts(points, 1.1), compute_rational_volume(points))


@pytest.mark.parametrize("size", [(30, 4), (60, 5), (14, 9), (13, 17)], ids=str)
def test_ranking_orders_coordinates_closer_than_its_quantization(size, simd_level):
    """One outlier puts the other coordinates of its axis into a few quantization levels."""
    points = generate_points("sphere", *size)
    points[0, :2] = -1e9, 1.1 - 1e-10
    assert_accurate(eg.hypervolume(points, 1.1), compute_rational_volume(points))
    rounded_points = points.round(1) + 1e-10 * points[::-1]
    actual = eg.hypervolume(rounded_points[1:-1], 1.1)
    assert_accurate(actual, compute_rational_volume(rounded_points[1:-1]))


@pytest.mark.parametrize("objective_count", [4, 6])
def test_decomposition_is_invariant_to_the_swept_axis(objective_count, simd_level):
    points = generate_points("sphere", 450, objective_count)
    points[:, 0] = 1 - points[:, 1:].mean(axis=1)
    expected = moocore.hypervolume(points[:, ::-1], ref=1.1)
    for shift in range(objective_count):
        assert_accurate(eg.hypervolume(np.roll(points, shift, axis=1), 1.1), expected, rtol=1e-12)


@pytest.mark.parametrize("row", [0, 33, 99])
def test_objectives_are_not_merged_if_one_row_breaks_their_order(row):
    points = generate_degenerate_front(100, 5, 1, seed=1)
    points[row, 2] = 0.01
    assert_accurate(eg.hypervolume(points, 1.1), compute_rational_volume(points))


@pytest.mark.parametrize("objective_count", [2, 3, 4, 5, 6, 9])
@pytest.mark.parametrize("point_count", [128, 5000])
def test_prefilter_removes_only_dominated_points(point_count, objective_count):
    rng = np.random.default_rng([point_count, objective_count])
    front = generate_front("sphere", 12, objective_count, seed=rng).round(1)
    dominated_points = front[rng.integers(12, size=point_count - 12)]
    dominated_points += rng.integers(0, 3, dominated_points.shape) / 2
    points = rng.permutation(np.vstack([front, dominated_points]))
    assert_accurate(eg.hypervolume(points, 3), compute_rational_volume(front, 3))


@functools.cache
def get_moocore_volume(distribution, point_count, objective_count):
    points = generate_points(distribution, point_count, objective_count)
    return moocore.hypervolume(points, ref=1.1)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize(
    "size", [(120_000, 2), (110_000, 3), (33_000, 4), (1500, 5), (200, 6), (40, 9)], ids=str
)
def test_hypervolume_matches_moocore_on_large_fronts(distribution, size, simd_level):
    actual = compute_for_thread_counts(generate_points(distribution, *size), 1.1)
    assert_accurate(actual, get_moocore_volume(distribution, *size), rtol=1e-11)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "sizes",
    [
        ((14, 3), (14, 4)),
        ((12, 5), (12, 5)),
        ((5, 10), (5, 12)),
        ((4, 40), (4, 45)),
        ((190, 3), (190, 3)),
        ((140, 2), (140, 3)),
    ],
    ids=str,
)
def test_hypervolume_of_cartesian_product_is_product_of_volumes(shape, sizes, simd_level):
    first, second = (generate_front(shape, *size, seed=sum(size)) for size in sizes)
    product = np.hstack([first.repeat(len(second), axis=0), np.tile(second, (len(first), 1))])
    expected = eg.hypervolume(first, 1.1) * eg.hypervolume(second, 1.1)
    assert_accurate(eg.hypervolume(product, 1.1), expected, rtol=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [(600, 6), (300, 7), (45, 13), (22, 30), (17, 64)], ids=str)
def test_hypervolume_is_invariant_to_order_and_constant_objectives(shape, size, simd_level):
    points = generate_front(shape, *size, seed=5)
    extended_points = np.hstack([np.full((len(points), 3), 0.5), points[::-1, ::-1]])
    ref = [1.5] * 3 + [1.1] * points.shape[1]
    actual = compute_for_thread_counts(extended_points, ref)
    assert_accurate(actual, eg.hypervolume(points, 1.1), rtol=1e-12)


@pytest.mark.parametrize("objective_count", [2, 3, 4, 5, 9])
def test_hypervolume_ignores_many_duplicates(objective_count):
    points = generate_front("sphere", 7, objective_count, seed=1)
    duplicates = np.vstack([np.tile(points[0], (150_000, 1)), np.tile(points, (3000, 1))])
    assert_accurate(eg.hypervolume(duplicates, 1.1), eg.hypervolume(points, 1.1))


@pytest.mark.parametrize("exponent", [-300, -40, 40, 300])
@pytest.mark.parametrize("size", [(50, 2), (50, 3), (90, 5), (30, 9)], ids=str)
def test_hypervolume_scales_exactly_by_powers_of_two(size, exponent):
    points = generate_front("sphere", *size, seed=2)
    scales = np.ones(points.shape[1])
    scales[:2] = 2.0**exponent
    actual = eg.hypervolume(points * scales, 1.1 * scales)
    assert actual == math.ldexp(eg.hypervolume(points, 1.1), 2 * exponent)


@pytest.mark.parametrize("objective_count", [2, 3, 5, 12])
@pytest.mark.parametrize("seed", range(5))
def test_hypervolume_of_points_with_extreme_magnitudes(objective_count, seed, simd_level):
    rng = np.random.default_rng(seed)
    pattern = np.linspace(-900, 900, objective_count).astype(int)
    exponents = rng.permuted(np.tile(pattern, (4, 1)), axis=1).repeat(2, axis=0)
    points = -np.ldexp(1 + rng.random(exponents.shape), exponents)
    assert_accurate(eg.hypervolume(points, 0), compute_rational_volume(points, 0))


@pytest.mark.parametrize("seed", range(3))
def test_hypervolume_is_finite_if_the_bounding_box_overflows(seed, simd_level):
    offsets = 1 + np.random.default_rng(seed).random((13, 13))
    points = -offsets * np.where(np.eye(13), 2.0**300, 1)
    assert_accurate(eg.hypervolume(points, 0), compute_rational_volume(points, 0))


def test_hypervolumes_equal_single_calls():
    sets = [generate_front("linear", n, 8, seed=n) for n in (90, 1, 40, 110, 12)]
    sets.append(np.empty((0, 8)))
    expected = [eg.hypervolume(points, 1.1) for points in sets]
    assert eg.hypervolumes(sets, 1.1, threads=3).tolist() == expected
