"""Validation of points and reference points, and warnings, for the hypervolume family."""

import math
import warnings
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
lazy from numpy.typing import ArrayLike

from evogauge import _core
from evogauge._base.arrays import (
    FLOAT_MAX,
    BoolArray,
    FloatArray,
    Maximize,
    as_floats,
    as_objective_values,
    as_point,
    as_points,
    as_sets,
    as_signs,
    negate_maximized,
)
from evogauge._base.objective_order import check_objective_order

SMALLEST_NORMAL = 2.0**-1022


class Volumes(NamedTuple):
    """One volume per set. The logarithms are valid even where `values` overflow or underflow."""

    values: FloatArray
    logs: FloatArray


def convert_volume(significand: float, exponent: int | None) -> tuple[float, float]:
    """Return ``significand * 2**exponent`` and its logarithm. An `exponent` of None is infinite."""
    if exponent is None:
        return math.inf, math.inf
    if significand <= 0:
        return 0.0, -math.inf
    fraction, bit_count = math.frexp(significand)
    exponent += bit_count
    value = math.ldexp(fraction, exponent) if exponent <= 1024 else math.inf
    return value, math.log(2 * fraction) + (exponent - 1) * math.log(2)


def _infer_objective_count(ref: ArrayLike, maximize: Maximize) -> int:
    """Return the number of objectives where the points, ``[]``, do not determine it."""
    return max(as_floats(ref, "ref").size, np.size(maximize), 1)


def as_front(
    points: ArrayLike,
    ref: ArrayLike,
    maximize: Maximize,
    name: str = "points",
    objectives: int | None = None,
) -> tuple[FloatArray, FloatArray]:
    """Return the validated points and reference point, with every objective minimized."""
    front = as_objective_values(points, name)
    if front is not points or maximize is not False:
        check_objective_order({name: points, "ref": ref, "maximize": maximize})
    if objectives is None and front.ndim != 2:
        objectives = _infer_objective_count(ref, maximize)
    front = as_points(front, name, objectives)
    reference_point = as_point(ref, front.shape[1])
    if maximize is False:
        return front, reference_point
    signs = as_signs(maximize, len(reference_point))
    return negate_maximized(front, signs), negate_maximized(reference_point, signs)


def as_fronts(
    sets: Iterable[ArrayLike], ref: ArrayLike, maximize: Maximize
) -> tuple[list[FloatArray], FloatArray]:
    """Like `as_front`, for several sets with the same objectives."""
    fronts = as_sets(sets, seen=check_objective_order({"ref": ref, "maximize": maximize}))
    if not any(map(len, fronts)):
        objectives = _infer_objective_count(ref, maximize)
        fronts = [np.empty((0, objectives)) for _ in fronts]
    else:
        objectives = fronts[0].shape[1]
    signs = as_signs(maximize, objectives)
    reference_point = negate_maximized(as_point(ref, objectives), signs)
    return [negate_maximized(front, signs) for front in fronts], reference_point


def is_inside(points: ArrayLike, ref: ArrayLike, *, maximize: Maximize = False) -> BoolArray:
    """Test which points are strictly better than `ref` in every objective.

    Parameters
    ----------
    points : array_like of shape (n, d)
        One row per point.
    ref : array_like of shape (d,) or float
        The reference point, in the units and signs of `points`.
    maximize : bool or sequence of bool, default False
        Whether higher values are better, for all objectives or for each.

    Returns
    -------
    numpy.ndarray of bool, of shape (n,)
        True for each point that has a positive hypervolume.

    Raises
    ------
    ValueError
        If `points` or `ref` has NaN or the wrong shape.

    Notes
    -----
    It takes :math:`O(n d)` time.

    Examples
    --------
    >>> eg.is_inside([[1, 3], [5, 0], [4, 0]], ref=[4, 4])
    array([ True, False, False])
    """
    front, reference_point = as_front(points, ref, maximize)
    return _core.support.mark_rows_below(front, reference_point)


def warn_if_all_outside(fronts: list[FloatArray], reference_point: FloatArray) -> None:
    """Warn the caller's caller that a volume of 0 may come from a wrong `ref` or direction."""
    for front in fronts:
        if len(front) and _core.support.find_first_row_below(front, reference_point) >= 0:
            return
    if not any(map(len, fronts)):
        return
    counts = (np.concatenate(fronts) < reference_point).sum(axis=0)
    columns = ", ".join(map(str, np.flatnonzero(counts == counts.min())))
    description = "the fewest are" if counts.min() else "none is"
    warnings.warn(
        f"no point is better than ref in every objective ({description} in column {columns}), "
        "so the hypervolume is 0: check ref and maximize",
        RuntimeWarning,
        stacklevel=3,
    )


def warn_if_out_of_range(
    value: float, logarithm: float, hint: str = "use log_hypervolume", stacklevel: int = 3
) -> None:
    """Warn the caller's caller if `value` has overflowed or underflowed."""
    if math.isfinite(logarithm) and not SMALLEST_NORMAL <= value < math.inf:
        warnings.warn(
            f"the hypervolume, about 1e{logarithm / math.log(10):+.0f}, is beyond the range of a "
            f"float: {hint}, or normalize the points",
            RuntimeWarning,
            stacklevel=stacklevel,
        )


def find_infinite_cause(
    front: FloatArray, reference_point: FloatArray, name: str = "points"
) -> str:
    """Return the cause of an infinite hypervolume, or "" if it is finite."""
    if (
        _core.support.find_first_outside(front, -FLOAT_MAX, math.inf) < 0
        and _core.support.find_first_outside(reference_point, -math.inf, FLOAT_MAX) < 0
    ):
        return ""
    inside_mask = _core.support.mark_rows_below(front, reference_point)
    if inside_mask.any() and np.isinf(reference_point).any():
        return f"ref is infinite at position {np.isinf(reference_point).argmax()}"
    rows, columns = np.nonzero(np.isinf(front) & inside_mask[:, None])
    return f"{name} row {rows[0]} is infinitely good in column {columns[0]}" if len(rows) else ""


def check_finite_volume(
    front: FloatArray, reference_point: FloatArray, name: str = "points"
) -> None:
    """Raise `ValueError` if the hypervolume is infinite, since differences are then undefined."""
    if cause := find_infinite_cause(front, reference_point, name):
        raise ValueError(f"{cause}, so the hypervolume is infinite")


def warn_if_boxes_out_of_range(front: FloatArray, reference_point: FloatArray) -> None:
    """Warn the caller's caller if the greatest volume of one point overflows or underflows."""
    row = _core.support.find_first_row_below(front, reference_point)
    # In the usual case, no box can overflow and the first one does not underflow.
    limit = FLOAT_MAX ** (1 / len(reference_point)) / 4
    if row < 0 or (
        _core.support.find_first_outside(front, -limit, math.inf) < 0
        and _core.support.find_first_outside(reference_point, -math.inf, limit) < 0
        and math.prod((reference_point - front[row]).tolist()) >= SMALLEST_NORMAL
    ):
        return
    inside_mask = _core.support.mark_rows_below(front, reference_point)
    half_lengths = reference_point / 2 - front[inside_mask] / 2
    with np.errstate(all="ignore"):
        logarithm = (np.log(half_lengths) + math.log(2)).sum(axis=1).max(initial=-math.inf)
        value = np.exp(logarithm)
    warn_if_out_of_range(value, logarithm, "change the units", stacklevel=4)
