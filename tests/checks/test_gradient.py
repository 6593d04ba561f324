"""``check_gradient``."""

import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

from nbdiff import ComparisonSet, InputError, check_gradient
from tests.support.operators import OPERATORS, hard_input

X = np.float32([[0.5, -1.25, 2.0], [0.75, 1.5, -0.3]])
relu, relu_backward = OPERATORS["relu"]


def square_backward(x, dy):
    return 2 * x * dy


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", OPERATORS)
def test_a_correct_gradient_passes_and_one_off_by_a_percent_fails(name, dtype):
    f, backward = OPERATORS[name]
    for seed in range(15):
        x = hard_input(seed, dtype)
        assert check_gradient(f, x, backward), seed
        assert not check_gradient(f, x, lambda x, dy: 1.01 * backward(x, dy)), seed


@pytest.mark.parametrize("name", OPERATORS)
@pytest.mark.parametrize(
    "spoil", [lambda g: 0, lambda g: -g, lambda g: 1.02 * g + 0.02, lambda g: g + 0.4]
)
def test_one_wrong_element_fails_alone(name, spoil):
    f, backward = OPERATORS[name]
    right = backward(X, np.arange(1, 7).reshape(2, 3))
    for at in map(tuple, np.ndindex(X.shape)):
        wrong = right.copy()
        wrong[at] = spoil(right[at])
        if abs(wrong[at] - right[at]) > 1e-3:
            result = check_gradient(f, X, wrong, cotangent=np.arange(1, 7).reshape(2, 3))
            assert (result.violations, result.worst_index) == (1, at)
            assert (result.diagnose().verdict, result.suggest().options) == ("defect", None)


@pytest.mark.parametrize(
    ("dtype", "step"), [("float16", 2**-7), ("float32", 2**-10), ("float64", 2**-15)]
)
def test_it_stays_in_the_inputs_precision_and_steps_by_powers_of_two(dtype, step):
    seen = []

    def square(x):
        seen.append(x.copy())
        x *= x  # in place, which must not reach the caller or the next call
        return x

    x = np.array([0.5], dtype)
    assert check_gradient(square, x, square_backward)
    assert ({call.dtype.name for call in seen}, x[0]) == ({dtype}, 0.5)
    moves = {float(call[0]) - 0.5 for call in seen} - {0}
    assert {step, -step} <= moves
    assert all(np.log2(abs(move)).is_integer() for move in moves)
    seen.clear()
    assert check_gradient(square, x, square_backward, eps=0.1875)
    assert {0.6875, 0.3125} <= {float(call[0]) for call in seen}


@pytest.mark.parametrize(
    ("f", "backward", "special", "reason"),
    [
        (relu, relu_backward, 0, "kink"),
        (np.cbrt, lambda x, dy: dy / np.cbrt(x) ** 2 / 3, 0, "pole or jump"),
        (np.floor, lambda x, dy: 0 * dy, 3, "pole or jump"),
        (np.log, lambda x, dy: dy / x, -1, "not finite"),
        (np.sqrt, lambda x, dy: dy / np.sqrt(x) / 2, 0, "not finite"),
    ],
)
@np.errstate(all="ignore")
def test_what_cannot_be_checked_is_counted_with_its_reason(f, backward, special, reason):
    result = check_gradient(f, np.float32([0.3, special, 1.7]), backward)
    assert (result.passed, result.to_dict()["unchecked"]) == (True, {reason: 1})
    assert f"not checked: 1 ({reason})" in str(result)
    mostly = check_gradient(f, np.float32([special, special, 1.7]), backward)
    assert (mostly.passed, mostly.violations, mostly.diagnose().verdict) == (False, 0, "unsure")
    assert "inconclusive: 2 of 3" in str(mostly.replace(atol=1e9))


def test_a_smaller_step_settles_an_element_beside_a_kink():
    x = np.float32([2.4e-6, -2.4e-6, 1])
    assert check_gradient(relu, x, [1, 0, 1]).to_dict()["unchecked"] == {}
    assert check_gradient(relu, x, [0.5, 0.5, 1]).violations == 2


@pytest.mark.parametrize(
    "f",
    [lambda x: x + np.float32(1e9), lambda x: x + np.random.default_rng().random(x.shape, "f4")],
)
def test_an_estimate_that_drowns_in_noise_passes_nothing(f):
    assert not check_gradient(f, X, 3 * np.ones_like(X))


@pytest.mark.parametrize(
    ("f", "x", "gradient"),
    [
        (lambda x: (x + 1000) - 1000, X, 1 + 0 * X),
        (lambda x: np.log(1 + x), X / 1e3, 1 / (1 + X / 1e3)),
        (lambda x: x * x, X * 1e6, X * 2e6),
        (lambda x: 1e-9 * x * x, X, X * 2e-9),
        (lambda x: np.log(np.abs(x)), X * 1e-20, 1e20 / X),
        (lambda x: x**3 + x[::-1], np.float32([0, 1]), np.float32([1, 4])),
        (lambda x: (x**3).sum(), 0.5 + 0 * X, 0.75 + 0 * X),
    ],
)
def test_any_scale_and_cancellation_within_f(f, x, gradient):
    assert check_gradient(f, x, gradient)
    assert not check_gradient(f, x, 1.02 * gradient)
    assert not check_gradient(f, x, 0 * gradient)


def test_a_gradient_that_is_zero_throughout_passes():
    assert check_gradient(lambda x: x.softmax(-1).sum(), torch.tensor(X))
    assert check_gradient(lambda x: x**3, np.zeros(3, "f4"), np.zeros(3))


def test_a_step_out_of_the_domain_may_raise():
    assert check_gradient(lambda x: np.linalg.cholesky(x[None]).sum(), np.array([1e-6]), [500])


def test_the_default_cotangent_is_seeded_and_sees_what_ones_would_not():
    def forgets(x, dy):
        return 2 * x

    assert not check_gradient(np.square, X, forgets)
    first, second = (check_gradient(np.square, X, square_backward).worst(6) for _ in range(2))
    assert first.equals(second)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
def test_pytorch_autograd(dtype):
    x = torch.tensor(X).to(dtype).T.requires_grad_()
    assert check_gradient(torch.nn.functional.silu, x)
    assert x.grad is None
    assert not check_gradient(lambda x: x * x.detach(), x)
    with torch.no_grad():
        assert check_gradient(torch.nn.ReLU(inplace=True), x)


def test_jax_autograd():
    assert check_gradient(
        lambda p: jnp.tanh(p["w"] @ p["b"][0]), {"w": jnp.array(X), "b": [jnp.ones(3)]}
    )
    assert not check_gradient(lambda x: x * jax.lax.stop_gradient(x), jnp.array(X))


@pytest.mark.parametrize(
    ("f", "x", "backward", "names"),
    [
        (lambda a, b: a * b, (X, X + 1), lambda x, dy: (dy * x[1], dy), ["0", "1"]),
        (lambda x: x[0] * x[1], (X, X + 1), (X + 1, X + 9), ["0", "1"]),
        (lambda b, a: a * b, {"a": X, "b": X + 1}, {"b": X + 9, "a": X + 1}, ["a", "b"]),
        (lambda p: p["a"] * p["b"], {"a": X, "b": X + 1}, {"a": X + 1, "b": X + 9}, ["a", "b"]),
        (lambda a, n, b: a**n * b, (X, 1, X + 1), (X + 1, None, X + 9), ["0", "2"]),
    ],
)
def test_several_inputs_give_a_set(f, x, backward, names):
    result = check_gradient(f, x, backward)
    assert isinstance(result, ComparisonSet)
    assert {name: part.passed for name, part in result.items()} == {names[0]: True, names[1]: False}
    assert result.first_divergence == names[1]


def test_integer_inputs_are_passed_on_and_a_lost_gradient_fails():
    embedding = torch.nn.functional.embedding
    assert list(check_gradient(embedding, (torch.tensor([1, 1]), torch.tensor(X)))) == ["1"]
    assert check_gradient(lambda a, b: a + b, {"a": X, "b": X}, {"a": 1 + 0 * X}).extra == ["b"]


def test_a_sample_is_seeded_and_is_all_that_is_evaluated():
    x, moved = np.linspace(1, 2, 5000), set()

    def square(given):
        moved.update(np.flatnonzero(given != x))
        return given * given

    result = check_gradient(square, x, square_backward, sample=20)
    assert (result.passed, len(moved)) == (True, 20)
    wrong = check_gradient(np.square, x, 3 * x, sample=20)
    assert set(np.flatnonzero(wrong.violation_map())) == moved
    assert "4,980 (left out)" in str(wrong)


def test_where_and_tolerances_are_honoured():
    wrong = 2 * X + (X == 2)
    assert check_gradient(np.square, X, wrong, where=X != 2)
    assert check_gradient(np.square, X, wrong, atol=1.5)


def test_the_plot_of_steps_shows_each_regime():
    result = check_gradient(lambda x: 1 / x, np.float32([0.1, 1]), [-100, -1])
    lines = {
        x.get_label(): x.get_xdata() for x in result.plot(panel="steps", at={0: 0}).axes[0].lines
    }
    assert max(lines["round-off"]) <= 4 * lines["step used"][0] <= 16 * min(lines["truncation"])
    with pytest.raises(InputError, match="pickled"):
        pickle.loads(pickle.dumps(result)).plot(panel="steps")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"backward": None}, "no autograd"),
        ({"backward": X.T}, r"BACKWARD is float32 \(3, 2\)"),
        ({"backward": lambda x, dy: None}, "returned None"),
        ({"x": np.arange(3)}, "no floating-point"),
        ({"x": X * 1j}, "complex"),
        ({"f": lambda x: (x, x)}, "several arrays"),
        ({"f": np.argmax}, "returns int64"),
        ({"f": 3}, "f must be"),
        ({"cotangent": [1, 2]}, "one real weight"),
        ({"cotangent": 0}, "nothing would be tested"),
        ({"eps": 0}, "eps must be"),
        ({"sample": 0.5}, "sample must be"),
        ({"rtoll": 1}, "Did you mean"),
    ],
)
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        check_gradient(**{"f": np.square, "x": X, "backward": 2 * X} | arguments)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_tiny_gradient_is_held_to_its_own_digits(dtype):
    x = np.array([-18, -8, 0, 2], dtype)
    assert check_gradient(np.exp, x, np.exp(x) * [1.01, 1.01, 1, 1]).violations == 2


def test_the_tail_of_gelu_passes_although_it_has_lost_its_digits():
    assert check_gradient(torch.nn.functional.gelu, torch.linspace(-7, 3, 300))


def test_inference_mode_does_not_take_the_gradient_away():
    with torch.inference_mode():
        assert check_gradient(torch.sin, torch.tensor(X))


def test_a_constant_that_autograd_refuses_is_explained():
    arguments = torch.tensor(X), torch.tensor([0, 1]), torch.ones(3)
    with pytest.raises(InputError, match="leave constants out"):
        check_gradient(torch.nn.functional.cross_entropy, arguments)


def test_nan_where_nothing_can_be_checked_gets_a_warning():
    result = check_gradient(lambda x: (x * x).sqrt(), torch.tensor([0.0, 1, 2]))
    assert "warning (nonfinite)" in str(result)


def test_cancellation_is_round_off_and_no_pole(rng):
    x = rng.normal(30, 1, 48).astype("f4")
    result = check_gradient(lambda x: (x * x).mean() - x.mean() ** 2, x, (x - x.mean()) / 24)
    assert (result.violations, set(result.to_dict()["unchecked"]) - {"round-off"}) == (0, set())


def test_a_gradient_that_autograd_knows_to_be_zero_is_checked():
    result = check_gradient(torch.sgn, torch.tensor([1.0, -2.0]))
    assert (result.passed, result.worst()["expected"].tolist()) == (True, [0, 0])


def test_parameters_are_named_as_not_checked():
    layer, x = torch.nn.Linear(3, 2), torch.from_numpy(X)
    for f, given in (layer, x), (layer.forward, x), (layer, (x,)):
        assert "not compared: weight, bias (parameters" in str(check_gradient(f, given))
    assert "the tensors that f holds" in str(check_gradient(lambda x: layer(x).sin(), x))
    assert "not compared" not in str(check_gradient(layer.requires_grad_(False), x))


def test_a_gradient_that_the_cotangent_makes_0_is_said_to_prove_little():
    def softmax(x):
        return x.softmax(-1)

    x, line = torch.from_numpy(X), "a gradient of x other than 0"
    assert line in str(check_gradient(softmax, x, 0 * x))
    assert line in str(check_gradient(softmax, {"x": x}, {"x": 0 * x}))
    assert line not in str(check_gradient(softmax, x))
    assert not check_gradient(softmax, x, 0 * x, cotangent=X)


@pytest.mark.parametrize("shape", [(6, 6), (12, 20)])
def test_a_backward_pass_that_is_too_large_throughout_has_one_factor(shape):
    def backward(x, dy):
        return 1.01 * dy * x.sigmoid() * (1 + x * (1 - x.sigmoid()))

    x = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    found = check_gradient(torch.nn.functional.silu, x, backward).diagnose()
    assert "actual is 0.990" in found.findings[0].evidence
