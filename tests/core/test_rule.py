"""The engine against a slow, exact oracle, and the cases that other tools get wrong."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from nbdiff import compare
from tests.support import oracle
from tests.support.hard_pairs import COMMON, DTYPES, hard_pair, hard_tolerance

NAN, INF = math.nan, math.inf


def assert_matches_oracle(actual, expected, uncertainty=0.0, **tolerance):
    result = compare(actual, expected, uncertainty=uncertainty or None, **tolerance)
    grid = oracle.coarser_grid(actual.dtype, expected.dtype)
    pairs = list(zip(oracle.python_values(actual), oracle.python_values(expected), strict=True))
    wanted = [oracle.violates(*pair, grid, uncertainty=uncertainty, **tolerance) for pair in pairs]
    found = result.violation_map().tolist()
    assert [p for p, a, b in zip(pairs, found, wanted, strict=True) if a != b] == [], tolerance
    assert (result.violations, result.passed) == (sum(wanted), not any(wanted))
    assert (result.ratio_map() > 1).tolist() == wanted
    steps = np.array([oracle.ulps(*pair, grid) for pair in pairs], dtype=float)
    np.testing.assert_allclose(result.ulp_map(), steps, rtol=3e-16)


@pytest.mark.parametrize(
    "names",
    [
        *itertools.product(COMMON, COMMON),
        *((name, "float32") for name in DTYPES),
        *zip(DTYPES, DTYPES, strict=True),
    ],
    ids="-".join,
)
def test_hard_values_on_exact_thresholds_get_the_oracles_verdict(names):
    rng = np.random.default_rng(list("".join(names).encode()))
    for _ in range(3 if "complex" in "".join(names) else 12):
        actual, expected = hard_pair(rng, *names, size=24)
        uncertainty = float(rng.choice([0, 0, 0, 0.25]))
        assert_matches_oracle(
            actual, expected, uncertainty, **hard_tolerance(rng, actual, expected)
        )


real_dtypes = npst.floating_dtypes() | npst.integer_dtypes() | npst.unsigned_integer_dtypes()
tolerances = st.floats(0, allow_infinity=False) | st.sampled_from([0.0, 1e-3, 1.0])


@given(
    actual=npst.arrays(real_dtypes, 6),
    expected=npst.arrays(real_dtypes, 6),
    rtol=tolerances,
    atol=tolerances,
    ulp=st.none() | st.integers(0, 2**65),
    equal_nan=st.booleans(),
)
def test_any_values_in_either_byte_order_get_the_oracles_verdict(
    actual, expected, rtol, atol, ulp, equal_nan
):
    assert_matches_oracle(actual, expected, rtol=rtol, atol=atol, ulp=ulp, equal_nan=equal_nan)


@pytest.mark.parametrize(
    ("actual", "expected", "options", "ratio"),
    [
        (np.int8(120), np.int8(-120), {"atol": 20}, 12),
        (np.uint64(2**64 - 1), np.uint64(2**64 - 3), {"atol": 1}, 2),
        (1.7e308, -1.7e308, {"rtol": 4}, 0.5),
        (3e10, 1e10, {"rtol": 1e300}, 2e-300),
        (13.0, 10.0, {"rtol": 0.3}, 1),
        (3 + 4j, 0j, {"atol": 5}, 1),
        (0.0, -0.0, {}, 0),
        (1.0, 0.0, {"rtol": 0.5}, INF),
        (1.0, 0.0, {"atol": -0.0, "rtol": -0.0}, INF),
        (INF, INF, {}, 0),
        (1.0, INF, {"rtol": 1}, INF),
        (NAN, NAN, {}, INF),
        (NAN, NAN, {"equal_nan": True}, 0),
        (7, 4, {"atol": 1, "ulp": 2}, 1.5),
        (7, 4, {"atol": 2, "ulp": 1}, 1.5),
        (7.0, 4.0, {"atol": 1, "uncertainty": 5}, 0.5),
        (7.0, 4.0, {"uncertainty": INF}, 0),
    ],
)
def test_ratio(actual, expected, options, ratio):
    result = compare(actual, expected, **{"rtol": 0, "atol": 0} | options)
    assert result.max_ratio == result.ratio_map() == pytest.approx(ratio, rel=1e-15, abs=0)
    assert result.passed == bool(result) == (ratio <= 1)


def test_limits_beyond_2_to_the_53_are_exact():
    far = np.int64(2**60 + 1), np.int64(0)
    assert not compare(*far, atol=2.0**60)
    assert not compare(*far, ulp=2**60)
    assert compare(*far, ulp=2**60 + 1)


def test_an_integer_against_a_float_is_not_rounded_into_passing():
    assert not compare(np.int8(1), np.float64(-1e-20), rtol=0, atol=1)
    assert compare(np.int8(1), np.float64(1e-20), rtol=0, atol=1)


def test_the_worst_has_the_highest_ratio_then_the_largest_error_then_the_lowest_index():
    assert compare([9, 3], [6, 1], rtol=0.1).worst_index == (1,)
    assert compare([1, 5, 5], [0, 0, 0]).worst_index == (1,)
    assert compare([5.0, NAN, INF], [0, 0, 0], atol=0).worst_index == (1,)


def test_nan_and_infinity_poison_nothing():
    result = compare([NAN, INF, 1.5, 2.0], [1.0, 1.0, 1.0, 2.0])
    assert (result.violations, result.max_abs_error) == (3, 0.5)
    assert "1 NaN, 1 infinite" in str(result)


def test_etol_is_an_inclusive_share():
    actual = np.arange(100) < 29
    assert compare(actual, False, etol=0.29)
    assert not compare(actual, False, etol=0.289)
    assert compare(actual, False, etol=0.29).violations == 29


def test_ignored_elements_leave_the_summary_but_are_counted():
    result = compare(
        [NAN, 50.0, 1.5], [1.0, 1.0, 1.0], atol=1, ignore="nan", where=[True, False, True]
    )
    assert (result.passed, result.worst_index, result.max_abs_error) == (True, (2,), 0.5)
    assert result.ratio_map()[:2].tolist() == [0, 0]
    assert "2 ignored" in str(result)


@pytest.mark.parametrize("options", [{"where": False}, {"ignore": "near_zero"}])
def test_ignoring_everything_fails(options):
    result = compare(np.zeros(3), np.zeros(3), etol=1, **options)
    assert (result.passed, result.violations, result.worst_index) == (False, 0, None)
    assert "nothing was tested" in str(result)


def test_a_mask_on_one_side_is_a_violation_and_on_both_is_ignored():
    actual = np.ma.array([1.0, 9.0, NAN, 4.0], mask=[0, 1, 1, 0])
    expected = np.ma.array([1.0, 2.0, 3.0, 4.0], mask=[0, 1, 0, 1])
    result = compare(actual, expected, ignore="nan")
    assert result.violation_map().tolist() == [False, False, True, True]
    assert (
        result.to_dict()["counts"] | {"masked": 3, "ignored": 1, "nan": 0}
        == result.to_dict()["counts"]
    )
    assert "actual masked, expected 3" in str(result)


def test_ignored_elements_do_not_dilute_etol():
    result = compare([NAN] * 98 + [1, 1], [1] * 99 + [2], ignore="nan", etol=0.49)
    assert not result
    assert "etol=0.49 of the 2 judged" in str(result)
    assert result.replace(etol=0.5)


def test_integers_against_floats_on_the_threshold_need_no_fractions(monkeypatch):
    monkeypatch.setattr("nbdiff.core.exact.within_allowance", None)
    result = compare(
        np.int8([1, 1, -1, -1, 1]), np.array([1e-30, -1e-30, 1e-30, -1e-30, 0]), rtol=0, atol=1
    )
    assert result.violation_map().tolist() == [False, True, True, False, False]
