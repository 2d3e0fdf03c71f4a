"""Subset selection."""

import itertools

import numpy as np
import pytest

import evogauge as eg
from evogauge.problems import generate_front
from evogauge.problems.synthetic_fronts import SHAPES
from tests.oracles.edge_cases import KINDS, generate_edge_case
from tests.oracles.volume import (
    exact_hypervolume,
    select_by_exact_inclusion,
    select_by_exact_removal,
)


@pytest.mark.parametrize("kind", ["front", "cloud", "ties"])
@pytest.mark.parametrize("objective_count", [1, 2, 3, 4, 6])
def test_greedy_selection_matches_rational_oracle(kind, objective_count, simd_level):
    points, ref = generate_edge_case(
        kind, 11, objective_count, np.random.default_rng(objective_count)
    )
    selected_indices = eg.select_subset(points, ref, 11, method="inclusion").tolist()
    expected = select_by_exact_inclusion(points, ref, 11)
    assert selected_indices[: len(expected)] == expected
    assert sorted(selected_indices) == list(range(11))
    remaining_indices = eg.select_subset(points, ref, 3, method="removal").tolist()
    assert remaining_indices == select_by_exact_removal(points, ref, 3)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("size", "objective_count"), [(200, 2), (200, 3), (120, 6), (40, 10)])
def test_greedy_selection_matches_eager_evaluation(shape, size, objective_count):
    points = generate_front(shape, size, objective_count, seed=1)
    selected_indices, remaining_indices = [], list(range(size))
    for _ in range(20):
        selected_indices.append(
            eg.hypervolume_improvement(points, points[selected_indices], 1.1).argmax()
        )
    for _ in range(8):
        del remaining_indices[eg.hypervolume_contributions(points[remaining_indices], 1.1).argmin()]
    for threads in (1, 3):
        actual_selected = eg.select_subset(points, 1.1, 20, method="inclusion", threads=threads)
        assert actual_selected.tolist() == selected_indices
        actual_remaining = eg.select_subset(
            points, 1.1, size - 8, method="removal", threads=threads
        )
        assert actual_remaining.tolist() == remaining_indices


@pytest.mark.parametrize("kind", KINDS)
def test_exact_selection_matches_brute_force(kind):
    rng = np.random.default_rng(1)
    for size in range(10):
        points, ref = generate_edge_case(kind, 9, 2, rng)
        selected_indices = eg.select_subset(points, ref, size)
        max_volume = max(
            exact_hypervolume(rows, ref) for rows in itertools.combinations(points, size)
        )
        assert selected_indices.tolist() == sorted(set(selected_indices))
        assert len(selected_indices) == size
        assert exact_hypervolume(points[selected_indices], ref) >= max_volume * (1 - 1e-15)


def make_two_objective_fronts():
    fronts = {shape: 1.1 - generate_front(shape, 200, 2, seed=1) for shape in SHAPES}
    # Equal steps make many subset sizes optimal for one penalty.
    fronts["lattice"] = np.column_stack([np.arange(1.0, 201), np.arange(200.0, 0, -1)])
    fronts["hyperbola"] = 1.5 ** (fronts["lattice"] - 100)
    fronts["clusters"] = fronts["lattice"] + np.outer(np.arange(200) // 10, [1e4, -1e4]) + 2e5
    fronts["distant reference"] = fronts["sphere"] + 1e4
    return fronts


@pytest.mark.parametrize("name", make_two_objective_fronts())
def test_exact_selection_matches_quadratic_program(name):
    offsets = make_two_objective_fronts()[name]
    width, height = offsets.T
    added_areas = np.where(
        height[:, None] > height, width[:, None] * (height[:, None] - height), -np.inf
    )
    areas = width * height
    for size in range(1, len(offsets) + 1):
        for scale in (1, 2.0**600):
            selected_indices = eg.select_subset(-offsets * scale, 0, size)
            assert len(set(selected_indices)) == size
            volume = eg.hypervolume(-offsets[selected_indices], 0)
            assert volume == pytest.approx(areas.max(), rel=1e-14)
        areas = (areas + added_areas).max(axis=1)


@pytest.mark.parametrize("ref", [1e7, 1e12, 1e100])
def test_exact_selection_is_independent_of_a_distant_reference_point(ref):
    points = generate_front("sphere", 2000, 2, seed=1)
    for size in (2, 3, 50, 1500):
        expected = eg.select_subset(points, 1e5, size)
        assert eg.select_subset(points, ref, size).tolist() == expected.tolist()


def test_exact_selection_times_out():
    with pytest.raises(TimeoutError):
        eg.select_subset(generate_front("linear", 10**6, 2, seed=1), 1.1, 500_000, timeout=0.001)


def test_select_subset_handles_maximize_and_empty_sets():
    points = generate_front("sphere", 30, 3, seed=1)
    negated_subset = eg.select_subset(
        points * [1, -1, 1], [2, -2, 2], 5, maximize=[False, True, False]
    )
    assert negated_subset.tolist() == eg.select_subset(points, 2, 5).tolist()
    for method in ("exact", "inclusion", "removal"):
        assert eg.select_subset([], [1, 1], 0, method=method).tolist() == []


@pytest.mark.parametrize(
    ("size", "method", "message"),
    [
        (3, "auto", "from 0 to the 2 points, not 3"),
        (-1, "auto", "size must be"),
        (1.0, "auto", "size must be"),
        (1, "best", "method must be"),
        (1, "exact", "needs 2 objectives, but the points have 3"),
    ],
)
def test_select_subset_rejects_invalid_options(size, method, message):
    with pytest.raises(ValueError, match=message):
        eg.select_subset([[1, 2, 3], [3, 2, 1]], 4, size, method=method)


@pytest.mark.parametrize("kind", ["front", "cloud", "ties", "far ref"])
@pytest.mark.parametrize(("size", "objective_count"), [(400, 2), (400, 3), (120, 4)])
def test_removal_matches_repeated_full_evaluation(kind, size, objective_count, simd_level):
    points, ref = generate_edge_case(kind, size, objective_count, np.random.default_rng(1))
    points[5::20] = points[::20]
    remaining_indices = list(range(size))
    while len(remaining_indices) > 3:
        del remaining_indices[eg.hypervolume_contributions(points[remaining_indices], ref).argmin()]
        if len(remaining_indices) in (size - 1, size - 30, size // 2, 3):
            assert (
                eg.select_subset(points, ref, len(remaining_indices), method="removal").tolist()
                == remaining_indices
            )
