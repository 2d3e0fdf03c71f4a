"""The options and the output that the commands assess, compare, run and reproduce share."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from evogauge._base.text import format_count
from evogauge.cli.output import print_diagnostic, print_document
lazy from evogauge import assessment, render, report
lazy from evogauge._parallel.executor import connect_scheduler
lazy from evogauge.garcia2007 import Reproduction
lazy from evogauge.study import StudyResult


def check_report_directory(arguments: argparse.Namespace) -> None:
    """Fail before the computation if the report's extra or directory is not usable."""
    if arguments.report is not None:
        report.ReportDirectory(arguments.report).check_writable()


def write_report(result: report.Reportable, arguments: argparse.Namespace) -> None:
    if arguments.report is not None:
        sys.stdout.flush()
        path = report.write_report(
            result,
            arguments.report,
            digits=arguments.digits,
            column_order=arguments.column_order,
            workers=getattr(arguments, "workers", None),
        )
        print_diagnostic(f"wrote {path}")


def add_executor_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of `connect_executor`."""
    group = parser.add_argument_group("execution")
    group.add_argument(
        "--workers", "--threads", type=int, metavar="N", help="on this machine; default: every CPU"
    )
    add = group.add_mutually_exclusive_group().add_argument
    add("--executor", choices=("threads", "processes"), help="default: chosen by the kind of work")
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster, such as tcp://host:8786")


@contextmanager
def connect_executor(arguments: argparse.Namespace) -> Iterator[Any]:
    """Check that a report can follow, then yield the value for ``executor=``."""
    check_report_directory(arguments)
    if arguments.scheduler is None:
        yield arguments.executor
        return
    with connect_scheduler(arguments.scheduler) as client:
        print_diagnostic(f"{arguments.scheduler}: {format_count(len(client.nthreads()), 'worker')}")
        yield client


def print_run_counts(result: StudyResult, output_directory: str) -> None:
    print_diagnostic(
        f"{output_directory}: {format_count(len(result.runs), 'run')}, {result.reused} of them "
        f"from before, {len(result.failures)} failed"
    )


def print_result(
    result: assessment.AnalysisResult | Reproduction, arguments: argparse.Namespace
) -> None:
    """Print `result` or the selected table, and write the report if one is requested."""
    if arguments.table == "runs" and isinstance(result, assessment.AnalysisResult):
        document = render.Document(tables=[result.make_measure_table()])
    else:
        document = result.document()
    titles = [
        section.title
        for section, _, _ in document.iter_sections()
        if any(table.key == arguments.table for table in section.tables)
    ]
    if len(titles) > 1:
        print_diagnostic(
            f"{len(titles)} tables have the key {arguments.table!r}; this is that of {titles[0]!r}"
        )
    print_document(document, arguments)
    write_report(result, arguments)
