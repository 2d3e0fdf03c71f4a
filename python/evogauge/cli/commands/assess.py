"""Evaluate the fronts of many runs, and test which algorithms are better by each indicator.

PATH is a directory such as ALGORITHM/PROBLEM/run files, the result directory of a study or of
another tool, or tables with the columns algorithm, problem, run and the objectives. Each problem's
normalisation, reference point and reference set are derived from its runs unless they are given,
and are printed.

  evogauge assess runs --report report
  evogauge assess PlatEMO/Data --reference-set analytic --normalize-platemo --indicators igd,hv
  evogauge assess runs.csv --indicators hv,epsilon --reference-set true_fronts/ --ref zdt1=1.1,1.1
"""

import argparse

from evogauge._base.text import format_count, format_quoted_names
from evogauge.assessment import DEFAULT_INDICATORS, Assessment, assess
from evogauge.cli import analysis, options
from evogauge.cli.indicator_options import (
    add_evaluation_options,
    add_indicator_selection,
    add_reference_data_options,
    get_indicator_options,
)
from evogauge.cli.output import print_diagnostic
from evogauge.io import get_source_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="PATH", help="- reads standard input")
    add_indicator_selection(
        parser, f"{','.join(DEFAULT_INDICATORS)}; see evogauge indicators --list"
    )
    add_evaluation_options(parser)
    options.add_direction_options(parser)
    add_reference_data_options(parser)
    options.add_compare_options(parser)
    analysis.add_executor_options(parser)
    options.add_output_options(parser)
    options.add_read_options(parser, fronts=True, runs=True)


def _print_input_summary(result: Assessment, sources: list[str]) -> None:
    name = get_source_name(sources[0]) + ", ..." * (len(sources) > 1)
    fronts = [front for runs in result.fronts.values() for front in runs]
    objectives = dict.fromkeys(reference.objectives for reference in result.frames.values())
    counts = ", ".join(map(str, sorted(set(map(len, objectives)))))
    columns = dict.fromkeys(column for names in objectives for column in names)
    is_named = not all(map(str.isdecimal, columns))
    point_count = sum(map(len, fronts))
    print_diagnostic(
        f"{name}: {format_count(len(fronts), 'run')}, {format_count(point_count, 'point')}"
        f", {counts} objective{'s' * (counts != '1')}"
        + f" ({format_quoted_names(columns)})"
        * is_named
    )


def run(arguments: argparse.Namespace) -> None:
    with analysis.connect_executor(arguments) as executor:
        result = assess(
            arguments.sources,
            DEFAULT_INDICATORS if arguments.indicators is None else arguments.indicators,
            executor=executor,
            threads=arguments.workers,
            **get_indicator_options(arguments),
            **options.get_compare_options(arguments),
            **options.get_read_options(arguments),
        )
    _print_input_summary(result, arguments.sources)
    analysis.print_result(result, arguments)
