"""``--nbdiff-audit`` and ``--nbdiff-seeds``."""

import json
import re
import shlex
import tracemalloc

import numpy as np
import pytest
from ml_dtypes import bfloat16
from scipy.stats import beta

import nbdiff
from nbdiff.frontends.audit import advice, output, summary, worst_calls
from nbdiff.frontends.audit.ledger import Results
from tests.support.auditing import audited
from tests.support.pytest_runs import run

X = np.linspace(1, 2, 50)
NAMES = {"np": np, "x": X, "close": np.testing.assert_allclose, "hole": np.nan}
NAMES |= {"approx": pytest.approx, "coarse": X.astype(bfloat16), "agree": nbdiff.assert_close}
NAMES["hidden"] = np.ma.masked_greater(X, 1)
SUITE = """import random, unittest, warnings
import numpy as np, pytest
from numpy.testing import assert_allclose

x = np.linspace(1, 2, 50)

def assert_same(a, b):
    assert_allclose(a, b, rtol=0.1)

@pytest.mark.parametrize("k", range(4))
def test_passing(k):
    state = np.random.get_state()[1].tobytes(), random.getstate()
    assert np.allclose(x * 1e-12, x * 3e-12), "<script>"  # vacuous
    assert_allclose(  # fragile
        x * (1 + 3e-4 * k), x, rtol=1e-3
    )
    assert_same(x + 1e-9, x)  # loose
    assert x + 1e-9 == pytest.approx(x)  # sound
    assert state == (np.random.get_state()[1].tobytes(), random.getstate())

class Case(unittest.TestCase):
    def test_subtests(self):
        for k in range(3):
            with self.subTest(k):
                self.assertAlmostEqual(1 + k % 2, 1.0)  # failed

@pytest.mark.xfail
def test_known():
    assert_allclose(1.0, 2.0)
"""
SEEDED = """import unittest
import numpy as np, pytest

@pytest.fixture(scope="module")
def shared():
    return np.random.rand()

@pytest.fixture
def drawn():
    return np.random.rand()

class TestIt:
    def test_flaky(self, shared, drawn):
        assert not vars(self)
        self.was_used = True
        value = np.random.rand()
        assert value != drawn
        np.testing.assert_allclose(shared + value, shared, rtol=0, atol=0.8)

class Case(unittest.TestCase):
    def test_steady(self):
        value = np.random.rand()
        self.assertAlmostEqual(value + 1e-9, value)

def test_fixed():
    value = np.random.default_rng(3).random()
    assert value + 1e-9 == pytest.approx(value)

def test_plain():
    assert np.random.rand() < 0.8

def test_unseeded():
    assert np.allclose(np.random.default_rng().random(), 2)
"""


@pytest.mark.parametrize(
    ("status", "source"),
    [
        ("vacuous", "close(x[:0], x[:0] + 1)"),
        ("vacuous", "close(x, x)"),
        ("vacuous", "close(x[::2], x.view()[::2])"),
        ("vacuous", "close(x * 1.001e-100, x * 1e-100, atol=1e-14)"),
        ("vacuous", "close(x * hole, -x * hole)"),
        ("vacuous", "close(np.ma.masked_all(50), x)"),
        ("vacuous", "for y in x, x[:0]: close(y, y)"),
        ("vacuous", "np.testing.assert_array_equal(x, x)"),
        ("vacuous", "np.testing.assert_array_equal(x[:0], np.zeros([]))"),
        ("vacuous", "y = np.empty(9); np.testing.assert_array_equal(y[9:], x[x > 9])"),
        ("vacuous", "close(x * 0, x * 1e-9, atol=1e-6)"),
        ("vacuous", "np.allclose(x, x + 1)"),
        ("vacuous", "np.isclose(x + 0, x).all(), 'a message'"),
        ("vacuous", "x + 1 == approx(x)"),
        ("loose", "agree(coarse.copy(), coarse, rtol=0.016, atol=1e-5)"),
        ("loose", "agree(coarse.copy(), coarse, rtol=0.1, atol=0)"),
        ("sound", "close(0, x * 1e-9, atol=1e-6)"),
        ("sound", "close(x[x > 9], np.array([]))"),
        ("sound", "np.testing.assert_array_equal(x[x > 9], x[:0])"),
        ("sound", "def test_empty(): np.testing.assert_array_equal(x[50:], x[99:])\ntest_empty()"),
        ("sound", "for y in [1, 2], []: np.testing.assert_array_equal(np.abs(y), y)"),
        ("sound", "np.testing.assert_array_equal(np.flip(x), x[::-1])"),
        ("sound", "y = x + 0; close(np.add(x, 1, out=y), y)"),
        ("sound", "for y in x, x + 0: close(y, x)"),
        ("sound", "close(x * hole, np.nan)"),
        ("sound", "close(x * 1e-17, 0, atol=1e-12)"),
        ("sound", "close(x * 1.001, x, rtol=0.05)"),
        ("sound", "close(x + 0, x, atol=0.015)"),
        ("sound", "for r in 0.5, 1e-9: close(x + 0, x, rtol=r)"),
        ("loose", "close(x + 1e-9, x, atol=0.02)"),
        ("loose", "close(x * (1 + 1e-9j), x, rtol=0.01)"),
        ("fragile", "close(np.float16(x), x, rtol=6e-4)"),
        ("fragile", "y = np.ones(300_000); y[-1] = 1.0009; close(y, 1, rtol=1e-3)"),
        ("failed", "for y in x, x + 1: close(y, x)"),
    ],
)
def test_statuses(tmp_path, status, source):
    assert [line.status for line in audited(tmp_path, source, NAMES)] == [status]


def test_the_figures_are_those_of_compare(tmp_path, rng):
    sizes = rng.integers(1, 400, 200)  # several batches of them
    expected = [rng.standard_normal(n) * 10 ** rng.uniform(-3, 3) for n in sizes]
    pairs = [(np.float32(values), values) for values in expected]
    source = "\n".join(f"close(*pairs[{k}], 1e-6, 1e-9)" for k in range(len(pairs)))
    lines = audited(tmp_path, source, NAMES | {"pairs": pairs})
    ratios = [nbdiff.compare(*pair, rtol=1e-6, atol=1e-9).max_ratio for pair in pairs]
    assert [line.figures.ratio for line in lines] == ratios


@pytest.mark.parametrize("scale", [1, 1e-100])
def test_the_advice_passes_the_calls_and_fails_the_bug_that_it_names(tmp_path, rng, scale):
    expected = scale * np.r_[0, rng.uniform(0.01, 1, 99)]
    actual = expected + scale * 1e-8 * rng.standard_normal(100)
    [line] = audited(tmp_path, "close(a, b, atol=0.1)", NAMES | {"a": actual, "b": expected})
    words = advice.advice(line, None)
    rtol, atol, bug = map(float, re.search(r"=(\S+), atol=(\S+)\. .* (\S+)%", words).groups())
    assert nbdiff.compare(actual, expected, rtol=rtol, atol=atol).max_ratio <= 0.1
    assert not nbdiff.compare(expected * (1 + bug / 90), expected, rtol=rtol, atol=atol)
    assert bug < 0.01
    assert np.allclose(expected * (1 + 0.99 * line.figures.passing_bug), expected, 1e-7, 0.1)
    assert not np.allclose(expected * (1 + 1.01 * line.figures.passing_bug), expected, 1e-7, 0.1)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("np.testing.assert_almost_equal(2 / 3 + 2e-4, 0.666, 3)", "have 3 decimals"),
        ("for k in 1, 9: close(x + 7e-4 * k, x, 0, 1e-3 * k)", "multiply the tolerance by 3."),
        ("close(x + 0.07, x, 0, 0.1)", "more precise instead"),
        ("close(x**-300 * (1 + 1e-9), x**-300, 0, 10)", "Write rtol=1e-07, atol=0."),
        ("close(x * 1e-12, x * 3e-12, 0, 1e-8)", "differ by up to 4e-12,"),
        ("close(0.5009, 0.5, atol=0.01)", "Find the cause"),
        ("close(x * 1.03e-12, x * 1e-12, 0, 1e-8)", "Find the cause"),
        ("agree(coarse.copy(), coarse, rtol=0.016, atol=1e-5)", "That is under 4 ULPs"),
        ("agree(coarse.copy(), coarse, rtol=0.1, atol=0)", "Write rtol=0.02, atol=0."),
        ("close(np.float16(x), np.float16(x), 0.01)", "Write rtol=0.002, atol=0."),
        ("close(np.r_[x * 1.00009, 1.005e-3], np.r_[x, 1e-3], 0.02)", "rtol=1e-07, atol=0.002."),
    ],
)
def test_advice(tmp_path, source, words):
    [line] = audited(tmp_path, source, NAMES)
    assert words in advice.advice(line, None)


def printed_for(folder, source):
    results = Results({(x.file, x.line): x for x in audited(folder, source, NAMES)})
    return "\n".join(summary.terminal_lines(output.describe(results, None, folder), True))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("close(x * 1.2, x, rtol=0.5)", "defect (scale): actual is 1.2 times expected"),
        ("close(x * 1e-16, 0, atol=10)", "is 2e-16. It expects 0, and values of up to 10 would"),
        ("close(0, x * 1e-16, atol=10)", "is 2e-16. It expects 0, and values of up to 10 would"),
        ("close(y := np.where(x > 1, hole, x), y + 0)", "1 of 50 elements (49 NaN on both sides)"),
        ("close(y := np.r_[1, 2e308, 2e308], y + 0)", "1 of 3 elements (2 infinite)"),
        ("for k in 1, 2: close(hidden, x)", "2 of 100 elements (98 masked)"),
    ],
)
def test_a_sound_line_that_tests_little_is_printed_with_the_reason(tmp_path, source, words):
    printed = printed_for(tmp_path, source)
    assert printed.startswith("sound, with a caveat")
    assert printed.endswith("1 sound (1 with a caveat).")
    assert words in printed


@pytest.mark.parametrize(
    "source",
    [
        "close(x * 1e-16, 0, atol=1e-6)",
        "close(0, x * 1e-9, atol=1e-6)",
        "close(y := np.where(x > 1, np.nan, x), y + 0)",
        "close(y := np.where(x > 1.9, hole, x), y + 0)",
    ],
)
def test_an_ordinary_zero_or_gap_is_no_caveat(tmp_path, source):
    assert printed_for(tmp_path, source) == "1 line compared floats, in 1 call. Of those: 1 sound."


@pytest.mark.parametrize("factor", [2, 1.001])
def test_a_defect_that_a_vacuous_line_hides_is_named_and_gets_no_tolerance(tmp_path, factor):
    printed = printed_for(tmp_path, f"assert np.allclose(x * {factor}e-10, x * 1e-10)")
    assert f"defect (scale): actual is {factor} times expected" in printed
    assert "rtol=" not in printed


def test_a_predicate_without_its_assert_says_that_it_was_false(tmp_path):
    printed = printed_for(tmp_path, "np.allclose(x + 1, x, rtol=0, atol=0.25)")
    assert "cannot fail the test. Its worst error is 4 times the allowance." in printed


def test_a_share_just_under_the_whole_is_not_rounded_up():
    assert [advice.percent(x) for x in (0.994, 0.99999, 1)] == ["99%", "99.9%", "100%"]


@pytest.mark.parametrize("sides", ["x / 2500, 0", "0, x / 2500"])
def test_a_written_zero_is_explored_as_the_expected_float(tmp_path, sides):
    [line] = audited(tmp_path, f"close({sides}, rtol=0, atol=1e-3)", NAMES)
    assert line.status == "fragile"
    assert advice.passing_bug(line) == "It expects 0, and values of up to 0.001 would pass."
    worst_calls.write(line, "here", tmp_path / "call.html", ("audit.html", "The audit"))
    assert nbdiff.open_case(tmp_path / "call.npz").ulp_map().min() > 2**52


def test_an_object_that_could_run_code_is_not_read_again(tmp_path):
    reads = []

    class Lazy:
        def __array__(self, dtype=None, copy=None):
            reads.append(1)
            return X

    [line] = audited(tmp_path, "close(lazy, x)", NAMES | {"lazy": Lazy()})
    assert (len(reads), line.calls, line.unmeasured) == (1, 0, 1)


def test_memory_does_not_grow_with_the_calls(tmp_path):
    sizes = []
    names = NAMES | {"note": lambda: sizes.append(tracemalloc.get_traced_memory()[0])}
    source = "for k in range(1200):\n    assert np.allclose(y := np.ones(999), y + 0)\n    note()"
    tracemalloc.start()
    try:
        audited(tmp_path, source, names)
    finally:
        tracemalloc.stop()
    assert max(sizes[-300:]) - max(sizes[:300]) < 100_000


def rows_in(folder):
    audit = json.loads((folder / "out/audit.json").read_text())
    return audit, {row["line"]: row for row in audit["assertions"]}


def test_a_suite_under_xdist(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/audit-call-9.html").write_text("of an earlier audit")
    plain = run(tmp_path, SUITE, "-Werror")
    printed = run(tmp_path, SUITE, "-Werror", "--nbdiff-audit=out", "-pxdist", "-n2")
    assert printed.splitlines()[-1].split(" in ")[0] == plain.splitlines()[-1].split(" in ")[0]
    _, rows = rows_in(tmp_path)
    marked = {k: x.split("# ")[1] for k, x in enumerate(SUITE.splitlines(), 1) if "# " in x}
    assert {line: row["status"] for line, row in rows.items()} == marked
    assert (rows[14]["calls"], rows[14]["max_ratio"]) == (4, pytest.approx(0.9))
    assert rows[14]["diagnosis"].startswith("Under a tighter tolerance, defect (scale)")
    assert "rtol=" not in rows[14]["advice"]
    assert (rows[17]["via"], rows[17]["file"]) == ("test_it.py:8", "test_it.py")
    assert "loose  test_it.py:17, by way of test_it.py:8" in printed
    assert "test_it.py:18" not in printed

    report = tmp_path / "out" / rows[14]["report"]
    assert 'href="./audit.html"' in report.read_text("utf-8")
    assert nbdiff.open_case(report.with_suffix(".npz")).max_ratio == rows[14]["max_ratio"]
    assert "&lt;script&gt;" in (tmp_path / "out/audit.html").read_text("utf-8")
    assert not (tmp_path / "out/audit-call-9.html").exists()


def test_seeds(tmp_path):
    flags = "--nbdiff-seeds=30", "--nbdiff-audit=out", "--nbdiff=out", "-prandomly"
    printed = run(tmp_path, SEEDED, *flags)
    assert "3 failed, 2 passed" in printed
    audit, rows = rows_in(tmp_path)
    failing = [seed for seed in range(30) if np.random.RandomState(seed).rand() > 0.8]
    flaky, steady, fixed, unseeded = (rows[line] for line in sorted(rows))
    assert (flaky["status"], flaky["calls"], flaky["failing_seeds"]) == ("flaky", 30, failing)
    bound = beta.ppf(0.95, len(failing) + 1, 30 - len(failing))
    assert (flaky["flake_rate_bound"], flaky["repeats"]) == (pytest.approx(bound), True)
    assert steady["flake_rate_bound"] == pytest.approx(1 - 0.05 ** (1 / 30))
    assert fixed["flake_rate_bound"] is None
    assert "test_fixed fixes its own seed: np.random.default_rng(3)" in printed
    assert (unseeded["status"], unseeded["repeats"]) == ("failed", False)
    [plain] = audit["other_failures"]
    assert (plain["test"], plain["failing_seeds"]) == ("test_it.py::test_plain", failing)

    [case] = (tmp_path / "out").glob("TestIt*.npz")
    origin = nbdiff.open_case(case).to_dict()["origin"]
    assert origin["seeds"] == {"--nbdiff-seeds": f"{failing[0]}:{failing[0] + 1}"}
    assert f"repeat: {flaky['command']}" in printed
    again = run(tmp_path, SEEDED, *shlex.split(flaky["command"])[1:])
    assert re.search("ACTUAL: .*", origin["message"])[0] in again
