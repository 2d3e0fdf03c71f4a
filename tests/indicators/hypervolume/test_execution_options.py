"""The threads, timeout and progress options, and Ctrl-C."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time

import pytest

import evogauge as eg
from evogauge._base import options
from evogauge._base.cgroups import get_cpu_quota
from evogauge.problems import generate_front

INTRACTABLE_FRONT = generate_front("sphere", 400, 20, seed=1)


@pytest.mark.parametrize("threads", [1, 3])
def test_timeout_message_reports_the_progress(threads):
    with pytest.raises(TimeoutError, match=r"0.05 s with about [\d.]+% .* estimate_hypervolume"):
        eg.hypervolume(INTRACTABLE_FRONT, 1.1, threads=threads, timeout=0.05)
    with pytest.raises(TimeoutError, match="hypervolumes passed"):
        eg.hypervolumes([INTRACTABLE_FRONT, INTRACTABLE_FRONT], 1.1, threads=threads, timeout=0.05)


@pytest.mark.parametrize("threads", [1, 3])
def test_keyboard_interrupt_stops_the_call(threads):
    previous_handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            eg.hypervolume(INTRACTABLE_FRONT, 1.1, threads=threads, timeout=30)
    finally:
        signal.signal(signal.SIGALRM, previous_handler)


@pytest.mark.parametrize("has_failed", [False, True])
def test_keyboard_interrupt_at_the_end_of_a_native_call_is_raised(has_failed, monkeypatch):
    """A signal that arrives after the last poll raises its exception when the monitor closes."""

    def raise_interrupt(_):
        raise KeyboardInterrupt

    def evaluate_slowly(x):
        time.sleep(0.03)
        evaluations.append(x)
        if has_failed and len(evaluations) == 4:
            raise LookupError
        return 0.5

    evaluations = []
    monkeypatch.setattr(options.ProgressMonitor, "close", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        eg.ga.minimize(evaluate_slowly, bounds=[(0, 1)] * 2, budget=4)


@pytest.mark.parametrize(("size", "objectives"), [(2000, 10), (100_000, 6)])
def test_progress_increases_and_its_exception_propagates(size, objectives):
    fractions = []

    def record_progress(fraction):
        fractions.append(fraction)
        if len(set(fractions)) == 3:
            raise LookupError

    with pytest.raises(LookupError):
        eg.hypervolume(
            generate_front("sphere", size, objectives, seed=1),
            1.1,
            threads=2,
            progress=record_progress,
        )
    assert fractions == sorted(fractions)
    assert 0 < fractions[-1] < 1


def test_progress_bar_is_drawn_only_on_request_or_on_a_terminal(capsys):
    for progress in (None, True):
        with pytest.raises(TimeoutError):
            eg.hypervolume(INTRACTABLE_FRONT, 1.1, timeout=0.3, progress=progress)
        output = capsys.readouterr().err
        assert ("hypervolume:" in output) == (" left" in output) == bool(progress)


def test_thread_count_variable_is_validated(monkeypatch):
    monkeypatch.setenv("EVOGAUGE_NUM_THREADS", "many")
    with pytest.raises(ValueError, match="EVOGAUGE_NUM_THREADS"):
        eg.hypervolume(INTRACTABLE_FRONT, 1.1, timeout=5)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_work_in_a_forked_child():
    points = generate_front("sphere", 90, 9, seed=1)
    expected = eg.hypervolume(points, 1.1, threads=2)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(eg.hypervolume(points, 1.1, threads=2) != expected)
    )
    child.start()
    child.join(30)
    assert child.exitcode == 0


def test_default_thread_count_respects_python_cpu_count():
    code = "from evogauge._base import options; print(options.get_default_thread_count())"
    environment = os.environ | {"PYTHON_CPU_COUNT": "1", "EVOGAUGE_NUM_THREADS": ""}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"1"


def test_default_thread_count_respects_a_quota_unless_overridden(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    monkeypatch.setattr(options, "get_cpu_quota", lambda: 3)
    monkeypatch.delenv("EVOGAUGE_NUM_THREADS", raising=False)
    assert options.resolve_thread_count(None) == 3
    monkeypatch.setenv("EVOGAUGE_NUM_THREADS", "5")
    assert options.resolve_thread_count(None) == 5


@pytest.mark.parametrize(
    ("cgroup", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "400000 100000"}, 1),
        ("0::/a", {"other/cpu.max": "100000 100000"}, None),
        ("3:cpu,cpuacct:/id", {"cpu/cpu.cfs_quota_us": "300", "cpu/cpu.cfs_period_us": "100"}, 3),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, None),
        (None, {}, None),
    ],
)
def test_get_cpu_quota_reads_both_cgroup_versions(tmp_path, cgroup, files, expected):
    contents = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (contents | ({"proc/self/cgroup": cgroup} if cgroup else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert get_cpu_quota(str(tmp_path)) == expected


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [(0.0123, "0.012 s"), (119, "119 s"), (150, "2.5 minutes"), (1e20, "3.2e+12 years")],
)
def test_format_duration(seconds, expected):
    assert options.format_duration(seconds) == expected
