"""Gives each column of a table its role: for fronts, results and DataFrames alike."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from evogauge._base.arrays import BoolArray
from evogauge._base.errors import InputError
from evogauge._base.table import Column, Table, convert_cells, get_keys, make_columns
from evogauge._base.text import format_quoted_names, normalize_name

KEY_ROLES = ("algorithm", "problem", "run")
LABEL_ROLES = (*KEY_ROLES, "snapshot")
OBJECTIVE_STEMS = {"f", "y", "o", "obj", "objective"}
_ROLE_NAMES = {
    "algorithm": "alg|algo|algorit(hm|hme|hmus|mo)|optimi[sz]er|method|solver|classifier|model",
    "problem": "prob(lem[ae]?)?|func|f[uo]n[ck]t?ion|fn|fid|inst(ance|ancia)?|dataset|benchmark",
    "run": "run|(random)?seed|execution|ejecucion|rep|repetition|replicat(e|ion)|fold|set",
    "snapshot": "gen|(gen|it)erations?|iter|evaluations?|n?evals|neval|nfev?|fes|snapshot",
    "size": "dims?|dimensions?|n(um)?(obj|objectives|var|variables)|problemsize",
    "trial": "trial",
    "indicator": "indicator|metric|measure|statistic|objective",
    "index": r"|index|idx?|no|nr|number|row|point|solution|individual|(unnamed|level)\d+",
    "feasible": "(userattrs)?(is)?(feas|feasible|feasibility|valid)",
    "infeasible": "(userattrs)?((is)?infeasible|violated)",
    "violation": "(userattrs)?(total|overall)?(cv|(constr(aint)?)?violations?)",
}
_OPTION_ROLES = {f"{role}_column": role for role in KEY_ROLES} | {"constraints": "constraint"}
_OPTION_ROLES |= {"value_columns": "value", "objectives": "value", "group_by": "group"}
_TRUTH_VALUES = dict.fromkeys(("true", "t", "yes", "y", "1", "feasible"), 1)
_TRUTH_VALUES |= dict.fromkeys(("false", "f", "no", "n", "0", "infeasible"), 0)
_VARIABLE = re.compile(r"(x|var|variable)\W?_?\d+\W?|(params?|var|config)[_./:].+", re.IGNORECASE)
_CONSTRAINT = re.compile(r"(?i)g[\W_]?\d*\W?|(con|cons|constr|cv)[\W_]?\d+\W?|constraint.*")
# These may be a variable, a constraint or a statistic rather than an objective.
_AUXILIARY = re.compile(
    rf"{_CONSTRAINT.pattern}||(pareto.?|nondominated.?)?(rank|front)|experiment|epoch|step|group"
    r"|timestamp|crowding.*|(is.?)?(pareto|dominated|non.?dominated)|x\d?|x_.+|[ch]\d|penalty"
    r"|elapsed|hv|hypervolume|design|.+[_ ](std|sd|sem|var|id)"
)


@lru_cache(4096)
def get_role(name: str) -> str:
    """Return the role that a column name declares, or ""."""
    text, suffix = normalize_name(name) or name.strip("#"), "(name|id|index|idx|number|num|no)?"
    return next((r for r, p in _ROLE_NAMES.items() if re.fullmatch(f"({p}){suffix}", text)), "")


@lru_cache(256)
def find_series(names: tuple[str, ...]) -> dict[str, list[str]]:
    """Return each series of consecutively numbered `names`, by its stem."""
    series: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for name in names:
        if match := re.fullmatch(r"(\D*)(\d{1,6})", normalize_name(name)):
            series[match[1]][name] = int(match[2])
    return {stem: [*s] for stem, s in series.items() if 0 < np.ptp([*s.values()]) < len(s)}


def _infer_role(column: Column, size_names: set[str]) -> str:
    """Return the role that a column's name declares, unless its cells contradict it."""
    role = "size" if column.name.upper() in size_names else get_role(column.name)
    if role in ("", "index", "size") and not column.is_numeric:
        is_status = {str(cell).lower() for cell in column.cells[:100]} <= {"feasible", "infeasible"}
        return "feasible" if is_status else "text"
    if role not in ("", "problem", "violation") and column.has_fractions:
        # Fractions may label algorithms, as values of a parameter, but then they repeat.
        is_label = role == "algorithm" and 2 * len(column.text.labels) <= len(column.cells)
        return role if is_label else "number"
    return role or "number"


def assign_roles(table: Table, options: Mapping[str, Any], is_results: bool = False) -> Table:
    """Return `table` with roles. The columns that `options` select come first, in their order."""
    selections = {o: table.find_columns(options[o], o) for o in _OPTION_ROLES if o in options}
    selected = {c: _OPTION_ROLES[option] for option, columns in selections.items() for c in columns}
    if len(selected) < sum(map(len, selections.values())):
        raise table.make_error("the options name a column more than once")
    # N, M, D and FE are sizes in many tables, but not where other names are single letters too.
    letters = {name.upper() for name in table.names if len(name) == 1 and name.isalpha()}
    has_sizes = letters <= {*"NMD"} and (is_results or "problem" in map(get_role, table.names))
    size_names = {*letters, "FE", "OBJ.", "#OBJ"} if has_sizes and letters else set()
    overridden = {*LABEL_ROLES, "trial", "size", "text"} if "group_by" in options else set()
    overridden |= {*selected.values(), "size" * ("problem_column" in options)}
    for column in table.columns:
        role = _infer_role(column, size_names) if table.has_header or selected else "number"
        if role == "index" and not column.name and column is not table.columns[0]:
            role = "number"
        column.role = selected.get(column, "unused" if role in overridden else role)
        if column.role == "group" and role in (*LABEL_ROLES, "trial", "size"):
            column.role = {"trial": "run", "size": "problem"}.get(role, role)
    for column in table.get_columns("group"):
        column.role = next((role for role in KEY_ROLES if not table.get_columns(role)), "run")
    for column in table.get_columns("trial"):
        # Among points, a trial is a run only if it has several.
        is_run = is_results or (column.has_repeats and not table.get_columns("run"))
        column.role = "run" if is_run else "index"
    return replace(table, columns=list(dict.fromkeys([*selected, *table.columns])))


def assign_sizes(table: Table) -> None:
    """Make each size column part of the problem's name if it tells problems apart."""
    for column in table.get_columns("size"):
        column.role = "problem" if column.splits_groups(table.get_columns("problem")) else "unused"


@lru_cache(256)
def _classify_names(names: tuple[str, ...]) -> tuple[set[str], set[str]]:
    """Return the `names` of objectives, and those that may be one. Variables are in neither."""
    series, variables = find_series(names), {name for name in names if _VARIABLE.fullmatch(name)}
    if numbered := {name for stem in series.keys() & OBJECTIVE_STEMS for name in series[stem]}:
        return numbered, {*names} - numbered - variables - {"x", "X"}
    others = {*names} - (variables if len(variables) > 1 or "_" in "".join(variables) else set())
    if len(others) < 3 or {"x", "y"} <= {*map(str.lower, names)}:
        return others - {""} or variables, others & {""}
    doubtful = {name for name in others if _AUXILIARY.fullmatch(name.lower())}
    doubtful.update(*(others & {*members} for members in series.values() if others != {*members}))
    return others - doubtful, doubtful


def assign_objectives(table: Table, options: Mapping[str, Any]) -> list[Column]:
    """Return the objectives of a table of points. Raise if a column without a role may be one."""
    assign_sizes(table)
    groups = table.get_columns(*LABEL_ROLES)
    for column in table.get_columns("text"):
        # Pooling distinct sets would give a wrong value.
        if column.has_repeats and not column.is_empty.any() and column.splits_groups(groups):
            reason = f"column {column.key!r}, with {format_quoted_names(column.text.labels)}"
            choices = [{"group_by": get_keys(keys)} for keys in ([*groups, column], groups)]
            raise table.make_error(f"{reason}, may identify sets", *choices)
    if "objectives" not in options:
        columns = table.get_columns("number")
        # An empty column is a missing objective if it has a numbered name, or is one of two.
        filled = [c for c in columns if not c.is_empty.all() or c.name[-1:].isdecimal()]
        columns = filled if len(filled) > 1 else columns
        names = tuple(column.name for column in columns)
        classes = _classify_names(names) if table.has_header else ({*names}, set())
        objectives, doubtful = ([c for c in columns if c.name in subset] for subset in classes)
        if len(objectives) > 2 < len(table) and not find_series(names):
            # One integer throughout is a setting, such as the population size.
            doubtful += [c for c in objectives if not c.has_fractions and not np.ptp(c.numbers)]
        if len(objectives) == 1 and groups == table.get_columns("snapshot"):
            doubtful += groups
        if doubtful:
            subsets = {*objectives} - {*doubtful}, {*objectives, *doubtful}
            choices = [{"objectives": [c.key for c in table.columns if c in s]} for s in subsets]
            reason = f"column {doubtful[0].key!r} may or may not be an objective"
            raise table.make_error(reason, *choices)
        for column in objectives:
            column.role = "value"
    if not (objectives := table.get_columns("value")):
        raise table.make_error(f"no objective is among {format_quoted_names(table.names)}")
    return objectives


def find_infeasible_rows(table: Table, options: Mapping[str, Any]) -> BoolArray:
    # Both signs are in use for constraints, so only an option gives their meaning.
    doubtful = [c for c in table.get_columns("number", "unused") if _CONSTRAINT.fullmatch(c.name)]
    doubtful = doubtful if any((column.numbers > 0).any() for column in doubtful) else []
    # A "cv" that is never 0 may be a coefficient of variation.
    violations = table.get_columns("violation")
    doubtful += [c for c in violations if c.name.lower() == "cv" and c.numbers.all()]
    if doubtful and "constraints" not in options:
        reason = f"values above 0 in {format_quoted_names(get_keys(doubtful))} may be violations"
        raise table.make_error(reason, {"constraints": get_keys(doubtful)})
    is_infeasible = np.zeros(len(table), bool)
    for column in table.get_columns("violation", "constraint"):
        is_infeasible |= column.numbers > 0
    for column in table.get_columns("feasible", "infeasible"):
        flags = np.array([_TRUTH_VALUES.get(label.lower(), 2) for label in column.text.labels])
        if (flags := flags[column.text.codes]).max() > 1:
            reason = f"column {column.key!r} must be True or False"
            raise table.make_error(reason, row=flags.argmax())
        is_infeasible |= flags != (column.role == "feasible")
    return is_infeasible


def select_objective_columns(frame: Any, source: str) -> Any:
    """Return the objectives of a DataFrame that holds one set of feasible points."""
    names = tuple(map(str, keys := list(getattr(frame, "column_names", frame.columns))))
    is_plain = not any(map(get_role, names)) and len(_classify_names(names)[0]) == len(names)
    if (is_plain and (len(names) < 3 or find_series(names))) or not len(frame):
        return frame
    if is_plain and hasattr(frame, "to_numpy") and (values := frame.to_numpy()).dtype == float:
        may_be_setting = (values[0] == values[-1]) & (values[0] == np.floor(values[0]))
        if not may_be_setting.any():
            return frame
    columns = make_columns(names, [convert_cells(frame[key]) for key in keys])
    try:
        table = assign_roles(Table(source, columns, np.zeros(len(frame), np.int64)), {})
        for column in table.get_columns("number"):
            table.check_cells(column, column.is_empty & column.is_empty.all())
        assign_objectives(table, {})
        if labels := [c.key for c in table.get_columns(*LABEL_ROLES) if c.text.labels[1:]]:
            raise InputError(f"column {labels[0]!r} labels several sets")
        if find_infeasible_rows(table, {}).any():
            key = table.get_columns("feasible", "infeasible", "violation")[0].key
            raise InputError(f"column {key!r} marks rows as infeasible")
    except InputError as error:
        raise InputError(f"{error.reason}; use read_fronts, or pass an array", source) from None
    return frame[[key for key, column in zip(keys, columns, strict=True) if column.role == "value"]]
