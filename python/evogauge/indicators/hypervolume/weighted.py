"""The integral of a weight function over the dominated region."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, cast

import numpy as np
lazy from numpy.typing import ArrayLike

from evogauge import _core
from evogauge._base.arrays import FloatArray, Maximize, as_floats, as_signs, negate_maximized
from evogauge._base.options import Progress, make_execution_options
from evogauge.indicators.hypervolume.exact import compute_volumes
from evogauge.indicators.hypervolume.inputs import as_front, warn_if_all_outside


class Distribution(Protocol):
    """A distribution of one variable, such as a frozen one of ``scipy.stats``."""

    def cdf(self, values: FloatArray, /) -> ArrayLike: ...


type Marginal = Distribution | Callable[[FloatArray], ArrayLike]
type _Term = tuple[float, FloatArray, FloatArray]
"""A factor, and the minimized points and reference point of a hypervolume."""

# A distribution function may decrease by this fraction of its magnitude through rounding.
_MONOTONICITY_TOLERANCE = 1e-12


def _is_marginal(value: object) -> bool:
    return callable(value) or hasattr(value, "cdf")


def _as_weighted_boxes(weight: object, objective_count: int) -> FloatArray:
    rows, width = as_floats(weight, "weight"), 2 * objective_count + 1
    if rows.shape == (0,):
        return np.empty((0, width))
    if rows.ndim != 2 or rows.shape[1] != width:
        raise ValueError(
            f"weight has shape {rows.shape}, but must have rows of {width} values (lower corner, "
            f"upper corner, weight), or be {objective_count} distributions"
        )
    lower, upper, factors = rows[:, :objective_count], rows[:, objective_count:-1], rows[:, -1]
    for is_invalid, reason in (
        (np.isnan(rows).any(axis=1), "has NaN"),
        ((lower > upper).any(axis=1), "has a lower corner above its upper corner"),
        ((factors < 0) | np.isinf(factors), "has a negative or infinite weight"),
    ):
        if is_invalid.any():
            raise ValueError(f"weight row {is_invalid.argmax()} {reason}")
    return rows


def _clip_to_boxes(
    front: FloatArray, ref: FloatArray, signs: FloatArray | None, rows: FloatArray
) -> Iterator[_Term]:
    for row in rows[rows[:, -1] > 0]:
        corners = negate_maximized(row[:-1].reshape(2, -1), signs)
        clipped_ref = np.minimum(corners.max(axis=0), ref)
        yield float(row[-1]), np.maximum(front, corners.min(axis=0)), clipped_ref


def _transform_objective(
    values: FloatArray, marginal: Marginal, name: str, sign: float
) -> FloatArray:
    """Map one minimized objective through the integral of its weight."""
    function = getattr(marginal, "cdf", marginal)
    if not callable(function):
        raise ValueError(f"{name} must be a distribution or a function, not {marginal!r}")
    # As np.unique, whose sort cannot be interrupted. In one objective, layers are dense ranks.
    signed_values = sign * values
    options = make_execution_options("compute_weighted_hypervolume", progress=False)
    inverse = _core.dominance.compute_ranks(signed_values[:, np.newaxis], options)
    unique_values = np.empty(inverse.max() + 1)
    unique_values[inverse] = signed_values
    integrals = as_floats(function(unique_values.copy()), f"the result of {name}")
    if integrals.shape != unique_values.shape:
        raise ValueError(
            f"{name} returned shape {integrals.shape} for values of shape {unique_values.shape}"
        )
    if (is_invalid := ~np.isfinite(integrals)).any():
        index = is_invalid.argmax()
        raise ValueError(f"{name} returned {integrals[index]} at {unique_values[index]:g}")
    if (is_invalid := np.diff(integrals) < -_MONOTONICITY_TOLERANCE * abs(integrals[1:])).any():
        raise ValueError(
            f"{name} decreases after {unique_values[is_invalid.argmax()]:g}; pass the cumulative "
            "distribution function, not the density"
        )
    if integrals[0] > 0.5 and hasattr(marginal, "sf"):
        # In the upper tail, differences of the distribution function would cancel.
        integrals = -as_floats(marginal.sf(unique_values), f"the result of {name}")
    return sign * integrals[inverse]


def _transform_front(
    front: FloatArray, ref: FloatArray, signs: FloatArray | None, marginals: Sequence[Marginal]
) -> _Term:
    if len(marginals) != len(ref):
        raise ValueError(
            f"weight has {len(marginals)} distributions, but the points have {len(ref)} objectives"
        )
    rows = np.vstack([front.compress(_core.support.mark_rows_below(front, ref), axis=0), ref])
    for column, marginal in enumerate(marginals):
        sign = 1.0 if signs is None else signs[column]
        rows[:, column] = _transform_objective(rows[:, column], marginal, f"weight[{column}]", sign)
    return 1.0, rows[:-1], rows[-1]


def compute_weighted_hypervolume(
    points: ArrayLike,
    ref: ArrayLike,
    weight: ArrayLike | Marginal | Sequence[Marginal],
    *,
    maximize: Maximize = False,
    threads: int | None = None,
    timeout: float | None = None,
    progress: Progress = None,
) -> float:
    """Compute the exact integral of a weight function over the region that a set dominates.

    Parameters
    ----------
    points : array_like, shape (n, objectives)
        The set, one point per row.
    ref : array_like or float
        The reference point. A scalar applies to every objective.
    weight : array_like of shape (boxes, 2 * objectives + 1), or sequence of distributions
        Either weighted boxes: each row has a lower corner, an upper corner and a non-negative
        weight. Weights add up where boxes overlap, and are 0 outside all boxes. Or a product
        weight: one factor per objective, or one for all, each an object with a ``cdf`` method or a
        non-decreasing function of an array that is the integral of that factor. Both forms are in
        the units and signs of `points`.
    maximize : bool or sequence of bool, default False
        Whether higher values are better: one bool, or one per objective.
    threads : int, optional
        The maximum thread count; by default, the CPUs that this process may use.
    timeout : float, optional
        The time limit in seconds.
    progress : bool or callable, optional
        Whether to show a progress bar, or a function that receives the fraction done of each box.

    Returns
    -------
    float
        The weighted hypervolume.

    Raises
    ------
    ValueError
        If a value is NaN, the shapes do not match, a box is inverted, or a weight is negative.
    TimeoutError
        If `timeout` expires.

    Notes
    -----
    This is the indicator of [1]_. Each box takes one exact hypervolume, of the points clipped to
    it. A product weight takes one, of the points and `ref` mapped through the integrals.

    For `assess`, pass ``define_indicator("weighted_hypervolume", weight=weight)``.

    References
    ----------
    .. [1] E. Zitzler, D. Brockhoff and L. Thiele, "The hypervolume indicator revisited: on the
       design of Pareto-compliant indicators via weighted integration", EMO 2007.

    Examples
    --------
    >>> front = [[1, 3], [2, 2], [3, 1]]
    >>> eg.compute_weighted_hypervolume(front, 4, [[0, 0, 2.5, 4, 2], [2.5, 0, 4, 2.5, 1]])
    5.75
    >>> from scipy.stats import norm
    >>> round(eg.compute_weighted_hypervolume(front, 4, [norm(2, 1), norm(2, 1)]), 4)
    0.3205
    """
    front, minimized_ref = as_front(points, ref, maximize)
    objective_count = len(minimized_ref)
    signs = as_signs(maximize, objective_count)
    options = make_execution_options("compute_weighted_hypervolume", threads, timeout, progress)
    items = [weight] * objective_count if _is_marginal(weight) else weight
    if isinstance(items, Sequence) and any(map(_is_marginal, items)):
        marginals = cast("Sequence[Marginal]", items)
        terms = iter([_transform_front(front, minimized_ref, signs, marginals)])
    else:
        rows = _as_weighted_boxes(weight, objective_count)
        terms = _clip_to_boxes(front, minimized_ref, signs, rows)
    volumes = []
    for factor, term_front, term_ref in terms:
        # The bounds in the error of one hypervolume would not be bounds of the weighted sum.
        with contextlib.suppress(TimeoutError):
            if time.monotonic() < options.deadline:
                volumes.append(factor * compute_volumes([term_front], term_ref, options).values[0])
                continue
        raise TimeoutError(f"compute_weighted_hypervolume exceeded its timeout of {timeout} s")
    total = math.fsum(volumes)
    if total == 0:
        warn_if_all_outside([front], minimized_ref)
    return total
