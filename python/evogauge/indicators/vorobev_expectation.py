"""The Vorob'ev expectation: the mean of an algorithm's fronts, as random sets."""

import bisect
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
lazy from numpy.typing import ArrayLike

from evogauge import _core
from evogauge._base.arrays import FloatArray, Maximize, as_point, as_signs, negate_maximized
from evogauge._base.objective_order import check_objective_order
from evogauge._base.options import make_execution_options
from evogauge._base.text import format_count
from evogauge.indicators.attainment import as_runs, compute_surfaces
from evogauge.indicators.hypervolume import hypervolume

# Mathematically equal volumes may differ by this fraction after rounding.
_RELATIVE_TOLERANCE = 1e-12


class Vorobev(NamedTuple):
    """The result of `vorobev`.

    Attributes
    ----------
    expectation : ndarray, shape (k, objectives)
        The corners of the attainment surface that represents the mean front.
    threshold : float
        The fraction of the runs that attain it, from 0 to 1.
    deviation : float
        The mean volume of the symmetric difference between a run and the expectation.
    mean_hypervolume : float
        The mean hypervolume of the runs.

    Examples
    --------
    >>> eg.vorobev([[[1, 1]], [[2, 2]], [[3, 3]], [[4, 4]]], ref=5).expectation
    array([[2., 2.]])
    """

    expectation: FloatArray
    threshold: float
    deviation: float
    mean_hypervolume: float

    def __repr__(self) -> str:
        return (
            f"Vorobev({format_count(len(self.expectation), 'point')}, "
            f"threshold={self.threshold:.4g}, deviation={self.deviation:.6g}, "
            f"mean_hypervolume={self.mean_hypervolume:.6g})"
        )


def vorobev(sets: Iterable[ArrayLike], ref: ArrayLike, *, maximize: Maximize = False) -> Vorobev:
    """Compute the Vorob'ev expectation and deviation: the mean and dispersion of some fronts.

    Parameters
    ----------
    sets : sequence of array_like
        One set of points per run, in at most three objectives.
    ref : array_like or float
        The reference point. A scalar applies to every objective.
    maximize : bool or sequence of bool, default False
        Whether higher values are better: one bool, or one per objective.

    Returns
    -------
    Vorobev
        The expectation, its threshold, the deviation and the mean hypervolume.

    Raises
    ------
    ValueError
        If the hypervolume of the pooled runs is 0 or infinite, or as for `attainment_surface`.

    Notes
    -----
    The expectation is the attainment surface of the highest level whose hypervolume is at least the
    runs' mean [1]_. Bisection finds it with O(log N) surfaces, for N runs.

    References
    ----------
    .. [1] M. Binois, D. Ginsbourger and O. Roustant, "Quantifying uncertainty on Pareto fronts with
       Gaussian process conditional simulations", European Journal of Operational Research 243(2),
       2015.

    Examples
    --------
    >>> eg.vorobev([[[1, 1]], [[2, 2]], [[3, 3]], [[4, 4]]], ref=5)
    Vorobev(1 point, threshold=0.5, deviation=5, mean_hypervolume=7.5)
    """
    runs = as_runs(sets, "sets", check_objective_order({"ref": ref, "maximize": maximize}))
    objective_count = runs[0].shape[1]
    signs = as_signs(maximize, objective_count)
    minimized_ref = negate_maximized(as_point(ref, objective_count), signs)
    runs = [negate_maximized(run, signs) for run in runs]

    def compute_surface(level: int) -> FloatArray:
        return compute_surfaces(runs, [level], make_execution_options("vorobev", progress=False))[0]

    def compute_volume(points: FloatArray) -> float:
        # A poor run or a high level may be entirely beyond `ref`, which must not warn.
        if _core.support.find_first_row_below(points, minimized_ref) < 0:
            return 0.0
        return hypervolume(points, minimized_ref)

    if (pooled_volume := compute_volume(compute_surface(1))) in (0, math.inf):
        raise ValueError(
            f"the runs together have a hypervolume of {pooled_volume:g}, "
            "so no surface represents their mean; check ref and maximize"
        )
    mean_volume = math.fsum(compute_volume(run) / len(runs) for run in runs)
    level = 1 + bisect.bisect(
        range(2, len(runs) + 1),
        False,
        key=lambda k: compute_volume(compute_surface(k)) < mean_volume * (1 - _RELATIVE_TOLERANCE),
    )
    expectation = compute_surface(level)
    mean_union_volume = math.fsum(
        compute_volume(np.concatenate([expectation, run])) / len(runs) for run in runs
    )
    deviation = (mean_union_volume - compute_volume(expectation)) + (
        mean_union_volume - mean_volume
    )
    if deviation < _RELATIVE_TOLERANCE * mean_volume:
        deviation = 0.0
    return Vorobev(negate_maximized(expectation, signs), level / len(runs), deviation, mean_volume)
