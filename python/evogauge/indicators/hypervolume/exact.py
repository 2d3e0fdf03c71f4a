"""The exact hypervolume."""

import math
import os
import time
from collections.abc import Callable, Iterable
from typing import Literal
lazy import decimal
lazy from concurrent.futures import Executor

import numpy as np
lazy from numpy.typing import ArrayLike

from evogauge import _core
from evogauge._base.arrays import FLOAT_MAX, FloatArray, Maximize
from evogauge._base.objective_order import check_objective_order
from evogauge._base.options import (
    ExecutionOptions,
    Progress,
    format_duration,
    is_interactive,
    make_execution_options,
)
from evogauge._base.validation import validate_choice
from evogauge.indicators.hypervolume.inputs import (
    SMALLEST_NORMAL,
    Volumes,
    as_front,
    as_fronts,
    warn_if_all_outside,
    warn_if_out_of_range,
)
lazy from evogauge.indicators.hypervolume.long_run import RunTimeoutError, compute_long_run

type _Bound = float | FloatArray
type _BoundConverter = Callable[[Volumes, Volumes], tuple[_Bound, _Bound]]
"""Maps bounds on the volumes of the sets to bounds on a function's result."""

# A call that the cost model expects to be shorter runs without a forecast.
_MAX_DIRECT_SECONDS = 0.25
_MAX_DIRECT_TIMEOUT_FRACTION = 0.02


def _get_max_direct_seconds(timeout: float | None) -> float:
    if timeout is None:
        return _MAX_DIRECT_SECONDS
    return min(_MAX_DIRECT_SECONDS, _MAX_DIRECT_TIMEOUT_FRACTION * timeout)


def _get_value_bounds(lower: Volumes, upper: Volumes) -> tuple[FloatArray, FloatArray]:
    """Round outwards where a bound has overflowed or underflowed."""
    lower_values = np.where(lower.values < SMALLEST_NORMAL, 0, lower.values)
    return (
        np.where(np.isfinite(lower.logs), np.minimum(lower_values, FLOAT_MAX), lower_values),
        np.where(np.isfinite(upper.logs), np.maximum(upper.values, SMALLEST_NORMAL), upper.values),
    )


def _get_single_value_bounds(lower: Volumes, upper: Volumes) -> tuple[float, float]:
    lower_values, upper_values = _get_value_bounds(lower, upper)
    return lower_values.item(), upper_values.item()


def _format_bound(bound: float, rounding: str) -> str:
    """Round outwards, so that the text is a bound too."""
    return f"{decimal.Context(6, rounding).create_decimal(bound):g}"


def _make_timeout_error(error: RunTimeoutError, convert_bounds: _BoundConverter) -> TimeoutError:
    lower_bound, upper_bound = convert_bounds(error.lower_bounds, error.upper_bounds)
    message = f"{error} and about {format_duration(error.remaining_seconds)} left"
    if np.size(lower_bound) == 1:
        lower_text = _format_bound(float(np.sum(lower_bound)), decimal.ROUND_FLOOR)
        upper_text = _format_bound(float(np.sum(upper_bound)), decimal.ROUND_CEILING)
        message += f"; the result is between {lower_text} and {upper_text}"
    public_error = TimeoutError(
        f"{message}; estimate_hypervolume is much faster and gives an interval"
    )
    vars(public_error).update(
        lower_bound=lower_bound, upper_bound=upper_bound, remaining_seconds=error.remaining_seconds
    )
    return public_error


def _needs_forecast(fronts: list[FloatArray], ref: FloatArray, options: ExecutionOptions) -> bool:
    shows_progress = is_interactive() if options.progress is None else options.progress is not False
    if options.timeout is None and not shows_progress:
        return False
    seconds = _core.volume.estimate_seconds(fronts, ref).sum()
    return bool(seconds > _get_max_direct_seconds(options.timeout))


def compute_volumes(
    fronts: list[FloatArray],
    ref: FloatArray,
    options: ExecutionOptions,
    executor: Executor | str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    convert_bounds: _BoundConverter = _get_value_bounds,
) -> Volumes:
    """Return the hypervolumes of validated, minimized `fronts`, and their logarithms."""
    if executor is None and checkpoint is None and not _needs_forecast(fronts, ref, options):
        try:
            return Volumes(*_core.volume.compute_hypervolumes(fronts, ref, options))
        except TimeoutError:
            # After the deadline, the long run only adds the bounds to this error.
            if time.monotonic() < options.deadline:
                raise
    try:
        return compute_long_run(fronts, ref, options, executor, checkpoint)
    except RunTimeoutError as error:
        raise _make_timeout_error(error, convert_bounds) from None


def hypervolume(
    points: ArrayLike,
    ref: ArrayLike,
    *,
    maximize: Maximize = False,
    threads: int | None = None,
    timeout: float | None = None,
    progress: Progress = None,
    executor: Executor | str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> float:
    r"""Compute the volume of the region that `points` dominate, up to the reference point.

    Parameters
    ----------
    points : array_like of shape (n, d)
        One row per point. Duplicates, dominated points and points that are not strictly better
        than `ref` in every objective add nothing.
    ref : array_like of shape (d,) or float
        The reference point, in the units and signs of `points`. A scalar applies to each objective.
    maximize : bool or sequence of bool, default False
        Whether higher values are better, for all objectives or for each.
    threads : int, optional
        By default, the CPUs that this process may use. The result does not depend on it.
    timeout : float, optional
        Seconds after which to raise `TimeoutError`.
    progress : bool or callable, optional
        Whether to show a bar with the remaining time, or a function that is called with the
        fraction done. By default a bar appears after two seconds, on a terminal or in a notebook.
    executor : concurrent.futures.Executor, distributed.Client or str, optional
        Workers that share the computation. Each task uses `threads` threads, by default one.
        ``"processes"`` starts `threads` processes. The result does not depend on it.
    checkpoint : str or os.PathLike, optional
        A file that stores the completed work, so that the same call resumes after a stop.

    Returns
    -------
    float
        The hypervolume; higher is better. It is 0, with a warning, if no point is inside `ref`.

    Raises
    ------
    ValueError
        If `points` or `ref` has NaN or the wrong shape, or `checkpoint` is another kind of file.
    TimeoutError
        After `timeout` seconds. Its attributes ``lower_bound`` and ``upper_bound`` are guaranteed
        bounds on the result, and ``remaining_seconds`` forecasts the time that was still needed.

    See Also
    --------
    estimate_runtime : Forecast the time of this call.
    estimate_hypervolume : Approximate the result, with a confidence interval.

    Notes
    -----
    The result is the Lebesgue measure of :math:`\bigcup_i [p_i, r]` for minimized points
    :math:`p_i` and the reference point :math:`r`. Up to three objectives it takes a sweep in
    :math:`O(n \log n)`, for a few more a box decomposition [1]_, and beyond that recursive splits
    around a pivot [2]_. The time grows exponentially with the number of objectives.

    References
    ----------
    .. [1] R. Lacour, K. Klamroth and C. M. Fonseca, "A box decomposition algorithm to compute the
       hypervolume indicator", Computers & Operations Research 79, 2017.
    .. [2] A. Jaszkiewicz, "Improved quick hypervolume algorithm", Computers & Operations Research
       90, 2018.

    Examples
    --------
    >>> eg.hypervolume([[1, 3], [3, 1]], ref=[4, 4])
    5.0
    >>> eg.hypervolume([[1, 2], [3, 5]], ref=[4, 0], maximize=[False, True])
    9.0
    """
    options = make_execution_options("hypervolume", threads, timeout, progress)
    result = None
    is_direct = executor is None and checkpoint is None and timeout is None
    if is_direct and maximize is False:
        result = _core.volume.try_hypervolume(points, ref, _MAX_DIRECT_SECONDS, options)
    if result is None:
        front, reference_point = as_front(points, ref, maximize)
        if is_direct:
            result = _core.volume.try_hypervolume(
                front, reference_point, _MAX_DIRECT_SECONDS, options
            )
    if result is None:
        values, logs = compute_volumes(
            [front], reference_point, options, executor, checkpoint, _get_single_value_bounds
        )
        result = values.item(), logs.item()
    value, logarithm = result
    if not SMALLEST_NORMAL <= value < math.inf:
        front, reference_point = as_front(points, ref, maximize)
        warn_if_all_outside([front], reference_point)
        warn_if_out_of_range(value, logarithm)
    return value


def log_hypervolume(
    points: ArrayLike,
    ref: ArrayLike,
    *,
    maximize: Maximize = False,
    threads: int | None = None,
    timeout: float | None = None,
    progress: Progress = None,
    executor: Executor | str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> float:
    """Compute the natural logarithm of `hypervolume`, even where that overflows or underflows.

    Parameters
    ----------
    points : array_like of shape (n, d)
        One row per point.
    ref : array_like of shape (d,) or float
        The reference point, in the units and signs of the points.
    maximize : bool or sequence of bool, default False
        Whether higher values are better, for all objectives or for each.
    threads : int, optional
        By default, the CPUs that this process may use.
    timeout : float, optional
        Seconds for the whole call, after which to raise `TimeoutError`.
    progress : bool or callable, optional
        Whether to show a bar, or a function that is called with the fraction done.
    executor : concurrent.futures.Executor, distributed.Client or str, optional
        Workers that share the computation, as for `hypervolume`.
    checkpoint : str or os.PathLike, optional
        A file that stores the completed work, so that the same call resumes after a stop.

    Returns
    -------
    float
        The logarithm. It is ``-inf``, with a warning, if no point is inside `ref`.

    Raises
    ------
    ValueError
        If `points` or `ref` has NaN or the wrong shape.
    TimeoutError
        As for `hypervolume`, with bounds on the logarithm.

    Notes
    -----
    Each objective is scaled by a power of two, which is exact, and the exponents are added to the
    logarithm. The algorithm and its complexity are those of `hypervolume`.

    Examples
    --------
    >>> round(eg.log_hypervolume([[0] * 20], ref=2.0**-60), 4)
    -831.7766
    """
    front, reference_point = as_front(points, ref, maximize)
    logarithm = compute_volumes(
        [front],
        reference_point,
        make_execution_options("log_hypervolume", threads, timeout, progress),
        executor,
        checkpoint,
        lambda lower, upper: (lower.logs.item(), upper.logs.item()),
    ).logs.item()
    if logarithm == -math.inf:
        warn_if_all_outside([front], reference_point)
    return logarithm


def hypervolumes(
    sets: Iterable[ArrayLike],
    ref: ArrayLike,
    *,
    maximize: Maximize = False,
    threads: int | None = None,
    timeout: float | None = None,
    progress: Progress = None,
    executor: Executor | str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> FloatArray:
    """Compute the `hypervolume` of each set, with one reference point.

    Parameters
    ----------
    sets : iterable of array_like of shape (n, d)
        Sets of points with the same objectives. Their sizes may differ.
    ref : array_like of shape (d,) or float
        The reference point, in the units and signs of the points.
    maximize : bool or sequence of bool, default False
        Whether higher values are better, for all objectives or for each.
    threads : int, optional
        By default, the CPUs that this process may use.
    timeout : float, optional
        Seconds for the whole call, after which to raise `TimeoutError`.
    progress : bool or callable, optional
        Whether to show a bar, or a function that is called with the fraction done.
    executor : concurrent.futures.Executor, distributed.Client or str, optional
        Workers that share the computation, as for `hypervolume`.
    checkpoint : str or os.PathLike, optional
        A file that stores the completed work, so that the same call resumes after a stop.

    Returns
    -------
    numpy.ndarray of shape (len(sets),)
        The hypervolumes. It warns if no point of any set is inside `ref`.

    Raises
    ------
    ValueError
        If a set or `ref` has NaN or the wrong shape.
    TimeoutError
        As for `hypervolume`, with arrays of bounds.

    Notes
    -----
    The threads or workers are shared among the sets and within each. Every value equals that of
    `hypervolume` to the bit.

    Examples
    --------
    >>> eg.hypervolumes([[[1, 3], [3, 1]], [[2, 2]], []], ref=4)
    array([5., 4., 0.])
    """
    fronts, reference_point = as_fronts(sets, ref, maximize)
    options = make_execution_options("hypervolumes", threads, timeout, progress)
    values, logs = compute_volumes(fronts, reference_point, options, executor, checkpoint)
    if not values.any():
        warn_if_all_outside(fronts, reference_point)
    for index in np.flatnonzero((values < SMALLEST_NORMAL) | (values == math.inf)):
        warn_if_out_of_range(values[index], logs[index])
    return values


def _compare_volumes(variant: str, volumes: Volumes, reference_volumes: Volumes) -> float:
    """Compare the first of `volumes` with the second of `reference_volumes`."""
    value, reference_value = volumes.values.item(0), reference_volumes.values.item(1)
    if variant == "difference":
        return reference_value - value
    if min(value, reference_value) >= SMALLEST_NORMAL and max(value, reference_value) < math.inf:
        ratio = value / reference_value
    else:
        ratio = float(np.exp(volumes.logs.item(0) - reference_volumes.logs.item(1)))
    return ratio if variant == "ratio" else 1 - ratio


def relative_hypervolume(
    points: ArrayLike,
    reference_set: ArrayLike,
    ref: ArrayLike,
    *,
    variant: Literal["ratio", "deficit", "difference"] = "ratio",
    maximize: Maximize = False,
    threads: int | None = None,
    timeout: float | None = None,
    progress: Progress = None,
) -> float:
    """Compare the `hypervolume` of `points` with that of a reference set.

    Parameters
    ----------
    points : array_like of shape (n, d)
        One row per point.
    reference_set : array_like of shape (m, d)
        The true front, or the points of another algorithm.
    ref : array_like of shape (d,) or float
        The reference point, in the units and signs of the points.
    variant : {"ratio", "deficit", "difference"}, default "ratio"
        The formula; see Notes.
    maximize : bool or sequence of bool, default False
        Whether higher values are better, for all objectives or for each.
    threads : int, optional
        By default, the CPUs that this process may use.
    timeout : float, optional
        Seconds for the whole call, after which to raise `TimeoutError`.
    progress : bool or callable, optional
        Whether to show a bar, or a function that is called with the fraction done.

    Returns
    -------
    float
        The value of `variant`. It is not clipped, since `points` may beat a sampled reference set.

    Raises
    ------
    ValueError
        If an input has NaN or the wrong shape, or the hypervolume of `reference_set` is 0 or
        infinite.
    TimeoutError
        As for `hypervolume`, with bounds on the value of `variant`.

    Notes
    -----
    ``"ratio"`` is HV(points) / HV(reference_set), and higher is better. For the others lower is
    better: ``"deficit"`` is 1 - ratio, which moocore calls the relative hypervolume and jMetal NHV,
    and ``"difference"`` is HV(reference_set) - HV(points).

    Examples
    --------
    >>> eg.relative_hypervolume([[2, 2]], [[1, 3], [3, 1]], ref=[4, 4])
    0.8
    """
    validate_choice(variant, ("ratio", "deficit", "difference"), "variant")
    check_objective_order({"points": points, "reference_set": reference_set})
    reference_front, reference_point = as_front(reference_set, ref, maximize, "reference_set")
    front, _ = as_front(points, ref, maximize, objectives=len(reference_point))

    def convert_bounds(lower: Volumes, upper: Volumes) -> tuple[float, float]:
        ends = _compare_volumes(variant, lower, upper), _compare_volumes(variant, upper, lower)
        return (-math.inf, math.inf) if np.isnan(ends).any() else (min(ends), max(ends))

    options = make_execution_options("relative_hypervolume", threads, timeout, progress)
    volumes = compute_volumes(
        [front, reference_front], reference_point, options, convert_bounds=convert_bounds
    )
    logarithm, reference_logarithm = volumes.logs.tolist()
    if not math.isfinite(reference_logarithm):
        size = "infinite" if reference_logarithm > 0 else "0, since no point is better than ref"
        raise ValueError(f"the hypervolume of reference_set is {size}")
    if logarithm == -math.inf:
        warn_if_all_outside([front], reference_point)
    if variant == "difference":
        warn_if_out_of_range(volumes.values.item(1), reference_logarithm)
    return _compare_volumes(variant, volumes, volumes)
