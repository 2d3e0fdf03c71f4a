"""The 30 functions of CEC 2017. A component is (function, sigma, lambda)."""

from evogauge.problems.cec.definitions import Component, Definition, Hybrid
from evogauge.problems.cec.problem import CecProblem

_HYBRIDS: dict[int, Hybrid] = {
    11: {"zakharov": 2, "rosenbrock": 4, "rastrigin": 4},
    12: {"elliptic": 3, "schwefel": 3, "bent_cigar": 4},
    13: {"bent_cigar": 3, "rosenbrock": 3, "lunacek": 4},
    14: {"elliptic": 2, "ackley": 2, "schaffer7": 2, "rastrigin": 4},
    15: {"bent_cigar": 2, "hgbat": 2, "rastrigin": 3, "rosenbrock": 3},
    16: {"schaffer6": 2, "hgbat": 2, "rosenbrock": 3, "schwefel": 3},
    17: {"katsuura": 1, "ackley": 2, "griewank_rosenbrock": 2, "schwefel": 2, "rastrigin": 3},
    18: {"elliptic": 2, "ackley": 2, "rastrigin": 2, "hgbat": 2, "discus": 2},
    19: {
        "bent_cigar": 2,
        "rastrigin": 2,
        "griewank_rosenbrock": 2,
        "weierstrass": 2,
        "schaffer6": 2,
    },
    20: {"hgbat": 1, "katsuura": 1, "ackley": 2, "rastrigin": 2, "schwefel": 2, "schaffer7": 2},
}

_DEFINITIONS: dict[int, Definition] = {
    1: "bent_cigar",
    2: "different_powers",
    3: "zakharov",
    4: "rosenbrock",
    5: "rastrigin",
    6: (Component("schaffer7", is_rotated=False),),
    7: "lunacek",
    8: "rastrigin",
    9: "levy_at_one",
    10: "schwefel",
    **_HYBRIDS,
    21: (Component("rosenbrock", 10), Component("elliptic", 20, 1e-6), Component("rastrigin", 30)),
    22: (Component("rastrigin", 10), Component("griewank", 20, 10), Component("schwefel", 30)),
    23: (
        Component("rosenbrock", 10),
        Component("ackley", 20, 10),
        Component("schwefel", 30),
        Component("rastrigin", 40),
    ),
    24: (
        Component("ackley", 10, 10),
        Component("elliptic", 20, 1e-6),
        Component("griewank", 30, 10),
        Component("rastrigin", 40),
    ),
    25: (
        Component("rastrigin", 10, 10),
        Component("happycat", 20),
        Component("ackley", 30, 10),
        Component("discus", 40, 1e-6),
        Component("rosenbrock", 50),
    ),
    26: (
        Component("schaffer6", 10, 5e-4),
        Component("schwefel", 20),
        Component("griewank", 20, 10),
        Component("rosenbrock", 30),
        Component("rastrigin", 40, 10),
    ),
    27: (
        Component("hgbat", 10, 10),
        Component("rastrigin", 20, 10),
        Component("schwefel", 30, 2.5),
        Component("bent_cigar", 40, 1e-26),
        Component("elliptic", 50, 1e-6),
        Component("schaffer6", 60, 5e-4),
    ),
    28: (
        Component("ackley", 10, 10),
        Component("griewank", 20, 10),
        Component("discus", 30, 1e-6),
        Component("rosenbrock", 40),
        Component("happycat", 50),
        Component("schaffer6", 60, 5e-4),
    ),
    29: (Component(_HYBRIDS[15], 10), Component(_HYBRIDS[16], 30), Component(_HYBRIDS[17], 50)),
    30: (Component(_HYBRIDS[15], 10), Component(_HYBRIDS[18], 30), Component(_HYBRIDS[19], 50)),
}


class Cec2017Problem(CecProblem):
    """A function of CEC 2017."""

    suite_name = "cec2017"
    suite_title = "CEC 2017"
    definitions = _DEFINITIONS
    # The organisers withdrew F2 from the competition. Their code, and this table, keep its number.
    withdrawn_numbers = (2,)
    dimensions = (10, 30, 50, 100)
