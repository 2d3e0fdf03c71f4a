"""Selects the omnibus test of `compare`, so that it keeps its level on small and tied tables."""

import math
from dataclasses import replace

import numpy as np
lazy from scipy import special

from evogauge._base.arrays import FloatArray
from evogauge.stats.null_distributions import sample_friedman_null
from evogauge.stats.omnibus import friedman, iman_davenport
from evogauge.stats.omnibus_result import Omnibus
from evogauge.stats.results import Results

# By number of algorithms, the maximum number of problems that are not fully tied.
_MAX_EXACT_PROBLEMS = {2: math.inf, 3: 50, 4: 20, 5: 8, 6: 5, 7: 3, 8: 2}
# The approximations need many problems that contribute evenly to each rank sum. This bound on
# the fourth moments corresponds to 12 problems without ties.
_MAX_FOURTH_MOMENT_RATIO = 0.15
_MIN_APPROXIMATED_PROBLEMS = 12
# Below this fraction of the variance of untied ranks, a small table's statistic is too discrete.
_MIN_VARIANCE_FRACTION, _MAX_DISCRETE_CELLS = 0.8, 1000
_DEFAULT_PERMUTATIONS, _MIN_PERMUTATIONS, _MAX_PERMUTATIONS = 10**4, 10**3, 10**6
_MAX_PERMUTED_CELLS = 10**8


def _can_approximate(centred_ranks: FloatArray) -> bool:
    n, k = centred_ranks.shape
    squares = centred_ranks**2
    is_discrete = squares.mean() < _MIN_VARIANCE_FRACTION * (k * k - 1) / 12
    return bool(
        n >= _MIN_APPROXIMATED_PROBLEMS
        and k * (squares**2).sum() <= _MAX_FOURTH_MOMENT_RATIO * squares.sum() ** 2
        and not (is_discrete and n * k <= _MAX_DISCRETE_CELLS)
    )


def _compute_permutation_pvalue(centred_ranks: FloatArray, alpha: float) -> float:
    rows = (2 * centred_ranks).astype(np.int64)
    count = min(_DEFAULT_PERMUTATIONS, max(_MAX_PERMUTED_CELLS // rows.size, _MIN_PERMUTATIONS))
    count = min(max(count, math.ceil(10 / alpha)), _MAX_PERMUTATIONS)
    # Sorted, so that the order of rows and columns does not affect the sample.
    patterns = tuple(sorted(map(tuple, np.sort(rows).tolist())))
    null = sample_friedman_null(patterns, count - 1)
    fraction = float(null.get_pvalue((rows.sum(axis=0) ** 2).sum()))
    # The observed table counts as one of the permutations, which makes the p-value valid.
    return (round(fraction * (count - 1)) + 1) / count


def compute_default_omnibus(results: Results, alpha: float) -> Omnibus:
    """Return Friedman's test, with an exact, permutation or approximate p-value."""
    n, k = results.counts.shape
    centred_ranks = results.ranks - (k + 1) / 2
    centred_ranks = centred_ranks[centred_ranks.any(axis=1)]
    if len(centred_ranks) <= _MAX_EXACT_PROBLEMS.get(k, 1):
        return friedman(results, exact=True)
    if not _can_approximate(centred_ranks):
        pvalue = _compute_permutation_pvalue(centred_ranks, alpha)
        return replace(friedman(results), pvalue=pvalue, method="permutation")
    # Fully tied problems would add degrees of freedom to F; chi-squared does not depend on them.
    return iman_davenport(results) if len(centred_ranks) == n else friedman(results)


def compute_heteroscedastic_pvalue(results: Results) -> float:
    """Return the p-value of equal mean ranks, allowing the ranks to have unequal variances.

    This is the repeated-measures F test of the ranks, with Huynh and Feldt's degrees of freedom.
    """
    n, k = results.counts.shape
    mean_ranks = results.ranks.mean(axis=0)
    residuals = results.ranks - mean_ranks
    scatter_matrix = residuals.T @ residuals
    if not scatter_matrix.any():
        return 0.0
    statistic = n * (n - 1) * ((mean_ranks - (k + 1) / 2) ** 2).sum() / scatter_matrix.trace()
    box_df = scatter_matrix.trace() ** 2 / (scatter_matrix**2).sum()
    df = np.clip((n * box_df - 2) / max(n - 1 - box_df, 1e-9), 1, k - 1)
    return float(special.fdtrc(df, df * (n - 1), statistic))
