"""Hypervolume subset selection."""

from numbers import Integral
from typing import Literal

import numpy as np
lazy from numpy.typing import ArrayLike

from evogauge import _core
from evogauge._base.arrays import IndexArray, Maximize
from evogauge._base.options import Progress, make_execution_options
from evogauge._base.validation import validate_choice
from evogauge.indicators.hypervolume.inputs import (
    as_front,
    check_finite_volume,
    warn_if_all_outside,
)

_METHODS = ("auto", "exact", "inclusion", "removal")


def select_subset(
    points: ArrayLike,
    ref: ArrayLike,
    size: int,
    *,
    method: Literal["auto", "exact", "inclusion", "removal"] = "auto",
    maximize: Maximize = False,
    threads: int | None = None,
    timeout: float | None = None,
    progress: Progress = None,
) -> IndexArray:
    """Select `size` rows that together have a large hypervolume.

    Parameters
    ----------
    points : array_like, shape (n, objectives)
        The set, one point per row.
    ref : array_like or float
        The reference point. A scalar applies to every objective.
    size : int
        The number of rows to select, at most n. If too few rows add volume, others fill it up.
    method : {"auto", "exact", "inclusion", "removal"}, default "auto"
        "exact" finds an optimal subset, in two objectives only. "inclusion" repeatedly adds the row
        with the largest improvement. "removal" repeatedly removes the `least_contributor`, which is
        faster if few rows are removed. "auto" is "exact" for two objectives, else "inclusion".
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
    ndarray of int, shape (size,)
        The row indices: in selection order for "inclusion", and otherwise ascending.

    Raises
    ------
    ValueError
        If `size` or `method` is invalid, or as for `hypervolume_contributions`.
    TimeoutError
        If `timeout` expires.

    Notes
    -----
    "exact" solves the dynamic program of [1]_ by Lagrangian relaxation, in about log2(n) linear
    passes. The greedy methods evaluate lazily [2]_. Inclusion keeps at least 1 - 1/e of the optimal
    hypervolume, and usually nearly all. Removal takes O(n log n) in two objectives.

    References
    ----------
    .. [1] K. Bringmann, T. Friedrich and P. Klitzke, "Two-dimensional subset selection for
       hypervolume and epsilon-indicator", GECCO 2014.
    .. [2] W. Chen, H. Ishibuchi and K. Shang, "Lazy greedy hypervolume subset selection from large
       candidate solution sets", IEEE CEC 2020.

    Examples
    --------
    >>> points = [[0, 3], [1.6, 1.6], [3, 0], [2, 2]]
    >>> eg.select_subset(points, ref=[5, 5], size=2)
    array([0, 2])
    >>> eg.select_subset(points, ref=[5, 5], size=2, method="inclusion")
    array([1, 0])
    """
    front, minimized_ref = as_front(points, ref, maximize)
    row_count, objective_count = front.shape
    if isinstance(size, bool) or not (isinstance(size, Integral) and 0 <= size <= row_count):
        raise ValueError(f"size must be an integer from 0 to the {row_count} points, not {size!r}")
    validate_choice(method, _METHODS, "method")
    if method == "exact" and objective_count != 2:
        raise ValueError(
            f"method 'exact' needs 2 objectives, but the points have {objective_count}"
        )
    check_finite_volume(front, minimized_ref)
    options = make_execution_options("select_subset", threads, timeout, progress)
    if method == "removal":
        removed_rows = _core.contributions.remove_greedily(
            front, minimized_ref, row_count - size, options
        )
        keep_mask = np.ones(row_count, bool)
        keep_mask[removed_rows] = False
        selected_rows = keep_mask.nonzero()[0]
    elif method == "inclusion" or objective_count != 2:
        selected_rows = _core.contributions.include_greedily(front, minimized_ref, size, options)
    else:
        selected_rows = _core.contributions.select_optimal_subset_2d(
            front, minimized_ref, size, options
        )
    if size:
        warn_if_all_outside([front], minimized_ref)
    return selected_rows
