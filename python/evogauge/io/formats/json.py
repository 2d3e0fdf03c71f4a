"""JSON and JSON Lines: point lists, records, W&B tables, nested mappings and Platypus's files."""

import json
import operator
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
lazy import pandas as pd

from evogauge._base.arrays import BoolArray, FloatArray
from evogauge._base.errors import InputError
from evogauge._base.text import format_quoted_names, quote_text
from evogauge.io.formats import _runs, iohprofiler
from evogauge.io.formats._blocks import decode_head
from evogauge.io.in_memory import convert_frame, convert_mapping
from evogauge.io.options import MAX_COLUMNS, ReadOptions, check_limit
from evogauge.io.run_table import ProblemInfo, RunRecord, RunTable, make_column_names
from evogauge.io.source import Source
lazy from evogauge.io.dispatch import convert_table

_SIGNATURE = re.compile(r'\s*(?:\{\s*"|\[\s*[\[{]|\[[-+\d.eE, ]*\]\s*(?:\[|$))')
_PLATYPUS_KEYS = {"variables", "objectives", "constraints"}
_CONSTRAINT = re.compile(r"([<>]=?|[=!]=)\s*([-+]?[\d.]+(?:[eE][-+]?\d+)?)")
_OPERATORS: dict[str, Callable[[FloatArray, float], BoolArray]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def matches(source: Source) -> bool:
    return bool(_SIGNATURE.match(decode_head(source))) and not iohprofiler.matches(source)


def _load_document(source: Source) -> Any:
    """Return the JSON value, or for JSON Lines the list of its values."""

    def make_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f"the key {quote_text(key)} appears twice in an object", source.name)
        return fields

    decoder, text = json.JSONDecoder(object_pairs_hook=make_object), source.text
    values, position = [], 0
    try:
        while start := re.compile(r"\S").search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(f"invalid JSON: {error.msg}", source.name, error.lineno) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply", source.name) from None
    return values[0] if len(values) == 1 else values


def _get_depth(value: Any) -> int:
    """Return the number of lists around the first item that is not a list."""
    depth = 0
    while isinstance(value, list):
        depth, value = depth + 1, next((item for item in value if item != []), None)
    return depth


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def _convert_points(rows: Any, column_count: int, name: str, source: str) -> FloatArray:
    if not isinstance(rows, list):
        raise InputError(f"{name} is not a list of points", source)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != column_count:
            raise InputError(f"point {number} of {name} is not a list of {column_count}", source)
        for value in row:
            if type(value) not in (int, float) or value != value:
                text = quote_text(json.dumps(value))
                raise InputError(f"point {number} of {name} has {text}, not a number", source)
    try:
        return np.array(rows, float).reshape(len(rows), column_count)
    except OverflowError:
        raise InputError(f"{name} has an integer that is too large for a float", source) from None


def _read_sets(sets: list[Any], source: str, options: ReadOptions) -> RunTable:
    first_row = next((rows[0] for rows in sets if isinstance(rows, list) and rows), None)
    if not isinstance(first_row, list) or not first_row:
        raise InputError("expected a list of points, each a list of numbers", source)
    names = make_column_names(len(first_row))
    columns = _runs.select_objectives(names, options, range(len(names)), source)
    problem_info = ProblemInfo(objectives=tuple(names[column] for column in columns))
    runs = [
        RunRecord(
            values=_convert_points(rows, len(names), f"set {number}", source)[:, columns],
            info=problem_info,
            source=source,
        )
        for number, rows in enumerate(sets, 1)
    ]
    notes = _runs.note_unused_columns(names, columns)
    notes += _runs.note_unused_options(options, "objectives", "sets", "sheet")
    return RunTable.from_runs(_runs.number_runs(runs), notes=notes)


def _is_platypus_list(value: Any) -> bool:
    return _is_records(value) and all(row.keys() == _PLATYPUS_KEYS for row in value)


def _find_feasible(solutions: list[Any], definitions: Any, source: str) -> BoolArray:
    rows = [solution["constraints"] for solution in solutions]
    count = len(rows[0]) if definitions is None else len(definitions)
    constraints = _convert_points(rows, count, "the constraints", source)
    if definitions is None and constraints.any():
        reason = (
            "a list of Platypus solutions does not record how to read its constraints; save the "
            "algorithm instead, or take all solutions as feasible"
        )
        raise InputError(reason, source, None, [{"sheet": "objectives"}])
    is_feasible = np.ones(len(rows), bool)
    for values, definition in zip(constraints.T, definitions or (), strict=False):
        if not (match := _CONSTRAINT.fullmatch(str(definition))):
            raise InputError(f"the constraint {quote_text(str(definition))} is unknown", source)
        is_feasible &= _OPERATORS[match[1]](values, float(match[2]))
    return is_feasible


def _read_platypus(document: Any, source: str, options: ReadOptions) -> RunTable:
    """Read what ``save_json`` writes for an algorithm, or for a list of solutions."""
    is_algorithm = isinstance(document, dict)
    solutions, problem = (
        (document["result"], document["problem"]) if is_algorithm else (document, {})
    )
    objective_count = problem.get("nobjs") or len(solutions[0]["objectives"])
    check_limit(objective_count, MAX_COLUMNS, "objective count", source)
    names = make_column_names(objective_count)
    columns = _runs.select_objectives(names, options, range(len(names)), source)
    rows = [solution["objectives"] for solution in solutions]
    points = _convert_points(rows, len(names), "the objectives", source)[:, columns]
    if options.get("sheet") != "objectives":
        points = points[_find_feasible(solutions, problem.get("constraints"), source)]
    directions = problem.get("directions")
    problem_info = ProblemInfo(
        objectives=tuple(names[column] for column in columns),
        maximize=directions and tuple(directions[c] in ("MAXIMIZE", 1) for c in columns),
        dimension=problem.get("nvars") if is_algorithm else len(solutions[0]["variables"]),
    )
    run = replace(_runs.make_final_run(points, problem_info), source=source)
    if is_algorithm:
        # A problem that is defined by a function has the name of the base class.
        name = "" if problem["name"] == "Problem" else str(problem["name"])
        algorithm = document["algorithm"]
        run = replace(run, algorithm=str(algorithm["name"]), problem=name, length=algorithm["nfe"])
    notes = _runs.note_infeasible_points(len(rows) - len(points))
    notes += _runs.note_unused_options(options, "objectives", "sheet")
    return RunTable.from_runs([run], notes=notes)


def _flatten_record(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Give each item of a nested list or object its own key: ``f1``, ``f2`` or ``params.a``."""
    fields: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, list):
            fields |= _flatten_record(
                dict(zip(make_column_names(len(value)), value, strict=True)), prefix + key
            )
        elif isinstance(value, dict):
            fields |= _flatten_record(value, f"{prefix}{key}.")
        else:
            fields[prefix + key] = value
    return fields


class _Reader:
    """Reads a JSON value. Tables go to `convert_table`, which accounts for their columns."""

    def __init__(self, source: str, options: ReadOptions) -> None:
        self._source, self._options = source, options

    def _read_frame(self, frame: Any) -> RunTable:
        return convert_table(convert_frame(frame, self._source), self._options)

    def _read_nested(self, document: dict[str, Any]) -> RunTable:
        """Read ``{algorithm: {problem: runs}}``, or the columns of ``DataFrame.to_json``."""
        cells = [
            (algorithm, problem, runs)
            for algorithm, value in document.items()
            for problem, runs in (value.items() if isinstance(value, dict) else [("P1", value)])
        ]
        if any(_get_depth(runs) > 1 or isinstance(runs, dict) for _, _, runs in cells):
            notes = _runs.note_unused_options(self._options, "sheet")
            return replace(table := convert_mapping(document), notes=(*table.notes, *notes))
        if any(isinstance(runs, list) for _, _, runs in cells):
            return self._read_frame(
                [
                    {"algorithm": algorithm, "problem": problem, "run": number, "value": value}
                    for algorithm, problem, runs in cells
                    for number, value in enumerate(runs if isinstance(runs, list) else [runs], 1)
                ]
            )
        frame = pd.DataFrame(document)
        is_numbered = all(map(str.isdecimal, frame.index))
        return self._read_frame(frame.reset_index(drop=True) if is_numbered else frame)

    def _read_member(self, document: dict[str, Any], key: str | None) -> RunTable:
        """Read the value under `key`, or else the only list of points or records."""
        candidates = [
            k for k, item in document.items() if _get_depth(item) > 1 or _is_records(item)
        ]
        if key is None and len(candidates) == 1:
            key = candidates[0]
        if key is None or not isinstance(document.get(key), list | dict):
            reason = f"there are no points under {repr(key) if key else 'any key'}"
            if key is None and candidates:
                reason = f"the keys {format_quoted_names(candidates)} may each hold the points"
            raise InputError(reason, self._source, None, [{"sheet": name} for name in candidates])
        table = self.read_value(document[key], None)
        notes = _runs.note_unused_names([name for name in document if name != key], "key")
        return replace(table, notes=(*table.notes, *notes))

    def _read_object(self, document: dict[str, Any], key: str | None) -> RunTable:
        if document.keys() == {"algorithm", "problem", "result"}:
            return _read_platypus(document, self._source, self._options)
        if document.keys() >= {"columns", "data"}:
            index, columns = document.get("index"), document["columns"]
            if any(len(row) != len(columns) for row in document["data"]):
                reason = f"every row of 'data' must have {len(columns)} values, as 'columns' has"
                raise InputError(reason, self._source)
            return self._read_frame(pd.DataFrame(document["data"], index, columns))
        values = document.values()
        if key is None and all(_get_depth(v) == 1 and not _is_records(v) for v in values):
            return self._read_frame(document)
        if key is None and all(isinstance(v, dict) or _get_depth(v) == 3 for v in values):
            return self._read_nested(document)
        return self._read_member(document, key)

    def read_value(self, value: Any, key: str | None) -> RunTable:
        if isinstance(value, dict):
            return self._read_object(value, key)
        if _is_platypus_list(value):
            return _read_platypus(value, self._source, self._options)
        if _is_records(value):
            return self._read_frame(list(map(_flatten_record, value)))
        if value == []:
            return RunTable.from_runs([])
        return _read_sets(value if _get_depth(value) > 2 else [value], self._source, self._options)


def read(source: Source, options: ReadOptions) -> RunTable:
    reader = _Reader(source.name, options)
    try:
        return reader.read_value(_load_document(source), options.get("sheet"))
    except InputError:
        raise
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, RecursionError) as error:
        reason = f"the key {error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"the JSON has an unexpected structure: {reason}", source.name) from None
