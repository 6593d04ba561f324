"""Results that may be equally valid, and causes that need more than a fit to be told."""

import re

import ml_dtypes
import numpy as np
import pytest
import scipy.ndimage

from nbdiff import compare
from nbdiff.diagnosis.causes.factor_names import name_of


def said(result):
    found = result.diagnose()
    return found.verdict, found.cause


def with_advised_options(result):
    code = re.search(r"(?:pass|with) ((?:up_to|period)=.*)\.$", result.suggest().reason)[1]
    return result.replace(**eval(f"dict({code})", {"np": np}))


@pytest.fixture
def image(rng):
    return scipy.ndimage.gaussian_filter(rng.random((40, 50, 3)), (1.5, 1.5, 0))


@pytest.fixture
def waves(rng):
    return rng.standard_normal((48, 48, 2)).view(complex)[..., 0]


def test_equally_valid_results_are_unsure_and_pass_with_the_option_named(rng, waves):
    vectors, angles = np.linalg.qr(rng.standard_normal((30, 6)))[0], rng.uniform(-3, 3, (9, 9))
    spectrum, ranks = np.sort(rng.random(9)), np.argsort(rng.random((6, 40)))
    eigenvectors = np.linalg.eigh(waves + waves.conj().T)[1]
    for cause, actual, expected in [
        ("sign", vectors * [1, -1, 1, 1, -1, 1], vectors),
        ("sign", -vectors[:, 0], vectors[:, 0]),
        ("sign", eigenvectors * np.exp(6j * rng.random(48)), eigenvectors),
        ("period", angles % (2 * np.pi), angles),
        ("period", np.degrees(angles) % 360, np.degrees(angles)),
        ("order", spectrum[::-1], spectrum),
        ("order", rng.permutation(spectrum), spectrum),
        ("order", ranks[:, [1, 0, *range(2, 40)]], ranks),
    ]:
        result = compare(actual, expected)
        assert said(result) == ("unsure", cause)
        assert with_advised_options(result).passed


def test_a_negated_vector_does_not_excuse_a_wrong_element(rng):
    expected = np.linalg.qr(rng.standard_normal((30, 6)))[0]
    actual = expected * [1, -1, 1, 1, 1, 1]
    actual[4, 4] += 0.05
    assert said(compare(actual, expected)) == ("defect", "localized")


def test_ties_at_the_cut_of_a_top_k(rng):
    scores = rng.integers(0, 120, (6, 400))
    first = np.argsort(-scores, kind="stable")[:, :25]
    last = 399 - np.argsort(-scores[:, ::-1], kind="stable")[:, :25]
    assert said(compare(last, first)) == ("unsure", "order")


def test_chaos_is_told_with_its_start_and_its_doubling_time():
    a, b = [0.3], [0.3 + 2**-54]
    for _ in range(90):
        a.append(4 * a[-1] * (1 - a[-1]))
        b.append(4 * b[-1] * (1 - b[-1]))
    result = compare(a, b)
    assert said(result) == ("unsure", "growth")
    start, doubling = re.search(r"index (\d+) .* every ([\d.]+)", str(result.diagnose())).groups()
    assert float(doubling) == pytest.approx(1, abs=0.1)  # this map's Lyapunov exponent is ln 2
    assert np.abs(np.subtract(a, b)[: int(start)]).max() < 1e-14


@pytest.mark.parametrize("power", [1, 3])
def test_polynomial_drift_is_not_exponential(power):
    time = np.linspace(0, 50, 2000)
    assert said(compare(np.sin(time) + 1e-8 * time**power, np.sin(time)))[1] != "growth"


def test_swapped_colour_channels(image):
    result = compare(image[..., ::-1].astype(ml_dtypes.bfloat16), image)
    assert said(result) == ("defect", "layout")
    assert "RGB and BGR: with np.take(actual, [2, 1, 0], 2)" in str(result.diagnose())


def test_a_shift_of_smooth_values_is_seen_through_bfloat16(image):
    assert said(compare(np.roll(image, 1, 1).astype(ml_dtypes.bfloat16), image))[1] == "layout"


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [
        ("conjugate", np.conj),
        ("scale", lambda z: z * np.exp(0.01j)),
        ("offset", lambda z: z + 0.01j),
        ("offset", lambda z: z + 0.01j * np.cos(np.arange(48))),
        ("layout", np.transpose),
        ("localized", lambda z: z * np.where(np.arange(48) == 5, 1.1, 1)),
        ("saturation", lambda z: z.real.clip(-2, 2) + 1j * z.imag.clip(-2, 2)),
        ("other", lambda z: z + 1e-3 * z * abs(z) ** 2),
        ("other", lambda z: z * (abs(z) > 0.3)),
    ],
)
def test_complex_values_get_every_cause(waves, cause, spoil):
    assert said(compare(spoil(waves).astype(np.complex64), waves)) == ("defect", cause)


def normalised(x, epsilon, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def test_an_epsilon_is_found_behind_a_weight_a_bias_and_a_head_and_is_not_blamed_for_others(rng):
    x = rng.standard_normal((34, 96)) * rng.uniform(0.5, 3, (34, 1))
    weight, bias = rng.uniform(0.5, 1.5, 96), rng.normal(0, 0.3, 96)
    head = rng.normal(0.3, 0.1, (96, 400))  # so that each row of logits has a large mean

    def logits(x, epsilon=1e-5, weight=weight):
        return np.float32((normalised(x, epsilon, -1) * weight + bias) @ head)

    assert "epsilon is larger" in str(compare(logits(x, 1e-3), logits(x)))
    bugs = [
        logits(x + 0.01 * rng.standard_normal(x.shape)),
        logits(x, weight=weight * 1.01),
        logits(x, weight=np.roll(weight, 1)),
        logits(np.tanh(x / 9) * 9),
    ]
    for actual in bugs:
        assert "epsilon" not in str(compare(actual, logits(x)))


def test_the_inputs_give_the_difference_of_two_batch_norms_epsilons(rng):
    x = rng.standard_normal((16, 8, 10)) * rng.uniform(0.3, 2, (8, 1))
    weight, bias = rng.uniform(0.5, 1.5, (2, 8, 1))
    actual, expected = (normalised(x, eps, (0, 2)) * weight + bias for eps in (1e-3, 1e-5))
    stated = compare(actual, expected, inputs=x).suggest().reason.rpartition("differ by ")[2]
    assert float(stated.rstrip(".")) == pytest.approx(1e-3 - 1e-5, rel=0.02)


def test_exact_data_has_no_rounding_ties(rng):
    mask, counts = np.tril(np.ones((8, 8), bool)), rng.integers(0, 50, (6, 10))
    assert "8 elements differ on the main diagonal" in str(compare(np.tril(mask, -1), mask))
    for actual, expected in (np.tril(mask, -1), mask), (counts + (np.arange(10) == 9), counts):
        assert said(compare(actual, expected)) == ("defect", "localized")


def test_a_small_share_of_the_error_is_no_headline(image):
    linear, cubic = (scipy.ndimage.zoom(image[..., 0], 2.5, order=order) for order in (1, 3))
    assert said(compare(linear, cubic)) == ("unsure", "other")


def test_a_smooth_change_to_one_slice_is_a_defect_if_all_the_others_are_equal(rng):
    expected = 280 + rng.standard_normal((12, 30, 40))
    actual = expected.copy()
    actual[6] += np.exp(-(np.linspace(-3, 3, 40) ** 2))
    assert said(compare(actual, expected, atol=0.1)) == ("defect", "localized")


def test_an_error_that_a_pixels_colours_share_is_not_blamed_on_a_bias_alone(rng, image):
    expected = (image * 255).astype(np.uint8)
    actual = (expected + rng.integers(-30, 30, (40, 50, 1))).astype(np.uint8)
    assert "once for each vector along axis 2" in compare(actual, expected).suggest().reason


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_an_unbiased_variance_behind_a_bias_is_one_factor_and_no_epsilon(rng, dtype):
    x, (weight, bias) = rng.standard_normal((32, 48)), rng.standard_normal((2, 48))
    expected = normalised(x, 0, -1) * weight
    actual = (expected * np.sqrt(47 / 48) + bias).astype(dtype)
    found = str(compare(actual, expected + bias).diagnose())
    assert float(re.search(r"is (\S+) times", found)[1]) == pytest.approx(0.98953, abs=1e-4)
    assert "sqrt(47/48)" in found
    assert "epsilon" not in found


def test_a_loose_fit_is_called_rough_and_is_not_named(rng):
    expected = rng.uniform(1, 2, (40, 50))
    scatter = rng.uniform(-0.15, 0.15, expected.shape)
    found = str(compare(expected * (7**-0.5 + scatter), expected).diagnose())
    assert "actual is roughly 0.38 times expected, but" in found
    assert "sqrt" not in found
    assert "roughly expected plus 0.5" in str(compare(5 * expected + 0.5 + scatter, 5 * expected))


def test_a_root_is_named_only_if_its_neighbours_do_not_fit():
    assert name_of(128**-0.5, 1e-7, (9,)) == "1/sqrt(128)"
    assert name_of(128**-0.5, 1e-3, (9,)) == ""
    assert name_of(0.99217, 1e-4, (64,)) == "about sqrt(63/64) or 127/128"


@pytest.mark.parametrize(
    ("factor", "constant", "words"),
    [
        (1, 0.5, "expected plus 0.5"),
        (1, -2, "expected minus 2"),
        (1.002, 0, "1.002 times expected"),
    ],
)
def test_a_patch_is_off_by_the_factor_or_the_constant_that_fits(rng, factor, constant, words):
    expected = rng.normal(290, 6, (24, 36))
    actual = expected.copy()
    actual[10:16, 20:27] = expected[10:16, 20:27] * factor + constant
    found = str(compare(actual, expected).diagnose())
    assert found.endswith(f"In that region, actual is {words}. All others are equal.")
