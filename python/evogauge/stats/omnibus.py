"""Omnibus tests: whether any of several algorithms differ over several problems."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evogauge._base.arrays import FloatArray
from evogauge._base.labels import Labels
from evogauge._base.validation import validate_bool
from evogauge.stats.distributions import clip_pvalues, compute_upper_tail
from evogauge.stats.null_distributions import compute_friedman_null
from evogauge.stats.omnibus_result import Omnibus
from evogauge.stats.paired_tests import compute_sign_pvalues
from evogauge.stats.rank_schemes import (
    MeanRanks,
    as_testable_results,
    compute_aligned_ranks,
    compute_quade_weights,
)
from evogauge.stats.results import Results, ResultsLike

# By number of algorithms, the maximum number of problems that are not fully tied.
_MAX_EXACT_PROBLEMS = {3: 200, 4: 30, 5: 10, 6: 5, 7: 3, 8: 2, 9: 2}

_ALL_TIED_NOTE = "All algorithms tie on every problem."
_UNANIMOUS_NOTE = (
    "Every problem ranks the algorithms alike, so F is infinite and the p-value is exact."
)


class _SumsOfSquares(NamedTuple):
    """The analysis of variance of the ranks, with problems as blocks.

    `total` is the sum of squares within problems, and includes `between`. `centred` holds the ranks
    less each problem's mean, or None for `MeanRanks`.
    """

    algorithms: Labels
    mean_ranks: FloatArray
    problem_count: int
    between: float
    total: float
    tie_correction: bool
    centred: FloatArray | None


def _compute_sums_of_squares(
    results: Results, ranks: FloatArray, tie_correction: bool, tie_reduction: float, weight: float
) -> _SumsOfSquares:
    centred_ranks = ranks - ranks.mean(axis=1, keepdims=True)
    is_corrected = validate_bool(tie_correction, "tie_correction")
    between_sum_of_squares = float((centred_ranks.sum(axis=0) ** 2).sum()) / len(ranks)
    total = _sum_squares(centred_ranks) + (0.0 if is_corrected else tie_reduction)
    mean_ranks = ranks.sum(axis=0) / weight
    return _SumsOfSquares(
        results.algorithms,
        mean_ranks,
        len(ranks),
        between_sum_of_squares,
        total,
        is_corrected,
        centred_ranks,
    )


def _sum_squares(values: FloatArray) -> float:
    return float(np.einsum("ij,ij->", values, values))


def _sum_squared_ranks(count: int) -> float:
    """Return the sum of the squares of 1 to `count`."""
    return count * (count + 1) * (2 * count + 1) / 6


def _compute_friedman_sums(
    table: ResultsLike | MeanRanks, maximize: bool | None, tie_correction: bool
) -> _SumsOfSquares:
    if isinstance(table, MeanRanks):
        n, k = table.problems, len(table.algorithms)
        between_sum_of_squares, total = (
            ((table.sums - table.sums.mean()) ** 2).sum() / n,
            n * (k**3 - k) / 12,
        )
        return _SumsOfSquares(
            table.algorithms, table.sums / n, n, float(between_sum_of_squares), total, False, None
        )
    results = as_testable_results(table, maximize)
    ranks = results.ranks
    n, k = ranks.shape
    tie_reduction = n * _sum_squared_ranks(k) - _sum_squares(ranks)
    return _compute_sums_of_squares(results, ranks, tie_correction, tie_reduction, n)


def _apply_chi_squared_test(name: str, sums: _SumsOfSquares) -> Omnibus:
    df = (len(sums.algorithms) - 1,)
    statistic = sums.problem_count * df[0] * sums.between / sums.total if sums.total else 0.0
    return Omnibus(
        name,
        statistic,
        compute_upper_tail(statistic, df),
        sums.algorithms,
        sums.mean_ranks,
        df,
        "chi-squared",
        sums.tie_correction,
        _ALL_TIED_NOTE if sums.centred is not None and not sums.centred.any() else "",
    )


def _apply_f_test(name: str, sums: _SumsOfSquares) -> Omnibus:
    n, k = sums.problem_count, len(sums.algorithms)
    result = replace(_apply_chi_squared_test(name, sums), df=(k - 1, (k - 1) * (n - 1)), method="F")
    residual = sums.total - sums.between
    if sums.between and residual <= 1e-13 * sums.total:
        tie_sizes = np.unique(sums.mean_ranks, return_counts=True)[1]
        log_orders = math.lgamma(k + 1) - sum(math.lgamma(size + 1) for size in tie_sizes)
        pvalue = float(clip_pvalues(math.exp((1 - n) * log_orders)))
        return replace(
            result, statistic=math.inf, pvalue=pvalue, method="exact", note=_UNANIMOUS_NOTE
        )
    statistic = (n - 1) * sums.between / residual if sums.between else 0.0
    return replace(result, statistic=statistic, pvalue=compute_upper_tail(statistic, result.df))


def _apply_exact_test(sums: _SumsOfSquares) -> Omnibus:
    if sums.centred is None:
        raise ValueError("the exact test needs the table of results, not MeanRanks")
    rows = (2 * sums.centred[sums.centred.any(axis=1)]).astype(np.int64)
    n, k = rows.shape
    if k == 2:
        pvalue = float(compute_sign_pvalues(*(rows < 0).sum(axis=0)))
    elif n < 2:
        pvalue = 1.0
    elif n > _MAX_EXACT_PROBLEMS.get(k, 0):
        sizes = ", ".join(
            f"{max_problems} for {count}" for count, max_problems in _MAX_EXACT_PROBLEMS.items()
        )
        raise ValueError(
            f"{k} algorithms on {n} problems are too many for the exact Friedman test; "
            f"the maximum problem counts, by algorithm count, are {sizes}"
        )
    else:
        # Rows without ties go first, since they keep the sums on a coarser grid.
        patterns = sorted(map(tuple, np.sort(rows).tolist()), key=lambda row: (-len(set(row)), row))
        pvalue = float(
            compute_friedman_null(tuple(patterns)).get_pvalue(int((rows.sum(axis=0) ** 2).sum()))
        )
    return replace(_apply_chi_squared_test("Friedman", sums), pvalue=pvalue, method="exact")


def friedman(
    table: ResultsLike | MeanRanks,
    *,
    maximize: bool | None = None,
    tie_correction: bool = True,
    exact: bool = False,
) -> Omnibus:
    """Apply Friedman's test to the ranks of the algorithms on each problem.

    Parameters
    ----------
    table : Results, MeanRanks or array_like
        Problems by algorithms: `Results`, or any input of `Results`.
    maximize : bool, optional
        Whether higher is better. By default the direction of `table`, or else False.
    tie_correction : bool, default True
        Whether to correct the statistic for ties.
    exact : bool, default False
        Whether to compute the p-value from all permutations within problems, instead of from
        chi-squared. It is always exact for two algorithms, where it equals the sign test.

    Returns
    -------
    Omnibus
        The statistic, the p-value and the mean ranks.

    Raises
    ------
    ValueError
        If `table` has fewer than 2 algorithms or 2 problems, or is too large for `exact`.

    Notes
    -----
    For k algorithms on n problems the statistic is n (k - 1) W, where W is `kendall_w`.

    References
    ----------
    .. [1] M. Friedman, "The use of ranks to avoid the assumption of normality implicit in the
       analysis of variance", JASA 32, 1937.

    Examples
    --------
    >>> print(eg.stats.friedman([[1, 2, 3]] * 4, exact=True))
    Friedman statistic 8, p = 0.00463; exact, tie-corrected
    """
    sums = _compute_friedman_sums(table, maximize, tie_correction)
    if validate_bool(exact, "exact") or (len(sums.algorithms) == 2 and sums.centred is not None):
        return _apply_exact_test(sums)
    return _apply_chi_squared_test("Friedman", sums)


def iman_davenport(
    table: ResultsLike | MeanRanks, *, maximize: bool | None = None, tie_correction: bool = True
) -> Omnibus:
    """Apply Iman and Davenport's F approximation of Friedman's test.

    Parameters
    ----------
    table : Results, MeanRanks or array_like
        Problems by algorithms: `Results`, or any input of `Results`.
    maximize : bool, optional
        Whether higher is better. By default the direction of `table`, or else False.
    tie_correction : bool, default True
        Whether to correct the statistic for ties.

    Returns
    -------
    Omnibus
        The statistic, the p-value and the mean ranks.

    Raises
    ------
    ValueError
        If `table` has fewer than 2 algorithms or 2 problems.

    Notes
    -----
    The statistic is (n - 1) W / (1 - W), with k - 1 and (k - 1)(n - 1) degrees of freedom. This is
    the classical approximation for large tables with few ties. For other tables `compare` uses a
    permutation p-value.

    References
    ----------
    .. [1] R. L. Iman and J. M. Davenport, "Approximations of the critical region of the Friedman
       statistic", Communications in Statistics A9, 1980.

    Examples
    --------
    >>> print(eg.stats.iman_davenport([[1, 2, 3], [1, 3, 2], [1, 2, 3], [2, 1, 3]]))
    Iman-Davenport statistic 3.8571, p = 0.0837; F(2, 6), tie-corrected
    """
    return _apply_f_test("Iman-Davenport", _compute_friedman_sums(table, maximize, tie_correction))


def kendall_w(table: ResultsLike | MeanRanks, *, tie_correction: bool = True) -> float:
    """Return Kendall's coefficient of concordance of the problems' rankings.

    Parameters
    ----------
    table : Results, MeanRanks or array_like
        Problems by algorithms: `Results`, or any input of `Results`.
    tie_correction : bool, default True
        Whether to correct the statistic for ties.

    Returns
    -------
    float
        The fraction of the ranks' sum of squares that lies between algorithms: 1 if all problems
        agree.

    Raises
    ------
    ValueError
        If `table` has fewer than 2 algorithms or 2 problems.

    Examples
    --------
    >>> eg.stats.kendall_w([[1, 2, 3], [10, 20, 30]])
    1.0
    """
    sums = _compute_friedman_sums(table, None, tie_correction)
    return min(sums.between / sums.total, 1.0) if sums.total else 0.0


def aligned_ranks(
    table: ResultsLike, *, maximize: bool | None = None, tie_correction: bool = False
) -> Omnibus:
    """Apply the aligned-ranks test, for problems whose results have a common scale.

    Parameters
    ----------
    table : Results or array_like
        Problems by algorithms: `Results`, or any input of `Results`.
    maximize : bool, optional
        Whether higher is better. By default the direction of `table`, or else False.
    tie_correction : bool, default False
        Whether to correct the statistic for ties.

    Returns
    -------
    Omnibus
        The statistic, the p-value and the mean ranks.

    Raises
    ------
    ValueError
        If `table` has fewer than 2 algorithms or 2 problems.

    Notes
    -----
    Each problem's mean is subtracted, the whole table is ranked, and Friedman's statistic is
    computed from those ranks. The literature usually prints it without tie correction.

    References
    ----------
    .. [1] J. L. Hodges and E. L. Lehmann, "Rank methods for combination of independent experiments
       in analysis of variance", Annals of Mathematical Statistics 33, 1962.

    Examples
    --------
    >>> eg.stats.aligned_ranks([[1, 2], [1, 4]]).statistic
    1.6
    """
    results = as_testable_results(table, maximize)
    ranks = compute_aligned_ranks(results.scores)
    tie_reduction = _sum_squared_ranks(ranks.size) - _sum_squares(ranks)
    sums = _compute_sums_of_squares(results, ranks, tie_correction, tie_reduction, len(ranks))
    return _apply_chi_squared_test("Aligned-ranks", sums)


def quade(
    table: ResultsLike, *, maximize: bool | None = None, tie_correction: bool = True
) -> Omnibus:
    """Apply Quade's test, in which problems with a wider range have more weight.

    Parameters
    ----------
    table : Results or array_like
        Problems by algorithms: `Results`, or any input of `Results`.
    maximize : bool, optional
        Whether higher is better. By default the direction of `table`, or else False.
    tie_correction : bool, default True
        Whether to correct the statistic for ties.

    Returns
    -------
    Omnibus
        The statistic, the p-value and the mean ranks.

    Raises
    ------
    ValueError
        If `table` has fewer than 2 algorithms or 2 problems.

    Notes
    -----
    This is the F statistic of `iman_davenport`, with each problem's centred ranks multiplied by the
    rank of its range.

    References
    ----------
    .. [1] D. Quade, "Using weighted rankings in the analysis of complete blocks with additive block
       effects", JASA 74, 1979.

    Examples
    --------
    >>> eg.stats.quade([[1, 2, 3], [1, 5, 2], [2, 1, 9]]).mean_ranks.round(2)
    array([1.5 , 1.83, 2.67])
    """
    results = as_testable_results(table, maximize)
    weights, ranks = compute_quade_weights(results.scores), results.ranks
    n, k = ranks.shape
    tie_reduction = _sum_squared_ranks(n) * (k**3 - k) / 12 - _sum_squares(
        weights * (ranks - (k + 1) / 2)
    )
    return _apply_f_test(
        "Quade",
        _compute_sums_of_squares(
            results, weights * ranks, tie_correction, tie_reduction, weights.sum()
        ),
    )
