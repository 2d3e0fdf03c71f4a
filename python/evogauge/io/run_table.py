"""`RunTable`, the one representation of runs between the readers and the analyses."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress, pairwise
from typing import Any

import numpy as np

from evogauge._base.arrays import BoolArray, FloatArray, IndexArray, Maximize, as_signs
from evogauge._base.column_roles import KEY_ROLES
from evogauge._base.errors import InputError
from evogauge._base.labels import Labels, select_labels
from evogauge._base.objective_order import check_objective_names
from evogauge._base.table import Categorical, Skipped, encode_labels, find_columns, repeat_label
from evogauge._base.text import format_count, format_quoted_names

_TEXT_FIELDS = (*KEY_ROLES, "source")
_ARRAY_DEFAULTS = {"evaluations": math.nan, "length": math.nan, "is_cumulative": False, "size": 1}


@dataclass(frozen=True, kw_only=True)
class ProblemInfo:
    """What a source records about a problem.

    Attributes
    ----------
    objectives : tuple of str
        The names of the objectives, or their column numbers from 1.
    maximize : tuple of bool or None
        The direction of each objective, or None if the source does not record it.
    needs_direction, has_sorted_objectives : bool
        Whether minimisation is no safe default, and whether the source may have sorted the
        objectives by name. Both hold for Optuna's CSV files.
    dimension : int or None
        The number of decision variables.
    true_front : ndarray or None
        Points of the problem's Pareto front, if they are known.
    """

    objectives: tuple[str, ...] = ()
    maximize: tuple[bool, ...] | None = None
    needs_direction: bool = False
    has_sorted_objectives: bool = False
    dimension: int | None = None
    true_front: FloatArray | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class RunRecord:
    """One run, with all its snapshots.

    Attributes
    ----------
    algorithm, problem, run, source : str
        Labels, which are empty where the source has none, and the file or object.
    values : ndarray of shape (points, objectives)
        The feasible points of all snapshots, in the source's units and signs; none if it failed.
    info : ProblemInfo
        The names and directions of the objectives.
    evaluations, point_counts : ndarray or None
        Each snapshot's evaluation count, ascending, and its number of points, by default 1.
    length : float
        The total evaluation count of the run; NaN if unknown.
    is_cumulative : bool
        Whether each snapshot holds only new points, as in a log of every evaluation.
    """

    algorithm: str = ""
    problem: str = ""
    run: str = ""
    source: str = ""
    values: FloatArray
    info: ProblemInfo
    evaluations: FloatArray | None = None
    point_counts: IndexArray | None = None
    length: float = math.nan
    is_cumulative: bool = False

    @property
    def snapshot_sizes(self) -> IndexArray:
        """The number of points in each snapshot; a run without snapshots has one."""
        if self.evaluations is None:
            return np.array([len(self.values)])
        return np.ones(len(self.values), int) if self.point_counts is None else self.point_counts

    def get_points(self, snapshot: int = -1) -> FloatArray:
        """Return the points of a snapshot; in a cumulative run, all points up to it.

        Parameters
        ----------
        snapshot : int, default -1
            The index of the snapshot.

        Returns
        -------
        ndarray of shape (points, objectives)
            A view of `values`, dominated points included.
        """
        stop = (sizes := self.snapshot_sizes).cumsum()[snapshot]
        return self.values[0 if self.is_cumulative else stop - sizes[snapshot] : stop]


def make_column_names(count: int) -> tuple[str, ...]:
    """Return the names of `count` columns that have none: ``"1"``, ``"2"``, ..."""
    return tuple(map(str, range(1, count + 1)))


def merge_problem_info(
    first: ProblemInfo, second: ProblemInfo, first_source: str, source: str
) -> ProblemInfo:
    """Combine what two sources record about one problem. Raise `InputError` if they disagree."""
    if first is second or not (first.objectives and second.objectives):
        return first if first.objectives else second
    if len(first.objectives) != len(second.objectives):
        count = format_count(len(second.objectives), "objective")
        raise InputError(f"it has {count}, but {first_source} has {len(first.objectives)}", source)
    try:
        check_objective_names("it", second.objectives, {first.objectives: first_source})
    except ValueError as error:
        raise InputError(str(error), source, None, [{"objectives": [*first.objectives]}]) from None
    if first.maximize and second.maximize and first.maximize != second.maximize:
        raise InputError(f"its objectives have other directions than in {first_source}", source)
    return ProblemInfo(
        objectives=second.objectives if first.objectives[0].isdecimal() else first.objectives,
        maximize=first.maximize or second.maximize,
        needs_direction=first.needs_direction or second.needs_direction,
        has_sorted_objectives=first.has_sorted_objectives or second.has_sorted_objectives,
        dimension=first.dimension if first.dimension == second.dimension else None,
        true_front=second.true_front if first.true_front is None else first.true_front,
    )


def resolve_directions(
    info: ProblemInfo, maximize: Maximize | Mapping[str, bool] | None, source: str
) -> tuple[bool, ...]:
    """Return whether each objective is maximised, by `info` and by the user's `maximize`."""
    names, listing = info.objectives, format_quoted_names(info.objectives)
    flags = list(info.maximize or [None if info.needs_direction else False] * len(names))
    if isinstance(maximize, Mapping):
        indices = find_columns(names, list(maximize), "maximize", source)
        for index, flag in zip(indices, maximize.values(), strict=True):
            flags[index] = as_signs(flag, 1) is not None
    elif maximize is not None:
        signs = as_signs(maximize, len(names))
        flags = [False] * len(names) if signs is None else (signs < 0).tolist()
        if info.has_sorted_objectives and len(set(flags)) > 1:
            reason = f"Optuna may have sorted {listing}; give directions by name, or the order"
            raise InputError(reason, source, None, [{"maximize": ...}, {"objectives": ...}])
    if None in flags:
        reason = f"it does not record the directions of {listing}"
        raise InputError(reason, source, None, [{"maximize": ...}])
    for name, requested, is_maximized in zip(names, flags, info.maximize or flags, strict=True):
        if requested != is_maximized:
            direction = "maximised" if is_maximized else "minimised"
            raise InputError(f"it records that objective {name!r} is {direction}", source)
    return tuple(map(bool, flags))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RunTable:
    """Runs of algorithms on problems, with one row per front, snapshot or scalar result.

    Attributes
    ----------
    algorithm, problem, run, source : sequence of str
        Each row's labels; the distinct ones are in ``.labels``.
    evaluations, length, is_cumulative : ndarray
        As in `RunRecord`, for each row. `evaluations` is NaN for a run without snapshots.
    data, size : ndarray
        All numbers, row after row, and the count in each row; see `values`.
    info : dict of str to ProblemInfo
        The objectives and directions of each problem.
    axis : {"evaluations", "generations", "iterations", "snapshots"}
        What `evaluations` counts.
    groups : dict
        For a single table of points, the columns that identify its sets, by their own names.
    notes, skipped : tuple
        The columns, files and points that were not used; the lines, as (line, reason).
    """

    algorithm: Categorical
    problem: Categorical
    run: Categorical
    source: Categorical
    evaluations: FloatArray
    length: FloatArray
    is_cumulative: BoolArray
    data: FloatArray
    size: IndexArray
    info: Mapping[str, ProblemInfo]
    axis: str = "evaluations"
    groups: Mapping[str, Categorical] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()

    @classmethod
    def from_runs(
        cls, runs: Iterable[RunRecord], *, axis: str = "evaluations", notes: Iterable[str] = ()
    ) -> RunTable:
        """Build a table from runs.

        Parameters
        ----------
        runs : iterable of RunRecord
            The runs, in the order of the rows.
        axis, notes : optional
            The attributes of these names.

        Returns
        -------
        RunTable
            One row per snapshot.
        """
        runs = list(runs)
        sizes = [run.snapshot_sizes * run.values.shape[1] for run in runs]
        rows = np.arange(len(runs)).repeat(list(map(len, sizes)))
        counts = [[math.nan] if run.evaluations is None else run.evaluations for run in runs]
        fields: Any = {n: encode_labels([getattr(r, n) for r in runs], rows) for n in _TEXT_FIELDS}
        fields["length"] = np.array([run.length for run in runs], float)[rows]
        fields["is_cumulative"] = np.array([run.is_cumulative for run in runs], bool)[rows]
        fields["evaluations"] = np.concatenate([[], *counts])
        fields["size"] = np.concatenate([np.zeros(0, int), *sizes])
        fields["data"] = np.concatenate([[], *(run.values.ravel() for run in runs)])
        info = _merge_infos((run.problem, run.info, run.source) for run in runs)
        return cls(**fields, info=info, axis=axis, notes=tuple(notes))

    @property
    def algorithms(self) -> Labels:
        return self.algorithm.labels

    @property
    def problems(self) -> Labels:
        return self.problem.labels

    @property
    def failed(self) -> BoolArray:
        """For each row, whether it has no points."""
        return np.equal(self.size, 0)

    @cached_property
    def values(self) -> tuple[FloatArray, ...]:
        """For each row, its points, as an array of shape (points, objectives)."""
        widths = (len(self.info[problem].objectives) or 1 for problem in self.problem)
        rows = zip(pairwise([0, *self.size.cumsum().tolist()]), widths, strict=True)
        return tuple(self.data[start:stop].reshape(-1, width) for (start, stop), width in rows)

    @cached_property
    def runs(self) -> tuple[RunRecord, ...]:
        """The runs, sorted by algorithm, problem and run in order of appearance."""
        table, runs, keys = self, [], self._compute_run_keys()
        if not np.where(steps := np.diff(keys), steps > 0, np.diff(self.evaluations) > 0).all():
            order = np.lexsort((self.evaluations, keys))
            table, keys = take_rows(self, order), keys[order]
        offsets = np.append(0, table.size.cumsum())
        for start, stop in pairwise(np.flatnonzero(np.diff(keys, prepend=-1, append=-1))):
            fields: Any = {name: getattr(table, name)[stop - 1] for name in _TEXT_FIELDS}
            fields |= {n: getattr(table, n)[stop - 1].item() for n in ("length", "is_cumulative")}
            width = len((info := table.info[fields["problem"]]).objectives) or 1
            if not math.isnan(table.evaluations[start]):
                fields["evaluations"] = table.evaluations[start:stop]
                fields["point_counts"] = table.size[start:stop] // width
            values = table.data[offsets[start] : offsets[stop]].reshape(-1, width)
            runs.append(RunRecord(values=values, info=info, **fields))
        return tuple(runs)

    def _compute_run_keys(self) -> IndexArray:
        keys = self.algorithm.codes * np.int64(len(self.problems)) + self.problem.codes
        return np.asarray(keys * len(self.run.labels) + self.run.codes)

    def check_unique(self) -> None:
        """Raise `InputError` if a run, or a snapshot of a run, has more than one row."""
        columns = [c.codes for c in (self.run, self.problem) if c.labels[1:]]
        first, *others = *columns, self.algorithm.codes
        is_sorted = first[1:] > first[:-1]
        for codes in others:
            is_sorted &= codes[1:] == codes[:-1]
            is_sorted |= codes[1:] > codes[:-1]
        if is_sorted.all() or np.diff(np.sort(keys := self._compute_run_keys())).all():
            return
        order = np.lexsort((self.evaluations, keys))
        is_repeated = (np.diff(keys[order]) == 0) & ~(np.diff(self.evaluations[order]) > 0)
        if is_repeated.any():
            first, row = order[is_repeated.argmax() :][:2]
            labels = (f"{r} {label!r}" for r in KEY_ROLES if (label := getattr(self, r)[row]))
            reason = f"{', '.join(labels) or 'the run'} appears more than once"
            reason += f", also in {self.source[first]}" * (self.source[first] != self.source[row])
            raise InputError(reason, self.source[row], None, [{"repeats": "runs"}])

    def check_complete(self) -> None:
        """Raise `InputError` unless every algorithm has runs on every problem."""
        has_runs = np.zeros((len(self.algorithms), len(self.problems)), bool)
        has_runs[self.algorithm.codes, self.problem.codes] = True
        if not has_runs.all():
            index = int(has_runs.all(axis=1).argmin())
            missing = format_quoted_names(compress(self.problems, ~has_runs[index]))
            subsets = {"problems": [*compress(self.problems, has_runs.all(axis=0))]}
            subsets["algorithms"] = [*compress(self.algorithms, has_runs.all(axis=1))]
            choices = [{option: labels} for option, labels in subsets.items() if labels]
            reason = f"algorithm {self.algorithms[index]!r} has no runs on {missing}"
            raise InputError(f"{reason}; add them, even if they failed", None, None, choices)

    def __len__(self) -> int:
        return len(self.size)

    def __repr__(self) -> str:
        runs = format_count(len(np.unique(self._compute_run_keys())), "run")
        algorithms = format_count(len(self.algorithms), "algorithm")
        return f"<RunTable: {runs} of {algorithms} on {format_count(len(self.info), 'problem')}>"


def make_run_table(row_count: int, source: str, **fields: Any) -> RunTable:
    """Build a table of one source. Absent labels are empty, and rows hold one number."""
    defaults: dict[str, Any] = dict.fromkeys(KEY_ROLES, repeat_label("", row_count))
    defaults |= {name: np.broadcast_to(v, row_count) for name, v in _ARRAY_DEFAULTS.items()}
    return RunTable(source=repeat_label(source, row_count), **defaults | fields)


def _merge_infos(entries: Iterable[tuple[str, ProblemInfo, str]]) -> dict[str, ProblemInfo]:
    infos: dict[str, ProblemInfo] = {}
    sources: dict[str, str] = {}
    for problem, info, source in entries:
        first_source = sources.setdefault(problem, source) if info.objectives else source
        infos[problem] = merge_problem_info(infos.get(problem, info), info, first_source, source)
    return infos


def concatenate_tables(tables: Sequence[RunTable]) -> RunTable:
    """Join the rows and notes of one or more tables."""
    axes = sorted({table.axis for table in tables if not np.isnan(table.evaluations).all()})
    if len(axes) > 1:
        raise InputError(f"some snapshots count {axes[0]} and others count {axes[1]}")
    parts = {name: [getattr(table, name) for table in tables] for name in RunTable.__annotations__}
    fields: Any = {name: np.concatenate(parts[name]) for name in (*_ARRAY_DEFAULTS, "data")}
    fields |= {name: encode_labels(chain(*parts[name])) for name in _TEXT_FIELDS}
    fields["notes"] = tuple(dict.fromkeys(chain(*parts["notes"])))
    info = _merge_infos((*item, table.source[0]) for table in tables for item in table.info.items())
    return RunTable(**fields, info=info, axis=axes[0] if axes else "evaluations")


def take_rows(table: RunTable, rows: IndexArray) -> RunTable:
    """Return the `rows` of `table`, without the labels that none of them uses."""
    fields = {name: getattr(table, name)[rows] for name in _ARRAY_DEFAULTS}
    fields |= {name: getattr(table, name).take_rows(rows) for name in _TEXT_FIELDS}
    shifts = (table.size.cumsum()[rows] - fields["size"].cumsum()).repeat(fields["size"])
    fields["data"] = table.data[np.arange(len(shifts)) + shifts]
    info = {problem: table.info[problem] for problem in fields["problem"].labels}
    return replace(table, **fields, info=info, groups={})


def set_labels(table: RunTable, **labels: Any) -> RunTable:
    """Replace columns of labels. If "problem" is one of them, `table` must have one problem."""
    if "problem" in labels:
        labels["info"] = dict.fromkeys(labels["problem"].labels, table.info[table.problems[0]])
    return replace(table, **labels)


def select_runs(table: RunTable, options: Mapping[str, Any]) -> RunTable:
    """Apply the options `algorithms` and `problems`: names or indices, in their new order."""
    for role in ("algorithm", "problem"):
        if (keys := options.get(f"{role}s")) is not None:
            indices, labels = select_labels(keys, (column := getattr(table, role)).labels, role)
            if not labels:
                raise ValueError(f"{role}s must name at least one {role}")
            codes = np.full(len(column.labels), -1)
            codes[indices] = np.arange(len(indices))
            fields: Any = {role: Categorical(codes := codes[column.codes], labels)}
            table = take_rows(replace(table, **fields), np.flatnonzero(codes >= 0))
    return table
