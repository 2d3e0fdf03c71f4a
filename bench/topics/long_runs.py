"""Forecasts, progress, bounds, boxes and the Russian roulette of long hypervolume runs."""

import functools
import heapq
import itertools
import math
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np

import evogauge as eg
from bench.harness import Case, Group, Metric
from evogauge import _core
from evogauge._base.options import make_execution_options
from evogauge._parallel.executor import Pool
from evogauge.indicators.hypervolume.box_queue import BoxQueue, BoxResult, BoxTask
from evogauge.indicators.hypervolume.checkpoint import read_checkpoint
from evogauge.indicators.hypervolume.partition import POSITION_COUNT, split_box
from evogauge.problems import generate_front

REF = 1.1
# Each takes a few seconds on one thread.
FRONTS = [
    ("sphere", 3_000_000, 4),
    ("sphere", 400_000, 5),
    ("inverted", 100_000, 6),
    ("sphere", 10_000, 7),
    ("sphere", 2500, 8),
    ("inverted_linear", 5000, 9),
    ("linear", 700, 10),
    ("inverted", 2000, 11),
    ("sphere", 120, 15),
    ("inverted", 200, 20),
]
FEW_OBJECTIVE_SIZES = [(2_000_000, 3), (500_000, 4), (100_000, 5), (30_000, 6), (6000, 7)]
FULL_BOX = [(0, 0, POSITION_COUNT)]
# Assumed for Dask: the serial time that a task takes in the client and the scheduler, and the
# time that a worker waits for each task.
SCHEDULER_SECONDS = 0.002
LATENCY_SECONDS = 0.05
REPLAY_SECONDS = 1000 * 3600


def measure_seconds(call: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    call()
    return time.perf_counter() - start_time


class TimedFront:
    """A front whose value and time on one thread are measured when first needed."""

    def __init__(self, rng: np.random.Generator, shape: str, size: int, objectives: int) -> None:
        self.name = f"{shape} {size} x {objectives}"
        self.points = generate_front(shape, size, objectives, seed=rng)

    @functools.cached_property
    def value_and_seconds(self) -> tuple[float, float]:
        start_time = time.perf_counter()
        value = eg.hypervolume(self.points, REF, threads=1, progress=False)
        return value, time.perf_counter() - start_time

    @functools.cached_property
    def forecast_and_seconds(self) -> tuple[float, float]:
        start_time = time.perf_counter()
        forecast = eg.estimate_runtime(self.points, REF, threads=1)
        return forecast.seconds, time.perf_counter() - start_time

    def measure_forecast_ratio(self) -> float:
        return self.forecast_and_seconds[0] / self.value_and_seconds[1]

    def measure_forecast_cost(self) -> float:
        forecast, seconds = self.forecast_and_seconds
        return seconds / max(1, 0.02 * forecast)

    def measure_progress_error(self) -> float:
        reports = []
        start_time = time.perf_counter()
        eg.hypervolume(
            self.points,
            REF,
            threads=1,
            progress=lambda fraction: reports.append((time.perf_counter() - start_time, fraction)),
        )
        seconds = time.perf_counter() - start_time
        return max(
            abs(elapsed_seconds / seconds - fraction) for elapsed_seconds, fraction in reports
        )

    def measure_bound_error(self) -> float:
        value, seconds = self.value_and_seconds
        try:
            eg.hypervolume(self.points, REF, threads=1, timeout=seconds / 10)
        except TimeoutError as error:
            lower, upper = error.lower_bound, error.upper_bound
            return (
                max(1 - lower / value, upper / value - 1) if lower <= value <= upper else math.inf
            )
        return math.nan

    def generate_metrics(self) -> Iterator[Metric]:
        yield Metric(f"{self.name}: forecast / time", self.measure_forecast_ratio, 0.5, 2)
        yield Metric(f"{self.name}: its cost / limit", self.measure_forecast_cost, max_value=1)
        yield Metric(f"{self.name}: progress error", self.measure_progress_error, max_value=0.1)
        yield Metric(f"{self.name}: bounds at 1/10", self.measure_bound_error, max_value=0.2)


def measure_save_interval(points: np.ndarray) -> float:
    """Return the longest time for which the checkpoint of a 5 s run does not advance."""
    change_times, states = [time.perf_counter()], []
    with tempfile.TemporaryDirectory() as directory:
        path, ref = Path(directory, "checkpoint"), np.full(points.shape[1], REF)

        def record_change(_: float) -> None:
            if states[-1:] != (state := read_checkpoint(path, [points], ref)):
                states.extend(state)
                change_times.append(time.perf_counter())

        with suppress(TimeoutError):
            eg.hypervolume(points, REF, checkpoint=path, timeout=5, progress=record_change)
    return np.diff([*change_times, time.perf_counter()]).max()


class BoxTimeProfile:
    """The measured times of equal boxes of a front, scaled to `total_seconds`.

    Within each measured box the same profile repeats, so that small boxes vary too.
    """

    def __init__(self, points: np.ndarray, box_count: int, total_seconds: float) -> None:
        options, ref = make_execution_options("", 1), np.full(points.shape[1], REF)
        seconds = [
            measure_seconds(
                functools.partial(
                    _core.volume.BoxComputation([points], ref, [box]).run, 0, math.inf, options
                )
            )
            for box in split_box(FULL_BOX, [1], box_count)
        ]
        self._fractions = (np.array(seconds) / sum(seconds)).tolist()
        self._cumulative = [0.0, *itertools.accumulate(self._fractions)]
        self._total_seconds = total_seconds

    def get_seconds_before(self, position: int) -> float:
        seconds, scale = 0.0, self._total_seconds
        for _ in range(2):
            index, position = divmod(position * len(self._fractions), POSITION_COUNT)
            seconds += scale * self._cumulative[index]
            scale *= self._fractions[index % len(self._fractions)]
        return seconds + scale * position / POSITION_COUNT

    def run_task(self, box: list[tuple[int, int, int]], time_limit: float) -> BoxResult:
        begin, end = box[0][1], box[-1][2]
        start_seconds = self.get_seconds_before(begin)
        if self.get_seconds_before(end) > start_seconds + time_limit:
            low = begin
            while end - low > max(1, (low - begin) // 100):
                midpoint = (low + end) // 2
                if self.get_seconds_before(midpoint) > start_seconds + time_limit:
                    end = midpoint
                else:
                    low = midpoint
        return BoxResult(
            box, [(0, [(begin, end)], 0, 0)], self.get_seconds_before(end) - start_seconds
        )


def replay_cluster(get_profile: Callable[[], BoxTimeProfile], forecast_ratio: float) -> float:
    """Return the busy fraction of 1000 workers that `BoxQueue` feeds for 1000 core-hours."""
    worker_count, total_seconds, path_seconds = 1000, REPLAY_SECONDS, 0.005
    profile = get_profile()
    queue = BoxQueue(FULL_BOX, [1], forecast_ratio * total_seconds, path_seconds, worker_count)
    max_pending_count = Pool(None).max_pending_tasks
    submitted_tasks: deque[tuple[float, BoxTask]] = deque()
    running: list[tuple[float, BoxResult]] = []
    now = scheduler_time = 0.0
    while True:
        while len(submitted_tasks) + len(running) < max_pending_count and (
            task := queue.pop_task()
        ):
            scheduler_time = max(scheduler_time, now) + SCHEDULER_SECONDS
            submitted_tasks.append((scheduler_time, task))
        while submitted_tasks and len(running) < worker_count:
            ready_time, task = submitted_tasks.popleft()
            result = profile.run_task(*task)
            start_time = max(now, ready_time) + LATENCY_SECONDS + path_seconds
            heapq.heappush(running, (start_time + result.seconds, result))
        if not running:
            return total_seconds / (worker_count * now)
        now, result = heapq.heappop(running)
        queue.complete_task(result)


def measure_cluster_efficiency(front: TimedFront) -> float:
    """Return the speedup per worker of a Dask cluster with one process per CPU."""
    from distributed import Client, LocalCluster

    expected, serial_seconds = front.value_and_seconds
    with (
        LocalCluster(threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        client.run(eg.hypervolume, [[0]], 1, executor="threads")
        start_time = time.perf_counter()
        assert eg.hypervolume(front.points, REF, executor=client) == expected
        return serial_seconds / (time.perf_counter() - start_time) / len(cluster.workers)


def compute_on_one_worker(points: np.ndarray) -> float:
    with ThreadPoolExecutor(1) as pool, tempfile.TemporaryDirectory() as directory:
        return eg.hypervolume(points, REF, executor=pool, checkpoint=Path(directory, "checkpoint"))


def make_box_case(rng: np.random.Generator, size: int, objectives: int) -> Case:
    points = generate_front("sphere", size, objectives, seed=rng)
    return Case(
        f"sphere {size} x {objectives}",
        lambda: compute_on_one_worker(points),
        {"undivided": lambda: eg.hypervolume(points, REF, threads=1, progress=False)},
    )


def make_roulette_case(rng: np.random.Generator) -> Case:
    points = generate_front("sphere", 135, 15, seed=rng)
    return Case(
        "sphere 135 x 15, rtol 1e-5",
        lambda: eg.estimate_hypervolume(points, REF, rtol=1e-5, seed=1, threads=1).value,
        {"exact": lambda: eg.hypervolume(points, REF, threads=1, progress=False)},
        functools.partial(math.isclose, rel_tol=2e-5),
    )


def generate_groups(rng: np.random.Generator) -> Iterator[Group]:
    fronts = (TimedFront(rng, *front) for front in FRONTS)
    yield Group("forecasts", metrics=(m for front in fronts for m in front.generate_metrics()))
    yield Group("roulette", [make_roulette_case(rng)], mean_speedup=4)
    cases = (make_box_case(rng, *size) for size in FEW_OBJECTIVE_SIZES)
    yield Group("boxes", cases, mean_speedup=1 / 1.3, min_speedup=1 / 1.3)
    large_front = generate_front("sphere", 1000, 15, seed=rng)
    measure = functools.partial(measure_save_interval, large_front)
    yield Group("stop", metrics=[Metric("seconds between saves", measure, max_value=10)])
    replayed_front = generate_front("sphere", 140, 15, seed=rng)
    get_profile = functools.cache(lambda: BoxTimeProfile(replayed_front, 1024, REPLAY_SECONDS))
    replays = [
        Metric(
            f"busy fraction, forecast x {ratio}",
            functools.partial(replay_cluster, get_profile, ratio),
            min_value=0.9,
        )
        for ratio in (1, 0.5, 2)
    ]
    yield Group("replay on 1000 workers", metrics=replays)
    measure = functools.partial(measure_cluster_efficiency, TimedFront(rng, "sphere", 185, 15))
    yield Group("LocalCluster", metrics=[Metric("speedup per worker", measure, min_value=0.9)])
