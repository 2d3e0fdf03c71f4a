"""Reads several files as one experiment, with labels from their paths."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from evogauge._base.column_roles import KEY_ROLES
from evogauge._base.errors import InputError
from evogauge._base.table import Categorical, encode_labels, join_labels, repeat_label
from evogauge._base.text import format_count, format_quoted_names
from evogauge.io import path_templates
from evogauge.io.dispatch import read_file
from evogauge.io.formats import DIRECTORY_FORMATS, jmetal, split_results
from evogauge.io.formats._runs import note_unused_names
from evogauge.io.front_rows import get_axis_name
from evogauge.io.options import ReadOptions
from evogauge.io.path_templates import PathLabels
from evogauge.io.run_table import ProblemInfo, RunRecord, RunTable, concatenate_tables, set_labels
from evogauge.io.source import load_source


def _number_repeats(table: RunTable, prefix: str = "") -> Categorical:
    """Number the rows that have the same labels and evaluation count, from 1."""
    counters: defaultdict[Any, Iterator[int]] = defaultdict(lambda: count(1))
    keys = zip(table.algorithm, table.problem, np.nan_to_num(table.evaluations), strict=True)
    return encode_labels(f"{prefix}{next(counters[key])}" for key in keys)


def _apply_label(table: RunTable, role: str, label: str) -> RunTable:
    if role not in KEY_ROLES:
        evaluations = np.full(len(table), float(label))
        return replace(table, evaluations=evaluations, axis=get_axis_name(role))
    column, recorded = repeat_label(label, len(table)), getattr(table, role)
    if len(recorded.labels) == 1:
        return set_labels(table, **{role: column})
    if role == "run":
        return replace(table, run=join_labels([column, recorded], len(table)))
    if role == "algorithm" and table.problems == ("",):
        # The columns of one algorithm's table are its problems.
        return set_labels(table, algorithm=column, problem=recorded)
    names = format_quoted_names(recorded.labels)
    raise InputError(f"its name gives the {role} {label!r}, but it holds {names}", table.source[0])


def apply_labels(table: RunTable, labels: Mapping[str, str], options: ReadOptions) -> RunTable:
    """Add the `labels` that a path or sheet name gives, and number the rows that have none."""
    is_unlabelled = table.problems == table.run.labels == ("",)
    has_sets = len(table.data) > len(table.run.labels) == len(table) > 1
    if has_sets and {*table.groups} <= {"set"} and np.isnan(table.evaluations).all():
        if options.get("sets") == "snapshots":
            run = repeat_label("", len(table))
            table = replace(table, run=run, evaluations=table.run.codes + 1.0, axis="snapshots")
        elif "run" in labels and "sets" not in options:
            choices = {"sets": "runs"}, {"sets": "snapshots"}, {"blank_lines": "ignore"}
            reason = f"the file of one run has {len(table)} sets"
            raise InputError(reason, table.source[0], None, choices)
    for role, label in labels.items():
        table = _apply_label(table, role, label)
    is_wide = table.problems == ("",) and len(table.algorithms) > 1 and not table.groups
    if is_unlabelled and is_wide and "repeats" not in options:
        return set_labels(table, problem=_number_repeats(table, "P"))
    if table.run.labels == ("",) and ("repeats" in options or (is_unlabelled and labels)):
        return replace(table, run=_number_repeats(table))
    return table


def _read_run_file(path: Path, options: ReadOptions) -> RunTable:
    """A file without points is a failed run."""
    if table := read_file(load_source(path, options.get("encoding")), options):
        return table
    run = RunRecord(values=np.empty((0, 1)), info=ProblemInfo(), source=str(path))
    return replace(RunTable.from_runs([run]), skipped=table.skipped)


def _label_data_files(names: list[str], glob: str, source: str) -> PathLabels:
    """Return the labels of the files that hold runs. Files at the top level have none."""
    data_names = [name for name in names if glob or not path_templates.NON_DATA.fullmatch(name)]
    if not (names := data_names or [name for name in names if name.endswith(".json")]):
        raise InputError("there are no run files, such as ALGORITHM/PROBLEM/run1.txt", source)
    if not (nested := [name for name in names if "/" in name]):
        return {name: {} for name in (not glob and jmetal.select_files(names)) or names}
    aliases = (not glob and jmetal.select_files(nested)) or {name: name for name in nested}
    labels = path_templates.match_default_layouts([*aliases.values()], bool(glob), source)
    return {name: labels[alias] for name, alias in aliases.items()}


def _check_problem_files(tables: Mapping[str, RunTable], labels: PathLabels, source: str) -> None:
    """ALGORITHM/NAME holds a problem's runs only if it has several sets."""
    for name, table in tables.items():
        if name.count("/") == 1 and "run" not in labels[name] and table.failed.tolist() == [False]:
            reason = f"{name!r} has one set, so it may be a run or a problem"
            fields = path_templates.split_fields([*map(path_templates.strip_suffix, tables)])
            # A directory, a slash and a name are three fields.
            patterns = ["{algorithm}/{run}", "{algorithm}/{problem}"] if len(fields) <= 3 else []
            raise path_templates.make_layout_error(reason, list(tables), source, *patterns)


def _count_notes(tables: Iterable[RunTable]) -> list[str]:
    counts: Counter[str] = Counter()
    for table in tables:
        reasons = dict.fromkeys(f"skipped lines ({line.reason})" for line in table.skipped)
        counts.update([*reasons, *table.notes])
    return [f"in {format_count(size, 'file')}: {note}" for note, size in counts.items()]


def read_files(root: Path, files: list[Path], options: ReadOptions) -> RunTable:
    """Read `files`, which are below `root`."""
    pattern, source = options.get("pattern") or "", str(root)
    paths = {Path(os.path.relpath(path, root)).as_posix(): path for path in files}
    if "{" in pattern:
        labels = path_templates.match_template(list(paths), pattern, source)
    else:
        names = [name for name, path in paths.items() if fnmatchcase(path.name, pattern or "*")]
        files, format = [paths[name] for name in names], options.get("format")
        for name, module in DIRECTORY_FORMATS.items():
            if format == name or (not format and module.matches_directory(root, files)):
                return module.read_directory(root, files, options)
        labels = _label_data_files(names, pattern, source)
    tables = {name: _read_run_file(paths[name], options) for name in labels}
    stems = {path_templates.strip_suffix(name): table for name, table in tables.items()}
    if "{" not in pattern and options.get("kind") != "results":
        _check_problem_files(tables, labels, source)
    if any(labels.values()) or len(stems) < len(tables):
        table = concatenate_tables([apply_labels(tables[n], labels[n], options) for n in tables])
    else:
        table = split_results.join_named_tables(stems, source, options)
    notes = note_unused_names([name for name in paths if name not in tables], "file")
    return replace(table, notes=(*notes, *_count_notes(tables.values())))
