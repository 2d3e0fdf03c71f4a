"""Measure how good each algorithm is at every budget, and how soon it reaches each target.

PATH holds runs with snapshots: the output of COCO, IOHprofiler, PlatEMO or a study, CEC result
matrices, or tables with an evaluations column. Fronts are reduced to an indicator first. The tables
are score, aocc, ecdf, attainment_ecdf, performance_profile, data_profile, ert, fixed_target and
fixed_budget.

  evogauge anytime exdata --restarts --per-dimension --report report
  evogauge anytime exdata --targets 1e-3,1e-8 --table ert --format latex
  evogauge anytime cec_results --rules cec2022 --table score
  evogauge anytime PlatEMO/Data --indicator igd --reference-set analytic
"""

import argparse
from typing import Any

from evogauge.assessment import anytime
from evogauge.cli import analysis, indicator_options, options
from evogauge.cli.output import print_diagnostic, print_document
from evogauge.io import get_source_name

_MEASURE_OPTIONS = ("targets", "budgets", "limits", "scale", "restarts", "per_dimension", "rules")
# The values that the shared indicator options have when they are not given.
_INDICATOR_DEFAULTS = {
    "normalize": True,
    "nondominated": False,
    "check_reference_set": True,
    "variants": {},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="PATH", help="- reads standard input")
    add = parser.add_argument_group("measures").add_argument
    for flag, metavar, help_text in (
        ("--targets", "X,Y,...", "of ERT and ECDF; default: from 1e2 to 1e-8, or from the runs"),
        ("--budgets", "N,M,...", "of the fixed-budget table; default: 10%%, 50%% and 100%%"),
        ("--limits", "LOW,HIGH", "of AOCC and the attainment ECDF; default: as for --targets"),
    ):
        add(flag, type=options.parse_point, metavar=metavar, help=help_text)
    add("--scale", choices=("log", "linear"), help="between the limits")
    add("--restarts", action="store_true", help="in the ECDF, restart failed runs as COCO does")
    add("--per-dimension", action="store_true", help="divide the ECDFs' budgets by the dimension")
    add("--dimensions", type=int, metavar="D", help="the number of variables, if not recorded")
    add("--rules", choices=anytime.RULES, help="also compute this competition's score")
    options.add_direction_options(parser)
    indicator_options.add_evaluation_options(parser)
    indicator_options.add_reference_data_options(parser)
    options.add_compare_options(parser)
    options.add_threads_option(parser)
    options.add_output_options(parser)
    options.add_read_options(parser, fronts=True, results=True, runs=True)


def _get_explicit_indicator_options(arguments: argparse.Namespace) -> dict[str, Any]:
    values = indicator_options.get_indicator_options(arguments)
    return {name: value for name, value in values.items() if value != _INDICATOR_DEFAULTS.get(name)}


def run(arguments: argparse.Namespace) -> None:
    analysis.check_report_directory(arguments)
    result = anytime.analyze_runs(
        arguments.sources,
        dimensions=arguments.dimensions,
        threads=arguments.threads,
        **{name: getattr(arguments, name) for name in _MEASURE_OPTIONS},
        **_get_explicit_indicator_options(arguments),
        **options.get_compare_options(arguments),
        **options.get_read_options(arguments),
    )
    name = get_source_name(arguments.sources[0]) + ", ..." * (len(arguments.sources) > 1)
    print_diagnostic(f"{name}: {result.trajectories.description}")
    for note in result.trajectories.notes:
        print_diagnostic(f"{name}: {note}")
    print_document(result.document(), arguments)
    analysis.write_report(result, arguments)
