"""Converts arrays, mappings and run tables to `Cells`: the labelled runs behind `Results`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from evogauge._base.arrays import FloatArray, IndexArray
from evogauge._base.column_roles import get_role
from evogauge._base.errors import InputError
from evogauge._base.labels import Labels, as_labels
from evogauge._base.text import normalize_name
from evogauge.stats.entries import as_numbers, is_labelled, is_sequence, widen_floats
lazy from evogauge import io

_AXES = ("problem", "algorithm", "run")
# Those of a DataFrame, a Series, a study's result and a RunTable.
_SOURCE_ATTRIBUTES = ("columns", "to_frame", "to_run_table", "check_complete")
_AXES_NOTE = (
    "Each array's rows were taken as problems and its columns as runs; "
    "if the rows are runs, pass axes=('run', 'problem')."
)


class Cells(NamedTuple):
    """Every run, cell after cell, with the cells of one problem side by side."""

    algorithms: Labels
    problems: Labels
    samples: FloatArray
    counts: IndexArray
    """The number of runs: problems by algorithms."""
    name: str | None = None
    maximize: bool | None = None
    """The direction that the source records."""
    notes: tuple[str, ...] = ()
    """What the conversion assumed or did not use."""
    dimensions: Mapping[str, int] | None = None
    """The variable count of each problem, where the source records it."""


def convert_run_table(table: io.RunTable, maximize: bool | None) -> Cells:
    """Take the final value of each run. A run without one has the worst infinity."""
    table.check_complete()
    directions = {info.maximize[0] for info in table.info.values() if info.maximize}
    names = {info.objectives for info in table.info.values() if info.objectives}
    if any(len(objectives) > 1 for objectives in names):
        raise InputError("the runs have several objectives; use assess for fronts", table.source[0])
    if len(directions) > 1:
        raise InputError("some problems are minimised and others maximised; select with problems=")
    if directions and maximize not in (None, *directions):
        raise InputError(f"the source records maximize={not maximize}", table.source[0])
    sign = -1.0 if (maximize := directions.pop() if directions else maximize) else 1.0
    shape, samples = (len(table.problems), len(table.algorithms)), table.data
    cells = np.ravel_multi_index((table.problem.codes, table.algorithm.codes), shape)
    if not (np.isnan(table.evaluations) & (table.size == 1)).all():
        rows = {problem: index * shape[1] for index, problem in enumerate(table.problems)}
        cells = np.array(
            [rows[r.problem] + table.algorithms.index(r.algorithm) for r in table.runs]
        )
        samples = sign * np.array([(sign * r.get_points()).min(initial=np.inf) for r in table.runs])
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    # NumPy sorts 16-bit keys by radix.
    samples = samples[np.argsort(cells.astype(np.min_scalar_type(counts.size)), kind="stable")]
    sizes = {problem: info.dimension for problem, info in table.info.items() if info.dimension}
    measure = names.pop()[0] if len(names) == 1 else "1"
    name = None if measure.isdecimal() or normalize_name(measure) == "value" else measure
    return Cells(table.algorithms, table.problems, samples, counts, name, maximize, (), sizes)


def convert_columns(columns: Mapping[str, Iterable[Any] | None]) -> Cells:
    """Convert the columns of a long table, whose labels are taken as they are."""
    lists = {name: list(column) for name, column in columns.items() if column is not None}
    if len(set(map(len, lists.values()))) > 1:
        raise ValueError("the algorithm, problem, run and value columns differ in length")
    lists["value"] = list(as_numbers(lists["value"], lambda index: f"of record {index}"))
    return convert_run_table(io.read_runs(lists, value_columns="value", skip_footer=0), None)


def _make_labels(names: Iterable[Any] | None, count: int, kind: str) -> Labels:
    if names is None:
        return tuple(f"{kind[0].upper()}{number}" for number in range(1, count + 1))
    if len(labels := as_labels(names, kind)) != count:
        raise ValueError(f"{len(labels)} {kind}s are named, but the table has {count}")
    return labels


def _convert_rows(rows: Any, algorithms: Any, problems: Any) -> Cells:
    """Convert ``rows[problem][algorithm]``, which is a number or a sequence of runs."""
    is_array = isinstance(rows, np.ndarray) and rows.dtype != object
    if not is_sequence(rows) or not all(map(is_sequence, rows[:1] if is_array else rows)):
        raise ValueError("the table must have a row per problem and a column per algorithm")
    problems = _make_labels(problems, len(rows), "problem")
    algorithms = _make_labels(algorithms, width := len(next(iter(rows), ())), "algorithm")
    if is_array:
        samples, counts = rows, np.full(len(rows) * width, rows.shape[2] if rows.ndim > 2 else 1)
    else:
        for label, row in zip(problems, rows, strict=True):
            if len(row) != width:
                raise ValueError(f"problem {label!r} has {len(row)} results, not {width}")
        cells = [
            cell.values() if isinstance(cell, Mapping) else cell for row in rows for cell in row
        ]
        cells = [cell if is_sequence(cell) else (cell,) for cell in cells]
        samples, counts = [run for cell in cells for run in cell], np.array(list(map(len, cells)))

    def describe_cell(cell: int) -> str:
        return f"of algorithm {algorithms[cell % width]!r} on problem {problems[cell // width]!r}"

    if not counts.all():
        raise ValueError(f"the result {describe_cell(int(counts.argmin()))} is missing")
    numbers = as_numbers(samples, lambda i: describe_cell(int((counts.cumsum() <= i).sum())))
    if len(numbers) != counts.sum():
        raise ValueError("the table has too many dimensions: problems, algorithms, runs at most")
    return Cells(algorithms, problems, numbers, counts.reshape(len(rows), width))


def _transpose_axes(array: Any, axes: Sequence[str], expected: Sequence[str]) -> Any:
    if sorted(axes) != sorted(expected) or np.ndim(array) != len(axes):
        raise ValueError(f"axes must order {tuple(expected)} as in the array, not be {axes!r}")
    return np.transpose(array, [list(axes).index(axis) for axis in expected])


def _convert_labelled_columns(algorithms: Labels, columns: list[Any], problems: Any) -> Cells:
    """Convert one mapping by problem for each algorithm."""
    for algorithm, column in zip(algorithms, columns, strict=True):
        if problems is not None or not is_labelled(column) or hasattr(column, "columns"):
            raise ValueError(
                f"algorithm {algorithm!r} must map each problem to its runs, as the others do; "
                "a DataFrame's rows may be runs or problems, and problems= does not apply"
            )
    pairs = [(as_labels(c.keys(), "problem"), [cell for _, cell in c.items()]) for c in columns]
    columns = [dict(zip(*pair, strict=True)) for pair in pairs]
    problems = list(dict.fromkeys(problem for column in columns for problem in column))
    return _convert_rows([[c.get(p, ()) for c in columns] for p in problems], algorithms, problems)


def _convert_mapping(table: Mapping[Any, Any], problems: Any, axes: Sequence[str] | None) -> Cells:
    """Convert one column per algorithm: a sequence of cells, or a mapping by problem."""
    algorithms, columns = as_labels(table, "algorithm"), list(table.values())
    if axes is not None:
        columns = [_transpose_axes(column, axes, ("problem", "run")) for column in columns]
    elif any(map(is_labelled, columns)):
        return _convert_labelled_columns(algorithms, columns, problems)
    are_matrices = all(getattr(column, "ndim", 1) == 2 for column in columns) and axes is None
    for algorithm, column in zip(algorithms, columns, strict=True):
        if not is_sequence(column):
            raise ValueError(f"algorithm {algorithm!r} must have one result per problem")
        if len(column) != len(columns[0]):
            reason = f"{algorithm!r} has {len(column)} problems, but {algorithms[0]!r} has "
            reason += f"{len(columns[0])}; for runs on one problem, write {{{algorithm!r}: [runs]}}"
            raise InputError(reason, None, None, [{"axes": ("run", "problem")}] * are_matrices)
    shapes = {c.shape if type(c) is np.ndarray and c.dtype.kind in "fiu" else () for c in columns}
    if len(shapes) != 1 or () in shapes:
        cells = _convert_rows(list(zip(*columns, strict=True)), algorithms, problems)
    else:
        cells = _convert_rows(np.stack([*map(widen_floats, columns)], 1), algorithms, problems)
    return cells._replace(notes=(_AXES_NOTE,) * are_matrices)


def _is_label_column(name: object, column: Any, is_first: bool) -> bool:
    """Whether an item of a mapping is a column of labels, rather than an algorithm's results."""
    if not (is_sequence(column) and len(column)) or is_labelled(column):
        return False
    if get_role(str(name)) in (*_AXES, "trial"):
        return not any(is_sequence(c) or (isinstance(c, float) and c % 1 > 0) for c in column)
    return is_first and all(isinstance(cell, str) and cell[:1].isalpha() for cell in column)


def _convert_source(source: Any, maximize: bool | None) -> Cells:
    try:
        runs = io.read_runs(source, kind="results")
    except InputError as error:
        if error.suggested_options:
            error.reason += " (convert the table with stats.read_results)"
        raise
    omissions = dict.fromkeys([*(f"left out {line.reason}" for line in runs.skipped), *runs.notes])
    notes = [f"{note[0].upper()}{note[1:]}." for note in omissions]
    cells = convert_run_table(runs, maximize)
    return cells if isinstance(source, io.RunTable) else cells._replace(notes=tuple(notes))


def convert_table(
    table: Any, algorithms: Any, problems: Any, axes: Sequence[str] | None, maximize: bool | None
) -> Cells:
    """Convert any `table` that `Results` takes."""
    if isinstance(table, list | tuple) and any(map(is_labelled, table)):
        if not all(map(is_labelled, table)):
            raise ValueError("some rows of the table label their results, and others do not")
        keys = dict.fromkeys(key for row in table for key, _ in row.items())
        table = {key: [row.get(key) for row in table] for key in keys}
    if hasattr(table, "iloc") and table.ndim == 2 and any(map(is_sequence, table[:1].values.flat)):
        table = dict(table.items())
    if isinstance(table, Mapping) and algorithms is None:
        items = enumerate(table.items())
        if not any(_is_label_column(name, column, not index) for index, (name, column) in items):
            return _convert_mapping(table, problems, axes)
    is_source = any(hasattr(table, name) for name in _SOURCE_ATTRIBUTES)
    if not (is_source or isinstance(table, str | os.PathLike | Mapping)):
        rows = np.asarray(table) if isinstance(table, np.matrix) else table
        rows = rows if axes is None else _transpose_axes(rows, axes, _AXES[: max(len(axes), 2)])
        return _convert_rows(rows, algorithms, problems)
    cells = _convert_source(table, maximize)
    is_numbered = cells.problems == _make_labels(None, len(cells.problems), "problem")
    if algorithms is not None or axes is not None or (problems is not None and not is_numbered):
        raise ValueError("this table has labels of its own; use select() to choose among them")
    labels = cells.problems if problems is None else problems
    return cells._replace(problems=_make_labels(labels, len(cells.problems), "problem"))
