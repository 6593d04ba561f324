"""The data of the charts and of the inspector."""

import io
import math

import numpy as np
import pytest

from nbdiff import InputError, compare
from nbdiff.analysis.distributions import Bins
from nbdiff.core.formats import FORMATS
from nbdiff.views.bits import Layout
from nbdiff.views.panels import Panels
from tests.support.hard_pairs import DTYPES, hard_values
from tests.support.oracle import python_values
from tests.views.test_figure import words

PANELS = ["pass_region", "magnitude", "histograms", "profiles", "inspector"]


def counts(result, panel):
    return Panels(result._scan).with_counts(panel).counts(result._scan)


def drawn(figure, gid):
    return figure.findobj(lambda artist: artist.get_gid() == gid)


def test_the_histograms_count_each_judged_pair_once(tiny_blocks):
    errors = np.r_[np.zeros(20), 1, 1, -2, 3, 4, np.nan, 9]
    result = compare(errors, 0, precision="int8", atol=2, where=errors != 9, unrounded=0.5 + errors)
    ulps, signed, ties = counts(result, "histograms")
    assert ulps.tolist() == [[20, 2, 1, 0, 0], [0, 0, 1, 1, 0]]
    assert signed.tolist() == [[0, 0, 1, 0, 20, 2, 0, 0, 0], [0, 0, 0, 0, 0, 0, 0, 1, 1]]
    assert ties.sum(axis=1).tolist() == [23, 2]


@pytest.mark.parametrize(("bottom", "top"), [(-6, 0), (-1, 0), (-9, 3), (-307, 308)])
def test_logarithmic_bins_have_their_edges_in_place(rng, bottom, top):
    bins = Bins("absolute", float(f"1e{bottom}"), float(f"1e{top}"), 96, log=True)
    edges = np.linspace(bottom, top, 97)
    near_edges = np.add.outer(edges, [-1e-6, 1e-6]).ravel()
    powers = np.r_[near_edges, rng.uniform(bottom - 0.2, top + 0.2, 20_000)]
    expected = np.searchsorted(edges[1:-1], powers) + 1
    assert bins.bin_of(10.0**powers).tolist() == expected.tolist()
    assert bins.bin_of(np.array([0, 5e-324, np.inf])).tolist() == [0, 1, 96]


def test_a_lone_outlier_has_its_own_cell_in_the_density(rng):
    expected = np.r_[rng.lognormal(size=300_000), 1e6]
    actual = expected * (1 + 1e-9)
    actual[-1] += 50
    result = compare(actual, expected)
    [[column, row]] = np.argwhere(counts(result, "magnitude")[0][1])
    for axis, cell, value in zip(
        Panels(result._scan).with_counts("magnitude").axes, (column, row), (1e6, 50), strict=True
    ):
        assert axis.extents()[0][cell] - 1e-9 <= axis.place(value) < axis.extents()[1][cell]
    colours = drawn(result.plot(panel="magnitude"), "density")[0].get_array()
    assert colours[row + 1, column + 1, 3] >= 0.6


def test_profiles_follow_each_axis(rng, tiny_blocks):
    errors = rng.random((3, 1, 260, 2))
    errors[1, 0, 100, 0] = np.nan
    first, long, last = counts(compare(errors, 0, atol=0.9), "profiles")
    np.testing.assert_allclose(first.mean, np.nanmean(errors, axis=(1, 2, 3)))
    assert last.largest.tolist() == np.nanmax(errors, axis=(0, 1, 2)).tolist()
    per_row = (~(errors <= 0.9)).sum(axis=(0, 1, 3))
    assert long.violations.tolist() == np.add.reduceat(per_row, range(0, 260, 3)).tolist()
    assert (long.worst[33], long.worst[0]) == (100, errors[:, 0, :3].max(axis=(0, 2)).argmax())


def test_the_figure_puts_the_setting_on_the_right_side_of_the_frontier(rng):
    expected = rng.standard_normal(1000)
    result = compare(expected + 1e-4 * rng.standard_normal(1000), expected, rtol=1e-5)
    for factor in (0.8, 1.25):
        figure = result.replace(atol=factor * result.min_atol()).plot(panel="pass_region")
        [[x, y]], line = (drawn(figure, gid)[0].get_xydata() for gid in ("now", "frontier"))
        assert (y > np.interp(x, *line.T)) == (factor > 1)
    assert "NaN on one" in words(compare([np.nan], [1]).plot(panel="pass_region")).replace(
        "\n", " "
    )


def test_the_inspector_shows_the_worst_element_or_the_one_named(requantize):
    result = compare(**requantize)
    figure = result.plot(panel="inspector")
    assert "".join(bit.get_text() for bit in drawn(figure, "bit")) == "1100000111000000"
    assert "Before rounding: -63.5" in words(figure)
    assert "element (2, 0, 1, 9)" in words(
        result.plot(panel="inspector", at=dict(enumerate((2, 0, 1, -1))))
    )


@pytest.mark.parametrize("name", [name for name in DTYPES if "complex" not in name])
def test_bits_are_those_in_memory_and_neighbours_one_ulp_away(rng, name):
    layout, values = Layout.for_format(FORMATS[name]), hard_values(rng, name, 60)
    width = sum(layout.widths)
    for value, stored in zip(
        python_values(values), values.view(f"u{values.itemsize}").tolist(), strict=True
    ):
        if math.isnan(value):
            continue
        assert layout.spell(value) == format(stored % 2**width, f"0{width}b")
        for neighbour in layout.neighbours(value):
            if neighbour is not None:
                both = np.array(
                    [neighbour, value], np.float64 if "float" in name else object
                ).astype(values.dtype)
                assert compare(both[:1], both[1:]).ulp_map() == 1


@pytest.mark.parametrize(
    "values",
    [1.0, [], [0.0], [5e-324], [1.7e308, -1.7e308], [np.nan, np.inf], [1j, 2], [True]],
    ids=str,
)
def test_every_panel_draws_extreme_values(values):
    result = compare(np.flip(values), np.multiply(values, 0.5))
    for panel in PANELS:
        figure = result.plot(panel=panel)
        figure.savefig(io.BytesIO(), dpi=30)
        assert ("PASS" if result else "FAIL") in words(figure)


def test_a_panel_that_does_not_exist_is_refused():
    with pytest.raises(InputError, match="pass_region"):
        compare(1, 2).plot(panel="frontier")
    with pytest.raises(InputError, match="Give panel='profiles'"):
        compare(1, 2).plot("profiles")
