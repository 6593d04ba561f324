"""``compare_all``."""

import dataclasses
import io
import json
import tracemalloc
from collections import namedtuple
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import torch
import xarray as xr

from nbdiff import InputError, compare, compare_all, explore
from nbdiff.views.sets.table import overview
from tests.support.models import activations

pytestmark = pytest.mark.usefixtures("scratch")
ONES = np.ones(3)


def test_a_set_maps_names_to_comparisons_and_is_true_if_all_pass():
    result = compare_all({"b": ONES, "a": ONES + 1}, {"a": ONES, "b": ONES})
    assert {name: x.violations for name, x in result.items()} == {"b": 0, "a": 3}
    assert list(result) == ["b", "a"]
    assert not result
    assert compare_all({"a": ONES + 1}, {"a": ONES}, atol=1)
    with pytest.raises(AttributeError):
        result.passed = True


@pytest.mark.parametrize(
    ("actual", "listed", "line"),
    [
        ({}, (["x"], [], []), "missing: x"),
        ({"x": None}, (["x"], [], []), "missing: x"),
        ({"x": ONES, "y": ONES}, ([], ["y"], []), "extra: y"),
        ({"x": np.ones(4)}, ([], [], ["x"]), "x: shapes differ"),
        ({"x": "absent.npy"}, ([], [], ["x"]), "x: no such file"),
    ],
)
def test_what_cannot_be_paired_fails_the_set_and_does_not_stop_it(actual, listed, line):
    result = compare_all(actual | {"last": ONES}, {"x": ONES, "last": ONES})
    assert (result.missing, result.extra, list(result.errors)) == listed
    assert result["last"].passed
    assert not result.passed
    assert line in str(result)
    assert set(result.table().index) == {"x", "last", *actual}
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["missing"] == listed[0]


def test_nested_containers_are_named_by_their_keys():
    @dataclasses.dataclass
    class Output:
        logits: object
        cache: object

    pair = namedtuple("pair", "key value")
    tree = {"out": Output([1.0, 2.0], [pair(ONES, ONES)]), 3: torch.nn.Linear(1, 1), "name": "gpt"}
    tree["set"] = xr.Dataset({"t": ("x", ONES)})
    names = ["out.logits", "out.cache.0.key", "out.cache.0.value", "3.weight", "3.bias", "set.t"]
    result = compare_all(tree, tree)
    assert (list(result), result.passed) == (names, True)
    assert compare_all([ONES, 2], [ONES, 3])[1].violations == 1


def test_a_table_is_compared_column_by_column_each_in_its_own_dtype():
    table = pd.DataFrame({"id": [10**9, 2], "x": np.float32([1, 2])})
    assert compare_all(table + np.int8([1, 0]), table[::-1]).table()["violations"].tolist() == [
        2,
        0,
    ]


@pytest.mark.parametrize(
    "rename", [{"module.w": "w"}, {"module.w": "w"}.get, lambda name: name.removeprefix("module.")]
)
def test_rename_maps_the_names_of_actual(rename):
    sides = {"module.w": ONES, "b": ONES}, {"w": ONES, "b": ONES}
    assert list(compare_all(*sides, rename=rename)) == ["w", "b"]
    assert list(compare_all(*sides, rename=rename, order=["b", "module.w"])) == ["b", "w"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"rename": lambda name: "same"}, "calls both 'a' and 'b' 'same'"),
        ({"rename": {"z": "a"}}, "rename maps 'z', but actual has 'a', 'b'"),
        ({"rename": "a"}, "rename must be"),
        ({"order": "ab"}, "order must be"),
        ({"order": ["a", "c"]}, "order lists 'c'"),
        ({"rtol": -1}, "rtol must be"),
        ({"actual": ONES}, "not a collection"),
        ({"actual": {"a.b": 1, "a": {"b": 2}}}, "both called 'a.b'"),
        ({"actual": {}, "expected": {}}, "nothing would be tested"),
    ],
)
def test_bad_arguments_are_refused_at_once(arguments, cause):
    both = {"a": ONES, "b": ONES}
    with pytest.raises(InputError, match=cause):
        compare_all(**{"actual": both, "expected": both} | arguments)


def test_order_is_the_given_one_then_a_mappings_own_then_the_natural_one():
    arrays = dict.fromkeys(("out", "layers.10", "layers.2"), ONES)
    safetensors.numpy.save_file(arrays, "a.safetensors")
    np.savez("a.npz", **arrays)
    with h5py.File("a.h5", "w", track_order=True) as file:
        file.update(arrays)
    assert list(compare_all("a.safetensors", "a.safetensors")) == ["layers.2", "layers.10", "out"]
    for ordered in (arrays, "a.npz", "a.h5"):
        assert list(compare_all("a.safetensors", ordered)) == list(arrays)
    assert list(compare_all(arrays, arrays, order=["layers.2"])) == ["layers.2", "out", "layers.10"]


def test_a_damaged_file_in_a_folder_is_one_error():
    for folder in ("a", "b"):
        Path(folder).mkdir()
        np.save(f"{folder}/x.npy", ONES)
        np.save(f"{folder}/y.npy", ONES)
    Path("a/x.npy").write_bytes(b"\x93NUMPY")
    result = compare_all("a", Path("b"))
    assert "x.npy is cut off" in result.errors["x"]
    assert result["y"].passed


def test_an_option_that_takes_an_array_may_have_one_per_name():
    actual, expected = {"a": [1, 9], "b": [1, 9]}, {"a": [1, 2], "b": [1, 2]}
    result = compare_all(actual, expected, where={"a": [True, False]})
    assert [x.passed for x in result.values()] == [True, False]
    assert compare_all(actual, expected, where=[True, False])


def test_one_pair_is_in_memory_at_a_time():
    arrays = {f"w{k}": np.full(2**17, k, np.float64) for k in range(60)}
    np.savez("a.npz", **arrays)
    tracemalloc.start()
    result = compare_all("a.npz", "a.npz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * 2**20  # of 120 MiB
    assert result["w7"].worst(1)["actual"].tolist() == [7]


def test_a_later_change_is_kept_out_or_else_reported():
    arrays = {"x": np.ones(3)}
    np.savez("a.npz", **arrays)
    kept, lazy = (compare_all(side, {"x": np.zeros(3)}) for side in (arrays, "a.npz"))
    arrays["x"][:] = 0
    np.savez("a.npz", **arrays)
    assert kept["x"].violation_map().all()
    with pytest.raises(InputError, match="'x' has changed"):
        lazy["x"]
    assert lazy.table().loc["x", "violations"] == 3


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32"])
@pytest.mark.parametrize("faulty", [None, 0, 1, 7, 11])
def test_the_divergence_is_the_jump_and_not_the_first_failure(dtype, faulty):
    result = compare_all(*activations(dtype, {faulty: 1.1}), rtol=0, atol=0)
    assert not result["layers.0"].passed
    assert result.first_divergence == (None if faulty is None else f"layers.{faulty}")


@pytest.mark.parametrize(("rise", "named"), [(2.6, None), (3.4, "4")])
def test_a_rise_that_healthy_models_show_is_no_jump(rng, rise, named):
    errors = [1e-3, 2e-3, 4e-3, 6e-3, 6e-3 * rise, 6e-3 * rise]
    expected = {str(k): rng.standard_normal((64, 64), np.float32) for k in range(len(errors))}
    actual = {
        name: np.float16(x * (1 + error * rng.standard_normal(x.shape)))
        for (name, x), error in zip(expected.items(), errors, strict=True)
    }
    result = compare_all(actual, expected)
    assert result["4"].diagnose().verdict == "defect"
    assert result.first_divergence == named


def test_a_jump_is_found_under_a_tolerance_that_hides_it():
    result = compare_all(*activations("float32", {4: 1.001, 8: 2}), rtol=10, atol=10)
    assert (result.passed, result.first_divergence) == (True, "layers.4")


def test_the_format_of_a_run_shows_through_float32_but_a_stray_cast_is_a_jump():
    actual, expected = activations("bfloat16")
    widened = {name: x.astype("f4") for name, x in actual.items()}
    assert compare_all({"in": ONES} | widened, {"in": ONES} | expected).first_divergence is None
    actual, _ = activations("float32")
    actual["layers.5"] = actual["layers.5"].astype("bfloat16").astype("f4")
    assert compare_all(actual, expected).first_divergence == "layers.5"


def test_an_unmatched_nan_is_a_jump_and_a_shared_one_is_not():
    actual, expected = activations()
    actual["layers.2"][0, 0] = expected["layers.2"][0, 0] = actual["layers.6"][0, 0] = np.nan
    assert compare_all(actual, expected).first_divergence == "layers.6"


def test_noise_in_values_that_should_be_zero_is_no_jump_and_hides_none(rng):
    actual, expected = activations("float32", {5: 1.01})
    actual["bias"], expected["bias"] = rng.normal(0, 1e-9, (2, 32)).astype("f4")
    order = ["layers.0", "bias"]
    assert compare_all(actual, expected, order=order).first_divergence == "layers.5"


def test_the_table_has_the_figures_of_each_comparison():
    result = compare_all(*activations(faults={3: 1.1}, depth=4))
    row, alone = result.table().loc["layers.3"], result["layers.3"]
    assert (row["verdict"], row["cause"]) == ("defect", alone.diagnose().cause)
    assert (row["violations"], row["max_ratio"]) == (alone.violations, alone.max_ratio)
    assert row["sqnr_db"] == pytest.approx(alone.stats().loc["sqnr_db", "value"])


def test_a_slow_comparison_shows_a_progress_bar_on_a_terminal(monkeypatch):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
    monkeypatch.setattr("sys.stderr", terminal)
    compare_all([ONES] * 3, [ONES] * 3)
    assert terminal.getvalue() == ""
    monkeypatch.setattr("nbdiff.engine.progress.PATIENCE", -1)
    assert len(compare_all([ONES] * 3, [ONES] * 3)) == 3
    assert "comparing" in terminal.getvalue()


def test_the_still_picture_marks_the_divergence():
    from nbdiff.views.sets import figure

    result = compare_all(*activations(faults={7: 1.1}))
    lines = {line.get_label(): line for line in figure.draw(result._set_summary).axes[0].lines}
    assert lines["first divergence"].get_xdata().tolist() == [7]
    assert "first divergence at layers.7" in result._repr_mimebundle_()["text/html"]


def test_the_widget_opens_the_selected_pair():
    result = compare_all(*activations(depth=3))
    widget = result.explore()
    assert widget.comparison is None
    widget.selected = "layers.2"
    assert widget.comparison.max_ratio == result["layers.2"].max_ratio
    with pytest.raises(InputError, match="'other' was not compared"):
        widget.selected = "other"


def test_the_widget_diagnoses_only_what_the_browser_asks_for(monkeypatch):
    monkeypatch.setattr("nbdiff.views.sets.widget._ANSWER_SECONDS", -1)
    result = compare_all(*activations(faults={2: 1.1}))
    widget = result.explore()
    members = result._set_summary.members
    assert not any("outcome" in vars(member) for member in members[3:])
    rows = widget._route({"type": "load"})[0]["overview"]["rows"]
    waiting = [at for at, row in enumerate(rows) if row.get("isUndiagnosed")]
    assert waiting == [at for at, pair in enumerate(result.values()) if not pair.passed]
    replies = [
        widget._route({"type": "diagnose", "wanted": waiting[k:]})[0] for k in range(len(waiting))
    ]
    wanted = result.table().iloc[waiting][["verdict", "cause", "evidence"]].to_dict("records")
    assert [reply["outcomes"] for reply in replies] == [[row] for row in wanted]
    assert not any(reply["caveat"] for reply in replies[:-1])
    assert "inherits" in replies[-1]["caveat"]


def test_explore_without_arrays_is_a_form_for_two_paths():
    np.float32([1, 2]).tofile("a.bin")
    np.save("<b>.npy", np.float32([1, 3]))
    picker = explore(atol=0.5)
    picker.actual, picker.expected = "a.bin", '"<b>.npy"'
    picker._compare(None)
    assert "raw dump" in picker._message.value
    picker._hints["dtype"].value = "float32"
    picker._compare(None)
    assert (picker.comparison.violations, picker.comparison.tolerance.atol) == (1, 0.5)
    picker.actual = "<i>.npy"
    picker._compare(None)
    assert "no such file: &lt;i&gt;.npy" in picker._message.value


@pytest.mark.parametrize("added", [-1e4, -1e9, np.finfo("f4").min])
def test_an_attention_mask_hides_no_fault(added, rng):
    scores = rng.standard_normal((32, 32), "f4")
    mask = np.triu(np.full_like(scores, added), 1)
    actual = {"q": scores, "scores": np.where(mask, mask, 1.01 * scores), "out": 1.3 * scores}
    result = compare_all(
        actual, {"q": scores, "scores": np.where(mask, mask, scores), "out": scores}
    )
    assert result.first_divergence == "scores"
    assert result["scores"].diagnose().verdict == "defect"


def test_indices_are_exact_and_quantized_values_are_not(rng):
    values = rng.integers(-100, 100, 999)
    stepped = values + rng.choice([-1, 0, 1], 999, p=[0.1, 0.8, 0.1])
    for dtype, named in (("int64", "x"), ("int8", None)):
        sides = ({"in": ONES, "x": side.astype(dtype)} for side in (stepped, values))
        assert compare_all(*sides).first_divergence == named


def test_words_are_no_entries_and_slashes_match_dots():
    state = {"enc": {"w": torch.ones(3)}, "classes": ["cat", "dog"]}
    torch.save(state, "a.pt")
    with h5py.File("a.h5", "w") as file:
        file["enc/w"] = ONES
    assert compare_all(state, "a.pt")
    assert compare_all(state, "a.h5")
    table = pd.DataFrame({"name": ["a", "b"], "x": [1, 2]})
    assert compare_all(table, table.copy())
    assert list(compare_all(table, table.assign(name="c")).errors) == ["name"]


def test_a_defect_that_may_be_inherited_says_so(rng):
    x = rng.standard_normal(200)
    assert "inherits" in str(compare_all([x, 1.1 * x, 1.1 * x], [x] * 3))
    assert "inherits" not in str(compare_all([x, 1.1 * x, x], [x] * 3))


def test_the_summary_gives_the_evidence_of_the_first_divergence():
    celsius = np.linspace(5, 25, 50)
    lines = str(compare_all({"t": celsius + 273.15}, {"t": celsius})).splitlines()
    assert lines[2].startswith("    defect (offset): ")
    assert "273.15" in lines[2]


def test_the_summary_names_the_option_for_nan_on_both_sides():
    run = {"sea": np.array([1, np.nan]), "air": ONES}
    assert "same places in sea. If that is right, give equal_nan=True" in str(compare_all(run, run))


def test_entries_that_are_not_comparable_for_one_reason_share_a_line():
    days = pd.date_range("2020-01-01", periods=3)
    run = xr.Dataset({"u": ("time", ONES), "v": ("time", ONES), "depth": 5.0}, {"time": days})
    lines = str(compare_all(run.isel(time=[0, 1]), run)).splitlines()
    assert lines[1] == "no pair that was compared differs"
    assert lines[2].startswith("u, v: labels differ along time. actual lacks 1: '2020-01-03'.")


@pytest.mark.parametrize(
    ("actual", "expected", "options"),
    [
        ([1, np.nan, np.nan], ONES, {"ignore": "nan"}),
        ([1, 5, 7], ONES, {"where": {"x": [True, False, False]}}),
        (*[np.ma.array(ONES, mask=[0, 1, 1])] * 2, {}),
    ],
)
def test_ignored_elements_are_counted_in_every_view(actual, expected, options):
    result = compare_all({"x": actual, "y": ONES}, {"x": expected, "y": ONES}, **options)
    assert str(result).splitlines() == [
        "PASS  0 of 2 pairs fail, with 2 elements ignored   actual against expected",
        "no pair differs but for ignored elements",
        "elements ignored: 2 of 3 in x",
    ]
    assert [row["ignored"] for row in result.to_dict()["entries"]] == [2, 0]
    assert overview(result._set_summary)["remarks"] == ["elements ignored: 2 of 3 in x"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "no numbers differ; NaN on both sides counts as a violation"),
        ({"ignore": "nan"}, "every element of x is ignored, so nothing was tested there"),
    ],
)
def test_a_set_that_fails_without_a_difference_says_why(options, words):
    result = compare_all({"x": [np.nan]}, {"x": [np.nan]}, **options)
    assert (result.passed, str(result).splitlines()[1]) == (False, words)


def test_a_table_looks_for_no_tolerance_and_a_later_suggestion_is_the_pairs_own(rng, monkeypatch):
    expected = rng.standard_normal((64, 64), np.float32)
    actual = expected.astype(np.float16)
    result = compare_all({"x": actual}, {"x": expected}, rtol=1e-6, atol=0)
    with monkeypatch.context() as patch:
        patch.delattr("nbdiff.engine.frontier.Frontier.from_scan")
        assert result.table().verdict.tolist() == ["noise"]
    alone = compare(actual, expected, rtol=1e-6, atol=0).suggest()
    assert alone.options
    assert result["x"].suggest() == alone
