"""The 12 functions of CEC 2022. A component is (function, sigma, lambda)."""

from collections.abc import Sequence

from evogauge.problems.cec.definitions import Component, Definition, Hybrid
from evogauge.problems.cec.problem import CecProblem

_BUDGETS = {10: 200_000, 20: 1_000_000}

_HYBRIDS: dict[int, Hybrid] = {
    6: {"bent_cigar": 4, "hgbat": 4, "rastrigin": 2},
    7: {"hgbat": 1, "katsuura": 2, "ackley": 2, "rastrigin": 2, "schwefel": 1, "schaffer7": 2},
    8: {"katsuura": 3, "happycat": 2, "griewank_rosenbrock": 2, "schwefel": 1, "ackley": 2},
}

_DEFINITIONS: dict[int, Definition] = {
    1: "zakharov",
    2: "rosenbrock",
    3: (Component("schaffer7", is_rotated=False),),
    4: "rastrigin",
    5: "levy",
    **_HYBRIDS,
    9: (
        Component("rosenbrock", 10, bias=0),
        Component("elliptic", 20, 1e-6, bias=200),
        Component("bent_cigar", 30, 1e-26, bias=300),
        Component("discus", 40, 1e-6, bias=100),
        Component("elliptic", 50, 1e-6, bias=400, is_rotated=False),
    ),
    10: (
        Component("schwefel", 20, bias=0, is_rotated=False),
        Component("rastrigin", 10, bias=200),
        Component("hgbat", 10, bias=100),
    ),
    11: (
        Component("schaffer6", 20, 5e-4, bias=0),
        Component("schwefel", 20, bias=200),
        Component("griewank", 30, 10, bias=300),
        Component("rosenbrock", 30, bias=400),
        Component("rastrigin", 20, 10, bias=200),
    ),
    12: (
        Component("hgbat", 10, 10, bias=0),
        Component("rastrigin", 20, 10, bias=300),
        Component("schwefel", 30, 2.5, bias=500),
        Component("bent_cigar", 40, 1e-26, bias=100),
        Component("elliptic", 50, 1e-6, bias=400),
        Component("schaffer6", 60, 5e-4, bias=200),
    ),
}


class Cec2022Problem(CecProblem):
    """A function of CEC 2022."""

    suite_name = "cec2022"
    suite_title = "CEC 2022"
    definitions = _DEFINITIONS
    dimensions = tuple(_BUDGETS)
    run_count = 30
    biases = (300, 400, 600, 800, 900, 1800, 2000, 2200, 2300, 2400, 2600, 2700)

    @property
    def budget(self) -> int:
        return _BUDGETS[self._dim]

    def _compute_checkpoints(self, budget: int) -> Sequence[int]:
        # A division, because it is exact where the power is an integer.
        return [int(budget / self._dim ** (k / 5)) for k in range(16)]
