"""Runs tasks on threads, processes or any executor, and passes their results to the caller."""

import functools
import math
import queue
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

from evogauge._base.extras import import_extra
from evogauge._base.options import ExecutionOptions, ProgressMonitor, resolve_thread_count
from evogauge._parallel.process_pool import ProcessPool, WorkerDiedError, WorkerTimeoutError
from evogauge._parallel.serialization import (
    call_serialized,
    make_guarded_call,
    serialize_task,
    unpack_guarded_result,
)

type _Arguments = tuple[Any, ...]
type _FailureHandler[Result] = Callable[[_Arguments, BaseException], Result] | None

STALL_SECONDS = 60.0
_POLL_SECONDS = 0.05
_CONNECT_SECONDS = 15
_MIN_SHARED_BYTES = 2**14
# Enough to keep a large cluster busy, while the driver's memory stays bounded.
_MAX_PENDING_TASKS = 4096
_MAX_PENDING_BYTES = 2**29
_PENDING_TASKS_PER_WORKER = 16

_cancellation_check: ContextVar[Callable[[], object] | None] = ContextVar("check", default=None)
_current_executor: ContextVar[Executor | None] = ContextVar("executor", default=None)


class TaskCancelled(BaseException):
    """Ends a task whose result is no longer needed."""


class Pool(NamedTuple):
    """An open executor."""

    executor: Executor
    max_pending_tasks: int = _MAX_PENDING_TASKS
    dask_client: Any = None
    worker_count: int | None = None
    """Known only for a pool that `open_executor` creates."""

    def count_workers(self) -> int | None:
        """Return how many tasks can run at once at present, or None if that is unknown."""
        if self.dask_client is None:
            return self.worker_count
        return sum(self.dask_client.nthreads().values())

    @property
    def is_threaded(self) -> bool:
        return isinstance(self.executor, ThreadPoolExecutor)

    @property
    def is_foreign(self) -> bool:
        """Whether its workers may have another installation or file system."""
        return not isinstance(self.executor, ThreadPoolExecutor | ProcessPool)


def check_cancelled(_progress_fraction: float = 0.0) -> None:
    """Raise if the current task was cancelled. A long task calls it, or passes it as `progress`."""
    if poll_cancellation := _cancellation_check.get():
        poll_cancellation()


def _call_in_process[Result](
    poll_cancellation: Callable[[], object], function: Callable[..., Result], arguments: _Arguments
) -> Result:
    token = _cancellation_check.set(poll_cancellation)
    try:
        return function(*arguments)
    finally:
        _cancellation_check.reset(token)


def _call_on_thread(executor: Executor, *call: Any) -> Any:
    token = _current_executor.set(executor)
    try:
        return _call_in_process(*call)
    finally:
        _current_executor.reset(token)


def _is_own_worker(executor: Any) -> bool:
    """Return whether this thread is executing a task of `executor`, or of a Dask cluster."""
    if hasattr(executor, "get_executor") and (distributed := sys.modules.get("distributed")):
        with suppress(ValueError):
            return distributed.get_worker() is not None
    return executor is not None and executor is _current_executor.get()


@contextmanager
def open_executor(executor: Any, workers: int | None) -> Iterator[Pool | None]:
    """Yield the pool that `executor` selects, or None for the caller's thread.

    Only a pool that it creates is shut down.
    """
    # A task that waited for other tasks of its own executor could deadlock it.
    if _is_own_worker(executor):
        executor = "threads"
    if executor is None or (isinstance(executor, str) and executor in ("threads", "processes")):
        worker_count = resolve_thread_count(workers)
        if executor != "processes" and worker_count == 1:
            yield None
            return
        pool = (ProcessPool if executor == "processes" else ThreadPoolExecutor)(worker_count)
        try:
            yield Pool(pool, worker_count * _PENDING_TASKS_PER_WORKER, worker_count=worker_count)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    elif isinstance(executor, type):
        raise ValueError(f"executor is a class; pass an instance, as in {executor.__name__}()")
    elif hasattr(executor, "get_executor"):
        yield Pool(executor.get_executor(pure=False), dask_client=executor)
    elif hasattr(executor, "submit"):
        yield Pool(executor)
    else:
        raise ValueError(
            "executor must be 'threads', 'processes', a concurrent.futures.Executor or a Dask "
            f"Client, not {executor!r}"
        )


@contextmanager
def connect_scheduler(address: str) -> Iterator[Any]:
    """Yield a Dask client of the scheduler at `address`."""
    if not address.strip():
        raise ValueError("the scheduler's address is empty")
    distributed = import_extra("distributed", "dask")
    with distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        yield client


class _TaskQueue:
    """Submits tasks to a pool, with a bound on the number and size of the pending ones."""

    def __init__(self, pool: Pool, function: Callable[..., Any]) -> None:
        self._pool, self._function = pool, function
        self._serialized_function: Any = None
        # The arguments and payload size of each pending task.
        self._pending: dict[Future[Any], tuple[_Arguments, int]] = {}
        self._pending_bytes = 0
        self._completed: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        self._cancelled = threading.Event()
        self._last_activity = time.monotonic()
        self._reported_stall_seconds = 0.0

    @property
    def is_idle(self) -> bool:
        return not self._pending

    def _check_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise TaskCancelled

    def _get_serialized_function(self) -> Any:
        if self._serialized_function is None:
            self._serialized_function = payload = serialize_task(self._function)
            if self._pool.dask_client and len(payload) > _MIN_SHARED_BYTES:
                # Unlike scattered data, the result of a task survives the loss of its worker.
                self._serialized_function = self._pool.dask_client.submit(
                    bytes, payload, pure=False
                )
        return self._serialized_function

    def submit_task(self, arguments: _Arguments) -> None:
        # No keyword arguments: Dask's submit interprets some, such as `key`.
        executor, size = self._pool.executor, 0
        call: tuple[Any, ...]
        call = _call_on_thread, executor, self._check_cancelled, self._function, arguments
        if not self._pool.is_threaded:
            payloads = self._get_serialized_function(), serialize_task(arguments)
            size = len(payloads[1])
            is_foreign = self._pool.is_foreign
            call = make_guarded_call(*payloads) if is_foreign else (call_serialized, *payloads)
        future = executor.submit(*call)
        self._pending[future] = arguments, size
        self._pending_bytes += size
        future.add_done_callback(self._completed.put)

    def submit_tasks(self, get_task: Callable[[], _Arguments | None]) -> None:
        deadline = time.monotonic() + _POLL_SECONDS
        while (
            len(self._pending) < self._pool.max_pending_tasks
            and self._pending_bytes < _MAX_PENDING_BYTES
            and (self.is_idle or time.monotonic() < deadline)
            and (arguments := get_task()) is not None
        ):
            self.submit_task(arguments)

    def pop_completed(self) -> list[tuple[_Arguments, Future[Any]]]:
        """Return the completed tasks, after a short wait if there are none."""
        try:
            futures = [self._completed.get(timeout=_POLL_SECONDS)]
        except queue.Empty:
            self._report_stall()
            return []
        futures += [self._completed.get() for _ in range(self._completed.qsize())]
        self._last_activity, self._reported_stall_seconds = time.monotonic(), 0.0
        entries = [self._pending.pop(future) for future in futures]
        self._pending_bytes -= sum(size for _, size in entries)
        return [(entry[0], future) for entry, future in zip(entries, futures, strict=True)]

    def _report_stall(self) -> None:
        """Warn and keep waiting, since a batch queue may start workers hours later."""
        idle_seconds = time.monotonic() - self._last_activity
        if idle_seconds < max(STALL_SECONDS, 2 * self._reported_stall_seconds):
            return
        # Dask's futures never report that they are running, but its scheduler does.
        client = self._pool.dask_client
        if any(client.processing().values() if client else map(Future.running, self._pending)):
            self._last_activity, self._reported_stall_seconds = time.monotonic(), 0.0
            return
        self._reported_stall_seconds = idle_seconds
        warnings.warn(
            f"stalled: no worker has started or completed a task for {idle_seconds:.0f} s; "
            "still waiting, so start or restart the workers, or press Ctrl-C",
            RuntimeWarning,
            stacklevel=2,
        )

    def close(self) -> None:
        self._cancelled.set()
        for future in self._pending:
            future.cancel()


def _has_killed_dask_workers(future: Future[Any]) -> bool:
    # Compared by name, since Dask may not be installed.
    return not future.cancelled() and type(future.exception()).__name__ == "KilledWorker"


def _has_failed(future: Future[Any]) -> bool:
    return future.cancelled() or future.exception() is not None


def _get_result(
    pool: Pool, future: Future[Any], arguments: _Arguments, handle_failure: _FailureHandler[Any]
) -> Any:
    if future.cancelled():
        raise ConnectionError("the executor cancelled a task: has it or its scheduler shut down?")
    if (error := future.exception()) is None:
        return unpack_guarded_result(future.result()) if pool.is_foreign else future.result()
    if isinstance(error, WorkerDiedError | WorkerTimeoutError) or _has_killed_dask_workers(future):
        if handle_failure is not None:
            return handle_failure(arguments, error)
        raise ChildProcessError("every worker that ran one of the tasks died; check memory use")
    if isinstance(error, BrokenExecutor):
        raise ChildProcessError(f"the executor is broken: {error}")
    raise error


def stream_tasks[Result](
    function: Callable[..., Result],
    get_task: Callable[[], _Arguments | None],
    store_results: Callable[[list[Result]], object],
    pool: Pool | None,
    *,
    shared_arguments: _Arguments = (),
    handle_failure: _FailureHandler[Result] = None,
) -> None:
    """Call ``function(*shared_arguments, *task)`` until `get_task` and the pool have no task left.

    `get_task` may return None, and another task after further results. `store_results` runs on the
    caller's thread at every poll, even without results, and may raise to stop. `handle_failure`
    returns the result of a task that killed its workers or timed out. `shared_arguments` are
    pickled once, and sent to a Dask cluster once.
    """
    function = functools.partial(function, *shared_arguments)
    if pool is None:
        while (task := get_task()) is not None:
            store_results([_call_in_process(lambda: store_results([]), function, task)])
        return
    # Dask fails every task that a dying worker held, so each of those is retried alone.
    retry_tasks: list[_Arguments] = []
    is_retrying = False
    with closing(_TaskQueue(pool, function)) as task_queue:
        while True:
            is_retrying = is_retrying and not task_queue.is_idle
            if not is_retrying:
                task_queue.submit_tasks(get_task)
            if task_queue.is_idle:
                if not retry_tasks:
                    return
                task_queue.submit_task(retry_tasks.pop(0))
                is_retrying = True
            completed_tasks, results = task_queue.pop_completed(), []
            try:
                # Successes first, so that an exception loses none of them.
                for arguments, future in sorted(
                    completed_tasks, key=lambda task: _has_failed(task[1])
                ):
                    if not is_retrying and _has_killed_dask_workers(future):
                        retry_tasks.append(arguments)
                    else:
                        results.append(_get_result(pool, future, arguments, handle_failure))
            finally:
                store_results(results)


def _call_with_index[Result](
    function: Callable[..., Result], index: int, arguments: _Arguments
) -> tuple[int, Result]:
    return index, function(*arguments)


def map_tasks[Result](
    function: Callable[..., Result],
    tasks: Sequence[_Arguments],
    pool: Pool | None,
    options: ExecutionOptions,
) -> list[Result]:
    """Return ``function(*arguments)`` for each of `tasks`, with a timeout and progress reports."""
    results: dict[int, Result] = {}
    start_time = time.monotonic()
    with closing(ProgressMonitor(options)) as monitor:

        def store_results(indexed_results: list[tuple[int, Result]]) -> None:
            results.update(indexed_results)
            is_running = len(results) < len(tasks)
            monitor.update(len(results) / len(tasks), (time.monotonic() - start_time) * is_running)

        get_task = functools.partial(next, enumerate(tasks), None)
        stream_tasks(_call_with_index, get_task, store_results, pool, shared_arguments=(function,))
    return [results[index] for index in range(len(tasks))]


def make_batches[Item](items: Sequence[Item], max_batch_count: int) -> list[Sequence[Item]]:
    """Split `items` into contiguous batches, since a task costs more than a small item."""
    size = max(math.ceil(len(items) / max_batch_count), 1)
    return [items[start : start + size] for start in range(0, len(items), size)]
