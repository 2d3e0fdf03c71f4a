from evogauge._base.arrays import FloatArray
from evogauge._base.options import ExecutionOptions

POSITION_COUNT: int
"""The exact hypervolume of a set is a sum over the positions in ``range(POSITION_COUNT)``."""
SEARCH_ROUNDING_ERROR: float
"""The relative half-width that rounding leaves in a roulette estimate."""

def try_hypervolume(
    points: object, ref: object, max_seconds: float, options: ExecutionOptions, /
) -> tuple[float, float] | None:
    """Return the hypervolume and its logarithm.

    Return None if the arguments need validation, or `estimate_seconds` exceeds `max_seconds`.
    """

def compute_hypervolumes(
    sets: list[FloatArray], ref: FloatArray, options: ExecutionOptions, /
) -> tuple[FloatArray, FloatArray]:
    """Return the hypervolume of each set, and the logarithms."""

def estimate_seconds(sets: list[FloatArray], ref: FloatArray, /) -> FloatArray:
    """Return each set's time on one thread by the cost model, which knows only its shape."""

def sample_runtime(
    sets: list[FloatArray],
    ref: FloatArray,
    path_count: int,
    seed: int,
    options: ExecutionOptions,
    /,
) -> tuple[float, float, float]:
    """Estimate the seconds of the recursion on one thread, of one path, and of its serial part."""

def compute_bounds(
    sets: list[FloatArray],
    ref: FloatArray,
    max_ratio: float,
    time_limit: float,
    options: ExecutionOptions,
    /,
) -> list[tuple[float, float, int]]:
    """Return each set's guaranteed lower and upper bound, and their binary exponent."""

def refine_estimate(
    points: FloatArray,
    ref: FloatArray,
    rtol: float,
    quantile: float,
    max_unseen_hits: float,
    max_exact_seconds: float,
    allows_rays: bool,
    seed: int,
    options: ExecutionOptions,
    /,
) -> tuple[tuple[float, float, float], int, int, int]:
    """Return (value, low, high), their binary exponent, the sample count and the method's index."""

class BoxComputation:
    """The exact volumes of boxes, which are ascending lists of (set index, begin, end)."""

    def __init__(
        self, sets: list[FloatArray], ref: FloatArray, boxes: list[list[tuple[int, int, int]]], /
    ) -> None: ...
    def run(
        self, progress_per_second: float, time_limit: float, options: ExecutionOptions, /
    ) -> None:
        """Compute the boxes in order, but start no node after `time_limit` seconds.

        It first completes some range, unless a single position exceeds the time limit.

        The progress of a whole set is its `estimate_seconds` times `progress_per_second`.
        """

    def take_results(self) -> list[tuple[int, list[tuple[int, int]], int, int | None]]:
        """Return what was completed since the last call, during or after `run`.

        An item has a set index, ranges of positions, and the significand and binary exponent of
        their volume. The exponent is the same for a whole set, and None if its volume is infinite.
        """
