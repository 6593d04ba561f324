import os
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent
DATA = ROOT / "notebooks" / "data"

# Each worker has one core, where the threads of PyTorch and BLAS would only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def requantize():
    """The arguments of MXNet's failing int8 requantize test."""
    with np.load(DATA / "mxnet_requantize.npz") as arrays:
        return {**arrays, "rtol": 1e-5, "atol": 1e-20}


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Send small arrays through many blocks, and through the threads."""
    monkeypatch.setattr("nbdiff.engine.walk.BLOCK_SIZE", 7)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    from IPython.core.interactiveshell import InteractiveShell

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    # IPython replaces __main__, and no process could be spawned until that is put back.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell.instance()
    sys.modules["__main__"] = shell.user_module
    shell.run_line_magic("load_ext", "nbdiff")
    return shell
