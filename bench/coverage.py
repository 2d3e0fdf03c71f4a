"""How often the estimate's 95% interval contains the exact value. Exits with 1 if under 93%.

Every estimate is made by sampling, and must be as narrow as requested. Real fronts are included if
EVOGAUGE_REFERENCE_DATA names their directory.
"""

import argparse
import sys
from collections import Counter

import numpy as np

import evogauge as eg
from bench.fronts import load_real_fronts
from evogauge.problems.synthetic_fronts import SHAPES, generate_front

SIZES = [(1000, 5), (300, 8), (120, 10), (50, 15), (32, 20)]
MIN_COVERAGE = 0.93


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.coverage", description=__doc__)
    parser.add_argument("--trials", type=int, default=500, help="for each front")
    parser.add_argument("--rtol", type=float, default=0.01)
    parser.add_argument("--method", choices=["sampling", "roulette"], default="sampling")
    parser.add_argument("--case", default="", help="only fronts whose name contains this text")
    parser.add_argument(
        "--size",
        nargs=2,
        type=int,
        action="append",
        metavar=("POINTS", "OBJECTIVES"),
        help="replaces the default fronts; may be repeated",
    )
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)

    fronts = [
        (f"{shape} {size} x {objectives}", generate_front(shape, size, objectives, seed=rng), 1.1)
        for shape in SHAPES
        for size, objectives in options.size or SIZES
    ]
    if options.size is None:
        fronts += [front for front in load_real_fronts() if front[1].shape[1] >= 5]
    is_met = True
    for name, points, ref in (front for front in fronts if options.case in front[0]):
        exact_volume = eg.hypervolume(points, ref)
        estimates = [
            eg.estimate_hypervolume(points, ref, rtol=options.rtol, seed=rng, method=options.method)
            for _ in range(options.trials)
        ]
        coverage = np.mean(
            [estimate.low <= exact_volume <= estimate.high for estimate in estimates]
        )
        max_half_width = max((high - low) / (2 * value) for value, low, high, *_ in estimates)
        rms_error = np.std([estimate.value / exact_volume for estimate in estimates], mean=1.0)
        samples = [estimate.samples for estimate in estimates]
        method = Counter(estimate.method for estimate in estimates).most_common(1)[0][0]
        is_front_met = (
            coverage >= MIN_COVERAGE and max_half_width <= options.rtol and min(samples) > 0
        )
        is_met &= is_front_met
        print(
            f"{name:<38} coverage {coverage:6.1%}  half-width {max_half_width:.1e}  "
            f"RMS error {rms_error:.1e}  "
            f"{np.mean(samples):8.0f} {method}{'' if is_front_met else '  MISSED'}",
            flush=True,
        )
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
