import warnings

import numpy as np
import onnx
import pytest
import torch
from onnxruntime import quantization

from nbdiff import InputError, compare_models
from nbdiff.frontends.cli import main
from tests.support.networks import FEATURES, IDS, mlp_graph, spoil, transformers, weights_of_mlp


@pytest.fixture
def exact(tmp_path):
    onnx.save(mlp_graph(weights_of_mlp(hard=1)), path := tmp_path / "exact.onnx")
    return path


def test_a_wrong_weight_is_found_and_the_model_is_unchanged():
    weights = weights_of_mlp()
    reference = mlp_graph(weights)
    before = reference.SerializeToString()
    assert compare_models(reference, reference, FEATURES.astype(float)).passed
    weights[1] *= 1.001
    result = compare_models(mlp_graph(weights), reference, {"x": FEATURES})
    assert [name for name in result if not result[name].passed] == ["fc1", "(output)"]
    assert "w1 has a relative error of 0.001" in str(result)
    assert result.culprits(1).index[0] == "fc1"
    assert reference.SerializeToString() == before


@pytest.mark.parametrize("is_static", [False, True])
def test_the_int8_node_that_costs_most_comes_first(exact, is_static):
    class Reader(quantization.CalibrationDataReader):
        feeds = iter([{"x": FEATURES}])

        def get_next(self):
            return next(self.feeds, None)

    int8 = exact.with_name("int8.onnx")
    if is_static:
        quantization.quantize_static(exact, int8, Reader())
    else:
        quantization.quantize_dynamic(exact, int8)
    result = compare_models(int8, exact, FEATURES)
    assert result.culprits().index[0] == "fc1"
    assert result.table()["relative_l2"].drop(["fc1", "(output)"]).max() < 0.05
    assert result.table()["partner"]["fc2"] == "fc2"
    assert "actual is quantized" in str(result)


def test_a_quantized_table_keeps_the_name_of_its_node(tmp_path):
    helper, types = onnx.helper, onnx.TensorProto
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "x"], ["y"], "lookup")],
        "embedding",
        [helper.make_tensor_value_info("x", types.INT64, [4])],
        [helper.make_tensor_value_info("y", types.FLOAT, [4, FEATURES.shape[1]])],
        [onnx.numpy_helper.from_array(FEATURES, "table")],
    )
    exact = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    onnx.save(exact, int8 := tmp_path / "int8.onnx")
    quantization.quantize_dynamic(int8, int8)
    assert compare_models(int8, exact, np.arange(4)).first_divergence == "lookup"


def test_weights_in_a_file_of_their_own(exact):
    apart = exact.with_name("apart.onnx")
    onnx.save(onnx.load(exact), apart, save_as_external_data=True, size_threshold=0)
    assert "no pair differs" in str(compare_models(apart, exact, FEATURES))


def test_the_first_nan_has_its_node():
    weights = weights_of_mlp()
    result = compare_models(mlp_graph(weights, "Sqrt"), mlp_graph(weights), FEATURES)
    assert "Sqrt first gives NaN, in the node act2" in str(result)


def test_the_module_comes_from_the_metadata_of_the_exporter():
    graph = mlp_graph(weights_of_mlp())
    scopes = "['', 'blocks.0', 'blocks.0.fc', 'linear']"
    graph.graph.node[1].metadata_props.add(key="pkg.torch.onnx.name_scopes", value=scopes)
    result = compare_models(graph, mlp_graph(weights_of_mlp()), FEATURES)
    assert result.table()["module"]["blocks.0.fc (fc0)"] == "blocks.0.fc"
    assert result["blocks.0.fc"].passed


def test_an_export_against_its_module_and_a_narrow_port_against_the_export(tmp_path):
    port, reference = transformers()

    def exported():
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(port, (IDS,), tmp_path / "port.onnx", dynamo=False)
        return tmp_path / "port.onnx"

    assert compare_models(exported(), reference, IDS).passed
    narrow = transformers(torch.bfloat16)[0]
    assert compare_models(narrow, tmp_path / "port.onnx", IDS).passed
    spoil(narrow.layers[0].up, lambda y: y * 1.05)
    assert compare_models(narrow, tmp_path / "port.onnx", IDS).first_divergence == "layers.0.up"
    port.layers[1].up.weight.data *= 1.01
    result = compare_models(exported(), reference, IDS)
    assert result.table()["module"][result.first_divergence] == "layers.1.up"


@pytest.mark.parametrize(
    ("x", "more", "words"),
    [
        ({"y": FEATURES}, {}, "x does not give 'x'"),
        (FEATURES.T, {}, r"ONNX Runtime cannot run actual: .*\w\. Check the shapes"),
        (FEATURES, {"backward": True}, "no backward pass"),
    ],
)
def test_bad_input_is_explained(exact, x, more, words):
    with pytest.raises(InputError, match=words):
        compare_models(exact, exact, x, **more)


@pytest.mark.parametrize("content", [b"", b"some text"])
def test_a_file_that_is_no_model_is_refused(exact, content):
    (path := exact.with_name("other.onnx")).write_bytes(content)
    with pytest.raises(InputError, match="actual is no ONNX model"):
        compare_models(path, exact, FEATURES)


def test_the_command_line(exact, capsys, monkeypatch):
    monkeypatch.chdir(exact.parent)
    onnx.save(mlp_graph(weights_of_mlp()), "other.onnx")
    np.savez("feeds.npz", x=FEATURES)
    np.save("x.npy", FEATURES)
    assert main(["exact.onnx", "exact.onnx", "--x", "x.npy"]) == 0
    assert main(["other.onnx", "exact.onnx", "--x", "feeds.npz"]) == 1
    assert "first divergence at fc1" in capsys.readouterr().out
    assert main(["other.onnx", "exact.onnx"]) == 2
    assert "Give --x" in capsys.readouterr().err
