"""The output directory of `evogauge.Study`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from evogauge._base.text import format_count
from evogauge.io.options import ReadOptions
from evogauge.io.run_table import ProblemInfo, RunRecord, RunTable, make_column_names
lazy from evogauge._base.study_file.records import FINAL_SNAPSHOT, Entry, Plan, Run
lazy from evogauge._base.study_file.samples import (
    RunsByPair,
    group_runs,
    make_trajectory,
    remove_copies,
)
lazy from evogauge._base.study_file.store import FILE_NAME, read_study_file


def _get_planned_directions(plan: Plan, problem: str, names: Sequence[str]) -> Sequence[bool]:
    """Resolve the option `maximize`, which may be a mapping by problem or by objective."""
    flags = plan.analysis.get("maximize")
    if isinstance(flags, dict):
        flags = flags.get(problem, flags)
    if isinstance(flags, dict):
        return [flags.get(name, False) for name in names] if flags.keys() & names else ()
    return [flags] * len(names) if isinstance(flags, bool) else flags or ()


def _make_front_info(plan: Plan, problem: Entry, run: Run) -> ProblemInfo:
    if not run.fronts:
        return ProblemInfo(objectives=())
    names = run.objectives or make_column_names(run.fronts[max(run.fronts)].shape[1])
    planned_directions = tuple(_get_planned_directions(plan, problem.name, names))
    # A result that records only minimised objectives may hold negated ones.
    directions = run.directions if any(run.directions) else planned_directions or run.directions
    return ProblemInfo(
        objectives=names,
        maximize=directions or None,
        dimension=problem.dimension,
        true_front=None if problem.true_front is None else np.array(problem.true_front, float),
    )


def _add_fronts(record: RunRecord, run: Run) -> RunRecord:
    assert run.fronts
    counts = sorted(run.fronts)
    if counts[-1] == FINAL_SNAPSHOT:
        return replace(record, values=run.fronts[FINAL_SNAPSHOT])
    fronts = [run.fronts[count].reshape(-1, len(record.info.objectives)) for count in counts]
    return replace(
        record,
        values=np.concatenate(fronts),
        evaluations=np.array(counts, float),
        point_counts=np.array(list(map(len, fronts)), np.int64),
    )


def _make_record(plan: Plan, problem: Entry, run: Run, info: ProblemInfo, source: str) -> RunRecord:
    values, evaluations = np.empty(0), None
    if trajectory := make_trajectory(run, problem, plan.is_higher_better):
        values, evaluations = trajectory.best, trajectory.evaluations.astype(float)
    elif run.value is not None:
        values = problem.clamp_results(np.array([run.value]), plan.is_higher_better)
    record = RunRecord(
        algorithm=run.algorithm,
        problem=run.problem,
        run=str(run.number),
        values=values[:, np.newaxis],
        info=info,
        evaluations=evaluations,
        length=run.evaluations or problem.budget or math.nan,
        source=source,
    )
    return _add_fronts(record, run) if run.fronts else record


def make_study_table(
    plan: Plan, groups: RunsByPair, source: str, notes: Sequence[str] = ()
) -> RunTable:
    """Convert a study's runs to fronts with snapshots, or to best-so-far trajectories."""
    problems = {problem.name: problem for problem in plan.problems}
    runs = [run for group in groups.values() for run in group]
    has_fronts = any(run.fronts for run in runs)
    problem_info_cache: dict[tuple[object, ...], ProblemInfo] = {}
    records = []
    for run in runs:
        problem = problems[run.problem]
        width = run.fronts and run.fronts[max(run.fronts)].shape[1]
        key = run.problem, width, run.objectives, run.directions
        if key not in problem_info_cache and has_fronts:
            problem_info_cache[key] = _make_front_info(plan, problem, run)
        elif key not in problem_info_cache:
            problem_info_cache[key] = ProblemInfo(
                objectives=(plan.measure,),
                maximize=(plan.is_higher_better,),
                dimension=problem.dimension,
            )
        records.append(_make_record(plan, problem, run, problem_info_cache[key], source))
    return RunTable.from_runs(records, notes=notes)


def matches_directory(root: Path, files: list[Path]) -> bool:
    return (root / FILE_NAME).is_file()


def read_directory(root: Path, files: list[Path], options: ReadOptions) -> RunTable:
    plan, runs = read_study_file(root)
    groups, notes = remove_copies(group_runs(plan, runs))
    if missing_count := plan.runs * len(plan.algorithms) * len(plan.problems) - len(runs):
        notes += (f"The study is incomplete: it lacks {format_count(missing_count, 'run')}.",)
    return make_study_table(plan, groups, str(root / FILE_NAME), notes)
