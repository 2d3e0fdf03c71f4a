"""Tests the runs on each problem separately."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from evogauge._base.arrays import BoolArray, FloatArray, IndexArray
from evogauge._base.labels import get_index
from evogauge._base.text import format_count, format_names
from evogauge._base.validation import validate_choice, validate_probability
from evogauge.render import Cell, Document, Exportable, Table, Value
from evogauge.stats.adjustment import ADJUSTMENTS, ALL_PAIRS_ADJUSTMENTS, adjust_pvalues
from evogauge.stats.detectability import (
    can_reject,
    compute_min_pvalues,
    compute_min_run_count,
)
from evogauge.stats.independent_tests import (
    RankSumFunction,
    compute_kruskal_wallis,
    compute_rank_sum_tests,
    count_problem_frequencies,
)
from evogauge.stats.omnibus_result import Omnibus
from evogauge.stats.posthoc_result import (
    PAIR_TEST_LABELS,
    Posthoc,
    format_method,
    make_beats_matrix,
    select_pairs,
)
from evogauge.stats.posthoc_tests import check_test_options
from evogauge.stats.ranks import argsort_by_rank
from evogauge.stats.results import Results, ResultsLike, as_results
from evogauge.stats.results_table import make_results_table
from evogauge.stats.robust_tests import compute_robust_rank_sum_tests

type PerProblemTest = Literal["robust_rank_sum", "rank_sum"]

PER_PROBLEM_TESTS: dict[str, RankSumFunction] = {
    "robust_rank_sum": compute_robust_rank_sum_tests,
    "rank_sum": compute_rank_sum_tests,
}
_MAX_TEST_COUNT = 2 * 10**7
_OUTCOME_NAMES = {1: "better", 0: "no difference shown", -1: "worse"}


@dataclass(frozen=True, eq=False, repr=False)
class PerProblem(Exportable):
    """The result of `per_problem`. The arrays are problems by pairs.

    Attributes
    ----------
    results : Results
        The runs.
    test, adjustment : str
        The names of the test and of the p-value adjustment.
    family : {"problem", "table"}
        The set of tests for which `alpha` is the family-wise level.
    alpha : float
        The significance level.
    control : str or None
        The algorithm that every pair includes.
    indices : ndarray, shape (m, 2)
        The indices of each pair's algorithms.
    statistic, pvalue, adjusted : ndarray
        Mann and Whitney's U, and the raw and adjusted p-values.
    a12 : ndarray
        The probability that a run of the pair's first is better than one of its second.
    exact : ndarray
        Whether the p-value of the rank sum is exact.
    kruskal_wallis : tuple of Omnibus
        One test per problem.

    Examples
    --------
    >>> eg.stats.per_problem([[range(5), range(10, 15)]]).pvalue.round(4)
    array([[0.0079]])
    """

    results: Results
    test: PerProblemTest
    adjustment: str
    family: Literal["problem", "table"]
    alpha: float
    control: str | None
    indices: IndexArray
    statistic: FloatArray
    pvalue: FloatArray
    adjusted: FloatArray
    a12: FloatArray
    exact: BoolArray
    kruskal_wallis: tuple[Omnibus, ...]

    @property
    def reject(self) -> BoolArray:
        """Whether each adjusted p-value is at most `alpha`."""
        return self.adjusted <= self.alpha

    @cached_property
    def outcomes(self) -> IndexArray:
        """1 if the pair's first is significantly better, -1 if its second is, and otherwise 0."""
        return np.asarray(np.sign(self.a12 - 0.5).astype(np.int64) * self.reject)

    @cached_property
    def order(self) -> list[int]:
        """The indices of the algorithms: the control first, then by mean rank."""
        algorithms = self.results.algorithms
        is_single = len(self.results.problems) == 1
        ranks = self.kruskal_wallis[0].mean_ranks if is_single else self.results.ranks.sum(axis=0)
        order = argsort_by_rank(ranks, algorithms)
        return sorted(order, key=lambda index: algorithms[index] != self.control)

    @property
    def reference(self) -> str:
        """The algorithm that the marks refer to: the control, or else the best by mean rank."""
        return self.results.algorithms[self.order[0]]

    @cached_property
    def _reference_pairs(self) -> dict[int, tuple[int, int]]:
        """For each other algorithm: its pair with the reference, and 1 if it is first, else -1."""
        return {
            self.indices.item(pair, 1 - side): (pair, 2 * side - 1)
            for pair, side in np.argwhere(self.indices == self.order[0]).tolist()
        }

    @cached_property
    def marks(self) -> IndexArray:
        """Problems by algorithms: 1 if it beats the reference, -1 if it loses, and otherwise 0."""
        marks = np.zeros_like(self.results.counts)
        for column, (pair, sign) in self._reference_pairs.items():
            marks[:, column] = sign * self.outcomes[:, pair]
        return marks

    @cached_property
    def jointly(self) -> PerProblem:
        """The same tests, adjusted over all problems; by Holm if `adjustment` cannot do that."""
        needs_holm = self.adjustment in ("none", *ALL_PAIRS_ADJUSTMENTS)
        return _adjust_over_table(self, "holm" if needs_holm else self.adjustment)

    @property
    def description(self) -> str:
        """The tests and their adjustment, as text."""
        tests, method = f"{PAIR_TEST_LABELS[self.test].title} tests", format_method(self.exact)
        if self.family == "problem" and len(self.indices) == 1:
            return f"{tests} ({method})"
        pairs = "all pairs" if self.control is None else f"all others against {self.control}"
        scope = "within each problem" if self.family == "problem" else "over all problems"
        adjustment = f"{ADJUSTMENTS[self.adjustment]} adjustment {scope}"
        return f"{tests} of {pairs} ({method}), with {adjustment}"

    @cached_property
    def run_count_note(self) -> str:
        """A sentence on the problems that have too few runs for any test to reject, or empty."""
        first_sizes, second_sizes = self.results.independent_runs.counts.T[self.indices.T]
        min_pvalues = compute_min_pvalues(self.test, first_sizes, second_sizes)
        test_count = self.pvalue.size if self.family == "table" else len(self.indices)
        distinct_pvalues, inverse = np.unique(min_pvalues.min(axis=0), return_inverse=True)
        is_detectable = np.array(
            [can_reject(p, test_count, self.adjustment, self.alpha) for p in distinct_pvalues]
        )[inverse] | self.reject.any(axis=1)
        if is_detectable.all():
            return ""
        problems = format_names(np.array(self.results.problems)[~is_detectable].tolist())
        scope = f" on {problems}" if is_detectable.any() else ""
        run_count = compute_min_run_count(self.test, test_count, self.adjustment, self.alpha)
        return (
            f"There are too few runs{scope}, so these tests cannot show a difference: with "
            f"{format_count(test_count, 'test')} at alpha = {self.alpha:g}, that takes at least "
            f"{run_count} independent runs of each algorithm."
        )

    def get_problem_tests(self, problem: str | int) -> Posthoc:
        """Return the tests of one problem.

        Parameters
        ----------
        problem : str or int
            A label or index.

        Returns
        -------
        Posthoc
            The tests of pairs, with the mean ranks of the problem's runs.

        Examples
        --------
        >>> eg.stats.per_problem([[range(5), range(10, 15)]]).get_problem_tests("P1").reject
        array([ True])
        """
        row = get_index(problem, self.results.problems, "problem")
        return Posthoc(
            test=self.test,
            adjustment=self.adjustment,
            alpha=self.alpha,
            control=self.control,
            algorithms=self.results.algorithms,
            mean_ranks=self.kruskal_wallis[row].mean_ranks,
            indices=self.indices,
            statistic=self.statistic[row],
            sides=np.array([self.a12[row], 1 - self.a12[row]]),
            favours=np.sign(self.a12[row] - 0.5).astype(np.int64),
            pvalue=self.pvalue[row],
            adjusted=self.adjusted[row],
            method=format_method(self.exact[row]),
            name=self.results.name,
        )

    @property
    def beats(self) -> BoolArray:
        """Problems by algorithms by algorithms: whether the first beats the second."""
        count = len(self.results.algorithms)
        return np.array([make_beats_matrix(count, self.indices, row) for row in self.outcomes])

    def _make_record(self, row: int, column: int) -> list[Cell | Value]:
        results = self.results
        record: list[Cell | Value] = [results.problems[row], results.algorithms[column]]
        value = results.cell_scores.values.item(row, column)
        record += [results.counts.item(row, column), 0.0 - value if results.maximize else value]
        record.append(results.spreads.item(row, column))
        if column in self._reference_pairs:
            pair, sign = self._reference_pairs[column]
            record.append(_OUTCOME_NAMES[self.marks.item(row, column)])
            record += [self.pvalue.item(row, pair), self.adjusted.item(row, pair)]
            record.append(self.a12.item(row, pair) if sign > 0 else 1 - self.a12.item(row, pair))
        else:
            record += ["reference", None, None, None]
        return [*record, self.kruskal_wallis[row].pvalue]

    def table(self) -> Table:
        """Return the table of means (SD) or medians (IQR), with marks against `reference`.

        Returns
        -------
        Table
            One row per problem, and a row with the totals of the marks. CSV and JSON have one
            row per cell, with its p-values.

        Examples
        --------
        >>> eg.stats.per_problem([[range(5), range(10, 15)]]).table().rows[-1]
        ['+/-/=', None, '0/1/0']
        """
        table = make_results_table(self.results, self.order, self.marks)
        note = f"+ better than {self.reference}, - worse, = no difference shown at alpha = "
        note += f"{self.alpha:g}, by {self.description}. {self.run_count_note}"
        statistics = ("Mean", "SD") if self.results.aggregate == "mean" else ("Median", "IQR")
        columns = ["Problem", "Algorithm", "Runs", *statistics, f"Against {self.reference}"]
        columns += ["p", "Adjusted p", "A12", "Kruskal-Wallis p"]
        rows = range(len(self.results.problems))
        records = [self._make_record(row, column) for row in rows for column in self.order]
        return replace(
            table, note=note.strip(), data=Table(table.key, table.title, columns, records)
        )

    def document(self) -> Document:
        """Return the input of the export methods.

        Returns
        -------
        Document
            The result of `table`.
        """
        return Document(tables=(self.table(),))


def _adjust_over_table(tests: PerProblem, method: str) -> PerProblem:
    adjusted_pvalues = adjust_pvalues(tests.pvalue.ravel(), method, tests.alpha).reshape(
        tests.pvalue.shape
    )
    return replace(tests, family="table", adjustment=method, adjusted=adjusted_pvalues)


def per_problem(
    table: ResultsLike,
    *,
    test: PerProblemTest = "robust_rank_sum",
    control: str | int | None = None,
    adjust: str = "holm",
    family: Literal["problem", "table"] = "problem",
    alpha: float = 0.05,
    maximize: bool | None = None,
) -> PerProblem:
    """Test pairs of algorithms on each problem's runs.

    Parameters
    ----------
    table : Results or array_like
        `Results` with runs, or any input of `Results`.
    test : {"robust_rank_sum", "rank_sum"}, default "robust_rank_sum"
        The function that tests each pair. The classical `rank_sum` assumes equal variances.
    control : str or int, optional
        The algorithm to test all others against, chosen before seeing the results. By default
        all pairs are tested, so that marks against the best algorithm are valid.
    adjust : str, default "holm"
        A method of `adjust`.
    family : {"problem", "table"}, default "problem"
        The set of tests for which `alpha` is the family-wise level.
    alpha : float, default 0.05
        The significance level.
    maximize : bool, optional
        Whether higher is better. By default the direction of `table`, or else False.

    Returns
    -------
    PerProblem
        The p-values, effect sizes and Kruskal-Wallis tests.

    Raises
    ------
    ValueError
        If every cell has one run, the options are incompatible, or a size limit is exceeded.

    Examples
    --------
    >>> eg.stats.per_problem({"DE": {"f1": [1, 2, 3, 4, 5]}, "GA": {"f1": [6, 7, 8, 9, 10]}}).marks
    array([[ 0, -1]])
    """
    results, alpha = as_results(table, maximize), validate_probability(alpha)
    compute_tests = PER_PROBLEM_TESTS[validate_choice(test, PER_PROBLEM_TESTS, "test")]
    check_test_options(test, adjust, "auto", control is not None)
    validate_choice(family, ("problem", "table"), "family")
    if family == "table" and adjust in ALL_PAIRS_ADJUSTMENTS:
        raise ValueError(f"adjust={adjust!r} is for the pairs of one problem, not family='table'")
    pairs, control = select_pairs(results.algorithms, control)
    if not results.has_runs:
        raise ValueError(
            f"tests on each problem need several runs, but there is one: {results.description}"
        )
    shape = (len(results.problems), len(pairs))
    if shape[0] * shape[1] > _MAX_TEST_COUNT:
        raise ValueError(
            f"{shape[1]} pairs on {shape[0]} problems exceed the limit of {_MAX_TEST_COUNT:,} "
            "rank-sum tests; name a control"
        )
    statistic, pvalue, a12 = np.empty((3, *shape))
    is_exact, kruskal_wallis = np.empty(shape, dtype=np.bool_), []
    for row in range(shape[0]):
        frequencies = count_problem_frequencies(results.independent_runs, row)
        statistic[row], pvalue[row], a12[row], is_exact[row] = compute_tests(frequencies, pairs)
        kruskal_wallis.append(compute_kruskal_wallis(frequencies.counts, results.algorithms))
    tests = PerProblem(
        results=results,
        test=test,
        adjustment=adjust,
        family="problem",
        alpha=alpha,
        control=control,
        indices=pairs,
        statistic=statistic,
        pvalue=pvalue,
        adjusted=np.array([adjust_pvalues(row, adjust, alpha) for row in pvalue]),
        a12=a12,
        exact=is_exact,
        kruskal_wallis=tuple(kruskal_wallis),
    )
    return _adjust_over_table(tests, adjust) if family == "table" else tests
