import pickle
import random

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import scipy.linalg
import scipy.special
import torch

import nbdiff
from benchmarks.functions import FAMILIES, run
from nbdiff import InputError, check_function
from nbdiff.checks import seeding
from nbdiff.comparison import scan_of

BF16 = ml_dtypes.bfloat16


def normal(*shape, dtype="f4", seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def in_float64(f):
    """A reference that shows nothing of the narrow format's noise."""
    return lambda *x: f(*(each.astype("f8") for each in x))


def uncertainty(result):
    return scan_of(result).pair.uncertainty


@pytest.mark.parametrize("dtype", [BF16, "f2", "f4", "f8"])
@pytest.mark.parametrize("family", ["gelu", "softmax", "matmul", "convolution", "hypot"])
def test_another_algorithm_passes_and_a_small_factor_fails(family, dtype):
    kernel, reference, arity = FAMILIES[family]
    x = tuple(normal(arity, 20, 20, dtype=dtype))
    actual = run(kernel, x)
    assert check_function(actual, in_float64(reference), x)
    wrong = actual.astype("f8") * (1 + 32 * float(ml_dtypes.finfo(dtype).eps))
    assert not check_function(wrong.astype(dtype), in_float64(reference), x)


@pytest.mark.parametrize("dtype", [BF16, "f2", "f4"])
@pytest.mark.parametrize("size", [1, 2, 5, 1000])
def test_one_element_that_is_off_by_eight_roundings_fails(size, dtype):
    x = (1 + abs(normal(size))).astype(dtype)
    actual = np.sqrt(x.astype("f8"))
    assert check_function(actual.astype(dtype), in_float64(np.sqrt), x)
    actual[size // 2] *= 1 + 4 * float(ml_dtypes.finfo(dtype).eps)
    result = check_function(actual.astype(dtype), in_float64(np.sqrt), x)
    assert (result.violations, result.worst_index) == (1, (size // 2,))


@pytest.mark.parametrize("bug", ["row", "column", "offset"])
def test_a_bug_does_not_vouch_for_itself_as_noise(bug):
    x = 2 + abs(normal(30, 40))
    error = 0.5 + abs(normal(30, 40, seed=1))
    error = {"row": error * np.eye(30)[3][:, None], "column": error * np.eye(40)[3], "offset": 1}
    assert not check_function(np.float32(x + 3e-6 * error[bug]), lambda x: x, x)


def test_noise_has_a_limit_however_evenly_it_is_spread():
    x = normal(2000)
    assert check_function(np.float32(x * (1 + 3e-7 * normal(2000, seed=1))), lambda x: x, x)
    assert not check_function(np.float32(x * (1 + 1e-5 * normal(2000, seed=1))), lambda x: x, x)


def test_small_values_are_held_to_their_own_size_where_nothing_cancels():
    x = np.linspace(-9, 9, 500).astype(BF16)
    actual = np.exp(x.astype("f4")).astype(BF16)
    actual[0] = 0
    assert check_function(actual, in_float64(np.exp), x).violations == 1


def test_the_uncertainty_follows_the_conditioning():
    def solved(a):
        return check_function(scipy.linalg.solve, np.linalg.solve, (a, normal(5)))

    easy, hard = solved(np.float32(np.eye(5) + 0.1)), solved(np.float32(scipy.linalg.hilbert(5)))
    assert easy
    assert hard
    relative = [
        uncertainty(x).max() / abs(scan_of(x).pair.expected.values).max() for x in (easy, hard)
    ]
    assert relative[0] < 1e-6 < 1e-4 < relative[1]


def test_a_reference_in_float64_does_not_mistake_its_own_rounding_for_jumps():
    kernel, reference, _ = FAMILIES["solve"]
    result = check_function(kernel, reference, tuple(normal(2, 48, 48, dtype="f8", seed=2)))
    assert (result.passed, result.to_dict()["unchecked"]) == (True, {})


def test_the_narrow_run_or_a_baseline_shows_rounding_that_nudges_miss():
    def cancels(x):
        return (x + 3000) - 3000

    x = normal(200)
    assert check_function(cancels, cancels, x)
    assert not check_function(cancels, in_float64(cancels), x)
    assert check_function(cancels, in_float64(cancels), x, baseline=(x - 3000) + 3000)
    assert not check_function(cancels, cancels, x.astype("f2")), "that run has no digits left"


def test_elements_at_a_pole_are_counted_and_not_checked(tmp_path):
    def quotient(a, b):
        return a / (b - 0.3)

    a, b = np.random.default_rng(0).random((2, 400)).astype("f2")
    b[7] = 0.3
    with np.errstate(divide="ignore"):
        actual = quotient(a, b)
    result = check_function(actual, quotient, (a, b))
    assert np.isinf(actual[7])
    assert result
    assert "not checked: 1 (pole or jump)" in str(result)
    assert not check_function(actual * 1.02, quotient, (a, b))
    for again in (
        nbdiff.open_case(result.save(tmp_path / "a.npz")),
        pickle.loads(pickle.dumps(result)),
    ):
        assert again.to_dict() == result.to_dict()
        assert scan_of(again).pair.estimate.of_function


def test_a_jump_excuses_only_the_elements_on_it():
    x = np.float32([0.5, 1.5, 2.5, 3])
    assert check_function(np.float32([0, 1, 2, 2]), np.floor, x).to_dict()["unchecked"] == {
        "pole or jump": 1
    }
    assert check_function(np.float32([0, 0, 2, 2]), np.floor, x).violations == 1
    assert check_function([0, 1, 2, 2], lambda x: x.astype(int), x)
    assert not check_function([0, 0, 2, 3], lambda x: x.astype(int), x)


def test_a_check_of_mostly_jumps_is_inconclusive_unless_they_agree():
    x = np.float32([2, 3, 4])
    assert check_function(np.floor, np.floor, x)
    result = check_function(x - 1, np.floor, x)
    assert (result.passed, result.diagnose().verdict) == (False, "unsure")
    assert "inconclusive: 3 of 3" in str(result)
    assert "finite" not in str(result)


def test_only_an_overflow_of_the_result_itself_is_excused():
    x = np.float16([1, 2, 12])
    with np.errstate(over="ignore", invalid="ignore"):
        assert "1 (not finite)" in str(check_function(np.exp, np.exp, x))
        assert not check_function(lambda x: np.exp(x) / np.exp(x).sum(), scipy.special.softmax, x)


def test_ties_symmetry_and_labels_survive_the_nudges():
    seen = []

    def reference(a, labels):
        seen.append(np.array_equal(a, a.T) and set(labels) == {-1, 1})
        return a @ labels

    a = normal(4, 4)
    assert check_function(np.matmul, reference, (a + a.T, np.float32([1, -1, -1, 1])))
    assert seen == [True] * 10


def test_what_fails_is_a_defect_in_the_words_of_a_function():
    x = normal(50)
    result = check_function(np.sin(x) + np.float32(np.arange(50) == 9) / 64, np.sin, x)
    assert result.diagnose().verdict == "defect"
    assert result.suggest().options is None
    assert not any(words in str(result) for words in ("backward", "finite", "gradient"))


def test_inputs_and_random_state_are_left_alone():
    def careless(x, counts):
        x *= 2 + np.random.random() + random.random() + torch.rand(1).item()  # noqa: NPY002
        counts += 1
        return x * counts.astype(x.dtype)

    x, counts, before = normal(9), np.arange(9), seeding.fingerprint(with_torch=True)
    assert check_function(careless, careless, {"x": x, "counts": counts})
    assert (x.tolist(), counts.tolist(), seeding.fingerprint(with_torch=True)) == (
        normal(9).tolist(),
        [*range(9)],
        before,
    )


def test_several_outputs_give_a_set():
    def moments(x):
        return {"mean": x.mean(1), "var": x.var(1)}

    result = check_function(
        lambda x: moments(x) | {"var": x.var(1, ddof=1), "n": 9}, moments, normal(6, 9)
    )
    assert {name: pair.passed for name, pair in result.items()} == {"mean": True, "var": False}
    assert (result.extra, result.missing) == (["n"], [])


def test_each_run_is_brought_to_the_same_signs_and_order():
    a = normal(12, 12)
    a = a + a.T
    values, vectors = scipy.linalg.eigh(a)
    flipped = values, vectors * np.float32([1, -1] * 6)
    assert not check_function(flipped, np.linalg.eigh, a)
    result = check_function(flipped, np.linalg.eigh, a, up_to="sign", axis=0)
    assert (result.passed, list(result)) == (True, ["eigenvalues", "eigenvectors"])
    assert uncertainty(result["eigenvectors"]).max() < 1e-4
    x = np.float32([3, 2.5, 0.5, 7.5])
    assert check_function(np.float32([7, 0, 2, 2]), np.floor, x, up_to="order")
    assert not check_function(np.float32([7, 0, 1, 3]), np.floor, x, up_to="order")


def test_options_add_to_the_noise():
    x = normal(40)
    wrong = x + np.float32(np.arange(40) == 3)
    for options in {"atol": 1.1}, {"uncertainty": 1.1}, {"where": np.arange(40) != 3}:
        assert check_function(wrong, lambda x: x, x, **options)
    rounded = np.float32(np.sin(x).astype(BF16))
    assert not check_function(rounded, np.sin, x)
    assert check_function(rounded, np.sin, x, precision="bfloat16")


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_a_pytorch_module_runs_in_float64_and_is_left_as_it_was(dtype):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(16, 8), torch.nn.BatchNorm1d(8)).to(dtype)
    x = torch.randn(32, 16).to(dtype)
    actual = model(x)
    result = check_function(actual, model, x)
    assert (result.passed, result.to_dict()["dtypes"][1]) == (True, "float64")
    assert (model[0].weight.dtype, model[1].num_batches_tracked) == (dtype, 1)
    assert not check_function(actual * (1 + 32 * torch.finfo(dtype).eps), model, x)


def test_a_reference_that_refuses_float64_runs_in_its_own_format():
    x, w = torch.from_numpy(normal(2, 24, 24))
    result = check_function(lambda x: (x[:, :, None] * w).sum(1), lambda x: x @ w, x)
    assert (result.passed, result.to_dict()["dtypes"]) == (True, ["float32", "float32"])
    assert not check_function(lambda x: x @ w * 1.0001, lambda x: x @ w, x)


def test_complex_and_strided_tensors_reach_the_function_as_they_are():
    z = torch.from_numpy(normal(8, 16).view("c8"))[:, ::2]
    strides = []
    assert check_function(lambda z: strides.append(z.stride()) or z * z, torch.square, z)
    assert strides == [z.stride()]
    assert not check_function(lambda z: z * z.conj(), torch.square, z)


@pytest.mark.parametrize("dtype", [jnp.bfloat16, jnp.float32])
def test_jax_runs_in_float64_only_for_the_check(dtype):
    x = jnp.asarray(normal(64), dtype)
    result = check_function(jnp.tanh, jnp.tanh, x)
    assert (result.passed, result.to_dict()["dtypes"][1]) == (True, "float64")
    assert not check_function(jax.nn.soft_sign, jnp.tanh, x)
    assert jnp.asarray(np.ones(1)).dtype == jnp.float32


def only_exact(x):
    if x[0] != 2:
        raise ValueError("not 2")
    return x


@pytest.mark.parametrize(
    ("actual", "expected", "x", "message"),
    [
        (np.sin, [1.0], [2.0], "must be the reference function"),
        (np.abs, np.abs, np.arange(3), "no floating-point array"),
        (np.sum, np.sin, [2.0, 3.0], "shapes differ"),
        (np.sin, np.modf, [2.0], "actual is one array, but expected has"),
        ((), np.modf, [2.0], "actual returns no array"),
        (only_exact, only_exact, [2.0], r"moved by one rounding \(.*not 2"),
    ],
)
def test_what_cannot_be_checked_is_refused(actual, expected, x, message):
    with pytest.raises(InputError, match=message):
        check_function(actual, expected, x)


def test_a_tail_that_was_never_written_is_said_to_be_0():
    x = np.random.default_rng(0).standard_normal((16, 100)).astype(np.float32)
    result = check_function(np.where(np.arange(100) < 96, np.sin(x), 0), np.sin, x)
    assert "In that region, actual is 0." in str(result)


@pytest.mark.parametrize("stuck_at", [0, 1e-4])
def test_small_values_that_are_flushed_or_clamped_do_not_pass_for_cancellation(stuck_at):
    x, softmax = (3 * normal(16, 250)).astype(BF16), in_float64(scipy.special.softmax)
    exact = softmax(x)
    right = check_function(exact.astype(BF16), softmax, x)
    assert (right.passed, right.diagnose().findings) == (True, ())
    result = check_function(np.where(exact < 1e-4, stuck_at, exact).astype(BF16), softmax, x)
    far_off = (exact > 1e-5) & (exact < 5e-5)
    assert (uncertainty(result)[far_off] < exact[far_off]).all()
    assert result.violations >= far_off.sum() > 100


@pytest.mark.parametrize("inside", [BF16, "f4"])
def test_zeros_that_cancellation_leaves_are_noise(inside):
    x = np.linspace(-12, 12, 200).astype(BF16)
    actual = (1 - np.tanh(x.astype(inside)) ** 2).astype(BF16)
    assert (actual == 0).sum() > 10
    assert check_function(actual, in_float64(lambda x: np.cosh(x) ** -2), x)


def test_a_pass_warns_if_most_values_are_smaller_than_their_noise():
    x = np.linspace(-9, 9, 200).astype(BF16)
    exact = np.exp(x.astype("f8"))
    result = check_function((exact + 1 + normal(200) / 4).astype(BF16), in_float64(np.exp), x)
    (finding,) = result.diagnose().findings
    assert (result.passed, finding.cause) == (True, "loose_tolerance")
    assert finding.evidence.startswith(f"{np.mean(exact <= uncertainty(result)):.0%} of")


def test_several_results_get_that_warning_too():
    x = np.linspace(-9, 9, 200).astype(BF16)
    noisy = (np.exp(x.astype("f8")) + 1 + normal(200) / 4).astype(BF16)
    result = check_function({"y": noisy}, lambda x: {"y": np.exp(x.astype("f8"))}, x)
    assert result.passed
    assert "zeros would pass in most elements of y. To check them, use inputs" in str(result)


def test_integers_for_a_smooth_reference_are_wrong_and_at_no_jump():
    x = np.float32(normal(6, 9))
    result = check_function(np.zeros((6, 9), int), scipy.special.softmax, x)
    assert (result.violations, result.to_dict()["unchecked"]) == (54, {})
    on_a_jump = check_function(np.array([0, 1, 2, 2]), np.floor, np.float32([0.5, 1.5, 2.5, 3]))
    assert (on_a_jump.passed, on_a_jump.to_dict()["unchecked"]) == (True, {"pole or jump": 1})
