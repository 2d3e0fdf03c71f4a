"""Sizes the boxes of an exact hypervolume for the workers of an executor."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from evogauge.indicators.hypervolume.partition import (
    MAX_PASS_COUNT,
    Box,
    PartialResult,
    compute_cost,
    pop_prefix,
    split_box,
    subtract_results,
)

# A stop loses the running tasks, which this limits. Long tasks spare the scheduler.
_MAX_TASK_SECONDS = 8.0
_MAX_BOX_SECONDS = 5.0
# Dask spends about 10 ms on each task.
_MIN_BOX_SECONDS = 0.12
# Every box repeats one path of the recursion, which is at most this fraction of its time.
_MAX_PATH_FRACTION = 0.08
# Enough for progress in small steps.
_MIN_BOXES_PER_WORKER = 10
# For an executor of unknown size.
_DEFAULT_WORKER_COUNT = 1024
# With fewer, uneven assignment leaves workers idle. More would load the scheduler.
_TASKS_PER_WORKER = 3
_MAX_LANE_COUNT = 1024
_MAX_SPLIT_COUNT = 8


class BoxTask(NamedTuple):
    """A box, and the seconds after which its task returns what it has computed."""

    box: Box
    time_limit: float


class BoxResult(NamedTuple):
    """What a task computed of `box` in `seconds`."""

    box: Box
    results: list[PartialResult]
    seconds: float


class BoxQueue:
    """Supplies boxes whose size follows the measured speed, and requeues what a task leaves.

    Boxes shrink towards the end, so that the workers finish together.
    """

    def __init__(
        self,
        box: Box,
        set_costs: Sequence[int],
        cpu_seconds: float,
        path_seconds: float,
        worker_count: int | None = None,
    ) -> None:
        self._set_costs = set_costs
        self.set_worker_count(worker_count)
        self._max_box_seconds = max(_MAX_BOX_SECONDS, 2 * path_seconds)
        self._min_box_seconds = min(
            max(_MIN_BOX_SECONDS, path_seconds / _MAX_PATH_FRACTION), self._max_box_seconds
        )
        self._max_task_seconds = self._max_box_seconds * _MAX_TASK_SECONDS / _MAX_BOX_SECONDS
        self._min_task_seconds = 0.0
        self._total_cost = self._queued_cost = compute_cost(box, set_costs)
        self._running_count = 0
        self._completed_cost, self._completed_seconds = self._total_cost, cpu_seconds
        box_count = cpu_seconds / self._get_box_seconds()
        # The boxes come from each lane in turn, so they sample all the positions evenly. A lane is
        # consumed from its begin, which keeps the pending ranges few.
        lane_count = math.ceil(min(box_count / MAX_PASS_COUNT, _MAX_LANE_COUNT)) or 1
        self._lanes = deque(map(deque, split_box(box, set_costs, lane_count)))
        self._returned_boxes: deque[Box] = deque()
        # The forecast counts as this much measured work.
        forecast_weight = min(max(math.sqrt(lane_count), 4) / box_count, 1)
        self._completed_cost = math.ceil(forecast_weight * self._total_cost)
        self._completed_seconds = cpu_seconds * (self._completed_cost / self._total_cost)

    def set_worker_count(self, worker_count: int | None) -> None:
        """Set how many tasks can run at once, or None if that is unknown."""
        count = _DEFAULT_WORKER_COUNT if worker_count is None else max(worker_count, 1)
        self._max_running_count = _TASKS_PER_WORKER * count
        self._min_box_count = _MIN_BOXES_PER_WORKER * count

    def _estimate_seconds(self, cost: int) -> float:
        return self._completed_seconds * (cost / self._completed_cost)

    def _get_box_seconds(self) -> float:
        seconds = min(
            self._estimate_seconds(self._total_cost) / self._min_box_count,
            self._estimate_seconds(self._queued_cost) / self._max_running_count,
        )
        return min(max(seconds, self._min_box_seconds), self._max_box_seconds)

    def _pop_lane_box(self, seconds: float) -> Box:
        cost = math.ceil(self._completed_cost * (seconds / self._completed_seconds))
        box = pop_prefix(self._lanes[0], self._set_costs, cost)
        if self._lanes[0]:
            self._lanes.rotate(-1)
        else:
            self._lanes.popleft()
        return box

    def pop_task(self) -> BoxTask | None:
        """Return the next task, or None until another has completed."""
        if self._running_count >= self._max_running_count or self._queued_cost == 0:
            return None
        seconds = self._get_box_seconds()
        box = (
            self._returned_boxes.popleft() if self._returned_boxes else self._pop_lane_box(seconds)
        )
        self._queued_cost -= compute_cost(box, self._set_costs)
        self._running_count += 1
        return BoxTask(box, max(min(2 * seconds, self._max_task_seconds), self._min_task_seconds))

    def complete_task(self, result: BoxResult) -> int:
        """Split and requeue what a task has left of its box. Return the cost that it completed."""
        remainder = subtract_results(result.box, result.results)
        remaining_cost = compute_cost(remainder, self._set_costs)
        completed_cost = compute_cost(result.box, self._set_costs) - remaining_cost
        self._running_count -= 1
        self._queued_cost += remaining_cost
        self._completed_cost += completed_cost
        self._completed_seconds += result.seconds
        if completed_cost == 0:
            # A single position has exceeded the time limit.
            self._min_task_seconds = max(self._min_task_seconds, 2 * result.seconds)
            self._returned_boxes.append(remainder)
        elif remainder:
            # Work is clustered, so the rest is probably between this speed and the average.
            extrapolated_seconds = result.seconds * (remaining_cost / completed_cost)
            seconds = math.sqrt(extrapolated_seconds * self._estimate_seconds(remaining_cost))
            count = math.ceil(min(seconds / self._get_box_seconds(), _MAX_SPLIT_COUNT))
            self._returned_boxes += split_box(remainder, self._set_costs, count or 1)
        return completed_cost
