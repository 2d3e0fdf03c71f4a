"""Selects the format of one file, and whether a table holds fronts or results."""

from dataclasses import replace

import numpy as np

from evogauge._base.column_roles import KEY_ROLES, OBJECTIVE_STEMS, assign_roles, find_series
from evogauge._base.errors import InputError
from evogauge._base.table import Table, group_rows
from evogauge._base.text import format_quoted_names
from evogauge.io.formats import DIRECTORY_FORMATS, FILE_FORMATS, optuna
from evogauge.io.formats.metric_rows import pivot_metrics
from evogauge.io.formats.table import parse_text
from evogauge.io.front_rows import convert_fronts
from evogauge.io.options import ReadOptions
from evogauge.io.result_rows import convert_results
from evogauge.io.run_table import RunTable
from evogauge.io.source import Source

_TEXT_FORMATS = ("jmetal", "optuna", "point_sets", "table")
FORMAT_NAMES = tuple(sorted({*FILE_FORMATS, *DIRECTORY_FORMATS, *_TEXT_FORMATS}))
_RESULT_OPTIONS = {"value_columns", "indicator", "repeats", *(f"{r}_column" for r in KEY_ROLES)}


def _drop_empty_cells(table: Table) -> Table:
    """Drop unnamed empty columns, empty rows and repeated headers."""
    columns = [c for c in table.columns if (c.name and table.has_header) or not c.is_empty.all()]
    if len(columns) < len(table.columns) and not table.has_header:
        columns = [replace(c, name=str(n), key=str(n)) for n, c in enumerate(columns, 1)]
    table = replace(table, columns=columns)
    if columns and all(column.is_empty.any() for column in reversed(columns)):
        is_blank = np.all([column.is_empty for column in columns], axis=0)
        table = replace(table.drop_rows(is_blank), separator_lines=table.lines[is_blank].tolist())
    if table.has_header and columns and all(column.cells.dtype == object for column in columns):
        is_header = np.all([c.cells == c.name for c in table.columns if c.name], axis=0)
        if lines := table.lines[is_header].tolist():
            table = table.drop_rows(is_header, "a repeated header")
            return replace(table, separator_lines=lines, separates_sets=None)
    return table


def _holds_results(table: Table, options: ReadOptions) -> bool:
    """Without `kind`, a table holds results if its labels identify each row."""
    if options.keys() & {"kind", "objectives", "group_by", *_RESULT_OPTIONS}:
        return options.get("kind") == "results" or bool(options.keys() & _RESULT_OPTIONS)
    if not table.has_header or find_series(table.names).keys() & OBJECTIVE_STEMS:
        return False
    table = assign_roles(table, {})
    row_names = [column for column in table.columns[:1] if column.role == "text"]
    keys = table.get_columns(*KEY_ROLES, "indicator") or row_names
    return bool(keys) and len(group_rows([c.text for c in keys], len(table))[1]) == len(table)


def convert_table(table: Table, options: ReadOptions) -> RunTable:
    if not len(table := _drop_empty_cells(table)):
        return replace(RunTable.from_runs([]), skipped=table.skipped)
    if optuna.matches_table(table, options):
        return optuna.convert_trials(table, options)
    if _holds_results(table, options):
        return convert_results(table, options)
    return convert_fronts(*pivot_metrics(table, options))


def read_file(source: Source, options: ReadOptions) -> RunTable:
    """Read one file. Labels that it does not record stay empty."""
    if (name := options.get("format")) in (None, "jmetal"):
        matches = [name for name, module in FILE_FORMATS.items() if module.matches(source)]
        if len(matches) > 1:
            reason = f"it has the signatures of {format_quoted_names(matches)}"
            raise InputError(reason, source.name, None, [{"format": name} for name in matches])
        name = matches[0] if matches else "table"
    if name in FILE_FORMATS:
        return FILE_FORMATS[name].read(source, options)
    if name in DIRECTORY_FORMATS:
        raise InputError(f"format {name!r} is for directories", source.name)
    options = options | {"header": False} if name == "point_sets" else options
    return convert_table(parse_text(source, options), options)
