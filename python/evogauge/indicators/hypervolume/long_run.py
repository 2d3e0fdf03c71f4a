"""Exact hypervolumes with a forecast: progress, bounds on a timeout, checkpoints and executors."""

import math
import os
import time
from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import ExitStack, closing

import numpy as np

from evogauge import _core
from evogauge._base.arrays import FloatArray
from evogauge._base.options import (
    ExecutionOptions,
    ProgressMonitor,
    make_execution_options,
    resolve_thread_count,
)
from evogauge.indicators.hypervolume.inputs import Volumes, convert_volume
from evogauge.indicators.hypervolume.partition import (
    POSITION_COUNT,
    PartialResult,
    PartialSum,
    make_passes,
)
from evogauge.indicators.hypervolume.progress import ProgressEstimator
from evogauge.indicators.hypervolume.runtime import (
    Forecast,
    RuntimeEstimate,
    SamplingBudget,
    make_model_forecast,
    sample_runtime,
)
from evogauge.indicators.hypervolume.workload import Workload
lazy from evogauge._parallel.executor import Pool, open_executor
lazy from evogauge.indicators.hypervolume.box_queue import BoxResult
lazy from evogauge.indicators.hypervolume.checkpoint import (
    Checkpoint,
    open_checkpoint,
    read_checkpoint,
)
lazy from evogauge.indicators.hypervolume.distributed import run_on_pool

_SAVE_INTERVAL_SECONDS = 1.0
# Below this time by the cost model, sampling would cost more than it saves.
_MIN_SAMPLED_SECONDS = 0.05
_SAMPLING_BUDGET = SamplingBudget(
    min_seconds=0.02, max_seconds=2, time_fraction=0.02, max_relative_cost=0.05
)
_POOL_TIME_FRACTION = 0.004
# With more objectives, the dominance filter makes a path grow faster than the point count.
_MAX_LINEAR_PATH_OBJECTIVES = 5
# The forecast and the bounds each get this time, however short the timeout.
_MIN_STEP_SECONDS = 0.005
# The ratios of the upper to the lower bound: on any timeout, and when time is left over.
_MAX_BOUND_RATIO = 1.2
_NARROW_BOUND_RATIO = 1.01


class RunTimeoutError(TimeoutError):
    """The state of a run at its deadline."""

    lower_bounds: Volumes
    upper_bounds: Volumes
    remaining_seconds: float


def _convert_volumes(volumes: Iterable[tuple[float, int | None]]) -> Volumes:
    pairs = [convert_volume(significand, exponent) for significand, exponent in volumes]
    return Volumes(*np.array(pairs).reshape(-1, 2).T.copy())


class _LongRun:
    """Completes the sums of a workload, which is not empty."""

    def __init__(
        self, workload: Workload, options: ExecutionOptions, checkpoint: Checkpoint | None
    ) -> None:
        self._workload, self._options, self._checkpoint = workload, options, checkpoint
        self._monitor = ProgressMonitor(options)
        self._start_time = self._last_save_time = time.monotonic()
        self._progress = ProgressEstimator()
        self._is_on_cluster = False
        self._unsaved_indices: set[int] = set()
        self._bounds: list[tuple[float, float, int]] | None = None

    def run(self, pool: Pool | None, task_thread_count: int) -> None:
        """Compute in this process if `pool` is None."""
        with closing(self._monitor):
            forecast = self._make_forecast(is_local=pool is None)
            self._progress.set_forecast(forecast)
            self._is_on_cluster = pool is not None and pool.is_foreign
            self._prepare_bounds(forecast)
            try:
                if pool is None:
                    self._run_locally(forecast)
                else:
                    self._progress.start_work()
                    run_on_pool(
                        self._workload, forecast, pool, task_thread_count, self._store_box_results
                    )
            except TimeoutError as error:
                if time.monotonic() < self._options.deadline:
                    raise
                raise self._make_timeout_error(str(error)) from None
            finally:
                self._save_sums()

    def _get_seconds_to_deadline(self) -> float:
        return self._options.deadline - time.monotonic()

    def _make_forecast(self, *, is_local: bool) -> Forecast:
        fronts, ref = self._workload.get_pending_fronts(), self._workload.ref
        forecast = make_model_forecast(fronts, ref)
        if forecast.cpu_seconds >= _MIN_SAMPLED_SECONDS or self._options.timeout is not None:
            max_seconds = min(self._get_seconds_to_deadline() / 10, _SAMPLING_BUDGET.max_seconds)
            budget = _SAMPLING_BUDGET._replace(max_seconds=max(max_seconds, _MIN_STEP_SECONDS))
            if not is_local:
                # Boxes adapt to the measured speed, but not to the time of their paths.
                needs_path = len(ref) > _MAX_LINEAR_PATH_OBJECTIVES
                budget = budget._replace(time_fraction=_POOL_TIME_FRACTION, needs_path=needs_path)
            thread_count = resolve_thread_count(self._options.threads or None)
            forecast = sample_runtime(fronts, ref, thread_count, budget, self._show_progress)
        return self._workload.scale_forecast(forecast)

    def _prepare_bounds(self, forecast: Forecast) -> None:
        """Compute bounds first if a timeout is likely, since no time is left for them after it."""
        available_seconds, estimate = self._get_seconds_to_deadline(), forecast.to_estimate()
        if not 0 < available_seconds < 3 * estimate.seconds:
            return
        timeout_count = estimate.seconds / available_seconds
        is_work_discarded = self._checkpoint is None and not self._is_on_cluster
        if is_work_discarded and estimate.low > 1.5 * available_seconds:
            self._compute_bounds(_NARROW_BOUND_RATIO, 0.85 * available_seconds)
        elif timeout_count > 1.5 and (is_work_discarded or timeout_count < 30):
            self._compute_bounds(_MAX_BOUND_RATIO, 0.8 * available_seconds)
        else:
            # The call may finish, or is one of many short slices of a run.
            self._compute_bounds(_MAX_BOUND_RATIO, 0.05 * available_seconds)

    def _compute_bounds(self, max_ratio: float, time_limit: float) -> None:
        options = make_execution_options(
            "", self._options.threads or None, progress=lambda _: self._show_progress()
        )
        self._bounds = _core.volume.compute_bounds(
            self._workload.fronts,
            self._workload.ref,
            max_ratio,
            max(time_limit, _MIN_STEP_SECONDS),
            options,
        )

    def _make_timeout_error(self, message: str) -> RunTimeoutError:
        error = RunTimeoutError(message)
        error.remaining_seconds = self._progress.estimate_remaining_seconds()
        if self._bounds is None:
            self._compute_bounds(_MAX_BOUND_RATIO, min((self._options.timeout or 0) / 20, 1))
        bounds = self._bounds or []
        error.lower_bounds = _convert_volumes((lower, exponent) for lower, _, exponent in bounds)
        error.upper_bounds = _convert_volumes((upper, exponent) for _, upper, exponent in bounds)
        return error

    def _update_progress(self) -> tuple[float, float, float | None]:
        """Return the arguments of `ProgressMonitor.update`."""
        progress = self._progress
        # A cluster's workers may be absent for hours, so only completed work counts there.
        fraction = (
            progress.work_fraction if self._is_on_cluster else progress.estimate_time_fraction()
        )
        pending_fraction = self._workload.pending_cost / self._workload.total_cost
        remaining_seconds = progress.estimate_remaining_seconds()
        return (
            1 - pending_fraction + pending_fraction * fraction,
            time.monotonic() - self._start_time,
            remaining_seconds if math.isfinite(remaining_seconds) else None,
        )

    def _show_progress(self) -> None:
        self._monitor.show_progress(*self._update_progress())

    def _is_save_due(self) -> bool:
        return time.monotonic() - self._last_save_time > _SAVE_INTERVAL_SECONDS

    def _add_results(self, results: Iterable[PartialResult]) -> None:
        for result in results:
            self._workload.sums[result[0]].add_result(result)
            self._unsaved_indices.add(result[0])

    def _save_sums(self) -> None:
        if self._checkpoint is not None and self._unsaved_indices:
            sums = self._workload.sums
            self._checkpoint.write_sums((index, sums[index]) for index in self._unsaved_indices)
        self._unsaved_indices.clear()
        self._last_save_time = time.monotonic()

    def _run_locally(self, forecast: Forecast) -> None:
        workload = self._workload
        passes = make_passes(
            workload.pending_box, workload.set_costs, forecast.cpu_seconds, forecast.path_seconds
        )
        computation = _core.volume.BoxComputation(workload.fronts, workload.ref, passes)
        self._progress.start_work(len(passes))
        is_collecting = False

        def collect_results() -> None:
            # A later result may cover the ranges of earlier ones without their volume. So none is
            # used once Ctrl-C may have dropped one.
            nonlocal is_collecting
            if not is_collecting:
                is_collecting = True
                self._add_results(computation.take_results())
                is_collecting = False

        def update_progress(fraction_done: float) -> None:
            self._progress.work_fraction = fraction_done
            if self._checkpoint is not None and self._is_save_due():
                collect_results()
                self._save_sums()
            self._monitor.update(*self._update_progress())

        options = self._options._replace(timeout=None, deadline=math.inf, progress=update_progress)
        try:
            computation.run(1e9 * POSITION_COUNT / workload.pending_cost, math.inf, options)
        finally:
            collect_results()

    def _store_box_results(self, box_results: list[BoxResult], remaining_cost: int) -> None:
        for box_result in box_results:
            self._add_results(box_result.results)
        pending_cost = self._workload.pending_cost
        work_fraction = (pending_cost - remaining_cost) / pending_cost
        if self._is_on_cluster and self._progress.work_fraction == 0 < work_fraction:
            # The forecast is for this machine, and the time in a batch queue is not work.
            self._progress.discard_forecast(box_results[0].seconds)
        self._progress.work_fraction = work_fraction
        if self._is_save_due():
            self._save_sums()
        if remaining_cost > 0:
            self._monitor.update(*self._update_progress())


def compute_long_run(
    fronts: list[FloatArray],
    ref: FloatArray,
    options: ExecutionOptions,
    executor: Executor | str | None = None,
    checkpoint_path: str | os.PathLike[str] | None = None,
) -> Volumes:
    """Return the hypervolumes of minimized `fronts`. A timeout raises `RunTimeoutError`."""
    if checkpoint_path is None:
        sums = [PartialSum() for _ in fronts]
    else:
        sums = read_checkpoint(checkpoint_path, fronts, ref)
    with ExitStack() as stack:
        pool, checkpoint = None, None
        # The core's own threads share a box at no cost.
        if executor is not None and executor != "threads":
            pool = stack.enter_context(open_executor(executor, options.threads or None))
        if checkpoint_path is not None and any(state.boundaries for state in sums):
            checkpoint = stack.enter_context(open_checkpoint(checkpoint_path, fronts, ref))
            sums = checkpoint.read_sums()
        workload = Workload(fronts, ref, sums)
        if workload.pending_box:
            # `threads` is the size of a pool that the call creates, or else applies to each task.
            task_thread_count = 1 if isinstance(executor, str) else options.threads or 1
            _LongRun(workload, options, checkpoint).run(pool, task_thread_count)
    return _convert_volumes((state.significand, state.exponent) for state in sums)


def estimate_remaining_runtime(
    fronts: list[FloatArray],
    ref: FloatArray,
    threads: int | None = None,
    checkpoint_path: str | os.PathLike[str] | None = None,
) -> RuntimeEstimate:
    """Forecast the time for minimized `fronts`, without what the checkpoint already holds."""
    thread_count = resolve_thread_count(threads)
    workload = Workload(fronts, ref, read_checkpoint(checkpoint_path, fronts, ref))
    if not workload.pending_box:
        return RuntimeEstimate(0.0, 0.0, 0.0, 0.0, thread_count)
    forecast = sample_runtime(workload.get_pending_fronts(), ref, thread_count)
    return workload.scale_forecast(forecast).to_estimate()
