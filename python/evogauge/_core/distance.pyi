from evogauge._base.arrays import FloatArray
from evogauge._base.options import ExecutionOptions

def compute_distances(
    queries: FloatArray, points: FloatArray, options: ExecutionOptions, /
) -> FloatArray: ...
def compute_mean_distance(
    queries: FloatArray,
    points: FloatArray,
    side: int,
    norm: float,
    power: float,
    options: ExecutionOptions,
    /,
) -> float: ...
def compute_neighbor_dispersion(
    points: FloatArray, norm: float, options: ExecutionOptions, /
) -> tuple[float, float, float]: ...
def compute_additive_epsilon(
    points: FloatArray, reference: FloatArray, options: ExecutionOptions, /
) -> float: ...
def compute_multiplicative_epsilon(
    points: FloatArray, reference: FloatArray, options: ExecutionOptions, /
) -> float: ...
def compute_weighted_r2(
    points: FloatArray, weights: FloatArray, options: ExecutionOptions, /
) -> float: ...
def compute_linear_losses(
    points: FloatArray, weights: FloatArray, options: ExecutionOptions, /
) -> FloatArray: ...
def compute_exact_r2(points: FloatArray, options: ExecutionOptions, /) -> float: ...
def compute_averaged_hausdorff(
    points: FloatArray, reference: FloatArray, power: float, options: ExecutionOptions, /
) -> float: ...
def find_extremes(points: FloatArray, is_maximum: bool, /) -> FloatArray: ...
def compute_consecutive_gaps(
    points: FloatArray, reference: FloatArray, options: ExecutionOptions, /
) -> tuple[float, float, float]: ...
