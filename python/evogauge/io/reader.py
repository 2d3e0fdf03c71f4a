"""`read_runs`: from any supported source to a validated `RunTable`."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol, Unpack

lazy import pandas as pd

from evogauge._base.column_roles import KEY_ROLES
from evogauge._base.errors import InputError
from evogauge._base.table import repeat_label
from evogauge._base.validation import validate_choice
from evogauge.io import in_memory
from evogauge.io.directories import apply_labels, read_files
from evogauge.io.dispatch import FORMAT_NAMES, convert_table, read_file
from evogauge.io.options import ReadOptions, TableOptions, validate_options
from evogauge.io.path_templates import list_files
from evogauge.io.run_table import RunTable, select_runs, set_labels
from evogauge.io.source import FileSource, load_source


class SupportsRunTable(Protocol):
    def to_run_table(self) -> RunTable: ...


type RunObject = RunTable | SupportsRunTable | Mapping[Any, Any] | pd.DataFrame
type RunSource = FileSource | Sequence[FileSource] | RunObject
type Reader[Result] = Callable[[ReadOptions], Result]


def _convert_object(source: Any, options: ReadOptions) -> RunTable:
    if in_memory.is_frame(source):
        return apply_labels(convert_table(in_memory.convert_frame(source), options), {}, options)
    if unused_options := options.keys() - {"kind", "algorithms", "problems"}:
        raise InputError(f"{min(unused_options)} applies only to files and DataFrames")
    return source if isinstance(source, RunTable) else in_memory.convert_runs(source)


def _make_reader(source: Any, encoding: str | None) -> Reader[RunTable]:
    """Return a function that reads `source` under given options, as often as it is called."""
    items = source if isinstance(source, list | tuple) and source else [source]
    is_paths = all(isinstance(item, str | os.PathLike) for item in items)
    paths = [Path(item).expanduser() for item in items] if is_paths else []
    if len(paths) > 1 or (is_paths and items[0] != "" and paths[0].is_dir()):
        parents = [path.absolute().parent for path in paths]
        root = Path(os.path.commonpath(parents)) if len(paths) > 1 else paths[0]
        files = [file for path in paths for file in (list_files(path) if path.is_dir() else [path])]
        return partial(read_files, root, files)
    if is_paths or (hasattr(source, "read") and not hasattr(source, "columns")):
        content = load_source(items[0], encoding)
        return lambda options: apply_labels(read_file(content, options), {}, options)
    return partial(_convert_object, source)


def _verify_choices(read: Reader[object], options: Any, error: InputError, depth: int) -> list[Any]:
    """Return the suggestions of `error` that work, each completed by those of the next error."""
    choices = []
    for choice in {repr(choice): choice for choice in error.suggested_options}.values():
        try:
            if ... not in choice.values():
                read(validate_options(options | choice))
            choices.append(choice)
        except InputError as failure:
            additions = _verify_choices(read, options | choice, failure, depth - 1) if depth else []
            # A header as a last resort would only hide a row that failed.
            additions = [other for other in additions if not other.keys() & {*choice, "header"}]
            choices += [choice | new for new in additions if new not in error.suggested_options]
        except ValueError, TypeError:
            continue
    return choices


def read_source[Result](source: Any, options: Any, convert: Callable[..., Result]) -> Result:
    """Read and `convert` a source. If that fails, suggest only options under which it succeeds."""
    options = validate_options(options)
    validate_choice(options.get("format", "table"), FORMAT_NAMES, "format")
    read_table = _make_reader(source, options.get("encoding"))
    try:
        return convert(read_table(options), options)
    except InputError as error:
        choices = _verify_choices(lambda new: convert(read_table(new), new), options, error, 1)
        choices = [choice for choice in choices if ... not in choice.values()] or choices
        name = error.source or (os.fsdecode(source) if isinstance(source, str | Path) else None)
        raise InputError(error.reason, name, error.line, choices) from None


def _validate_table(table: RunTable, options: ReadOptions) -> RunTable:
    """Apply the selections, reject repeated runs, and name what has no label."""
    if not len(table):
        raise InputError("there are no runs")
    (table := select_runs(table, options)).check_unique()
    defaults = zip(KEY_ROLES, ("A1", "P1", "1"), strict=True)
    labels = {role: label for role, label in defaults if getattr(table, role).labels == ("",)}
    return set_labels(table, **{role: repeat_label(s, len(table)) for role, s in labels.items()})


def read_runs(
    source: RunSource,
    format: str | None = None,
    pattern: str | None = None,
    **options: Unpack[TableOptions],
) -> RunTable:
    """Read the runs of an experiment from files, a directory or objects.

    Parameters
    ----------
    source : path, file, list of paths, DataFrame, mapping or result
        A file, ``"-"`` for standard input, a directory or several files; a DataFrame; a mapping
        ``{algorithm: {problem: [points, ...]}}``; a study's result; or the solutions of pymoo,
        DEAP, Optuna or Platypus.
    format : str, optional
        The name of a format, in place of the one that the file's signature shows.
    pattern : str, optional
        A path template such as ``"{algorithm}/seed_{run}/{problem}.csv"``, or a glob for
        file names.
    **options : dict
        Each is needed only where an `InputError` suggests it.

        - ``kind``: whether a table holds ``"fronts"`` or scalar ``"results"``. By default it
          holds results if its labels identify each row.
        - ``algorithms``, ``problems``: read only these.
        - ``objectives``, ``group_by``: the columns of a table of points, by name or index.
        - ``algorithm_column``, ``problem_column``, ``run_column``, ``value_columns``,
          ``indicator``: the columns, and the indicator, of a table of results.
        - ``repeats="runs"``: rows with the same labels are runs.
        - ``sets``: whether the sets in the file of one run are ``"runs"`` or ``"snapshots"``.
        - ``runs_in``: whether a CEC result matrix has its runs in ``"rows"`` or ``"columns"``.
        - The options of `evogauge.io.Layout`.

    Returns
    -------
    RunTable
        One row per front, snapshot or scalar result. Its `notes` name what was not used.

    Raises
    ------
    InputError
        If the input is invalid, or can be read in two ways.

    Examples
    --------
    >>> import io
    >>> eg.read_runs(io.StringIO("problem,run,DE,GA\\nf1,1,0.5,0.7\\nf1,2,0.4,0.9"))
    <RunTable: 4 runs of 2 algorithms on 1 problem>
    """
    return read_source(source, {**options, "format": format, "pattern": pattern}, _validate_table)
