"""The 30 functions of CEC 2014. A component is (function, sigma, lambda)."""

from evogauge.problems.cec.definitions import Component, Definition, Hybrid
from evogauge.problems.cec.problem import CecProblem

_HYBRIDS: dict[int, Hybrid] = {
    17: {"schwefel": 3, "rastrigin": 3, "elliptic": 4},
    18: {"bent_cigar": 3, "hgbat": 3, "rastrigin": 4},
    19: {"griewank": 2, "weierstrass": 2, "rosenbrock": 3, "schaffer6": 3},
    20: {"hgbat": 2, "discus": 2, "griewank_rosenbrock": 3, "rastrigin": 3},
    21: {"schaffer6": 1, "hgbat": 2, "rosenbrock": 2, "schwefel": 2, "elliptic": 3},
    22: {"katsuura": 1, "happycat": 2, "griewank_rosenbrock": 2, "schwefel": 2, "ackley": 3},
}

_DEFINITIONS: dict[int, Definition] = {
    1: "elliptic",
    2: "bent_cigar",
    3: "discus",
    4: "rosenbrock",
    5: "ackley",
    6: "weierstrass",
    7: "griewank",
    8: (Component("rastrigin", is_rotated=False),),
    9: "rastrigin",
    10: (Component("schwefel", is_rotated=False),),
    11: "schwefel",
    12: "katsuura",
    13: "happycat",
    14: "hgbat",
    15: "griewank_rosenbrock",
    16: "schaffer6",
    **_HYBRIDS,
    23: (
        Component("rosenbrock", 10),
        Component("elliptic", 20, 1e-6),
        Component("bent_cigar", 30, 1e-26),
        Component("discus", 40, 1e-6),
        Component("elliptic", 50, 1e-6, is_rotated=False),
    ),
    24: (
        Component("schwefel", 20, is_rotated=False),
        Component("rastrigin", 20),
        Component("hgbat", 20),
    ),
    25: (
        Component("schwefel", 10, 0.25),
        Component("rastrigin", 30),
        Component("elliptic", 50, 1e-7),
    ),
    26: (
        Component("schwefel", 10, 0.25),
        Component("happycat", 10),
        Component("elliptic", 10, 1e-7),
        Component("weierstrass", 10, 2.5),
        Component("griewank", 10, 10),
    ),
    27: (
        Component("hgbat", 10, 10),
        Component("rastrigin", 10, 10),
        Component("schwefel", 10, 2.5),
        Component("weierstrass", 20, 25),
        Component("elliptic", 20, 1e-6),
    ),
    28: (
        Component("griewank_rosenbrock", 10, 2.5),
        Component("happycat", 20, 10),
        Component("schwefel", 30, 2.5),
        Component("schaffer6", 40, 5e-4),
        Component("elliptic", 50, 1e-6),
    ),
    29: (Component(_HYBRIDS[17], 10), Component(_HYBRIDS[18], 30), Component(_HYBRIDS[19], 50)),
    30: (Component(_HYBRIDS[20], 10), Component(_HYBRIDS[21], 30), Component(_HYBRIDS[22], 50)),
}


class Cec2014Problem(CecProblem):
    """A function of CEC 2014."""

    suite_name = "cec2014"
    suite_title = "CEC 2014"
    definitions = _DEFINITIONS
    dimensions = (10, 20, 30, 50, 100)
