"""Objectives are matched by position, so inputs whose names are in two orders are rejected."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from evogauge._base.errors import InputError
from evogauge._base.text import normalize_name
lazy from evogauge._base.column_roles import select_objective_columns

type Names = tuple[str, ...]
type ObjectiveOrder = dict[Names, str]
"""The lists of names so far, each with the first input that had it."""

_UNLABELLED_TYPES = frozenset({np.ndarray, bool, int, float, np.float64, type(None)})
_HINT = "objectives are matched by position, so reorder one of them, or drop its labels"


def is_data_frame(values: object) -> bool:
    """Return whether `values` is a table with named columns, of any library."""
    # Look on the class, since a failed lookup on a DataFrame searches its columns.
    return hasattr(type(values), "columns") and not hasattr(type(values), "to_frame")


def get_objective_names(values: Any) -> Names:
    """Return the columns of a table, the index of a Series or the fields of a named tuple."""
    if is_data_frame(values):
        with contextlib.suppress(InputError):
            values = select_objective_columns(values, "")
    # Look on the class: an instance of DataFrame would return a column of that name.
    for attribute in ("column_names", "columns", "_fields", "index"):
        if hasattr(type(values), attribute):
            names = getattr(values, attribute)
            if not callable(names):
                return tuple(map(str, names))
    return ()


def _find_moved_name(names: Names, earlier_names: Names) -> tuple[int, int] | None:
    """Return the two indices of the first name that both lists have at different indices."""
    if len(names) != len(earlier_names):
        return None
    normalized_names = tuple(map(normalize_name, names)), tuple(map(normalize_name, earlier_names))
    if all(len(set(names)) == len(names) for names in normalized_names):
        names, earlier_names = normalized_names
    # Numbers count the columns of a wider table, from 0 or 1, so only a permutation is evidence.
    is_permutation = sorted(names) == sorted(earlier_names)
    for index, name in enumerate(names):
        if (
            name != earlier_names[index]
            and name in earlier_names
            and (is_permutation or not name.isdecimal())
        ):
            return index, earlier_names.index(name)
    return None


def check_objective_names(
    source: str, names: Iterable[str], order: ObjectiveOrder, hint: str = _HINT
) -> None:
    """Add `names` to `order`. Raise if one of them has another index in an earlier input."""
    names = tuple(names)
    if not names or names in order:
        return
    for earlier_names, earlier_source in order.items():
        if indices := _find_moved_name(names, earlier_names):
            raise ValueError(
                f"{source} has its objectives in another order than {earlier_source} "
                f"({names[indices[0]]!r} is number {indices[0] + 1} in one and "
                f"{indices[1] + 1} in the other); {hint}"
            )
    order[names] = source


def check_objective_order(
    inputs: Mapping[str, Any], order: ObjectiveOrder | None = None
) -> ObjectiveOrder:
    """Apply `check_objective_names` to each of the points, sets of points or flags in `inputs`."""
    order = {} if order is None else order
    for source, values in inputs.items():
        if (kind := type(values)) in _UNLABELLED_TYPES:
            continue
        if kind is not list and kind is not tuple:
            check_objective_names(source, get_objective_names(values), order)
        elif values and type(values[0]) not in _UNLABELLED_TYPES and type(values[0]) is not list:
            for index, row in enumerate(values if get_objective_names(values[0]) else ()):
                check_objective_names(f"{source} row {index}", get_objective_names(row), order)
    return order
