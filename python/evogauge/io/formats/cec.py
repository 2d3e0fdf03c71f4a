"""The result matrices of the CEC competitions.

``ALGORITHM_FUNCTION_D.txt`` has the best error at each checkpoint of each run, and may end with the
evaluations that each run used. The rules put runs in columns, but some entrants put them in rows.
``ALGORITHM_PROBLEM.mat`` of the 2024 multi-objective competition has IGD values in ``output``.
"""

import contextlib
import math
import os
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from evogauge._base.arrays import FloatArray
from evogauge._base.errors import InputError
from evogauge._base.text import format_count
from evogauge.io.formats import _matlab, _runs
from evogauge.io.formats._blocks import Block, is_count
from evogauge.io.options import ReadOptions
from evogauge.io.run_table import ProblemInfo, RunRecord, RunTable
from evogauge.io.source import Source, load_source

_TEXT_FILE_NAME = re.compile(r"(.+)_F?(\d+)_D?(\d+)D?\.(?:txt|csv|dat)", re.IGNORECASE)
_DIMENSIONS = (2, 5, 10, 15, 20, 30, 50, 100)
_ERROR_TOLERANCE = 1e-8
_RUN_COUNTS = (25, 30, 51)
_CHECKPOINT_COUNTS = (11, 14, 16, 1000)
_BUDGETS_2022 = {10: 200_000, 20: 1_000_000}
_IGD_VARIABLES = {"output": (500, 30)}
_IGD_INTERVAL = 200
_OPTIONS = ("decimal", "delimiter", "runs_in", "skip_lines")


@dataclass(frozen=True)
class _Matrix:
    """One file, with runs in its rows or in its columns."""

    source: str
    values: FloatArray
    algorithm: str = ""
    problem: str = ""
    dimension: int | None = None


@dataclass(frozen=True)
class _Layout:
    runs_in: str
    has_lengths: bool
    """Whether each run ends with its evaluation count."""

    def split_matrix(self, matrix: _Matrix) -> tuple[FloatArray, FloatArray]:
        """Return the errors, with a row per run, and the last value of each run."""
        values = matrix.values if self.runs_in == "rows" else matrix.values.T
        return values[:, : values.shape[1] - self.has_lengths], values[:, -1]

    def fits_matrix(self, matrix: _Matrix) -> bool:
        errors, lengths = self.split_matrix(matrix)
        if self.has_lengths and not (errors.size and lengths.all() and is_count(lengths).all()):
            return False
        # The rules of 2022 write the tolerance after a success, which may follow a smaller error.
        errors = np.where(abs(errors) <= _ERROR_TOLERANCE, 0, errors)
        return bool((errors[:, 1:] <= errors[:, :-1]).all())

    def has_standard_checkpoints(self, matrix: _Matrix) -> bool:
        return self.split_matrix(matrix)[0].shape[1] in _CHECKPOINT_COUNTS


_LAYOUTS = [_Layout(axis, flag) for axis in ("columns", "rows") for flag in (False, True)]


def _count_titles(source: Source) -> int:
    """Return the number of lines above the first that starts with a number, or has several."""
    match = re.search(r'^.*\d\.\d+.*\d\.\d|^[ \t"]*[-+.]?\d', source.text, re.MULTILINE)
    return source.text.count("\n", 0, match.start()) if match else 0


def _parse_text(source: Source, options: ReadOptions) -> _Matrix:
    skipped_count = options.get("skip_lines") or 0
    text = source.text.split("\n", skipped_count)[-1].replace('"', "")
    if not text.isascii():
        text = re.sub(r"(?<=\d)[\xa0\u2009\u202f](?=\d{3})", "", text)
    if options.get("decimal") == ",":
        text = text.replace(",", ".")
    delimiter = options.get("delimiter") or next((mark for mark in "\t;," if mark in text), " ")
    if not delimiter.isspace():
        text = re.sub(rf"{re.escape(delimiter)}[ \t]*$", "", text, flags=re.MULTILINE)
    block = Block(source.name, text, skipped_count + 1, ("# ", "%"), delimiter.strip() or None)
    if not block.rows:
        raise InputError("the file has no values", source.name)
    try:
        values = block.parse_numbers(range(block.count_columns()), block.count_columns())
    except InputError as error:
        # The caller keeps only the suggestions that work.
        suggestions: list[dict[str, object]] = [{"skip_lines": _count_titles(source)}]
        # Beside decimal points, a comma in 2,000 separates thousands.
        if not re.search(r"\d,\d{3}\b", text) or "." not in text:
            suggestions.append({"decimal": ","})
        raise InputError(error.reason, source.name, error.line, suggestions) from None
    block.check_no_nan(values)
    if not (name := _TEXT_FILE_NAME.fullmatch(os.path.basename(source.name))):
        return _Matrix(source.name, values)
    dimension = int(name[3])
    return _Matrix(source.name, values, name[1], f"F{int(name[2])}_D{dimension}", dimension)


def _has_text_file_name(name: str) -> bool:
    match = _TEXT_FILE_NAME.fullmatch(os.path.basename(name))
    return match is not None and int(match[3]) in _DIMENSIONS


def _find_fitting_layouts(source: Source) -> list[tuple[_Layout, _Matrix]]:
    """Return the layouts of `source`, even if reading it needs `skip_lines` or `decimal`."""
    for decimal in ".,":
        with contextlib.suppress(InputError):
            options: ReadOptions = {"skip_lines": _count_titles(source), "decimal": decimal}
            matrix = _parse_text(source, options)
            return [(layout, matrix) for layout in _LAYOUTS if layout.fits_matrix(matrix)]
    return []


def _is_igd_file(source: Source) -> bool:
    try:
        return _matlab.is_mat_file(source) and _matlab.list_variables(source) == _IGD_VARIABLES
    except InputError:
        return False


def matches(source: Source) -> bool:
    """Return whether `source` has the name, and the shape or falling values, of a matrix."""
    if not _has_text_file_name(source.name):
        return _is_igd_file(source)
    shapes = {
        layout: layout.split_matrix(matrix)[0].shape
        for layout, matrix in _find_fitting_layouts(source)
    }
    # In a front, no row is at most the previous one in every column.
    return any(
        (run_count in _RUN_COUNTS and count in _CHECKPOINT_COUNTS)
        or (layout.runs_in == "columns" and run_count > 1 and count > 2)
        for layout, (run_count, count) in shapes.items()
    )


def _select_files(files: list[Path]) -> list[Path]:
    text_paths = [path for path in files if _TEXT_FILE_NAME.fullmatch(path.name)]
    return text_paths or [path for path in files if path.suffix == ".mat" and "_" in path.stem]


def matches_directory(root: Path, files: list[Path]) -> bool:
    paths = _select_files(files)
    if not paths or paths[0].suffix == ".mat":
        return bool(paths) and _is_igd_file(load_source(paths[0]))
    if not all(_has_text_file_name(path.name) for path in paths):
        return False
    # Fronts may have such names too, but their values do not fall along a row or column.
    return any(
        min(layout.split_matrix(matrix)[0].shape) > 1
        and layout.split_matrix(matrix)[0].shape[1] > 2
        for path in paths[:3]
        for layout, matrix in _find_fitting_layouts(load_source(path))
    )


def _find_layout(matrices: list[_Matrix], options: ReadOptions) -> _Layout:
    """Return the layout of one entrant's files of one shape: errors never rise within a run."""
    layouts = [layout for layout in _LAYOUTS if options.get("runs_in") in (None, layout.runs_in)]
    for matrix in matrices:
        if not (layouts := [layout for layout in layouts if layout.fits_matrix(matrix)]):
            axis = f"in {options.get('runs_in') or 'rows or columns'}"
            reason = f"the values rise within a run, so this is no matrix of best errors {axis}"
            suggestions = [
                {"runs_in": layout.runs_in} for layout in _LAYOUTS if layout.fits_matrix(matrix)
            ]
            raise InputError(reason, matrix.source, None, suggestions[:1] * ("runs_in" in options))
    first = matrices[0]
    layouts = [layout for layout in layouts if layout.has_standard_checkpoints(first)] or layouts
    if len({layout.runs_in for layout in layouts}) > 1:
        row_count, column_count = first.values.shape
        reason = f"the runs of this {row_count} by {column_count} matrix may be rows or columns"
        raise InputError(reason, first.source, None, [{"runs_in": "columns"}, {"runs_in": "rows"}])
    return layouts[0]


def _find_checkpoints(count: int, dimension: int | None) -> FloatArray | None:
    """Return the evaluation counts of the competition that has `count` checkpoints."""
    if dimension is None:
        return None
    if count == 16 and dimension in _BUDGETS_2022:
        fractions = dimension ** (np.arange(16) / 5 - 3)
        # The margin keeps a product such as 199.99999999999997 from being rounded down.
        return np.floor(fractions * _BUDGETS_2022[dimension] + 1e-6)
    permille = {
        11: [10, *range(100, 1001, 100)],
        14: [10, 20, 30, 50, *range(100, 1001, 100)],
        1000: list(range(1, 1001)),
    }.get(count)
    return None if permille is None else np.array(permille) * 10.0 * dimension


def _make_run(
    errors: FloatArray, checkpoints: FloatArray, length: float, info: ProblemInfo
) -> RunRecord:
    errors = np.where(abs(errors) <= _ERROR_TOLERANCE, 0, errors)
    if errors[-1] == 0 and length < checkpoints[-1]:
        # A successful run's length is the evaluation at which it reached the tolerance.
        index = int(checkpoints.searchsorted(length))
        errors[index:] = 0
        if checkpoints[index] != length:
            errors, checkpoints = np.insert(errors, index, 0), np.insert(checkpoints, index, length)
    return RunRecord(
        values=errors[:, np.newaxis], info=info, evaluations=checkpoints, length=length
    )


def _read_matrices(matrices: list[_Matrix], options: ReadOptions) -> RunTable:
    groups = defaultdict(list)
    for matrix in matrices:
        groups[matrix.algorithm, matrix.values.shape].append(matrix)
    layouts = {key: _find_layout(group, options) for key, group in groups.items()}
    files = [(matrix, layouts[matrix.algorithm, matrix.values.shape]) for matrix in matrices]
    counts = [layout.split_matrix(matrix)[0].shape[1] for matrix, layout in files]
    checkpoints = [_find_checkpoints(n, m.dimension) for n, m in zip(counts, matrices, strict=True)]
    has_evaluations = all(evaluations is not None for evaluations in checkpoints)

    runs, notes = [], [f"errors of at most {_ERROR_TOLERANCE:g} count as 0"]
    for (matrix, layout), count, evaluations in zip(files, counts, checkpoints, strict=True):
        errors, lengths = layout.split_matrix(matrix)
        note = f"runs are in {layout.runs_in}, with {format_count(count, 'checkpoint')}"
        if evaluations is None or not has_evaluations:
            evaluations, lengths = np.arange(1.0, count + 1), np.full(len(errors), math.nan)
            note += ", numbered from 1 since their evaluation counts are unknown"
            note += "; left out each run's last value, its evaluation count" * layout.has_lengths
        else:
            lengths = lengths if layout.has_lengths else np.full(len(errors), evaluations[-1])
            note += f" up to {evaluations[-1]:.0f} evaluations"
        notes.append(note)
        problem_info = ProblemInfo(
            objectives=("error",), maximize=(False,), dimension=matrix.dimension
        )
        file_runs = [
            _make_run(row, evaluations, n, problem_info)
            for row, n in zip(errors, lengths, strict=True)
        ]
        runs += _label_runs(file_runs, matrix)
    return RunTable.from_runs(
        runs,
        axis="evaluations" if has_evaluations else "snapshots",
        notes=[*dict.fromkeys(notes), *_runs.note_unused_options(options, *_OPTIONS)],
    )


def _label_runs(runs: list[RunRecord], matrix: _Matrix) -> list[RunRecord]:
    return [
        replace(
            run,
            algorithm=matrix.algorithm,
            problem=matrix.problem,
            run=str(n),
            source=matrix.source,
        )
        for n, run in enumerate(runs, 1)
    ]


def _read_igd_runs(source: Source, options: ReadOptions) -> list[RunRecord]:
    values = _matlab.load_variables(source).get("output")
    if type(values) is not np.ndarray or values.ndim != 2 or values.dtype.kind not in "fiu":
        raise InputError("there is no real matrix 'output'", source.name)
    values = values if options.get("runs_in") == "rows" else values.T
    if values.shape[1] != (checkpoint_count := _IGD_VARIABLES["output"][0]):
        reason = f"'output' has {values.shape[1]} checkpoints, not {checkpoint_count}"
        suggestions = [{"runs_in": "columns" if options.get("runs_in") == "rows" else "rows"}]
        raise InputError(reason, source.name, None, suggestions * (len(values) == checkpoint_count))
    # IGD is NaN while a run has no feasible solution.
    values = np.where(np.isnan(values), math.inf, values)
    evaluations = np.arange(1.0, checkpoint_count + 1) * _IGD_INTERVAL
    problem_info = ProblemInfo(objectives=("igd",), maximize=(False,))
    runs = [
        RunRecord(
            values=row[:, None], info=problem_info, evaluations=evaluations, length=evaluations[-1]
        )
        for row in values
    ]
    algorithm, _, problem = Path(source.path or "").stem.rpartition("_")
    return _label_runs(runs, _Matrix(source.name, values, algorithm, problem if algorithm else ""))


def _read_sources(sources: list[Source], options: ReadOptions) -> RunTable:
    if not _matlab.is_mat_file(sources[0]):
        return _read_matrices([_parse_text(source, options) for source in sources], options)
    runs = [run for source in sources for run in _read_igd_runs(source, options)]
    notes = [f"'output' is IGD at every {_IGD_INTERVAL} evaluations, as in CEC 2024"]
    return RunTable.from_runs(runs, notes=notes + _runs.note_unused_options(options, "runs_in"))


def read(source: Source, options: ReadOptions) -> RunTable:
    return _read_sources([source], options)


def read_directory(root: Path, files: list[Path], options: ReadOptions) -> RunTable:
    if not (paths := _select_files(files)):
        raise InputError("no file is named like ALGORITHM_FUNCTION_D.txt", str(root))
    table = _read_sources([load_source(path, options.get("encoding")) for path in paths], options)
    return replace(table, notes=(*table.notes, *_runs.note_unused_files(root, files, paths)))
