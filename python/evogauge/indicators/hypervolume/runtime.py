"""Forecasts the time of exact hypervolumes, from random paths through their recursion."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np
lazy from numpy.typing import ArrayLike

from evogauge import _core
from evogauge._base.arrays import FloatArray, Maximize
from evogauge._base.options import (
    count_available_cpus,
    format_duration,
    make_execution_options,
    resolve_thread_count,
)
from evogauge._base.text import format_count
from evogauge.indicators.hypervolume.inputs import as_front

_MIN_RELIABLE_PATH_COUNT = 256
_MIN_RELIABLE_SAMPLE_COUNT = 6
# As logarithms of a ratio: the standard error that ends sampling, and what sampling cannot see.
_TARGET_ERROR = 0.04
_SYSTEMATIC_ERROR = 0.4
# Longer paths are sampled on one thread, since each thread would copy a large input.
_MAX_PARALLEL_PATH_SECONDS = 0.01
_MAX_TRUSTED_PATH_SECONDS = 0.1
_CALL_OVERHEAD_SECONDS = 3e-6
_DEFAULT_PATH_SECONDS = 0.05
# From this point count on, even one path can exceed the budget.
_MIN_EXTRAPOLATED_SIZE = 10_000
_MIN_SUBSET_SIZE = 250
_SUBSET_GROWTH = 3
_SUBSET_PATH_COUNT = 16
# The relative error of an extrapolation, per unit of the logarithm of the ratio of the sizes.
_EXTRAPOLATION_ERROR = 0.13
# A small subset has no median splits, whose passes a path through a large front repeats.
_MIN_PATH_SECONDS_PER_VALUE = 1e-8
# The relative variance of one path, which a few samples cannot show.
_PATH_VARIANCE = 0.4
# An extrapolation is as accurate as about this many paths through the whole fronts.
_MIN_USEFUL_PATH_COUNT = 10
# A running sample is cancelled at this multiple of the budget.
_MAX_BUDGET_RATIO = 1.3


@dataclass(frozen=True, slots=True)
class RuntimeEstimate:
    """A forecast of the time that `hypervolume` takes on this machine.

    Parameters
    ----------
    seconds : float
        The forecast wall-clock time.
    low : float
        The lower end of its plausible range.
    high : float
        The upper end of its plausible range.
    cpu_seconds : float
        The time summed over all threads, which a cluster would divide among its workers.
    threads : int
        The number of threads that `seconds` assumes.

    Examples
    --------
    >>> print(eg.RuntimeEstimate(seconds=180, low=120, high=270, cpu_seconds=720, threads=4))
    about 3 minutes on 4 threads (2 minutes to 4.5 minutes); 12 minutes of CPU time
    """

    seconds: float
    low: float
    high: float
    cpu_seconds: float
    threads: int

    def __str__(self) -> str:
        return (
            f"about {format_duration(self.seconds)} on {format_count(self.threads, 'thread')} "
            f"({format_duration(self.low)} to {format_duration(self.high)}); "
            f"{format_duration(self.cpu_seconds)} of CPU time"
        )


class Forecast(NamedTuple):
    """The result of `sample_runtime`. Its times are for one thread."""

    cpu_seconds: float
    path_seconds: float
    """From the input to one leaf of the recursion. Every box repeats it."""
    serial_seconds: float
    """The part of `cpu_seconds` that threads cannot share."""
    relative_error: float
    thread_count: int

    @property
    def seconds(self) -> float:
        """The wall-clock time."""
        serial_seconds = min(self.serial_seconds, self.cpu_seconds)
        return serial_seconds + (self.cpu_seconds - serial_seconds) / self.thread_count

    def to_estimate(self) -> RuntimeEstimate:
        seconds, ratio = self.seconds, math.exp(2 * self.relative_error + _SYSTEMATIC_ERROR)
        return RuntimeEstimate(
            seconds, seconds / ratio, seconds * ratio, self.cpu_seconds, self.thread_count
        )


class SamplingBudget(NamedTuple):
    """Sampling may take `time_fraction` of the forecast, within `min_seconds` and `max_seconds`."""

    min_seconds: float
    max_seconds: float
    time_fraction: float
    max_relative_cost: float
    """A multiple of the forecast that overrides `min_seconds`."""
    needs_path: bool = False
    """Whether to time one path through the whole fronts in any case, within `max_seconds`."""

    def get_seconds(self, forecast: Forecast) -> float:
        seconds = max(self.time_fraction * forecast.seconds, self.min_seconds)
        max_seconds = max(self.max_relative_cost * forecast.seconds, self.min_seconds / 100)
        return min(seconds, max_seconds, self.max_seconds)


DEFAULT_BUDGET = SamplingBudget(0.6, 10.0, 0.015, 20.0)


class _SampleCancelledError(Exception):
    """A sample has exceeded the budget."""


class _Sample(NamedTuple):
    path_count: int
    cpu_seconds: float
    path_seconds: float
    serial_seconds: float


def _combine_samples(samples: list[_Sample], thread_count: int) -> Forecast:
    """Average the times, weighted by the path count."""
    values = np.array(samples)
    weights = values[:, 0] / values[:, 0].sum()
    totals = np.minimum(values[:, 1], 1e300)
    total = float(weights @ totals) + _CALL_OVERHEAD_SECONDS
    variance = weights @ (totals / total - 1) ** 2 / max(len(samples) - 1, 1)
    variance = max(variance, _PATH_VARIANCE / values[:, 0].sum())
    path_times = weights @ np.nan_to_num(values[:, 2:], posinf=0) + _CALL_OVERHEAD_SECONDS
    path_seconds, serial_seconds = path_times.tolist()
    return Forecast(total, path_seconds, serial_seconds, math.sqrt(variance), thread_count)


def _apply_prior(forecast: Forecast, prior: Forecast) -> Forecast:
    """Average the logarithms of the two total times, weighted by their inverse variances."""
    variance = forecast.relative_error**2
    # The error of the prior is doubled, since unlike that of sampling it is a bias.
    prior_weight = variance / (variance + (2 * prior.relative_error) ** 2)
    log_ratio = math.log(prior.cpu_seconds) - math.log(forecast.cpu_seconds)
    # A power law that is far off is of no use, as with many objectives.
    if abs(log_ratio) > 3 * math.hypot(forecast.relative_error, prior.relative_error):
        return forecast
    return forecast._replace(
        cpu_seconds=forecast.cpu_seconds * math.exp(prior_weight * log_ratio),
        relative_error=math.sqrt(variance * (1 - prior_weight)),
    )


def make_model_forecast(fronts: list[FloatArray], ref: FloatArray) -> Forecast:
    """Return the time by the cost model, which can be wrong by orders of magnitude."""
    seconds = float(_core.volume.estimate_seconds(fronts, ref).sum())
    return Forecast(seconds, min(seconds, _DEFAULT_PATH_SECONDS), seconds, 2, 1)


class _RuntimeSampler:
    """Takes samples for one forecast."""

    def __init__(
        self, ref: FloatArray, thread_count: int, budget: SamplingBudget, poll: Callable[[], object]
    ) -> None:
        self._ref, self._thread_count, self._budget, self._poll = ref, thread_count, budget, poll
        self._start_time = time.monotonic()
        self._max_seconds = budget.max_seconds
        self._calling_thread = threading.current_thread()

    def _get_elapsed_seconds(self) -> float:
        return time.monotonic() - self._start_time

    def _take_sample(self, fronts: list[FloatArray], path_count: int) -> _Sample:
        def check_cancelled(_: float) -> None:
            if self._get_elapsed_seconds() > self._max_seconds:
                raise _SampleCancelledError
            if threading.current_thread() is self._calling_thread:
                self._poll()

        options = make_execution_options("", 1, progress=check_cancelled)
        seed = int.from_bytes(os.urandom(8))
        times = _core.volume.sample_runtime(fronts, self._ref, path_count, seed, options)
        return _Sample(path_count, *times)

    def _take_concurrent_samples(self, fronts: list[FloatArray], path_count: int) -> list[_Sample]:
        """Measure also how threads slow each other, as on a shared core."""
        with ThreadPoolExecutor(self._thread_count) as pool:
            try:
                futures = [
                    pool.submit(self._take_sample, fronts, path_count)
                    for _ in range(self._thread_count)
                ]
                return [future.result() for future in futures]
            except BaseException:
                self._max_seconds = 0
                raise

    def _can_afford_paths(self, forecast: Forecast, path_count: float) -> bool:
        available_seconds = self._budget.get_seconds(forecast) - self._get_elapsed_seconds()
        return path_count * forecast.path_seconds < available_seconds

    def extrapolate_subsets(self, fronts: list[FloatArray]) -> Iterator[Forecast]:
        """Yield forecasts from growing subsets of the points, by a power law."""
        step = max(map(len, fronts)) // _MIN_SUBSET_SIZE
        min_path_seconds = _MIN_PATH_SECONDS_PER_VALUE * max(front.size for front in fronts)
        previous_step, previous_seconds = step, 0.0
        while step >= _SUBSET_GROWTH:
            start_seconds = self._get_elapsed_seconds()
            subsets = [front[::step] for front in fronts]
            sample = self._take_sample(subsets, _SUBSET_PATH_COUNT)
            subset_forecast = _combine_samples([sample], self._thread_count)
            cpu_seconds, path_seconds, serial_seconds, *_ = subset_forecast
            if previous_seconds:
                growth = cpu_seconds / previous_seconds
                exponent = max(min(math.log(growth, previous_step / step), len(self._ref) / 2), 1)
                log_seconds = math.log(cpu_seconds) + exponent * math.log(step)
                path_seconds = max(path_seconds * step, min_path_seconds)
                forecast = Forecast(
                    math.exp(min(log_seconds, 690)),
                    path_seconds,
                    max(path_seconds, serial_seconds),
                    _EXTRAPOLATION_ERROR * (1 + math.log(step)),
                    self._thread_count,
                )
                yield forecast
                now = self._get_elapsed_seconds()
                next_seconds = (now - start_seconds) * _SUBSET_GROWTH**exponent
                prefers_paths = self._can_afford_paths(forecast, _MIN_USEFUL_PATH_COUNT)
                budget_fraction = 0.3 if prefers_paths else 1
                if now + next_seconds > budget_fraction * self._budget.get_seconds(forecast):
                    return
            previous_step, previous_seconds = step, cpu_seconds
            step //= _SUBSET_GROWTH

    def sample_paths(self, fronts: list[FloatArray], prior: Forecast | None) -> Iterator[Forecast]:
        """Yield forecasts from ever more paths, until one is precise or the budget is spent."""
        if prior is not None and not self._budget.needs_path:
            # A long extrapolated path is often several times too long, so it is tried sooner.
            min_path_count = 2 if prior.path_seconds < _MAX_TRUSTED_PATH_SECONDS else 0.5
            if not self._can_afford_paths(prior, min_path_count):
                return
            self._max_seconds = _MAX_BUDGET_RATIO * self._budget.get_seconds(prior)
        samples: list[_Sample] = []
        path_count, is_concurrent = 1, False
        while True:
            start_seconds = self._get_elapsed_seconds()
            if is_concurrent:
                samples += self._take_concurrent_samples(fronts, path_count)
            else:
                samples.append(self._take_sample(fronts, path_count))
            forecast = _combine_samples(samples, self._thread_count)
            if prior is not None:
                forecast = _apply_prior(forecast, prior)
            yield forecast
            now = self._get_elapsed_seconds()
            round_seconds, budget_seconds = now - start_seconds, self._budget.get_seconds(forecast)
            is_reliable = (
                len(samples) >= _MIN_RELIABLE_SAMPLE_COUNT
                and sum(sample.path_count for sample in samples) >= _MIN_RELIABLE_PATH_COUNT
            )
            max_error = _TARGET_ERROR if now < self._budget.min_seconds else 3 * _TARGET_ERROR
            if now + 1.5 * round_seconds > budget_seconds:
                return
            if is_reliable and forecast.relative_error < max_error:
                return
            self._poll()
            self._max_seconds = _MAX_BUDGET_RATIO * budget_seconds
            if round_seconds < min(budget_seconds, 1) / 20:
                path_count = min(2 * path_count, 2**30)
            if round_seconds > 1e-3 and forecast.path_seconds < _MAX_PARALLEL_PATH_SECONDS:
                is_concurrent = self._thread_count > 1


def sample_runtime(
    fronts: list[FloatArray],
    ref: FloatArray,
    thread_count: int,
    budget: SamplingBudget | None = None,
    poll: Callable[[], object] = lambda: None,
) -> Forecast:
    """Return the best forecast that `budget` allows. Call `poll` meanwhile."""
    thread_count = min(thread_count, count_available_cpus())
    sampler = _RuntimeSampler(ref, thread_count, budget or DEFAULT_BUDGET, poll)
    forecasts: list[Forecast] = []
    with suppress(_SampleCancelledError):
        # A list keeps the items that a generator yielded before it raised.
        if max(map(len, fronts)) >= _MIN_EXTRAPOLATED_SIZE:
            forecasts += sampler.extrapolate_subsets(fronts)
        forecasts += sampler.sample_paths(fronts, forecasts[-1] if forecasts else None)
    return forecasts[-1] if forecasts else make_model_forecast(fronts, ref)


def estimate_runtime(
    points: ArrayLike, ref: ArrayLike, *, maximize: Maximize = False, threads: int | None = None
) -> RuntimeEstimate:
    """Forecast the time that `hypervolume` takes on this machine.

    Parameters
    ----------
    points : array_like of shape (n, d)
        One row per point.
    ref : array_like of shape (d,) or float
        The reference point, in the units and signs of `points`.
    maximize : bool or sequence of bool, default False
        Whether higher values are better, for all objectives or for each.
    threads : int, optional
        The thread count of the forecast call, by default the CPUs that this process may use.
        More threads than CPUs count as one per CPU.

    Returns
    -------
    RuntimeEstimate
        The forecast ``seconds``, and its plausible range from ``low`` to ``high``.

    Raises
    ------
    ValueError
        If `points` or `ref` has NaN or the wrong shape.

    Notes
    -----
    It times random paths through the recursion of the exact method, and divides the time of each
    node by the probability of its visit [1]_. So the forecast reflects the shape of the front, the
    CPU and its present load. Sampling takes up to a second, or 2% of the forecast if that is more.
    Where even one path would take longer, it extrapolates from subsets of the points.

    References
    ----------
    .. [1] D. E. Knuth, "Estimating the efficiency of backtrack programs", Mathematics of
       Computation 29(129), 1975.

    Examples
    --------
    >>> points = np.random.default_rng(1).dirichlet(np.ones(10), 100)
    >>> forecast = eg.estimate_runtime(points, ref=1.1)
    >>> 0 < forecast.low < forecast.seconds < forecast.high
    True
    """
    front, reference_point = as_front(points, ref, maximize)
    return sample_runtime([front], reference_point, resolve_thread_count(threads)).to_estimate()
