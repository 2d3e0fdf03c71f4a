"""Builds runs and notes from what the named formats parse."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evogauge._base.arrays import FloatArray
from evogauge._base.errors import InputError
from evogauge._base.table import find_columns
from evogauge._base.text import format_count, format_names, format_quoted_names
from evogauge.io.options import ReadOptions
from evogauge.io.run_table import ProblemInfo, RunRecord

# The caller of a format applies these options.
_GENERAL_OPTIONS = {"algorithms", "encoding", "format", "kind", "pattern", "problems", "repeats"}


def select_objectives(
    names: Sequence[str], options: ReadOptions, default: Iterable[int], source: str
) -> list[int]:
    """Return the indices in `names` that ``options["objectives"]`` selects, or else `default`."""
    if (keys := options.get("objectives")) is None:
        return list(default)
    if not (columns := find_columns(names, keys, "objectives", source)):
        raise InputError("objectives must name at least one column", source)
    return columns


def _has_best_value(info: ProblemInfo) -> bool:
    """Return whether there is one objective, and its direction is known."""
    return info.maximize is not None and len(info.maximize) == 1


def make_trajectory(
    evaluations: FloatArray,
    values: FloatArray,
    info: ProblemInfo,
    keeps_last: bool = False,
    **fields: Any,
) -> RunRecord:
    """Return the improvements in a log of one objective, whose `evaluations` do not decrease.

    NaN values are skipped. With `keeps_last`, the last row stays too, with the best value.
    `fields` are further fields of the record.
    """
    best_values = (np.fmax if info.maximize == (True,) else np.fmin).accumulate(values)
    is_improvement = values == best_values
    is_improvement[1:] &= best_values[1:] != best_values[:-1]
    is_improvement[-1:] |= keeps_last
    evaluations, best_values = evaluations[is_improvement], best_values[is_improvement]
    if not len(best_values):
        return RunRecord(values=np.empty((0, 1)), info=info, **fields)
    is_last_at_count = np.ones(len(best_values), bool)
    is_last_at_count[:-1] = evaluations[:-1] < evaluations[1:]
    evaluations, best_values = evaluations[is_last_at_count], best_values[is_last_at_count]
    return RunRecord(
        values=best_values[:, np.newaxis], info=info, evaluations=evaluations, **fields
    )


def make_cumulative_run(
    evaluations: FloatArray, points: FloatArray, info: ProblemInfo
) -> RunRecord:
    """Return the run whose front is all `points` so far. `evaluations` must not decrease."""
    if _has_best_value(info):
        return make_trajectory(evaluations, points[:, 0], info, keeps_last=True)
    if not len(points):
        return RunRecord(values=points, info=info)
    distinct_evaluations, counts = np.unique(evaluations, return_counts=True)
    return RunRecord(
        values=points,
        info=info,
        evaluations=distinct_evaluations,
        point_counts=counts,
        is_cumulative=True,
    )


def make_snapshot_run(snapshots: dict[float, FloatArray], info: ProblemInfo) -> RunRecord:
    """Return the run that has the points of `snapshots` at its ascending keys."""
    evaluations = np.array(list(snapshots), float)
    counts = np.array([len(points) for points in snapshots.values()], np.int64)
    values = np.concatenate(list(snapshots.values()))
    if _has_best_value(info):
        return make_trajectory(evaluations.repeat(counts), values[:, 0], info)
    return RunRecord(values=values, info=info, evaluations=evaluations, point_counts=counts)


def make_final_run(points: FloatArray, info: ProblemInfo) -> RunRecord:
    """Return a run without snapshots. A population with one objective gives its best value."""
    if _has_best_value(info) and len(points):
        points = (np.max if info.maximize == (True,) else np.min)(points, keepdims=True)
    return RunRecord(values=points, info=info)


def number_runs(runs: Sequence[RunRecord]) -> list[RunRecord]:
    """Number the runs of each algorithm on each problem from 1, unless there is only one run."""
    if len(runs) == 1:
        return list(runs)
    counts: Counter[tuple[str, str]] = Counter()
    numbered_runs = []
    for run in runs:
        counts[run.algorithm, run.problem] += 1
        numbered_runs.append(replace(run, run=str(counts[run.algorithm, run.problem])))
    return numbered_runs


def find_data_file(index_path: Path | None, relative_path: str, source: str, line: int = 0) -> Path:
    """Return the data file that the index file at `index_path` refers to."""
    if index_path is None:
        raise InputError("an index file refers to data files, so it must be read by path", source)
    path = Path(os.path.normpath(index_path.parent / relative_path.replace("\\", "/")))
    if not path.is_file():
        raise InputError(f"its data file {str(path)!r} does not exist", source, line or None)
    return path


def format_relative_path(path: Path, root: Path) -> str:
    """Return `path` relative to `root` if it lies below it, with forward slashes."""
    absolute_path, absolute_root = Path(os.path.abspath(path)), Path(os.path.abspath(root))
    if absolute_root in absolute_path.parents:
        return absolute_path.relative_to(absolute_root).as_posix()
    return absolute_path.name if absolute_path == absolute_root else path.as_posix()


def note_unused_files(root: Path, files: Iterable[Path], used: Iterable[Path]) -> list[str]:
    used_paths = set(map(os.path.abspath, used))
    names = [format_relative_path(p, root) for p in files if os.path.abspath(p) not in used_paths]
    return [f"left out {format_count(len(names), 'file')}: {format_names(names)}"] if names else []


def note_unused_names(names: Collection[str], noun: str) -> list[str]:
    count = format_count(len(names), noun)
    return [f"left out {count}: {format_quoted_names(names)}"] if names else []


def note_unused_columns(names: Sequence[str], used: Collection[int]) -> list[str]:
    return note_unused_names([n for index, n in enumerate(names) if index not in used], "column")


def note_infeasible_points(count: int) -> list[str]:
    return [f"left out {format_count(count, 'infeasible point')}"] if count else []


def note_unused_options(options: ReadOptions, *supported: str) -> list[str]:
    """Return a note that names the `options` that a format with a fixed layout ignores."""
    used_options = _GENERAL_OPTIONS.union(supported)
    names = [
        name
        for name, value in options.items()
        if name not in used_options and value not in ((), [])
    ]
    return [f"the format has a fixed layout; ignored {format_names(names)}"] if names else []
