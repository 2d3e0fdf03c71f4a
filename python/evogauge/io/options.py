"""The keyword arguments of the readers, and the limits on their input."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from evogauge._base.errors import InputError
from evogauge._base.table import ColumnKeys
from evogauge._base.validation import validate_bool, validate_choice, validate_integer

MAX_UNPACKED_BYTES = 2**30
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
MAX_SETS = 1_000_000
MAX_SUGGESTIONS = 6

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_CHOICES = {"delimiter": [*_DELIMITERS, *",;\t |&:/!^~="], "decimal": [".", ","]}
_CHOICES |= {"blank_lines": ["split", "ignore"], "kind": ["fronts", "results"], "repeats": ["runs"]}
_CHOICES |= {"sets": ["runs", "snapshots"], "runs_in": ["rows", "columns"]}


class Layout(TypedDict, total=False):
    """Options that describe how a table is written. None selects the default.

    Attributes
    ----------
    delimiter, decimal, encoding : str
        The character between cells (or "tab", "space"), the decimal mark and the text encoding.
    header : bool
        Whether the first row names the columns.
    skip_lines, skip_footer : int
        The numbers of lines to skip at the top, and of rows at the bottom; 0 keeps summary rows.
    sheet : str
        The name of a worksheet, or of an array in an ``.npz`` or ``.mat`` file.
    blank_lines : {"split", "ignore"}
        Whether a blank line starts a new set.
    constraints : list of str or int
        The columns in which a value above 0 marks an infeasible row.
    """

    delimiter: str | None
    decimal: str | None
    encoding: str | None
    header: bool | None
    skip_lines: int | None
    skip_footer: int | None
    sheet: str | None
    blank_lines: Literal["split", "ignore"] | None
    constraints: ColumnKeys | None


class TableOptions(Layout, total=False):
    kind: Literal["fronts", "results"] | None
    sets: Literal["runs", "snapshots"] | None
    repeats: Literal["runs"] | None
    runs_in: Literal["rows", "columns"] | None
    objectives: ColumnKeys | None
    group_by: ColumnKeys | None
    algorithm_column: ColumnKeys | None
    problem_column: ColumnKeys | None
    run_column: ColumnKeys | None
    value_columns: ColumnKeys | None
    indicator: str | None
    algorithms: ColumnKeys | None
    problems: ColumnKeys | None


class ReadOptions(TableOptions, total=False):
    """All options of `read_runs`, which documents them."""

    format: str | None
    pattern: str | None


def validate_options(options: Mapping[str, Any]) -> Any:
    """Return the options that are not None, with `delimiter` as one character."""
    if unknown_names := options.keys() - ReadOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown_names)!r}")
    options = {name: value for name, value in options.items() if value is not None}
    for name, value in options.items():
        if name in _CHOICES:
            options[name] = _DELIMITERS.get(validate_choice(value, _CHOICES[name], name), value)
        elif name.startswith("skip_"):
            options[name] = validate_integer(value, name, 0, MAX_CELLS)
        elif name == "header":
            validate_bool(value, name)
        elif name in ("encoding", "sheet", "pattern") and not isinstance(value, str):
            raise ValueError(f"{name} must be a string, not {value!r}")
    return options


def check_limit(count: int, maximum: int, quantity: str, source: str) -> None:
    if count > maximum:
        raise InputError(f"{quantity} {count} exceeds the maximum of {maximum}", source)
