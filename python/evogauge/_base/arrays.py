"""Converts arguments to validated arrays. Errors name the argument and the row."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
lazy from numpy.typing import ArrayLike

from evogauge import _core
from evogauge._base.errors import InputError
from evogauge._base.objective_order import (
    ObjectiveOrder,
    check_objective_names,
    check_objective_order,
    is_data_frame,
)
lazy from evogauge._base.adapters import extract_solutions
lazy from evogauge._base.column_roles import select_objective_columns

type FloatArray = np.ndarray[Any, np.dtype[np.float64]]
type IndexArray = np.ndarray[Any, np.dtype[np.int64]]
type BoolArray = np.ndarray[Any, np.dtype[np.bool_]]
type Maximize = bool | Sequence[bool] | BoolArray
type Seed = int | np.random.Generator | None
type ValueRange = tuple[float, float, str]
"""The minimum, the maximum, and the text that an error gives for that range."""

MAX_OBJECTIVES = 255
FLOAT_MAX = sys.float_info.max
FINITE: ValueRange = (-FLOAT_MAX, FLOAT_MAX, "its values must be finite")
_UNBOUNDED_RANGE: ValueRange = (-np.inf, np.inf, "")
_FLOAT64 = np.dtype(np.float64)


def _describe_invalid_values(values: Any) -> str:
    """Describe the first row of `values` that is not a row of real numbers."""
    rows = values.to_numpy() if hasattr(values, "to_numpy") else values
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Sequence | np.ndarray):
        return f"must be an array of numbers, not {type(values).__name__}"
    first_length = None
    for index, row in enumerate(rows if getattr(rows, "ndim", 1) else [rows]):
        cells = np.array(row, dtype=object, ndmin=1)
        for cell in cells:
            try:
                float(cell)
            except TypeError, ValueError, OverflowError:
                return f"row {index} holds {cell!r}, which is not a real number"
        first_length = len(cells) if first_length is None else first_length
        if len(cells) != first_length:
            return f"row {index} has {len(cells)} values, but row 0 has {first_length}"
    return "must be an array of real numbers"


def as_floats(values: Any, name: str) -> FloatArray:
    """Return a C-contiguous float64 array. It may alias `values`, so never write to it."""
    if type(values) is np.ndarray and values.dtype is _FLOAT64 and values.flags.c_contiguous:
        return values
    if (converted := _core.support.try_convert_list(values)) is not None:
        return converted
    if is_data_frame(values) and hasattr(values, "to_numpy"):
        # With pandas, np.asarray takes 40 microseconds longer.
        values = values.to_numpy()
    elif hasattr(values, "filled") and hasattr(values, "mask"):
        values = values.astype(np.float64).filled(np.nan)
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "cmM":
            return np.asarray(array, dtype=np.float64, order="C")
    except TypeError, ValueError, OverflowError:
        raise ValueError(f"{name} {_describe_invalid_values(values)}") from None
    raise ValueError(f"{name} must hold real numbers, not {array.dtype}")


def as_objective_values(values: Any, name: str) -> FloatArray:
    """Like `as_floats`, but take only the objectives of a DataFrame or of solution objects."""
    if type(values) is np.ndarray:
        return as_floats(values, name)
    if (converted := _core.support.try_convert_list(values)) is not None:
        return converted
    if is_data_frame(values):
        values = select_objective_columns(values, name)
    elif (solutions := extract_solutions(values)) is not None:
        if (
            not solutions.feasible.all()
            or solutions.needs_direction
            or any(solutions.maximize or ())
        ):
            raise InputError(
                f"some {solutions.library} solutions are infeasible or may be maximised; use "
                "fronts = read_fronts(solutions), then fronts[-1] and fronts.info.maximize",
                name,
            )
        values = solutions.values
    return as_floats(values, name)


def as_points(
    values: ArrayLike,
    name: str = "points",
    objectives: int | None = None,
    within: ValueRange = _UNBOUNDED_RANGE,
) -> FloatArray:
    """Return a 2-D array without NaN. ``[]`` gives no rows and `objectives` columns, or one."""
    # The test saves two calls, which are a tenth of the time of a small indicator.
    if type(values) is np.ndarray and values.dtype is _FLOAT64 and values.flags.c_contiguous:
        points = values
    else:
        points = as_objective_values(values, name)
    if points.ndim != 2:
        if points.shape == (0,):
            return np.empty((0, objectives or 1))
        raise ValueError(
            f"{name} must be 2-D, with one row per point, but has shape {points.shape}"
            + ("; write a single point as [point]" if points.ndim == 1 else "")
        )
    column_count = points.shape[1]
    if not 0 < column_count <= MAX_OBJECTIVES:
        raise ValueError(
            f"{name} has {column_count} objectives; 1 to {MAX_OBJECTIVES} are supported"
        )
    if objectives is not None and column_count != objectives:
        raise ValueError(f"{name} has {column_count} objectives, but {objectives} were expected")
    index = _core.support.find_first_outside(points, within[0], within[1])
    if index >= 0:
        row, column = divmod(index, column_count)
        if np.isnan(value := points[row, column]):
            raise ValueError(f"{name} row {row} has NaN in column {column}")
        raise ValueError(f"{name} row {row} has {value:g} in column {column}; {within[2]}")
    return points


def as_sets(
    sets: Iterable[ArrayLike], name: str = "sets", seen: ObjectiveOrder | None = None
) -> list[FloatArray]:
    """Return point arrays with equal objective counts, and record their names in `seen`."""
    if type(sets) is list and _core.support.are_valid_sets(sets, MAX_OBJECTIVES):
        return sets.copy()
    if getattr(sets, "ndim", None) == 2:
        raise ValueError(f"{name} must be a sequence of point arrays; write one set as [points]")
    if isinstance(sets, str | Mapping) or not isinstance(sets, Iterable):
        raise ValueError(f"{name} must be a sequence of point arrays, not {type(sets).__name__}")
    seen = {} if seen is None else seen
    check_objective_names(name, getattr(sets, "objectives", ()), seen)
    named_sets = {f"{name}[{index}]": points for index, points in enumerate(sets)}
    check_objective_order(named_sets, seen)
    arrays = [as_objective_values(points, source) for source, points in named_sets.items()]
    objectives = next((array.shape[1] for array in arrays if array.ndim == 2), None)
    return [
        as_points(array, source, objectives)
        for source, array in zip(named_sets, arrays, strict=True)
    ]


def as_point(values: ArrayLike, objectives: int, name: str = "ref") -> FloatArray:
    """Return one point without NaN. A scalar is broadcast to every objective."""
    point = as_floats(values, name)
    if point.shape != (objectives,):
        if point.ndim > 1:
            raise ValueError(f"{name} must be one point, but has shape {point.shape}")
        if point.ndim == 1:
            raise ValueError(
                f"{name} has {point.size} values, but the points have {objectives} objectives"
            )
        point = np.full(objectives, point)
    index = _core.support.find_first_nan(point)
    if index >= 0:
        raise ValueError(f"{name} has NaN at position {index}")
    return point


def as_signs(maximize: Maximize, objectives: int) -> FloatArray | None:
    """Return -1 for each maximised objective and 1 for the others; None if all are minimised."""
    if maximize is False:
        return None
    flags = np.asarray(maximize)
    if flags.dtype != np.bool_ or flags.ndim > 1:
        raise ValueError(f"maximize must be a bool or one bool per objective, not {maximize!r}")
    if flags.ndim == 1 and flags.size != objectives:
        raise ValueError(
            f"maximize has {flags.size} values, but the points have {objectives} objectives"
        )
    return np.where(flags, -1.0, np.ones(objectives)) if flags.any() else None


def negate_maximized(values: FloatArray, signs: FloatArray | None) -> FloatArray:
    """Negate the maximised objectives. The function is its own inverse."""
    return values if signs is None else values * signs
