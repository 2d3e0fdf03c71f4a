"""Tests the assumptions of parametric tests: normality, and equal variances on each problem."""

import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
lazy from numpy.typing import ArrayLike
lazy from scipy import special
lazy from scipy.stats import bartlett, levene, shapiro

from evogauge._base.arrays import BoolArray, FloatArray, IndexArray
from evogauge._base.text import format_count
from evogauge._base.validation import validate_choice, validate_probability
from evogauge.render import Cell, Document, Exportable, Table, Value, make_pvalue_cell
from evogauge.stats.captions import format_title
from evogauge.stats.distributions import clip_pvalues, compute_upper_tail
from evogauge.stats.ranks import as_scores
from evogauge.stats.results import Results, ResultsLike, as_results

_NORMALITY_TESTS = {"lilliefors": "Kolmogorov-Smirnov (Lilliefors)", "shapiro": "Shapiro-Wilk"}
_VARIANCE_TESTS = {
    "levene_mean": "Levene (means)",
    "levene_median": "Levene (medians)",
    "bartlett": "Bartlett",
}
# (upper bound, coefficients) of the p-value as a polynomial in Stephens's modified statistic.
_STEPHENS_POLYNOMIALS = (
    (0.302, (1.0,)),
    (0.5, (81.218052, -138.55152, 80.709644, -19.828315, 2.76773)),
    (math.inf, (-32.355711, 94.029866, -97.490286, 40.662806, -4.901232)),
)


class AssumptionTest(NamedTuple):
    statistic: float
    pvalue: float


type _RowResult = tuple[str, int, AssumptionTest]
"""The name of a test, the row of a batch that it was applied to, and its result."""


def _compute_lilliefors_pvalue(distance: float, count: int) -> float:
    """Use Dallal and Wilkinson (1986) up to 0.1, the limit of their formula, and Stephens above."""
    n = min(count, 100)
    scaled_statistic = distance * (count / n) ** 0.49 * math.sqrt(n + 2.78019)
    offset = -0.122119 + 0.974598 / math.sqrt(n) + 1.67997 / n
    pvalue = math.exp(-7.01256 * scaled_statistic**2 + 2.99587 * scaled_statistic + offset)
    if pvalue <= 0.1:
        return pvalue
    modified_statistic = distance * (math.sqrt(count) - 0.01 + 0.85 / math.sqrt(count))
    coefficients = next(
        coefficients for bound, coefficients in _STEPHENS_POLYNOMIALS if modified_statistic <= bound
    )
    return max(float(np.polyval(coefficients, modified_statistic)), 0.1)


def _test_lilliefors(samples: FloatArray) -> tuple[FloatArray, list[float]]:
    size = samples.shape[1]
    deviations = np.sort(samples - samples.mean(axis=1, keepdims=True))
    expected = special.ndtr(deviations / samples.std(axis=1, ddof=1, keepdims=True))
    steps = np.arange(size + 1) / size
    distances = np.maximum(steps[1:] - expected, expected - steps[:-1]).max(axis=1)
    return distances, [_compute_lilliefors_pvalue(value, size) for value in distances.tolist()]


def _is_constant(samples: FloatArray, rounding_errors: FloatArray | None = None) -> BoolArray:
    """Test each row of `samples`. By default, the tolerance is the row's own rounding error."""
    if rounding_errors is None:
        rounding_errors = as_scores(samples).rounding_error.max(axis=1)
    return np.asarray(samples.max(axis=1) / 2 - samples.min(axis=1) / 2 <= rounding_errors)


def _rescale_rows(rows: FloatArray) -> FloatArray:
    """Scale each row by a power of two, so that no square overflows or underflows."""
    return np.asarray(np.ldexp(rows, -np.frexp(np.abs(rows).max(axis=1, keepdims=True))[1]))


def _make_test_results(
    test: str, rows: IndexArray, statistics: ArrayLike, pvalues: ArrayLike
) -> Iterator[_RowResult]:
    columns = rows, np.asarray(statistics), clip_pvalues(np.asarray(pvalues))
    for row, statistic, pvalue in zip(*(column.tolist() for column in columns), strict=True):
        if math.isfinite(statistic):
            yield test, row, AssumptionTest(statistic, pvalue)


def _test_normality(samples: FloatArray) -> Iterator[_RowResult]:
    """Test each row of the finite `samples` that is testable."""
    size = samples.shape[1]
    if size < 3 or not len(rows := np.flatnonzero(~_is_constant(samples))):
        return
    samples = _rescale_rows(samples[rows])
    with warnings.catch_warnings():
        # The p-value is approximate above 5000 runs, as the documentation says.
        warnings.filterwarnings("ignore", ".*N > 5000")
        shapiro_result = shapiro(samples, axis=1)
    yield from _make_test_results("shapiro", rows, *shapiro_result)
    if size >= 5:
        yield from _make_test_results("lilliefors", rows, *_test_lilliefors(samples))


def _test_variances(runs: FloatArray, sizes: Sequence[int]) -> Iterator[_RowResult]:
    """Test each row of the finite `runs`, which holds consecutive samples of these `sizes`."""
    if len(sizes) < 2 or min(sizes) < 2:
        return
    samples = np.split(_rescale_rows(runs), np.cumsum(sizes)[:-1], axis=1)
    rounding_errors = [as_scores(sample).rounding_error.max(axis=1) for sample in samples]
    for centre, compute_centre in (("mean", np.mean), ("median", np.median)):
        # If every sample's deviations are all of one size, the statistic divides by zero.
        is_degenerate = [
            _is_constant(np.abs(sample - compute_centre(sample, axis=1)[:, None]), 4 * errors)
            for sample, errors in zip(samples, rounding_errors, strict=True)
        ]
        if len(rows := np.flatnonzero(~np.all(is_degenerate, axis=0))):
            result = levene(*(sample[rows] for sample in samples), center=centre, axis=1)
            yield from _make_test_results(f"levene_{centre}", rows, *result)
    is_degenerate = [
        _is_constant(sample, errors) | (sample.var(axis=1) == 0)
        for sample, errors in zip(samples, rounding_errors, strict=True)
    ]
    if len(rows := np.flatnonzero(~np.any(is_degenerate, axis=0))):
        # For equal variances, rounding can take SciPy's statistic below 0 and its p-value to NaN.
        statistics = np.maximum(bartlett(*(sample[rows] for sample in samples), axis=1)[0], 0)
        pvalues = [compute_upper_tail(value, (len(sizes) - 1,)) for value in statistics.tolist()]
        yield from _make_test_results("bartlett", rows, statistics, pvalues)


def _format_plain_pvalue(pvalue: float, alpha: float) -> str:
    return make_pvalue_cell(pvalue, alpha).text


@dataclass(frozen=True, eq=False, repr=False)
class Assumptions(Exportable):
    """The result of `check_assumptions`.

    Each test result has `statistic` and `pvalue`, or is None if the runs cannot be tested.

    Attributes
    ----------
    results : Results
        The runs.
    alpha : float
        The significance level.
    lilliefors, shapiro : mapping
        The normality tests, by ``(algorithm, problem)``.
    levene_mean, levene_median, bartlett : mapping
        The tests of equal variances, by problem.

    Examples
    --------
    >>> eg.stats.check_assumptions([[[1, 2, 3], [4, 5, 6]]]).levene_mean["P1"].pvalue
    1.0
    """

    results: Results
    alpha: float
    lilliefors: Mapping[tuple[str, str], AssumptionTest | None]
    shapiro: Mapping[tuple[str, str], AssumptionTest | None]
    levene_mean: Mapping[str, AssumptionTest | None]
    levene_median: Mapping[str, AssumptionTest | None]
    bartlett: Mapping[str, AssumptionTest | None]

    def _make_cell(
        self, check: AssumptionTest | None, format_text: Callable[[float, float], str]
    ) -> Cell:
        if check is None:
            return Cell(None, "not testable")
        return Cell(
            check.pvalue, "*" * (check.pvalue <= self.alpha) + format_text(check.pvalue, self.alpha)
        )

    def table(
        self, test: str, format_text: Callable[[float, float], str] = _format_plain_pvalue
    ) -> Table:
        """Return the p-values of one test.

        Parameters
        ----------
        test : str
            The name of an attribute, such as ``"shapiro"``.
        format_text : callable, optional
            Returns the text of a cell, given its p-value and `alpha`.

        Returns
        -------
        Table
            One row per problem.

        Examples
        --------
        >>> eg.stats.check_assumptions([[[1, 2, 3], [4, 5, 7]]]).table("shapiro").title
        'Normality by Shapiro-Wilk'
        """
        checks = getattr(self, validate_choice(test, _NORMALITY_TESTS | _VARIANCE_TESTS, "test"))
        algorithms, problems = self.results.algorithms, self.results.problems
        name = self.results.name
        rows: list[list[Cell | Value]]
        if test in _NORMALITY_TESTS:
            title, columns = (
                f"{format_title('Normality', 'of', name)} by {_NORMALITY_TESTS[test]}",
                algorithms,
            )
            rows = [
                [p, *(self._make_cell(checks[a, p], format_text) for a in algorithms)]
                for p in problems
            ]
        else:
            title, columns = (
                f"{format_title('Equal variances', 'of', name)} by {_VARIANCE_TESTS[test]}",
                ("p",),
            )
            rows = [
                [problem, self._make_cell(checks[problem], format_text)] for problem in problems
            ]
        note = f"p-values; * marks a condition that fails at alpha = {self.alpha:g}."
        return Table(test, title, ["Problem", *columns], rows, note)

    def format_summary(self, test: str) -> str:
        """Return a sentence on how often one test rejects.

        Parameters
        ----------
        test : str
            The name of an attribute, such as ``"shapiro"``.

        Returns
        -------
        str
            The sentence.

        Examples
        --------
        >>> eg.stats.check_assumptions([[[1, 2, 3], [4, 5, 7]]]).format_summary("shapiro")
        'Shapiro-Wilk rejects normality in 0 of 2 samples.'
        """
        checks = getattr(
            self, validate_choice(test, _NORMALITY_TESTS | _VARIANCE_TESTS, "test")
        ).values()
        pvalues = [check.pvalue for check in checks if check is not None]
        rejected_count = sum(pvalue <= self.alpha for pvalue in pvalues)
        condition, unit = (
            ("normality", "sample") if test in _NORMALITY_TESTS else ("equal variances", "problem")
        )
        name = (_NORMALITY_TESTS | _VARIANCE_TESTS)[test]
        if not pvalues:
            return f"{name} could test no {unit}: the runs are too few, constant or failed."
        text = (
            f"{name} rejects {condition} in {rejected_count} of {format_count(len(pvalues), unit)}"
        )
        untestable_count = len(checks) - len(pvalues)
        return f"{text}; not testable: {untestable_count} more." if untestable_count else f"{text}."

    def document(self) -> Document:
        """Return the input of the export methods.

        Returns
        -------
        Document
            The summaries and the tables of all five tests.
        """
        tests = [*_NORMALITY_TESTS, *_VARIANCE_TESTS]
        title = "Conditions for parametric tests"
        return Document(title, list(map(self.format_summary, tests)), list(map(self.table, tests)))


def check_assumptions(results: ResultsLike, *, alpha: float = 0.05) -> Assumptions:
    """Test each cell's runs for normality, and each problem for equal variances.

    Parameters
    ----------
    results : Results or array_like
        `Results` with runs, or any input of `Results`.
    alpha : float, default 0.05
        The significance level of each test.

    Returns
    -------
    Assumptions
        The results of five tests.

    Raises
    ------
    ValueError
        If every cell has one run.

    Notes
    -----
    Normality is tested by Kolmogorov-Smirnov with Lilliefors' correction (5 runs or more) and by
    Shapiro-Wilk (3 or more). Variances are tested by Levene's test, about means and about medians,
    and by Bartlett's. Constant samples and samples with infinite values cannot be tested.

    Examples
    --------
    >>> runs = {"DE": {"f1": [0, 0, 0, 0]}, "GA": {"f1": [1, 1, 2, 90]}}
    >>> checks = eg.stats.check_assumptions(runs)
    >>> checks.shapiro["DE", "f1"] is None, checks.shapiro["GA", "f1"].pvalue < 0.05
    (True, True)
    """
    results, alpha = as_results(results), validate_probability(alpha)
    if not results.has_runs:
        raise ValueError(
            "check_assumptions needs several runs per cell, but each cell has one value"
        )
    cells = [
        (algorithm, problem) for problem in results.problems for algorithm in results.algorithms
    ]
    tests_by_name: dict[str, dict[Any, AssumptionTest | None]] = {
        **{test: dict.fromkeys(cells) for test in _NORMALITY_TESTS},
        **{test: dict.fromkeys(results.problems) for test in _VARIANCE_TESTS},
    }
    # Inputs of equal sizes are tested together, since a call to SciPy has a high fixed cost.
    samples_by_size: dict[int, dict[Any, FloatArray]] = defaultdict(dict)
    runs_by_sizes: dict[tuple[int, ...], dict[Any, FloatArray]] = defaultdict(dict)
    for row, problem in enumerate(results.problems):
        runs, sizes = results.get_problem_runs(row), results.counts[row]
        if np.isfinite(runs).all():
            runs_by_sizes[tuple(sizes.tolist())][problem] = runs
        samples = np.split(runs, sizes.cumsum()[:-1])
        for algorithm, sample in zip(results.algorithms, samples, strict=True):
            if np.isfinite(sample).all():
                samples_by_size[len(sample)][algorithm, problem] = sample
    batches = [(batch, _test_normality) for batch in samples_by_size.values()] + [
        (batch, partial(_test_variances, sizes=sizes)) for sizes, batch in runs_by_sizes.items()
    ]
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        for batch, apply_tests in batches:
            keys = list(batch)
            for test, row, result in apply_tests(np.array(list(batch.values()))):
                tests_by_name[test][keys[row]] = result
    return Assumptions(results, alpha, **tests_by_name)
