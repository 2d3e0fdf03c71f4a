"""The estimate and its interval."""

import math

import numpy as np
import pytest
from scipy import stats

import evogauge as eg
from evogauge import _core
from evogauge._base.simplex_lattice import generate_simplex_lattice
from evogauge.indicators.hypervolume.estimate import _compute_quantile
from evogauge.problems.synthetic_fronts import SHAPES, generate_front
from tests.oracles.volume import exact_hypervolume

INTRACTABLE_FRONT = generate_front("sphere", 400, 20, seed=1)


def sample_volume(points, ref, **options):
    return eg.estimate_hypervolume(points, ref, **{"method": "sampling"} | options)


def measure_coverage(points, ref, trial_count=200, rtol=0.01, **options):
    exact_volume = eg.hypervolume(points, ref)
    estimates = [
        sample_volume(points, ref, rtol=rtol, seed=seed, **options) for seed in range(trial_count)
    ]
    for estimate in estimates:
        assert estimate.samples > 0
        assert estimate.converged
        assert estimate.low <= estimate.value <= estimate.high
        assert estimate.high - estimate.low <= 2 * rtol * estimate.value
    return np.mean([estimate.low <= exact_volume <= estimate.high for estimate in estimates])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("size", "objectives"), [(20, 2), (100, 5), (50, 10), (25, 20)])
def test_estimate_interval_is_narrow_and_contains_the_exact_value(shape, size, objectives):
    assert measure_coverage(generate_front(shape, size, objectives, seed=2), 1.1) >= 0.93


@pytest.mark.parametrize(
    ("points", "ref"),
    [
        # Nearly every ray gives the same term, so the samples' spread alone would mislead.
        (generate_simplex_lattice(2, 12), 1.1),
        (generate_front("sphere", 30, 6, seed=1), 50),
        ([[0] * 8, [-9] + [0.7] * 7], 1),
        ([[0] * 8, [-1e-4] + [1e-9] * 7], 1),
        (1 - np.eye(10), 1.001),
        ([[0.3] * 7], 1),
        ([[3], [2]], 5),
    ],
)
def test_estimate_coverage_on_unusual_fronts(points, ref):
    assert measure_coverage(points, ref, 100) >= 0.93


def test_estimate_confidence_sets_the_coverage():
    points = generate_front("sphere", 40, 8, seed=3)
    assert 0.5 <= measure_coverage(points, 1.1, rtol=0.002, confidence=0.5) < 0.9
    assert measure_coverage(points, 1.1, confidence=0.99, trial_count=1000) >= 0.99


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.999])
def test_estimate_quantile_matches_students_distribution(confidence):
    expected = stats.t.isf((1 - confidence) / 4, 31)
    assert expected <= _compute_quantile(confidence) <= 1.001 * expected


@pytest.mark.parametrize("expected_count", [3, 10, 30])
def test_estimate_stopping_rule_keeps_the_confidence(expected_count):
    test_counts = np.array(
        [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 56, 64, 80]
    )
    steps = np.random.default_rng(expected_count).standard_normal((4000, 32, len(test_counts)))
    means = (steps * np.sqrt(np.diff(test_counts, prepend=0))).cumsum(axis=2) / test_counts
    widths = _compute_quantile(0.95) * means.std(axis=1, ddof=1) / math.sqrt(32)
    stop_indices = (widths <= _compute_quantile(0.95) / math.sqrt(32 * expected_count)).argmax(
        axis=1
    )
    assert (np.abs(means.mean(axis=1)) <= widths)[np.arange(4000), stop_indices].mean() >= 0.95


@pytest.mark.parametrize(("shape", "method"), [("linear", "cube rays"), ("inverted", "box rays")])
def test_estimate_seed_fixes_the_bits_for_any_level_and_thread_count(shape, method):
    points = generate_front(shape, 301, 11, seed=1)
    previous_level, estimates = _core.level, set()
    try:
        for level in _core.levels:
            _core.use_level(level)
            estimates |= {
                sample_volume(points, 1.1, rtol=2e-3, seed=5, threads=count) for count in (1, 3)
            }
    finally:
        _core.use_level(previous_level)
    assert [estimate.method for estimate in estimates] == [method]
    assert sample_volume(points, 1.1, rtol=2e-3, seed=6) not in estimates


@pytest.mark.parametrize("shape", ["linear", "inverted"])
def test_estimate_is_unbiased_at_a_small_rtol(shape):
    points = generate_front(shape, 6, 7, seed=1)
    estimate = sample_volume(points, 1.1, rtol=6e-5, confidence=0.9999, seed=1)
    assert estimate.low <= exact_hypervolume(points, [1.1] * 7) <= estimate.high


def test_estimate_uses_the_exact_value_only_where_it_is_faster():
    points = generate_front("sphere", 60, 9, seed=1)
    estimate = eg.estimate_hypervolume(points, 1.1, rtol=1e-9)
    assert estimate[:3] == (eg.hypervolume(points, 1.1),) * 3
    assert (estimate.method, estimate.samples, estimate.converged) == ("exact", 0, True)
    assert str(eg.estimate_hypervolume([[1, 3], [3, 1]], 4)) == "5 (exact)"
    assert eg.estimate_hypervolume(INTRACTABLE_FRONT, 1.1).method == "cube rays"


@pytest.mark.parametrize("threads", [1, 3])
def test_estimate_timeout_returns_the_current_interval(threads):
    estimate = eg.estimate_hypervolume(
        INTRACTABLE_FRONT, 1.1, rtol=1e-9, timeout=0.1, threads=threads, seed=1
    )
    other = eg.estimate_hypervolume(INTRACTABLE_FRONT, 1.1, seed=2)
    assert not estimate.converged
    assert max(estimate.low, other.low) < min(estimate.high, other.high)
    assert str(estimate).endswith("samples, stopped by the timeout)")
    assert float(estimate) == estimate.value


def test_estimate_returns_bounds_if_the_timeout_comes_during_the_first_pass():
    points = np.tile([[0.0, 0.5], [0.5, 0.0]], (1_500_000, 1))
    estimate = eg.estimate_hypervolume(points, 1, timeout=1e-9)
    assert (estimate.method, estimate.converged) == ("bounds", False)
    assert (estimate.low, estimate.high) == pytest.approx((0.5, 1))


def test_estimate_progress_increases_and_its_exception_propagates():
    fractions = []

    def record_progress(fraction):
        fractions.append(fraction)
        if len(set(fractions)) == 3:
            raise LookupError

    with pytest.raises(LookupError):
        eg.estimate_hypervolume(
            INTRACTABLE_FRONT, 1.1, rtol=2e-5, progress=record_progress, timeout=10
        )
    assert fractions == sorted(fractions)


def test_estimate_ignores_redundant_rows_and_direction():
    points = generate_front("inverted", 30, 9, seed=1)
    expected = sample_volume(points, 1.1, seed=1)
    padded_points = np.vstack([points, points, points + 0.01, np.full((1, 9), np.inf)])
    assert sample_volume(padded_points, 1.1, seed=1) == expected
    assert sample_volume(-points, -1.1, seed=1, maximize=True) == expected


@pytest.mark.parametrize("exponent", [-200, 200])
def test_estimate_logs_are_valid_beyond_the_float_range(exponent):
    points, scale = generate_front("inverted", 30, 9, seed=1), 2.0**exponent
    with pytest.warns(RuntimeWarning, match="the estimate's logs"):
        estimate = sample_volume(points * scale, 1.1 * scale, seed=1)
    expected = np.log(sample_volume(points, 1.1, seed=1)[:3]) + 9 * math.log(scale)
    assert estimate.logs == pytest.approx(expected, abs=1e-9)


def test_estimate_accepts_255_objectives():
    points = generate_front("inverted", 8, 255, seed=1)
    estimate = sample_volume(points, 1.5, seed=1)
    assert estimate.low <= eg.hypervolume(points, 1.5) <= estimate.high


@pytest.mark.parametrize(("small", "method"), [(1e-40, "roulette"), (1e-200, "exact")])
def test_estimate_avoids_rays_where_sides_exceed_the_float_range(small, method):
    points = [[small, 1 / small], [1 / small, small]]
    estimate = sample_volume(points, 0, maximize=True)
    assert (estimate.value, estimate.method) == (pytest.approx(2), method)


def test_estimate_of_empty_outside_and_infinite_fronts():
    assert sample_volume([], [1, 1])[:3] == (0, 0, 0)
    with pytest.warns(RuntimeWarning, match="check ref and maximize"):
        assert sample_volume([[2, 0]], 1).value == 0
    assert sample_volume([[1, 3, 1], [-np.inf, 2, 2]], 4).low == np.inf
    assert sample_volume([[1, 3], [-np.inf, 5]], 4).value == pytest.approx(3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rtol": 0}, "rtol must lie"),
        ({"rtol": math.nan}, "rtol must lie"),
        ({"confidence": 95}, "confidence must lie"),
        ({"method": "sobol"}, "method must be"),
        ({"seed": -1}, "seed must be"),
        ({"rtol": 1e-13, "method": "sampling"}, "cannot reach an rtol"),
    ],
)
def test_estimate_rejects_invalid_options(options, message):
    with pytest.raises(ValueError, match=message):
        eg.estimate_hypervolume([[1, 2]], 3, **options)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("size", "objectives", "rtol"), [(2100, 4, 2e-2), (100, 10, 5e-3)])
def test_roulette_interval_contains_the_exact_value(shape, size, objectives, rtol):
    points = generate_front(shape, size, objectives, seed=2)
    assert measure_coverage(points, 1.1, 100, rtol, method="roulette") >= 0.93


def test_roulette_is_unbiased_and_its_interval_is_not_too_wide():
    points = generate_front("sphere", 70, 12, seed=1)
    estimates = [
        sample_volume(points, 1.1, rtol=4e-3, seed=seed, method="roulette") for seed in range(100)
    ]
    errors = np.array([estimate.value for estimate in estimates]) - eg.hypervolume(points, 1.1)
    half_width = np.mean([(estimate.high - estimate.low) / 2 for estimate in estimates])
    assert abs(errors.mean()) < 3.5 * errors.std() / math.sqrt(len(errors))
    assert 2 * errors.std() < half_width < 10 * errors.std()


def test_roulette_is_selected_for_a_small_rtol_and_fixed_by_the_seed(simd_level):
    points = generate_front("sphere", 70, 15, seed=1)
    first, second = (sample_volume(points, 1.1, rtol=1e-5, seed=1, threads=n) for n in (1, 3))
    assert first == second
    assert (first.method, first.converged) == ("roulette", True)
    assert first.low <= eg.hypervolume(points, 1.1) <= first.high
