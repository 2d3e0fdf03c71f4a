"""The ``threads``, ``timeout`` and ``progress`` options that long calls share."""

import functools
import math
import os
import sys
import time
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

lazy from tqdm import tqdm

from evogauge._base.cgroups import get_cpu_quota

type Progress = bool | Callable[[float], object] | None
"""None shows a bar after 2 s on a terminal or in a notebook. A callable gets the fraction done."""


class ExecutionOptions(NamedTuple):
    """The validated options of one call. The core reads `threads` and `timeout` by index."""

    threads: int
    """0 selects the default."""
    timeout: float | None
    progress: Progress
    label: str
    deadline: float
    """In `time.monotonic` seconds."""


_BAR_DELAY_SECONDS = 2.0
_TIME_UNITS = (("years", 365.25 * 86400), ("days", 86400), ("hours", 3600), ("minutes", 60))


def make_execution_options(
    label: str, threads: int | None = None, timeout: float | None = None, progress: Progress = None
) -> ExecutionOptions:
    """Validate the options of the call named `label`.

    The timeout starts now, so all the steps that get these options share one deadline.
    """
    if timeout is None and progress is None and (threads is None or type(threads) is int):
        return _make_untimed_options(label, threads)
    return _validate_options(label, threads, timeout, progress)


@functools.lru_cache(maxsize=256)
def _make_untimed_options(label: str, threads: int | None) -> ExecutionOptions:
    return _validate_options(label, threads, None, None)


def _validate_options(
    label: str, threads: int | None, timeout: float | None, progress: Progress
) -> ExecutionOptions:
    if threads is None:
        threads = 0
    elif not (type(threads) is int or isinstance(threads, Integral)) or threads < 1:
        raise ValueError(f"threads must be a positive integer or None, not {threads!r}")
    elif threads > sys.maxsize:
        threads = sys.maxsize
    if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
        raise ValueError(f"timeout must be a positive number of seconds or None, not {timeout!r}")
    if progress is not None and not (isinstance(progress, bool) or callable(progress)):
        raise ValueError(f"progress must be True, False, None or a callable, not {progress!r}")
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    return ExecutionOptions(threads, timeout, progress, label, deadline)


def resolve_thread_count(threads: int | None) -> int:
    """Return `threads` after validation, or the default if it is None."""
    return int(make_execution_options("", threads).threads) or get_default_thread_count()


def get_default_thread_count() -> int:
    """Return ``EVOGAUGE_NUM_THREADS``, or else the number of CPUs that this process may use."""
    if setting := os.environ.get("EVOGAUGE_NUM_THREADS"):
        if not setting.isdecimal() or int(setting) == 0:
            raise ValueError(f"EVOGAUGE_NUM_THREADS must be a positive integer, not {setting!r}")
        return min(int(setting), sys.maxsize)
    return count_available_cpus()


def count_available_cpus() -> int:
    """Return the number of CPUs that this process may use."""
    # This respects the affinity mask, PYTHON_CPU_COUNT and -X cpu_count.
    cpu_count = os.process_cpu_count() or 1
    return min(cpu_count, get_cpu_quota() or cpu_count)


def is_interactive() -> bool:
    """Return whether standard error is a terminal or a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def format_duration(seconds: float) -> str:
    """Return `seconds` in the largest unit that gives at least 2, as in "3.5 hours"."""
    unit, length = next(
        ((unit, length) for unit, length in _TIME_UNITS if seconds >= 2 * length), ("s", 1)
    )
    count = seconds / length
    return f"{count:.0f} {unit}" if 10 <= count < 1e4 else f"{count:.2g} {unit}"


class ProgressMonitor:
    """Enforces the timeout of a call and shows its progress. The core creates one after 20 ms."""

    def __init__(self, options: ExecutionOptions) -> None:
        self._options = options
        self._bar: Any = None

    def update(
        self, fraction_done: float, elapsed_seconds: float, remaining_seconds: float | None = None
    ) -> None:
        """Raise `TimeoutError` after the deadline, and otherwise call `show_progress`.

        An `elapsed_seconds` of 0 means that no work is running, so none can time out.
        """
        options = self._options
        if elapsed_seconds > 0 and time.monotonic() > options.deadline:
            raise TimeoutError(
                f"{options.label} passed its timeout of {options.timeout:g} s "
                f"with about {fraction_done:.1%} of the work done"
            )
        self.show_progress(fraction_done, elapsed_seconds, remaining_seconds)

    def show_progress(
        self, fraction_done: float, elapsed_seconds: float, remaining_seconds: float | None = None
    ) -> None:
        """Call the callback or draw the bar, which by default extrapolates the remaining time."""
        progress = self._options.progress
        if callable(progress):
            progress(fraction_done)
        elif progress or (
            progress is None and elapsed_seconds > _BAR_DELAY_SECONDS and is_interactive()
        ):
            self._draw_bar(fraction_done, remaining_seconds)

    def _draw_bar(self, fraction_done: float, remaining_seconds: float | None) -> None:
        remaining_text = (
            "{remaining}" if remaining_seconds is None else format_duration(remaining_seconds)
        )
        bar_format = f"{{l_bar}}{{bar}}| {remaining_text} left"
        if self._bar is None:
            self._bar = tqdm(
                desc=self._options.label,
                total=1.0,
                initial=fraction_done,
                bar_format=bar_format,
                leave=False,
                miniters=0,
                smoothing=0,
            )
        self._bar.bar_format = bar_format
        self._bar.update(fraction_done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
