import numpy as np
import pytest

from evogauge._base.arrays import as_floats


@pytest.mark.parametrize(
    "values",
    [
        [1.5, -2, np.float64(3)],
        ((1, 2.5), [3, 4]),
        [[2**53 + 1, -(2**63)], [2**63, 10**30]],
        [[True, 2], [np.float32(0.1), np.int8(3)]],
        [[1.0, 2.0], np.array([3.0, 4.0])],
        [[[1.0], [2.0]]],
        [[], []],
        [],
    ],
)
def test_as_floats_converts_lists_like_numpy(values):
    expected = np.array(values, dtype=float)
    np.testing.assert_array_equal(as_floats(values, "x"), expected, strict=True)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([[1.0, 2.0], [3.0]], "row 1 has 1 values"),
        ([[1.0], [2.0, 3.0]], "row 1 has 2 values"),
        ([[1.0, 2.0], 3.0], "row 1 has 1 values"),
        ([[1.0, "a"]], "row 0 holds 'a'"),
        ([[10**400]], "not a real number"),
    ],
)
def test_as_floats_rejects_invalid_lists(values, message):
    with pytest.raises(ValueError, match=message):
        as_floats(values, "x")
