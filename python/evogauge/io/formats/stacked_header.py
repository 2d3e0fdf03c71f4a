"""Headers of several rows: papers' statistics below each algorithm, and pandas' column levels."""

import itertools
from collections.abc import Sequence

from evogauge._base.errors import InputError
from evogauge._base.table import Cell, format_cell, is_value_like
from evogauge.io.formats.mean_sd_table import select_centres
lazy from evogauge.io.formats.table import Row


def _join_levels(upper: Sequence[Cell], lower: Sequence[Cell]) -> list[str]:
    """Join two rows of names, where an upper name spans the empty cells to its right."""
    names, group = [], ""
    for top, bottom in itertools.zip_longest(upper, lower, fillvalue=""):
        group = format_cell(top) or group
        names.append(" ".join(dict.fromkeys(filter(None, (group, format_cell(bottom))))))
    return names


def _merge_pandas_levels(rows: Sequence[Row], source: str) -> list[str]:
    """Join two levels of column names, and the row below them that names the index."""
    upper, lower = (row.cells[len(rows[2].cells) :] for row in rows[:2])
    if len(set(upper) - {""}) == 1:
        names = list(map(format_cell, lower))
    elif not select_centres(names := _join_levels(upper, lower)):
        reason = "the columns have two levels of labels; stack one of them into a column"
        raise InputError(reason, source, rows[0].line)
    return [*map(format_cell, rows[2].cells), *names]


def merge_levels(
    rows: Sequence[Row], width: int, is_spaced: bool, source: str
) -> tuple[list[str], int] | None:
    """Return the names and the row count of a stacked header; None if `rows` start with none."""
    upper, lower, third = rows[:3]
    if is_spaced and len(upper.cells) + len(lower.cells) == width:
        # DataFrame.to_string() puts the name of the index on a line of its own.
        return list(map(format_cell, [*lower.cells, *upper.cells])), 2
    is_index_row = len(third.filled_cells) == len(third.cells) < len(lower.cells) == width
    if is_index_row and third.is_text and (upper.cells[0] == "" or third.has_known_names):
        return _merge_pandas_levels(rows, source), 3
    cells = lower.filled_cells
    has_repeats = 1 < len(set(cells)) < len(cells) and not any(map(is_value_like, cells))
    if has_repeats or (len(cells) == 1 and lower.has_known_names):
        return _join_levels(upper.cells, lower.cells), 2
    return None
