"""MAT-files: the results that PlatEMO saves, and plain matrices of points.

``Data/ALG/ALG_PROBLEM_M3_D12_RUN.mat`` holds ``result``, a cell array with a row (evaluations,
population) per snapshot. A solution has ``obj``, which is minimised, and ``con``, feasible if <= 0.
"""

import os
import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evogauge._base.arrays import FloatArray
from evogauge._base.errors import InputError
from evogauge._base.text import format_quoted_names
from evogauge.io.formats import _matlab, _runs, cec
from evogauge.io.options import ReadOptions
from evogauge.io.run_table import ProblemInfo, RunRecord, RunTable, make_column_names
from evogauge.io.source import Source, load_source

_FILE_NAME = re.compile(r"(.+_.+)_(M\d+_D(\d+))_(\d+)\.mat")


class _FileName(NamedTuple):
    algorithm: str
    problem: str
    size: str
    dimension: int
    run: str


def matches(source: Source) -> bool:
    return _matlab.is_mat_file(source) and not cec.matches(source)


def matches_directory(root: Path, files: list[Path]) -> bool:
    return any(_FILE_NAME.fullmatch(path.name) for path in files)


def _parse_file_name(path: Path | None) -> _FileName | None:
    if path is None or not (match := _FILE_NAME.fullmatch(path.name)):
        return None
    # Both names may contain underscores; the directory is named after the algorithm.
    algorithm = Path(os.path.abspath(path)).parent.name
    if not match[1].startswith(f"{algorithm}_"):
        algorithm = match[1].partition("_")[0]
    return _FileName(algorithm, match[1][len(algorithm) + 1 :], match[2], int(match[3]), match[4])


def _is_numeric(value: Any) -> bool:
    return type(value) is np.ndarray and value.dtype.kind in "fiu"


def _is_cell_array(value: Any) -> bool:
    return type(value) is np.ndarray and value.dtype == object and value.size > 0


def _is_population(value: Any) -> bool:
    """Return whether `value` is an array of objects, or of structs with the field ``obj``."""
    fields = getattr(getattr(value, "dtype", None), "names", None) or ()
    return _matlab.is_object_array(value) or "obj" in fields


def _is_history(value: Any) -> bool:
    return (
        _is_cell_array(value) and value.shape[1:] == (2,) and any(map(_is_population, value[:, 1]))
    )


def _is_matrix(value: Any) -> bool:
    return _is_numeric(value) and value.ndim in (2, 3) and value.size != 1


def _holds_points(value: Any) -> bool:
    if _is_history(value) or _is_population(value) or _is_matrix(value):
        return True
    return _is_cell_array(value) and all(_is_numeric(v) and v.ndim == 2 for v in value.flat)


class _FileReader:
    """Reads one variable of a MAT-file."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._source, self._options = source, options
        self._variables = _matlab.load_variables(source)
        self._name = self._select_variable()
        unused_variables = [
            name for name in self._variables if name not in (self._name, _matlab.WORKSPACE)
        ]
        self.notes = _runs.note_unused_names(unused_variables, "variable")
        self.notes += _runs.note_unused_options(options, "objectives", "sheet")
        self.infeasible_count = 0

    def _select_variable(self) -> str:
        candidates = [
            name
            for name, value in self._variables.items()
            if name != _matlab.WORKSPACE and _holds_points(value)
        ]
        requested_sheet = self._options.get("sheet")
        if requested_sheet is None and _is_history(self._variables.get("result")):
            return "result"
        if requested_sheet in candidates or (requested_sheet is None and len(candidates) == 1):
            return requested_sheet or candidates[0]
        if requested_sheet is not None:
            reason = f"there is no matrix or population {requested_sheet!r}"
        elif candidates:
            reason = f"the variables {format_quoted_names(candidates)} may each hold the points"
        else:
            reason = "no variable is a real matrix, a cell array of matrices or a population"
        raise InputError(reason, self._source.name, None, [{"sheet": name} for name in candidates])

    @cached_property
    def _objects(self) -> _matlab.ObjectStore:
        return _matlab.ObjectStore(self._variables[_matlab.WORKSPACE])

    def _read_population(self, population: Any) -> FloatArray:
        """Return the objective values of the feasible solutions."""
        if _matlab.is_object_array(population):
            solutions = self._objects.get_properties(population)
        elif _is_population(population):
            solutions = [dict(zip(row.dtype.names, row, strict=True)) for row in population.flat]
        else:
            solutions = [{} for _ in population.flat]
        if not all("obj" in solution for solution in solutions):
            reason = f"variable {self._name!r} holds items without the property 'obj'"
            raise InputError(reason, self._source.name)
        if not solutions:
            return np.empty((0, 0))
        points = np.concatenate([solution["obj"] for solution in solutions], dtype=float)
        if not any("con" in solution for solution in solutions):
            return points
        constraints = np.concatenate([solution["con"] for solution in solutions])
        is_feasible = (
            (constraints <= 0).all(axis=1) if constraints.size else np.ones(len(points), bool)
        )
        self.infeasible_count += int((~is_feasible).sum())
        return points[is_feasible]

    def _select_columns(self, sets: list[FloatArray]) -> tuple[list[FloatArray], ProblemInfo]:
        widths = {points.shape[1] for points in sets} - {0}
        if len(widths) != 1:
            problem = (
                f"has sets of {min(widths)} and {max(widths)} columns" if widths else "is empty"
            )
            raise InputError(f"variable {self._name!r} {problem}", self._source.name)
        names = make_column_names(widths.pop())
        columns = _runs.select_objectives(
            names, self._options, range(len(names)), self._source.name
        )
        self.notes += _runs.note_unused_columns(names, columns)
        sets = [points.reshape(-1, len(names))[:, columns].astype(float) for points in sets]
        if any(np.isnan(points).any() for points in sets):
            raise InputError(
                f"variable {self._name!r} has a NaN objective value", self._source.name
            )
        return sets, ProblemInfo(objectives=tuple(names[column] for column in columns))

    def _read_history(self, history: Any) -> RunRecord:
        rows = [(count, population) for count, population in history if np.size(count)]
        with _matlab.convert_errors(self._source):
            evaluations = [float(count.item()) for count, _ in rows]
            populations = [self._read_population(population) for _, population in rows]
        if not (np.diff(evaluations, prepend=0) >= 0).all():
            reason = f"the evaluation counts in variable {self._name!r} are not ascending"
            raise InputError(reason, self._source.name)
        populations, problem_info = self._select_columns(populations)
        problem_info = replace(problem_info, maximize=(False,) * len(problem_info.objectives))
        run = _runs.make_snapshot_run(
            dict(zip(evaluations, populations, strict=True)), problem_info
        )
        return replace(run, length=evaluations[-1])

    def read_runs(self) -> list[RunRecord]:
        value = self._variables[self._name]
        if _is_history(value):
            return [self._read_history(value)]
        if _is_population(value):
            with _matlab.convert_errors(self._source):
                sets = [self._read_population(value)]
        elif _is_cell_array(value):
            sets = list(value.ravel(order="F"))
        else:
            sets = list(np.moveaxis(np.atleast_3d(value), 2, 0))
            self.notes += [f"each page {self._name}(:, :, k) is a set"] * (value.ndim == 3)
        sets, problem_info = self._select_columns(sets)
        return [RunRecord(values=points, info=problem_info) for points in sets]


def _read_file(source: Source, options: ReadOptions) -> tuple[list[RunRecord], list[str], int]:
    """Return the runs, the notes and the number of infeasible points."""
    if not _matlab.is_mat_file(source):
        raise InputError("this is not a MAT-file of version 5 to 7", source.name)
    reader = _FileReader(source, options)
    runs = _runs.number_runs([replace(run, source=source.name) for run in reader.read_runs()])
    if name := _parse_file_name(source.path):
        runs = [
            replace(
                run,
                algorithm=name.algorithm,
                problem=name.problem,
                run=f"{name.run}.{run.run}" if run.run else name.run,
                info=replace(run.info, dimension=name.dimension),
            )
            for run in runs
        ]
    return runs, reader.notes, reader.infeasible_count


def read(source: Source, options: ReadOptions) -> RunTable:
    runs, notes, infeasible_count = _read_file(source, options)
    return RunTable.from_runs(runs, notes=notes + _runs.note_infeasible_points(infeasible_count))


def read_directory(root: Path, files: list[Path], options: ReadOptions) -> RunTable:
    names = {path: name for path in files if (name := _parse_file_name(path))}
    if not names:
        raise InputError("no file is named like ALGORITHM_PROBLEM_M3_D12_1.mat", str(root))
    sizes = defaultdict(set)
    for name in names.values():
        sizes[name.problem].add(name.size)
    runs, notes, infeasible_count = [], _runs.note_unused_files(root, files, names), 0
    for path, name in names.items():
        file_runs, file_notes, count = _read_file(load_source(path), options)
        problem = name.problem if len(sizes[name.problem]) == 1 else f"{name.problem}_{name.size}"
        runs += [replace(run, problem=problem) for run in file_runs]
        notes += file_notes
        infeasible_count += count
    notes += _runs.note_infeasible_points(infeasible_count)
    return RunTable.from_runs(runs, notes=dict.fromkeys(notes))
