"""Whatever was not compared is named, and numbers that were not compared fail a set."""

import json
import re
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import torch
import xarray as xr
import zarr
from PIL import Image

import nbdiff
from nbdiff import InputError, assert_close, check_consistency, compare, compare_all, load
from nbdiff.views.sets.table import overview

pytestmark = pytest.mark.usefixtures("scratch")
ONES = np.ones(3)


def skipped(result):
    return {item["name"]: item["reason"] for item in result.to_dict()["skipped"]}


@pytest.fixture
def runs():
    for run in "new", "old":
        Path(run).mkdir()
        np.save(f"{run}/x.npy", ONES)
    return "new", "old"


def test_a_folder_lists_what_holds_no_arrays_and_still_passes(runs):
    for run in runs:
        for name in "notes.md", "README.txt", ".hidden.npy", "log.txt":
            Path(run, name).write_text(f"the {run} run")
        np.save(f"{run}/names.npy", np.array([run]))
    Path("new/up").symlink_to("..")
    result = compare_all(*runs)
    assert (result.passed, list(result)) == (True, ["x"])
    assert skipped(result) == {
        ".hidden.npy": "hidden",
        "notes.md": "unknown format",
        "up": "link to its own folder",
    } | dict.fromkeys(("README.txt", "log.txt", "names"), "text")
    line = str(result).splitlines()[-1]
    assert line.startswith("not compared: ")
    assert re.search(r"notes.md \(unknown format\)[^;]* in actual and expected", line)
    assert overview(result._set_summary)["remarks"] == [line]
    assert line in result.to_html("report.html").read_text()


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("history.nc", lambda path, x: xr.DataArray([x], name="h").to_netcdf(path, engine="scipy")),
        (
            "history.001",
            lambda path, x: xr.DataArray([x], name="h").to_netcdf(path, engine="h5netcdf"),
        ),
        ("metrics.json", lambda path, x: Path(path).write_text(json.dumps({"loss": x}))),
        ("x.png", lambda path, x: Image.new("L", (2, 2), int(x)).save(path)),
        ("log.txt", lambda path, x: Path(path).write_text(f"tensor([{x}])")),
    ],
)
def test_two_folders_that_differ_in_one_file_fail(name, write, runs):
    for run, value in zip(runs, (1.5, 40.0), strict=True):
        write(f"{run}/{name}", value)
    result = compare_all(*runs)
    assert (result.passed, result["x"].passed) == (False, True)


def test_a_linked_folder_is_followed(runs):
    for run, value in zip(runs, (1, 2), strict=True):
        Path(f"{run}_data").mkdir()
        np.save(f"{run}_data/y.npy", ONES * value)
        Path(run, "data").symlink_to(f"../{run}_data")
    assert compare_all(*runs)["data/y"].violations == 3


def test_what_lies_beside_a_model_is_compared_or_listed(runs):
    for run, value in zip(runs, (1, 2), strict=True):
        safetensors.numpy.save_file({"w": ONES}, f"{run}/model.safetensors", {"step": str(value)})
        Path(run, "config.json").write_text('{"layers": 2}')
        torch.save({"momentum": torch.ones(2) * value, "name": "sgd"}, f"{run}/optimizer.pt")
    result = compare_all(*runs)
    assert {name: x.passed for name, x in result.items()} == {
        "optimizer/momentum": False,
        "w": True,
        "x": True,
    }
    assert set(skipped(result)) == {"@step", "config.json", "optimizer/name"}


def add_link(file):
    file["odd"] = h5py.ExternalLink("other.h5", "/d")


def add_ragged(file):
    file.create_dataset("odd", (2,), h5py.vlen_dtype(float))[0] = [1, 2]


def add_unknown_type(file):
    h5py.h5d.create(file.id, b"odd", h5py.h5t.UNIX_D32LE, h5py.h5s.create_simple((2,)))


@pytest.mark.parametrize(
    ("add", "cause"), [(add_link, "link"), (add_ragged, "ragged"), (add_unknown_type, "by h5py")]
)
def test_numbers_that_are_not_read_fail_the_set_and_spoil_nothing_else(add, cause):
    with h5py.File("a.h5", "w") as file:
        file["plain"] = ONES
        add(file)
    result = compare_all("a.h5", "a.h5")
    assert (result.passed, result["plain"].passed, list(load("a.h5"))) == (False, True, ["plain"])
    assert cause in result.errors["odd"]
    assert not check_consistency({"first": "a.h5", "second": "a.h5"})
    with pytest.raises(AssertionError, match=cause):
        assert_close("a.h5", "a.h5")
    with pytest.raises(InputError, match=cause):
        load("a.h5:odd")
    with pytest.raises(InputError, match="2 arrays: 'plain', 'odd'"):
        compare("a.h5", ONES)


def test_one_odd_zarr_array_does_not_spoil_its_group():
    group = zarr.open_group("a.zarr", mode="w")
    for name in "odd", "plain":
        group.create_array(name, shape=(3,), dtype="f8")[:] = ONES
    Path("a.zarr/odd/zarr.json").write_text("{")
    result = compare_all("a.zarr", "a.zarr")
    assert (list(result), list(result.errors)) == (["plain"], ["odd"])


def test_a_pair_names_what_else_its_files_hold_in_every_view():
    with h5py.File("a.h5", "w") as file:
        file["x"], file["title"] = ONES, "words"
        file["x"].attrs["units"] = "K"
    result, line = (
        compare("a.h5", ONES),
        "not compared: title (text), x@units (attribute) in a.h5",
    )
    assert result.passed
    assert line in str(result)
    assert line in repr(result.explore())
    assert line in str(result.replace(atol=1, names=("p", "q")))
    assert line in str(nbdiff.open_case(result.save("case.npz")))


def test_text_in_memory_and_in_an_npz_is_listed():
    np.savez("a.npz", x=ONES, note="hello")
    for side in "a.npz", dict(np.load("a.npz")), {"x": ONES, "note": "hello"}:
        result = compare_all(side, "a.npz")
        assert (result.passed, skipped(result)) == (True, {"note": "text"})
    assert load("a.npz")["note"] == "hello"
    assert skipped(compare_all({"x": 1, "image": "cat.png"}, {"x": 1})) == {"image": "text"}
    assert compare_all("a.npz", {"x": ONES, "note": 5}).missing == ["note"]


def test_a_long_list_is_counted_in_the_line_and_whole_in_json():
    side = {"x": ONES} | {f"note{k}": "words" for k in range(20)}
    result = compare_all(side, {"x": ONES})
    assert str(result).endswith("note5 and 14 more (text) in actual")
    assert len(skipped(result)) == 20


@pytest.mark.parametrize("size", [5, 5000])
def test_a_pass_that_zeros_would_get_too_is_flagged_in_a_set(size, rng):
    table = pd.DataFrame(
        {"tiny": 1e-10 * rng.uniform(1, 2, size), "usual": rng.uniform(1, 2, size)}
    )
    result = compare_all(table * [2, 1], table)
    assert result.passed
    assert "an array of zeros would pass in most elements of tiny." in str(result)
    assert "100%" in result.table().loc["tiny", "evidence"]
    assert "zeros" not in str(compare_all(table, table, atol=0))


def test_exactly_as_many_entries_as_the_limit_are_allowed(monkeypatch):
    monkeypatch.setattr("nbdiff.sources.files.common.MOST_ENTRIES", 4)

    def sides(count):
        arrays = {f"a{k}": ONES for k in range(count)}
        np.savez(f"{count}.npz", **arrays)
        with h5py.File(f"{count}.h5", "w") as file:
            file.create_group("group").update(arrays)
        Path(f"{count}/inner").mkdir(parents=True)
        for name in arrays:
            np.save(f"{count}/inner/{name}", ONES)
        return arrays, {"outer": arrays}, f"{count}.npz", f"{count}.h5", str(count)

    assert [len(compare_all(side, side)) for side in sides(4)] == [4] * 5
    for side in sides(5):
        with pytest.raises(InputError, match="more than 4 entries"):
            compare_all(side, side)


@pytest.mark.parametrize("engine", ["scipy", "h5netcdf", "zarr"])
def test_units_that_differ_are_stated_on_every_route(engine):
    sides = [xr.Dataset({"ssh": ("x", ONES, {"units": x}), "y": ("x", ONES)}) for x in ("cm", "m")]
    paths = [f"{x}.{'zarr' if engine == 'zarr' else 'nc'}" for x in "ab"]
    for side, path in zip(sides, paths, strict=True):
        if engine == "zarr":
            side.to_zarr(path, consolidated=False)
        else:
            side.to_netcdf(path, engine=engine)
    for both in sides, paths, (paths[0], sides[1]):
        result = compare_all(*both)
        assert result.passed
        assert str(result).splitlines()[2:] == [
            "units differ: ssh (cm, m)",
            "not compared: ssh@units (attribute) in actual and expected",
        ]
    for both in [x["ssh"] for x in sides], [f"{x}:ssh" for x in paths]:
        result = compare(*both)
        assert (result.passed, skipped(result)) == (True, {"@units": "attribute"})
        assert "units differ: cm, m\n" in str(result)
        assert "units differ: cm, m\n" in str(nbdiff.open_case(result.save("case.npz")))
        assert "units differ" not in str(compare(both[0], both[0]))
