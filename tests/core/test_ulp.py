"""ULP distances against an enumeration of every value of every small format."""

import ml_dtypes
import numpy as np
import pytest

from nbdiff import compare
from tests.support.hard_pairs import DTYPES

SMALL = [name for name, dtype in DTYPES.items() if dtype.itemsize <= 2 and name != "bool"]


def every_value(name):
    """All finite values in order, with one zero."""
    dtype = DTYPES[name]
    bits = (ml_dtypes.finfo if "float" in name else ml_dtypes.iinfo)(dtype).bits
    values = np.arange(2**bits, dtype=f"u{dtype.itemsize}").view(dtype)
    with np.errstate(invalid="ignore"):
        wide = values.astype(np.float64)
    finite = np.isfinite(wide)
    return values[finite][np.unique(wide[finite], return_index=True)[1]]


@pytest.mark.parametrize("name", SMALL)
def test_the_distance_is_the_difference_in_rank(name, rng):
    values = every_value(name)
    rank = np.arange(len(values))
    others = (
        [np.roll(rank, shift) for shift in rank]
        if len(rank) <= 256
        else [np.roll(rank, 1), 0 * rank, rng.permutation(rank)]
    )
    result = compare(values[np.array(others)], values, broadcast=True)
    np.testing.assert_array_equal(result.ulp_map(), np.abs(np.array(others) - rank))


@pytest.mark.parametrize("name", [name for name in SMALL if "float" in name])
def test_a_finer_value_rounds_once_to_nearest_even(name):
    values = every_value(name)
    low, wide = values[:-1], values.astype(np.float64)
    tie = (wide[:-1] + wide[1:]) / 2
    assert not compare(low, np.nextafter(tie, -np.inf)).ulp_map().any()
    assert (compare(low, np.nextafter(tie, np.inf)).ulp_map() == 1).all()
    if name != "float8_e8m0fnu":  # it has no significand bit to be even
        np.testing.assert_array_equal(compare(low, tie).ulp_map(), low.view(f"u{low.itemsize}") & 1)


@pytest.mark.parametrize(
    ("actual", "expected", "precision", "steps"),
    [
        (np.float16(65504), np.float32(65536 + 64), None, 2),
        (np.float32(1), np.float32(1 + 2**-10), "tf32", 1),
        (np.float32(2**-100), np.float32(2**-100 + 2**-110), "tf32", 1),
        (np.float32(1), np.float32(1 + 2**-6), "bfloat16", 2),
        (np.float32(1), np.float32(1 + 2**-6), ml_dtypes.bfloat16, 2),
        (np.float16(1 + 2**-6), ml_dtypes.bfloat16(1), None, 2),
        (np.int8(3), np.float32(0.6), None, 2),
        (np.float16(1), 1 + 2**-9, None, 2),
        (np.float16(1), 2, None, 1024),
        (1, 1 + 2**-52, None, 1),
        (np.float32(2**62), 2**62 + 2**38 + 1, None, 1),
        (np.complex64(1), np.float32(1), "float16", np.nan),
    ],
)
def test_the_grid_is_the_coarser_format_or_the_precision(actual, expected, precision, steps):
    np.testing.assert_equal(compare(actual, expected, precision=precision).ulp_map(), steps)


def test_two_float32_arrays_are_rounded_to_bfloat16_before_their_ulps_are_counted(rng):
    bits = rng.integers(0, 0x7F00, (2, 5000)) << 16 | rng.choice([0, 0x7FFF, 0x8000, 0x8001], 5000)
    actual, expected = bits.astype(np.uint32).view(np.float32) * rng.choice(
        np.float32([1, -1]), (2, 5000)
    )
    rounded = compare(actual.astype(ml_dtypes.bfloat16), expected.astype(ml_dtypes.bfloat16))
    found = compare(actual, expected, precision="bfloat16").ulp_map()
    np.testing.assert_array_equal(found, rounded.ulp_map())
