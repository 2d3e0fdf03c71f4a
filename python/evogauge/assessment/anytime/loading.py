"""Converts a study, a file, a `RunTable` or a mapping of histories to `Trajectories`."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from evogauge import io
from evogauge._base.arrays import as_floats
from evogauge._base.errors import InputError
from evogauge._base.indicator_specs import find_indicator_spec, get_known_direction
from evogauge._base.labels import format_label
from evogauge._base.text import format_quoted_names
from evogauge._base.validation import validate_bool, validate_integer
from evogauge.assessment.anytime.trajectories import Trajectories, Trajectory
from evogauge.assessment.options import IndicatorOptions, select_options
from evogauge.assessment.snapshots import compute_indicator_trajectories
from evogauge.io import ProblemInfo, ReadOptions, RunRecord, RunTable, read_runs

type RunSource = Trajectories | io.RunSource

_MAX_DIMENSION = 10**9


class TrajectoryOptions(IndicatorOptions, ReadOptions, total=False):
    """The options of `compute_trajectories`, which documents them."""

    dimensions: int | Mapping[str, int] | None
    threads: int | None


def _is_history(run: object) -> bool:
    """Return whether `run` is ``(evaluations, values[, length])``, or a result with a history."""
    if isinstance(run, tuple):
        return len(run) in (2, 3) and np.ndim(run[0]) == np.ndim(run[1]) == 1
    return hasattr(run, "history") and hasattr(run, "nfev")


def _iter_cells(source: Mapping[Any, Any]) -> Iterator[tuple[str, str, Any]]:
    for algorithm, problems in source.items():
        cells = problems.items() if isinstance(problems, Mapping) else [("", problems)]
        for problem, runs in cells:
            is_sequence = isinstance(runs, list | tuple) and not _is_history(runs)
            yield format_label(algorithm), format_label(problem), runs if is_sequence else [runs]


def _convert_history(run: Any, name: str) -> RunRecord:
    if not _is_history(run):
        raise InputError("expected (evaluations, values) or (evaluations, values, length)", name)
    evaluations, values, *length = run if isinstance(run, tuple) else (*run.history, run.nfev)
    evaluations, values = as_floats(evaluations, name), as_floats(values, name)
    if len(evaluations) != len(values):
        raise InputError(f"it has {len(evaluations)} evaluations but {len(values)} values", name)
    evaluation_counts = np.append(evaluations, as_floats(length, name))
    if not (np.isfinite(evaluation_counts) & (np.diff(evaluation_counts, prepend=0) >= 0)).all():
        raise InputError("the evaluations and the length must be finite, and rise from 0", name)
    return RunRecord(
        values=values[:, np.newaxis],
        info=ProblemInfo(objectives=("value",)),
        evaluations=evaluations if len(values) else None,
        length=float(evaluation_counts[-1]) if len(evaluation_counts) else math.nan,
        source=name,
    )


def _convert_histories(source: object) -> RunTable | None:
    """Return the table of a mapping whose runs are histories, or None for any other source."""
    cells = list(_iter_cells(source)) if isinstance(source, Mapping) else []
    if not any(_is_history(run) for _, _, runs in cells for run in runs):
        return None
    return RunTable.from_runs(
        replace(
            _convert_history(run, f"run {number} of {algorithm} {problem}".rstrip()),
            algorithm=algorithm,
            problem=problem,
            run=str(number),
        )
        for algorithm, problem, runs in cells
        for number, run in enumerate(runs, 1)
    )


def _read_table(source: Any, options: TrajectoryOptions) -> RunTable:
    read_options = select_options(options, ReadOptions)
    indicator = read_options.pop("indicator", None)
    table = _convert_histories(source)
    try:
        return read_runs(source if table is None else table, **read_options)
    except InputError as error:
        # The indicator is read if the source holds several, and is otherwise computed from fronts.
        if indicator is None or not any("indicator" in s for s in error.suggested_options):
            raise
    return read_runs(source, indicator=indicator, **read_options)


def _find_direction(table: RunTable, name: str, maximize: object) -> bool:
    recorded_directions = {
        problem_info.maximize[0] for problem_info in table.info.values() if problem_info.maximize
    }
    if len(recorded_directions) > 1:
        minimized_problems = [
            p for p, problem_info in table.info.items() if problem_info.maximize == (False,)
        ]
        reason = "some problems are minimised and others maximised"
        raise InputError(reason, suggested_options=[{"problems": minimized_problems}])
    if maximize is not None:
        if recorded_directions - {maximize := validate_bool(maximize, "maximize")}:
            raise InputError(f"maximize={maximize} contradicts the direction that the runs record")
        return maximize
    if recorded_directions:
        return recorded_directions.pop()
    if (known_direction := get_known_direction(name)) is not None:
        return known_direction
    # Best-so-far values move in one direction only.
    pairs = [(run.values[:-1], run.values[1:]) for run in table.runs]
    has_increase = any(
        (next_values > previous_values).any() for previous_values, next_values in pairs
    )
    if has_increase == any(
        (next_values < previous_values).any() for previous_values, next_values in pairs
    ):
        reason = "the runs do not show whether lower or higher values are better"
        raise InputError(reason, suggested_options=[{"maximize": False}, {"maximize": True}])
    return has_increase


def _convert_record(run: RunRecord, maximize: bool) -> Trajectory:
    """Return the best value of each snapshot. The length is NaN if the run does not record it."""
    values, counts = run.values[:, 0], run.snapshot_sizes
    if run.evaluations is None and not len(values):
        return Trajectory(values, values, run.length)
    if (counts != 1).any():
        best_values = np.full(len(counts), -math.inf if maximize else math.inf)
        starts = (counts.cumsum() - counts)[counts > 0]
        best_values[counts > 0] = (np.maximum if maximize else np.minimum).reduceat(values, starts)
        values = best_values
    if run.is_cumulative:
        values = (np.maximum if maximize else np.minimum).accumulate(values)
    evaluations = np.array([run.length]) if run.evaluations is None else run.evaluations
    return Trajectory(evaluations, values, run.length)


def _fill_lengths(cell: list[Trajectory]) -> tuple[Trajectory, ...]:
    """End a run of unknown length at its last snapshot, or else where the longest run ends."""
    lengths = [
        run.evaluations[-1] if math.isnan(run.length) and len(run.evaluations) else run.length
        for run in cell
    ]
    max_length = float(np.fmax.reduce([*lengths, 1]))
    return tuple(
        Trajectory(run.evaluations, run.values, max_length if math.isnan(length) else float(length))
        for run, length in zip(cell, lengths, strict=True)
    )


def _get_dimensions(table: RunTable, dimensions: object) -> dict[str, int]:
    dimension_by_problem = {p: problem_info.dimension for p, problem_info in table.info.items()}
    if dimensions is not None:
        explicit_dimensions = (
            dimensions
            if isinstance(dimensions, Mapping)
            else dict.fromkeys(dimension_by_problem, dimensions)
        )
        for problem, dimension in explicit_dimensions.items():
            dimension_by_problem[format_label(problem)] = validate_integer(
                dimension, "dimensions", 1, _MAX_DIMENSION
            )
    return {problem: dimension for problem, dimension in dimension_by_problem.items() if dimension}


def _convert_table(table: RunTable, maximize: object, dimensions: object) -> Trajectories:
    names = {name for problem_info in table.info.values() for name in problem_info.objectives}
    name = names.pop() if len(names) == 1 else "value"
    name = "value" if name.isdecimal() else name
    if np.isnan(table.data).any():
        run = next(run for run in table.runs if np.isnan(run.values).any())
        labels = f"algorithm {run.algorithm!r}, problem {run.problem!r}, run {run.run!r}"
        raise InputError(f"{labels} has a NaN value; write inf for a failure", run.source)
    is_maximized = _find_direction(table, name, maximize)
    runs = defaultdict(list)
    for run in table.runs:
        key = run.algorithm, run.problem
        runs[key].append(_convert_record(run, is_maximized))
    notes = list(table.notes)
    has_snapshots = not np.isnan(table.evaluations).all()
    if has_snapshots and (untimed_runs := [r for r in table.runs if _has_only_final_value(r)]):
        subject = f"a run of {untimed_runs[0].algorithm!r} on {untimed_runs[0].problem!r}"
        raise InputError(
            f"{subject} has no snapshots, but others do", untimed_runs[0].source or None
        )
    if has_snapshots and any(
        len({run.evaluations[-1] for run in cell if _has_unknown_length(run)}) > 1
        for cell in runs.values()
    ):
        notes.append("the runs do not record their lengths, so each ends at its last snapshot")
    return Trajectories(
        algorithms=table.algorithms,
        problems=table.problems,
        runs={key: _fill_lengths(cell) for key, cell in runs.items()},
        name=name,
        maximize=is_maximized,
        dimensions=_get_dimensions(table, dimensions),
        axis=table.axis,
        table=table,
        notes=tuple(notes),
    )


def _has_unknown_length(run: Trajectory) -> bool:
    return math.isnan(run.length) and len(run.evaluations) > 0


def _has_only_final_value(run: RunRecord) -> bool:
    return run.evaluations is None and bool(np.isfinite(run.values).any())


def _is_same_measure(name: str, indicator: object) -> bool:
    keys = {find_indicator_spec(text) or text.casefold() for text in (name, str(indicator))}
    return len(keys) == 1


def _select_logged_indicator(table: RunTable, indicator: object) -> RunTable:
    """If the columns are logged indicators and not objectives, keep only that of `indicator`."""
    names, *other_names = {
        problem_info.objectives for problem_info in table.info.values() if problem_info.objectives
    } or [()]
    if other_names or len(names) < 2:
        return table
    matches = [index for index, name in enumerate(names) if _is_same_measure(name, indicator)]
    if indicator is not None and matches:
        column = slice(matches[0], matches[0] + 1)
        runs = (
            replace(
                run,
                values=run.values[:, column],
                info=ProblemInfo(objectives=names[column], dimension=run.info.dimension),
            )
            for run in table.runs
        )
        return RunTable.from_runs(runs, axis=table.axis, notes=table.notes)
    if logged_indicators := list(filter(find_indicator_spec, names)):
        reason = f"{format_quoted_names(logged_indicators)} may be logged indicators or objectives"
        suggestions = [{"indicator": name} for name in logged_indicators]
        raise InputError(reason, table.source[0], None, [*suggestions, {"objectives": list(names)}])
    return table


def _select_trajectories(trajectories: Trajectories, options: TrajectoryOptions) -> Trajectories:
    """Apply the `options` that do not change any value."""
    if unused_options := options.keys() - {"algorithms", "problems", "dimensions"}:
        raise ValueError(
            f"{min(unused_options)} does not apply to Trajectories; pass it with the runs"
        )
    if not options:
        return trajectories
    table = io.select_runs(trajectories.table, options)
    dimensions = options.get("dimensions", trajectories.dimensions)
    return _convert_table(table, trajectories.maximize, dimensions)


def compute_trajectories(runs: RunSource, **options: Unpack[TrajectoryOptions]) -> Trajectories:
    """Reduce each run to one value per snapshot: its error, or an indicator of its front.

    Every function of `evogauge.anytime` calls this first. Call it yourself to read the runs and
    compute the indicator only once.

    Parameters
    ----------
    runs : RunTable, StudyResult, path, mapping or Trajectories
        Anything that `read_runs` takes. A mapping from algorithm to runs, or from algorithm to
        problem to runs, may also give each run as a result of `ga.minimize` or as a tuple
        ``(evaluations, values)`` or ``(evaluations, values, length)``.
    **options : dict
        The options of `read_runs`, and:

        - ``indicator``: for fronts, any indicator of `assess`; by default ``"hypervolume"``.
          For a table of logged indicators, the one to read.
        - ``ref``, ``reference_set``, ``bounds``, ``normalize``, ``threads`` and the other options
          that determine indicator values in `assess`.
        - ``maximize``: the direction. It is needed for single values only if the source does not
          record it and the values both rise and fall.
        - ``dimensions``: the number of variables, or a mapping from problem to it, if the source
          does not record it.

    Returns
    -------
    Trajectories
        The runs of each algorithm on each problem.

    Raises
    ------
    InputError
        If the runs cannot be read, or their direction is unknown.

    Notes
    -----
    In a log of every evaluation, the front at a budget is the non-dominated part of all points up
    to it. Otherwise it is the latest snapshot. A snapshot without a feasible point has the worst
    possible value.

    Examples
    --------
    >>> runs = {"GA": {"p": [{10: [[2, 3]], 20: [[1, 3], [3, 1]]}]}}
    >>> trajectories = eg.anytime.compute_trajectories(runs, ref=[4, 4], normalize=False)
    >>> trajectories.runs["GA", "p"][0].values.tolist()
    [2.0, 5.0]
    """
    if unknown_options := options.keys() - TrajectoryOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown_options)!r}")
    if isinstance(runs, Trajectories):
        return _select_trajectories(runs, select_options(options, TrajectoryOptions))
    table, maximize = _read_table(runs, options), options.get("maximize")
    indicator = options.get("indicator")
    indicator_options = select_options(options, IndicatorOptions)
    if options.get("objectives") is None:
        table = _select_logged_indicator(table, indicator)
    objectives = {problem_info.objectives for problem_info in table.info.values()}
    if max(map(len, objectives)) > 1:
        table = compute_indicator_trajectories(
            table, indicator or "hypervolume", threads=options.get("threads"), **indicator_options
        )
        maximize = None
    elif unused_options := sorted(indicator_options.keys() - {"maximize"}):
        raise InputError(f"{unused_options[0]} applies to fronts, but the runs have one objective")
    elif indicator is not None and not any(
        _is_same_measure(n, indicator) for names in objectives for n in names
    ):
        raise InputError("indicator applies to fronts, but the runs have one objective")
    return _convert_table(table, maximize, options.get("dimensions"))


def load_timed_runs(runs: RunSource, options: TrajectoryOptions) -> Trajectories:
    """Call `compute_trajectories`, and raise `InputError` if the runs have only final values."""
    trajectories = compute_trajectories(runs, **options)
    runs_with_values = (r for cell in trajectories.runs.values() for r in cell if len(r.values))
    if not any(run.evaluations[0] < run.length for run in runs_with_values):
        raise InputError("the runs have only final results, but anytime analysis needs snapshots")
    return trajectories
