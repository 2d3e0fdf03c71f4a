"""`Table`: the columns of a text file, worksheet or DataFrame, as numbers and as labels."""

import contextlib
import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evogauge._base.arrays import BoolArray, FloatArray, IndexArray
from evogauge._base.errors import InputError
from evogauge._base.text import format_quoted_names, quote_text

type Cell = str | float
type ColumnKeys = str | int | Sequence[str | int]

# Narrow spaces and apostrophes only ever separate thousands.
_SPELLINGS = dict.fromkeys("\xa0\u2009\u202f\u2019", "'") | {"\N{MINUS SIGN}": "-", "∞": "inf"}
_SPELLINGS |= {"d": "e", "D": "e", "_": "?", ".": ","}
_TRANSLATIONS = {mark: str.maketrans(_SPELLINGS | {mark: "."}) for mark in ".,"}
_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}([,'])\d{3}(\1\d{3})*(\.\d*)?")
_MISSING_VALUE = r"[-?.\u2013\u2014]+|[-+]?nan|n/?a|n\.a\.|null|none|fail(ed|ure)?|timeout|#n/a"
_NUMBER_START = r"(\*\*|[<>~$€£(])?\s*[-+\N{MINUS SIGN}]?([.,]?\d|inf(inity)?\b|∞)"
# Dates, durations, identifiers and lists start with a digit too.
_OTHER_TEXT = r"\d+([-/.:]\d+){2}|\d+ days? |\d+_\d+$|\w{8,}-|([-+\d.e]+[ ,] *){3}[-+\d]|\(.*,"
_VALUE = re.compile(rf"({_MISSING_VALUE}|#.+[!?])$|(?!{_OTHER_TEXT}){_NUMBER_START}", re.I)


def parse_number(cell: Cell, decimal: str = ".", has_thousands_marks: bool = True) -> float:
    """Return the correctly rounded value of `cell`, or NaN if it is no number."""
    if not isinstance(cell, str):
        return cell
    text = cell.strip().translate(_TRANSLATIONS[decimal])
    if (has_thousands_marks or "'" in text) and (match := _GROUPED_NUMBER.fullmatch(text)):
        text = text.replace(match[1], "")
    try:
        return float(text)
    except ValueError:
        return math.nan


def is_number(cell: Cell) -> bool:
    return not (math.isnan(parse_number(cell, ".")) and math.isnan(parse_number(cell, ",")))


def is_value_like(cell: Cell) -> bool:
    """Whether `cell` is a number, a malformed number, or a marker of a missing one."""
    return bool(_VALUE.match(cell.strip())) if isinstance(cell, str) else cell == cell


def format_cell(cell: Cell) -> str:
    """Return `cell` as a label: without an integer's ".0", or the CSV writer's formula guard."""
    if isinstance(cell, str) and cell.isalnum():
        return cell
    text = unicodedata.normalize("NFC", str(cell) if cell == cell else "")
    return re.sub(r"^(\d+)[.,]0$|^'(?='*\s*[-+=@])", r"\1", " ".join(text.split()))


def is_counting(cells: Any, starts: Sequence[int] = (0, 1)) -> bool:
    """Whether `cells` are consecutive integers from one of `starts`."""
    labels = list(map(format_cell, cells[:100]))
    return len(labels) > 1 and any(labels == [*map(str, range(n, n + len(labels)))] for n in starts)


def convert_cells(values: Any) -> Any:
    """Convert an array-like to numbers, or to objects that are text or floats."""
    if (array := np.array(values)).dtype.kind in "fiu":
        # Through the shortest decimals, so that a single-precision 0.1 is the usual 0.1.
        return array.astype(str).astype(float) if array.dtype.char in "ef" else array
    cells = (cell if isinstance(cell, str | float) else str(cell) for cell in array.tolist())
    return np.array(["" if cell in ("None", "<NA>", "NaT") else cell for cell in cells], object)


class Skipped(NamedTuple):
    """A line that was not read as data, counted from 1, and the reason."""

    line: int
    reason: str


@dataclass(frozen=True, eq=False)
class Categorical:
    """A text column: row ``i`` holds ``labels[codes[i]]``. Labels are distinct and all in use."""

    codes: IndexArray
    labels: tuple[str, ...]

    def take_rows(self, rows: IndexArray | BoolArray) -> Categorical:
        is_used = np.bincount(codes := self.codes[rows], minlength=len(self.labels)) > 0
        labels = tuple(itertools.compress(self.labels, is_used))
        return Categorical((is_used.cumsum() - 1)[codes], labels)

    def __getitem__(self, row: Any) -> str:
        return str(self.labels[self.codes[row]])

    def __iter__(self) -> Iterator[str]:
        return map(self.labels.__getitem__, self.codes.tolist())


def encode_labels(labels: Iterable[Any], rows: Any = slice(None)) -> Categorical:
    """Number `labels` by first appearance, and give row ``i`` the label ``labels[rows[i]]``."""
    codes: defaultdict[Any, int] = defaultdict(itertools.count().__next__)
    return Categorical(np.fromiter(map(codes.__getitem__, labels), np.int64)[rows], tuple(codes))


def repeat_label(label: str, row_count: int) -> Categorical:
    return Categorical(np.broadcast_to(np.int64(0), row_count), (label,))


def _factorize_values(values: Any) -> Categorical:
    """Like `encode_labels`, for a long array."""
    if values.dtype.kind == "i" and 0 <= values.min() <= (maximum := values.max()) < len(values):
        first_rows = np.full(maximum + 1, len(values))
        np.minimum.at(first_rows, values, np.arange(len(values)))
        order, count = first_rows.argsort(), np.count_nonzero(first_rows < len(values))
        return Categorical(order.argsort()[values], tuple(order[:count].tolist()))
    # Hash only the first of equal adjacent values. pandas uses one object for equal text.
    bits = np.frombuffer(values.tobytes(), f"u{values.itemsize}")
    bounds = np.flatnonzero(np.concatenate([[True], bits[1:] != bits[:-1], [True]]))
    cells = values[bounds[:-1]].tolist()
    if len(cells) == len(values) == len(set(cells)):
        return Categorical(bounds[:-1], tuple(cells))
    heads = encode_labels(cells)
    return Categorical(heads.codes.repeat(bounds[1:] - bounds[:-1]), heads.labels)


def group_rows(columns: Sequence[Categorical], row_count: int) -> tuple[IndexArray, IndexArray]:
    """Number the distinct rows of `columns` by first appearance; return codes and first rows."""
    if not columns:
        return repeat_label("", row_count).codes, np.zeros(1, np.int64)
    is_start = np.any([column.codes[1:] != column.codes[:-1] for column in columns], axis=0)
    starts = np.append(0, np.flatnonzero(is_start) + 1)
    codes = np.zeros(len(starts), np.int64)
    for column in columns:
        codes = _factorize_values(codes * len(column.labels) + column.codes[starts]).codes
    first_rows = starts[np.maximum.accumulate(codes).searchsorted(np.arange(codes.max() + 1))]
    return codes.repeat(np.diff(starts, append=row_count)), first_rows


def join_labels(columns: Sequence[Categorical], row_count: int) -> Categorical:
    """Return one label per row, made of the labels of `columns`."""
    if len(columns) < 2:
        return columns[0] if columns else repeat_label("", row_count)
    codes, first_rows = group_rows(columns, row_count)
    parts = [tuple(filter(None, (column[row] for column in columns))) for row in first_rows]
    labels = tuple(map(" ".join, parts))
    return Categorical(codes, labels if len({*labels}) == len(labels) else tuple(map(repr, parts)))


def find_columns(names: Sequence[str], keys: ColumnKeys, option: str, source: str) -> list[int]:
    """Return the indices of `keys`: names in any case, indices, or numbers from 1 as text."""
    indices: list[int] = []
    for key in [keys] if isinstance(keys, str) or not isinstance(keys, Iterable) else keys:
        matches = [i for i, name in enumerate(names) if key in (name, i, i - len(names))]
        if isinstance(key, str) and not matches:
            matches = [i for i, name in enumerate(names) if name.casefold() == key.casefold()]
            matches += [i for i in range(len(names)) if key in (f"{i + 1}", f"{i - len(names)}")]
        if len(matches) != 1:
            reason = f"{option}: there is {'more than one' if matches else 'no'} column {key!r}"
            raise InputError(f"{reason}; the columns are {format_quoted_names(names)}", source)
        if matches[0] in indices:
            raise InputError(f"{option} selects column {names[matches[0]]!r} twice", source)
        indices += matches
    return indices


@dataclass(eq=False)
class Column:
    """An array of `cells` under a name. `key` selects the column in an option."""

    name: str
    key: str
    cells: Any
    number_format: tuple[str, bool] = (".", False)
    role: str = ""

    @cached_property
    def numbers(self) -> FloatArray:
        if self.cells.dtype != object:
            return np.asarray(self.cells, float)
        return np.array([parse_number(cell, *self.number_format) for cell in self.cells])

    @cached_property
    def text(self) -> Categorical:
        cells = _factorize_values(self.cells)
        with contextlib.suppress(TypeError):  # Some cells are floats.
            if "".join(cells.labels).isalnum():
                return cells
        return encode_labels(map(format_cell, cells.labels), cells.codes)

    @cached_property
    def is_empty(self) -> BoolArray:
        is_nan: BoolArray = self.cells != self.cells
        return is_nan | (self.cells == "") if self.cells.dtype == object else is_nan

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the column is meant to hold numbers, even if some or all are malformed."""
        cells = dict.fromkeys(self.cells) if self.cells.dtype == object else {}
        return any(map(is_value_like, cells)) or not any(map(format_cell, cells))

    @cached_property
    def has_fractions(self) -> bool:
        sample = replace(self, cells=self.cells[:: len(self.cells) // 100 + 1]).numbers
        return bool((sample > np.floor(sample)).any())

    @property
    def has_repeats(self) -> bool:
        return len(self.text.labels) < len(self.cells)

    def splits_groups(self, groups: Sequence[Column]) -> bool:
        """Whether the column varies among rows that agree in `groups`."""
        codes, first_rows = group_rows([column.text for column in groups], len(self.cells))
        return bool((self.text.codes != self.text.codes[first_rows][codes]).any())


def make_columns(names: Sequence[str], arrays: Iterable[Any], **fields: Any) -> list[Column]:
    keys = [name if name and names.count(name) == 1 else str(n) for n, name in enumerate(names, 1)]
    return [Column(*column, **fields) for column in zip(names, keys, arrays, strict=True)]


def get_keys(columns: Iterable[Column]) -> list[str]:
    return [column.key for column in columns]


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, and each row's line in the source, which is 0 for a DataFrame."""

    source: str
    columns: list[Column]
    lines: IndexArray
    has_header: bool = True
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    # The blank lines between rows, and whether they start sets; None if the file does not tell.
    separator_lines: Sequence[int] = ()
    separates_sets: bool | None = False
    # What the names of the value columns are, if a pivot has named that axis.
    column_role: str = ""

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def get_columns(self, *roles: str) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def find_columns(self, keys: ColumnKeys, option: str) -> list[Column]:
        return [self.columns[i] for i in find_columns(self.names, keys, option, self.source)]

    def drop_rows(self, mask: BoolArray, reason: str = "") -> Table:
        """Drop the rows in `mask`. With a `reason`, report them as skipped."""
        columns = [replace(column, cells=column.cells[~mask]) for column in self.columns]
        skipped = self.skipped + tuple(Skipped(int(n), reason) for n in self.lines[mask] if reason)
        return replace(self, columns=columns, lines=self.lines[~mask], skipped=skipped)

    def make_error(self, reason: str, *choices: Any, row: Any = None) -> InputError:
        line = None if row is None else self.lines[row]
        reason = f"row {row}: {reason}" if line == 0 else reason
        return InputError(reason, self.source, line or None, choices)

    def check_cells(self, column: Column, mask: BoolArray, *choices: Any, hint: str = "") -> None:
        """Raise for the first cell in `mask`, which is empty or no number."""
        if mask.any():
            text = column.text[row := int(mask.argmax())]
            if is_number(text) or re.fullmatch(r"\d+\s+-?\d+", text):
                choices += {"decimal": ","}, {"decimal": "."}, {"delimiter": "space"}
            elif self.lines[row] and 0 < row > len(self) - 6 and mask[row:].all():
                choices += ({"skip_footer": len(self) - row},)
            reason = f"holds {quote_text(text)}, which is not a number" if text else "is empty"
            raise self.make_error(f"column {column.key!r} {reason}{hint}", *choices, row=row)
