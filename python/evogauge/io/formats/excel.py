"""Excel workbooks (xlsx). openpyxl parses the cells; formulas count with their saved values."""

import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
lazy from xml.parsers import expat

from evogauge._base.errors import InputError
from evogauge._base.extras import import_extra
from evogauge._base.table import Cell, is_number
from evogauge._base.text import format_quoted_names
from evogauge.io.formats._runs import note_unused_names
from evogauge.io.formats._zip import open_archive
from evogauge.io.formats.mean_sd_table import select_centres
from evogauge.io.formats.split_results import join_named_tables
from evogauge.io.options import MAX_CELLS, MAX_COLUMNS, MAX_SUGGESTIONS, ReadOptions, check_limit
from evogauge.io.path_templates import infer_role
from evogauge.io.run_table import RunTable
from evogauge.io.source import Source
lazy from evogauge.io.directories import apply_labels
lazy from evogauge.io.dispatch import convert_table
lazy from evogauge.io.formats.table import make_row, parse_rows
lazy from evogauge.io.result_rows import is_measure

MAX_WORKBOOK_BYTES = 2**28
_MAX_ROWS = 2**20
_SUMMARY_SHEET = re.compile(r"summary|overview|statistics|ranks|rankings?", re.IGNORECASE)


def matches(source: Source) -> bool:
    return source.head.startswith(b"PK\x03\x04") and b"[Content_Types].xml" in source.data


def _scan_sheet(stream: Any, name: str) -> list[str]:
    """Return the merged ranges. Reject a long row here, since openpyxl builds rows whole."""
    merged_ranges: list[str] = []
    child_counts = [0]

    def start_element(tag: str, attributes: dict[str, str]) -> None:
        child_counts[-1] += 1
        if len(child_counts) > 3 and child_counts[-1] > MAX_COLUMNS:
            check_limit(child_counts[-1], MAX_COLUMNS, "column count", name)
        child_counts.append(0)
        if tag.endswith("mergeCell"):
            merged_ranges.append(attributes["ref"])

    parser = expat.ParserCreate()
    parser.StartElementHandler = start_element
    parser.EndElementHandler = lambda _: child_counts.pop()
    parser.ParseFile(stream)
    return merged_ranges


def _convert_cell(value: Any) -> Cell:
    return value if isinstance(value, float) else "" if value is None else str(value).strip()


def _read_rows(sheet: Any, merged_ranges: list[str], name: str) -> list[list[Any]]:
    sheet.reset_dimensions()
    rows, cell_count = [], 0
    for cells in sheet.iter_rows(values_only=True):
        rows.append(list(map(_convert_cell, cells)))
        check_limit(len(rows), _MAX_ROWS, "row count", name)
        check_limit(cell_count := cell_count + len(cells), MAX_CELLS, "cell count", name)
    # A label that spans rows belongs to each of them.
    for reference in merged_ranges:
        column, top, _, bottom = import_extra("openpyxl.utils", "report").range_boundaries(
            reference
        )
        for row in rows[top:bottom]:
            if len(row) >= column <= len(rows[top - 1]):
                row[column - 1] = rows[top - 1][column - 1]
    return rows


def _read_sheets(source: Source) -> Iterator[tuple[str, list[list[Any]]]]:
    excel = import_extra("openpyxl.reader.excel", "report")
    archive = open_archive(source, MAX_WORKBOOK_BYTES)
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = excel.ExcelReader(io.BytesIO(source.data), read_only=True, data_only=True)
            reader.read_manifest()
            reader.read_workbook()
            merged_ranges = {
                sheet.name: _scan_sheet(archive.open(relation.target), source.name)
                for sheet, relation in reader.parser.find_sheets()
            }
            reader.read()
        for sheet in reader.wb.worksheets:
            yield sheet.title, _read_rows(sheet, merged_ranges[sheet.title], source.name)
    except InputError, MemoryError:
        raise
    except Exception as error:  # openpyxl has no common class for a corrupt file.
        raise InputError(f"the workbook is corrupt: {error}", source.name) from None


def _select_sheets(
    all_names: list[str], names: list[str], options: ReadOptions, source: str
) -> list[str]:
    """Return the requested sheet, or else those `names` that are not statistics of the others."""
    if (sheet := options.get("sheet")) is not None:
        if matches := [name for name in all_names if name.casefold() == sheet.casefold()]:
            return matches
        raise InputError(
            f"there is no sheet {sheet!r} among {format_quoted_names(all_names)}", source
        )
    if "pattern" in options:
        return names
    if len(centres := select_centres(names)) == 1:
        return [names[index] for index in centres]
    return [name for name in names if not _SUMMARY_SHEET.fullmatch(name)] or names


def read(source: Source, options: ReadOptions) -> RunTable:
    """Read the sheets that have numbers. If there are several, their names are labels."""
    sheets = dict(_read_sheets(source))
    names = [name for name, rows in sheets.items() if any(any(map(is_number, row)) for row in rows)]
    selected_names = _select_sheets(list(sheets), names, options, source.name)
    try:
        tables = {}
        for name in selected_names:
            location = f"{source.name}, sheet {name!r}" if len(names) > 1 else source.name
            rows = [make_row(line, cells, location) for line, cells in enumerate(sheets[name], 1)]
            table = parse_rows(rows, location, options)
            is_separate = not table.has_header or is_measure(name) or name.startswith("Sheet")
            if is_separate and len(selected_names) > 1 and "pattern" not in options:
                reason = f"the sheets {format_quoted_names(names)} all have numbers"
                raise InputError(reason, source.name)
            tables[name] = convert_table(table, options)
        if len(tables) > 1:
            (runs := join_named_tables(tables, source.name, options)).check_unique()
        else:
            runs = next(iter(tables.values()), RunTable.from_runs([]))
            if len(names) > 1 and runs.problems == ("",) and infer_role(names) == "problem":
                runs = apply_labels(runs, {"problem": selected_names[0]}, options)
    except InputError as error:
        if len(selected_names) > 1:
            error.suggested_options += tuple({"sheet": name} for name in names[:MAX_SUGGESTIONS])
        raise
    unused_names = [name for name in names if name not in tables and "sheet" not in options]
    return replace(runs, notes=(*runs.notes, *note_unused_names(unused_names, "sheet")))
