"""Bare numbers with a point per row, as moocore, WFG and ``numpy.savetxt`` write them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evogauge._base.column_roles import LABEL_ROLES, find_series, get_role
from evogauge._base.errors import InputError
from evogauge._base.table import Column, Table, format_cell, get_keys, is_counting, is_number
from evogauge.io.options import ReadOptions
from evogauge.io.run_table import make_column_names
lazy from evogauge.io.formats.table import Row

_OBJECTIVE_COUNT = re.compile(
    r"(?:n_?objs?|objectives)\s*[=:]\s*(\d{1,3})\b(?!,\d)|\b(\d{1,3}) objectives", re.IGNORECASE
)
# A space within a label, or one that may separate thousands.
_SPACE_IN_CELL = re.compile(r"[^\s\d] \S|\S [^\s\d.+-]|\d \d{3}(?![\d.])")


def is_aligned(text: str) -> bool:
    """Whether `text` has no header, and runs of tabs and spaces align its columns."""
    sample = text[:4096].lstrip("\n")
    cells = sample.partition("\n")[0].split()
    is_bare = all(map(is_number, cells)) and not is_counting(cells, [0])
    return is_bare and "," not in sample and not _SPACE_IN_CELL.search(sample)


def _find_comment_names(
    comments: dict[int, str], rows: Sequence[Row], delimiter: str, options: ReadOptions, source: str
) -> list[str] | None:
    width = len(rows[0].cells)
    for comment in reversed(comments.values()):
        names = re.split(r"[\s,;]+", comment.rpartition(":")[2].strip("%/#, \t"))
        is_numbered = find_series(tuple(names)).keys() - {""}
        if is_numbered and len(names) == width and not any(map(is_number, names)):
            return names
    comment = comments.get(rows[0].line - 1, "")
    names = [name.strip() for name in comment.split(delimiter.strip(" ") or None)]
    if len(names) != width or not all(names) or any(map(is_number, names)):
        return None
    keys = [*np.ravel(options.get("objectives") or ()), *np.ravel(options.get("group_by") or ())]
    if delimiter != " " or {*keys} & {*names} or options.get("kind") == "results":
        return names
    # A sentence may have as many words as there are columns.
    for index, name in enumerate(names):
        cells = [format_cell(cell) for row in rows for cell in row.cells[index : index + 1]]
        if get_role(name) and "".join(cells).isdecimal() and not keys:
            reason = f"column {index + 1}, which a comment calls {name!r}, may hold labels"
            raise InputError(reason, source, None, [{"group_by": [name]}, {"header": False}])
    return None


def _check_objective_count(comments: dict[int, str], width: int, source: str) -> None:
    """Reject rows with more numbers than a comment above them declares objectives."""
    keys = make_column_names(width)
    for line, comment in comments.items():
        match = _OBJECTIVE_COUNT.search(comment)
        if match and 1 < (count := int(match[1] or match[2])) < width:
            reason = f"the comment declares {count} objectives, but there are {width} columns"
            choices = [{"objectives": keys[-count:]}, {"objectives": keys[:count]}]
            raise InputError(reason, source, line, choices)


def _check_commas(titles: Sequence[Row], rows: Sequence[Row], delimiter: str, source: str) -> None:
    """Reject rows that another delimiter would give another meaning."""
    texts = [",".join(map(str, row.cells)) for row in rows]
    if delimiter == "," and all(re.fullmatch(r"-?\d+(,\d+)?", text) for text in texts):
        has_fraction = any(re.search(r",0\d", text) or "," not in text for text in texts)
        if has_fraction or titles or all(text.startswith("0,") for text in texts):
            reason = "the comma may be a decimal mark or separate two columns"
            raise InputError(reason, source, rows[0].line, [{"decimal": ","}, {"delimiter": ","}])
    for line, (title, *others) in titles[-1:]:
        if not others and 1 < len(rows[0].cells) == len(re.split(r"[,;|]\b", str(title))):
            reason = "the line may be a header, but has another delimiter than the rows"
            raise InputError(reason, source, line, [{"skip_lines": line}])


def _check_first_row(rows: Sequence[Row], delimiter: str, text: str, source: str) -> None:
    """Reject a first row of integers that may describe the other rows."""
    (line, first), *others = rows
    cells = [format_cell(cell) for row in others for cell in row.cells]
    if is_counting(first, [0]) and delimiter != " " and any(len(cell) > 1 for cell in cells):
        reason = "the row may hold values, or the default column names of pandas"
        raise InputError(reason, source, line, [{"header": True}, {"header": False}])
    is_shape = first[1:] == ["2"] and first[0] == str(text.rstrip().count("\n") + 1 - line)
    if is_shape and "." in "".join(cells):
        reason = "the row may hold a point, or the numbers of points and objectives"
        raise InputError(reason, source, line, [{"skip_lines": line}, {"header": False}])


def find_column_names(
    text: str,
    titles: Sequence[Row],
    rows: Sequence[Row],
    delimiter: str,
    options: ReadOptions,
    source: str,
) -> list[str]:
    """Return the names that a comment gives the columns. Raise if `rows` may not be bare points."""
    if not options.keys() & {"delimiter", "decimal", "skip_lines"}:
        _check_commas(titles, rows, delimiter, source)
    lines = enumerate(text.split("\n", rows[0].line - 1)[:-1], 1)
    comments = {line: comment[1:] for line, comment in lines if comment.startswith(("#", "%"))}
    if "header" not in options:
        _check_first_row(rows, delimiter, text, source)
        if names := _find_comment_names(comments, rows, delimiter, options, source):
            return names
    if not options.keys() & {"objectives", "group_by"}:
        _check_objective_count(comments, len(rows[0].cells), source)
    return []


def _check_counters(table: Table, objectives: list[Column]) -> None:
    """Programs write the number of the set or of the row before or after a point."""
    for column in (objectives[0], objectives[-1]):
        numbers = column.numbers
        is_candidate = (
            numbers[0] in (0, 1) and numbers[0] < numbers[-1] and np.isfinite(numbers).all()
        )
        if is_candidate and np.isin(steps := np.diff(numbers), (0, 1)).all():
            others = get_keys(other for other in objectives if other is not column)
            choice = {"objectives": others} if steps.all() else {"group_by": [column.key]}
            reason = f"column {column.key!r} counts up, so it may number the sets or rows"
            raise table.make_error(reason, choice, {"objectives": get_keys(objectives)})


def number_sets(table: Table, options: ReadOptions) -> Table:
    """Add a column that numbers the sets between blank lines. Raise if one may do so already."""
    objectives = table.get_columns("value")
    is_checked = "objectives" not in options and len(objectives) > 2 and len(table) > 7
    if is_checked and any(column.has_fractions for column in objectives):
        _check_counters(table, objectives)
    rows = table.lines.searchsorted(np.array(table.separator_lines, table.lines.dtype))
    starts = rows[np.diff(rows, prepend=0) > 0]
    starts, mode = starts[starts < len(table)], options.get("blank_lines")
    if len(starts) and (mode == "split" or (mode is None and table.separates_sets)):
        numbers = np.arange(1, len(starts) + 2).repeat(np.diff([0, *starts, len(table)]))
        return replace(table, columns=[*table.columns, Column("set", "set", numbers, role="run")])
    if mode or not len(starts) or table.get_columns(*LABEL_ROLES):
        return table
    if table.separates_sets is None:
        reason = "the separator above this row may or may not start a new set"
        choices = {"blank_lines": "split"}, {"blank_lines": "ignore"}
        raise table.make_error(reason, *choices, row=starts[0])
    return replace(table, notes=(f"the gap above line {table.lines[starts[0]]} starts no new set",))
