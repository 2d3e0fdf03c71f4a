"""Contributions, subsets, the archive and boxes, against peers and the baseline build."""

from collections.abc import Iterator

import moocore
import numpy as np
from optuna._hypervolume import get_non_dominated_box_bounds
from optuna._hypervolume.hssp import _solve_hssp
from pymoo.algorithms.moo.sms import LeastHypervolumeContributionSurvival
from pymoo.core.population import Population
from pymoo.core.problem import Problem

import evogauge as eg
from bench.baseline import make_baseline_case
from bench.harness import Case, Group
from bench.peers import ExternalPeer
from evogauge.integrations.pymoo import HypervolumeSurvival
from evogauge.problems.synthetic_fronts import SHAPES, generate_front

SWEEP_SIZES = [
    (size, objective_count) for objective_count in (2, 3) for size in (100, 10_000, 300_000)
]
MANY_OBJECTIVE_SIZES = [
    (100, 4),
    (600, 4),
    (100, 5),
    (300, 5),
    (100, 6),
    (60, 7),
    (50, 8),
    (30, 10),
]
# The point count, the objective count and the subset size.
SUBSET_SIZES = [
    (1000, 2, 100),
    (100, 3, 20),
    (1000, 3, 100),
    (300, 4, 50),
    (200, 6, 25),
    (100, 10, 15),
]


def generate_fronts(rng: np.random.Generator, sizes: list[tuple[int, ...]]) -> Iterator[tuple]:
    for size, objective_count, *arguments in sizes:
        for shape in SHAPES:
            points = generate_front(shape, size, objective_count, seed=rng)
            yield (
                f"{shape} {size} x {objective_count}",
                points,
                np.full(objective_count, 1.1),
                *arguments,
            )


def make_contributions_case(name: str, points: np.ndarray, ref: np.ndarray) -> Case:
    peers = {
        "pygmo": ExternalPeer(
            "import pygmo", "pygmo.hypervolume(points).contributions(ref)", points=points, ref=ref
        ),
        "moocore": lambda: moocore.hv_contributions(points, ref=ref),
    }
    return Case(
        name,
        lambda: eg.hypervolume_contributions(points, ref, threads=1),
        dict(sorted(peers.items(), reverse=len(ref) > 3)),
        # The peers lose small contributions.
        lambda actual, expected: np.allclose(actual, expected, rtol=1e-6, atol=2e-8),
    )


def make_least_contributor_case(name: str, points: np.ndarray, ref: np.ndarray) -> Case:
    values = eg.hypervolume_contributions(points, ref)
    return Case(
        name,
        lambda: eg.least_contributor(points, ref, threads=1),
        {
            "pygmo": ExternalPeer(
                "import pygmo",
                "pygmo.hypervolume(points).least_contributor(ref)",
                points=points,
                ref=ref,
            ),
            "moocore": lambda: moocore.hv_contributions(points, ref=ref).argmin(),
        },
        lambda actual, expected: values[actual] <= values[expected] <= values[actual] + 2e-8,
    )


def make_improvement_case(name: str, points: np.ndarray, ref: np.ndarray) -> Case:
    candidates = points[:100] - 0.02

    def compute_by_differences() -> np.ndarray:
        total_volume = moocore.hypervolume(points, ref=ref)
        return (
            np.array([moocore.hypervolume([*points, x], ref=ref) for x in candidates])
            - total_volume
        )

    pygmo_peer = ExternalPeer(
        "import numpy as np, pygmo",
        "[pygmo.hypervolume(np.vstack([x, points])).exclusive(0, ref) for x in candidates]",
        candidates=candidates,
        points=points,
        ref=ref,
    )
    return Case(
        name,
        lambda: eg.hypervolume_improvement(candidates, points, ref, threads=1),
        {"pygmo": pygmo_peer, "moocore": compute_by_differences},
        np.allclose,
    )


def make_subset_case(name: str, points: np.ndarray, ref: np.ndarray, size: int) -> Case:
    def is_no_worse(actual: np.ndarray, expected: np.ndarray) -> bool:
        actual_volume, expected_volume = eg.hypervolumes([points[actual], points[expected]], ref)
        return len(actual) == len(expected) and actual_volume >= expected_volume * (1 - 1e-12)

    return Case(
        f"{size} of {name}",
        lambda: eg.select_subset(points, ref, size, threads=1),
        {"Optuna": lambda: _solve_hssp(points, np.arange(len(points)), size, ref)},
        is_no_worse,
    )


def make_survival_case(name: str, points: np.ndarray, _: np.ndarray) -> Case:
    problem, population = Problem(n_obj=points.shape[1]), Population.new(F=points)

    def select_survivors(operator: object) -> list[int]:
        return operator.do(problem, population, n_survive=100, return_indices=True)

    def is_no_worse(actual: list[int], expected: list[int]) -> bool:
        """pymoo's choice can be worse, since moocore gives 0 for small contributions."""
        ref = points.min(axis=0) + 11 * np.ptp(points, axis=0)
        actual_volume, expected_volume = eg.hypervolumes([points[actual], points[expected]], ref)
        return actual == expected or (
            len(actual) == len(expected) and actual_volume >= expected_volume * (1 - 1e-14)
        )

    return Case(
        f"100 of {name}",
        lambda: select_survivors(HypervolumeSurvival(threads=1)),
        {"pymoo": lambda: select_survivors(LeastHypervolumeContributionSurvival())},
        is_no_worse,
    )


def make_archive_case(name: str, points: np.ndarray, ref: np.ndarray) -> Case:
    def fill_archive() -> float:
        archive = eg.Archive(ref)
        for point in points:
            archive.add(point, threads=1)
        return archive.hypervolume

    return Case(
        name, fill_archive, {"one hypervolume": lambda: eg.hypervolume(points, ref, threads=1)}
    )


def make_boxes_case(name: str, points: np.ndarray, ref: np.ndarray) -> Case:
    def compute_volume(corners: tuple[np.ndarray, np.ndarray]) -> float:
        return np.ptp(np.maximum(corners, 0), axis=0).prod(axis=1).sum()

    return Case(
        name,
        lambda: eg.nondominated_boxes(points, ref),
        {"Optuna": lambda: get_non_dominated_box_bounds(points, ref)},
        lambda actual, expected: np.isclose(compute_volume(actual), compute_volume(expected)),
    )


FILL_ARCHIVE = """
def fill_archive(points):
    archive = eg.Archive(1.1)
    for point in points:
        archive.add(point, threads=1)
    return archive.hypervolume
"""
HISTORY = "eg.hypervolume_history(points, 1.1, threads=1)"
IMPROVEMENT = "eg.hypervolume_improvement(points * 0.99, points, 1.1, threads=1)"
DEEP_IMPROVEMENT = "eg.hypervolume_improvement(points * 0.9, points, 1.1, threads=1)"
REMOVAL = "eg.select_subset(points, 1.1, 100, method='removal', threads=1)"
CONTRIBUTIONS = "eg.hypervolume_contributions(points, 1.1, threads=1)"
# The name, the expression, the point count, the objective count and the target speedup.
BASELINE_TARGETS = [
    ("history", HISTORY, 50_000, 2, 20),
    ("Archive.add", "fill_archive(points)", 50_000, 2, 20),
    ("history", HISTORY, 30_000, 3, 5),
    ("Archive.add", "fill_archive(points)", 30_000, 3, 5),
    ("improvement", IMPROVEMENT, 20_000, 2, 20),
    ("improvement", DEEP_IMPROVEMENT, 2000, 3, 10),
    ("improvement", DEEP_IMPROVEMENT, 1000, 4, 5),
    ("removal", REMOVAL, 20_000, 2, 20),
    ("exact subset", "eg.select_subset(points, 1.1, 10_000, threads=1)", 20_000, 2, 20),
    ("contributions", CONTRIBUTIONS, 25_000, 4, 4),
]


def generate_baseline_groups(rng: np.random.Generator) -> Iterator[Group]:
    for name, expression, size, objective_count, speedup in BASELINE_TARGETS:
        cases = [
            make_baseline_case(label, expression, FILL_ARCHIVE, points=points)
            for label, points, _ in generate_fronts(rng, [(size, objective_count)])
        ]
        yield Group(f"over baseline: {name}, {objective_count} objectives", cases, speedup, speedup)


def generate_small_cases(rng: np.random.Generator) -> Iterator[Case]:
    """Yield calls for which an index is hardly amortized."""
    expressions = {
        "contributions": CONTRIBUTIONS,
        "least contributor": "eg.least_contributor(points, 1.1, threads=1)",
        "inclusion": "eg.select_subset(points, 1.1, 25, method='inclusion', threads=1)",
        "removal": "eg.select_subset(points, 1.1, 50, method='removal', threads=1)",
        "history": HISTORY,
        "improvement": IMPROVEMENT,
    }
    for objective_count in (2, 3, 5):
        points = generate_front("sphere", 100, objective_count, seed=rng)
        for name, expression in expressions.items():
            yield make_baseline_case(f"{name}, 100 x {objective_count}", expression, points=points)
        points = generate_front("sphere", 10_000, objective_count, seed=rng)
        expression = "eg.hypervolume_improvement(points[:1] * 0.99, points, 1.1, threads=1)"
        size = f"10000 x {objective_count}"
        yield make_baseline_case(f"one candidate, {size}", expression, points=points)
        points = rng.random(points.shape)
        yield make_baseline_case(f"history, mostly dominated, {size}", HISTORY, points=points)


def generate_groups(rng: np.random.Generator) -> Iterator[Group]:
    small_sizes = [(100, 2), (1000, 2), (100, 3), (1000, 3), (100, 4), (100, 6), (40, 8)]
    for name, make_case, sizes, mean_speedup, min_speedup in (
        ("contributions, 2 and 3 objectives", make_contributions_case, SWEEP_SIZES, 2, 1),
        ("contributions, 4 to 10 objectives", make_contributions_case, MANY_OBJECTIVE_SIZES, 20, 1),
        ("least contributor", make_least_contributor_case, small_sizes, 2, 1),
        ("improvement", make_improvement_case, small_sizes[:-1], 2, 1),
        ("subsets", make_subset_case, SUBSET_SIZES, 50, 1),
        ("SMS-EMOA survival", make_survival_case, [(101, 6), (110, 6)], 20, 20),
        (
            "archive",
            make_archive_case,
            [(1000, objective_count) for objective_count in (5, 6, 7, 8)],
            0.1,
            0,
        ),
        ("boxes", make_boxes_case, [(100, 2), (100, 3), (1000, 3), (50, 4), (20, 6)], 2, 1),
    ):
        cases = [
            lambda make_case=make_case, front=front: make_case(*front)
            for front in generate_fronts(rng, sizes)
        ]
        yield Group(name, (case() for case in cases), mean_speedup, min_speedup)
    yield from generate_baseline_groups(rng)
    yield Group("over baseline: small calls", generate_small_cases(rng), 1)
