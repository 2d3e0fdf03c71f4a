"""Computes the boxes of a long run on the workers of an executor."""

import time
from collections.abc import Callable
from contextlib import suppress

from evogauge import _core
from evogauge._base.arrays import FloatArray
from evogauge._base.options import make_execution_options
from evogauge._parallel.executor import Pool, check_cancelled, stream_tasks
from evogauge.indicators.hypervolume.box_queue import BoxQueue, BoxResult, BoxTask
from evogauge.indicators.hypervolume.partition import PARTITION_VERSION
from evogauge.indicators.hypervolume.runtime import Forecast
from evogauge.indicators.hypervolume.workload import Workload

# Workers may join and leave at any time.
_WORKER_COUNT_INTERVAL_SECONDS = 1.0
# Dask first assigns all tasks to the worker that holds their shared data, so the others start late.
_MIN_SHARED_BYTES = 2**17


def _run_box_task(
    partition_version: str,
    shared_fronts: dict[int, FloatArray],
    ref: FloatArray,
    thread_count: int,
    task: BoxTask,
    task_fronts: dict[int, FloatArray],
) -> BoxResult:
    if partition_version != PARTITION_VERSION:
        raise ValueError(
            f"a worker has partition version {PARTITION_VERSION}, but the driver has "
            f"{partition_version}; install the same build of evogauge everywhere"
        )
    start_time = time.monotonic()
    fronts = shared_fronts | task_fronts
    set_indices = list(fronts)
    local_indices = {set_index: index for index, set_index in enumerate(set_indices)}
    local_box = [(local_indices[index], begin, end) for index, begin, end in task.box]
    computation = _core.volume.BoxComputation(list(fronts.values()), ref, [local_box])
    options = make_execution_options("hypervolume", thread_count, progress=check_cancelled)
    computation.run(0, task.time_limit, options)
    results = [(set_indices[result[0]], *result[1:]) for result in computation.take_results()]
    return BoxResult(task.box, results, time.monotonic() - start_time)


def run_on_pool(
    workload: Workload,
    forecast: Forecast,
    pool: Pool,
    task_thread_count: int,
    store_results: Callable[[list[BoxResult], int], object],
) -> None:
    """Call `store_results` at every poll, with the new results and the cost that remains."""
    queue = BoxQueue(
        workload.pending_box,
        workload.set_costs,
        forecast.cpu_seconds / task_thread_count,
        forecast.path_seconds,
        pool.count_workers(),
    )
    # A single large front is sent to a cluster once. Otherwise each task carries its own fronts.
    is_shared = len(workload.fronts) == 1 and workload.fronts[0].nbytes > _MIN_SHARED_BYTES
    shared_fronts = dict(enumerate(workload.fronts)) if is_shared else {}
    remaining_cost, last_count_time = workload.pending_cost, time.monotonic()

    def get_task() -> tuple[BoxTask, dict[int, FloatArray]] | None:
        nonlocal last_count_time
        if time.monotonic() - last_count_time > _WORKER_COUNT_INTERVAL_SECONDS:
            # The cancelled tasks give a clearer error for a lost scheduler.
            with suppress(OSError, RuntimeError):
                queue.set_worker_count(pool.count_workers())
            last_count_time = time.monotonic()
        if (task := queue.pop_task()) is None:
            return None
        return task, {} if shared_fronts else {i: workload.fronts[i] for i, _, _ in task.box}

    def complete_tasks(box_results: list[BoxResult]) -> None:
        nonlocal remaining_cost
        remaining_cost -= sum(map(queue.complete_task, box_results))
        store_results(box_results, remaining_cost)

    arguments = PARTITION_VERSION, shared_fronts, workload.ref, task_thread_count
    stream_tasks(_run_box_task, get_task, complete_tasks, pool, shared_arguments=arguments)
