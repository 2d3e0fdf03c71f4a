"""Test which algorithms are better, from their results.

The results are a table (CSV, TSV, xlsx or LaTeX) with a column per algorithm or with the columns
algorithm, problem, run and value; several such files; or a directory of runs.
"""

import argparse
from dataclasses import replace

from evogauge import io, stats
from evogauge.cli import analysis, options
from evogauge.cli.inputs import print_omissions
from evogauge.cli.output import print_diagnostic, print_document


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="PATH", help="the results; - reads standard input"
    )
    parser.add_argument(
        "--assumptions", action="store_true", help="also test for normality and equal variances"
    )
    options.add_direction_options(parser, per_objective=False)
    options.add_compare_options(parser)
    options.add_output_options(parser)
    options.add_read_options(parser, results=True, runs=True)


def run(arguments: argparse.Namespace) -> None:
    analysis.check_report_directory(arguments)
    table = io.read_runs(arguments.files, kind="results", **options.get_read_options(arguments))
    results = stats.Results(table, maximize=arguments.maximize)
    name = io.get_source_name(arguments.files[0]) + ", ..." * (len(arguments.files) > 1)
    print_diagnostic(f"{name}: {results.description}")
    print_omissions(name, table)
    comparison = stats.compare(results, **options.get_compare_options(arguments))
    document = comparison.document()
    if arguments.assumptions:
        checks = stats.check_assumptions(comparison.results, alpha=comparison.alpha)
        document = replace(document, sections=[checks.document()])
    print_document(document, arguments)
    analysis.write_report(comparison, arguments)
