"""Tests on the independent runs of one problem: rank sums, Kruskal-Wallis and A12."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from evogauge._base.arrays import BoolArray, FloatArray, IndexArray
from evogauge._base.labels import Labels
from evogauge._base.validation import validate_bool
from evogauge.stats.distributions import compute_normal_pvalue, compute_upper_tail
from evogauge.stats.entries import as_sample
from evogauge.stats.null_distributions import compute_rank_sum_null
from evogauge.stats.omnibus_result import Omnibus
from evogauge.stats.ranks import as_scores, iter_row_blocks, sort_into_ties
from evogauge.stats.results import Results, ResultsLike, as_results

# Exact if the smaller sample times the pooled size is at most this: 15 runs each, or 5 and 85.
_MAX_EXACT_WORK = 450
# Also if so few runs lie outside the largest tie, where the normal approximation rejects too often.
_MAX_EXACT_OUTSIDE_TIE = 20
_MAX_FREQUENCY_CELLS = 3 * 10**7


@dataclass(frozen=True)
class RankSum:
    """The result of `rank_sum` and `robust_rank_sum`.

    Attributes
    ----------
    statistic : float
        The number of pairs of runs in which x is better. A tie counts half.
    pvalue : float
        The two-sided p-value.
    a12 : float
        `statistic` divided by the number of pairs.
    method : {"exact", "normal"}
        How the p-value of the rank sum was computed.

    Examples
    --------
    >>> eg.stats.rank_sum([1, 2], [2, 3]).statistic
    3.5
    """

    statistic: float
    pvalue: float
    a12: float
    method: Literal["exact", "normal"]


class RankSums(NamedTuple):
    """`RankSum` for many pairs."""

    statistic: FloatArray
    pvalue: FloatArray
    a12: FloatArray
    exact: BoolArray


class FrequencyTable(NamedTuple):
    """The run count of each algorithm (rows) at each distinct score (columns, ascending)."""

    counts: FloatArray
    values: FloatArray


type RankSumFunction = Callable[[FrequencyTable, IndexArray], RankSums]


def count_frequencies(samples: FloatArray, sizes: IndexArray, maximize: bool) -> FrequencyTable:
    """Tabulate `samples`, which holds `sizes` consecutive runs for each algorithm."""
    scores = as_scores(samples, maximize)
    order, starts = sort_into_ties(scores)
    cell_count = len(sizes) * len(starts)
    if cell_count > _MAX_FREQUENCY_CELLS:
        raise ValueError(
            f"{len(sizes)} algorithms with {len(starts)} distinct values on one problem "
            f"exceed the limit of {_MAX_FREQUENCY_CELLS:,} for their product"
        )
    value_indices = np.repeat(np.arange(len(starts)), np.append(starts[1:], len(samples)) - starts)
    algorithm_indices = np.repeat(np.arange(len(sizes)), sizes)[order[0]]
    counts = np.bincount(algorithm_indices * len(starts) + value_indices, minlength=cell_count)
    return FrequencyTable(
        counts.reshape(len(sizes), -1).astype(np.float64), scores.values[order[0, starts]]
    )


def count_problem_frequencies(results: Results, row: int) -> FrequencyTable:
    """Tabulate the runs on the problem at index `row`."""
    return count_frequencies(
        results.get_problem_runs(row), results.counts[row], bool(results.maximize)
    )


def _compute_tie_terms(tied_counts: FloatArray, pairs: IndexArray) -> FloatArray:
    """For each pair, return the sum of t^3 - t over the tie sizes t of its pooled runs."""
    cubic_terms = (tied_counts**3 - tied_counts).sum(axis=1)
    cross_terms = tied_counts**2 @ tied_counts.T
    terms: FloatArray = (cubic_terms[pairs.T] + 3 * cross_terms[pairs.T, pairs.T[::-1]]).sum(axis=0)
    return terms


def _find_second_largest_ties(tied_counts: FloatArray, pairs: IndexArray) -> FloatArray:
    """For each pair, return the size of the second largest tie of its pooled runs, at least 1."""
    sizes = np.ones(len(pairs))
    if tied_counts.shape[1] > 1:
        for block in iter_row_blocks(len(pairs), tied_counts.shape[1]):
            pooled_counts = tied_counts[pairs[block].T].sum(axis=0)
            sizes[block] = np.maximum(np.partition(pooled_counts, -2)[:, -2], 1)
    return sizes


def compute_rank_sum_tests(
    table: FrequencyTable, pairs: IndexArray, correct_lattice: bool = False
) -> RankSums:
    """Apply `rank_sum` to `pairs` of rows of `table`.

    Two large ties put the statistic on a coarse lattice. With `correct_lattice`, the continuity
    correction grows with them; for balanced binary results it is then Yates's.
    """
    counts, (first, second) = table.counts, pairs.T
    sizes, tied_counts = counts.sum(axis=1), counts[:, counts.sum(axis=0) > 1]
    loss_counts = sizes[:, None] - counts.cumsum(axis=1) + counts / 2
    statistic = (counts @ loss_counts.T)[first, second]
    product, pooled_size = sizes[first] * sizes[second], sizes[first] + sizes[second]
    min_size = np.minimum(sizes[first], sizes[second])
    ties = _compute_tie_terms(tied_counts, pairs)
    variance = product / 12 * (pooled_size + 1 - ties / (pooled_size * (pooled_size - 1)))
    distance = np.abs(2 * statistic - product).astype(np.int64)
    correction = _find_second_largest_ties(tied_counts, pairs) if correct_lattice else 1
    z = np.maximum(distance - correction, 0) / np.sqrt(np.maximum(4 * variance, 1e-9))
    pvalue = compute_normal_pvalue(z)

    is_exact = min_size * pooled_size <= _MAX_EXACT_WORK
    is_untied = is_exact & (ties == 0)
    untied_sizes = zip(min_size[is_untied].tolist(), pooled_size[is_untied].tolist(), strict=True)
    for sample_size, total_size in set(untied_sizes):
        is_selected = is_untied & (min_size == sample_size) & (pooled_size == total_size)
        null = compute_rank_sum_null((1,) * int(total_size), int(sample_size))
        pvalue[is_selected] = null.get_pvalue(distance[is_selected])
    min_tie_size = pooled_size - _MAX_EXACT_OUTSIDE_TIE
    for pair in np.flatnonzero((ties > 0) & (is_exact | (ties >= min_tie_size**3 - min_tie_size))):
        tie_sizes = (counts[first[pair]] + counts[second[pair]]).astype(np.int64)
        is_exact[pair] |= tie_sizes.max() >= min_tie_size[pair]
        if is_exact[pair] and distance[pair]:
            pattern = tuple(tie_sizes[tie_sizes > 0].tolist())
            null = compute_rank_sum_null(pattern, int(min_size[pair]))
            pvalue[pair] = null.get_pvalue(distance[pair])
    return RankSums(statistic, pvalue, statistic / product, is_exact)


def apply_to_two_samples(
    x: ArrayLike, y: ArrayLike, maximize: bool, compute_tests: RankSumFunction
) -> RankSum:
    """Validate `x` and `y`, and test them with `compute_tests`."""
    samples = [as_sample(x, "x"), as_sample(y, "y")]
    sizes = np.array([len(sample) for sample in samples])
    table = count_frequencies(np.concatenate(samples), sizes, validate_bool(maximize, "maximize"))
    statistic, pvalue, effect, is_exact = compute_tests(table, np.array([[0, 1]]))
    return RankSum(
        statistic.item(), pvalue.item(), effect.item(), "exact" if is_exact[0] else "normal"
    )


def compute_kruskal_wallis(frequencies: FloatArray, algorithms: Labels) -> Omnibus:
    sizes, ties = frequencies.sum(axis=1), frequencies.sum(axis=0)
    mean_rank = (sizes.sum() + 1) / 2
    ranks = ties.cumsum() - (ties - 1) / 2
    mean_ranks = frequencies @ ranks / sizes
    between_sum_of_squares, total = (
        sizes @ (mean_ranks - mean_rank) ** 2,
        ties @ (ranks - mean_rank) ** 2,
    )
    statistic = float((sizes.sum() - 1) * between_sum_of_squares / total) if total else 0.0
    df = (len(algorithms) - 1,)
    pvalue, note = compute_upper_tail(statistic, df), "" if total else "All runs tie."
    return Omnibus(
        "Kruskal-Wallis", statistic, pvalue, algorithms, mean_ranks, df, "chi-squared", True, note
    )


def rank_sum(x: ArrayLike, y: ArrayLike, *, maximize: bool = False) -> RankSum:
    """Apply the classical two-sided Wilcoxon-Mann-Whitney test to two samples of runs.

    Parameters
    ----------
    x, y : array_like
        The runs of two algorithms on one problem.
    maximize : bool, default False
        Whether higher is better.

    Returns
    -------
    RankSum
        The statistic, the p-value and the effect size.

    Raises
    ------
    ValueError
        If `x` or `y` is empty or contains NaN.

    Notes
    -----
    The null hypothesis is that the two distributions are equal; `robust_rank_sum` also allows
    unequal variances. The p-value is exact, with ties, for up to 15 runs each, or if at most 20
    runs are outside the largest tie. Otherwise it is normal, corrected for ties and continuity.

    References
    ----------
    .. [1] H. B. Mann and D. R. Whitney, "On a test of whether one of two random variables is
       stochastically larger than the other", Annals of Mathematical Statistics 18, 1947.

    Examples
    --------
    >>> test = eg.stats.rank_sum([1, 2, 3, 5], [4, 6, 7, 8])
    >>> round(test.pvalue, 4), test.a12
    (0.0571, 0.9375)
    """
    return apply_to_two_samples(x, y, maximize, compute_rank_sum_tests)


def a12(x: ArrayLike, y: ArrayLike, *, maximize: bool = False) -> float:
    """Return Vargha and Delaney's effect size for two samples of runs.

    Parameters
    ----------
    x, y : array_like
        The runs of two algorithms on one problem.
    maximize : bool, default False
        Whether higher is better.

    Returns
    -------
    float
        P(a run of `x` is better than a run of `y`) + P(they tie) / 2.

    Raises
    ------
    ValueError
        If `x` or `y` is empty or contains NaN.

    References
    ----------
    .. [1] A. Vargha and H. D. Delaney, "A critique and improvement of the CL common language effect
       size statistics of McGraw and Wong", J. Educational and Behavioral Statistics 25, 2000.

    Examples
    --------
    >>> eg.stats.a12([1, 2], [2, 3])
    0.875
    """
    return rank_sum(x, y, maximize=maximize).a12


def kruskal_wallis(runs: ResultsLike, *, maximize: bool | None = None) -> Omnibus:
    """Apply the Kruskal-Wallis test to the runs of several algorithms on one problem.

    Parameters
    ----------
    runs : Results, mapping or sequence
        `Results` with one problem, or the runs of each algorithm.
    maximize : bool, optional
        Whether higher is better. By default the direction of `runs`, or else False.

    Returns
    -------
    Omnibus
        The statistic, the p-value and the mean ranks.

    Raises
    ------
    ValueError
        If `runs` has several problems, one algorithm, or one run per algorithm.

    Notes
    -----
    For N runs, the statistic is N - 1 times the fraction of the variance of the mid-ranks that lies
    between algorithms. The p-value is from chi-squared.

    References
    ----------
    .. [1] W. H. Kruskal and W. A. Wallis, "Use of ranks in one-criterion variance analysis", JASA
       47, 1952.

    Examples
    --------
    >>> print(eg.stats.kruskal_wallis({"DE": [1, 2, 3], "GA": [4, 5, 6], "ES": [7, 8, 9]}))
    Kruskal-Wallis statistic 7.2, p = 0.0273; chi-squared(2), tie-corrected
    """
    if isinstance(runs, Mapping) or hasattr(runs, "columns"):
        samples = dict(cast("Mapping[object, ArrayLike]", runs).items())
        runs = Results([list(samples.values())], algorithms=list(samples))
    results = as_results(runs if isinstance(runs, Results) else [runs], maximize)
    if len(results.problems) > 1 or len(results.algorithms) < 2 or not results.has_runs:
        raise ValueError(
            "the Kruskal-Wallis test needs several runs of at least 2 algorithms on one problem, "
            f"but there are {results.description}"
        )
    return compute_kruskal_wallis(count_problem_frequencies(results, 0).counts, results.algorithms)
