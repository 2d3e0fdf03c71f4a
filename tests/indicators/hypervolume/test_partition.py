"""Boxes of the exact hypervolume: any partition adds up to the undivided value."""

import hashlib
import itertools
import math

import numpy as np
import pytest

import evogauge as eg
from evogauge import _core
from evogauge._base.options import make_execution_options
from evogauge.indicators.hypervolume.box_queue import BoxQueue, BoxResult
from evogauge.indicators.hypervolume.partition import (
    PARTITION_DIGEST,
    POSITION_COUNT,
    PartialSum,
    compute_cost,
    make_passes,
    split_box,
    subtract_results,
)
from evogauge.problems import generate_front
from evogauge.problems.synthetic_fronts import generate_degenerate_front

FULL_BOX = [(0, 0, POSITION_COUNT)]
FRONTS = {
    "sweep": lambda: generate_front("sphere", 5, 3, seed=3),
    "median split": lambda: generate_front("sphere", 40_000, 4, seed=3),
    "decomposition": lambda: generate_front("sphere", 300, 6, seed=3),
    "split": lambda: generate_front("sphere", 120, 9, seed=3),
    "many objectives": lambda: generate_front("sphere", 30, 25, seed=3),
    "slices": lambda: generate_degenerate_front(150, 10, 2, seed=3),
}


def compute_box(points, ref, box, time_limit=math.inf, threads=1):
    computation = _core.volume.BoxComputation([points], np.full(points.shape[1], ref), [box])
    computation.run(0, time_limit, make_execution_options("", threads))
    return computation.take_results()


def add_results(results):
    state = PartialSum()
    for result in results:
        state.add_result(result)
    assert state.boundaries == []
    return math.ldexp(state.significand, state.exponent)


@pytest.mark.parametrize("name", FRONTS)
def test_boxes_add_up_to_the_undivided_value_on_any_simd_levels(name, simd_level):
    points = FRONTS[name]()
    expected = eg.hypervolume(points, 1.1)

    def compute_total(levels):
        results = []
        for box, level in zip(split_box(FULL_BOX, [1], 7), itertools.cycle(levels)):
            _core.use_level(level)
            results += compute_box(points, 1.1, box)
        return add_results(results)

    assert compute_total([simd_level]) == expected
    assert compute_total(_core.levels) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", FRONTS)
def test_boxes_that_exceed_their_time_limit_add_up_after_splitting(name, threads):
    points, queue, results = FRONTS[name](), BoxQueue(FULL_BOX, [1], 1, 1e-3), []
    while task := queue.pop_task():
        box_results = compute_box(points, 1.1, task.box, time_limit=0, threads=threads)
        assert queue.complete_task(BoxResult(task.box, box_results, 0.12)) > 0
        results += box_results
    assert add_results(results) == eg.hypervolume(points, 1.1)


def test_boxes_of_an_unscalable_front_add_up():
    exponents = np.random.default_rng(1).permuted(np.tile([500, -500] * 3, (40, 1)), axis=1)
    points = -np.ldexp(np.random.default_rng(2).uniform(1, 2, exponents.shape), exponents)
    results = [compute_box(points, 0, box) for box in split_box(FULL_BOX, [1], 9)]
    assert add_results(itertools.chain(*results)) == eg.hypervolume(points, 0)


@pytest.mark.parametrize("count", [1, 2, 7, 100])
def test_split_box_returns_equal_parts_that_cover_the_box(count):
    box, set_costs = [(0, 3, 400), (0, 500, 501), (2, 0, 90)], [2, 1, 5]
    parts = list(split_box(box, set_costs, count))
    assert len(parts) <= count
    assert max(compute_cost(part, set_costs) for part in parts) < 1246 / count + 6
    assert sum(compute_cost(part, set_costs) for part in parts) == compute_cost(box, set_costs)
    results = [(index, [(begin, end)], 0, 0) for part in parts for index, begin, end in part]
    assert subtract_results(box, results) == []


def test_subtract_results_matches_set_difference():
    rng = np.random.default_rng(1)
    for _ in range(200):
        box_ranges, completed_ranges = (
            np.sort(rng.choice(30, 8, replace=False)).reshape(4, 2).tolist() for _ in range(2)
        )
        remainder = subtract_results(
            [(0, *pair) for pair in box_ranges], [(0, completed_ranges, 0, 0)]
        )
        expected = set().union(*itertools.starmap(range, box_ranges))
        expected.difference_update(*itertools.starmap(range, completed_ranges))
        assert [p for _, begin, end in remainder for p in range(begin, end)] == sorted(expected)
        assert all(begin < end for _, begin, end in remainder)


def test_make_passes_spreads_each_pass_over_all_positions():
    passes = make_passes(FULL_BOX, [1], cpu_seconds=100, path_seconds=1e-3)
    assert len(passes) == 16
    assert sum(compute_cost(box, [1]) for box in passes) == POSITION_COUNT
    for box in passes:
        assert box[0][1] < 0.01 * POSITION_COUNT < 0.99 * POSITION_COUNT < box[-1][2]
    assert make_passes(FULL_BOX, [1], cpu_seconds=1, path_seconds=0.5) == [FULL_BOX]


def make_staircase_front(staircase_size, staircase_count):
    """Return the worst case of the box decomposition: a staircase on each pair of axes."""
    rng = np.random.default_rng(1)
    points = rng.uniform(0, 1e-3, (staircase_count, staircase_size, 2 * staircase_count))
    for index, staircase in enumerate(points):
        staircase[:, 2 * index] = np.linspace(0.01, 0.99, staircase_size)
        staircase[:, 2 * index + 1] = 1 - staircase[:, 2 * index]
    return points.reshape(-1, 2 * staircase_count)


def test_worst_case_of_the_decomposition_is_divided_into_boxes():
    points = make_staircase_front(400, 3)
    results = [compute_box(points, 1.1, box) for box in split_box(FULL_BOX, [1], 3)]
    assert sum(any(result[2] for result in box_results) for box_results in results) > 1
    estimate = eg.estimate_hypervolume(points, 1.1, rtol=1e-4, seed=1, method="sampling")
    assert estimate.low < add_results(itertools.chain(*results)) < estimate.high


def test_box_stops_at_its_time_limit_within_an_intractable_position():
    box, points = [(0, 0, 10_000)], generate_front("sphere", 2000, 100, seed=1)
    assert subtract_results(box, compute_box(points, 1.1, box, time_limit=0.1))


@pytest.mark.parametrize("box", [[(0, 5, 5)], [(0, 5, 9), (0, 8, 10)], [(0, 0, 2**63)]])
def test_box_computation_rejects_invalid_ranges(box):
    with pytest.raises(ValueError, match="ranges must be"):
        compute_box(np.zeros((1, 2)), 1, box)


def test_partition_digest_matches_the_core():
    """If this fails, the partition has changed: set PARTITION_DIGEST to the actual digest."""
    fronts = [make_front() for make_front in FRONTS.values()]
    sizes = [(220_000, 3), (34_000, 5), (700, 7), (500, 8), (150, 10), (70, 15), (18, 36)]
    fronts += [generate_front("sphere", *size, seed=4) for size in sizes]
    fronts += [generate_front("inverted", *size, seed=4) for size in [(500, 8), (90, 14)]]
    fronts += [generate_front("linear", *size, seed=4).round(2) for size in [(900, 6), (200, 9)]]
    fronts.append(make_staircase_front(400, 3))
    cases = [(front, 1.1) for front in fronts] + [(generate_front("sphere", 22, 30, seed=4), 1e6)]
    digest = hashlib.sha256()
    for points, ref in cases:
        results = [compute_box(points, ref, box) for box in split_box(FULL_BOX, [1], 13)]
        significands = [sum(result[2] for result in box_results) for box_results in results]
        # Rounded, since SIMD levels differ in the last bits.
        fractions = [round(1e9 * significand / sum(significands)) for significand in significands]
        digest.update(repr(fractions).encode())
    actual_digest = digest.hexdigest()[:12]
    assert actual_digest == PARTITION_DIGEST
