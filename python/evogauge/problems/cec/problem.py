"""The base class of the CEC suites since 2014."""

import functools
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from evogauge import _core
from evogauge._base.arrays import FloatArray
from evogauge.problems.cec.definitions import (
    BASIC_FUNCTIONS,
    Component,
    Definition,
    Transform,
    build_component,
    get_components,
)
from evogauge.problems.native import NativeProblem, load_constant

_CHECKPOINT_PERCENTAGES = (1, 2, 3, 5, *range(10, 101, 10))


class CecProblem(NativeProblem):
    """A row of the table `definitions`, on [-100, 100] in every variable."""

    definitions: ClassVar[Mapping[int, Definition]]
    biases: ClassVar[Sequence[int]] = range(100, 3001, 100)
    run_count = 51

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.numbers = range(1, len(cls.definitions) + 1)

    def __init__(self, number: int, dim: int = 10) -> None:
        super().__init__(number, dim)
        self.__setstate__(self.__getstate__())

    def __getstate__(self) -> tuple[int, int]:
        return self._number, self._dim

    def __setstate__(self, state: tuple[int, int]) -> None:
        self._number, self._dim = state
        function = self._build_function(self._number, self._dim, _core.level)
        self._attach_function(function, self.biases[self._number - 1])

    def __repr__(self) -> str:
        return f"get_problem({self.suite_name!r}, {self._number}, dim={self._dim})"

    @classmethod
    def _load_transform(cls, number: int, dim: int, index: int, component: Component) -> Transform:
        def load_row(name: str) -> FloatArray:
            row: FloatArray = load_constant(f"cec/{cls.suite_name}.npz", name)[index]
            return row

        is_basic = isinstance(component.function, str)
        return Transform(
            load_row(f"shift_{number}")[:dim],
            load_row(f"rotation_{number}_D{dim}"),
            None if is_basic else load_row(f"shuffle_{number}_D{dim}").astype(np.int64),
        )

    @classmethod
    @functools.cache
    def _build_function(cls, number: int, dim: int, _level: str) -> _core.problems.Function:
        """Build the function once per SIMD level."""
        components = [
            build_component(component, index, cls._load_transform(number, dim, index, component))
            for index, component in enumerate(get_components(cls.definitions[number]))
        ]
        return _core.problems.Function(components)

    def _compute_checkpoints(self, budget: int) -> Sequence[int]:
        return [budget * percentage // 100 for percentage in _CHECKPOINT_PERCENTAGES]

    @property
    def title(self) -> str:
        first, *other_components = get_components(self.definitions[self._number])
        if other_components:
            kind = "basic" if isinstance(first.function, str) else "hybrid"
            return f"Composition of {1 + len(other_components)} {kind} functions"
        if not isinstance(first.function, str):
            return f"Hybrid of {len(first.function)} basic functions"
        prefix = "Shifted rotated" if first.is_rotated else "Shifted"
        return f"{prefix} {BASIC_FUNCTIONS[first.function].title}"

    @property
    def optimum(self) -> FloatArray:
        first = get_components(self.definitions[self._number])[0]
        shift, rotation, _ = self._load_transform(self._number, self._dim, 0, first)
        if first.function == "levy_at_one":
            return shift + np.linalg.solve(rotation, np.ones(self._dim))
        return shift.copy()

    @property
    def init_bounds(self) -> FloatArray:
        return np.full((self._dim, 2), (-100.0, 100.0))
