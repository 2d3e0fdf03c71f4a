"""Loads MAT-files, and decodes the MATLAB objects in them, which SciPy leaves opaque.

Objects are stored in a second MAT-file inside the variable ``__function_workspace__``. Its layout
(MCOS, versions 2 to 4) is unofficial, so every index is checked.
"""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
lazy import scipy.io

from evogauge._base.errors import InputError
from evogauge.io.options import MAX_CELLS
from evogauge.io.source import Source

WORKSPACE = "__function_workspace__"

_REFERENCE_MARKER = 0xDD000000
_CELL_PROPERTY = 1
_WORDS_PER_OBJECT = 6


def is_mat_file(source: Source) -> bool:
    return source.head.startswith((b"MATLAB 5.0 MAT-file", b"MATLAB 7.3 MAT-file"))


@contextmanager
def convert_errors(source: Source) -> Iterator[None]:
    """Raise `InputError` for any failure to decode `source`; SciPy raises many exception types."""
    if source.data.startswith(b"MATLAB 7.3"):
        reason = (
            "version 7.3 MAT-files (HDF5) are not supported; save it again with save(..., '-v7')"
        )
        raise InputError(reason, source.name)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the MAT-file cannot be decoded: {error}", source.name) from None


def list_variables(source: Source) -> dict[str, tuple[int, ...]]:
    """Return the shape of each variable, without loading its values."""
    with convert_errors(source):
        return {name: shape for name, shape, _ in scipy.io.whosmat(io.BytesIO(source.data))}


def load_variables(source: Source) -> dict[str, Any]:
    """Return all variables, and `WORKSPACE` if there are objects."""
    with convert_errors(source):
        variables = scipy.io.loadmat(io.BytesIO(source.data), spmatrix=False)
    if sum(getattr(value, "size", 0) for value in variables.values()) > MAX_CELLS:
        raise InputError(f"the value count exceeds the maximum of {MAX_CELLS}", source.name)
    return {k: v for k, v in variables.items() if k == WORKSPACE or not k.startswith("__")}


def is_object_array(value: Any) -> bool:
    return isinstance(value, scipy.io.matlab.MatlabOpaque)


class ObjectStore:
    """The objects of one MAT-file. Its methods must be called under `convert_errors`."""

    def __init__(self, workspace: np.ndarray) -> None:
        workspace_bytes = bytearray(workspace.tobytes())
        # The embedded file has no header, and its only variable has no name: supply both.
        workspace_bytes[48:56] = np.array([0x00010001, ord("w")], "<u4").tobytes()
        stream = io.BytesIO(
            b"MATLAB 5.0".ljust(116) + bytes(8) + workspace_bytes[:4] + workspace_bytes[8:]
        )
        struct = scipy.io.loadmat(stream, variable_names=["w"])["w"]
        self._cells = struct["MCOS"][0, 0][0][-1].ravel()
        metadata = self._cells[0].tobytes()
        words = np.frombuffer(metadata, "<u4", len(metadata) // 4).tolist()
        version, name_count, *offsets = words[:10]
        if not 2 <= version <= 4:
            raise ValueError(f"its objects have the unknown format version {version}")
        self._names = ["", *metadata[40 : offsets[0]].decode().split("\0")[:name_count]]
        start, block_offset, end = (offset // 4 for offset in offsets[2:5])
        self._block_indices = words[start + 4 : block_offset : _WORDS_PER_OBJECT]
        self._blocks = []
        while block_offset < end:
            word_count = 1 + 3 * words[block_offset]
            self._blocks.append(words[block_offset + 1 : block_offset + word_count])
            block_offset += word_count + word_count % 2

    def get_properties(self, objects: Any) -> list[dict[str, Any]]:
        """Return the stored properties of each object in an opaque array."""
        marker, rank, *words = objects[0][-1].ravel().tolist()
        object_ids = words[rank:-1]
        if marker != _REFERENCE_MARKER or len(object_ids) != math.prod(words[:rank]):
            raise ValueError("an object array has an unknown layout")
        blocks = (self._blocks[self._block_indices[object_id]] for object_id in object_ids)
        return [
            {
                self._names[name]: self._cells[value + 2]
                for name, kind, value in zip(block[::3], block[1::3], block[2::3], strict=True)
                if kind == _CELL_PROPERTY
            }
            for block in blocks
        ]
