"""The hypervolume that single points contribute to a set, or would add to it."""

import math

lazy from numpy.typing import ArrayLike

from evogauge import _core
from evogauge._base.arrays import FloatArray, Maximize, as_objective_values
from evogauge._base.objective_order import check_objective_order
from evogauge._base.options import Progress, make_execution_options
from evogauge.indicators.hypervolume.inputs import (
    SMALLEST_NORMAL,
    as_front,
    check_finite_volume,
    warn_if_all_outside,
    warn_if_boxes_out_of_range,
)
from evogauge.indicators.hypervolume.joint_improvement import compute_joint_improvements


def hypervolume_contributions(
    points: ArrayLike,
    ref: ArrayLike,
    *,
    maximize: Maximize = False,
    threads: int | None = None,
    timeout: float | None = None,
    progress: Progress = None,
) -> FloatArray:
    """Compute the hypervolume that the set would lose without each row.

    Duplicates, dominated points and points that are not strictly better than `ref` contribute 0.
    A dominated point still reduces the contribution of a point that dominates it; to ignore such
    points, filter by `is_nondominated` first.

    Parameters
    ----------
    points : array_like, shape (n, objectives)
        The set, one point per row.
    ref : array_like or float
        The reference point. A scalar applies to every objective.
    maximize : bool or sequence of bool, default False
        Whether higher values are better: one bool, or one per objective.
    threads : int, optional
        The maximum thread count; by default, the CPUs that this process may use.
    timeout : float, optional
        The time limit in seconds.
    progress : bool or callable, optional
        Whether to show a progress bar, or a function that receives the fraction done.

    Returns
    -------
    ndarray of float, shape (n,)
        The contributions, each with a relative error of at most 1e-9, however small it is.

    Raises
    ------
    ValueError
        If a value is NaN, the objective counts differ, or the hypervolume is infinite.
    TimeoutError
        If `timeout` expires.

    Notes
    -----
    The contribution of ``p`` is ``HV(points) - HV(points without p)``, but it is never computed as
    that difference. Two and three objectives take one sweep, in O(n log n) [1]_. Otherwise, k-d
    tree queries give each point's bounding box [2]_ and the points that overlap it, and an exact
    hypervolume of those follows. That time grows exponentially with the objective count.

    References
    ----------
    .. [1] M. T. M. Emmerich and C. M. Fonseca, "Computing hypervolume contributions in low
       dimensions: asymptotically optimal algorithm and complexity results", EMO 2011.
    .. [2] K. Bringmann and T. Friedrich, "Approximating the least hypervolume contributor: NP-hard
       in general, but fast in practice", EMO 2009.

    Examples
    --------
    >>> eg.hypervolume_contributions([[1, 3], [2, 2], [3, 0]], ref=[4, 4])
    array([1., 1., 2.])
    >>> eg.hypervolume_contributions([[1, 1], [2, 2]], ref=[4, 4])
    array([5., 0.])
    """
    front, minimized_ref = as_front(points, ref, maximize)
    check_finite_volume(front, minimized_ref)
    options = make_execution_options("hypervolume_contributions", threads, timeout, progress)
    volumes, max_volume = _core.contributions.compute_contributions(front, minimized_ref, options)
    if not SMALLEST_NORMAL <= max_volume < math.inf:
        warn_if_all_outside([front], minimized_ref)
        warn_if_boxes_out_of_range(front, minimized_ref)
    return volumes


def least_contributor(
    points: ArrayLike,
    ref: ArrayLike,
    *,
    maximize: Maximize = False,
    threads: int | None = None,
    timeout: float | None = None,
    progress: Progress = None,
) -> int:
    """Find the row with the smallest hypervolume contribution.

    To remove several rows, use `select_subset`: each removal changes the other contributions.

    Parameters
    ----------
    points : array_like, shape (n, objectives)
        The set, one point per row.
    ref : array_like or float
        The reference point. A scalar applies to every objective.
    maximize : bool or sequence of bool, default False
        Whether higher values are better: one bool, or one per objective.
    threads : int, optional
        The maximum thread count; by default, the CPUs that this process may use.
    timeout : float, optional
        The time limit in seconds.
    progress : bool or callable, optional
        Whether to show a progress bar, or a function that receives the fraction done.

    Returns
    -------
    int
        The row index. Contributions that agree to 12 digits are tied, and the first row is chosen.

    Raises
    ------
    ValueError
        If `points` is empty, or as for `hypervolume_contributions`.
    TimeoutError
        If `timeout` expires.

    Notes
    -----
    The result is exact. Two and three objectives take O(n log n). With more, a contribution is
    computed only while its lower bound is below the minimum so far.

    Examples
    --------
    >>> eg.least_contributor([[0, 3], [2, 2], [3, 0]], ref=[4, 4])
    1
    """
    front, minimized_ref = as_front(points, ref, maximize)
    if len(front) == 0:
        raise ValueError("points is empty, so it has no least contributor")
    check_finite_volume(front, minimized_ref)
    options = make_execution_options("least_contributor", threads, timeout, progress)
    row: int = _core.contributions.remove_greedily(front, minimized_ref, 1, options).item()
    if row == 0:
        warn_if_all_outside([front], minimized_ref)
    return row


def hypervolume_improvement(
    candidates: ArrayLike,
    points: ArrayLike,
    ref: ArrayLike,
    *,
    maximize: Maximize = False,
    threads: int | None = None,
    timeout: float | None = None,
    progress: Progress = None,
) -> FloatArray:
    """Compute the hypervolume that each candidate, or each set of candidates, would add to a set.

    Parameters
    ----------
    candidates : array_like, shape (m, objectives) or (..., q, objectives)
        The points to evaluate, one per row. With more than two axes, sets of q points to evaluate
        jointly, such as posterior samples of a batch.
    points : array_like, shape (n, objectives)
        The set, one point per row.
    ref : array_like or float
        The reference point. A scalar applies to every objective.
    maximize : bool or sequence of bool, default False
        Whether higher values are better: one bool, or one per objective.
    threads : int, optional
        The maximum thread count; by default, the CPUs that this process may use.
    timeout : float, optional
        The time limit in seconds.
    progress : bool or callable, optional
        Whether to show a progress bar, or a function that receives the fraction done.

    Returns
    -------
    ndarray of float, shape (m,) or (...)
        The improvements, each with a relative error of at most 1e-9.

    Raises
    ------
    ValueError
        If a value is NaN, the objective counts differ, or the hypervolume is infinite.
    TimeoutError
        If `timeout` expires.

    Notes
    -----
    The improvement of ``c`` is ``HV(points with c) - HV(points)``, but it is never computed as that
    difference. Two objectives use a segment tree of areas, in O((n + m) log n). More use the
    bounding boxes of `hypervolume_contributions` or, if many candidates each overlap many points,
    the intersections with the boxes of `nondominated_boxes`. The last bits of a result can
    therefore depend on the other candidates. A set's improvement is the sum of what each member
    adds to the points and to the members before it.

    Examples
    --------
    >>> eg.hypervolume_improvement([[2, 2], [0, 0], [3, 3]], [[1, 3], [3, 1]], ref=[4, 4])
    array([ 1., 11.,  0.])
    >>> eg.hypervolume_improvement([[[2, 2], [2, 1]]], [[1, 3], [3, 1]], ref=[4, 4])
    array([2.])
    """
    values = as_objective_values(points, "points")
    candidate_values = as_objective_values(candidates, "candidates")
    if values is not points or candidate_values is not candidates:
        check_objective_order(
            {"candidates": candidates, "points": points, "ref": ref, "maximize": maximize}
        )
    options = make_execution_options("hypervolume_improvement", threads, timeout, progress)
    if candidate_values.ndim > 2:
        return compute_joint_improvements(candidate_values, values, ref, maximize, options)
    objective_count = values.shape[1] if values.ndim == 2 else None
    rows, minimized_ref = as_front(candidate_values, ref, maximize, "candidates", objective_count)
    front, _ = as_front(values, ref, maximize, "points", len(minimized_ref))
    check_finite_volume(rows, minimized_ref, "candidates")
    check_finite_volume(front, minimized_ref)
    volumes, max_volume = _core.contributions.compute_improvements(
        rows, front, minimized_ref, options
    )
    if not SMALLEST_NORMAL <= max_volume < math.inf:
        warn_if_all_outside([front, rows], minimized_ref)
        warn_if_boxes_out_of_range(rows, minimized_ref)
    return volumes
