"""The result of `compare`: its tests, its claims and its exports."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evogauge._base.arrays import BoolArray, FloatArray
from evogauge._base.labels import Labels
from evogauge.render import Document, Exportable, Table
from evogauge.stats.captions import format_title
from evogauge.stats.default_omnibus import compute_heteroscedastic_pvalue
from evogauge.stats.omnibus_result import Omnibus
from evogauge.stats.per_problem_tests import PerProblem
from evogauge.stats.posthoc_result import Posthoc, find_indistinguishable_groups, make_beats_matrix
from evogauge.stats.posthoc_tests import PAIRED_TESTS
from evogauge.stats.ranks import argsort_by_rank
from evogauge.stats.results import Results
from evogauge.stats.summary.data_notes import iter_data_notes
from evogauge.stats.summary.methods import iter_data_methods, iter_test_methods
from evogauge.stats.summary.tables import collect_facts, make_tables
from evogauge.stats.summary.verdict import iter_caveats, iter_conclusions, iter_evidence


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Exportable):
    """The result of `compare`. Printing it gives the verdict and the tables.

    Attributes
    ----------
    results : Results
        The input.
    omnibus : Omnibus
        The test of whether any algorithms differ; on a single problem, Kruskal-Wallis.
    posthoc : Posthoc
        The tests of pairs; on a single problem, those of the runs.
    sign : Posthoc or None
        The sign tests of the same pairs, if there are several problems.
    per_problem : PerProblem or None
        The tests on each problem, if there are runs.
    problems_needed : int
        The minimum number of untied problems with which `posthoc` can reject.
    rope : float or None
        The half-width of the region of practical equivalence.
    bayesian : ndarray or None
        With `rope`, a row per pair: P(first better), P(equivalent), P(second better).

    Examples
    --------
    >>> comparison = eg.stats.compare([[1, 2, 3]] * 8, maximize=False)
    >>> comparison.conclusions
    ('A1 is better than every other algorithm.', 'A2 is better than A3.')
    """

    results: Results
    omnibus: Omnibus
    posthoc: Posthoc
    sign: Posthoc | None = None
    per_problem: PerProblem | None = None
    problems_needed: int = 0
    rope: float | None = None
    bayesian: FloatArray | None = None

    @property
    def algorithms(self) -> Labels:
        """The labels, in column order."""
        return self.results.algorithms

    @property
    def alpha(self) -> float:
        """The family-wise significance level."""
        return self.posthoc.alpha

    @property
    def mean_ranks(self) -> FloatArray:
        """The mean ranks, in the order of `algorithms`. Rank 1 is best."""
        return self.omnibus.mean_ranks

    @cached_property
    def order(self) -> list[int]:
        """The indices of the algorithms, best mean rank first."""
        return argsort_by_rank(self.mean_ranks, self.algorithms)

    @property
    def ranking(self) -> Labels:
        """The algorithms, best mean rank first."""
        return tuple(self.algorithms[index] for index in self.order)

    @cached_property
    def _untied_problem_count(self) -> int:
        """The largest number of problems on which the tests of pairs see a difference."""
        if self.sign is not None and self.posthoc.test in PAIRED_TESTS:
            return int(self.sign.sides.sum(axis=0).max())
        return int(np.count_nonzero(np.ptp(self.results.ranks, axis=1)))

    @property
    def too_few_problems(self) -> bool:
        """Whether so few problems are untied that no test across problems can reject."""
        return self._untied_problem_count < self.problems_needed

    @property
    def sample_size_note(self) -> str:
        """A sentence on why the tests of pairs cannot reject, or empty if they can."""
        if self.per_problem is not None and self.sign is None:
            return self.per_problem.run_count_note
        if not self.too_few_problems:
            return ""
        note = (
            "There are too few problems, so the tests across problems cannot show a difference: "
            f"at alpha = {self.alpha:g}, that takes at least {self.problems_needed}"
        )
        if self._untied_problem_count < len(self.results.problems):
            note += " on which a pair does not tie, and no pair has more than "
            note += str(self._untied_problem_count)
        return f"{note}."

    @cached_property
    def differ(self) -> bool:
        """Whether an overall difference is claimed. For two algorithms, the pair's test decides."""
        if len(self.algorithms) == 2:
            return bool(self.posthoc.reject[0]) and not self.too_few_problems
        if self.omnibus.pvalue > self.alpha:
            return False
        # Unequal variances alone can make the omnibus test reject, so it needs a confirmation.
        return bool(self.posthoc.reject.any()) or (
            len(self.results.problems) > 1
            and compute_heteroscedastic_pvalue(self.results) <= self.alpha
        )

    @property
    def equivalent(self) -> BoolArray:
        """For each pair, whether it is practically equivalent with probability 1 - `alpha`."""
        if self.bayesian is None:
            return np.zeros_like(self.posthoc.reject)
        return self.bayesian[:, 1] >= 1 - self.alpha

    @property
    def claims(self) -> BoolArray:
        """For each pair, whether both tests reject and the pair is not `equivalent`."""
        return self.posthoc.reject & ~self.equivalent & (self.differ and not self.too_few_problems)

    @cached_property
    def beats(self) -> BoolArray:
        """Algorithms by algorithms: whether the row may be claimed better than the column."""
        outcomes = self.posthoc.favours * self.claims
        return make_beats_matrix(len(self.algorithms), self.posthoc.indices, outcomes)

    @property
    def winner(self) -> str | None:
        """The algorithm that beats every other, if one does."""
        wins = self.beats.sum(axis=1)
        return self.algorithms[wins.argmax()] if wins.max() == len(wins) - 1 else None

    @property
    def groups(self) -> tuple[Labels, ...]:
        """Sets of algorithms with no claimed difference. Empty if there is a control."""
        if self.posthoc.control is not None:
            return ()
        return find_indistinguishable_groups(self.beats, self.order, self.algorithms)

    @cached_property
    def conclusions(self) -> tuple[str, ...]:
        """The sentences that state the result."""
        return tuple(iter_conclusions(self))

    @cached_property
    def caveats(self) -> tuple[str, ...]:
        """The sentences on the limits of `conclusions`."""
        return tuple(iter_caveats(self))

    @cached_property
    def sentences(self) -> tuple[str, ...]:
        """The conclusions, the tests behind them, the caveats, and what was read."""
        evidence, data_notes = iter_evidence(self), iter_data_notes(self.results)
        return (*self.conclusions, *evidence, *self.caveats, *data_notes)

    @cached_property
    def methods(self) -> tuple[str, ...]:
        """The sentences that describe the analysis in a paper's methods section."""
        return (*iter_data_methods(self.results), *iter_test_methods(self))

    @property
    def verdict(self) -> str:
        """The `sentences`, one per line."""
        return "\n".join(self.sentences)

    @cached_property
    def tables(self) -> tuple[Table, ...]:
        """The tables of ranks, pairs and results."""
        return make_tables(self)

    def table(self, key: str) -> Table:
        """Return one of the `tables`.

        Parameters
        ----------
        key : str
            ``"ranks"``, ``"pairs"`` or ``"problems"``; with the preset, a number such as ``"IV"``.

        Returns
        -------
        Table
            The table, which has the export methods.

        Raises
        ------
        ValueError
            If no table has `key`.

        Examples
        --------
        >>> eg.stats.compare([[1, 2]] * 8, maximize=False).table("ranks").columns[:2]
        ['Algorithm', 'Mean rank']
        """
        return self.document().table(key)

    def document(self) -> Document:
        """Return the input of the export methods.

        Returns
        -------
        Document
            The verdict, the tables and the JSON fields.
        """
        title = format_title("Comparison", "by", self.results.name)
        return Document(title, self.sentences, self.tables, facts=collect_facts(self))
