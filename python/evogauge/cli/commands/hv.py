"""Print the exact hypervolume of each set in the files, one value per line.

Without --ref, one reference point is derived from all the sets together, and printed.
Values can be compared only if they share their reference point.

  evogauge hv front.txt --ref 1.1,1.1,1.1
  evogauge hv trials.csv --directions min,max
  evogauge hv large.txt --ref 1.1 --dry-run
  evogauge hv large.txt --ref 1.1 --checkpoint large.sqlite
  evogauge hv large.txt --ref 1.1 --estimate
"""

import argparse
import dataclasses
import math
import time
import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np

from evogauge._base.arrays import FloatArray, as_point
from evogauge._base.options import make_execution_options
from evogauge._base.seeds import to_native_seed
from evogauge._base.text import escape_control_characters, format_count
from evogauge.cli import options
from evogauge.cli.inputs import load_all_fronts
from evogauge.cli.output import print_diagnostic, print_json
from evogauge.indicators import reference_point
from evogauge.indicators.hypervolume import (
    as_fronts,
    compute_volumes,
    estimate_hypervolume,
    estimate_remaining_runtime,
    hypervolumes,
    warn_if_all_outside,
)
from evogauge.io import Fronts
lazy from evogauge._parallel.executor import connect_scheduler

type _Record = dict[str, Any]

_COLUMNS = ("value", "low", "high")
_ESTIMATE_DEFAULTS: dict[str, Any] = {"rtol": 0.01, "confidence": 0.95, "seed": 1}
_EXACT_OPTIONS = ("dry_run", "checkpoint", "scheduler")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="- is standard input")
    parser.add_argument(
        "--ref",
        type=options.parse_point,
        metavar="X,Y,...",
        help="the reference point, in the data's units and signs; one number applies to all",
    )
    options.add_direction_options(parser)
    parser.add_argument("--log", action="store_true", help="print natural logarithms")
    parser.add_argument("--labels", action="store_true", help="name each value's file and set")
    options.add_json_option(parser)
    options.add_threads_option(parser)
    add = parser.add_argument_group("long runs").add_argument
    add("--dry-run", action="store_true", help="only forecast the time on this machine")
    add("--timeout", type=float, metavar="SECONDS", help="stop after this time, and print bounds")
    add("--checkpoint", metavar="FILE", help="store completed work here, and resume from it")
    add("--scheduler", metavar="ADDRESS", help="compute on a Dask cluster; --threads is per task")
    add = parser.add_argument_group(
        "estimates, for sets too large for the exact value"
    ).add_argument
    add("--estimate", action="store_true", help="print each value and the ends of its interval")
    add("--rtol", type=float, metavar="FRACTION", help="the interval's half-width; default: 0.01")
    add("--confidence", type=float, metavar="FRACTION", help="default: 0.95")
    add("--seed", type=int, metavar="N", help="default: 1")
    options.add_read_options(parser, fronts=True)


def _get_estimate_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options of `estimate_hypervolume`, or none if the values are to be exact."""
    values = vars(arguments)
    explicit_options = {
        name: values[name] for name in _ESTIMATE_DEFAULTS if values[name] is not None
    }
    if not arguments.estimate:
        if explicit_options:
            raise ValueError(f"--{next(iter(explicit_options))} needs --estimate")
        return {}
    for name in _EXACT_OPTIONS:
        if values[name] not in (None, False):
            flag = options.format_flag(name, ...)
            raise ValueError(f"{flag} applies to exact values, so it cannot go with --estimate")
    return _ESTIMATE_DEFAULTS | explicit_options


def _print_forecast(sets: list[FloatArray], ref: FloatArray, arguments: argparse.Namespace) -> None:
    fronts, minimized_ref = as_fronts(sets, ref, arguments.maximize)
    forecast = estimate_remaining_runtime(
        fronts, minimized_ref, arguments.threads, arguments.checkpoint
    )
    if arguments.json:
        print_json(dataclasses.asdict(forecast))
    else:
        print(forecast)


def _compute_values(
    sets: list[FloatArray], ref: FloatArray, arguments: argparse.Namespace, executor: Any
) -> FloatArray:
    if not arguments.log:
        return hypervolumes(
            sets,
            ref,
            maximize=arguments.maximize,
            threads=arguments.threads,
            timeout=arguments.timeout,
            executor=executor,
            checkpoint=arguments.checkpoint,
        )
    fronts, minimized_ref = as_fronts(sets, ref, arguments.maximize)
    logs = compute_volumes(
        fronts,
        minimized_ref,
        make_execution_options("log_hypervolume", arguments.threads, arguments.timeout),
        executor,
        arguments.checkpoint,
        lambda lower, upper: (lower.logs, upper.logs),
    ).logs
    if np.isneginf(logs).all():
        warn_if_all_outside(fronts, minimized_ref)
    return logs


def _compute_exact_records(
    sets: list[FloatArray], ref: FloatArray, arguments: argparse.Namespace
) -> list[_Record]:
    address = arguments.scheduler
    try:
        with nullcontext() if address is None else connect_scheduler(address) as executor:
            values = _compute_values(sets, ref, arguments, executor)
    except TimeoutError as error:
        attributes = vars(error)
        if len(sets) > 1 and "lower_bound" in attributes:
            bounds = zip(attributes["lower_bound"], attributes["upper_bound"], strict=True)
            for number, (lower, upper) in enumerate(bounds, 1):
                print_diagnostic(f"set {number} is between {lower} and {upper}")
        message = str(error).replace("estimate_hypervolume", "--estimate")
        if arguments.checkpoint is not None and "lower_bound" in attributes:
            message += "; repeat the command to resume from the checkpoint"
        raise TimeoutError(message) from None
    return [{"value": value} for value in values.tolist()]


def _divide_timeout(timeout: float | None, count: int) -> Iterator[float | None]:
    """Yield for each of `count` calls, as it starts, an equal part of the remaining time."""
    deadline = make_execution_options("", timeout=timeout).deadline
    for remaining_count in range(count, 0, -1):
        yield timeout and max((deadline - time.monotonic()) / remaining_count, math.ulp(0))


def _compute_estimate_records(
    sets: list[FloatArray],
    ref: FloatArray,
    arguments: argparse.Namespace,
    estimate_options: dict[str, Any],
) -> list[_Record]:
    keywords: dict[str, Any] = estimate_options | {
        # One stream for all the sets keeps their errors independent.
        "seed": np.random.default_rng(to_native_seed(estimate_options["seed"])),
        "maximize": arguments.maximize,
        "threads": arguments.threads,
    }
    with warnings.catch_warnings():
        if arguments.log:
            warnings.filterwarnings("ignore", ".*beyond the range of a float")
        timeouts = _divide_timeout(arguments.timeout, len(sets))
        estimates = [
            estimate_hypervolume(points, ref, timeout=timeout, **keywords)
            for points, timeout in zip(sets, timeouts, strict=True)
        ]
    print_diagnostic(
        f"columns: estimate, low and high end of its {keywords['confidence'] * 100:g}% interval"
    )
    if unconverged_count := sum(not estimate.converged for estimate in estimates):
        intervals = format_count(unconverged_count, "interval")
        print_diagnostic(f"the timeout left {intervals} wider than --rtol asks")
    return [
        dict(zip(_COLUMNS, estimate.logs if arguments.log else estimate[:3], strict=True))
        | {name: getattr(estimate, name) for name in ("samples", "method", "converged")}
        for estimate in estimates
    ]


def _describe_sets(files: list[tuple[str, Fronts]]) -> list[_Record]:
    return [
        {
            "file": path,
            "labels": dict(zip(fronts.group_by, labels, strict=True)),
            "points": len(points),
        }
        for path, fronts in files
        for points, labels in zip(fronts, fronts.labels, strict=True)
    ]


def _resolve_reference_point(sets: list[FloatArray], arguments: argparse.Namespace) -> FloatArray:
    if arguments.ref is not None:
        return as_point(arguments.ref, sets[0].shape[1], "--ref")
    ref = reference_point(sets, maximize=arguments.maximize)
    print_diagnostic(
        f"reference point, derived from the data: --ref {','.join(map(repr, ref.tolist()))}"
    )
    return ref


def run(arguments: argparse.Namespace) -> None:
    estimate_options = _get_estimate_options(arguments)
    files = list(zip(arguments.files, load_all_fronts(arguments.files, arguments), strict=True))
    arguments.maximize = arguments.maximize or False
    sets = [points for _, fronts in files for points in fronts]
    ref = _resolve_reference_point(sets, arguments)
    if arguments.dry_run:
        _print_forecast(sets, ref, arguments)
        return
    if estimate_options:
        records = _compute_estimate_records(sets, ref, arguments, estimate_options)
    else:
        records = _compute_exact_records(sets, ref, arguments)
    records = [
        labels | record for labels, record in zip(_describe_sets(files), records, strict=True)
    ]
    if arguments.json:
        print_json(
            {
                "indicator": "log_hypervolume" if arguments.log else "hypervolume",
                "ref": ref,
                "maximize": arguments.maximize,
                **({"estimate": estimate_options} if estimate_options else {}),
                "sets": records,
            }
        )
        return
    for record in records:
        names = (record["file"], *record["labels"].values()) if arguments.labels else ()
        numbers = (repr(record[column]) for column in _COLUMNS if column in record)
        print("\t".join([*map(escape_control_characters, names), *numbers]))
