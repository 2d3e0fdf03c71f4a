"""Output of IOHprofiler's loggers, versions 0.3 and 0.4: JSON index files and ``.dat`` files.

A data file repeats its header, ``evaluations raw_y ...``, to start each run. ``raw_y`` is the value
of that evaluation, not the best so far.
"""

import json
import math
import os
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from evogauge._base.errors import InputError
from evogauge._base.text import format_count, format_quoted_names
from evogauge.io.formats import _runs
from evogauge.io.formats._blocks import decode_head, split_headed_blocks
from evogauge.io.options import ReadOptions
from evogauge.io.run_table import ProblemInfo, RunRecord, RunTable
from evogauge.io.source import Source, load_source

_RUN_HEADER = re.compile(r"evaluations +raw_y\b.*")
_DATA_SIGNATURE = re.compile(r"^[ \t]*evaluations raw_y\b", re.MULTILINE)
_INDEX_KEYS = ('"function_id"', '"maximization"', '"scenarios"')
_DATA_FILE_NAME = re.compile(r"IOHprofiler_f(\d+)_DIM(\d+)")
_OBJECTIVE_NAME = re.compile(r"(?:f|y|raw_y|obj|objective)_?\d+", re.IGNORECASE)
_DEFAULT_ALGORITHM = "algorithm_name"
# The logger writes strings without escapes, so a string ends only at a quote before punctuation.
_TOKEN = re.compile(r'"(.*?)"(?=\s*[,:\]}])|(?<![\w.])-?(?:nan|inf)\b')


@dataclass(frozen=True)
class _Scenario:
    """What an index file records about one data file."""

    path: Path
    index_name: str
    directory: Path
    algorithm: str
    settings: dict[str, str]
    function_id: int
    function_name: str
    dimension: int
    maximize: bool
    lengths: list[float]


def _is_index(head: str) -> bool:
    return head.lstrip().startswith("{") and all(key in head for key in _INDEX_KEYS)


def matches(source: Source) -> bool:
    prefix_text = decode_head(source)
    is_log = "evaluation" in prefix_text and _DATA_SIGNATURE.search(prefix_text)
    return bool(is_log) or _is_index(prefix_text)


def _is_index_path(path: Path) -> bool:
    return path.name.startswith("IOHprofiler_") and path.suffix == ".json"


def matches_directory(root: Path, files: list[Path]) -> bool:
    return any(map(_is_index_path, files))


def _load_json(source: Source) -> Any:
    def repair_token(match: re.Match[str]) -> str:
        return "null" if match[1] is None else json.dumps(match[1])

    try:
        return json.loads(source.text)
    except ValueError, RecursionError:
        pass
    try:
        return json.loads(_TOKEN.sub(repair_token, source.text))
    except (ValueError, RecursionError) as error:
        reason = f"invalid JSON: {getattr(error, 'msg', error)}"
        raise InputError(reason, source.name, getattr(error, "lineno", None)) from None


def _parse_index(source: Source) -> list[_Scenario]:
    index = _load_json(source)
    try:
        settings = {"info": str(index["algorithm"].get("info", ""))}
        for attribute in index.get("experiment_attributes", ()):
            settings |= {name: str(value) for name, value in attribute.items()}
        if not isinstance(index["maximization"], bool):
            raise TypeError("'maximization' is not true or false")
        return [
            _Scenario(
                path=_runs.find_data_file(source.path, scenario["path"], source.name),
                index_name=source.name,
                directory=Path(source.path or ".").parent,
                algorithm=str(index["algorithm"]["name"]),
                settings=settings,
                function_id=int(index["function_id"]),
                function_name=str(index.get("function_name") or f"f{index['function_id']}"),
                dimension=int(scenario["dimension"]),
                maximize=index["maximization"],
                lengths=[float(run["evals"]) for run in scenario["runs"]],
            )
            for scenario in index["scenarios"]
        ]
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        reason = f"the key {error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"invalid IOHprofiler index: {reason}", source.name) from None


def _select_columns(names: list[str], options: ReadOptions, source: str) -> list[int]:
    candidates = list(filter(_OBJECTIVE_NAME.fullmatch, names))
    if candidates and options.get("objectives") is None:
        reason = f"{format_quoted_names(candidates)} may hold objectives or parameters"
        suggestions = [{"objectives": ["raw_y", *candidates]}, {"objectives": ["raw_y"]}]
        raise InputError(reason, source, 1, suggestions)
    return _runs.select_objectives(names, options, [1], source)


def _read_data_file(
    source: Source, options: ReadOptions, scenario: _Scenario | None, notes: list[str]
) -> list[RunRecord]:
    blocks = split_headed_blocks(source, _RUN_HEADER, ("# ",), "evaluations raw_y")
    names = blocks[0][0].split()
    columns = _select_columns(names, options, source.name)
    constraint_columns = [names.index(name) for name in ("violation", "penalty") if name in names]
    file_name = _DATA_FILE_NAME.match(os.path.basename(source.name))
    problem_info = ProblemInfo(
        objectives=tuple(names[column] for column in columns),
        # An index records the direction of raw_y only.
        maximize=(scenario.maximize,) if scenario and columns == [1] else None,
        needs_direction=columns != [1] and scenario.maximize if scenario else len(columns) == 1,
        dimension=scenario.dimension if scenario else int(file_name[2]) if file_name else None,
    )
    if scenario and len(blocks) != len(scenario.lengths):
        if len(blocks) < len(scenario.lengths):
            reason = f"it has {format_count(len(blocks), 'run')}, but {scenario.index_name} lists"
            raise InputError(f"{reason} {len(scenario.lengths)}", source.name)
        count = format_count(len(blocks) - len(scenario.lengths), "unfinished run")
        notes.append(
            f"left out {count} of {source.name}, which {scenario.index_name} does not list"
        )
        del blocks[len(scenario.lengths) :]

    runs, infeasible_count, missing_count = [], 0, 0
    for index, (heading, block) in enumerate(blocks):
        if heading.split() != names:
            raise InputError("this header differs from the first", source.name, block.first_line)
        block = replace(block, text=block.text.replace("None", "nan"))
        cells = block.parse_numbers([0, *columns, *constraint_columns], len(names))
        evaluations, (points, constraints) = cells[:, 0], np.hsplit(cells[:, 1:], [len(columns)])
        block.check_evaluations(evaluations)
        # Graph problems log a violation without a penalty for terms of their objective.
        is_infeasible = (abs(constraints) > 0).all(axis=1) & bool(constraint_columns)
        is_missing = np.isnan(points).any(axis=1)
        infeasible_count += int(is_infeasible.sum())
        missing_count += int((is_missing & ~is_infeasible).sum())
        is_used = ~is_infeasible & ~is_missing
        run = _runs.make_cumulative_run(evaluations[is_used], points[is_used], problem_info)
        length = max(scenario.lengths[index] if scenario else 0, evaluations.max(initial=0))
        runs.append(replace(run, length=length or math.nan, source=source.name))
    notes += _runs.note_unused_columns(names, [0, *columns, *constraint_columns])
    notes += [f"{source.name}: {note}" for note in _runs.note_infeasible_points(infeasible_count)]
    if missing_count:
        notes.append(
            f"{source.name}: left out {format_count(missing_count, 'row')} without a value"
        )
    return runs


def _label_algorithms(scenarios: list[_Scenario], root: Path) -> list[str]:
    """Return each algorithm's name, followed by the settings in which its namesakes differ."""
    names = [
        _runs.format_relative_path(scenario.directory, root)
        if scenario.algorithm in ("", _DEFAULT_ALGORITHM)
        else scenario.algorithm
        for scenario in scenarios
    ]
    # A setting that varies only between problems, such as a budget, identifies no variant.
    values = defaultdict(set)
    for name, scenario in zip(names, scenarios, strict=True):
        for key, value in scenario.settings.items():
            values[name, key, scenario.function_name, scenario.dimension].add(value)
    varying_keys = {key[:2] for key, distinct_values in values.items() if len(distinct_values) > 1}
    return [
        " ".join(
            [name, *(f"{k}={v}" for k, v in scenario.settings.items() if (name, k) in varying_keys)]
        )
        for name, scenario in zip(names, scenarios, strict=True)
    ]


def _read_scenarios(scenarios: list[_Scenario], root: Path, options: ReadOptions) -> RunTable:
    algorithms = _label_algorithms(scenarios, root)
    function_ids = defaultdict(set)
    for scenario in scenarios:
        function_ids[scenario.function_name, scenario.directory].add(scenario.function_id)
    shared_names = {name for (name, _), ids in function_ids.items() if len(ids) > 1}
    runs, notes = [], _runs.note_unused_options(options, "objectives")
    for scenario, algorithm in zip(scenarios, algorithms, strict=True):
        prefix = f"f{scenario.function_id}_" * (scenario.function_name in shared_names)
        problem = f"{prefix}{scenario.function_name}_D{scenario.dimension}"
        source = load_source(scenario.path, options.get("encoding"))
        file_runs = _read_data_file(source, options, scenario, notes)
        runs += [replace(run, algorithm=algorithm, problem=problem) for run in file_runs]
    if not runs:
        raise InputError("no IOHprofiler index file lists a finished run", str(root))
    return RunTable.from_runs(_runs.number_runs(runs), notes=dict.fromkeys(notes))


def _find_scenario(source: Source) -> _Scenario | None:
    """Return the entry for a data file in the index that the logger writes for its directory."""
    if source.path is None:
        return None
    path = Path(os.path.abspath(source.path))
    index_path = path.parent.parent / f"IOHprofiler_{path.parent.name.removeprefix('data_')}.json"
    scenarios = _parse_index(load_source(index_path)) if index_path.is_file() else []
    return next((scenario for scenario in scenarios if scenario.path == path), None)


def read(source: Source, options: ReadOptions) -> RunTable:
    if source.text.lstrip().startswith("{"):
        return _read_scenarios(_parse_index(source), Path(source.path or ".").parent, options)
    notes = _runs.note_unused_options(options, "objectives")
    runs = _read_data_file(source, options, _find_scenario(source), notes)
    return RunTable.from_runs(_runs.number_runs(runs), notes=notes)


def read_directory(root: Path, files: list[Path], options: ReadOptions) -> RunTable:
    index_paths = list(filter(_is_index_path, files))
    scenarios = [
        scenario
        for path in index_paths
        for scenario in _parse_index(load_source(path, options.get("encoding")))
    ]
    table = _read_scenarios(scenarios, root, options)
    used_paths = [*index_paths, *(scenario.path for scenario in scenarios)]
    return replace(table, notes=(*table.notes, *_runs.note_unused_files(root, files, used_paths)))
