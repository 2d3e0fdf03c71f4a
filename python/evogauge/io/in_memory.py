"""Converts DataFrames, mappings of fronts and other libraries' objects."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, cast

import numpy as np
lazy import pandas as pd

from evogauge._base.adapters import Solutions, extract_solutions
from evogauge._base.arrays import as_points
from evogauge._base.column_roles import KEY_ROLES, get_role
from evogauge._base.errors import InputError
from evogauge._base.labels import format_label
from evogauge._base.objective_order import check_objective_order
from evogauge._base.table import Table, convert_cells, make_columns
from evogauge.io.run_table import ProblemInfo, RunRecord, RunTable, make_column_names


def is_frame(source: Any) -> bool:
    """Whether `source` is a DataFrame, a Series, or a mapping of columns rather than of runs."""
    column = next(iter(source.values()), None) if isinstance(source, Mapping) else None
    if isinstance(column, Collection) and not isinstance(column, Mapping | str):
        return np.isscalar(next(iter(column), None))
    return hasattr(source, "columns") or hasattr(source, "to_frame")


def convert_frame(frame: Any, source: str = "the DataFrame") -> Table:
    """Convert a DataFrame of any library, a Series, or a mapping of columns."""
    if isinstance(frame, pd.Series):
        frame = frame.to_frame(frame.name or "value")
    elif hasattr(frame, "columns") and not isinstance(frame, pd.DataFrame):
        frame = {n: np.asarray(frame[n]) for n in getattr(frame, "column_names", frame.columns)}
    frame = pd.DataFrame(frame).infer_objects()
    # Pivoting with values=["error"] puts that name above every algorithm's.
    constant = [i for i in range(frame.columns.nlevels) if len(frame.columns.unique(i)) == 1]
    if 0 < len(constant) < frame.columns.nlevels:
        frame = frame.droplevel(constant, axis=1)
    *roles, role = [get_role(str(name)).replace("trial", "run") for name in frame.columns.names]
    if roles and {*roles, role} <= {*KEY_ROLES}:
        frame = frame.stack(list(range(len(roles))))
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    items = [(x.name or "", x) for x in levels if x.name is not None or x.dtype.kind not in "iu"]
    items += frame.items()
    names = [format_label(name).strip() for name, _ in items]
    columns = make_columns(names, [convert_cells(cells) for _, cells in items])
    return Table(source, columns, np.zeros(len(frame), np.int64), column_role=role)


def _convert_points(points: Any, source: str, notes: list[str]) -> RunRecord:
    solutions = points if isinstance(points, Solutions) else extract_solutions(points)
    if solutions is None:
        values = as_points([] if points is None else points, source)
        names = [n for n in check_objective_order({source: points}) if len(n) == values.shape[1]]
        info = ProblemInfo(objectives=names[0] if names else make_column_names(values[:1].size))
        return RunRecord(values=values, info=info, source=source)
    if not solutions.feasible.all():
        notes.append(f"left out the infeasible or incomplete solutions of {solutions.library}")
    objectives = solutions.objectives or make_column_names(solutions.values.shape[1])
    info = ProblemInfo(
        objectives=objectives,
        maximize=solutions.maximize,
        needs_direction=solutions.needs_direction,
    )
    return RunRecord(values=solutions.values[solutions.feasible], info=info, source=source)


def _convert_run(run: Any, source: str, notes: list[str]) -> Iterator[RunRecord]:
    """Yield the snapshots of points, of a mapping by evaluation count, or of None for a failure."""
    solutions = extract_solutions(run)
    snapshots = solutions.snapshots if solutions else run if isinstance(run, Mapping) else None
    if not snapshots:
        yield _convert_points(None if snapshots is run else run, source, notes)
    elif not all(isinstance(count, Real) and float(count) >= 0 for count in snapshots):
        raise InputError("the keys of snapshots must be evaluation counts", source)
    for count, points in sorted((snapshots or {}).items()):
        record = _convert_points(points, f"{source} at {count}", notes)
        yield replace(
            record, evaluations=np.array([count], float), point_counts=record.snapshot_sizes
        )


def _iterate_cells(mapping: Mapping[Any, Any]) -> Iterator[tuple[Any, Any, Any]]:
    for key, value in mapping.items():
        if not isinstance(key, tuple):
            problems = value if isinstance(value, Mapping) and value else {"": value}
            yield from ((key, problem, runs) for problem, runs in problems.items())
        elif len(key) in (2, 3):
            yield key[0], key[1], value if len(key) == 2 else {key[2]: value}
        else:
            raise InputError(f"key {key!r} must be (algorithm, problem), optionally with a run")


def convert_mapping(mapping: Mapping[Any, Any]) -> RunTable:
    """Convert ``{algorithm: {problem: [run, ...]}}``, with runs as `_convert_run` takes them."""
    records: list[RunRecord] = []
    notes: list[str] = []
    for algorithm, problem, runs in _iterate_cells(mapping):
        cell = " on ".join(filter(None, (str(algorithm), str(problem))))
        is_one_run = getattr(runs, "ndim", None) == 2 or extract_solutions(runs) is not None
        if is_one_run or isinstance(runs, str) or not isinstance(runs, Iterable):
            raise InputError("expected a sequence of runs; write one run as [points]", cell)
        if not (items := list(runs.items() if isinstance(runs, Mapping) else enumerate(runs, 1))):
            raise InputError("there are no runs; give None for each run that failed", cell)
        fields: Any = {"algorithm": str(algorithm), "problem": str(problem)}
        if isinstance(info := getattr(runs, "info", None), ProblemInfo):
            fields["info"] = info
        for label, run in items:
            snapshots = _convert_run(run, f"{cell}, run {label}", notes)
            records += [replace(record, run=str(label), **fields) for record in snapshots]
    return RunTable.from_runs(records, notes=dict.fromkeys(notes))


def convert_runs(source: Any) -> RunTable:
    """Convert a study's result, another library's solutions, or a mapping of runs."""
    notes: list[str] = []
    if hasattr(type(source), "to_run_table"):
        return cast("RunTable", source.to_run_table())
    if extract_solutions(source) is not None:
        return RunTable.from_runs(_convert_run(source, type(source).__name__, notes), notes=notes)
    if not isinstance(source, Mapping):
        expected = "a path, file, DataFrame, optimiser's result or mapping by algorithm and problem"
        raise InputError(f"expected {expected}, not {type(source).__name__}")
    return convert_mapping(source)
