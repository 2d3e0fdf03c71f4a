"""Delimited text. The csv module splits small files, and pandas parses the rows of large ones."""

import contextlib
import csv
import io
import itertools
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from evogauge._base.column_roles import find_series, get_role
from evogauge._base.errors import InputError
from evogauge._base.table import (
    Cell,
    Column,
    Skipped,
    Table,
    format_cell,
    is_counting,
    is_number,
    is_value_like,
    make_columns,
    parse_number,
)
from evogauge._base.text import format_count
from evogauge.io.formats import point_sets, stacked_header
from evogauge.io.options import MAX_CELLS, MAX_COLUMNS, ReadOptions, check_limit
from evogauge.io.run_table import make_column_names
from evogauge.io.source import SAMPLE_SIZE, Source

_HEAD_ROWS = 40
# Neither a spreadsheet's error value, such as #N/A, nor a cell such as "#" or "#Best".
_CELL_GUARD = r"(?!N/A|[A-Z/0]+[!?]|([Bb]est|[Ww]ins?)?[,;\t])"
_COMMENT = re.compile(rf'#{_CELL_GUARD}(?:(?<![^\n]#).*|(?<=[\d\s] #)[^"\n]*$)', re.MULTILINE)
_COMMENTED_ROW = re.compile(rf"\n#{_CELL_GUARD}\S[^\n,;]*[,;\t].*\d")
_LEADING_NUMBER = re.compile(r"\t[-+\N{MINUS SIGN}]?(\d(?:[\d.,]*\d)?)")
# Also the rule below the header of a Markdown table.
_UNIT = re.compile(
    r"(?i)[(\[](1/)?\D.*[)\]]|[-:]*|[%°$€]\w?|[kmcµ]?([smgnjw]|pa|wh)|sec|min|eur|usd"
)
# Only an empty cell is missing, and rows keep their line numbers.
_CSV_OPTIONS: Any = {"keep_default_na": False, "na_values": [""], "skip_blank_lines": False}


class Row(NamedTuple):
    line: int
    cells: Sequence[Cell]

    @property
    def filled_cells(self) -> list[Cell]:
        return [cell for cell in self.cells if cell != ""]

    @property
    def is_text(self) -> bool:
        """Whether the row has names only. A name may start with a digit, as "2opt" does."""
        cells = self.filled_cells
        return not any(map(is_number, cells)) and 2 * sum(map(is_value_like, cells)) < len(cells)

    @property
    def has_known_names(self) -> bool:
        names = tuple(str(cell) for cell in self.filled_cells if not is_value_like(cell))
        return any(map(get_role, names)) or bool(find_series(names))


def make_row(line: int, cells: list[Any], source: str) -> Row:
    check_limit(len(cells), MAX_COLUMNS, "column count", source)
    while cells and cells[-1] == "":
        cells.pop()
    return Row(line, cells)


def _has_row_names(rows: Sequence[Row], width: int, is_quoted: bool) -> bool:
    """Whether the first row names all columns but the row names, as R and pandas write it."""
    if len(rows) < 2 or len(rows[0].cells) != width - 1 or (rows[1].is_text and rows[1].cells[1:]):
        return False
    names = [row.cells[0] for row in rows[1:]]
    are_names = not any(map(is_value_like, names)) or is_counting(names)
    return is_quoted or (are_names and width > 2 and not get_role(str(rows[0].cells[0])))


def _is_title(rows: Sequence[Row], width: int, is_spaced: bool) -> bool:
    if len(rows) < 2 or is_value_like((cells := rows[0].filled_cells)[0]):
        return False
    if all(len(row.filled_cells) == 1 for row in rows[1:][-3:]):
        return rows[1].is_text or (len(cells) > 1 and is_spaced)
    if len(cells) == 1:
        return rows[0].cells[0] != "" or width > 2
    if is_spaced and len(cells) != width:
        return 2 * sum(map(is_number, cells)) < len(cells)
    # A key and a value, such as a date, above a wider header or a blank line.
    pairs = [(upper, lower) for upper, lower in itertools.pairwise(rows[:8]) if lower.is_text]
    is_above_header = any(len(b.cells) + (b.line > a.line + 1) > 2 for a, b in pairs)
    return len(rows[0].cells) == 2 and is_above_header


def _is_header(row: Row, next_row: Row) -> bool:
    if is_counting(row.cells[1:]) and not is_number(row.cells[0]):
        return row.cells[0] == "" or not all(format_cell(c).isdecimal() for c in next_row.cells[1:])
    pairs = zip(row.cells, next_row.cells, strict=False)
    name_count = sum(not is_value_like(cell) and is_number(below) for cell, below in pairs if cell)
    has_role = row is not next_row and any(get_role(str(cell)) for cell in row.filled_cells)
    return row.is_text or has_role or name_count > sum(map(is_number, row.cells))


def _find_header(
    rows: Sequence[Row], options: ReadOptions, source: str, is_spaced: bool, is_quoted: bool
) -> tuple[Sequence[Cell], list[Row], Sequence[Row]]:
    """Split the first non-empty `rows` into the column names, skipped rows and data rows."""
    widths = sorted(len(row.cells) for row in rows if not row.is_text) or [0]
    width = widths[len(widths) // 2]
    titles: list[Row] = []
    while not (has_row_names := _has_row_names(rows, width, is_quoted)):
        if "skip_lines" in options or not _is_title(rows, width, is_spaced):
            break
        titles, rows = [*titles, rows[0]], rows[1:]
    if not options.get("header", _is_header(upper := rows[0], lower := rows[:2][-1])):
        return [], titles, rows
    if len(rows) > 2 and all(_UNIT.fullmatch(str(cell)) for cell in lower.cells):
        titles, rows = [*titles, lower], [upper, *rows[2:]]
    elif len(rows) > 2 and lower.is_text and lower.cells != upper.cells:
        if levels := stacked_header.merge_levels(rows, width, is_spaced, source):
            return levels[0], titles, rows[levels[1] :]
        if "skip_lines" in options:
            return upper.cells, [*titles, lower], rows[2:]
        if is_spaced or lower.has_known_names > upper.has_known_names:
            return lower.cells, [*titles, upper], rows[2:]
        if lower.cells[0] == "" or is_value_like(rows[2].cells[0]):
            choices = [{"skip_lines": upper.line - 1}, {"skip_lines": upper.line}]
            raise InputError("the row may hold units or be the header", source, lower.line, choices)
    return [*[""] * has_row_names, *upper.cells], titles, rows[1:]


def _select_number_format(rows: Sequence[Row], delimiter: str, source: str) -> tuple[str, bool]:
    """Return the decimal mark, and whether the other mark separates thousands."""
    text = "\t".join(cell for row in rows for cell in ("", *row.cells) if isinstance(cell, str))
    has_commas = "," in text and delimiter != " "
    numbers = set(_LEADING_NUMBER.findall(text) if has_commas or delimiter == ";" else ())
    points, commas = ({n for n in numbers if parse_number(n, mark) >= 0} for mark in ".,")
    if points != commas:
        is_comma = len(commas) > len(points)
        evidence = "".join(commas - points if is_comma else points - commas)
        return (",", "." in evidence) if is_comma else (".", "," in evidence)
    # Each number is an integer or reads both ways. Beside 987, 1.234 may be over a thousand.
    marked, has_comma = [n for n in points if not n.isdecimal()], "," in "".join(points)
    if marked and (3 in map(len, points) if delimiter == ";" else has_comma):
        reason = f"the mark in {min(marked)!r} may be a decimal mark or separate thousands"
        raise InputError(reason, source, None, [{"decimal": ","}, {"decimal": "."}])
    return "," if has_comma else ".", False


def _check_widths(rows: Sequence[Row], width: int, is_spaced: bool, source: str) -> None:
    """Reject long rows. Between spaces reject short ones too: a missing cell shifts the others."""
    for index, (line, cells) in enumerate(rows):
        if len(cells) > width or (is_spaced and 0 < len(cells) < width):
            footer = [row.cells[0] for row in rows[index:] if row.cells]
            is_note = len(footer) < 6 and not any(map(is_number, footer))
            choice = {"skip_footer": len(footer)} if is_note else {"decimal": ","}
            reason = f"the row has {format_count(len(cells), 'cell')}, not {width}"
            raise InputError(reason, source, line, [choice])


def parse_rows(
    rows: Sequence[Row], source: str, options: ReadOptions, delimiter: str = "\t", text: str = ""
) -> Table:
    """Build a table from the `rows` of a worksheet, or of `text`."""
    filled = [row for row in rows if row.cells and row.line > (options.get("skip_lines") or 0)]
    filled = filled[: max(len(filled) - (options.get("skip_footer") or 0), 0)]
    head = filled[:_HEAD_ROWS]
    is_spaced, is_quoted = delimiter == " ", text.count('\n"') >= max(len(head) - 1, 1)
    header = _find_header(head, options, source, is_spaced, is_quoted) if head else ([], [], [])
    names, titles, body = header
    if not body:
        skipped = tuple(Skipped(row.line, "text without data rows") for row in filled)
        return Table(source, [], np.zeros(0, np.int64), skipped=skipped)
    separates_sets = False if names else (bool(text) and delimiter in " \t") or None
    names = names or point_sets.find_column_names(text, titles, body, delimiter, options, source)
    rows = [row for row in rows if body[0].line <= row.line <= filled[-1].line]
    check_limit((width := len(names or body[0].cells)) * len(rows), MAX_CELLS, "cell count", source)
    _check_widths(rows, width, is_spaced, source)
    grid = np.array([[*cells, *[""] * (width - len(cells))] for _, cells in rows], object)
    mark = options.get("decimal")
    number_format = (mark, True) if mark else _select_number_format(rows[:1000], delimiter, source)
    labels = [*map(format_cell, names)] or make_column_names(width)
    columns = make_columns(labels, grid.T, number_format=number_format)
    lines = np.array([row.line for row in rows])
    skipped = tuple(Skipped(row.line, "above the table") for row in titles)
    return Table(source, columns, lines, bool(names), skipped, separates_sets=separates_sets)


def _select_delimiter(text: str, options: ReadOptions) -> str:
    """Return the first of tab, semicolon, comma and bar that most of the last lines have."""
    lines = re.sub(r'"[^"]*"', "_", text).rstrip().rsplit("\n", _HEAD_ROWS)[-_HEAD_ROWS:]
    decimal_comma = r"(?<=\d),(?=\d)" if options.get("decimal") == "," else "^$"
    lines = [re.sub(decimal_comma, "", line.strip()) for line in lines if line.strip()]
    for delimiter in "\t;,|":
        count = sum(delimiter in line for line in lines)
        if 2 * count > len(lines) or (0 < len(lines) < 6 and delimiter in lines[-1]):
            return " " if delimiter == "\t" and point_sets.is_aligned(text) else delimiter
    return " "


def _split_rows(text: str, delimiter: str, source: str) -> Iterator[Row]:
    lines = io.StringIO(text.replace("\t", " ") if delimiter == " " else text)
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            yield make_row(line, [cell.strip() for cell in cells], source)
            line = reader.line_num + 1
    except csv.Error as error:
        reason = str(error) if "limit" in str(error) else "a quotation mark is not closed"
        raise InputError(reason, source, line) from None


def _check_commented_rows(text: str, first_line: int, source: str) -> None:
    for match in _COMMENTED_ROW.finditer(text) if "#" in text else ():
        if (line := text.count("\n", 0, match.end()) + 1) >= first_line:
            reason = "the line may be a comment or a row; add a space after #, or quote the label"
            raise InputError(reason, source, line)


def _parse_head(text: str, source: str, options: ReadOptions, size: Any) -> tuple[Table, str]:
    """Return the first `size` rows of `text`, or all for None, and the delimiter."""
    skip_count = options.get("skip_lines") or 0
    body = _COMMENT.sub("", re.sub(r"(?m)^.*", "", text, count=skip_count) if skip_count else text)
    delimiter = options.get("delimiter") or _select_delimiter(body, options)
    # Blank lines, which comments are by now, do not count towards `size`.
    stream = _split_rows(body, delimiter, source)
    rows = list(itertools.islice((row for row in stream if row.cells), size) if size else stream)
    table = parse_rows(rows, source, options, delimiter, text)
    if table and table.has_header:
        _check_commented_rows(text, table.lines[0] - 1, source)
    return table, delimiter


def _is_label_column(column: Column) -> bool:
    return get_role(column.name) in ("algorithm", "problem") or not column.is_numeric


def _read_csv(file: Any, head: Table, delimiter: str, sample: str) -> list[Any]:
    """Return all cells of the columns of `head`, which are the first rows of `file`."""
    is_padded = bool(re.search(r"\W |\t" if delimiter == " " else r"\W ", sample[-2000:]))
    settings = _CSV_OPTIONS | {"header": None, "skiprows": int(head.lines[0]) - 1}
    settings["sep"] = r"\s+" if delimiter == " " and is_padded else delimiter
    settings["decimal"] = head.columns[0].number_format[0]
    # Without `dtype`, pandas puts all floats in one array. With it, repeated labels are faster.
    labels = {i: column for i, column in enumerate(head.columns) if _is_label_column(column)}
    if any(column.is_numeric or column.has_repeats for column in labels.values()):
        settings["dtype"] = dict.fromkeys(labels, object)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = pd.read_csv(file, compression=None, skipinitialspace=is_padded, **settings)
    return [np.asarray(cells) for _, cells in frame.items()]


def _parse_large_file(source: Source, sample: str, options: ReadOptions) -> Table | None:
    """Parse a file with pandas. Return None unless all rows are like the first of `sample`."""
    head, delimiter = _parse_head(sample, source.name, options, _HEAD_ROWS // 2)
    if len(head) < 2:
        return None
    file: Any = source.path  # pandas reads a path in parallel.
    if not source.is_partial or ("#" in sample and _COMMENT.search(sample)):
        if head.has_header:
            _check_commented_rows(source.text, head.lines[0] - 1, source.name)
        file = io.BytesIO(_COMMENT.sub("", source.text).encode())
    size = len(source.data) if isinstance(file, io.BytesIO) else file.stat().st_size
    if (width := len(head.columns)) * size > 64 * MAX_CELLS:
        check_limit(width * source.data.count(b"\n"), MAX_CELLS, "cell count", source.name)
    arrays = _read_csv(file, head, delimiter, sample)
    columns = [replace(c, cells=cells) for c, cells in zip(head.columns, arrays, strict=False)]
    is_text = [column.cells.dtype == object for column in columns]
    if is_text != [*map(_is_label_column, head.columns)] or not pd.isna(arrays[width:]).all():
        return None
    has_short_rows = delimiter == " " and (columns[0].is_empty != columns[-1].is_empty).any()
    if has_short_rows or (is_text[0] and "\n#" in "\n".join(columns[0].text.labels)):
        return None
    lines = np.arange(head.lines[0], head.lines[0] + len(arrays[0]), dtype=np.int32)
    return replace(head, columns=columns, lines=lines)


def parse_text(source: Source, options: ReadOptions) -> Table:
    start = replace(source, is_partial=False).text if source.is_partial else source.text
    sample = start[: start.find("\n", SAMPLE_SIZE) + 1 or None]
    if (source.is_partial or sample != start) and "skip_footer" not in options:
        # The csv module locates the error.
        with contextlib.suppress(pd.errors.ParserError, UnicodeDecodeError):
            if table := _parse_large_file(source, sample, options):
                return table
    return _parse_head(source.text, source.name, options, None)[0]
