"""The non-dominated region as boxes."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import evogauge as eg
from evogauge.problems import generate_front
from tests.oracles.edge_cases import KINDS, generate_edge_case
from tests.oracles.volume import exact_hypervolume


@pytest.mark.parametrize("objective_count", [1, 2, 3, 4, 5])
def test_boxes_cover_each_nondominated_grid_cell_once(objective_count, simd_level):
    rng = np.random.default_rng(objective_count)
    cells = np.array(list(itertools.product(np.arange(-0.5, 5), repeat=objective_count)))[:, None]
    for size in (0, 1, 5, 20, 60):
        points = rng.multinomial(2 * objective_count, [1 / objective_count] * objective_count, size)
        points[:1] = 3
        lower, upper = eg.nondominated_boxes(points, 4)
        is_nondominated = (cells < 4).all(axis=(1, 2)) & ~(points < cells).all(axis=2).any(axis=1)
        assert (
            ((lower < cells) & (cells < upper)).all(axis=2).sum(axis=1) == is_nondominated
        ).all()
        assert (lower < upper).all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("objective_count", "size"), [(2, 40), (3, 40), (6, 12), (19, 3)])
def test_box_volumes_and_hypervolume_sum_to_the_total_volume(
    kind, objective_count, size, simd_level
):
    points, ref = generate_edge_case(kind, size, objective_count, np.random.default_rng(1))
    ref += 1
    lower, upper = eg.nondominated_boxes(points, ref, ideal=-1)
    box_volume = sum(
        math.prod(Fraction(high) - Fraction(low) for low, high in zip(*box, strict=True))
        for box in zip(lower, upper, strict=True)
    )
    assert box_volume + exact_hypervolume(points, ref) == (Fraction(ref[0]) + 1) ** objective_count


@pytest.mark.parametrize(("objective_count", "count"), [(2, 3001), (3, 6001)])
def test_box_count_is_linear_in_two_and_three_objectives(objective_count, count):
    points = generate_front("sphere", 3000, objective_count, seed=1)
    assert len(eg.nondominated_boxes(points, 1.1, max_boxes=count).lower) == count
    with pytest.raises(ValueError, match=f"more than {count - 1:,} boxes"):
        eg.nondominated_boxes(points, 1.1, max_boxes=count - 1)


def test_boxes_respect_the_default_limit_and_the_timeout():
    with pytest.raises(ValueError, match="more than 1,677,721 boxes"):
        eg.nondominated_boxes(generate_front("sphere", 100, 40, seed=1), 1.1)
    with pytest.raises(TimeoutError):
        eg.nondominated_boxes(
            generate_front("sphere", 99, 40, seed=1), 1.1, max_boxes=10**30, timeout=0.03
        )


def test_boxes_follow_the_directions():
    lower, upper = eg.nondominated_boxes([[1, 2]], [4, 0], maximize=[False, True])
    assert lower.tolist() == [[1, 2], [-np.inf, 0]]
    assert upper.tolist() == [[4, np.inf], [1, np.inf]]
    boxes = eg.nondominated_boxes([[1, 2]], [4, 0], ideal=[2, 5], maximize=[False, True])
    assert (boxes.lower.tolist(), boxes.upper.tolist()) == ([[2, 2]], [[4, 5]])
    with pytest.warns(RuntimeWarning, match="check ref and maximize"):
        eg.nondominated_boxes([[1, 2]], [4, 0])


def test_boxes_handle_infinite_values_and_an_empty_region():
    lower, upper = eg.nondominated_boxes([[-np.inf, 2], [1, 1]], np.inf)
    assert (lower.tolist(), upper.tolist()) == (
        [[1, -np.inf], [-np.inf, -np.inf]],
        [[np.inf, 1], [1, 2]],
    )
    assert eg.nondominated_boxes([[0, 0]], 4, ideal=1).lower.shape == (0, 2)


def test_boxes_reject_invalid_options():
    with pytest.raises(ValueError, match="ideal is not better than ref at position 1"):
        eg.nondominated_boxes([[1, 2]], 4, ideal=[0, 4])
    with pytest.raises(ValueError, match="max_boxes must be"):
        eg.nondominated_boxes([[1, 2]], 4, max_boxes=0)


@pytest.mark.parametrize("objective_count", [3, 4])
def test_boxes_of_large_cliff_complement_the_hypervolume(objective_count, simd_level):
    # Two objectives alone conflict, so the scans are long enough to be replaced by a tree.
    rng = np.random.default_rng(1)
    other_values = rng.random((20_000, objective_count - 2))
    points = np.hstack([generate_front("sphere", 20_000, 2, seed=rng), other_values])
    lower, upper = eg.nondominated_boxes(points, 1, ideal=0)
    box_volume = (upper - lower).prod(axis=1).sum()
    assert box_volume + eg.hypervolume(points, 1) == pytest.approx(1, rel=1e-12)
