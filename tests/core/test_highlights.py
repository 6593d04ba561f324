import ml_dtypes
import numpy as np
import pytest

from nbdiff import InputError, compare


def test_the_requantize_failure_is_a_tie(requantize):
    result = compare(**requantize)
    assert (result.violations, result.worst_index) == (1, (0, 3, 8, 0))
    assert result.max_ratio == pytest.approx(1562.5)
    assert np.argwhere(result.boundary_map()).tolist() == [[0, 3, 8, 0]]
    assert result.replace(ignore="boundary")


def test_ignoring_ties_still_catches_an_off_by_one(requantize):
    buggy = requantize | {"actual": requantize["expected"] ^ 1}
    assert compare(**buggy, ignore="boundary").violations > 1150


def test_a_boundary_is_one_step_with_the_unrounded_value_at_its_midpoint():
    unrounded = [2.5, 2.505, 2.52, 3.5, 2.5, 2.5, np.nan]
    result = compare(
        np.int8([2, 3, 2, 2, 2, 1, 2]), np.int8([3, 2, 3, 3, 2, 4, 3]), unrounded=unrounded
    )
    assert result.boundary_map().nonzero()[0].tolist() == [0, 1]
    assert result.replace(boundary=0.03).boundary_map().nonzero()[0].tolist() == [0, 1, 2]
    assert result.replace(boundary=0).boundary_map().nonzero()[0].tolist() == [0]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_width_is_in_the_step_between_the_two_values(sign):
    below, step = np.float16(sign * (2 - 2**-10)), 2**-10
    for offset, marked in [(0.489, False), (0.491, True), (0.509, True), (0.511, False)]:
        result = compare(below, np.float16(sign * 2), unrounded=float(below) + sign * offset * step)
        assert result.boundary_map() == marked


def test_a_float64_is_never_on_a_float64_tie():
    assert not compare(1.0, 1 + 2**-52, unrounded=1.0).boundary_map()


def test_the_only_side_off_the_grid_serves_as_unrounded():
    rounded, real = np.int8([2, 2, 2]), np.float32([2.501, 2.9, 2.499])
    for result in compare(rounded, real), compare(real, rounded):
        assert result.boundary_map().tolist() == [True, False, False]
        assert result.replace(ulp=0, ignore="boundary").violation_map().tolist() == [
            False,
            True,
            False,
        ]


@pytest.mark.parametrize(
    "result",
    [
        compare(np.int8([1, 2, 5]), np.int8([1, 3, 7])),
        compare(np.int8([1, 2, 5]), np.float32([1, 3, 7])),
        compare([1.1, 2.1, 5.1], [1.2, 2.9, 7.1], precision="int8"),
    ],
)
def test_without_a_value_before_rounding_boundaries_are_only_possible(result):
    assert result.boundary_map().tolist() == [False, True, False]
    assert "possible boundary" in str(result)
    with pytest.raises(InputError, match="unrounded="):
        result.replace(ignore="boundary")


def test_near_zero_needs_both_sides_and_defaults_to_a_tenth_of_the_median():
    expected = np.array([0, 0, 0, np.nan, np.inf, 1, 10, -20, 30, 40])
    actual = np.array([2, -2.1, np.nan, 0, 0, 0, 0, 0, 0, 0])
    result = compare(actual, expected)
    assert result.to_dict()["near_zero"] == 2
    assert result.near_zero_map().nonzero()[0].tolist() == [0, 5]
    assert result.replace(near_zero=10).near_zero_map().nonzero()[0].tolist() == [0, 1, 5, 6]
    assert result.replace(ignore=["near_zero", "nan"]).violations == 6


def test_a_large_array_gives_the_same_threshold_in_any_layout(rng):
    values = rng.random((1500, 1000), np.float32)
    found = [compare(x, x)._scan.near_zero for x in (values, np.asfortranarray(values))]
    assert found[0] == found[1] == pytest.approx(0.05, rel=0.01)


def test_a_large_sparse_array_still_has_a_threshold():
    values = np.zeros(3_000_000, np.float32)
    values[[5, 2_000_001, 2_999_999]] = 10, 20, 90
    assert compare(values, values)._scan.near_zero == 2


@pytest.mark.parametrize("precision", ["bfloat16", "float16", "float8_e4m3fn"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_side_gives_the_same_tie_distances_as_its_copy_in_unrounded(precision, dtype, rng):
    fine = (rng.standard_normal(4000) * 10.0 ** rng.integers(-9, 2, 4000)).astype(dtype)
    coarse = (fine * rng.choice([1, 1.001, 1.01, 1.1, -1], 4000)).astype(
        getattr(ml_dtypes, precision, precision)
    )
    fine[:3] = np.nan, np.inf, 0
    found, wanted = (
        compare(coarse, fine, precision=precision, **given)._scan.select().distances.tie_distance
        for given in ({}, {"unrounded": fine.copy()})
    )
    np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-10)
