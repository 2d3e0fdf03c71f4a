"""The remaining time and the elapsed fraction of the time, on a simulated clock."""

import math
from types import SimpleNamespace

import pytest

from evogauge.indicators.hypervolume import progress
from evogauge.indicators.hypervolume.runtime import Forecast


@pytest.fixture
def clock(monkeypatch):
    fake_clock = SimpleNamespace(seconds=0.0)
    fake_clock.monotonic = lambda: fake_clock.seconds
    monkeypatch.setattr(progress, "time", fake_clock)
    return fake_clock


def start_estimator(forecast_seconds, relative_error, pass_count=1):
    estimator = progress.ProgressEstimator()
    estimator.set_forecast(Forecast(forecast_seconds, 0, 0, relative_error, 1))
    estimator.start_work(pass_count)
    return estimator


@pytest.mark.parametrize(
    ("forecast_seconds", "relative_error", "pass_count", "work_exponent"),
    [(50, 0.05, 16, 1), (200, 0.05, 16, 1), (50, 0.5, 1, 1), (100, 0.05, 1, 2)],
)
def test_time_fraction_is_accurate_if_the_forecast_or_the_work_fraction_is(
    clock, forecast_seconds, relative_error, pass_count, work_exponent
):
    estimator = start_estimator(forecast_seconds, relative_error, pass_count)
    for clock.seconds in range(100):
        estimator.work_fraction = (clock.seconds / 100) ** work_exponent
        assert estimator.estimate_time_fraction() == pytest.approx(clock.seconds / 100, abs=0.1)


def test_remaining_seconds_grow_while_the_work_stalls(clock):
    estimator = start_estimator(10, 0.05)
    clock.seconds, estimator.work_fraction = 1000, 0.1
    assert estimator.estimate_remaining_seconds() > 400


def test_remaining_seconds_ignore_a_discarded_forecast_and_the_time_in_a_queue(clock):
    estimator = start_estimator(1e6, 0.05)
    clock.seconds, estimator.work_fraction = 3600, 0.2
    estimator.discard_forecast(5)
    assert estimator.estimate_remaining_seconds() == pytest.approx(20)


def test_estimator_reports_nothing_before_the_forecast():
    estimator = progress.ProgressEstimator()
    assert (estimator.estimate_time_fraction(), estimator.estimate_remaining_seconds()) == (
        0,
        math.inf,
    )
