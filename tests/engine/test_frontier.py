"""The least tolerances and the frontier, checked by the rule itself."""

import itertools
import math

import numpy as np
import pytest

from nbdiff import InputError, compare
from nbdiff.core.hull import MOST_CORNERS
from nbdiff.engine.frontier import Frontier
from tests.support.hard_pairs import COMMON, hard_pair, hard_tolerance


def assert_tight(result, corners):
    for rtol, atol in corners:
        assert result.replace(rtol=rtol, atol=atol).passed
        assert not result.replace(rtol=rtol * (1 - 1e-9), atol=atol * (1 - 1e-9)).passed


def test_the_corners_of_a_small_hull():
    result = compare([1, 13, 104, 1002, 52], [0, 10, 100, 1000, 50], rtol=0.1, atol=3)
    corners = result.frontier()
    assert list(corners) == ["rtol", "atol"]
    np.testing.assert_allclose(corners, [[0, 4], [1 / 90, 26 / 9], [0.2, 1]], rtol=1e-11)
    assert corners.atol[0] == result.replace(rtol=0).min_atol() == 4
    assert result.min_atol() == pytest.approx(2, rel=1e-15)
    assert result.min_rtol() == pytest.approx(0.01, rel=1e-15)


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "int16"])
@pytest.mark.parametrize("size", [1e-3, 1, 1e3])
def test_skipping_what_lies_under_a_patch_changes_no_corner(rng, monkeypatch, dtype, size):
    expected = rng.standard_normal(40_000) * size
    error = rng.standard_t(3, 40_000) * 0.01 * (abs(expected) + size * rng.random())
    result = compare((expected + error).astype(dtype), expected.astype(dtype))
    quick = result.frontier()
    monkeypatch.setattr("nbdiff.engine.frontier._SEEDED_ABOVE", math.inf)
    assert quick.equals(result.replace(rtol=0).frontier())


@pytest.mark.parametrize("order", ["C", "F"])
def test_leaving_positions_out_gives_the_frontier_of_the_others(rng, order):
    expected = np.asarray(rng.standard_normal((700, 400)), order=order)
    error = rng.standard_t(3, expected.shape) * 0.01 * (abs(expected) + 1)
    actual, is_kept = np.asarray(expected + error, order=order), abs(error) < 0.05
    rest = Frontier.from_scan(compare(actual, expected)._scan, np.flatnonzero(~is_kept))
    others = compare(actual, expected, where=is_kept).frontier()
    assert rest.corners().tolist() == others.values.tolist()


def test_equal_and_empty_arrays_need_nothing():
    for values in ([1.0, np.inf], []):
        result = compare(values, values)
        assert result.frontier().values.tolist() == [[0, 0]]
        assert (result.min_atol(), result.min_rtol(), result.min_ulp()) == (0, 0, 0)


def hard_comparisons(names, **options):
    rng = np.random.default_rng(list("".join(names).encode()))
    for _ in range(4):
        actual, expected = hard_pair(rng, *names, 30)
        with np.errstate(all="ignore"):
            sizes = np.maximum(abs(actual.astype(complex)), abs(expected.astype(complex)))
        yield compare(
            actual,
            expected,
            where=sizes <= rng.choice([1e-300, 1e10, 1e300, 1.79e308]),
            uncertainty=rng.choice([0, 0.25, 10], 30) if rng.random() < 0.3 else None,
            **hard_tolerance(rng, actual, expected),
            **options,
        )


PAIRS = list(itertools.combinations_with_replacement(COMMON, 2))


@pytest.mark.parametrize("names", PAIRS, ids="-".join)
def test_each_least_value_passes_and_the_one_below_fails(names, tiny_blocks):
    for result in hard_comparisons(names):
        for name in ("atol", "rtol", "ulp"):
            try:
                value = getattr(result, f"min_{name}")()
            except InputError:
                assert not result.replace(**{name: 1.79e308}).passed
                continue
            below = value - 1 if name == "ulp" else math.nextafter(value, 0)
            assert result.replace(**{name: value}).passed
            assert not value or not result.replace(**{name: below}).passed


@pytest.mark.parametrize("names", PAIRS, ids="-".join)
def test_the_corners_and_the_lines_between_them_pass(names, tiny_blocks):
    for result in hard_comparisons(names):
        try:
            corners = result.frontier().values
        except InputError:
            assert not result.replace(rtol=0, atol=1.79e308).passed
            continue
        assert (np.diff(corners, axis=0) * [1, -1] > 0).all()
        between = np.nextafter(corners[1:] / 2 + corners[:-1] / 2, np.inf)
        for rtol, atol in [*corners, *between]:
            assert result.replace(rtol=rtol, atol=atol).passed


@pytest.mark.parametrize("options", [{}, {"ulp": 3000}, {"ignore": "near_zero"}], ids=str)
def test_the_frontier_is_whole_and_respects_ulp_and_ignore(rng, options):
    expected = rng.lognormal(0, 3, 300_000).astype(np.float32)
    actual = expected + (1e-4 * np.sqrt(expected) * rng.normal(size=300_000)).astype(np.float32)
    result = compare(actual, expected, rtol=0, atol=0, **options)
    corners = result.frontier().values
    assert len(corners) > 3
    assert corners[-1, 1] == 0
    assert_tight(result, [*corners, *(corners[1:] + corners[:-1]) / 2])


def test_a_smooth_error_is_capped_on_the_safe_side():
    expected = np.linspace(0, 1000, 300_000)
    result = compare(expected + 1e-3 * np.sqrt(expected), expected)
    corners = result.frontier().values
    assert MOST_CORNERS / 4 < len(corners) <= MOST_CORNERS
    assert corners[-1, 1] == 0
    assert_tight(result, corners[::9])
    for rtol, atol in ((corners[1:] + corners[:-1]) / 2)[::9]:
        assert result.replace(rtol=rtol, atol=atol).passed


def test_a_scale_error_has_two_corners(rng):
    expected = rng.standard_normal(1000)
    assert len(compare(1.5 * expected, expected).frontier()) == 2


@pytest.mark.parametrize("etol", [0.001, 0.07, 0.29, 0.999])
def test_etol_lets_the_neediest_go_on_failing(rng, etol):
    errors = rng.permutation(np.r_[1:100, np.nan])
    result = compare(1024 + errors, np.full(100, 1024), rtol=0, atol=0, etol=etol)
    if etol < 0.01:
        with pytest.raises(InputError, match="NaN on one side"):
            result.min_atol()
        return
    wanted = 100 - math.floor(round(100 * etol, 6))
    assert (result.min_atol(), result.min_ulp(), result.min_rtol()) == (
        wanted,
        wanted,
        wanted / 1024,
    )
    assert result.replace(etol=1).min_atol() == 0
    with pytest.raises(InputError, match="does not cover etol"):
        result.frontier()


def test_min_ulp_is_what_replace_needs():
    actual, expected = np.float32([1e-9, 1 + 2**-10]), np.float32([0, 1])
    assert compare(actual, expected, atol=1e-5).min_ulp() == 2**13
    # With no tolerance given, replace(ulp=) turns the default ones off.
    alone = compare(actual, expected)
    assert alone.replace(ulp=alone.min_ulp()).passed
    assert compare(np.int64([2**63 - 1]), np.int64([-(2**63)])).min_ulp() == 2**64 - 1


@pytest.mark.parametrize(
    ("actual", "expected", "options", "reason"),
    [
        ([1, np.nan], [1, 2], {}, r"\(1,\) is NaN on one side"),
        ([np.nan], [np.nan], {}, "equal_nan=True"),
        ([np.inf], [1], {}, "infinite"),
        (np.ma.array([1], mask=True), [1], {}, "masked on one side"),
        ([1], [2], {"where": [False]}, "every element is ignored"),
    ],
)
def test_they_say_so_when_nothing_can_pass(actual, expected, options, reason):
    result = compare(actual, expected, **options)
    for ask in (result.min_atol, result.min_rtol, result.min_ulp, result.frontier):
        with pytest.raises(InputError, match=reason):
            ask()


def test_each_says_when_another_is_the_remedy():
    with pytest.raises(InputError, match="expected to be 0"):
        compare([1.0], [0.0]).min_rtol()
    with pytest.raises(InputError, match="complex"):
        compare([1j], [2j]).min_ulp()
    huge = compare([1.7e308], [-1.7e308])
    with pytest.raises(InputError, match="overflows"):
        huge.min_atol()
    assert huge.min_rtol() == pytest.approx(2)
