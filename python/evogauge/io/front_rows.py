"""Groups the rows of a table of points into fronts."""

import re
from collections.abc import Mapping
from typing import Any
from unicodedata import normalize

import numpy as np

from evogauge._base import column_roles
from evogauge._base.arrays import MAX_OBJECTIVES, BoolArray, IndexArray
from evogauge._base.column_roles import KEY_ROLES, LABEL_ROLES
from evogauge._base.table import (
    Categorical,
    Column,
    Skipped,
    Table,
    encode_labels,
    group_rows,
    join_labels,
)
from evogauge._base.text import format_count, format_quoted_names
from evogauge.io.formats import point_sets
from evogauge.io.options import MAX_SETS, ReadOptions, check_limit
from evogauge.io.run_table import ProblemInfo, RunTable, make_run_table
from evogauge.io.summaries import drop_summary_rows


def get_axis_name(name: str) -> str:
    """Return what the snapshots count, given the name of their column or path field."""
    axes = {"gen": "generations", "ite": "iterations", "sna": "snapshots"}
    return axes.get(name.lower()[:3], "evaluations")


def _merge_spellings(table: Table, column: Column) -> None:
    """Make "DE", "de" and "DE." one label, the most frequent, unless each has all the runs."""
    joined = "\n".join([*(text := column.text).labels, ""])
    if joined.isascii() and joined.isupper() and "." not in joined:
        return
    keys = normalize("NFKC", joined).casefold().replace(".\n", "\n").split("\n")[:-1]
    if len(set(keys)) < len(keys):
        order = np.argsort(-np.bincount(text.codes), stable=True)
        spellings = {keys[code]: text.labels[code] for code in order[::-1]}
        merged = encode_labels(map(spellings.get, keys), text.codes)
        others = [other.text for other in table.get_columns(*LABEL_ROLES) if other is not column]
        rows, merged_rows = (group_rows([*others, t], len(table))[1] for t in (text, merged))
        spelling_counts, counts = (
            np.bincount(text.codes[rows]),
            np.bincount(merged.codes[merged_rows]),
        )
        if len(rows) == len(merged_rows):
            column.text = merged
        elif (is_partial := spelling_counts[text.codes] < counts[merged.codes]).any():
            labels = text.take_rows(merged.codes == merged.codes[is_partial.argmax()]).labels
            reason = f"{format_quoted_names(labels)} may be spellings of one label"
            raise table.make_error(reason, row=is_partial.argmax())


def check_labels(table: Table) -> None:
    for column in table.get_columns(*LABEL_ROLES):
        if not all(column.text.labels):
            table.check_cells(column, column.text.codes == column.text.labels.index(""))
        _merge_spellings(table, column)


def get_run_fields(table: Table, rows: Any) -> dict[str, Any]:
    """Return the fields of `RunTable` that the labels in `rows` give, and the unused columns."""
    fields: dict[str, Any] = {"skipped": table.skipped, "notes": table.notes}
    for role in KEY_ROLES:
        texts = [Categorical(c.text.codes[rows], c.text.labels) for c in table.get_columns(role)]
        fields[role] = join_labels(texts, len(table.lines[rows]))
    # Evaluations, unlike generations, are comparable across population sizes.
    for column in sorted(table.get_columns("snapshot"), key=lambda c: get_axis_name(c.name))[:1]:
        table.check_cells(column, np.isnan(column.numbers))
        fields |= {"evaluations": column.numbers[rows], "axis": get_axis_name(column.name)}
    if unused := table.get_columns("number", "text", "index", "indicator", "unused", "doubtful"):
        names = format_quoted_names(column.key for column in unused)
        fields["notes"] += (f"left out {format_count(len(unused), 'column')}: {names}",)
    return fields


def _find_failed_runs(table: Table, sets: IndexArray, options: ReadOptions) -> BoolArray:
    """Return the rows without values that are alone in their set."""
    groups = table.get_columns(*LABEL_ROLES)
    is_empty = [column.is_empty for column in table.get_columns("value")]
    is_failed: BoolArray = np.all(is_empty, axis=0) & (np.bincount(sets)[sets] == 1) & bool(groups)
    if len(groups) == 1 and "skip_footer" not in options and table.lines[0] and not is_failed.all():
        # A note in the only label column must not count as a run.
        text = groups[0].text
        patterns = [re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", label)) for label in text.labels]
        codes = encode_labels(patterns, text.codes).codes
        if (is_note := is_failed & ~np.isin(codes, codes[~is_failed])).any():
            reason = f"{text[row := int(is_note.argmax())]!r} may be a note or a run without points"
            choices = [{"skip_footer": len(table) - row}] if is_failed[row:].all() else []
            raise table.make_error(reason, *choices, {"skip_footer": 0}, row=row)
    return is_failed


def _gather_points(
    table: Table, sets: IndexArray, problems: Categorical, keep_mask: BoolArray
) -> dict[str, Any]:
    """Return the fields of `RunTable` that hold the points. `problems` labels each set."""
    objectives, set_count = table.get_columns("value"), len(problems.codes)
    values = np.column_stack([column.numbers for column in objectives])
    is_used = np.ones((len(problems.labels), len(objectives)), bool)
    is_sorted = set_count == 1 or (sets[1:] >= sets[:-1]).all()
    if np.isnan(values.max()) or not (keep_mask.all() and is_sorted):
        # A problem leaves empty the objectives that it lacks.
        counts = [np.bincount(problems.codes[sets], ~column.is_empty) for column in objectives]
        is_used = np.transpose(counts) > 0
        is_used |= ~is_used.any(axis=1, keepdims=True) | (len(is_used) == 1)
        is_required = is_used[problems.codes[sets]] & keep_mask[:, None]
        for column, is_missing in zip(objectives, (np.isnan(values) & is_required).T, strict=True):
            table.check_cells(column, is_missing)
        rows = np.flatnonzero(keep_mask)[sets[keep_mask].argsort(kind="stable")]
        values, sets = values[rows][is_required[rows]], sets[rows]
    bounds = sets.searchsorted(np.arange(set_count + 1)) if set_count > 1 else [0, len(sets)]
    names = np.array([column.name or column.key for column in objectives], object)
    infos = (ProblemInfo(objectives=tuple(names[mask])) for mask in is_used)
    info = dict(zip(problems.labels, infos, strict=True))
    size = np.diff(bounds) * is_used.sum(axis=1)[problems.codes]
    return {"data": values.ravel(), "size": size, "info": info}


def convert_fronts(
    table: Table, options: ReadOptions, exclusions: Mapping[str, BoolArray] | None = None
) -> RunTable:
    """Convert a table with one row per point. `exclusions` marks rows to skip, by reason."""
    table = column_roles.assign_roles(table, options)
    objectives = column_roles.assign_objectives(table, options)
    check_limit(len(objectives), MAX_OBJECTIVES, "objective count", table.source)
    if exclusions is None and "skip_footer" not in options:
        table = drop_summary_rows(table, ("text", "index", "run"), by_value=False)
    check_labels(table := point_sets.number_sets(table, options))
    groups = table.get_columns(*LABEL_ROLES)
    sets, first_rows = group_rows([column.text for column in groups], len(table))
    check_limit(set_count := len(first_rows), MAX_SETS, "set count", table.source)
    masks = [*(exclusions or {}).items()]
    masks.append(("infeasible", column_roles.find_infeasible_rows(table, options)))
    if any(np.isnan(column.numbers).any() for column in table.get_columns("value")):
        masks.append(("no values: an empty set", _find_failed_runs(table, sets, options)))
    keep_mask, skipped = np.ones(len(table), bool), list(table.skipped)
    for reason, mask in masks:
        skipped += [Skipped(line, reason) for line in table.lines[mask & keep_mask].tolist()]
        keep_mask &= ~mask
    fields = get_run_fields(table, first_rows)
    fields["skipped"] = tuple(sorted(skipped))
    fields |= _gather_points(table, sets, fields["problem"], keep_mask)
    fields["groups"] = {column.name: column.text.take_rows(first_rows) for column in groups}
    # One point for each evaluation count is a log of points, not a series of fronts.
    is_log = set_count == len(table) and len({*fields.get("evaluations", ())}) > 2
    fields["is_cumulative"] = np.full(set_count, is_log and len(objectives) > 1)
    return make_run_table(set_count, table.source, **fields)
