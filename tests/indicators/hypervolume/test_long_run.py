"""Executors, forecasts, and the bounds that a timeout carries."""

import math
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import evogauge as eg
from evogauge import _core
from evogauge._base.options import make_execution_options
from evogauge.indicators.hypervolume import box_queue, distributed, runtime
from evogauge.problems import generate_front
from evogauge.problems.synthetic_fronts import SHAPES, generate_degenerate_front

INTRACTABLE_FRONT = generate_front("sphere", 400, 20, seed=1)


def compute_bounds(points, ref, max_ratio, time_limit=math.inf, threads=1):
    points, options = np.asarray(points, dtype=float), make_execution_options("", threads)
    ((lower, upper, exponent),) = _core.volume.compute_bounds(
        [points], np.full(points.shape[1], ref, dtype=float), max_ratio, time_limit, options
    )
    return math.ldexp(lower, exponent), math.ldexp(upper, exponent)


def catch_timeout(function, *arguments, timeout=0.05, **options):
    with pytest.raises(TimeoutError) as exception_info:
        function(*arguments, timeout=timeout, **options)
    return exception_info.value


@pytest.mark.parametrize("shape", [(5, 1), (99, 3), (999, 4), (300, 6), (200, 10), (50, 15)])
def test_executor_returns_the_local_value(shape, simd_level, monkeypatch):
    monkeypatch.setattr(box_queue, "_MIN_BOX_SECONDS", 2e-4)
    points = generate_front("sphere", *shape, seed=1)
    expected = eg.hypervolume(points, 1.1)
    with ThreadPoolExecutor(3) as pool:
        assert eg.hypervolume(-points, -1.1, maximize=True, executor=pool) == expected
    assert eg.hypervolume(points, 1.1, executor="threads", threads=3) == expected


def test_executor_shares_many_sets(monkeypatch):
    monkeypatch.setattr(box_queue, "_MIN_BOX_SECONDS", 2e-5)
    sets = [generate_front("sphere", 150, 9, seed=1)[: count % 9] for count in range(300)]
    sets.insert(100, generate_front("sphere", 200, 9, seed=1))
    with ThreadPoolExecutor(2) as pool:
        assert eg.hypervolumes(sets, 1, executor=pool).tolist() == eg.hypervolumes(sets, 1).tolist()
        assert eg.hypervolumes([], 1, executor=pool).shape == (0,)


def test_executor_rejects_a_worker_with_another_partition(monkeypatch):
    def change_partition():
        monkeypatch.setattr(distributed, "PARTITION_VERSION", "99.0")

    with (
        ThreadPoolExecutor(1, initializer=change_partition) as pool,
        pytest.raises(ValueError, match=r"a worker has partition version 99\.0, but the driver"),
    ):
        eg.hypervolume([[1, 1]], 2, executor=pool)


def test_executor_threads_are_released_on_a_timeout():
    with ThreadPoolExecutor(1) as pool:
        error = catch_timeout(eg.hypervolume, INTRACTABLE_FRONT, 1.1, executor=pool, timeout=0.1)
        assert pool.submit(int).result(timeout=30) == 0
    assert 0 < error.lower_bound < error.upper_bound


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "size", [(9, 1), (50, 2), (40_000, 3), (13_000, 4), (3000, 5), (100, 9), (22, 20)]
)
def test_bounds_contain_the_value_at_every_width(shape, size, simd_level):
    points = generate_front(shape, *size, seed=2)
    for front in (points, points.round(1)):
        expected = eg.hypervolume(front, 1.1)
        lower, upper = compute_bounds(front, 1.1, 1, time_limit=0)
        assert lower <= expected <= upper
        for max_ratio in (1.2, 1.01):
            lower, upper = compute_bounds(front, 1.1, max_ratio, threads=2)
            assert lower <= expected <= upper <= max_ratio * lower


@pytest.mark.parametrize(
    ("points", "ref"),
    [
        (generate_degenerate_front(200, 10, 2, seed=1), 1.1),
        (generate_front("sphere", 25, 30, seed=1), 1e6),
        (generate_front("linear", 40, 8, seed=1) * 1e-30, 1e-30),
        (-np.where(np.eye(12), 1e20, 1e-2), 0),
        (np.zeros((3000, 4)), 1),
        ([[2, 0]], 1),
    ],
)
def test_bounds_converge_on_unusual_fronts(points, ref):
    expected = eg.hypervolume(points, ref) if eg.is_inside(points, ref).any() else 0
    lower, upper = compute_bounds(points, ref, 1.001)
    assert lower <= expected <= upper <= 1.001 * lower


@pytest.mark.parametrize("objective_count", [2, 6])
def test_bounds_converge_on_unscalable_fronts(objective_count):
    rng = np.random.default_rng(1)
    exponents = rng.permuted(np.tile([500, -500] * (objective_count // 2), (200, 1)), axis=1)
    points = -np.ldexp(rng.uniform(1, 2, exponents.shape), exponents)
    expected = eg.hypervolume(points, 0)
    lower, upper = compute_bounds(points, 0, 1, time_limit=0)
    assert 0 < lower <= expected <= upper < math.inf
    lower, upper = compute_bounds(points, 0, 1.001, threads=2)
    assert lower <= expected <= upper <= 1.001 * lower


def test_bounds_of_an_infinite_front_are_infinite():
    assert compute_bounds([[-np.inf, 0]], 1, 1.2) == (math.inf, math.inf)


def test_bounds_converge_beyond_the_memory_limit():
    # The sets share the limit, so that each has next to no memory.
    points, ref = generate_front("inverted", 60, 9, seed=1), np.full(9, 1.1)
    sets = [points] + [points[:0]] * 5000
    options = make_execution_options("", 2)
    lower, upper, _ = _core.volume.compute_bounds(sets, ref, 1.0001, math.inf, options)[0]
    assert lower <= eg.hypervolume(points, ref) <= upper <= 1.0001 * lower


def test_timeout_error_has_bounds_and_remaining_time():
    error = pickle.loads(pickle.dumps(catch_timeout(eg.hypervolume, INTRACTABLE_FRONT, 1.1)))
    estimate = eg.estimate_hypervolume(INTRACTABLE_FRONT, 1.1, seed=1)
    assert type(error.lower_bound) is type(error.upper_bound) is float
    assert 0 < error.lower_bound < estimate.value < error.upper_bound < 1.1**20
    assert 60 < error.remaining_seconds < math.inf
    lower, upper = map(float, re.search(r"between (\S+) and (\S+);", str(error)).groups())
    assert lower <= error.lower_bound < lower + 1e-5
    assert upper - 1e-5 < error.upper_bound <= upper


def test_timeout_error_bounds_are_those_of_each_function():
    sets = [INTRACTABLE_FRONT, INTRACTABLE_FRONT[:3]]
    expected = [eg.estimate_hypervolume(points, 1.1, seed=1).value for points in sets]
    cases = [
        (catch_timeout(eg.hypervolumes, sets, 1.1), expected),
        (catch_timeout(eg.log_hypervolume, sets[0], 1.1), math.log(expected[0])),
        (catch_timeout(eg.relative_hypervolume, *sets, 1.1), expected[0] / expected[1]),
        (
            catch_timeout(eg.relative_hypervolume, *sets, 1.1, variant="difference"),
            expected[1] - expected[0],
        ),
    ]
    for error, value in cases:
        assert np.all((error.lower_bound <= value) & (value <= error.upper_bound))
        assert np.all(np.isfinite([error.lower_bound, error.upper_bound]))


def test_timeout_error_bounds_round_outwards_beyond_the_float_range():
    overflow_error = catch_timeout(eg.hypervolume, INTRACTABLE_FRONT * 1e30, 1.1e30)
    assert overflow_error.lower_bound < overflow_error.upper_bound == math.inf
    underflow_error = catch_timeout(eg.hypervolume, INTRACTABLE_FRONT * 1e-30, 1.1e-30)
    assert 0 == underflow_error.lower_bound < underflow_error.upper_bound


def test_timeout_error_of_a_callback_is_not_replaced():
    def raise_timeout(_):
        raise TimeoutError("from the callback")

    with pytest.raises(TimeoutError, match=r"^from the callback$"):
        eg.hypervolume(INTRACTABLE_FRONT, 1.1, progress=raise_timeout)


def test_estimate_runtime_orders_fronts_of_very_different_cost(monkeypatch):
    monkeypatch.setattr(runtime, "DEFAULT_BUDGET", runtime.SamplingBudget(0.05, 0.1, 0.015, 20))
    fronts = [np.empty((0, 20)), INTRACTABLE_FRONT[:60], INTRACTABLE_FRONT]
    forecasts = [eg.estimate_runtime(points, 1.1, threads=2) for points in fronts]
    assert forecasts[0].seconds < forecasts[1].seconds < forecasts[2].seconds
    for forecast in forecasts:
        assert 0 < forecast.low < forecast.seconds < forecast.high
        assert forecast.seconds <= forecast.cpu_seconds


def test_sample_runtime_extrapolates_where_one_path_exceeds_the_budget(monkeypatch):
    sizes = []

    def sample_quadratic_runtime(sets, *_):
        sizes.append(len(sets[0]))
        return 1e-6 * sizes[-1] ** 2, 1e-3 * sizes[-1], 1e-3 * sizes[-1]

    monkeypatch.setattr(_core.volume, "sample_runtime", sample_quadratic_runtime)
    forecast = runtime.sample_runtime([np.zeros((100_000, 6))], np.ones(6), 1)
    assert max(sizes) < 100_000
    assert forecast[:2] == pytest.approx((1e4, 100), rel=0.01)


def test_forecast_divides_only_the_parallel_part_among_threads():
    estimate = runtime.Forecast(
        10, 1, serial_seconds=2, relative_error=0, thread_count=4
    ).to_estimate()
    assert (estimate.seconds, estimate.cpu_seconds) == (4, 10)


def test_estimate_runtime_validates_its_input():
    with pytest.raises(ValueError, match="row 0 has NaN"):
        eg.estimate_runtime([[math.nan, 1]], 2)
    with pytest.raises(ValueError, match="threads must be"):
        eg.estimate_runtime([[0, 1]], 2, threads=0)
