"""Ranking tests: from a table of results to a verdict. Start with `compare`."""

from evogauge.stats.adjustment import ADJUSTMENTS as ADJUSTMENTS
from evogauge.stats.adjustment import adjust
from evogauge.stats.aggregation import Aggregate as Aggregate
from evogauge.stats.aggregation import compute_spread as compute_spread
from evogauge.stats.analysis import compare
from evogauge.stats.analysis import validate_compare_options as validate_compare_options
from evogauge.stats.assumptions import Assumptions, check_assumptions
from evogauge.stats.bayesian import Bayesian, bayesian_sign_test, bayesian_signed_rank
from evogauge.stats.comparison import Comparison
from evogauge.stats.effects import (
    Effects,
    RankIntervals,
    contrast_estimation,
    effect_sizes,
    rank_intervals,
)
from evogauge.stats.entries import as_sample as as_sample
from evogauge.stats.independent_tests import RankSum, a12, kruskal_wallis, rank_sum
from evogauge.stats.omnibus import aligned_ranks, friedman, iman_davenport, kendall_w, quade
from evogauge.stats.omnibus_result import Omnibus
from evogauge.stats.options import CompareOptions
from evogauge.stats.paired_tests import PVALUE_METHODS as PVALUE_METHODS
from evogauge.stats.paired_tests import ZERO_RULES as ZERO_RULES
from evogauge.stats.paired_tests import (
    SignTest,
    Wilcoxon,
    familywise_error,
    sign_test,
    wilcoxon,
    wilcoxon_critical_value,
)
from evogauge.stats.per_problem_tests import PER_PROBLEM_TESTS as PER_PROBLEM_TESTS
from evogauge.stats.per_problem_tests import PerProblem, per_problem
from evogauge.stats.posthoc_result import Posthoc
from evogauge.stats.posthoc_tests import POSTHOC_TESTS as POSTHOC_TESTS
from evogauge.stats.posthoc_tests import critical_difference, posthoc
from evogauge.stats.rank_schemes import MeanRanks
from evogauge.stats.rank_schemes import as_testable_results as as_testable_results
from evogauge.stats.ranks import argsort_by_rank as argsort_by_rank
from evogauge.stats.reading import read_results
from evogauge.stats.results import Results
from evogauge.stats.results import ResultsLike as ResultsLike
from evogauge.stats.results import as_directed_results as as_directed_results
from evogauge.stats.results import as_results as as_results
from evogauge.stats.robust_tests import robust_rank_sum
from evogauge.stats.summary.data_notes import iter_data_notes as iter_data_notes
from evogauge.stats.summary.methods import iter_data_methods as iter_data_methods
from evogauge.stats.summary.verdict import format_win_clauses as format_win_clauses
lazy from evogauge.garcia2007 import PaperComparison, garcia2007

# The public API. The other names above are for the other packages of evogauge.
__all__ = [
    "Assumptions",
    "Bayesian",
    "CompareOptions",
    "Comparison",
    "Effects",
    "MeanRanks",
    "Omnibus",
    "PaperComparison",
    "PerProblem",
    "Posthoc",
    "RankIntervals",
    "RankSum",
    "Results",
    "SignTest",
    "Wilcoxon",
    "a12",
    "adjust",
    "aligned_ranks",
    "bayesian_sign_test",
    "bayesian_signed_rank",
    "check_assumptions",
    "compare",
    "contrast_estimation",
    "critical_difference",
    "effect_sizes",
    "familywise_error",
    "friedman",
    "garcia2007",
    "iman_davenport",
    "kendall_w",
    "kruskal_wallis",
    "per_problem",
    "posthoc",
    "quade",
    "rank_intervals",
    "rank_sum",
    "read_results",
    "robust_rank_sum",
    "sign_test",
    "wilcoxon",
    "wilcoxon_critical_value",
]
