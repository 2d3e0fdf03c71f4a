"""Recognises rows and columns that are computed from the others, by name and by value."""

import re
from collections.abc import Sequence
lazy from decimal import Decimal

import numpy as np

from evogauge._base.arrays import BoolArray, FloatArray
from evogauge._base.column_roles import LABEL_ROLES
from evogauge._base.table import Table, group_rows
from evogauge.io.formats import mean_sd_table

SAMPLE_CELLS = 100
_MAX_CHECKED_LABELS = 2000
_STATISTIC = re.compile(
    "mean|average|avg|ave|median|std|stdev|stddev|sd|iqr|variance|deviation|sem|stderr|geomean"
    "|(sub)?totals?|overall|rankings?|ranks|wins|losses|ties|pvalues?|friedman|ideal|nadir"
    "|media|promedio|summe|mittelwert|moyenne"
)
# These also occur in real names, such as DE/best/1, Max-Min AS and Sum Squares.
_AMBIGUOUS_WORD = re.compile("best|worst|min|max|minimum|maximum|rank|sum|all|count|var|ci")


def find_summary_names(names: Sequence[str]) -> BoolArray:
    """Return which `names` denote a statistic of the others. In a long list, only the ends can."""
    indices = range(len(names)) if len(names) < 500 else range(-20, 20)
    word = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
    word_lists = [[*map(str.lower, word.findall(names[index]))] or [""] for index in indices]
    stems, is_summary = [w[:-1] for w in word_lists] + word_lists, np.zeros(len(names), bool)
    for index, words in zip(indices, word_lists, strict=True):
        is_variant = _AMBIGUOUS_WORD.fullmatch(words[-1]) and stems.count(words[:-1]) > 1
        is_summary[index] = (
            any(map(_STATISTIC.fullmatch, (words[0], words[-1], "".join(words))))
            or all(map(_AMBIGUOUS_WORD.fullmatch, words))
            or (is_variant and "/" not in names[index])
            or mean_sd_table.is_footer_label(names[index], words)
        )
    # If all end in one statistic, as DE_mean and GA_mean do, none summarises another.
    return is_summary & (len(names) == 1 or len({words[-1] for words in word_lists}) > 1)


def _is_rounded(printed: float, exact: float) -> bool:
    last_digit = 10.0 ** int(Decimal(str(printed)).normalize().as_tuple().exponent)
    return abs(printed - exact) <= 0.6 * last_digit + 1e-9 * abs(exact)


def _find_derived_rows(matrix: FloatArray) -> BoolArray:
    """Return which rows are the least, greatest, sum or mean of the others, or of those above."""
    if matrix.size < 10 or not 2 < (count := len(matrix)) < _MAX_CHECKED_LABELS:
        return np.zeros(len(matrix), bool)
    ordered, sums, above = np.sort(matrix, 0), matrix.sum(0) - matrix, matrix.cumsum(0) - matrix
    is_derived: BoolArray = (matrix == ordered[0]).all(1) & (ordered[0] == ordered[1]).all()
    is_derived |= (matrix == ordered[-1]).all(1) & (ordered[-1] == ordered[-2]).all()
    for exact in (sums, sums / (count - 1), above / np.arange(count).clip(2)[:, None]):
        # Coarser rounding would match by chance.
        for row in np.flatnonzero((abs(matrix - exact) <= 0.02 * np.ptp(matrix, 0)).all(1)):
            is_derived[row] |= all(map(_is_rounded, matrix[row], exact[row], strict=True))
    is_derived[-1] |= mean_sd_table.is_mean_rank(matrix[-1], matrix[:-1])
    for row in np.flatnonzero(is_derived):
        # The first of equal rows, evenly spaced rows and few distinct values are no evidence.
        copies = np.flatnonzero((matrix == matrix[row]).all(axis=1))
        is_original = len(copies) == count or (len(copies) > 1 and row == copies[0])
        is_even = 0 < row < count - 1 and np.allclose(*np.diff(matrix[row - 1 : row + 2], axis=0))
        is_varied = len({*matrix[row]}) > (1 if 2 * len({*matrix.flat}) > matrix.size else 3)
        is_derived[row] = is_varied and not (is_original or is_even)
    if is_derived.any():
        is_derived[~is_derived] = _find_derived_rows(matrix[~is_derived])
    return is_derived


def classify_summaries(matrix: FloatArray, names: Sequence[str]) -> tuple[BoolArray, BoolArray]:
    """Return the rows whose name and values both show a summary, and those where one does."""
    is_named, is_confirmed = find_summary_names(names), np.zeros(len(names), bool)
    matrix = matrix[:, np.isfinite(matrix[~is_named]).all(axis=0)]
    for row in np.flatnonzero(is_named).tolist():
        is_confirmed[row] = mean_sd_table.is_statistic(names[row], matrix[row], matrix[~is_named])
    is_doubtful = is_named & ~is_confirmed
    is_doubtful[~is_named] = _find_derived_rows(matrix[~is_named])
    return is_confirmed, is_doubtful


def drop_summary_rows(table: Table, roles: Sequence[str], by_value: bool) -> Table:
    """Drop the summaries among the labels with `roles`. Raise if one is doubtful."""
    for index in [index for index, column in enumerate(table.columns) if column.role in roles]:
        text, values = (column := table.columns[index]).text, table.get_columns("value")
        is_named = find_summary_names(text.labels)
        if not (is_named.any() or (by_value and len(table) * len(values) < 10**5)):
            continue
        others = [other.text for other in table.get_columns(*LABEL_ROLES) if other is not column]
        rows = np.flatnonzero((cells := group_rows(others, len(table))[0]) < SAMPLE_CELLS)
        matrix = np.full((len(is_named), cells[rows].max() + 1, len(values)), np.nan)
        matrix[text.codes[rows], cells[rows]] = np.transpose([c.numbers[rows] for c in values])
        masks = classify_summaries(matrix.reshape(len(matrix), -1), text.labels)
        is_confirmed, is_doubtful = ((mask & (is_named | by_value))[text.codes] for mask in masks)
        if is_doubtful.any():
            is_summary, row = is_confirmed | is_doubtful, is_doubtful.argmax()
            choice: object = {f"{column.role}s": list(text.take_rows(~is_summary).labels)}
            if is_summary[is_summary.argmax() :].all():
                choice = {"skip_footer": int(is_summary.sum())}
            reason = f"{text[row]!r} may be a summary of other rows"
            raise table.make_error(reason, choice, {"skip_footer": 0}, row=row)
        if is_confirmed.all():
            raise table.make_error("every row is a summary")
        if is_confirmed.any():
            table = table.drop_rows(is_confirmed, "a summary of the other rows")
    return table
