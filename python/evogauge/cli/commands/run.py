"""Run or resume the study that a TOML file describes, and compare the algorithms.

  runs = 25
  budget = 100_000
  problems = ["F1-F14"]             # of CEC 2005; or "cec2017", "bbob F1-F5", ...

  [algorithms]
  CHC = "CHC"
  "Large CHC" = { use = "CHC", population = 200 }
  Mine = "solvers.py:search"        # search(problem, budget, seed)

The output directory gets study.sqlite, results.csv and runs.csv. Python code that the file names
is executed.
"""

import argparse

from evogauge.cli import analysis, options
from evogauge.cli.output import print_diagnostic
from evogauge.study import read_study

_ALL_FAILED_STATUS = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="STUDY.toml")
    parser.add_argument("--out", required=True, metavar="DIR", help="the output directory")
    parser.add_argument("--retry-failed", action="store_true", help="repeat the failed runs")
    parser.add_argument(
        "--run-timeout",
        type=float,
        metavar="SECONDS",
        help="kill a run after this time, and record it as failed",
    )
    analysis.add_executor_options(parser)
    options.add_output_options(parser)


def run(arguments: argparse.Namespace) -> int:
    study = read_study(arguments.file, portable=arguments.scheduler is not None)
    with analysis.connect_executor(arguments) as executor:
        result = study.run(
            arguments.out,
            executor,
            workers=arguments.workers,
            retry_failed=arguments.retry_failed,
            run_timeout=arguments.run_timeout,
        )
    analysis.print_run_counts(result, arguments.out)
    if result.failures:
        print_diagnostic("--retry-failed repeats the failed runs")
    analysis.print_result(result, arguments)
    return _ALL_FAILED_STATUS if len(result.failures) == len(result.runs) else 0
