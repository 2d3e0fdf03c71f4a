"""Single-objective output of COCO: ``.info`` index files and their ``.dat`` and ``.tdat`` files.

An index entry has ``key = value`` pairs, a ``%`` comment, and a line with the path of a data file
and ``instance:evaluations|error`` for each run. In a data file, a header starts each run; column 1
is the evaluation count, and column 3 the best error so far.
"""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from evogauge._base.arrays import FloatArray
from evogauge._base.errors import InputError
from evogauge._base.text import format_count, quote_text
from evogauge.io.formats import _runs
from evogauge.io.formats._blocks import Block, decode_head, parse_blocks, split_headed_blocks
from evogauge.io.options import ReadOptions
from evogauge.io.run_table import ProblemInfo, RunRecord, RunTable
from evogauge.io.source import Source, load_source

_INDEX_SIGNATURE = re.compile(r"\s*(?:suite = '[^'\n]*', )?(?:funcId = \d+, DIM|algorithm = ').*")
_DATA_SIGNATURE = re.compile(r"%\s(?:f\sevaluations\s\||function\sevaluation\s\|\snoise-free)")
_BIOBJECTIVE_DATA_SIGNATURE = re.compile(r"\s*%\s+% index = \d+, name = ")
_RUN_HEADER = re.compile(r"%\s(?:f\sevaluations|function\sevaluation).*")
_FIELD = re.compile(r"(\w+) *= *(?:'(.*?)'(?= *(?:,|$))|([^,]*))")
_RUN = re.compile(r"(\d+)(?::(\d+(?:\.\d*)?(?:[eE]\+?\d+)?)\|\S+)?")
_DATA_FILE_NAME = re.compile(r"_f(\d+)_DIM(\d+)")
_DEFAULT_ALGORITHM = "ALG"
# Column 5 is read only to detect a row that an interruption cut short.
_COLUMNS = (0, 2, 4)
_BIOBJECTIVE_REASON = (
    "this is an indicator log of a bi-objective COCO suite, which is not supported; "
    "read the archives (.adat) instead"
)


@dataclass
class _DataFile:
    """A data file, and what the index files record about it."""

    path: Path
    algorithm: str
    directory: Path
    function: int
    dimension: int
    index_name: str
    runs: list[tuple[int, float | None]] = field(default_factory=list)
    """The instance and length of each run; an unfinished run has no length."""


def matches(source: Source) -> bool:
    prefix_text = decode_head(source)
    signatures = _INDEX_SIGNATURE, _BIOBJECTIVE_DATA_SIGNATURE
    return any(signature.match(prefix_text) for signature in signatures) or bool(
        _DATA_SIGNATURE.search(prefix_text)
    )


def matches_directory(root: Path, files: list[Path]) -> bool:
    if any(".adat" in path.suffixes for path in files):
        return False
    index_path = next((path for path in files if path.suffix == ".info"), None)
    return index_path is not None and matches(load_source(index_path))


def _parse_fields(text: str, source: str, line: int) -> dict[str, str]:
    fields = {
        key: quoted_value or unquoted_value.strip()
        for key, quoted_value, unquoted_value in _FIELD.findall(text)
    }
    suite = fields.get("suite", "")
    if "biobj" in suite or "indicator" in fields:
        raise InputError(_BIOBJECTIVE_REASON, source, line)
    if "constrained" in suite:
        raise InputError(f"the constrained COCO suite {suite!r} is not supported", source, line)
    if not all(fields.get(key, "").isdecimal() for key in ("funcId", "DIM")):
        raise InputError("expected 'funcId = ...' and 'DIM = ...'", source, line)
    return fields


def _parse_index(source: Source, data_files: dict[Path, _DataFile]) -> None:
    """Add the entries of an ``.info`` file to `data_files`."""
    fields = None
    for line, text in enumerate(map(str.strip, source.text.split("\n")), 1):
        if not text or text.startswith("%"):
            continue
        if fields is None or "funcId" in text:
            fields = _parse_fields(text, source.name, line)
            continue
        # Several data files may follow one header, each with its runs.
        data_file = None
        for item in filter(None, map(str.strip, text.split(","))):
            if item.endswith(".dat"):
                path = _runs.find_data_file(source.path, item, source.name, line)
                assert source.path is not None
                labels = fields.get("algId", ""), source.path.parent
                numbers = int(fields["funcId"]), int(fields["DIM"])
                data_file = data_files.setdefault(
                    path, _DataFile(path, *labels, *numbers, source.name)
                )
            elif data_file and (run := _RUN.fullmatch(item)):
                data_file.runs.append((int(run[1]), float(run[2]) if run[2] else None))
            else:
                reason = f"{quote_text(item)} is neither a .dat file nor instance:evaluations|error"
                raise InputError(reason, source.name, line)


def _split_runs(source: Source) -> list[Block]:
    expected = "% f evaluations | ..."
    return [block for _, block in split_headed_blocks(source, _RUN_HEADER, ("%",), expected)]


def _parse_logs(blocks: list[Block]) -> list[FloatArray]:
    """Return the evaluation counts and errors of each block."""
    rows = parse_blocks(blocks, _COLUMNS)[:, :2]
    bounds = np.cumsum([0, *(len(block.rows) for block in blocks)])
    logs = [rows[start:stop] for start, stop in pairwise(bounds.tolist())]
    steps = np.diff(rows[:, 0], prepend=0)
    starts = bounds[bounds < len(rows)]
    steps[starts] = rows[starts, 0]
    if not (np.isfinite(steps) & (steps >= 0)).all():
        for block, log in zip(blocks, logs, strict=True):
            block.check_evaluations(log[:, 0])
    return logs


def _make_info(dimension: int | None) -> ProblemInfo:
    return ProblemInfo(objectives=("error",), maximize=(False,), dimension=dimension)


def _read_data_file(
    data_file: _DataFile, algorithm: str, options: ReadOptions, notes: list[str]
) -> list[RunRecord]:
    """Read the finished runs of a ``.dat`` file, and their final errors from its ``.tdat`` file."""
    paths = [data_file.path, data_file.path.with_suffix(".tdat")]
    if not paths[1].is_file():
        notes.append(f"{paths.pop()} is missing, so final errors are those of the last target hit")
    files = [_split_runs(load_source(path, options.get("encoding"))) for path in paths]
    listed_count = len(data_file.runs)
    finished_runs = [(index, n) for index, (_, n) in enumerate(data_file.runs) if n is not None]
    for path, blocks in zip(paths, files, strict=True):
        # An interrupted experiment may have started a run that only one of the files records.
        if not (finished_runs[-1][0] if finished_runs else -1) < len(blocks) <= listed_count + 1:
            reason = f"it has {format_count(len(blocks), 'run')}, but {data_file.index_name} lists"
            raise InputError(f"{reason} {listed_count}", str(path))
    if unfinished_count := max(len(files[0]), listed_count) - len(finished_runs):
        notes.append(f"left out {format_count(unfinished_count, 'unfinished run')} of {paths[0]}")

    logs = _parse_logs([files[0][index] for index, _ in finished_runs])
    uses_all_rows = options.get("sheet") == "tdat"
    budget_logs = [log[:0] for log in logs]
    if len(files) > 1:
        blocks = [files[1][index] for index, _ in finished_runs]
        budget_logs = _parse_logs(blocks if uses_all_rows else [b.get_last_row() for b in blocks])

    runs = []
    problem, problem_info = (
        f"f{data_file.function}_D{data_file.dimension}",
        _make_info(data_file.dimension),
    )
    labels: Any = {"algorithm": algorithm, "problem": problem, "source": str(paths[0])}
    for (_, length), log, budget_log in zip(finished_runs, logs, budget_logs, strict=True):
        evaluations, errors = np.concatenate([log, budget_log]).T
        length = evaluations.max(initial=length)
        if uses_all_rows:
            order = evaluations.argsort(kind="stable")
            evaluations, errors = evaluations[order], errors[order]
        else:
            evaluations[len(log) :] = length
        runs.append(
            _runs.make_trajectory(evaluations, errors, problem_info, length=float(length), **labels)
        )
    return runs


def _label_algorithms(data_files: list[_DataFile], root: Path) -> list[str]:
    """Return each file's algId, or its directory if the algId is a default or is ambiguous."""
    directories = defaultdict(set)
    for file in data_files:
        for instance, _ in file.runs:
            directories[file.algorithm, file.function, file.dimension, instance].add(file.directory)
    # The batches of one experiment share an algId, but no problem instance.
    ambiguous_keys = {key[0] for key, paths in directories.items() if len(paths) > 1}
    ambiguous_keys |= {"", _DEFAULT_ALGORITHM}
    return [
        _runs.format_relative_path(file.directory, root)
        if file.algorithm in ambiguous_keys
        else file.algorithm
        for file in data_files
    ]


def _read_indices(
    sources: list[Source], root: Path, options: ReadOptions
) -> tuple[RunTable, list[Path]]:
    """Return the runs that index files list, and the data files that were read."""
    if options.get("sheet", "dat") not in ("dat", "tdat"):
        suggestions = [{"sheet": "dat"}, {"sheet": "tdat"}]
        raise InputError("sheet must name a kind of data file", str(root), None, suggestions)
    data_files: dict[Path, _DataFile] = {}
    for source in sources:
        _parse_index(source, data_files)
    notes = _runs.note_unused_options(options, "sheet")
    files = sorted(
        data_files.values(), key=lambda file: (file.directory, file.dimension, file.function)
    )
    algorithms = _label_algorithms(files, root)
    runs = [
        run
        for data_file, algorithm in zip(files, algorithms, strict=True)
        for run in _read_data_file(data_file, algorithm, options, notes)
    ]
    if not runs:
        raise InputError("no .info file lists a finished run", str(root))
    paths = [path.with_suffix(suffix) for path in data_files for suffix in (".dat", ".tdat")]
    return RunTable.from_runs(_runs.number_runs(runs), notes=notes), paths


def _read_bare_data_file(source: Source, options: ReadOptions) -> RunTable:
    name = _DATA_FILE_NAME.search(os.path.basename(source.name))
    problem, dimension = (f"f{name[1]}_D{name[2]}", int(name[2])) if name else ("", None)
    problem_info = _make_info(dimension)
    runs = [
        _runs.make_trajectory(
            log[:, 0], log[:, 1], problem_info, problem=problem, source=source.name
        )
        for log in _parse_logs(_split_runs(source))
    ]
    notes = ["a data file has neither run lengths nor final errors; read its .info file for them"]
    notes += _runs.note_unused_options(options)
    return RunTable.from_runs(_runs.number_runs(runs), notes=notes)


def read(source: Source, options: ReadOptions) -> RunTable:
    if _BIOBJECTIVE_DATA_SIGNATURE.match(source.text):
        raise InputError(_BIOBJECTIVE_REASON, source.name)
    if _DATA_SIGNATURE.search(decode_head(source)):
        return _read_bare_data_file(source, options)
    return _read_indices([source], Path(source.path or ".").parent, options)[0]


def read_directory(root: Path, files: list[Path], options: ReadOptions) -> RunTable:
    index_paths = [path for path in files if path.suffix == ".info"]
    sources = [load_source(path, options.get("encoding")) for path in index_paths]
    table, data_paths = _read_indices(sources, root, options)
    notes = _runs.note_unused_files(root, files, [*index_paths, *data_paths])
    return replace(table, notes=(*table.notes, *notes))
