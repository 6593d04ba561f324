"""Noise needs evidence, and the patterns that rounding makes are no defect."""

import numpy as np
import pytest
import scipy.linalg
import torch

from nbdiff import compare


def verdict(actual, expected):
    return compare(actual, expected, rtol=1e-9, atol=0).diagnose().verdict


@pytest.mark.parametrize("off", [1e-3, 1e-6, 1e-9])
@pytest.mark.parametrize("frequency", [1, 63])  # the second is sampled four times a period
def test_smooth_error_is_no_rounding(frequency, off):
    time = np.linspace(0, 50, 2000)
    result = compare(np.sin(frequency * (1 + off) * time), np.sin(frequency * time), rtol=0, atol=0)
    assert result.diagnose().verdict != "noise"
    assert result.suggest().options is None


def test_channels_whose_terms_cancel_are_no_defect_but_a_bug_in_them_is():
    for seed in range(16):
        rng = np.random.default_rng(seed)
        # A smooth image, and filters of which many sum to nearly 0.
        x = rng.standard_normal((36, 1)) + 0.03 * rng.standard_normal((36, 256))
        w = rng.standard_normal((256, 384))
        w += rng.standard_normal(384) * rng.lognormal(0, 1, 384) * 0.3 / 16 - w.mean(0)
        actual = np.float16(np.float32(np.float16(x)) @ np.float32(np.float16(w)))
        expected = np.float32(x @ w)
        assert verdict(actual, expected) != "defect"
        actual[:, abs(expected).mean(0).argsort()[:20]] *= 1.2
        assert verdict(actual, expected) == "defect"


def test_ill_conditioning_is_seldom_a_defect(rng):
    found = []
    for size in [20, 60] * 6:
        matrix = rng.standard_normal((size, size), np.float32)
        square = matrix @ matrix.T + np.float32(1e-3) * np.eye(size, dtype=np.float32)
        for solve, given in (scipy.linalg.inv, matrix), (scipy.linalg.cholesky, square):
            found.append(verdict(solve(given), solve(np.float64(given))))
    assert found.count("defect") <= 1  # about 1 in 200 is, and which one depends on the BLAS


def test_a_factor_on_an_inverse_is_still_a_defect(rng):
    matrix = rng.standard_normal((60, 60), np.float32)
    assert (
        verdict(scipy.linalg.inv(matrix) * 1.01, scipy.linalg.inv(np.float64(matrix))) == "defect"
    )


def test_large_angles_and_running_sums_are_no_defect(rng):
    positions, rates = np.arange(1000)[:, None], np.float32(1e4 ** (-np.arange(48) / 48))
    assert (
        verdict(np.cos(np.float32(positions) * rates), np.cos(positions * np.float64(rates)))
        != "defect"
    )
    terms = rng.random(20_000, np.float32)
    assert verdict(terms.cumsum(), terms.cumsum(dtype=np.float64)) != "defect"


@pytest.mark.parametrize("function", [torch.tanh, lambda x: x.softmax(-1)], ids=["tanh", "softmax"])
def test_a_backward_pass_that_cancels_in_bfloat16_is_no_defect(rng, function):
    def gradient(x, cotangent):
        return torch.autograd.grad(function(x.requires_grad_()), x, cotangent)[0]

    for _ in range(5):
        x, cotangent = torch.tensor(rng.standard_normal((2, 48, 96))).bfloat16()
        x = 3 * x
        wide = gradient(x.double(), cotangent.double())
        assert verdict(gradient(x.clone(), cotangent), wide) != "defect"


def test_a_format_that_only_the_size_suggests_is_stated_as_an_assumption(rng):
    left, right = rng.standard_normal((2, 60, 60), np.float32)
    narrow = np.float32(np.float16(left)) @ right
    found = compare(narrow, left @ right).diagnose()
    assert found.verdict == "noise"
    assert "assumption" in str(found)
    assert "baseline=" in str(found)
    assert "assumption" not in str(compare(narrow, left @ right, baseline=narrow).diagnose())


def test_quantization_is_seen_beside_values_that_are_left_out(rng):
    expected = rng.normal(290, 0.5, (30, 40))
    actual, is_land = np.rint(expected / 0.03) * 0.03, rng.random((30, 40)) < 0.3
    gaps = np.where(is_land, np.nan, 0)
    for result in (
        compare(actual + gaps, expected + gaps, equal_nan=True),
        compare(actual + is_land / 7, expected, where=~is_land),
    ):
        assert "actual is quantized to levels 0.03 apart" in str(result.diagnose())


@pytest.mark.parametrize(
    ("style", "words"), [(".5g", "5 significant digits"), (".3f", "3 decimal places")]
)
def test_values_that_were_written_with_few_digits_are_said_to_be(rng, style, words):
    exact = rng.standard_normal(100) * 10 ** rng.uniform(-1, 3, 100)
    written = np.array([float(format(x, style)) for x in exact])
    for side, result in ("actual", compare(written, exact)), ("expected", compare(exact, written)):
        assert f"{side} is the other value rounded to {words}" in str(result.diagnose())
        assert result.replace(**result.suggest().options).passed


def test_a_bug_beside_values_with_few_digits_is_not_their_rounding(rng):
    prices = rng.uniform(100, 400, 200).round(2)
    for wrong in prices * (1 + 1e-5), prices + 0.003, prices + rng.uniform(-1e-3, 1e-3, 200):
        assert "rounded to" not in str(compare(wrong, prices).diagnose())
