"""Whatever writes a table or a grid, and to whichever format: one changed value never passes."""

import json
import warnings
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.io
import tifffile
import xarray as xr

from nbdiff import InputError, compare, compare_all, load

pytestmark = pytest.mark.usefixtures("scratch")
EXACT = {"rtol": 0, "atol": 0, "equal_nan": True}
TABLES, GRIDS = 10, 4  # drawn for each way of writing


def random_columns(rng, largest):
    """Lists of floats or of integers, with None for gaps, and whole rows and columns of gaps."""
    height, width = rng.integers(2, 7), rng.integers(1, 5)
    columns = [
        [
            (rng.integers(-8000, 8000, height) / 8 + 1 / 16).tolist(),
            rng.integers(0, 5, height).tolist(),
            (largest - rng.integers(1, 9, height)).tolist(),
        ][rng.integers(3)]
        for _ in range(width)
    ]
    gaps = rng.random((height, width)) < rng.choice([0, 0.25])
    gaps |= (rng.random((height, 1)) < 0.2) | (rng.random(width) < 0.15)
    gaps[rng.integers(height), rng.integers(width)] = False
    return [
        [None if gap else x for x, gap in zip(*both, strict=True)]
        for both in zip(columns, gaps.T, strict=True)
    ]


def with_one_change(columns, rng):
    """Add 1 to a value, remove it, or fill a gap."""
    changed = [list(column) for column in columns]
    column = changed[rng.integers(len(changed))]
    at = rng.integers(len(column))
    column[at] = 1 if column[at] is None else None if rng.random() < 0.3 else column[at] + 1
    return changed


def as_pandas(columns):
    return pd.DataFrame({f"c{k}": pd.array(x, dtype_of(x)) for k, x in enumerate(columns)})


def dtype_of(column):
    return "Int64" if {type(x) for x in column} - {type(None)} == {int} else "float64"


def as_polars(columns):
    kinds = {"Int64": pl.Int64, "float64": pl.Float64}
    return pl.DataFrame(
        [pl.Series(f"c{k}", x, kinds[dtype_of(x)], strict=False) for k, x in enumerate(columns)]
    )


def as_numpy(columns):
    return np.array(columns, float).T


def with_two_levels(columns):
    table = as_pandas(columns)
    return table.set_axis(pd.MultiIndex.from_arrays([table.index // 2, table.index % 2]))


def save_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["group/values"] = values


EVERY_INTEGER, FLOATS_HOLD, EXCEL_HOLDS = 2**62, 2**53 - 9, 10**15 - 9
# By file name: how it is written, and the largest integer that this way of writing keeps.
WRITERS = {
    "pandas.csv": (lambda x, path: as_pandas(x).to_csv(path, index=False), EVERY_INTEGER),
    "index.csv": (lambda x, path: as_pandas(x).to_csv(path), EVERY_INTEGER),
    "levels.csv": (lambda x, path: with_two_levels(x).to_csv(path), EVERY_INTEGER),
    "bare.csv": (
        lambda x, path: as_pandas(x).to_csv(path, index=False, header=False),
        EVERY_INTEGER,
    ),
    "german.csv": (
        lambda x, path: as_pandas(x).to_csv(path, sep=";", decimal=",", index=False),
        EVERY_INTEGER,
    ),
    "spaces.csv": (lambda x, path: as_pandas(x).to_csv(path, sep=" ", index=False), EVERY_INTEGER),
    "pandas.tsv": (lambda x, path: as_pandas(x).to_csv(path, sep="\t", index=False), EVERY_INTEGER),
    "pandas.csv.gz": (lambda x, path: as_pandas(x).to_csv(path, index=False), EVERY_INTEGER),
    "pandas.parquet": (lambda x, path: as_pandas(x).to_parquet(path), EVERY_INTEGER),
    "levels.parquet": (lambda x, path: with_two_levels(x).to_parquet(path), EVERY_INTEGER),
    "pandas.feather": (lambda x, path: as_pandas(x).to_feather(path), EVERY_INTEGER),
    "pandas.xlsx": (lambda x, path: as_pandas(x).to_excel(path, index=False), EXCEL_HOLDS),
    "index.xlsx": (lambda x, path: as_pandas(x).to_excel(path), EXCEL_HOLDS),
    "pandas.json": (lambda x, path: as_pandas(x).to_json(path, orient="records"), EVERY_INTEGER),
    "columns.json": (lambda x, path: as_pandas(x).to_json(path), EVERY_INTEGER),
    "polars.csv": (lambda x, path: as_polars(x).write_csv(path), EVERY_INTEGER),
    "polars.tsv": (lambda x, path: as_polars(x).write_csv(path, separator="\t"), EVERY_INTEGER),
    "polars.parquet": (lambda x, path: as_polars(x).write_parquet(path), EVERY_INTEGER),
    "polars.arrow": (lambda x, path: as_polars(x).write_ipc(path), EVERY_INTEGER),
    "polars.json": (lambda x, path: as_polars(x).write_json(path), EVERY_INTEGER),
    "lists.json": (
        lambda x, path: Path(path).write_text(json.dumps([*zip(*x, strict=True)])),
        EVERY_INTEGER,
    ),
    "numpy.txt": (lambda x, path: np.savetxt(path, as_numpy(x)), FLOATS_HOLD),
    "numpy.txt.gz": (lambda x, path: np.savetxt(path, as_numpy(x)), FLOATS_HOLD),
    "numpy.npy": (lambda x, path: np.save(path, as_numpy(x)), FLOATS_HOLD),
    "numpy.npz": (lambda x, path: np.savez(path, x=as_numpy(x), note="run"), FLOATS_HOLD),
    "numpy.h5": (lambda x, path: save_hdf5(path, as_numpy(x)), FLOATS_HOLD),
    "numpy.mat": (lambda x, path: scipy.io.savemat(path, {"s": {"x": as_numpy(x)}}), FLOATS_HOLD),
    "numpy.tif": (
        lambda x, path: tifffile.imwrite(path, as_numpy(x), photometric="minisblack"),
        FLOATS_HOLD,
    ),
}
# These can be read in two ways, or not at all, so an error may be the right answer.
MAY_BE_REFUSED = {"bare.csv", "spaces.csv"}


def passes(compare_with, *sides):
    try:
        return compare_with(*sides, **EXACT).passed
    except InputError:
        return False


def written_to_two_folders(name, write, first, second):
    for folder, content in ("a", first), ("b", second):
        Path(folder).mkdir(exist_ok=True)
        write(content, f"{folder}/{name}")
    return f"a/{name}", f"b/{name}"


def assert_is_all_there(path, columns):
    """But for rows of gaps at the end, which a text file is told to have lost."""
    found = np.array(load_one(path).tolist(), object).reshape(-1, len(columns))
    rows = [list(row) for row in zip(*columns, strict=True)]
    assert [[None if x != x else x for x in row] for row in found] == rows[: len(found)]
    assert {x for row in rows[len(found) :] for x in row} <= {None}
    result = compare(path, path, **EXACT)
    assert result.passed
    assert len(found) == len(rows) or "(empty)" in str(result)


def load_one(path):
    found = load(path)
    return found if hasattr(found, "shape") else next(iter(found.values()))


@pytest.mark.parametrize("name", WRITERS)
def test_a_changed_table_never_passes(name):
    write, largest = WRITERS[name]
    for seed in range(TABLES):
        rng = np.random.default_rng(seed)
        columns = random_columns(rng, largest)
        changed = with_one_change(columns, rng)
        paths = written_to_two_folders(name, write, columns, changed)
        assert not passes(compare, *paths), (columns, changed)
        assert not passes(compare_all, "a", "b"), (columns, changed)
        assert not passes(compare, paths[1], as_polars(columns)), (columns, changed)
        if name not in MAY_BE_REFUSED:  # or refusing every file would do
            assert_is_all_there(paths[0], columns)
            assert passes(compare_all, "a", "a")


@pytest.mark.parametrize("make", [as_pandas, as_polars, lambda x: pa.table(as_pandas(x))])
@pytest.mark.parametrize("compare_with", [compare, compare_all])
def test_a_changed_table_in_memory_never_passes(make, compare_with):
    for seed in range(TABLES):
        rng = np.random.default_rng(seed)
        columns = random_columns(rng, EVERY_INTEGER)
        assert compare_with(make(columns), as_polars(columns)[:, ::-1], **EXACT)
        assert not compare_with(make(with_one_change(columns, rng)), make(columns), **EXACT)


def random_grid(rng, has_64_bits):
    """Stored numbers as xarray would write them, with the attributes that give them meaning."""
    dtype = np.dtype(rng.choice(["i1", "i2", "i4", "f4", "f8", *["i8"] * 2 * has_64_bits]))
    shape = tuple(rng.integers(1, 5, rng.integers(1, 4)))
    stored = (rng.integers(0, 50, shape) + 2**62 * (dtype == "i8")).astype(dtype)
    attributes = {"_FillValue": dtype.type(-99)}
    stored[rng.random(shape) < 0.2] = -99
    stored[rng.random(shape[0]) < 0.2] = -99
    if dtype.itemsize < 4 or (dtype == "i4" and rng.random() < 0.5):
        attributes |= {"scale_factor": rng.choice([0.01, 0.5]), "add_offset": 273.15}
    dimensions = ("time", "lat", "lon")[: len(shape)]
    coordinates = {x: np.arange(n) * 0.1 for x, n in zip(dimensions, shape, strict=True)}
    coordinates["time"] = pd.date_range("2020", periods=shape[0])
    return xr.Dataset({"t": (dimensions, stored, attributes)}, coordinates)


def changed_grid(grid, rng):
    """Change one stored value, one coordinate, or what the stored values mean."""
    changed = grid.copy(deep=True)
    values, choice = changed["t"].data.reshape(-1), rng.integers(4)
    if choice == 0:
        return changed.assign_coords(time=changed["time"] + np.timedelta64(1, "D"))
    if choice == 1 and "add_offset" in changed["t"].attrs and (values != -99).any():
        changed["t"].attrs["add_offset"] += 2
    else:
        values[rng.integers(len(values))] += 1
    return changed


GRID_WRITERS = {
    "classic.nc": lambda grid, path: grid.to_netcdf(path, engine="scipy", unlimited_dims=["time"]),
    "hdf5.nc": lambda grid, path: grid.to_netcdf(path, engine="h5netcdf"),
    "plain.h5": lambda grid, path: grid.to_netcdf(path, engine="h5netcdf"),
    "two.zarr": lambda grid, path: grid.to_zarr(path, mode="w", zarr_format=2),
    "three.zarr": lambda grid, path: grid.to_zarr(path, mode="w", zarr_format=3),
}


@pytest.mark.parametrize("name", GRID_WRITERS)
def test_a_changed_grid_never_passes(name):
    for seed in range(GRIDS):
        rng = np.random.default_rng([seed, len(name)])
        grid = random_grid(rng, has_64_bits=name != "classic.nc")
        with warnings.catch_warnings(action="ignore"):
            paths = written_to_two_folders(name, GRID_WRITERS[name], grid, changed_grid(grid, rng))
        assert not passes(compare, *paths), grid
        assert not passes(compare_all, "a", "b"), grid
        assert compare_all(paths[0], paths[0], **EXACT)
        meant = xr.decode_cf(grid)
        assert compare_all(paths[0], meant.transpose(), rtol=1e-15, atol=0, equal_nan=True)
