"""Extracts the front of a run at given snapshots."""

import math
from collections.abc import Iterator

import numpy as np

from evogauge._base.arrays import BoolArray, FloatArray, IndexArray
from evogauge.indicators import is_nondominated
from evogauge.io import RunRecord


def has_finite_point(points: FloatArray) -> bool:
    # The first point usually decides, and NumPy's overhead would exceed that of small indicators.
    return any(all(map(math.isfinite, point.tolist())) for point in points)


def find_archive_entries(run: RunRecord, maximize: BoolArray) -> tuple[FloatArray, IndexArray]:
    """Return the points of a cumulative run that enter its front, and the snapshot of each.

    A point enters unless one of the same or an earlier snapshot dominates or repeats it. That is
    non-dominance with the snapshot index as a further objective.
    """
    counts = run.snapshot_sizes
    snapshots = np.repeat(np.arange(len(counts)), counts)
    if len(snapshots) == 0:
        return run.values, snapshots
    extended_values = np.column_stack([run.values, snapshots])
    is_entry = is_nondominated(extended_values, maximize=np.append(maximize, False), threads=1)
    return run.values[is_entry], snapshots[is_entry]


def iterate_fronts(
    run: RunRecord, snapshots: IndexArray, maximize: BoolArray, nondominated: bool
) -> Iterator[FloatArray]:
    """Yield the points at each of the ascending `snapshots`.

    For a cumulative run, they are the non-dominated points of all snapshots up to it.
    """

    def remove_dominated(points: FloatArray) -> FloatArray:
        return points[is_nondominated(points, maximize=maximize, threads=1)]

    if run.is_cumulative:
        entries, entry_snapshots = find_archive_entries(run, maximize)
        front, start = entries[:0], 0
        for stop in np.searchsorted(entry_snapshots, snapshots, side="right").tolist():
            if stop > start:
                front = remove_dominated(np.concatenate([front, entries[start:stop]]))
            start = stop
            yield front
        return
    offsets = [0, *run.snapshot_sizes.cumsum().tolist()]
    for index in snapshots.tolist():
        points = run.values[offsets[index] : offsets[index + 1]]
        yield remove_dominated(points) if nondominated else points


def get_final_front(run: RunRecord, maximize: BoolArray, nondominated: bool) -> FloatArray:
    points = run.values if run.evaluations is None else run.get_points()
    if len(points) and (nondominated or run.is_cumulative):
        return points[is_nondominated(points, maximize=maximize)]
    return points
