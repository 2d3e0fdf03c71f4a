"""Converts a table of results, wide or long, to one row per value."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from evogauge._base import column_roles
from evogauge._base.arrays import BoolArray, FloatArray
from evogauge._base.column_roles import KEY_ROLES, get_role
from evogauge._base.indicator_specs import get_known_direction
from evogauge._base.table import Categorical, Column, Table, get_keys, group_rows, is_counting
from evogauge._base.text import format_count, format_quoted_names, normalize_name
from evogauge.io import summaries
from evogauge.io.formats import mean_sd_table
from evogauge.io.front_rows import check_labels, get_run_fields
from evogauge.io.options import MAX_SUGGESTIONS, ReadOptions
from evogauge.io.path_templates import NAMED_RUN, infer_role, split_fields
from evogauge.io.run_table import ProblemInfo, RunTable, make_run_table, take_rows

_VALUE = re.compile(r"(indicator|metric)?value|results?|valor|resultado")
_MEASURE = r"(final|best|mean)?(error|fitness|score|cost|loss|accuracy)|(cpu|run|wall)?time|seconds"
_COMMENT = re.compile(r"(?i)(note|comment|remark|message|description)s?|status|state|host|date")
_RUN = re.compile(rf"(?i){NAMED_RUN}|(r|resample)[-_ ]?\d+")


def is_measure(name: str) -> bool:
    is_known = re.fullmatch(f"{_VALUE.pattern}|{_MEASURE}", normalize_name(name))
    return bool(is_known) or get_known_direction(name) is not None


def _select_indicator(table: Table, requested: str | None) -> tuple[Table, str]:
    """Keep the rows of one indicator, and return its name."""
    (column := table.get_columns("indicator")[0]).role = "measure"
    names = column.text.labels
    if len(matches := [name for name in names if (requested or name).lower() == name.lower()]) != 1:
        choices = [{"indicator": name} for name in names[:MAX_SUGGESTIONS]]
        raise table.make_error(f"the indicators are {format_quoted_names(names)}", *choices)
    return table.drop_rows(column.text.codes != names.index(matches[0])), matches[0]


def _assign_row_names(table: Table) -> None:
    """Give the row names a role, if no column names the problems."""
    for column in table.get_columns("text", "number"):
        column.role = "unused" if _COMMENT.fullmatch(column.name) else column.role
    texts, numbers = table.get_columns("text"), table.get_columns("value", "number")
    if not table.get_columns("problem", "algorithm"):
        indices = [] if table.get_columns("run") else table.get_columns("index")
        for column in [*texts, *(c for c in indices if c.name or not is_counting(c.cells))][:1]:
            roles = infer_role(get_keys(numbers)), infer_role(column.text.labels)
            is_transposed = roles[0] == "problem" != roles[1] or table.column_role == "problem"
            column.role = "algorithm" if is_transposed else "problem"
    elif texts and get_role(texts[0].name) and not table.get_columns("problem", "run"):
        texts[0].role = "problem"
    column_roles.assign_sizes(table)


def _check_text_columns(table: Table, has_runs: bool) -> None:
    """Rows that differ in a text column without a role must not be pooled as runs of one cell."""
    labels, is_wide = table.get_columns("algorithm", "problem"), not table.get_columns("algorithm")
    for column in table.get_columns("text"):
        may_label = (column.has_repeats or not has_runs) and not column.is_empty.any()
        if may_label and column.splits_groups(labels):
            key, other_key = get_keys([column, *labels, column])[:2]
            choices: list[object] = [{"algorithm_column": key}] * is_wide
            choices += [{"algorithm_column": other_key, "problem_column": key}] * is_wide
            choices += [{"problem_column": get_keys([*table.get_columns("problem"), column])}]
            reason = f"column {key!r}, with {format_quoted_names(column.text.labels)}"
            raise table.make_error(f"{reason}, may name algorithms or problems", *choices)
        if is_wide and "number" in [c.role for c in table.columns[: table.columns.index(column)]]:
            column.role = "doubtful"  # It may be an algorithm that failed on every problem.


def _assign_values(table: Table) -> list[Column]:
    """Return the columns of values: those that an option selects, or else the numbers."""
    values = table.get_columns("value") or table.get_columns("number")
    if not table.get_columns("value"):
        runs = [column for column in values if _RUN.fullmatch(column.name)]
        summary_count = summaries.find_summary_names(get_keys(values)).sum() if runs else 0
        named = [column for column in values if _VALUE.fullmatch(normalize_name(column.name))]
        values = runs if 1 < len(runs) == len(values) - summary_count else values
        values = named if table.get_columns("algorithm") and len(named) == 1 else values
    for column in values:
        column.role = "value"
    if not values:
        raise table.make_error(f"no column of {format_quoted_names(table.names)} holds results")
    return values


def _select_column_role(table: Table, values: list[Column], is_explicit: bool) -> str:
    """Return what the names of the `values` label; "" for one that is named after its measure."""
    names, roles = [column.name for column in values], {column.role for column in table.columns}
    if len(names) == 1 and ("algorithm" in roles or not table.has_header or is_measure(names[0])):
        return ""
    if table.column_role in {*KEY_ROLES} - roles:
        return table.column_role
    is_numbered = is_counting(names) and ("problem" in roles or not table.has_header)
    if "run" not in roles and (is_numbered or (len(names) > 1 and all(map(_RUN.fullmatch, names)))):
        return "run"
    if "algorithm" not in roles:
        return "algorithm"
    if "problem" not in roles and (is_explicit or not any(map(is_measure, names))):
        return "problem"
    choices = [{"value_columns": column.key} for column in values[:MAX_SUGGESTIONS]]
    raise table.make_error("more than one column could hold the results", *choices)


def _check_wide_columns(table: Table, values: list[Column]) -> None:
    """Reject names such as DE_IGD and DE_HV, and a first column that numbers the problems."""
    keys, first = get_keys(values), values[0].numbers
    for field in split_fields([key.replace(" ", "_").replace("/", "") for key in keys]):
        labels = dict.fromkeys(field)
        is_known = infer_role(labels) == "problem" or all(map(_RUN.fullmatch, labels))
        if 1 < len(labels) < len(field) and (is_known or all(map(is_measure, labels))):
            subsets = [np.extract(np.equal(field, label), keys).tolist() for label in labels]
            reason = f"the column names have two labels; one is {format_quoted_names(labels)}"
            raise table.make_error(reason, *({"value_columns": s} for s in (*subsets[:3], keys)))
    if len(table) > 2 and not (table.get_columns(*KEY_ROLES) or values[0].has_fractions):
        is_distinct = first[0] in (0, 1) or (len(table) > 4 and values[-1].has_fractions)
        if is_distinct and (np.diff(first) > 0).all():
            reason = f"column {keys[0]!r} may number the problems"
            raise table.make_error(reason, {"problem_column": keys[0]}, {"value_columns": keys})


def _drop_summary_columns(table: Table, values: list[Column]) -> None:
    """Leave out the summaries among the `values` of a wide table. Raise if one is doubtful."""
    for column in values:
        name = column.name
        if not name or is_measure(name) or mean_sd_table.is_setting(name, table.names):
            column.role = "doubtful"
    if values := table.get_columns("value"):
        matrix = np.array([column.numbers[: summaries.SAMPLE_CELLS] for column in values])
        masks = summaries.classify_summaries(matrix, get_keys(values))
        for column, is_confirmed, is_doubtful in zip(values, *masks, strict=True):
            column.role = "unused" if is_confirmed else "doubtful" if is_doubtful else "value"
    if doubtful := table.get_columns("doubtful", "snapshot"):
        subsets = table.get_columns("value"), table.get_columns("value", "doubtful", "snapshot")
        reason = f"column {doubtful[0].key!r} may be a summary or a setting"
        raise table.make_error(reason, *({"value_columns": get_keys(s)} for s in subsets if s))


def _concatenate_numbers(columns: list[Column]) -> FloatArray:
    """Join `columns`, without a copy if they are the rows of one array."""
    arrays = [column.numbers for column in columns]
    block = np.asarray(arrays[0].base)
    is_block = block.shape == (len(arrays), len(arrays[0])) and block.dtype == float
    is_block = is_block and all(map(np.may_share_memory, block, arrays, strict=True))
    return block.ravel() if is_block else np.concatenate(arrays)


def _broadcast_labels(text: Categorical, shape: tuple[int, int]) -> Categorical:
    """Return the labels of a matrix's entries, row after row, in as little memory as possible."""
    codes = text.codes.astype(np.min_scalar_type(-len(text.labels))) if text.codes.any() else 0
    return Categorical(np.broadcast_to(codes, shape).reshape(-1), text.labels)


def _find_unused_runs(runs: RunTable, is_empty: BoolArray) -> BoolArray:
    """Where some cells have fewer runs than others, those after their last value are empty."""
    cells, first_rows = group_rows([runs.algorithm, runs.problem], len(runs))
    last_rows = np.full(len(first_rows), -1)
    np.maximum.at(last_rows, cells[~is_empty], np.flatnonzero(~is_empty))
    return np.asarray((np.arange(len(runs)) > last_rows[cells]) & (last_rows[cells] >= 0))


def _drop_missing_values(table: Table, runs: RunTable, is_wide: bool, options: Any) -> RunTable:
    """Raise unless each missing value is outside the selection, or after the last run of a cell."""
    values, choices = table.get_columns("value"), []
    is_invalid = is_missing = np.isnan(_concatenate_numbers(values)) & ~runs.failed
    if is_wide and (any(runs.run.labels) or not any(runs.problems) or "repeats" in options):
        is_empty = np.concatenate([column.is_empty for column in values])
        is_invalid = is_missing & ~_find_unused_runs(runs, is_empty)
    for option, text in (("problems", runs.problem), ("algorithms", runs.algorithm)):
        if (selection := np.ravel(options.get(option, ()))).dtype.kind == "U" and any(text.labels):
            is_invalid = is_invalid & np.isin(text.labels, selection)[text.codes]
        choices.append({option: list(text.take_rows(~is_missing).labels)})
    for column, mask in zip(values, is_invalid.reshape(len(values), -1), strict=True):
        table.check_cells(column, mask, *choices, hint=" (write inf for a failed run)")
    return take_rows(runs, np.flatnonzero(~is_missing))


def _melt_values(table: Table, role: str, measure: str, options: ReadOptions) -> RunTable:
    """Return a row for each value, column after column. The column names label the `role`."""
    names = tuple(column.name for column in table.get_columns("value"))
    if len(set(names)) < len(names):
        raise table.make_error(f"the results need distinct names, not {format_quoted_names(names)}")
    for column in table.get_columns("snapshot"):
        # Beside one row per run, an evaluation count is one more measure.
        if not column.splits_groups(table.get_columns(*KEY_ROLES)):
            column.role = "unused"
    fields = get_run_fields(table, slice(None))
    if role:
        fields[role] = Categorical(np.arange(len(names))[:, None], names)
        fields |= {r: _broadcast_labels(fields[r], (len(names), len(table))) for r in KEY_ROLES}
        if "evaluations" in fields:
            fields["evaluations"] = np.tile(fields["evaluations"], len(names))
    data = _concatenate_numbers(table.get_columns("value"))
    info = ProblemInfo(objectives=(measure or ("1" if role or not table.has_header else names[0]),))
    fields["info"] = dict.fromkeys(fields["problem"].labels, info)
    runs = make_run_table(len(data), table.source, data=data, **fields)
    if (is_infeasible := column_roles.find_infeasible_rows(table, options)).any():
        is_feasible = np.tile(~is_infeasible, len(names))
        rows = format_count(int(is_infeasible.sum()), "infeasible row")
        notes = (*runs.notes, f"counted {rows} as failed")
        runs = replace(runs, data=data[is_feasible], size=is_feasible.astype(int), notes=notes)
    return _drop_missing_values(table, runs, bool(role), options) if np.isnan(data.max()) else runs


def convert_results(table: Table, options: ReadOptions) -> RunTable:
    """Convert a table of scalar results."""
    if "indicator" in options and "indicator" not in map(get_role, table.names):
        options = {"value_columns": options["indicator"], **options}
    table = mean_sd_table.fill_merged_labels(table)
    table, measure = column_roles.assign_roles(table, options, is_results=True), ""
    is_run_list = len(table) == 1 and table.columns[0].is_numeric
    if not (table.has_header or is_run_list) and len(table.get_columns("number")) > 1:
        choices: Any = [{"algorithm_column": a, "problem_column": p} for a, p in ("12", "21")]
        choices = [{"header": True}] if table.columns[1].is_numeric else choices
        raise table.make_error("no row names the columns", *choices)
    if (table := mean_sd_table.select_means(table, options)).get_columns("indicator"):
        table, measure = _select_indicator(table, options.get("indicator"))
    _assign_row_names(table)
    _check_text_columns(table, bool(table.get_columns("run", "snapshot")) or "repeats" in options)
    is_explicit = bool(table.get_columns("value"))
    role = _select_column_role(table, _assign_values(table), is_explicit)
    if "skip_footer" not in options:
        roles = [r for r in KEY_ROLES[role != "problem" :] if f"{r}s" not in options]
        table = summaries.drop_summary_rows(table, roles, by_value=True)
    if role and table.has_header and not is_explicit and f"{role}s" not in options:
        _check_wide_columns(table, table.get_columns("value"))
        _drop_summary_columns(table, table.get_columns("value"))
    check_labels(table)
    return _melt_values(table, role, measure, options)
