"""Tables with one row per point and objective, such as Ax's ``fetch_data().df``."""

import re
from dataclasses import replace

import numpy as np

from evogauge._base.column_roles import get_role
from evogauge._base.table import Table, group_rows, make_columns
from evogauge._base.text import format_quoted_names
from evogauge.io.options import ReadOptions

_VALUE = re.compile(r"mean|(metric_?|objective_?)?value|result", re.IGNORECASE)
_SPREAD = re.compile(r"sem|std|sd|var|n|(start|end)_time", re.IGNORECASE)


def pivot_metrics(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """Give each metric a column. Return any other table as it is."""
    metrics = [c for c in table.columns if get_role(c.name) == "indicator" and not c.is_numeric]
    if not metrics or len((metric := metrics[0].text).labels) < 2:
        return table, options
    if metrics[0] in table.find_columns(options.get("group_by") or (), "group_by"):
        return table, options
    values = [column for column in table.columns if _VALUE.fullmatch(column.name)]
    keys = [c for c in table.columns if c not in values and not _SPREAD.fullmatch(c.name)]
    # A column that follows the metric, or numbers the rows, does not identify a point.
    keys = [c for c in keys if c.has_repeats and not np.array_equal(c.text.codes, metric.codes)]
    points, first_rows = group_rows([column.text for column in keys], len(table))
    cells = points * len(metric.labels) + metric.codes
    is_complete = np.array_equal(np.sort(cells), np.arange(len(first_rows) * len(metric.labels)))
    if len(values) != 1 or not is_complete:
        raise table.make_error(
            f"column {metrics[0].key!r} names the objectives {format_quoted_names(metric.labels)}, "
            "but not once for each point; pivot the table to one column per objective"
        )
    table.check_cells(values[0], np.isnan(values[0].numbers))
    matrix = values[0].numbers[np.argsort(cells)].reshape(len(first_rows), -1)
    keys = [
        c for c in keys if get_role(c.name) != "trial" and (get_role(c.name) or not c.is_numeric)
    ]
    columns = [replace(column, cells=column.cells[first_rows]) for column in keys]
    columns += make_columns(metric.labels, matrix.T)
    if np.ravel(options.get("objectives") or ()).tolist() in ([], [values[0].name]):
        options = options | {"objectives": list(metric.labels)}
    return replace(table, columns=columns, lines=table.lines[first_rows]), options
