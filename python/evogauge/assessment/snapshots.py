"""Evaluates indicators outside an assessment: at every snapshot of runs, or on plain sets."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Unpack

import numpy as np

from evogauge._base.arrays import FloatArray, IndexArray
from evogauge._base.indicator_specs import IndicatorSpec
from evogauge._base.labels import Labels
from evogauge._base.options import Progress
from evogauge.assessment.diagnostics import describe_reference_sets, diagnose_volumes
from evogauge.assessment.evaluation import Evaluation, ExecutorLike, Selection, evaluate_selections
from evogauge.assessment.fronts import find_archive_entries, get_final_front
from evogauge.assessment.options import (
    EvaluationSettings,
    IndicatorOptions,
    check_option_names,
    make_settings,
)
from evogauge.assessment.reference_data import ReferenceData, resolve_reference_data
from evogauge.assessment.result import get_failure_value
from evogauge.indicators import IndicatorLike
from evogauge.io import ProblemInfo, RunRecord, RunTable


class SetValues(NamedTuple):
    """The result of `evaluate_sets`."""

    values: dict[str, FloatArray]
    """By indicator, one value for each set."""
    point_counts: list[int]
    reference: ReferenceData
    notes: tuple[str, ...]


def group_by_problem(runs: Iterable[RunRecord]) -> dict[str, list[RunRecord]]:
    groups: dict[str, list[RunRecord]] = {}
    for run in runs:
        groups.setdefault(run.problem, []).append(run)
    return groups


def format_run_name(run: RunRecord) -> str:
    return f"{run.algorithm} on {run.problem}, run {run.run}"


def replace_failures(evaluation: Evaluation, spec: IndicatorSpec) -> FloatArray:
    """Return the values of `spec`, with the worst infinity for empty fronts and for NaN."""
    values = evaluation.values[spec.name]
    is_valid = evaluation.has_points & ~np.isnan(values)
    return np.where(is_valid, values, get_failure_value(spec.maximize))


def _select_changes(run: RunRecord, reference: ReferenceData | None) -> IndexArray:
    """Return the snapshots of `run` at which its front may change, and the last."""
    count = len(run.snapshot_sizes)
    if not run.is_cumulative or reference is None:
        return np.arange(count)
    return np.union1d(find_archive_entries(run, reference.maximize)[1], [count - 1])


def compute_indicator_trajectories(
    runs: RunTable,
    indicator: IndicatorLike,
    *,
    executor: ExecutorLike = None,
    threads: int | None = None,
    progress: Progress = None,
    **options: Unpack[IndicatorOptions],
) -> RunTable:
    """Return `runs` with the front of each snapshot replaced by its `indicator` value.

    The reference data are those that `assess` derives from the same runs and options. A snapshot
    without points or without a defined value has the worst infinity. Of a cumulative run, only the
    snapshots that change its front are kept, and the last.
    """
    check_option_names(options, IndicatorOptions)
    settings = make_settings([indicator], options)
    (spec,) = settings.indicators
    groups = group_by_problem(runs.runs)
    references = resolve_reference_data(groups, options, settings)
    selections = {
        problem: [
            Selection(run, _select_changes(run, references.get(problem)), format_run_name(run))
            for run in records
        ]
        for problem, records in groups.items()
    }
    evaluations = evaluate_selections(
        selections, references, settings, executor=executor, threads=threads, progress=progress
    )
    trajectories = {}
    for problem, items in selections.items():
        stops = np.cumsum([len(item.snapshots) for item in items])
        values = np.full(stops[-1], get_failure_value(spec.maximize))
        if problem in evaluations:
            values = replace_failures(evaluations[problem], spec)
        dimension = runs.info[problem].dimension
        problem_info = ProblemInfo(
            objectives=(spec.name,), maximize=(spec.maximize,), dimension=dimension
        )
        for (run, snapshots, _), part in zip(items, np.split(values, stops[:-1]), strict=True):
            trajectories[run] = replace(
                run,
                values=part[:, None],
                info=problem_info,
                evaluations=None if run.evaluations is None else run.evaluations[snapshots],
                point_counts=None,
                is_cumulative=False,
            )
    notes = [
        *runs.notes,
        *describe_reference_sets(references, settings),
        *(
            f"On {key}, {note}."
            for key, reference_data in references.items()
            for note in reference_data.notes
        ),
    ]
    return RunTable.from_runs(map(trajectories.__getitem__, runs.runs), axis=runs.axis, notes=notes)


def evaluate_sets(
    sets: Sequence[FloatArray],
    names: Sequence[str],
    objectives: Labels,
    settings: EvaluationSettings,
    options: IndicatorOptions,
    *,
    threads: int | None = None,
    timeout: float | None = None,
) -> SetValues:
    """Evaluate sets of one problem as `assess` evaluates final fronts. `names` are for errors.

    The values of an empty set are the indicator's own, not those of a failed run. `timeout`
    applies to each value.
    """
    problem_info = ProblemInfo(objectives=objectives)
    runs = [RunRecord(values=points, info=problem_info) for points in sets]
    references = resolve_reference_data({"": runs}, options, settings)
    selections = [
        Selection(run, np.zeros(1, np.int64), name) for run, name in zip(runs, names, strict=True)
    ]
    evaluation = evaluate_selections(
        {"": selections}, references, settings, threads=threads, timeout=timeout
    )[""]
    reference = references[""]
    notes = diagnose_volumes(reference, settings, evaluation.volumes[evaluation.has_points])
    counts = [len(get_final_front(run, reference.maximize, settings.nondominated)) for run in runs]
    return SetValues(evaluation.values, counts, reference, (*reference.notes, *notes))
