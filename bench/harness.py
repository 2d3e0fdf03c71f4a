"""Runs evogauge and its peers on the same inputs, checks that they agree, then times them."""

import functools
import math
import multiprocessing
import os
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bench import timing
from bench.peers import ExternalPeer, PeerUnavailableError
from evogauge import _core

type Peer = timing.Call | ExternalPeer

_EVOGAUGE_TIMEOUT_SECONDS = 3600


def is_close(actual: Any, expected: Any) -> bool:
    same_shape = np.shape(actual) == np.shape(expected)
    return same_shape and np.allclose(actual, expected, rtol=1e-9, atol=0)


@dataclass(frozen=True)
class Case:
    """One input. List the peer that is probably fastest first: it shortens the others' timeout."""

    name: str
    call: timing.Call
    peers: Mapping[str, Peer] = field(default_factory=dict)
    is_equivalent: Callable[[Any, Any], bool] = is_close
    """Compares the result of `call` with that of a peer."""
    max_seconds: float | None = None
    """A target for the time of `call`."""


@dataclass(frozen=True)
class Metric:
    """A target for a quantity other than the time of a call."""

    name: str
    measure: Callable[[], float]
    min_value: float = -math.inf
    max_value: float = math.inf


@dataclass(frozen=True)
class Group:
    """Cases with targets for the geometric mean and the minimum of their speedups."""

    name: str
    cases: Iterable[Case] = ()
    mean_speedup: float | None = None
    min_speedup: float = 1.0
    metrics: Iterable[Metric] = ()


@dataclass(frozen=True)
class CaseResult:
    """The time of evogauge at each SIMD level, and that of the fastest peer."""

    case: str
    seconds: dict[str, float]
    peer_seconds: float | None
    meets_time_target: bool
    missing_peers: dict[str, str]
    """The reason why each peer that is not installed could not run."""


def get_reference_directory() -> Path | None:
    directory = os.environ.get("EVOGAUGE_REFERENCE_DATA")
    return Path(directory) if directory else None


def _measure_seconds(call: Peer, timeout: float, check: timing.ResultCheck) -> float | None:
    """Time `call` in a child process, after `check` has seen its result. None on timeout."""
    if isinstance(call, ExternalPeer):
        return call.measure_seconds(timeout, check)
    context = multiprocessing.get_context("fork")
    connection, child_connection = context.Pipe()
    process = context.Process(target=timing.send_timing, args=(child_connection, call))
    process.start()
    child_connection.close()
    try:
        return timing.receive_timing(connection, timeout, check)
    finally:
        process.kill()
        process.join()


def _format_duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return (
        f"{seconds * scale:.3g} {unit}"
        if seconds * scale < 999
        else f"{seconds * scale:.0f} {unit}"
    )


def _check_peer_result(case: Case, peer_name: str, actual: Any, expected: Any) -> None:
    if not case.is_equivalent(actual, expected):
        raise AssertionError(f"{case.name}: {actual!r}, but {peer_name} gives {expected!r}")


def _find_fastest_peer(
    case: Case, result: Any, timeout: float
) -> tuple[str, float, dict[str, str]]:
    """Return the fastest peer's name and time, and the missing peers."""
    fastest_name, min_seconds, missing_peers = "(timeout)", timeout, {}
    for name, peer in case.peers.items():
        # Even allowing for warm-up, a peer that takes longer than this cannot be the fastest.
        peer_timeout = min(timeout, 2 * min_seconds + 0.1, 1.1 * min_seconds + 1)
        check = functools.partial(_check_peer_result, case, name, result)
        try:
            seconds = _measure_seconds(peer, peer_timeout, check)
        except PeerUnavailableError as error:
            missing_peers[name] = str(error)
            continue
        if seconds is not None and seconds < min_seconds:
            fastest_name, min_seconds = name, seconds
    return fastest_name, min_seconds, missing_peers


def _run_case(
    case: Case, peer_timeout: float, levels: Sequence[str], round_count: int
) -> CaseResult:
    """Time one case and print its line. Targets apply to the first level."""
    results: list[Any] = []
    seconds = {}
    for level in reversed(levels):
        _core.use_level(level)
        seconds[level] = _measure_seconds(case.call, _EVOGAUGE_TIMEOUT_SECONDS, results.append)
    peer_name, peer_seconds, missing_peers = _find_fastest_peer(case, results[-1], peer_timeout)
    # Alternating with the fastest peer keeps a slow period of the machine from favouring either.
    for _ in range(1, round_count):
        for level in reversed(levels):
            _core.use_level(level)
            repeat_seconds = _measure_seconds(case.call, _EVOGAUGE_TIMEOUT_SECONDS, results.append)
            seconds[level] = min(seconds[level], repeat_seconds)
        if peer_name in case.peers:
            check = functools.partial(_check_peer_result, case, peer_name, results[-1])
            repeat_seconds = _measure_seconds(case.peers[peer_name], peer_timeout, check)
            peer_seconds = min(peer_seconds, repeat_seconds or math.inf)
    line = f"  {case.name:<40}{_format_duration(seconds[levels[0]]):>10}"
    has_peer = len(missing_peers) < len(case.peers)
    if has_peer:
        line += f"  {peer_name:<16}{_format_duration(peer_seconds):>10}"
        line += "".join(f"{peer_seconds / seconds[level]:9.2f}x" for level in levels)
    is_met = case.max_seconds is None or seconds[levels[0]] <= case.max_seconds
    if case.max_seconds is not None:
        line += f"  target {_format_duration(case.max_seconds)}: {'met' if is_met else 'MISSED'}"
    print(line, flush=True)
    return CaseResult(case.name, seconds, peer_seconds if has_peer else None, is_met, missing_peers)


def _check_metric(metric: Metric) -> bool:
    value = metric.measure()
    is_met = metric.min_value <= value <= metric.max_value
    target = f"[{metric.min_value:g}, {metric.max_value:g}]: {'met' if is_met else 'MISSED'}"
    print(f"  {metric.name:<40}{value:10.3g}  target {target}", flush=True)
    return is_met


def run_group(
    group: Group,
    peer_timeout: float,
    levels: Sequence[str],
    case_filter: str = "",
    round_count: int = 1,
) -> tuple[bool, list[CaseResult]]:
    """Run the cases whose name contains `case_filter`; return whether all targets are met.

    A speedup target is not met while a peer is missing.
    """
    print(group.name, flush=True)
    cases = (case for case in group.cases if case_filter in case.name)
    results = [_run_case(case, peer_timeout, levels, round_count) for case in cases]
    is_met = all(result.meets_time_target for result in results)
    for metric in group.metrics:
        is_met &= case_filter not in metric.name or _check_metric(metric)
    missing_peers = {
        name: reason for result in results for name, reason in result.missing_peers.items()
    }
    for name, reason in missing_peers.items():
        print(f"  peer {name} is missing: {reason}", flush=True)
    compared_results = [result for result in results if result.peer_seconds]
    for level in levels if compared_results else ():
        speedups = [result.peer_seconds / result.seconds[level] for result in compared_results]
        mean = statistics.geometric_mean(speedups)
        line = f"  {level}: geometric mean {mean:.2f}x, minimum {min(speedups):.2f}x"
        if group.mean_speedup is not None and level == levels[0]:
            is_met = is_met and mean >= group.mean_speedup and min(speedups) >= group.min_speedup
            line += f"; target {group.mean_speedup:g}x, minimum {group.min_speedup:g}x: "
            line += "NOT CHECKED" if missing_peers else "met" if is_met else "MISSED"
        print(line, flush=True)
    return is_met and not (missing_peers and group.mean_speedup is not None), results
