"""Optuna's ``trials_dataframe()``, as a file or a DataFrame: the complete, feasible trials."""

import re
from dataclasses import replace

import numpy as np

from evogauge._base.arrays import BoolArray
from evogauge._base.column_roles import KEY_ROLES, get_role
from evogauge._base.table import Column, Table, get_keys
from evogauge._base.text import normalize_name
from evogauge.io.front_rows import convert_fronts
from evogauge.io.options import ReadOptions
from evogauge.io.run_table import RunTable

_OBJECTIVE = re.compile(r"values?([_ ].+)?", re.IGNORECASE)
_CONSTRAINT = re.compile(r"((system|user).attrs.)?constraints?([:_ ].+)?", re.IGNORECASE)
_PREFIX = re.compile(
    r"(params|user_attrs|system_attrs|datetime)[_ ]|(number|state|duration)$", re.I
)
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:[\d.]+(?:e[-+]?\d+)?|inf|nan)", re.IGNORECASE)


def matches_table(table: Table, options: ReadOptions) -> bool:
    if options.get("format") == "optuna" or options.get("kind") == "results":
        return options.get("format") == "optuna"
    names = {name.lower().replace(" ", "_") for name in table.names}
    markers = len(names & {"number", "state"})
    has_values = any(name.startswith("values_") for name in names)
    return (markers > 0 and has_values) or (markers == 2 and any(map(_OBJECTIVE.fullmatch, names)))


def _find_violations(column: Column) -> BoolArray:
    """A cell is a number or a tuple of them, each of which must be at most 0."""
    flags = [all(float(n) <= 0 for n in _NUMBER.findall(label)) for label in column.text.labels]
    is_scalar = ~np.isnan(column.numbers)
    return np.where(is_scalar, column.numbers > 0, ~np.array(flags)[column.text.codes])


def _find_exclusions(table: Table, objectives: list[Column]) -> dict[str, BoolArray]:
    """Return the trials to skip, by reason."""
    exclusions = {}
    for column in (column for column in table.columns if column.name.lower() == "state"):
        table.check_cells(column, column.is_empty)
        for code, state in enumerate(column.text.labels):
            if normalize_name(state) not in ("complete", "trialstatecomplete"):
                exclusions[f"state {state}"] = column.text.codes == code
    if constraints := [column for column in table.columns if _CONSTRAINT.fullmatch(column.name)]:
        exclusions["infeasible"] = np.any(list(map(_find_violations, constraints)), axis=0)
    exclusions["an infinite value"] = np.any([np.isinf(c.numbers) for c in objectives], axis=0)
    return exclusions


def convert_trials(table: Table, options: ReadOptions) -> RunTable:
    values = (column for column in table.columns if _OBJECTIVE.fullmatch(column.name))
    objectives = options.get("objectives") or get_keys(values)
    labels = (
        c for c in table.columns if get_role(c.name) in KEY_ROLES and not _PREFIX.match(c.name)
    )
    defaults: ReadOptions = {"group_by": get_keys(labels), "constraints": []}
    if not objectives:
        raise table.make_error("no column is named value or values_*")
    exclusions = _find_exclusions(table, table.find_columns(objectives, "objectives"))
    runs = convert_fronts(table, defaults | options | {"objectives": objectives}, exclusions)
    metrics = [str(key).removeprefix("values_") for key in np.ravel(objectives)]
    is_sorted = (
        "objectives" not in options and metrics == sorted(metrics) and not metrics[0].isdecimal()
    )
    problem_info = {
        problem: replace(problem_info, needs_direction=True, has_sorted_objectives=is_sorted)
        for problem, problem_info in runs.info.items()
    }
    return replace(runs, info=problem_info)
