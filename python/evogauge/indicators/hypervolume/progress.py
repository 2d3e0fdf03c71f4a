"""Estimates the remaining time of a long run, and the fraction of its time that has passed."""

import math
import time

from evogauge.indicators.hypervolume.runtime import Forecast

# The squared relative errors of the speed measured over all the work, and of an exact forecast.
_MEASUREMENT_VARIANCE = 0.04
_MIN_FORECAST_VARIANCE = 0.02


class ProgressEstimator:
    """Combines a forecast with the measured speed, which gains weight as the run proceeds."""

    def __init__(self) -> None:
        self.work_fraction = 0.0
        """The completed fraction of the positions that were pending at the start."""
        self._start_time = time.monotonic()
        self._work_start_time = math.inf
        self._sampling_seconds = self._time_fraction = 0.0
        self._forecast_seconds = math.inf
        self._forecast_weight = 0.0
        """The forecast counts as much as the measured time of this fraction of the work."""

    def set_forecast(self, forecast: Forecast) -> None:
        self._sampling_seconds = time.monotonic() - self._start_time + 1e-9
        self._forecast_seconds = forecast.seconds
        forecast_variance = forecast.relative_error**2 + _MIN_FORECAST_VARIANCE
        self._forecast_weight = _MEASUREMENT_VARIANCE / forecast_variance

    def start_work(self, pass_count: int = 1) -> None:
        """Start measuring. Each pass samples all the positions, so more give the speed sooner."""
        self._work_start_time = time.monotonic()
        self._forecast_weight = min(self._forecast_weight, 3 / pass_count)

    def discard_forecast(self, work_seconds: float) -> None:
        """Use only the measured speed of work that began `work_seconds` ago. Some is complete."""
        self._work_start_time = time.monotonic() - work_seconds
        self._forecast_weight = 0

    def _get_work_seconds(self) -> float:
        return max(time.monotonic() - self._work_start_time, 0)

    def estimate_remaining_seconds(self) -> float:
        """Return infinity before the forecast."""
        if math.isinf(self._forecast_seconds):
            return math.inf
        work_fraction = min(self.work_fraction, 1 - 1e-9)
        weight = self._forecast_weight * (1 - work_fraction)
        work_seconds = self._get_work_seconds()
        total_seconds = (work_seconds + weight * self._forecast_seconds) / (work_fraction + weight)
        # The first term reaches 0 if the work is far slower than a precise forecast.
        return max(total_seconds - work_seconds, work_seconds * (1 - work_fraction) / 2)

    def estimate_time_fraction(self) -> float:
        """Return a fraction that never decreases."""
        spent_seconds = self._sampling_seconds + self._get_work_seconds()
        fraction = spent_seconds / (spent_seconds + self.estimate_remaining_seconds())
        self._time_fraction = max(self._time_fraction, fraction)
        return self._time_fraction
