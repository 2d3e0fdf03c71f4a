"""Result, runtime and reference-set files of the MOEA Framework and Borg.

Leading ``#`` lines are the header. An entry has ``//key=value`` lines, a row per solution and a
closing ``#`` line. Entries are runs, or snapshots of a run if their ``NFE`` rises.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from evogauge._base.arrays import BoolArray, FloatArray
from evogauge._base.errors import InputError
from evogauge._base.text import format_count, quote_text
from evogauge.io.formats import _runs
from evogauge.io.formats._blocks import Block, decode_head, split_blocks
from evogauge.io.options import MAX_COLUMNS, ReadOptions, check_limit
from evogauge.io.run_table import ProblemInfo, RunRecord, RunTable, make_column_names
from evogauge.io.source import Source

_HEADER = re.compile(r"(?:[ \t]*(?:#.*)?\n)*")
_HEADER_FIELD = re.compile(r"^[ \t]*#[ \t]*(\w[\w. ]*)[=:](.*)", re.MULTILINE)
_BORG_SET_COMMENT = re.compile(r"# First (\d+) .{0,16}decision variables[,;] last (\d+) ")
_SIGNATURE = re.compile(
    r"#\s*(?:Variables\s=\s\d+\s+#\s*Objectives\s=\s\d|NumberOfObjectives=\d|BORG version)"
)
_PROPERTY = re.compile(r"^[ \t]*//[ \t]*(\w+)[ \t]*=(.*)", re.MULTILINE)
_SEPARATOR = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_DEFINITION = re.compile(r'(?:\w+\.)*(\w+)(?:\((?:"(.*)",? *)?(.*)\))?')

# Each function takes the values, the tolerance and the thresholds of the constraint's definition.
_CONSTRAINTS: dict[str, Callable[..., BoolArray]] = {
    "Equal": lambda values, eps, bound: abs(values - bound) <= eps,
    "NotEqual": lambda values, eps, bound: abs(values - bound) > eps,
    "LessThan": lambda values, eps, bound: bound - values > eps,
    "LessThanOrEqual": lambda values, eps, bound: values - bound <= eps,
    "GreaterThan": lambda values, eps, bound: values - bound > eps,
    "GreaterThanOrEqual": lambda values, eps, bound: bound - values <= eps,
    "Between": lambda values, eps, low, high: np.maximum(low - values, values - high) <= eps,
    "Outside": lambda values, eps, low, high: np.maximum(low - values, values - high) > eps,
}
_DEFAULT_CONSTRAINT = "Equal(0.0,1.0E-10)"
# Runs with one budget overshoot it by up to a generation. Snapshots differ by a larger factor.
_MAX_BUDGET_RATIO = 1.1


@dataclass(frozen=True)
class _Entry:
    block: Block
    evaluations: float
    seed: str | None


@dataclass(frozen=True)
class _Layout:
    column_count: int
    objective_columns: range
    constraint_columns: range = range(0)


def _parse_header(text: str) -> dict[str, str]:
    """Return the header's fields, with the keys of all versions spelled as in version 5."""
    fields = {
        key.lower().replace(" ", "").removeprefix("numberof"): value.strip()
        for key, value in _HEADER_FIELD.findall(text)
    }
    if counts := _BORG_SET_COMMENT.search(text):
        fields |= {"variables": counts[1], "objectives": counts[2]}
    if "borgversion" in fields:
        # Borg writes the problem's command line in this field.
        fields.pop("problem", None)
    return fields


def _find_header(text: str) -> str:
    match = _HEADER.match(text + "\n")
    return match.group() if match else ""


def matches(source: Source) -> bool:
    prefix_text = decode_head(source)
    if _SIGNATURE.search(prefix_text) or _BORG_SET_COMMENT.search(prefix_text):
        return True
    first_entry = prefix_text[len(_find_header(prefix_text)) :].partition("#")[0]
    return first_entry.lstrip().startswith("//") and "NFE" in dict(_PROPERTY.findall(first_entry))


def _get_count(header: dict[str, str], key: str, source: str) -> int:
    if not (value := header.get(key, "0")).isdecimal():
        raise InputError(f"the header's count of {key} is {quote_text(value)}", source)
    return int(value)


def _find_layout(header: dict[str, str], block: Block | None, source: str) -> _Layout:
    """Locate the objectives and constraints by the length of the first row."""
    variables, objectives, constraints = (
        _get_count(header, key, source) for key in ("variables", "objectives", "constraints")
    )
    column_count = block.count_columns() if block else objectives
    check_limit(column_count, MAX_COLUMNS, "column count", source)
    if not objectives:
        return _Layout(column_count, range(0))
    # In the order of the framework's own reader. Borg omits the constraints that it declares.
    for leading_count, trailing_count in (
        (variables, constraints),
        (0, constraints),
        (0, 0),
        (variables, 0),
    ):
        if column_count == (end := leading_count + objectives) + trailing_count:
            return _Layout(
                column_count, range(leading_count, end), range(end, end + trailing_count)
            )
    assert block is not None
    raise block.make_error(
        0,
        f"found {format_count(column_count, 'cell')}, but the header declares {variables} "
        f"variables, {objectives} objectives and {constraints} constraints",
    )


def _split_entries(source: Source, options: ReadOptions) -> tuple[list[_Entry], list[str]]:
    blocks = [block for _, block in split_blocks(source, _SEPARATOR, ("#", "//"))]
    is_closed = not blocks[-1].text.strip()
    entries = []
    for block in blocks:
        if block.text.strip():
            properties = {key.lower(): value for key, value in _PROPERTY.findall(block.text)}
            value = properties.get("nfe", "").strip()
            if value and not re.fullmatch(r"\d+(\.0*)?", value):
                reason = f"this entry's NFE is {quote_text(value)}, which is not an integer"
                raise InputError(reason, source.name, block.first_line + 1)
            entries.append(_Entry(block, float(value or "nan"), properties.get("seed")))
    # Reference sets and Borg's result files are one entry without a closing line.
    if is_closed or len(entries) == 1 or options.get("skip_footer") == 0:
        return entries, []
    line = entries.pop().block.first_line + 1
    return entries, [f"left out the entry at line {line}, which has no closing '#' line"]


def _parse_definition(text: str, source: str) -> tuple[str, str | None, str]:
    """Return the class, the name and the other arguments of a definition."""
    if not (match := _DEFINITION.fullmatch(text)):
        raise InputError(f"the definition {quote_text(text)} is invalid", source)
    return match[1], match[2], match[3] or ""


def _find_feasible(header: dict[str, str], constraints: FloatArray, source: str) -> BoolArray:
    is_feasible = np.ones(len(constraints), bool)
    for number, values in enumerate(constraints.T, 1):
        definition = header.get(f"constraint.{number}.definition", _DEFAULT_CONSTRAINT)
        kind, _, arguments = _parse_definition(definition, source)
        try:
            *bounds, eps = map(float, arguments.split(","))
            # The framework takes a constraint that was never set, and is NaN, as satisfied.
            is_feasible &= _CONSTRAINTS[kind](values, eps, *bounds) | np.isnan(values)
        except KeyError, TypeError, ValueError:
            reason = f"constraint {number} has the unknown definition {quote_text(definition)}"
            raise InputError(reason, source) from None
    return is_feasible


def _describe_columns(
    header: dict[str, str], layout: _Layout, source: str
) -> tuple[list[str], dict[int, bool]]:
    """Return the name of each column, and whether each objective column is maximised."""
    names, directions = list(make_column_names(layout.column_count)), {}
    for number, column in enumerate(layout.objective_columns, 1):
        definition = header.get(f"objective.{number}.definition", "Minimize")
        kind, name, _ = _parse_definition(definition, source)
        names[column] = name or names[column]
        if kind in ("Minimize", "Maximize"):
            directions[column] = kind == "Maximize"
    return names, directions


def _group_entries(entries: list[_Entry], options: ReadOptions, source: str) -> list[list[int]]:
    """Return the indices of the entries of each run."""
    evaluations = np.array([entry.evaluations for entry in entries])
    if options.get("sets") == "snapshots":
        return [list(range(len(entries)))]
    if options.get("sets") == "runs" or not evaluations.max() > _MAX_BUDGET_RATIO * min(
        evaluations
    ):
        return [[index] for index in range(len(entries))]
    groups = [[0]]
    for index, (previous_entry, entry) in enumerate(pairwise(entries), 1):
        if entry.evaluations < previous_entry.evaluations or entry.seed != previous_entry.seed:
            groups.append([])
        groups[-1].append(index)
    first_evaluations = [evaluations[group[0]] for group in groups]
    has_common_start = max(first_evaluations) <= _MAX_BUDGET_RATIO * min(first_evaluations)
    if not has_common_start and entries[0].seed is None:
        reason = "NFE neither rises nor is constant, so the entries may be runs or snapshots"
        raise InputError(reason, source, None, [{"sets": "runs"}])
    return groups


def _make_runs(
    entries: list[_Entry], fronts: list[FloatArray], info: ProblemInfo, options: ReadOptions
) -> tuple[list[RunRecord], str]:
    """Return the runs and the axis of their snapshots."""
    groups = _group_entries(entries, options, entries[0].block.source)
    evaluations = [entry.evaluations for entry in entries]
    if len(groups) == len(entries):
        runs = [_runs.make_final_run(front, info) for front in fronts]
    elif all(evaluations[i] <= evaluations[j] for group in groups for i, j in pairwise(group)):
        # Borg repeats the last NFE when it writes the final archive; the later entry is used.
        snapshots = [{evaluations[index]: fronts[index] for index in group} for group in groups]
        runs = [_runs.make_snapshot_run(run_snapshots, info) for run_snapshots in snapshots]
    else:
        return [_runs.make_snapshot_run(dict(enumerate(fronts, 1)), info)], "snapshots"
    lengths = [evaluations[group[-1]] for group in groups]
    return [replace(run, length=n) for run, n in zip(runs, lengths, strict=True)], "evaluations"


def read(source: Source, options: ReadOptions) -> RunTable:
    header = _parse_header(_find_header(source.text))
    entries, notes = _split_entries(source, options)
    first_block = next((entry.block for entry in entries if entry.block.rows), None)
    layout = _find_layout(header, first_block, source.name)
    if not entries or not layout.column_count:
        raise InputError("the file has no solutions", source.name)
    names, directions = _describe_columns(header, layout, source.name)
    columns = _runs.select_objectives(names, options, layout.objective_columns, source.name)
    if not columns:
        reason = f"no header says which of the {layout.column_count} columns are objectives"
        raise InputError(reason, source.name, None, [{"objectives": ...}])

    fronts, infeasible_count = [], 0
    for entry in entries:
        cells = entry.block.parse_numbers([*columns, *layout.constraint_columns], len(names))
        points, constraints = np.hsplit(cells, [len(columns)])
        entry.block.check_no_nan(points)
        fronts.append(points[_find_feasible(header, constraints, source.name)])
        infeasible_count += len(points) - len(fronts[-1])

    maximize = tuple(directions[c] for c in columns) if directions.keys() >= {*columns} else None
    dimension = _get_count(header, "variables", source.name) or None
    if maximize and dimension and layout.column_count == len(layout.objective_columns):
        # Some of the framework's reference sets predate version 5, which stopped negating.
        max_values = np.concatenate(fronts).max(axis=0, initial=-math.inf)
        if (max_values[np.array(maximize)] < 0).any():
            maximize = None
            notes.append(
                "the header says Maximize, but the values are negative, as in reference sets that "
                "are stored negated; the header's directions are not applied"
            )
    problem_info = ProblemInfo(
        objectives=tuple(names[column] for column in columns),
        maximize=maximize,
        dimension=dimension,
    )
    runs, axis = _make_runs(entries, fronts, problem_info, options)
    problem = header.get("problem", "")
    notes += _runs.note_unused_columns(names, [*columns, *layout.constraint_columns])
    notes += _runs.note_infeasible_points(infeasible_count)
    supported_options = ["skip_footer"] * (options.get("skip_footer") == 0)
    notes += _runs.note_unused_options(options, "objectives", "sets", *supported_options)
    runs = [replace(run, problem=problem, source=source.name) for run in runs]
    return RunTable.from_runs(_runs.number_runs(runs), axis=axis, notes=notes)
