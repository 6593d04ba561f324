"""The table of assertions, held to where each library itself starts to fail."""

import math
import sys
import unittest
import warnings
from contextlib import closing

import hypothesis
import jax.numpy as jnp
import numpy as np
import pandas as pd
import polars as pl
import polars.testing
import pytest
import torch
import xarray as xr

import nbdiff
from nbdiff.frontends.assertions.table import ASSERTIONS
from nbdiff.frontends.assertions.watching import Watcher
from nbdiff.frontends.caught import last
from tests.support.auditing import audited

# Each is given a and b, which differ only in their last element. There b is 2, and this is the
# largest error that passes.
LIMITS = {
    "np.testing.assert_allclose(a, b, 1e-3, 1e-4)": 2.1e-3,
    "np.testing.assert_almost_equal(a, b, 3)": 1.5e-3,
    "np.testing.assert_array_almost_equal(a, b)": 1.5e-6,
    "np.testing.assert_approx_equal(a[-1], b[-1], 4)": 1e-3,
    "np.testing.assert_array_max_ulp(a, b, 1000)": 1000 * 2.0**-51,
    "np.testing.assert_array_almost_equal_nulp(a, b, 1000)": 1000 * 2.0**-51,
    "assert np.allclose(a, b)": 2.001e-5,
    "assert np.isclose(a, b, atol=1e-3, rtol=0).all()": 1e-3,
    "assert a == pytest.approx(b, rel=1e-3, abs=1e-4)": 2e-3,
    "assert pytest.approx({'x': 1, 'y': 2.0}, abs=1e-7) == {'x': 1, 'y': a[-1]}": 1e-7,
    "unittest.TestCase().assertAlmostEqual(a[-1], b[-1], 3)": 5e-4,
    "assert math.isclose(a[-1], b[-1], rel_tol=1e-3, abs_tol=1e-4)": 2.002e-3,
    "c = b; assert np.allclose(a, c)": 2.001e-5,
    "nbdiff.assert_close(a, b, rtol=1e-3, atol=0)": 2e-3,
    "nbdiff.assert_close({'x': a}, {'x': b}, rtol=0, atol=1e-3, uncertainty=1e-3)": 2e-3,
    "torch.testing.assert_close(ta, tb)": 3e-7,
    "TorchCase().assertEqual(ta, tb, rtol=0, atol=1e-3)": 1e-3,
    "assert torch.allclose(ta, tb, 1e-3)": 2e-3,
    "assert ta.allclose(other=tb, atol=1e-2, rtol=0)": 1e-2,
    "torch.autograd.gradcheck(lambda x: x * ta - x.detach() * (ta - tb), ones)": 2.01e-3,
    "assert jnp.allclose(a, b, rtol=1e-2)": 2e-2,
    "chex.assert_trees_all_close({'x': a}, {'x': b}, rtol=1e-3)": 2e-3,
    "pd.testing.assert_series_equal(pd.Series(a), pd.Series(b), rtol=1e-3, atol=1e-3)": 2e-3,
    "pd.testing.assert_frame_equal(*(pd.DataFrame({'s': 'x', 'v': x}) for x in (a, b)))": 2e-5,
    "xr.testing.assert_allclose(*(xr.Dataset({'v': ('t', x)}) for x in (a, b)))": 2.001e-5,
    "pl.testing.assert_frame_equal(pl.DataFrame({'v': a}), pl.DataFrame({'v': b}))": 2e-5,
}


def names_for(statement, share):
    b = np.array([1, 3, 2.0])
    a = b + np.array([0, 0, share * LIMITS[statement]])
    names = {"np": np, "pytest": pytest, "unittest": unittest, "nbdiff": nbdiff, "torch": torch}
    names |= {"jnp": jnp, "pd": pd, "xr": xr, "pl": pl, "a": a, "b": b, "math": math}
    names |= {"ta": torch.tensor(a), "tb": torch.tensor(b)}
    names["ones"] = torch.ones(3, dtype=torch.float64, requires_grad=True)
    if "chex" in statement:
        names["chex"] = pytest.importorskip("chex")
    if "TorchCase" in statement:
        pytest.importorskip("expecttest")
        names["TorchCase"] = pytest.importorskip("torch.testing._internal.common_utils").TestCase
        hypothesis.settings.load_profile("seeded")  # since that import loads PyTorch's
    return names


@pytest.mark.parametrize("statement", LIMITS)
def test_the_audit_measures_each_by_its_own_rule(statement, tmp_path):
    [line] = audited(tmp_path, statement, names_for(statement, 0.9))
    assert (line.status, line.calls) == ("fragile", 1)
    assert "pandas" not in line.via
    assert line.figures.ratio == pytest.approx(0.9, rel=0.005)
    [line] = audited(tmp_path, statement, names_for(statement, 1.1))
    assert line.status == "failed"
    assert line.figures.ratio == pytest.approx(1.1, rel=0.005)


@pytest.mark.parametrize("statement", LIMITS)
def test_last_opens_each_with_its_sides_in_order(statement, shell):
    shell.push(names_for(statement, 1.1))
    assert shell.run_cell(statement).error_in_exec
    result = last()
    result = result["x"] if isinstance(result, nbdiff.ComparisonSet) else result
    worst = result.worst(1).iloc[0]
    assert (result.violations, worst.actual > worst.expected) == (1, True)
    assert "disagree" not in str(result)


def test_last_runs_no_function_again(shell, capsys):
    shell.push({"np": np, "draws": iter([1, 2])})
    shell.run_cell("assert np.allclose(next(draws), 0)")
    assert shell.run_line_magic("nbdiff", "--last") is None
    assert "next(draws) would have to run again" in capsys.readouterr().err


@pytest.mark.parametrize(
    "statement",
    [
        "assert not np.allclose(1.0, 2.0)",
        "assert np.allclose(1.0, 2.0) or True",
        "np.allclose(1.0, 2.0) and print()",
        "print(np.allclose(1.0, 2.0))",
        "import doctest as d; d.run_docstring_examples('>>> np.allclose(1.,1)\\nTrue', {'np': np})",
        "is_close = np.allclose(1.0, 1.0)",
        "assert np.isclose([1.0, 2.0], 1.0).any()",
        "assert 1.0 != pytest.approx(2.0)",
        "np.testing.assert_array_equal([1, 2], [1, 2])",
        "np.testing.assert_array_equal(['a'], ['a'])",
        "with pytest.raises(AssertionError): np.testing.assert_allclose(1.0, 2.0)",
    ],
)
def test_what_asserts_no_closeness_of_floats_is_left_out(statement, tmp_path):
    assert audited(tmp_path, statement, {"np": np, "pytest": pytest}) == []


def test_watching_changes_no_warning_or_function_and_is_undone():
    def observed():
        with warnings.catch_warnings(record=True, action="always") as caught:
            np.isclose(1.0, 1.0, atol=np.inf)
        return [(str(x.message), x.filename, x.lineno) for x in caught], np.allclose

    def patched():
        return np.testing.assert_allclose.__code__, torch.allclose, list(sys.meta_path)

    before, unpatched = observed(), patched()
    with closing(Watcher(ASSERTIONS)) as watcher:
        assert (observed(), watcher.problems) == (before, [])
        assert patched()[0] is not unpatched[0]
    assert patched() == unpatched
    assert patched()[1] is unpatched[1]


def test_torch_compile_still_traces_a_watched_function():
    def doubled(x):
        return x * 2 if math.isclose(len(x), 2) else x

    with closing(Watcher(ASSERTIONS)):
        assert torch.compile(doubled, backend="eager", fullgraph=True)(torch.ones(2))[0] == 2
