"""Checkpoints. Earlier builds wrote checkpoint_format_*.sqlite: never regenerate them."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import evogauge as eg
from evogauge import _core
from evogauge.indicators.hypervolume import checkpoint, long_run
from evogauge.problems import generate_front


def make_stored_front(point_count, objective_count):
    """Return the same bits on every platform."""
    factors = np.arange(1009, 1009 + 2 * objective_count, 2) ** 3
    return (1 + np.arange(1, point_count + 1)[:, None] ** 2 * factors % 100_003) / 2**17


def query_file(path, query):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


def count_pending_positions(path, points):
    (state,) = checkpoint.read_checkpoint(path, [points], np.full(points.shape[1], 1.1))
    return sum(state.boundaries[1::2]) - sum(state.boundaries[::2])


def generate_slow_front(point_count, objective_count, threads):
    """Enlarge a front until its volume takes many progress intervals, on any machine."""
    while True:
        points = generate_front("sphere", point_count, objective_count, seed=1)
        start_time = time.monotonic()
        volume = eg.hypervolume(points, 1.1, threads=threads)
        if time.monotonic() - start_time > 0.25:
            return points, volume
        point_count += point_count // 8


def interrupt_after_progress():
    fractions = []

    def check_progress(fraction):
        fractions.append(fraction)
        if fraction > fractions[0] + 0.1:
            raise KeyboardInterrupt

    return check_progress


@pytest.fixture
def path(tmp_path):
    return tmp_path / "checkpoint.sqlite"


@pytest.fixture
def version_1_path(path):
    return shutil.copy(Path(__file__).with_name("checkpoint_format_1.sqlite"), path)


@pytest.fixture
def version_2_path(path):
    return shutil.copy(Path(__file__).with_name("checkpoint_format_2.sqlite"), path)


@pytest.fixture
def forbid_computation(monkeypatch):
    return lambda: monkeypatch.delattr(_core.volume, "BoxComputation")


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("shape", [(250, 10), (45, 20)])
def test_checkpoint_resumes_to_the_same_bits(path, shape, threads):
    points, expected = generate_slow_front(*shape, threads)
    pending_counts = [_core.volume.POSITION_COUNT]
    while True:
        try:
            value = eg.hypervolume(
                points, 1.1, checkpoint=path, threads=threads, progress=interrupt_after_progress()
            )
            break
        except KeyboardInterrupt:
            pending_counts.append(count_pending_positions(path, points))
            assert pending_counts[-1] < pending_counts[-2]
    assert len(pending_counts) > 1
    assert value == expected
    assert query_file(path, "PRAGMA user_version") == [(2,)]


def test_checkpoint_is_written_while_a_long_box_runs(path, monkeypatch):
    monkeypatch.setattr(long_run, "_SAVE_INTERVAL_SECONDS", 0)
    points, copy_path = generate_front("sphere", 300, 20, seed=1), path.with_name("copy.sqlite")
    pending_counts = set()

    def inspect_file(_):
        # A copy holds what a killed process would leave.
        shutil.copy(path, copy_path)
        pending_counts.add(count_pending_positions(copy_path, points))
        if len(pending_counts) == 3:
            raise LookupError

    with pytest.raises(LookupError):
        eg.hypervolume(points, 1.1, checkpoint=path, progress=inspect_file)


def test_checkpoint_keeps_inputs_apart(path, forbid_computation):
    points = generate_front("sphere", 20, 6, seed=1)
    calls = [(points, 1.1), (points, 1.2), (points / 2, 1.1), (points.reshape(-1, 3), 1.1)]
    expected = [eg.hypervolume(*call) for call in calls]
    assert [eg.hypervolume(*call, checkpoint=path) for call in calls] == expected
    forbid_computation()
    assert [eg.hypervolume(*call, checkpoint=path) for call in calls] == expected
    assert eg.hypervolumes([points / 2, points], 1.1, checkpoint=path).tolist() == expected[2::-2]


def test_checkpoint_of_another_partition_returns_only_finished_sums(path, monkeypatch):
    finished_front, unfinished_front = (
        generate_front("sphere", size, 12, seed=1) for size in (20, 900)
    )
    eg.hypervolume(finished_front, 1.1, checkpoint=path)
    with pytest.raises(TimeoutError):
        eg.hypervolume(unfinished_front, 1.1, checkpoint=path, timeout=0.1)
    assert count_pending_positions(path, unfinished_front) < _core.volume.POSITION_COUNT
    monkeypatch.setattr(checkpoint, "PARTITION_VERSION", "99.0")
    assert count_pending_positions(path, finished_front) == 0
    assert count_pending_positions(path, unfinished_front) == _core.volume.POSITION_COUNT


def test_checkpoint_stores_volumes_at_the_limits(path):
    for _ in range(2):
        assert eg.hypervolume([], [1, 1], checkpoint=path) == 0
        assert eg.hypervolume([[-np.inf, 0]], 1, checkpoint=path) == np.inf
        with pytest.warns(RuntimeWarning, match="no point is better"):
            assert eg.hypervolume([[2, 0]], 1, checkpoint=path) == 0
        with pytest.warns(RuntimeWarning, match=r"about 1e\+400"):
            assert eg.hypervolume([[0] * 4], 1e100, checkpoint=path) == np.inf
        expected = eg.log_hypervolume([[0] * 4], 1e100)
        assert eg.log_hypervolume([[0] * 4], 1e100, checkpoint=path) == expected


def test_checkpoint_version_1_returns_finished_values(version_1_path, forbid_computation):
    original = version_1_path.read_bytes()
    forbid_computation()
    value = eg.hypervolume(make_stored_front(60, 8), 1, checkpoint=version_1_path)
    assert value == pytest.approx(eg.hypervolume(make_stored_front(60, 8), 1), rel=1e-14)
    assert eg.hypervolume([[-np.inf, 0]], 1, checkpoint=version_1_path) == np.inf
    assert eg.hypervolume([[1, 3], [3, 1]], 4, checkpoint=version_1_path) == 5
    assert version_1_path.read_bytes() == original


def test_checkpoint_version_1_keeps_unfinished_boxes_unused(version_1_path, forbid_computation):
    boxes = query_file(version_1_path, "SELECT * FROM boxes")
    points = make_stored_front(50, 9)
    expected = eg.hypervolume(points, 1)
    assert eg.hypervolume(points, 1, checkpoint=version_1_path) == expected
    assert query_file(version_1_path, "SELECT * FROM boxes") == boxes
    assert query_file(version_1_path, "PRAGMA user_version") == [(1,)]
    forbid_computation()
    assert eg.hypervolume(points, 1, checkpoint=version_1_path) == expected


def test_checkpoint_version_2_returns_finished_values(version_2_path, forbid_computation):
    original = version_2_path.read_bytes()
    forbid_computation()
    assert eg.hypervolume(make_stored_front(60, 8), 1, checkpoint=version_2_path) == (
        0.3292157812423827
    )
    assert eg.hypervolume([[-np.inf, 0]], 1, checkpoint=version_2_path) == np.inf
    assert eg.hypervolume([[1, 3], [3, 1]], 4, checkpoint=version_2_path) == 5
    assert version_2_path.read_bytes() == original


def test_checkpoint_version_2_keeps_the_sum_of_an_earlier_partition_unused(version_2_path):
    query = "SELECT * FROM partial_sums"
    stored_rows, points = query_file(version_2_path, query), make_stored_front(110, 16)
    with pytest.warns(
        RuntimeWarning, match=r"unfinished work of evogauge 0\.2\.0, .* starting again"
    ):
        assert eg.hypervolume(points, 1, checkpoint=version_2_path) == eg.hypervolume(points, 1)
    *earlier_rows, new_row = query_file(version_2_path, query)
    assert earlier_rows == stored_rows
    assert [row[2] != "[]" for row in stored_rows if row[0] == new_row[0]] == [True]


def test_checkpoint_rejects_other_files_without_changing_them(tmp_path):
    (tmp_path / "front.txt").write_text("1 2\n" * 99)
    query_file(tmp_path / "other.db", "CREATE TABLE notes (text)")
    for path in list(tmp_path.iterdir()):
        original = path.read_bytes()
        with pytest.raises(ValueError, match="is not a checkpoint"):
            eg.hypervolume([[1, 1]], 2, checkpoint=path)
        assert path.read_bytes() == original
    with pytest.raises(ValueError, match="checkpoint must be the path"):
        eg.hypervolume([[1, 1]], 2, checkpoint=True)
