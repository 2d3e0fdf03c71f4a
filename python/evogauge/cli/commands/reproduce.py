"""Run the experiment of García, Molina, Lozano and Herrera (2007), and print its tables I to IX.

Four genetic algorithms, the 25 functions of CEC 2005 in 10 variables, 50 runs of 100 000
evaluations. The same command resumes after an interruption.
"""

import argparse

from evogauge.cli import analysis, options
from evogauge.garcia2007 import BUDGET, CHC_VARIANTS, MUTATIONS, RUNS, SCORINGS, reproduce


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_argument = parser.add_argument
    add_argument("--out", required=True, metavar="DIR", help="the directory that stores the runs")
    add_argument("--runs", type=int, default=RUNS, metavar="N", help=f"default: {RUNS}")
    add_argument(
        "--budget", type=float, default=BUDGET, metavar="N", help=f"per run; default: {BUDGET}"
    )
    add_argument(
        "--mutation",
        choices=MUTATIONS,
        default=MUTATIONS[0],
        help="the unit of the mutation rate; default: gene, as in the paper",
    )
    add_argument(
        "--chc",
        choices=list(CHC_VARIANTS),
        default="library",
        help="the CHC of the authors' later library (default), or Eshelman's original",
    )
    add_argument(
        "--scoring",
        choices=SCORINGS,
        default=SCORINGS[0],
        help="score a run by its final population (default, as in the paper) or all its points",
    )
    add_argument("--seed", type=int, default=1, metavar="N", help="default: 1")
    analysis.add_executor_options(parser)
    options.add_output_options(parser)


def run(options: argparse.Namespace) -> None:
    names = "runs", "budget", "mutation", "chc", "scoring", "seed", "workers"
    settings = {name: getattr(options, name) for name in names}
    with analysis.connect_executor(options) as executor:
        result = reproduce(options.out, executor=executor, **settings)
    analysis.print_run_counts(result.study, options.out)
    analysis.print_result(result, options)
