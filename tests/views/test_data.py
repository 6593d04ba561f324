"""The Data tab's side in Python: which view suits a pair, its reductions, and its figures."""

import base64
import io
from dataclasses import asdict, replace

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.text import Text

from nbdiff import compare
from nbdiff.views import controls, figure
from nbdiff.views.data.coordinates import coordinates_of
from nbdiff.views.data.envelopes import envelopes
from nbdiff.views.data.view import DataView
from nbdiff.views.panels import Panels
from nbdiff.views.plane import Grid, Plane, Region
from nbdiff.views.server import Server


def drawn(axes, gid):
    lines = [line.get_xydata() for line in axes.lines if line.get_gid() == gid]
    return np.concatenate([np.empty((0, 2)), *lines])


def pictures(result, **view):
    found = result.plot(panel="data", **view)
    return {x.get_gid(): x for axes in found.axes for x in axes.images if x.get_gid()}


def words(drawing):
    drawing.savefig(io.BytesIO(), format="raw")  # which also writes the ticks
    return " ".join(text.get_text().replace("\n", " ") for text in drawing.findobj(Text))


@pytest.mark.parametrize(
    ("shape", "values", "view", "first"),
    [
        ((500,), "normal", ("signal", None, 0, None), "data"),
        ((1, 500, 1), "normal", ("signal", None, 1, None), "data"),
        ((10,), "normal", ("signal", None, 0, None), "map"),
        ((500, 3), "normal", ("signal", 1, 0, None), "data"),
        ((2, 500), "normal", ("signal", 0, 1, None), "data"),
        ((8, 40), "normal", ("matrix", 0, 1, None), "map"),
        ((30, 2, 40), "normal", ("matrix", 0, 2, None), "map"),
        ((30, 40, 3), "bytes", ("image", 0, 1, 2), "data"),
        ((30, 40), "bytes", ("image", 0, 1, None), "data"),
        ((4, 30, 40), "unit", ("image", 1, 2, 0), "data"),
        ((5, 3, 30, 40), "unit", ("image", 2, 3, 1), "data"),
        ((3, 30, 40), "normal", ("matrix", 1, 2, None), "map"),
        ((3, 4, 5), "unit", ("matrix", 1, 2, None), "map"),
    ],
)
def test_signals_and_images_are_told_from_other_arrays(rng, shape, values, view, first):
    x = {
        "normal": rng.standard_normal(shape),
        "unit": rng.random(shape),
        "bytes": rng.integers(256, size=shape, dtype=np.uint8),
    }[values]
    panels = Panels(compare(x, x)._scan)
    best = panels.data.views[0]
    assert ((best.kind, best.rows, best.columns, best.channels), panels.first) == (view, first)


def test_three_dates_are_not_three_colours(rng):
    x = xr.DataArray(rng.random((3, 30, 40)), dims=("time", "y", "x"))
    assert [view.kind for view in Panels(compare(x, x)._scan).data.views] == ["matrix", "signal"]


@pytest.mark.parametrize(
    ("shape", "panel"), [((64,), "data"), ((16, 16, 3), "data"), ((9, 9), "map")]
)
def test_a_bare_compare_shows_signals_and_images_as_they_are(rng, shape, panel):
    result = compare(rng.random(shape), rng.random(shape))
    shown = base64.b64decode(result._repr_mimebundle_()["image/png"])
    assert shown == figure.png(result.plot(panel=panel))


@pytest.mark.parametrize(
    ("shape", "view"),
    [
        ((101,), DataView("signal", None, 0, at=(None,))),
        ((101,), DataView("signal", None, 0, at=(None,), window=Region(0, 13, 1, 62))),
        ((50, 3), DataView("signal", 1, 0, at=(None, None), window=Region(0, 5, 3, 41))),
        ((3, 4, 50), DataView("signal", 0, 2, at=(None, 2, None))),
    ],
)
def test_an_envelope_has_the_extremes_of_each_bin(rng, tiny_blocks, shape, view):
    actual = rng.integers(20, size=shape).astype(float)
    actual[rng.random(shape) < 0.5] = np.nan
    grid = view.grid(shape, (8, 17))
    members = {}
    for position, index in enumerate(np.ndindex(shape)):
        if (cell := grid.cell_of(index)) and not np.isnan(actual[index]):
            members.setdefault(cell, []).append(position)
    found = envelopes(compare(actual, 0)._scan, grid, ["actual"])["actual"]
    for cell in np.ndindex(grid.shape):
        extremes = [pick(members.get(cell, [-1]), key=actual.item) for pick in (min, max)]
        assert found.positions[:, *cell].tolist() == extremes
        values = [np.nan if at < 0 else actual.item(at) for at in extremes]
        np.testing.assert_array_equal(found.values[:, *cell], values)


@pytest.mark.parametrize("wrap", [np.asarray, lambda x: da.from_array(x, (700, 1000))])
def test_the_error_is_binned_by_inputs_in_any_order(rng, wrap):
    x = rng.uniform(-1, 1, (1100, 1000))  # too large to be read whole
    x[0, :3] = -1, 1, np.nan
    scan = compare(wrap(np.nan_to_num(x)), wrap(np.zeros(x.shape)), inputs=wrap(x))._scan
    panel = Panels(scan).data
    view = panel.views[0]
    found = envelopes(scan, view.grid(x.shape, (1, 4)), ["signed"], panel.input_axis(view))
    edges = np.linspace(-1, 1, 5)
    np.testing.assert_allclose(found["signed"].values[:, 0], [edges[:-1], edges[1:]], atol=1e-4)
    assert panel.scales.inputs.left_out == 1


def test_one_spike_stays_visible_among_millions():
    expected = np.zeros(4_000_000, np.float32)
    actual = expected.copy()
    actual[1_234_567] = -3
    values, errors = compare(actual, expected, atol=0.5).plot(panel="data").axes
    assert drawn(values, "actual")[:, 1].min() == -3
    assert not drawn(values, "expected")[:, 1].any()
    assert drawn(values, "violation").tolist() == [[pytest.approx(1_234_567, abs=2500), -3]]
    assert drawn(errors, "violation")[:, 1].tolist() == [3]
    assert errors.get_yscale() == "log"
    assert set(drawn(errors, "allowance")[:, 1]) == {0.5}


def test_the_allowance_of_ulps_is_their_size():
    expected = np.float32([1, 1.5, 2, 100])
    errors = compare(expected, expected, ulp=3).plot(panel="data").axes[1]
    assert drawn(errors, "allowance")[:, 1].tolist() == (3 * np.spacing(expected)).tolist()


def test_a_table_has_a_plot_for_each_column_and_ticks_on_the_calendar():
    days = pd.date_range("2021-03-17", periods=1500, tz="Europe/Oslo", name="$day")
    expected = pd.DataFrame({r"$\oops$": 1.0, "rain": 2.0}, days)
    drawing = compare(expected.assign(rain=5.0), expected).plot(panel="data")
    assert [set(drawn(axes, "actual")[:, 1]) for axes in drawing.axes[:2]] == [{1}, {5}]
    assert r"$\oops$" in words(drawing)
    assert "error of rain" in words(drawing)
    ticks = {x.get_text(): x.get_position()[0] for x in drawing.axes[2].get_xticklabels()}
    assert ticks["2023"] == pytest.approx(days.get_loc("2023-01-01"))


@pytest.mark.parametrize("step", [1, -1], ids=["rising", "falling"])
@pytest.mark.parametrize("dims", [("lat", "lon"), ("lon", "lat")], ids="-".join)
def test_north_is_up(step, dims):
    lat, lon = np.arange(-80.0, 81, 10)[::step], np.arange(0.0, 360, 10)
    field = xr.DataArray(np.add.outer(lat, 0 * lon), {"lat": lat, "lon": lon}).transpose(*dims)
    image = pictures(compare(field, field))["actual"]
    brightness = image.get_array()[:, 0, :3].sum(1)
    assert round(image.axes.get_ylim()[1]) in range(
        brightness.argmax() - 1, brightness.argmax() + 2
    )
    ticks = {x.get_text(): x.get_position()[1] for x in image.axes.get_yticklabels()}
    assert ticks["60"] == pytest.approx(lat.tolist().index(60))


def test_an_image_has_its_true_colours_with_channels_first_or_last(rng):
    actual, expected = rng.integers(256, size=(2, 20, 30, 3), dtype=np.uint8)
    first = (np.moveaxis(x, 2, 0)[None] / 255 for x in (actual, expected))
    for found in map(pictures, (compare(actual, expected), compare(*first))):
        assert (found["actual"].get_array()[..., :3] == actual).all()
        assert (found["expected"].get_array()[..., :3] == expected).all()


def test_the_sides_share_a_scale_and_the_difference_has_a_sign():
    expected = np.arange(6.0).reshape(2, 3)
    actual = np.array([[5, 1, 2], [3 - 1e-4, 4, np.nan]])
    found = {key: np.int_(x.get_array()) for key, x in pictures(compare(actual, expected)).items()}
    assert found["actual"][0, 0].tolist() == found["expected"][1, 2].tolist()
    assert found["actual"][1, 2, 3] == 0
    warmth = found["difference"][..., 0] - found["difference"][..., 2]
    assert np.sign(np.fix(warmth / 20)).tolist() == [[1, 0, 0], [-1, 0, 0]]
    assert found["difference"][1, 2].tolist() == [0, 0, 0, 255]


def test_the_slice_is_that_of_the_worst_element_unless_one_is_named():
    actual = np.zeros((4, 10, 12))
    actual[2, 5, 6] = 1
    result = compare(actual, 0)
    assert "one of 4 slices: axis 0 at 2" in words(result.plot(panel="data"))
    assert "one of 4 slices: axis 0 at 1" in words(result.plot(panel="data", at={0: 1}))
    assert pictures(result, axes=(2, 0))["actual"].get_array().shape[:2] == (12, 4)
    curve = result.plot(panel="data", axes=[1]).axes[0]
    assert drawn(curve, "actual")[:, 1].tolist() == actual[2, :, 6].tolist()


def test_the_error_against_the_inputs_has_the_shape_of_the_mistake(rng):
    x = rng.uniform(-2, 2, (50, 400))
    errors = compare(x + 1e-3 * np.sin(3 * x), x, inputs=x).plot(panel="data").axes[1]
    points = drawn(errors, "error")
    along, error = points[np.isfinite(points[:, 1])].T
    assert len(along) > 1000
    np.testing.assert_allclose(error, 1e-3 * np.sin(3 * along), atol=1e-5)


@pytest.mark.parametrize("shape", [(), (4,), (2, 2)], ids=str)
@pytest.mark.parametrize(
    "values", [[0.0], [5e-324, 0], [1.7e308, -1.7e308], [np.nan, np.inf], [1j, 2], [True]], ids=str
)
def test_extreme_values_can_be_drawn(values, shape):
    expected = np.resize(values, shape)
    inputs = {"inputs": expected} if shape == (4,) else {}
    result = compare(np.resize(values[::-1], shape), expected, **inputs)
    assert "actual" in words(result.plot(panel="data"))


@pytest.mark.parametrize("window", [None, Region(0, 1000, 1, 9000)])
def test_the_kernel_sends_all_that_a_curve_needs_as_the_settings_move(rng, window):
    expected = rng.standard_normal(20_000)
    result = compare(expected + 0.1 * rng.standard_normal(20_000), expected, rtol=0, atol=0.3)
    server = Server(result._scan, lambda **options: result._with(options)[1])
    view = replace(Panels(result._scan).data.views[0], window=window)
    layout = asdict(Grid.for_plane(Plane.for_shape((20_000,)), (2, 2)))
    for move in ({}, {"rtol": 0.3, "atol": 0}, {"ignore": "near_zero", "near_zero": 1}):
        scan = result.replace(**move)._scan
        request = {"type": "excerpt", "layout": layout, "metric": "ratio", "data": asdict(view)}
        _, columns = server.answer(request | {"settings": controls.values(scan)})
        found = envelopes(scan, view.grid((20_000,)), ["actual", "expected", "error", "ratio"])
        ratio = found.pop("ratio")
        needed = [ratio.positions[1][ratio.values[1] > 1], *(x.positions for x in found.values())]
        assert set(np.concatenate(needed, None)) - {-1} <= set(columns["positions"])
        assert len(columns["positions"]) < 8000


@pytest.mark.parametrize(
    ("second", "knots"),
    [("1970-01-01 00:00:01", ([0, 1], [0, 1000])), ("1970-01-01", None), ("later", None)],
)
def test_rising_dates_of_a_text_file_place_its_rows_beside_other_labels(second, knots, tmp_path):
    path = tmp_path / "run.csv"
    path.write_text(f"time,status,a,b\n1970-01-01 00:00:00,ok,1,2\n{second},late,3,4\n")
    found = coordinates_of(compare(path, path)._scan.pair, 0)
    assert (found.knots, found.is_time) == (knots, knots is not None)
