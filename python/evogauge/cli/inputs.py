"""Reads the files that a command names, and reports on standard error what it read."""

import argparse
from collections import defaultdict
from dataclasses import replace

from evogauge._base.arrays import FINITE, FloatArray, as_points
from evogauge._base.errors import InputError
from evogauge._base.text import format_count, format_quoted_names
from evogauge.cli.options import get_read_options
from evogauge.cli.output import print_diagnostic
from evogauge.io import (
    Fronts,
    RunTable,
    get_source_name,
    merge_problem_info,
    read_fronts,
    resolve_directions,
)

_MAX_LISTED_LINES = 5


def print_omissions(name: str, table: RunTable | Fronts) -> None:
    """Report the lines, columns and files that the reader did not use."""
    lines_by_reason = defaultdict(list)
    for line, reason in table.skipped:
        lines_by_reason[reason].append(line)
    for reason, lines in lines_by_reason.items():
        lines_text = ", ".join(map(str, lines[:_MAX_LISTED_LINES])) + ", ..." * (
            len(lines) > _MAX_LISTED_LINES
        )
        print_diagnostic(
            f"{name}: skipped {format_count(len(lines), 'line')} ({reason}), at line {lines_text}"
        )
    for note in table.notes:
        print_diagnostic(f"{name}: {note}")


def _load_fronts(path: str, **options: object) -> Fronts:
    fronts, name = read_fronts(path, **options), get_source_name(path)  # type: ignore[arg-type]
    if not fronts.objectives:
        raise InputError("there are no points", name)
    is_named = any(not objective.isdecimal() for objective in fronts.objectives)
    columns = f" ({', '.join(map(repr, fronts.objectives))})" if is_named else ""
    groups = f", by {format_quoted_names(fronts.group_by)}" if fronts.group_by != ("set",) else ""
    print_diagnostic(f"{name}: {fronts.description}{columns}{groups}")
    print_omissions(name, fronts)
    return fronts


def load_all_fronts(paths: list[str], arguments: argparse.Namespace) -> list[Fronts]:
    """Read files with the same objectives, and set ``arguments.maximize`` to their directions."""
    files = [_load_fronts(path, **get_read_options(arguments)) for path in paths]
    problem_info, first_name = files[0].info, get_source_name(paths[0])
    for path, fronts in zip(paths, files, strict=True):
        # Negative indices give the same objectives other column numbers in each file.
        is_numbered = arguments.objectives and all(map(str.isdecimal, fronts.objectives))
        other = (
            replace(fronts.info, objectives=problem_info.objectives) if is_numbered else fronts.info
        )
        problem_info = merge_problem_info(problem_info, other, first_name, get_source_name(path))
    flags = resolve_directions(problem_info, arguments.maximize, first_name)
    if (len(set(flags)) > 1 and isinstance(arguments.maximize, dict | None)) or any(
        problem_info.maximize or ()
    ):
        pairs = zip(problem_info.objectives, flags, strict=True)
        print_diagnostic(
            f"directions: {', '.join(f'{n} ({"max" if flag else "min"})' for n, flag in pairs)}"
        )
    arguments.maximize = (
        list(flags) if len(set(flags)) > 1 or isinstance(arguments.maximize, list) else flags[0]
    )
    return files


def add_reference_set_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `load_reference_set` needs."""
    parser.add_argument(
        "--reference-set",
        metavar="FILE",
        help="the true front or an approximation; default: the non-dominated points of all sets",
    )
    parser.add_argument(
        "--same-layout",
        action="store_true",
        help="apply --objectives and the other input options to the reference set too",
    )


def load_reference_set(
    arguments: argparse.Namespace, paths: list[str], files: list[Fronts]
) -> FloatArray:
    """Return all points in the file of ``--reference-set``, which must match the other `files`."""
    # It usually comes from another program, and then --skip-lines would drop its points.
    options = get_read_options(arguments) if arguments.same_layout else {}
    name = get_source_name(arguments.reference_set)
    try:
        fronts = _load_fronts(
            arguments.reference_set, **options | {"group_by": [], "blank_lines": "ignore"}
        )
        merge_problem_info(files[0].info, fronts.info, get_source_name(paths[0]), name)
    except InputError as error:
        if not arguments.same_layout:
            error.reason += " (input options apply to the reference set only with --same-layout)"
            error.suggested_options = tuple(
                s | {"same_layout": True} for s in error.suggested_options
            )
        raise
    return as_points(fronts[-1], f"{name}: reference set", None, FINITE)
