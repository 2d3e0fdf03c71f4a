"""The pending work of a long run."""

import math

from evogauge import _core
from evogauge._base.arrays import FloatArray
from evogauge.indicators.hypervolume.partition import (
    POSITION_COUNT,
    PartialSum,
    compute_cost,
    make_box,
)
from evogauge.indicators.hypervolume.runtime import Forecast


class Workload:
    """The sets of a run, and what remains of them."""

    def __init__(self, fronts: list[FloatArray], ref: FloatArray, sums: list[PartialSum]) -> None:
        self.fronts, self.ref, self.sums = fronts, ref, sums
        model_seconds = _core.volume.estimate_seconds(fronts, ref)
        self.set_costs = [math.ceil(1e9 * seconds) for seconds in model_seconds.tolist()]
        self.total_cost = sum(self.set_costs) * POSITION_COUNT
        self.pending_box = make_box(enumerate(state.boundaries for state in sums))
        self.pending_cost = compute_cost(self.pending_box, self.set_costs)
        self.pending_indices = [index for index, state in enumerate(sums) if state.boundaries]

    def get_pending_fronts(self) -> list[FloatArray]:
        return [self.fronts[index] for index in self.pending_indices]

    def scale_forecast(self, forecast: Forecast) -> Forecast:
        """Convert a forecast for the pending fronts to one for their pending ranges."""
        cost = sum(self.set_costs[index] for index in self.pending_indices) * POSITION_COUNT
        return forecast._replace(cpu_seconds=forecast.cpu_seconds * (self.pending_cost / cost))
