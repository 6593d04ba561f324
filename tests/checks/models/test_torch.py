import copy
import json
import pickle

import numpy as np
import pytest
import torch
from torch import nn

from nbdiff import InputError, compare_all, compare_models, record
from tests.support.networks import IDS, named, spoil, transformers

X = torch.tensor(np.random.default_rng(0).standard_normal((16, 8)), dtype=torch.float32)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


class Function(nn.Module):
    def __init__(self, function, **modules):
        super().__init__()
        self.function = function
        for name, module in modules.items():
            self.add_module(name, module)

    def forward(self, *arguments, **keywords):
        return self.function(self, *arguments, **keywords)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16, torch.float16])
def test_a_correct_port_passes_forward_and_backward(dtype):
    result = compare_models(*transformers(dtype), IDS, backward=True)
    assert (result.passed, result.first_divergence) == (True, None)
    partners = result.table()["partner"]
    assert partners["layers.1.wk"] == "h.1.qkv[..., 32:64]"
    assert partners["layers.0.core"] == "h.0 (input of proj)"
    assert result["layers.1.wk.bias (gradient)"].passed  # it should be 0, and holds only noise
    assert (result.extra, result.missing) == ([], [])


FAULTS = {
    "layers.0.up": lambda layers: spoil(layers[0].up, lambda y: y * 1.02),
    "layers.1.core": lambda layers: setattr(layers[1].core, "ahead", 1),
    "layers.0.core": lambda layers: setattr(layers[0].core, "scale", 1),
    "layers.0.wo": lambda layers: setattr(layers[0].wo.weight, "data", layers[0].wo.weight.T),
    "layers.1.wk": lambda layers: spoil(layers[1].wk, lambda y: y.roll(1, 1)),
    "layers.1.act": lambda layers: spoil(layers[1].act, torch.zeros_like),
}


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("name", FAULTS)
def test_only_the_faulty_layer_fails(name, dtype):
    port, reference = transformers(dtype)
    FAULTS[name](port.layers)
    result = compare_models(port, reference, IDS)
    assert result.first_divergence == name
    assert {key for key in result if not result[key].passed} <= {name, "(output)"}


def test_the_table_has_own_inherited_and_expected_error():
    port, reference = transformers()
    spoil(port.layers[0].up, lambda y: y * 1.02)
    result = compare_models(port, reference, IDS)
    table = result.table()
    assert table.loc["layers.0.up", "relative_l2"] == pytest.approx(0.02, rel=1e-3)
    assert table.loc["layers.0.act", "relative_l2"] < 1e-6
    assert table.loc["layers.0.act", "inherited"] > 0.01
    assert table["noise"].between(1e-8, 1e-5).all()
    assert table.loc[["layers.0.up", "(output)"], "cause"].tolist() == ["scale", "inherited"]
    assert "its weights equal its partner's" in str(result)
    assert result.suggest().options is None
    assert result.replace(rtol=0.1, atol=0.1).passed
    assert not result.replace(names=("a", "b")).passed
    assert compare_models(port, reference, IDS, rtol=0.1, atol=0.1).passed
    assert json.loads(json.dumps(result.to_dict()))["first_divergence"] == "layers.0.up"
    noise, inherited = result.plot().axes[-1].lines[:2]
    np.testing.assert_allclose(noise.get_ydata(), table["noise"])
    assert inherited.get_ydata().max() == table["inherited"].max()
    again = pickle.loads(pickle.dumps(result))
    assert str(again) == str(result)
    with pytest.raises(InputError, match="no models to run"):
        again.culprits()


def test_it_says_which_weight_differs():
    port, reference = transformers()
    port.layers[1].wv.bias.data.zero_()
    assert "its weights differ from its partner's: bias has a relative error of 1\n" in str(
        compare_models(port, reference, IDS)
    )


def test_a_transposed_square_weight_is_not_called_equal():
    reference = nn.Sequential(nn.Linear(8, 8), nn.Tanh())
    port = copy.deepcopy(reference)
    port[0].weight.data = port[0].weight.data.T
    result = compare_models(port, reference, X)
    assert "its weights differ from its partner's: weight is transposed\n" in str(result)
    assert "paired with" not in str(result)  # the names are the same
    assert "at 0: it is the first to exceed the tolerance" in str(
        compare_models(port, reference, X, atol=1e-3)
    )
    sheet = result.plot()
    sheet.draw_without_rendering()
    axes = sheet.axes[-1]
    assert not any(x.get_window_extent().overlaps(axes.bbox) for x in axes.artists)


def test_the_noise_of_a_layer_with_only_nan_is_unknown_and_not_0():
    reference = nn.Sequential(nn.Linear(8, 8), nn.Tanh())
    port = copy.deepcopy(reference)
    port[0].bias.data.fill_(torch.nan)
    result = compare_models(port, reference, X)
    assert "own error inf  noise unknown" in str(result)
    assert result.table()["noise"].isna().tolist() == [True, False, True]


def test_culprits_go_by_effect_and_not_by_size():
    def add(model, x):
        return 1e-3 * model.faint(x) + model.loud(x)

    reference = Function(add, faint=nn.Linear(8, 8), loud=nn.Linear(8, 8))
    port = copy.deepcopy(reference)
    spoil(port.faint, lambda y: y * 1.5)
    spoil(port.loud, lambda y: y * 1.01)
    found = compare_models(port, reference, X).culprits(2)
    assert list(found.index) == ["loud", "faint"]
    with torch.no_grad():
        wanted = (0.01 * reference.loud(X)).norm() / reference(X).norm()
    assert found["effect"]["loud"] == pytest.approx(float(wanted), rel=1e-3)


def test_the_first_nan_has_its_operator_and_line():
    port = named(a=nn.Tanh(), b=Function(lambda _, x: (x + 0.5).sqrt()), c=nn.Tanh())
    reference = named(a=nn.Tanh(), b=Function(lambda _, x: (x + 1).sqrt()), c=nn.Tanh())
    words = str(compare_models(port, reference, X))
    assert f"aten.sqrt first gives NaN, at {__file__}:" in words
    assert "(x + 0.5).sqrt()" in words
    assert "in expected, aten.sqrt first gives NaN" in str(compare_models(reference, port, X))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_nan_in_both_weights_is_no_difference(dtype):
    reference = named(a=nn.Linear(8, 8))
    reference.a.weight.data[0, 1] = torch.nan
    words = str(compare_models(copy.deepcopy(reference).to(dtype), reference, X))
    assert "its weights equal its partner's" in words
    assert "weight (it holds NaN or an infinity), bias" in words


def test_an_overflow_in_float16_has_its_operator():
    reference = named(a=nn.Linear(8, 8), b=Function(lambda _, x: (x * 500).square().mean(-1).log()))
    result = compare_models(copy.deepcopy(reference).half(), reference, X)
    assert result.first_divergence == "b"
    assert "aten.pow first gives an infinity" in str(result)


def test_a_module_called_twice_a_transposed_output_and_one_without_a_partner():
    linear = nn.Linear(8, 8)
    reference = Function(lambda m, x: m.f(m.f(x).tanh()).sum(0), f=linear)
    turned = Function(lambda m, x: nn.functional.linear(x, linear.weight, linear.bias).T)
    port = Function(
        lambda m, x: (m.probe(x), m.g(m.g(x).T.tanh()).sum(1))[1], g=turned, probe=nn.Linear(8, 3)
    )
    result = compare_models(port, reference, X)
    assert result.table()["partner"][["g", "g#2"]].tolist() == ["f, transposed", "f#2, transposed"]
    assert (result.passed, result.extra) == (True, ["probe"])
    assert "compared with a transposed partner: g, g#2" in str(result)
    assert "only in actual, so not compared: probe" in str(result)


def test_rename_overrides_the_values():
    port, reference = transformers()
    result = compare_models(port, reference, IDS, rename={"layers.0.norm": "h.1.ln_1"})
    assert result.table()["partner"]["layers.0.norm"] == "h.1.ln_1"
    assert result.first_divergence == "layers.0.norm"


def test_an_error_after_the_last_module_fails_the_output():
    linear = nn.Linear(8, 8)
    port, reference = (Function(lambda m, x, k=k: m.f(x) * k, f=linear) for k in (2.1, 2))
    assert not compare_models(port, reference, X).passed


def test_keywords_several_outputs_and_autocast():
    def run(model, x, *, scale):
        return {"logits": (y := model.f(x)) * scale, "top": y.abs().sum(-1)}

    def narrow(model, x, *, scale):
        with torch.autocast("cpu", torch.bfloat16):
            return run(model, x, scale=scale)

    f = nn.Sequential(nn.Linear(8, 64), nn.GELU(), nn.Linear(64, 8))
    x = {"x": X.double().numpy(), "scale": 2}
    result = compare_models(Function(narrow, f=f), Function(run, f=f), x)
    assert (result.passed, list(result)[-2:]) == (True, ["(output)", "(output)[top]"])
    assert "(output) as logits: the top one differs at" in str(result)


def test_a_compiled_model_keeps_its_names():
    port, reference = transformers()
    spoil(port.layers[1].up, lambda y: y + 0.01)
    result = compare_models(torch.compile(port, backend="eager"), reference, IDS)
    assert result.first_divergence == "layers.1.up"
    assert "actual is compiled" in str(result)


def test_dropout_that_was_left_on_is_said_to_be():
    reference = named(a=nn.Linear(8, 8), drop=nn.Dropout(), b=nn.Linear(8, 8))
    words = str(compare_models(copy.deepcopy(reference).train(), reference, X))
    assert "warning (random): actual is random: two runs of it first differ at drop." in words
    assert "expected is random" not in words


@pytest.mark.parametrize("failing_call", [None, 2, 3, 4])
def test_the_models_are_left_as_they_were(failing_call):
    calls = []

    def count(_, x):
        calls.append(1)
        if len(calls) == failing_call:
            raise ValueError("no luck")
        return x + 0 * torch.rand(())

    parts = {"a": nn.Linear(8, 8), "norm": nn.BatchNorm1d(8), "act": nn.ReLU(inplace=True)}
    reference = named(**parts).train()
    port = named(**copy.deepcopy(parts), last=Function(count)).train().bfloat16()
    reference.a.bias.grad, x = torch.ones(8), X.clone()

    def state():
        return [
            torch.get_rng_state().tolist(),
            x.tolist(),
            *({k: v.tolist() for k, v in m.state_dict().items()} for m in (port, reference)),
            *(
                (id(p), p.dtype, p.requires_grad, p.grad is None or p.grad.tolist())
                for p in (*port.parameters(), *reference.parameters())
            ),
            *(
                (m.training, len(m._forward_hooks), len(m._forward_pre_hooks))
                for m in (*port.modules(), *reference.modules())
            ),
        ]

    before = state()
    if failing_call:
        with pytest.raises(InputError, match="actual raised ValueError: no luck"):
            compare_models(port, reference, x, backward=True)
    else:
        assert compare_models(port, reference, x, backward=True).passed
    assert state() == before


def with_gradient_times(factor):
    return lambda y: y.detach() + factor * (y - y.detach())


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("factor", [0.9, 0])
def test_a_backward_bug_is_named_from_the_output_back(factor, dtype):
    port, reference = transformers(dtype)
    spoil(port.layers[1].act, with_gradient_times(factor))
    assert compare_models(port, reference, IDS).passed
    result = compare_models(port, reference, IDS, backward=True)
    assert [x for x in result if not result[x].passed] == ["layers.1.act (gradient of input)"]
    assert result.table()["inherited"]["embed.weight (gradient)"] > 1e-3


@pytest.mark.parametrize("name", ["ffn_norm", "norm"])
def test_in_a_sum_of_gradients_the_wrong_term_is_named(name):
    port, reference = transformers()
    spoil(getattr(port.layers[1], name), with_gradient_times(0.9))
    result = compare_models(port, reference, IDS, backward=True)
    ends = ".weight (gradient)", ".bias (gradient)", " (gradient of input)"
    assert [x for x in result if not result[x].passed] == [f"layers.1.{name}{x}" for x in ends]


def test_written_out_attention_may_show_its_rounding_only_in_the_gradients():
    def model(attend):
        return Function(lambda m, *x: m.a(*x), a=Function(attend), unused=nn.Linear(1, 1))

    written = model(lambda _, q, k, v: (q @ k.mT).softmax(-1) @ v).bfloat16()
    fused = model(lambda _, *x: nn.functional.scaled_dot_product_attention(*x, scale=1))
    q, k, v = torch.randn(3, 1, 2, 16, 16)
    x = tuple(side.bfloat16().float() for side in (q / 2, k + 30, v + 100))  # 100 hides it forward
    assert compare_models(written, fused, x, backward=True).passed


def test_a_gradient_that_is_cut_off_fails():
    port, reference = transformers()
    spoil(port.layers[1].act, torch.Tensor.detach)
    result = compare_models(port, reference, IDS, backward=True)
    assert result.first_divergence == "layers.1.act (gradient of input)"


def test_the_gradient_of_the_input_and_of_a_view_that_is_overwritten():
    reference = named(a=nn.Linear(8, 8), act=nn.ReLU(inplace=True), b=nn.Linear(8, 4))
    port = copy.deepcopy(reference)
    spoil(port.a, with_gradient_times(0.5))
    result = compare_models(port, reference, X.view(2, 8, 8), backward=True)
    failing = {name for name in result if not result[name].passed}
    assert failing == {"a (gradient of input)", "a.weight (gradient)", "a.bias (gradient)"}
    assert "act (gradient of input)" in result


def test_activations_beyond_the_budget_go_to_disk(monkeypatch):
    from nbdiff.checks.models import store

    sizes, mapped = [], store._mapped
    monkeypatch.setattr(store, "_FILE_BYTES", 2**14)
    monkeypatch.setattr(store, "_mapped", lambda size: (sizes.append(size), mapped(size))[1])
    models = transformers(torch.bfloat16)
    in_memory = compare_models(*models, IDS).table()
    assert not sizes
    monkeypatch.setenv("NBDIFF_MEMORY_MB", "0")
    assert compare_models(*models, IDS).table().equals(in_memory)
    assert len(sizes) > 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"actual": len}, "actual is of type builtin_function_or_method. Give a PyTorch module"),
        ({"actual": "absent.onnx"}, "cannot read absent.onnx"),
        ({"actual": nn.LazyLinear(8)}, "weights without values"),
        ({"actual": Function(lambda _, x: "text")}, "returned a str with no tensor"),
        ({"x": X.T}, "actual raised RuntimeError"),
        ({"backward": "yes"}, "backward must be True or False"),
        ({"rename": {"nothing": "a"}}, "rename names 'nothing'"),
        ({"rtol": -1}, "rtol"),
    ],
)
def test_bad_input_is_explained(change, words):
    model = named(a=nn.Linear(8, 8))
    with pytest.raises(InputError, match=words):
        compare_models(**{"actual": model, "expected": model, "x": X} | change)


def test_outputs_of_other_sizes_fail():
    result = compare_models(named(a=nn.Linear(8, 3)), named(a=nn.Linear(8, 4)), X, backward=True)
    assert not result.passed
    assert "no gradient was compared" in str(result)
    assert "its shape is (16, 3)" in result.errors["(output)"]


def compare_recordings(actual, expected, x):
    return compare_all(record(actual, x), record(expected, x), match="values")


def two_heads(*returns):
    heads = {"mu": nn.Linear(8, 3), "logvar": nn.Linear(8, 3)}
    return [Function(lambda m, x, f=f: f(m.mu(x), m.logvar(x)), **heads) for f in returns]


@pytest.mark.parametrize("check", [compare_models, compare_recordings])
class TestOutputs:
    @pytest.mark.parametrize("pack", [lambda a, b: (a, b), lambda a, b: {"mu": a, "logvar": b}])
    def test_swapped_ones_fail(self, check, pack):
        result = check(*two_heads(lambda a, b: pack(b, a), pack), X)
        assert (result.passed, result["mu"].passed, result["logvar"].passed) == (False, True, True)
        assert "Check the order and the keys of the outputs" in str(result)

    def test_a_dropped_one_fails_and_a_further_one_is_named(self, check):
        one, two = two_heads(lambda a, _: a, lambda a, b: (a, b))
        result = check(one, two, X)
        assert (result.passed, result.missing) == (False, ["(output)[1]"])
        result = check(two, one, X)
        assert (result.passed, result.extra) == (True, ["(output)[1]"])

    def test_a_dropped_cache_is_only_named(self, check):
        models = two_heads(lambda a, _: a, lambda a, b: {"y": a, "past_key_values": [b]})
        result = check(*models, X)
        assert (result.passed, result.missing) == (True, ["(output)[past_key_values.0]"])

    def test_one_of_another_size_fails(self, check):
        result = check(*two_heads(lambda a, b: (a, b[:, :2]), lambda a, b: (a, b)), X)
        assert not result.passed
        assert "its shape is (16, 2)" in result.errors["(output)[1]"]
        assert not [name for name in result.missing + result.extra if "output" in name]

    @pytest.mark.parametrize(
        ("port", "words"),
        [
            (lambda a, b: {"logvar": b, "mu": a}, "though their positions differ"),
            (lambda a, b: {"mu": a, "s": b}, "[s] was compared with (output)[logvar], though"),
            (lambda a, b: (a.T, b), "transposed from (16, 3) to (3, 16)"),
            (lambda a, b: (a, b.flatten()), "reshaped from (16, 3) to (48,)"),
        ],
    )
    def test_a_rearrangement_that_passes_is_stated(self, check, port, words):
        result = check(*two_heads(port, lambda a, b: {"mu": a, "logvar": b}), X)
        assert result.passed
        assert words in str(result)
        assert any(words in line for line in result.to_dict()["remarks"])


def attention_and_its_port_with_o_transposed():
    fused = nn.MultiheadAttention(8, 1, bias=False)
    parts = {name: nn.Linear(8, 8, bias=False) for name in "qkvo"}
    weights = *fused.in_proj_weight.data.chunk(3), fused.out_proj.weight.data.T
    for part, weight in zip(parts.values(), weights, strict=True):
        part.weight.data = weight

    def attend(m, x):
        return x + m.o((m.q(x) @ m.k(x).T / 8**0.5).softmax(-1) @ m.v(x))

    reference = Function(lambda m, x: x + m.attn(x, x, x, need_weights=False)[0], attn=fused)
    return Function(attend, **parts), reference


def test_of_several_steps_for_one_the_last_gets_the_partner():
    port, reference = attention_and_its_port_with_o_transposed()
    result = compare_models(port, reference, X)
    assert [name for name in result if not result[name].passed] == ["o", "(output)"]
    assert "weight (once transposed); no counterpart was found for its partner's in_" in str(result)
    assert "weights differ" not in str(result)
    assert compare_models(reference, port, X).table()["partner"]["attn"] == "o"


@pytest.mark.parametrize("check", [compare_models, compare_recordings])
def test_a_partner_that_is_only_a_guess_is_called_one(check):
    port, reference = (
        Function(lambda m, x, k=k: x + getattr(m, k)(x), **{k: nn.Linear(8, 8)}) for k in "ab"
    )
    assert "paired with b, which is a guess" in str(check(port, reference, X))


def test_statistics_that_were_not_loaded_differ_though_they_equal_the_bias():
    reference = named(norm=nn.BatchNorm1d(8)).eval()
    port = copy.deepcopy(reference)
    reference.norm.running_mean.normal_()
    words = str(compare_models(port, reference, X))
    assert "differ from its partner's: running_mean has a relative error of 1\n" in words
    assert "modes differ" not in words
    assert "modes differ: expected is in training mode and actual in evaluation mode, at norm" in (
        str(compare_models(port, copy.deepcopy(port).train(), X))
    )
