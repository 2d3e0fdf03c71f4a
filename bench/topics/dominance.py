"""Non-dominated filtering and sorting, against moocore and the baseline build."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import moocore
import numpy as np

import evogauge as eg
from bench.baseline import make_baseline_case
from bench.harness import Case, Group
from evogauge.problems.synthetic_fronts import generate_front


def _generate_peer_cases(
    rng: np.random.Generator, function: Callable[..., Any], peer: Callable[..., Any]
) -> Iterator[Case]:
    for objective_count in (2, 3, 4, 6, 10, 15):
        for size in (100, 1000, 10_000, 100_000):
            front = generate_front("sphere", size, objective_count, seed=rng)
            for kind, points in (
                ("front", front),
                ("population", front * rng.uniform(1, 1.5, (size, 1))),
                ("cube", rng.random((size, objective_count))),
            ):
                name = f"d={objective_count} n={size} {kind}"
                calls = partial(function, points, threads=1), {"moocore": partial(peer, points)}
                yield Case(name, *calls, is_equivalent=np.array_equal)


def _generate_irregular_cases(rng: np.random.Generator) -> Iterator[Case]:
    for objective_count in (2, 3, 5):
        front = generate_front("sphere", 10_000, objective_count, seed=rng)
        inputs = {
            "ties": front.round(2),
            "duplicates": front[rng.integers(10, size=len(front))],
            "sorted": front[front[:, 0].argsort()],
            "chain": rng.random((len(front), 1)).repeat(objective_count, axis=1),
            "list": front.tolist(),
        }
        for kind, points in inputs.items():
            for name in ("is_nondominated", "pareto_rank"):
                call = partial(getattr(eg, name), points, threads=1)
                peers = {"moocore": partial(getattr(moocore, name), points)}
                yield Case(f"{name} d={objective_count} {kind}", call, peers, np.array_equal)


def _generate_cliff(rng: np.random.Generator, size: int, objective_count: int) -> np.ndarray:
    """Each pair of objectives lies on its own quarter circle."""
    circles = [generate_front("sphere", size, 2, seed=rng) for _ in range(0, objective_count, 2)]
    return np.hstack(circles)[:, :objective_count].copy()


def _make_baseline_case(function_name: str, kind: str, points: np.ndarray) -> Case:
    name = f"d={points.shape[1]} n={len(points)} {kind}"
    return make_baseline_case(name, f"eg.{function_name}(points, threads=1)", points=points)


def generate_groups(rng: np.random.Generator) -> Iterator[Group]:
    yield Group("filter", _generate_peer_cases(rng, eg.is_nondominated, moocore.is_nondominated), 2)
    yield Group("ranks", _generate_peer_cases(rng, eg.pareto_rank, moocore.pareto_rank), 2)
    sizes = (1000, 10_000, 100_000)
    cases = (_make_baseline_case("pareto_rank", "cube", rng.random((100_000, 3))) for _ in range(3))
    yield Group("over baseline: ranks, 3 objectives", cases, 4)
    cases = (
        _make_baseline_case("is_nondominated", kind, points)
        for size in sizes
        for kind, points in (
            ("front", _generate_cliff(rng, size, 2)),
            ("cube", rng.random((size, 2))),
        )
    )
    yield Group("over baseline: filter, 2 objectives", cases, 2)
    cases = (
        _make_baseline_case("is_nondominated", "cliff", _generate_cliff(rng, size, objective_count))
        for objective_count in (4, 5, 6, 10)
        for size in sizes
    )
    yield Group("over baseline: filter, cliffs", cases, 4, 4)
    yield Group("irregular input", _generate_irregular_cases(rng), 2)
