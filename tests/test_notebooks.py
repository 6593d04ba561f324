import nbformat
import pytest
from nbclient import NotebookClient

from tests.conftest import ROOT

CLAIMS = {
    "flaky_tests": [
        *(f"{name} is flaky: True" for name in ("layer norm", "ReLU", "a / b")),
        "layer norm: PASS  0 of ",
        "a 1% error passes: False",
        "ReLU: PASS  0 of ",
        "The tail is too heavy",
        "a / (b + 1): PASS  0 of 5,000",
    ],
    "faulty_layer": [
        "first divergence at 4.self_attn: ",
        "mended: True",
        "largest own error: fc1\nlargest effect: fc4",
        "['fc1']: the output's error is 11%\nin float32 ['fc4']: the output's error is 1%",
    ],
    "tour": [
        "2 of 300 elements",
        "PASS  0 of 300 elements exceed rtol=0.001, atol=0 ",
        "with an error of 1%, it passes: False",
        "8.3679x the allowance",
        "float32 vs float64 (6000,)",
        "uint8 (200, 170, 3)",
        "bfloat16 vs float64 (20, 30)",
    ],
    "kernel_and_solver": [
        "default tolerance, correct kernel: False\n0.03, with the bug: True",
        "check_function, correct kernel: True\ncheck_function, with the bug: False",
        *(f"condition 1e+0{power}: correct True, faulty False" for power in (1, 3, 5)),
        "PASS  0 of 2 pairs fail",
    ],
    "attention_kernel": [
        "warning (localized): 13,312 elements differ at indices 448 to 499 of axis 2",
        "at indices 448 to 499 of axis 1",
        "mended passes: True\nbuggy passes: False",
    ],
    "mxnet_failures": [
        "unsure (finite_difference)",
        "error 0.0095\nstep 0.005: error 0.0024\nstep 0.0025: error 0.00059",
        "warning (small_input)",
        "noise (finite_difference): the input at (0, 1, 0, 0)",
        "input spread of row (6, 3): 0.048\nleast of all rows: 0.048",
        "1562.5x the allowance\namong the violations: 1 on a rounding boundary",
        "{'atol': 1}: passes the tie: True, hides the bug: True",
        "{'ignore': 'boundary'}: passes the tie: True, hides the bug: False",
        "b * b = 1.989e-06, in float16 1.967e-06",
        "1.6096x the allowance",
        "PASS  0 of 24 elements exceed rtol=0.05",
    ],
}


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_the_notebook_runs_and_shows_what_it_claims(path, tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": path.parent}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    shown = "".join(output.get("text") or output["data"]["text/plain"] for output in outputs)
    assert [claim for claim in CLAIMS[path.stem] if claim not in shown] == []
