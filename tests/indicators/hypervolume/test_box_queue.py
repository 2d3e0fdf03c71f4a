"""The sizes of the boxes that an executor gets."""

import pytest

from evogauge.indicators.hypervolume.box_queue import BoxQueue, BoxResult
from evogauge.indicators.hypervolume.partition import POSITION_COUNT, compute_cost

FULL_BOX = [(0, 0, POSITION_COUNT)]


def get_box_seconds(box, cpu_seconds):
    return compute_cost(box, [1]) / POSITION_COUNT * cpu_seconds


def run_serially(queue, cpu_seconds):
    """Complete every box, and return their times."""
    times = []
    while task := queue.pop_task():
        times.append(get_box_seconds(task.box, cpu_seconds))
        results = [(0, [(begin, end) for _, begin, end in task.box], 0, 0)]
        queue.complete_task(BoxResult(task.box, results, times[-1]))
    assert sum(times) == pytest.approx(cpu_seconds)
    return times


@pytest.mark.parametrize("cpu_seconds", [1e-6, 1e3, 3.6e6, 1e15])
def test_box_queue_has_short_tasks_for_any_total_time(cpu_seconds):
    task = BoxQueue(FULL_BOX, [1], cpu_seconds, path_seconds=1e-3).pop_task()
    assert task.time_limit <= 8
    assert get_box_seconds(task.box, cpu_seconds) < 5.1


def test_box_queue_splits_the_remainder_of_a_slow_box():
    queue = BoxQueue(FULL_BOX, [1], cpu_seconds=0.1, path_seconds=1e-3)
    task = queue.pop_task()
    assert (task.box, queue.pop_task()) == (FULL_BOX, None)
    queue.complete_task(BoxResult(FULL_BOX, [(0, [(0, 1000)], 0, 0)], task.time_limit))
    boxes = [task.box for task in iter(queue.pop_task, None)]
    assert len(boxes) == 8
    assert sum(compute_cost(box, [1]) for box in boxes) == POSITION_COUNT - 1000


def test_box_queue_extends_the_time_limit_after_a_task_without_results():
    queue = BoxQueue(FULL_BOX, [1], cpu_seconds=0.1, path_seconds=1e-3)
    queue.pop_task()
    assert queue.complete_task(BoxResult(FULL_BOX, [], 9)) == 0
    assert queue.pop_task() == (FULL_BOX, 18)


@pytest.mark.parametrize("forecast_ratio", [0.2, 5])
def test_box_queue_corrects_a_wrong_forecast(forecast_ratio):
    queue = BoxQueue(FULL_BOX, [1], 2000 * forecast_ratio, path_seconds=1e-3, worker_count=2)
    times = run_serially(queue, 2000)
    assert times[len(times) // 2] == pytest.approx(5, rel=0.25)


def test_box_queue_shrinks_the_last_boxes():
    times = run_serially(BoxQueue(FULL_BOX, [1], 40, path_seconds=1e-3, worker_count=2), 40)
    assert times[0] == pytest.approx(2)
    assert max(times[-4:]) < 0.2


def test_box_queue_supplies_three_tasks_for_each_current_worker():
    queue = BoxQueue(FULL_BOX, [1], 1e6, path_seconds=1e-3, worker_count=0)
    assert len(list(iter(queue.pop_task, None))) == 3
    queue.set_worker_count(50)
    assert len(list(iter(queue.pop_task, None))) == 147
