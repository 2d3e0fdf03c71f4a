"""The archives (``.adat``) of COCO's bi-objective suites.

``% instance = N`` starts a block. A row has the evaluation count, the objectives and, optionally,
the variables. Each instance has its own Pareto front, so it is a problem and not a run.
"""

import math
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from evogauge._base.errors import InputError
from evogauge.io.formats import _runs
from evogauge.io.formats._blocks import decode_head, is_count, split_headed_blocks
from evogauge.io.options import ReadOptions
from evogauge.io.run_table import ProblemInfo, RunRecord, RunTable, make_column_names
from evogauge.io.source import Source, load_source

_HEADING = re.compile(r"% *instance *= *(\d+).*")
_OBJECTIVE_COUNT = re.compile(r"% function eval\w* \| (\d{1,3}) objectives")
_RUN_LENGTH = re.compile(r"% *evaluations *= *(\d+)")
_FILE_NAME = re.compile(r"_f(\d+)(?:_i\d+)?_d(\d+)_")


def matches(source: Source) -> bool:
    # COCO's indicator logs have the same heading, followed by a reference value.
    heading = _HEADING.search(decode_head(source))
    return heading is not None and "reference value" not in heading[0]


def _is_archive(path: Path) -> bool:
    return ".adat" in path.suffixes


def matches_directory(root: Path, files: list[Path]) -> bool:
    return any(map(_is_archive, files))


def _read_runs(source: Source, options: ReadOptions) -> tuple[list[RunRecord], list[str]]:
    blocks = split_headed_blocks(source, _HEADING, ("%",), "% instance = 1")
    declaration = _OBJECTIVE_COUNT.search(blocks[0][1].text)
    objective_count = int(declaration[1]) if declaration else 2
    names = make_column_names(1 + objective_count)
    columns = _runs.select_objectives(names, options, range(1, len(names)), source.name)
    file_name = _FILE_NAME.search(os.path.basename(source.name))
    function, dimension = map(int, file_name.groups()) if file_name else (None, None)
    problem_info = ProblemInfo(
        objectives=tuple(names[column] for column in columns),
        maximize=(False,) * len(columns),
        dimension=dimension,
    )
    tables = [block.parse_numbers([0, *columns]) for _, block in blocks]
    # A final archive is sorted by an objective, and lacks the points that were replaced.
    is_log = all((np.diff(table[:, 0]) >= 0).all() for table in tables)
    runs = []
    for (heading, block), table in zip(blocks, tables, strict=True):
        evaluations, points = table[:, 0], table[:, 1:]
        block.check_no_nan(points)
        block.check_rows(is_count(evaluations), "column 1 is not an evaluation count")
        if is_log:
            run = _runs.make_cumulative_run(evaluations, points, problem_info)
        else:
            run = _runs.make_final_run(points, problem_info)
        instance = int(re.findall(r"\d+", heading)[0])
        problem = f"f{function}_i{instance}_D{dimension}" if file_name else f"i{instance}"
        length = float(match[1]) if (match := _RUN_LENGTH.search(block.text)) else math.nan
        runs.append(replace(run, problem=problem, length=length, source=source.name))
    has_variables = any(
        len(block.rows[-1].split()) > len(names) for _, block in blocks if block.rows
    )
    notes = [f"left out the variables, from column {len(names) + 1}"] * has_variables
    return runs, notes + _runs.note_unused_options(options, "objectives")


def read(source: Source, options: ReadOptions) -> RunTable:
    runs, notes = _read_runs(source, options)
    return RunTable.from_runs(_runs.number_runs(runs), notes=notes)


def read_directory(root: Path, files: list[Path], options: ReadOptions) -> RunTable:
    paths = list(filter(_is_archive, files))
    if not paths:
        raise InputError("there is no .adat file", str(root))
    runs, notes = [], _runs.note_unused_files(root, files, paths)
    for path in paths:
        # The logger writes to ALGORITHM/archive/.
        directory = Path(os.path.abspath(path)).parent
        directory = directory.parent if directory.name == "archive" else directory
        is_below_root = Path(os.path.abspath(root)) in directory.parents
        algorithm = _runs.format_relative_path(directory, root) if is_below_root else directory.name
        file_runs, file_notes = _read_runs(load_source(path, options.get("encoding")), options)
        runs += [replace(run, algorithm=algorithm) for run in file_runs]
        notes += file_notes
    return RunTable.from_runs(_runs.number_runs(runs), notes=dict.fromkeys(notes))
