"""`read_fronts`: the sets of points in one source."""

from collections.abc import Sequence
from typing import Any, Unpack

from evogauge._base.arrays import FloatArray
from evogauge._base.column_roles import KEY_ROLES
from evogauge._base.table import ColumnKeys
from evogauge._base.text import format_count
from evogauge.io.options import Layout
from evogauge.io.reader import RunSource, read_source
from evogauge.io.run_table import ProblemInfo, RunTable, make_column_names, merge_problem_info


class Fronts(Sequence[FloatArray]):
    """Sets of points with the same objectives: a sequence of arrays, with a row per point.

    Parameters
    ----------
    table : RunTable
        Each row is a set. A log of single evaluations gives one set per run.

    Attributes
    ----------
    group_by, labels : tuple
        The columns that identify the sets (``("set",)`` if numbers do), and each set's values.
    objectives, info : tuple of str, ProblemInfo
        The names of the objectives, or their column numbers from 1; and their directions.
    skipped, notes : tuple
        The lines that were not read as data, as (line, reason); and the unused columns.
    """

    def __init__(self, table: RunTable) -> None:
        self._table, self.skipped, self.notes = table, table.skipped, table.notes
        self.info = ProblemInfo()
        for problem, info in table.info.items():
            source = f"problem {problem!r}"
            self.info = merge_problem_info(self.info, info, "another problem", source)
        self.objectives = self.info.objectives
        groups: dict[str, Any] = {role: getattr(table, role) for role in KEY_ROLES}
        groups[table.axis] = [f"{count:.15g}".replace("nan", "") for count in table.evaluations]
        groups, sets = dict(table.groups) or groups, table.values
        if table.is_cumulative.any():
            groups = {role: [getattr(run, role) for run in table.runs] for role in KEY_ROLES}
            sets = tuple(run.get_points() for run in table.runs)
        groups = {name: labels for name, labels in groups.items() if any(labels)}
        self.group_by = tuple(groups) if groups.keys() - {"run"} or table.groups else ("set",)
        self.labels = tuple(zip(*groups.values() or [make_column_names(len(sets))], strict=True))
        self._sets = tuple(points.reshape(-1, len(self.objectives) or 1) for points in sets)

    def to_run_table(self) -> RunTable:
        """Return the table that the sets come from.

        Returns
        -------
        RunTable
            With the same rows.
        """
        return self._table

    @property
    def description(self) -> str:
        """The numbers of sets, points and objectives."""
        counts = {"set": len(self), "point": sum(map(len, self)), "objective": len(self.objectives)}
        return ", ".join(format_count(count, noun) for noun, count in counts.items())

    def __len__(self) -> int:
        return len(self._sets)

    def __getitem__(self, index: Any) -> Any:
        return self._sets[index]

    def __repr__(self) -> str:
        skipped = f"; {format_count(len(self.skipped), 'line')} skipped" if self.skipped else ""
        return f"<Fronts: {self.description}{skipped}>"


def read_fronts(
    path: RunSource,
    objectives: ColumnKeys | None = None,
    group_by: ColumnKeys | None = None,
    *,
    format: str | None = None,
    pattern: str | None = None,
    **options: Unpack[Layout],
) -> Fronts:
    """Read sets of points.

    Parameters
    ----------
    path : path, file, DataFrame or result
        Any source of `read_runs`. A file may be compressed with gzip, xz or bzip2.
    objectives : list of str or int, optional
        The columns to read, by name or by index from 0. By default, the numeric columns that
        have no other role.
    group_by : list of str or int, optional
        The columns that identify sets. By default, those named like algorithm, problem, run, seed
        or generation. ``[]`` pools all rows.
    format, pattern, **options : optional
        As for `read_runs`, with the options of `evogauge.io.Layout`.

    Returns
    -------
    Fronts
        The feasible points of each set, in the source's order. A file without points has no sets.

    Raises
    ------
    InputError
        If a cell is missing or no number, or the source can be read in two ways.

    Examples
    --------
    >>> import io
    >>> fronts = eg.read_fronts(io.StringIO("run;cost;time\\na;1,5;3\\na;2;1\\nb;2;2"))
    >>> fronts.labels, fronts[0].tolist()
    ((('a',), ('b',)), [[1.5, 3.0], [2.0, 1.0]])
    """
    arguments = {"objectives": objectives, "group_by": group_by, "kind": "fronts", **options}
    arguments |= {"format": format, "pattern": pattern}
    return read_source(path, arguments, lambda table, _: Fronts(table))
