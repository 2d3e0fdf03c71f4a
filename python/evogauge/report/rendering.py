"""Renders charts in the caller's process and, as soon as they have started, in worker processes.

Matplotlib holds the GIL and has global settings, so threads cannot share the work. A worker needs
most of a second to import it. The caller therefore starts at once, and never waits for a worker
that has no chart yet.
"""

import pickle
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress

from evogauge._parallel.process_pool import ProcessPool
from evogauge._parallel.serialization import serialize_task
from evogauge.render import Chart
from evogauge.report.garbage_collection import suspend_garbage_collection
lazy from evogauge.report.figures import RenderedChart, render_chart, use_report_style

# The caller renders about this many charts while a worker starts.
_CHARTS_PER_WORKER = 4


def _import_modules() -> None:
    """Import Matplotlib and its backends, by rendering an empty chart."""
    with suspend_garbage_collection(), use_report_style():
        render_chart(Chart("", "", lambda figure: figure.add_subplot(xticks=[], yticks=[])))


def _render_payload(payload: bytes) -> RenderedChart:
    with use_report_style():
        return render_chart(pickle.loads(payload))


class ChartRenderer(AbstractContextManager["ChartRenderer"]):
    """Uses up to `process_count` processes, the caller's included. Exiting ends the others."""

    def __init__(self, process_count: int) -> None:
        self._max_worker_count = process_count - 1
        # Neither starts a thread or process before its first task.
        self._pool = ProcessPool(max(self._max_worker_count, 1))
        self._dispatch_threads = ThreadPoolExecutor(max(self._max_worker_count, 1))
        self._startups: list[Future[None]] = []

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown()
        self._dispatch_threads.shutdown()

    def start_workers(self, count: int) -> None:
        """Raise the number of workers to `count`, without waiting for them."""
        for _ in range(len(self._startups), min(count, self._max_worker_count)):
            self._startups.append(self._pool.submit(_import_modules))

    def render_charts(self, charts: Sequence[Chart]) -> list[RenderedChart]:
        """Render `charts`. The caller must be within `use_report_style`."""
        self.start_workers(len(charts) // _CHARTS_PER_WORKER)
        payloads = list(map(serialize_task, charts)) if self._startups else []
        futures: list[Future[RenderedChart]] = [Future() for _ in charts]
        # Charts are taken from the end, where a report has its slowest ones.
        pending_indices = list(range(len(charts)))

        def take_index() -> int | None:
            with suppress(IndexError):
                return pending_indices.pop()
            return None

        def dispatch_tasks(startup: Future[None]) -> None:
            startup.result()
            for index in iter(take_index, None):
                try:
                    task = self._pool.submit(_render_payload, payloads[index])
                    futures[index].set_result(task.result())
                except BaseException as error:
                    futures[index].set_exception(error)

        try:
            for startup in self._startups:
                self._dispatch_threads.submit(dispatch_tasks, startup)
            for index in iter(take_index, None):
                futures[index].set_result(render_chart(charts[index]))
        finally:
            pending_indices.clear()
        # Where a worker failed, the caller either succeeds or raises the underlying error.
        return [
            render_chart(chart) if future.exception() else future.result()
            for chart, future in zip(charts, futures, strict=True)
        ]
