"""Divides the work of exact hypervolumes into boxes, and adds up their results.

The core defines the hypervolume of a set as a sum of integers over `POSITION_COUNT` positions,
with about equal work at each. A box is a list of ranges of positions, so it can be split anywhere,
and the total is the same to the bit for any partition.
"""

import itertools
import math
from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from evogauge import _core
from evogauge._base.version import __version__

type Segment = tuple[int, int, int]
"""A set index, and the begin and end of a range of its positions."""
type Box = list[Segment]
"""Ascending segments."""
type PartialResult = tuple[int, list[tuple[int, int]], int, int | None]
"""An item of `_core.volume.BoxComputation.take_results`."""

POSITION_COUNT = _core.volume.POSITION_COUNT
# A digest of the volumes of fixed boxes of fixed fronts. test_partition.py recomputes it, so it
# changes whenever the core assigns volumes to other positions.
PARTITION_DIGEST = "902ec2027e4c"
# Partial sums can be added only if this is equal.
PARTITION_VERSION = f"{__version__}+{PARTITION_DIGEST}"
# The work is denser in some ranges than in others. Each pass samples all of them evenly, so that
# the fraction of the positions done follows the fraction of the time.
MAX_PASS_COUNT = 16

# A box repeats one path of the recursion, which is at most this fraction of the time.
_LOCAL_OVERHEAD = 0.03
_MAX_LOCAL_BOX_COUNT = 2048


@dataclass
class PartialSum:
    """The state of one set's hypervolume."""

    boundaries: list[int] = field(default_factory=lambda: [0, POSITION_COUNT])
    """The begin and end of each pending range, ascending."""
    significand: int = 0
    exponent: int | None = 0
    """None if the volume is infinite."""

    def add_result(self, result: PartialResult) -> None:
        _, ranges, significand, exponent = result
        boundaries = self.boundaries.copy()
        _remove_ranges(boundaries, ranges)
        # One update, so that Ctrl-C cannot separate a volume from its ranges.
        vars(self).update(
            boundaries=boundaries, significand=self.significand + significand, exponent=exponent
        )


def _remove_ranges(boundaries: list[int], ranges: Iterable[tuple[int, int]]) -> None:
    for begin, end in ranges:
        first, last_index = bisect_left(boundaries, begin), bisect_right(boundaries, end)
        # An odd index lies within a pending range, which gets a new boundary.
        boundaries[first:last_index] = [begin] * (first % 2) + [end] * (last_index % 2)


def make_box(boundaries_by_set: Iterable[tuple[int, list[int]]]) -> Box:
    """Return the box of the given ranges of each set."""
    return [
        (index, begin, end)
        for index, boundaries in boundaries_by_set
        for begin, end in itertools.batched(boundaries, 2, strict=True)
    ]


def subtract_results(box: Box, results: Iterable[PartialResult]) -> Box:
    """Return the part of `box` that `results` do not cover."""
    boundaries: defaultdict[int, list[int]] = defaultdict(list)
    for index, begin, end in box:
        boundaries[index] += begin, end
    for index, ranges, _, _ in results:
        _remove_ranges(boundaries[index], ranges)
    return make_box(boundaries.items())


def compute_cost(box: Box, set_costs: Sequence[int]) -> int:
    """Return the number of positions in `box`, weighted by the costs of their sets."""
    return sum(set_costs[index] * (end - begin) for index, begin, end in box)


def pop_prefix(segments: deque[Segment], set_costs: Sequence[int], cost: int) -> Box:
    """Remove and return the shortest prefix of `segments` with at least `cost`, or all of them."""
    prefix: Box = []
    while segments and cost > 0:
        index, begin, end = segments.popleft()
        length = min(end - begin, -(-cost // set_costs[index]))
        prefix.append((index, begin, begin + length))
        cost -= length * set_costs[index]
        if begin + length < end:
            segments.appendleft((index, begin + length, end))
    return prefix


def split_box(box: Box, set_costs: Sequence[int], count: int) -> Iterator[Box]:
    """Yield at most `count` consecutive parts of `box`, of equal cost."""
    segments, part_cost = deque(box), -(-compute_cost(box, set_costs) // count)
    while segments:
        yield pop_prefix(segments, set_costs, part_cost)


def make_passes(
    box: Box, set_costs: Sequence[int], cpu_seconds: float, path_seconds: float
) -> list[Box]:
    """Split `box`, which takes `cpu_seconds`, into passes for one process."""
    count = int(min(_LOCAL_OVERHEAD * cpu_seconds / path_seconds, _MAX_LOCAL_BOX_COUNT)) or 1
    parts = list(split_box(box, set_costs, count))
    pass_count = min(max(math.isqrt(2 * len(parts)), 1), MAX_PASS_COUNT)
    return [list(itertools.chain(*parts[start::pass_count])) for start in range(pass_count)]
