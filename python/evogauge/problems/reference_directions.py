"""Evenly spread weight vectors on the unit simplex."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.spatial.distance import pdist

from evogauge._base.arrays import FloatArray, IndexArray, Seed, as_floats
from evogauge._base.seeds import make_generator
from evogauge._base.simplex_lattice import count_lattice_points, generate_simplex_lattice
from evogauge._base.validation import validate_integer

MAX_OBJECTIVES = 1000
MAX_COORDINATES = 50_000_000
_MAX_ENERGY_POINTS = 3000
_ENERGY_ITERATIONS = 400
# The distances of this many pairs of points stay in the cache.
_MAX_BLOCK_PAIRS = 30_000


def generate_reference_directions(
    objective_count: int,
    *,
    divisions: int | Sequence[int] | None = None,
    scales: Sequence[float] | None = None,
    point_count: int | None = None,
    seed: Seed = 0,
) -> FloatArray:
    """Generate evenly spread non-negative vectors that sum to 1.

    Pass `divisions` for a Das-Dennis lattice or several layers of them, or `point_count` for any
    number of vectors of low Riesz energy.

    Parameters
    ----------
    objective_count : int
        The length M of each vector, from 2 to 1000.
    divisions : int or sequence of int, optional
        With H divisions, a layer has the C(H + M - 1, H) vectors of multiples of 1 / H. A sequence
        has one H per layer, outermost first.
    scales : sequence of float, optional
        One factor s in (0, 1] per layer, which maps a vector w to ``s * w + (1 - s) / M``. By
        default the factors are evenly spaced: 1 and 0.5 for two layers.
    point_count : int, optional
        The number of vectors, from M to 3000. The first M are the unit vectors.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the initial vectors, with `point_count`.

    Returns
    -------
    ndarray of shape (point_count, objective_count)
        One distinct direction per row.

    Raises
    ------
    ValueError
        Unless exactly one of `divisions` and `point_count` is passed, or if the result would have
        more than 50 million coordinates.

    Notes
    -----
    The Riesz energy is the sum over pairs of ``distance ** -s``, here with s = 2 M. Projected
    gradient descent from two initial sets finds a local minimum in O(M * point_count**2) time.

    References
    ----------
    I. Das and J. E. Dennis (1998). Normal-boundary intersection: a new method for generating the
    Pareto surface in nonlinear multicriteria optimization problems. SIAM Journal on Optimization
    8(3).

    J. Blank, K. Deb, Y. Dhebar, S. Bandaru and H. Seada (2021). Generating well-spaced points on a
    unit simplex for evolutionary many-objective optimization. IEEE Transactions on Evolutionary
    Computation 25(1).

    Examples
    --------
    >>> eg.problems.generate_reference_directions(3, divisions=12).shape
    (91, 3)
    >>> eg.problems.generate_reference_directions(10, divisions=(3, 2)).shape
    (275, 10)
    >>> eg.problems.generate_reference_directions(5, point_count=50).shape
    (50, 5)
    """
    objective_count = validate_integer(objective_count, "objective_count", 2, MAX_OBJECTIVES)
    if divisions is not None and point_count is None:
        return _stack_layers(objective_count, *_validate_layers(divisions, scales))
    if point_count is None or divisions is not None or scales is not None:
        raise ValueError("pass either divisions, optionally with scales, or point_count")
    point_count = validate_integer(point_count, "point_count", objective_count, _MAX_ENERGY_POINTS)
    samples = make_generator(seed).dirichlet(np.ones(objective_count), 10 * point_count)
    # The largest lattice that fits is the better start only if few points remain to be added.
    max_divisions = _find_min_divisions(objective_count, point_count + 1) - 1
    local_minima = (
        _minimize_energy(_select_initial_points(count, samples, point_count))
        for count in sorted({1, max_divisions})
    )
    return min(local_minima, key=_compute_log_energy)


def generate_layered_directions(objective_count: int, min_count: int) -> FloatArray:
    """Generate a small lattice of at least `min_count` directions, in one or two layers.

    A lattice with fewer divisions than objectives has no interior point, so it gets an inner layer.
    """
    divisions = _find_min_divisions(objective_count, min_count)
    if divisions >= objective_count:
        return _stack_layers(objective_count, [divisions], [1.0])
    outer_divisions = _find_min_divisions(objective_count, (min_count + 1) // 2)
    remainder = min_count - count_lattice_points(outer_divisions, objective_count)
    inner_divisions = max(outer_divisions - 1, _find_min_divisions(objective_count, remainder))
    return _stack_layers(objective_count, [outer_divisions, inner_divisions], [1.0, 0.5])


def _find_min_divisions(objective_count: int, min_count: int) -> int:
    divisions = 1
    while count_lattice_points(divisions, objective_count) < min_count:
        divisions += 1
    return divisions


def _validate_layers(
    divisions: int | Sequence[int], scales: Sequence[float] | None
) -> tuple[list[int], list[float]]:
    counts = [
        validate_integer(count, "divisions", 1, MAX_COORDINATES)
        for count in np.atleast_1d(np.asarray(divisions, dtype=object))
    ]
    if not counts:
        raise ValueError("divisions must have at least one layer")
    if scales is None:
        return counts, [1 - layer / len(counts) for layer in range(len(counts))]
    factors = np.atleast_1d(as_floats(scales, "scales"))
    if factors.shape != (len(counts),) or not ((factors > 0) & (factors <= 1)).all():
        raise ValueError(f"scales must have one factor in (0, 1] per layer, not {scales!r}")
    return counts, factors.tolist()


def _stack_layers(objective_count: int, divisions: list[int], scales: list[float]) -> FloatArray:
    point_count = sum(count_lattice_points(count, objective_count) for count in divisions)
    if point_count * objective_count > MAX_COORDINATES:
        raise ValueError(
            f"the lattice with divisions {divisions} in {objective_count} objectives exceeds the "
            f"maximum of {MAX_COORDINATES:,} coordinates"
        )
    layers = [
        scale * generate_simplex_lattice(count, objective_count) + (1 - scale) / objective_count
        for count, scale in zip(divisions, scales, strict=True)
    ]
    directions = np.vstack(layers)
    if len(layers) > 1:
        # Layers can share points, such as the centroid.
        first_indices = np.unique(directions.round(12), axis=0, return_index=True)[1]
        directions = directions[np.sort(first_indices)]
    return directions


def _compute_log_energy(points: FloatArray) -> float:
    return float(np.logaddexp.reduce(-points.shape[1] * np.log(pdist(points, "sqeuclidean"))))


def _select_initial_points(divisions: int, samples: FloatArray, point_count: int) -> FloatArray:
    """Select a lattice, vertices first, then greedily the sample farthest from the selection."""
    lattice = generate_simplex_lattice(divisions, samples.shape[1])
    candidates = np.vstack([np.eye(samples.shape[1]), lattice[lattice.max(axis=1) < 1], samples])
    squared_norms = np.square(candidates).sum(axis=1)
    squared_distances = np.full(len(candidates), np.inf)
    indices = []
    for step in range(point_count):
        index = step if step < len(lattice) else int(squared_distances.argmax())
        indices.append(index)
        selected_distances = (
            squared_norms + squared_norms[index] - 2 * candidates @ candidates[index]
        )
        np.minimum(squared_distances, selected_distances, out=squared_distances)
    return candidates[indices]


def _project_onto_simplex(points: FloatArray) -> FloatArray:
    sorted_points = -np.sort(-points, axis=1)
    thresholds = (sorted_points.cumsum(axis=1) - 1) / np.arange(1, points.shape[1] + 1)
    projections: FloatArray = np.maximum(points - thresholds.max(axis=1, keepdims=True), 0)
    return projections


def _raise_to_power(base: FloatArray, exponent: int) -> FloatArray:
    """Multiply repeatedly, which is many times as fast as `numpy.power`."""
    power = base.copy()
    for bit in f"{exponent:b}"[1:]:
        np.square(power, out=power)
        if bit == "1":
            power *= base
    return power


def _compute_repulsion(
    points: FloatArray, squared_norms: FloatArray, indices: IndexArray
) -> FloatArray:
    """Return each of `points[indices]` minus the weighted mean of its neighbours."""
    block = points[indices]
    squared_distances = (-2 * block) @ points.T
    squared_distances += squared_norms
    squared_distances += squared_norms[indices, np.newaxis]
    squared_distances[np.arange(len(indices)), indices] = np.inf
    np.maximum(squared_distances, 1e-14, out=squared_distances)
    # Each row is scaled by its nearest neighbour's term, so that the power cannot overflow.
    ratios = squared_distances.min(axis=1, keepdims=True) / squared_distances
    weights = _raise_to_power(ratios, points.shape[1] + 1)
    repulsion: FloatArray = block - weights @ points / weights.sum(axis=1, keepdims=True)
    return repulsion


def _minimize_energy(points: FloatArray) -> FloatArray:
    """Move all but the first M points against the energy's gradient, with decreasing steps."""
    point_count, objective_count = points.shape
    free_points = points[objective_count:]
    block_count = 1 + len(free_points) * point_count // _MAX_BLOCK_PAIRS
    blocks = np.array_split(np.arange(objective_count, point_count), block_count)
    for step_size in np.geomspace(0.4, 0.01, _ENERGY_ITERATIONS if len(free_points) else 0):
        squared_norms = np.einsum("ij,ij->i", points, points)
        repulsion = np.vstack([_compute_repulsion(points, squared_norms, rows) for rows in blocks])
        free_points[:] = _project_onto_simplex(free_points + step_size * repulsion)
    return points
