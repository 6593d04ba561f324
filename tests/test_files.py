import io
import pickle
import zipfile

import ml_dtypes
import numpy as np
import pytest

from nbdiff import InputError, compare, load

VALUES = np.arange(12.0).reshape(3, 4)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


@pytest.mark.parametrize(
    "values", [VALUES, VALUES.T, VALUES.astype(">i2"), np.array(1.5), VALUES[:0]]
)
def test_npy_is_mapped_read_only(values, tmp_path):
    np.save("a.npy", values)
    loaded = load(tmp_path / "a.npy")
    assert isinstance(loaded, np.memmap)
    assert not loaded.flags.writeable
    np.testing.assert_array_equal(loaded, values, strict=True)


def test_npz_is_a_mapping_unless_a_key_is_given():
    np.savez_compressed("run 12:30.npz", **{"a": VALUES, "dense/bias:0": -VALUES})
    assert list(load("run 12:30.npz")) == ["a", "dense/bias:0"]
    np.testing.assert_array_equal(load("run 12:30.npz", "a"), VALUES)
    np.testing.assert_array_equal(load("run 12:30.npz:dense/bias:0"), -VALUES)


def test_compare_takes_the_only_array_of_a_file_and_asks_which_of_several():
    np.savez("one.npz", VALUES)
    np.savez("two.npz", x=VALUES, y=VALUES + 1)
    assert compare("one.npz", "two.npz:x")
    with pytest.raises(InputError, match=r"2 arrays: 'x', 'y'.*two\.npz:x"):
        compare("one.npz", "two.npz")
    with pytest.raises(InputError, match=r"no array 'z'.*'x', 'y'"):
        load("two.npz:z")


def test_bfloat16_saved_as_bytes_needs_its_dtype():
    np.save("a.npy", VALUES.astype(ml_dtypes.bfloat16))
    with pytest.raises(InputError, match="dtype='bfloat16'"):
        compare("a.npy", VALUES)
    with pytest.raises(InputError, match="2-byte values"):
        load("a.npy", dtype="float8_e4m3fn")
    assert compare(load("a.npy", dtype="bfloat16"), VALUES, rtol=0, atol=0)


def test_float8_e5m2_which_numpy_cannot_read_back_is_explained():
    values = VALUES.astype(ml_dtypes.float8_e5m2)
    np.save("a.npy", values)
    with pytest.raises(InputError, match="float8_e5m2"):
        load("a.npy")
    np.save("a.npy", values.view("V1"))
    assert compare(load("a.npy", dtype="float8_e5m2"), values)


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
def test_a_file_cut_anywhere_is_refused(save, tmp_path):
    whole = saved(save, VALUES)
    for length in range(len(whole)):
        (tmp_path / "cut").write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut off"):
            compare("cut", VALUES)


def test_a_header_that_promises_terabytes_is_refused_before_any_is_allocated():
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    with zipfile.ZipFile("a.npz", "w") as archive:
        archive.writestr("a.npy", saved(np.lib.format.write_array_header_1_0, header))
    with pytest.raises(InputError, match="takes 8,000,000,000,000 bytes"):
        load("a.npz:a")


class LeavesATrace:
    def __reduce__(self):
        return open, ("unpickled", "w")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (saved(np.save, np.array([LeavesATrace()])), "object array"),
        (saved(np.savez, np.array([LeavesATrace()])), "object array"),
        (pickle.dumps(LeavesATrace()), r"not a \.npy"),
    ],
    ids=["npy", "npz", "pickle"],
)
def test_nothing_is_unpickled(content, cause, tmp_path):
    (tmp_path / "a.npy").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        compare("a.npy", 1)
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    ("path", "cause"),
    [("absent.npy", "no such file: absent.npy"), (".", "folder"), ("x" * 5000, "cannot be read")],
    ids=["absent", "folder", "overlong"],
)
def test_a_bad_path_is_named(path, cause):
    with pytest.raises(InputError, match=cause):
        compare(path, 1)


def test_a_mapped_file_that_shrinks_is_an_error_and_not_a_crash():
    np.save("a.npy", np.ones(2**21))
    result = compare(load("a.npy")[::-1], 2.0)
    np.save("a.npy", np.ones(10))
    with pytest.raises(InputError, match=r"a\.npy has shrunk"):
        result.worst()
