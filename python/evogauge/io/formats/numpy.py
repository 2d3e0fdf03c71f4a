"""NumPy's .npy and .npz files: each 2-D array, or layer of a 3-D array, is a set."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from evogauge._base.arrays import as_points
from evogauge._base.errors import InputError
from evogauge._base.table import find_columns
from evogauge._base.text import format_quoted_names
from evogauge.io.formats._zip import open_archive
from evogauge.io.options import (
    MAX_CELLS,
    MAX_SETS,
    MAX_SUGGESTIONS,
    MAX_UNPACKED_BYTES,
    ReadOptions,
    check_limit,
)
from evogauge.io.run_table import ProblemInfo, RunRecord, RunTable, make_column_names
from evogauge.io.source import Source

_MAGIC = b"\x93NUMPY"


def matches(source: Source) -> bool:
    is_archive = source.head.startswith(b"PK\x03\x04") and b"[Content_Types].xml" not in source.data
    return is_archive or source.head.startswith(_MAGIC)


def _load_array(data: bytes, name: str) -> Any:
    stream = io.BytesIO(data)
    try:
        # NumPy allocates the declared shape before it reads.
        is_version_1 = np.lib.format.read_magic(stream) == (1, 0)
        header_reader = (
            np.lib.format.read_array_header_1_0
            if is_version_1
            else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = header_reader(stream)
        check_limit(
            np.prod([size or 1 for size in shape], dtype=object), MAX_CELLS, "cell count", name
        )
        if dtype.kind not in "fiu" or len(shape) not in (2, 3):
            raise ValueError(
                f"expected real numbers in 2 or 3 dimensions, not {dtype} of shape {shape}"
            )
        stream.seek(0)
        array = np.load(stream, allow_pickle=False)
    except InputError:
        raise
    except Exception as error:  # A corrupt header raises errors of Python's tokenizer too.
        raise InputError(str(error), name) from None
    if stream.read(1):
        raise InputError("more data follows the array; save several arrays with numpy.savez", name)
    return array


def _iterate_sets(source: Source, sheet: str | None) -> Iterator[tuple[str, Any]]:
    members = {"": source.data}
    if not source.head.startswith(_MAGIC):
        archive = open_archive(source, MAX_UNPACKED_BYTES)
        if not all(name.endswith(".npy") for name in archive.namelist()):
            raise InputError("the zip archive is no workbook or .npz file; unpack it", source.name)
        names = [name.removesuffix(".npy") for name in archive.namelist()]
        if sheet not in (None, *names) or (sheet is None and {"X", "x", "CV", "G"} & {*names}):
            choices = [{"sheet": name} for name in names if name.upper() not in ("X", "CV", "G")]
            reason = f"the arrays are {format_quoted_names(names)}, and not all hold objectives"
            raise InputError(reason, source.name, None, choices[:MAX_SUGGESTIONS])
        members = {name: archive.read(f"{name}.npy") for name in names if sheet in (None, name)}
    for name, member_bytes in members.items():
        array = _load_array(member_bytes, source.name)
        if array.ndim == 2:
            yield name, array
        else:
            check_limit(len(array), MAX_SETS, "set count", source.name)
            yield from ((f"{name} {index}".strip(), layer) for index, layer in enumerate(array, 1))


def read(source: Source, options: ReadOptions) -> RunTable:
    records = []
    for label, array in _iterate_sets(source, options.get("sheet")):
        names = make_column_names(array.shape[1])
        if (keys := options.get("objectives")) is not None:
            indices = find_columns(names, keys, "objectives", source.name)
            array, names = array[:, indices], tuple(names[index] for index in indices)
        try:
            points = as_points(array, f"array {label!r}" if label else "the array")
        except ValueError as error:
            raise InputError(str(error), source.name) from None
        problem_info = ProblemInfo(objectives=names)
        records.append(
            RunRecord(
                run=label, values=points, info=problem_info, source=f"{source.name} {label}".strip()
            )
        )
    return RunTable.from_runs(records)
