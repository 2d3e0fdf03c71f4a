"""Sparsity and expected utility, which multi-objective reinforcement learning reports."""

import math

import numpy as np
lazy from numpy.typing import ArrayLike

from evogauge import _core
from evogauge._base.arrays import (
    FLOAT_MAX,
    Maximize,
    ValueRange,
    as_points,
    as_signs,
    negate_maximized,
)
from evogauge._base.objective_order import check_objective_order
from evogauge._base.options import make_execution_options
from evogauge.indicators.epsilon_r2 import r2_weights

_WEIGHT_RANGE: ValueRange = (0.0, FLOAT_MAX, "weights must be finite and not negative")


def compute_sparsity(points: ArrayLike) -> float:
    r"""Compute the mean squared gap between neighbouring values, summed over the objectives.

    Parameters
    ----------
    points : array_like of shape (n, objectives)
        The front. Dominated and repeated points are not removed.

    Returns
    -------
    float
        Lower is denser. NaN for fewer than two points, or with an infinite value.

    Raises
    ------
    ValueError
        If `points` is not a 2-D array of numbers, or contains NaN.

    Notes
    -----
    With :math:`f_{k,1} \le \dots \le f_{k,n}` the sorted values of objective :math:`k`, the
    sparsity is :math:`\sum_k \sum_i (f_{k,i+1} - f_{k,i})^2 / (n - 1)`. It does not depend on the
    directions, and is not Pareto-compliant. The cost is O(M n log n) for M objectives.
    morl-baselines returns 0, the best value, for a single point.

    References
    ----------
    Xu, Tian, Ma, Rus, Sueda and Matusik (2020). Prediction-guided multi-objective reinforcement
    learning for continuous robot control. ICML.

    Examples
    --------
    >>> eg.compute_sparsity([[1, 3], [2, 2], [4, 1]])
    3.5
    """
    values = as_points(points)
    if len(values) < 2 or _core.support.find_first_outside(values, -FLOAT_MAX, FLOAT_MAX) >= 0:
        return math.nan
    options = make_execution_options("compute_sparsity", progress=False)
    return _core.distance.compute_sparsity(values, options)


def compute_expected_utility(
    points: ArrayLike, weights: ArrayLike | None = None, *, maximize: Maximize = False
) -> float:
    r"""Compute the linear utility of the best point, averaged over weight vectors.

    Parameters
    ----------
    points : array_like of shape (n, objectives)
        The front. A point with an infinitely bad value is never the best.
    weights : array_like of shape (m, objectives), optional
        Non-negative weight vectors, used as given. By default `r2_weights`, a simplex lattice.
    maximize : bool or sequence of bool, default False
        Which objectives are maximised. Pass True for the returns of reinforcement learning.

    Returns
    -------
    float
        Higher is better. Minus infinity without points.

    Raises
    ------
    ValueError
        If a value is NaN or infinitely good, or `weights` is empty, negative or of another width.

    Notes
    -----
    The value is :math:`\frac{1}{m} \sum_w \max_a \sum_k w_k s_k a_k`, where :math:`s_k` is 1 for a
    maximised objective and -1 for a minimised one. It is weakly Pareto-compliant, and depends only
    on the convex hull of the front. Each weight vector is a query to a k-d tree, so the cost is at
    worst O(M n m) for M objectives.

    References
    ----------
    Zintgraf, Kanters, Roijers, Oliehoek and Beau (2015). Quality assessment of MORL algorithms: a
    utility-based approach. Benelearn.

    Examples
    --------
    >>> weights = [[1, 0], [0.5, 0.5], [0, 1], [0.25, 0.75]]
    >>> eg.compute_expected_utility([[1, 3], [2, 2], [4, 1]], weights, maximize=True)
    3.0
    """
    check_objective_order({"points": points, "weights": weights, "maximize": maximize})
    values = as_points(points)
    if len(values) == 0:
        return -math.inf
    objective_count = values.shape[1]
    if weights is None:
        weights = r2_weights(objective_count)
    vectors = as_points(weights, "weights", objective_count, _WEIGHT_RANGE)
    if len(vectors) == 0:
        raise ValueError("weights is empty")
    losses = negate_maximized(values, as_signs(maximize, objective_count))
    if _core.support.find_first_outside(losses, -FLOAT_MAX, FLOAT_MAX) >= 0:
        if losses.min() == -math.inf:
            row, column = np.argwhere(losses == -math.inf)[0]
            raise ValueError(
                f"points row {row} is infinitely good in column {column}; check maximize"
            )
        losses = losses[np.isfinite(losses).all(axis=1)]
    options = make_execution_options("compute_expected_utility", progress=False)
    return 0.0 - float(_core.distance.compute_linear_losses(losses, vectors, options).mean())
