import re
import shutil

import pytest

from tests.conftest import DATA, ROOT

PAGES = "explorer", "tolerances", "diagnosis", "inputs", "files", "models"
PAGES += "gradients", "flaky-tests", "ci", "logs", "case-files"


@pytest.mark.parametrize("name", ["README.md", *(f"docs/{page}.md" for page in PAGES)])
def test_the_examples_run_and_print_what_is_shown(name, tmp_path, monkeypatch, capsys):
    shutil.copytree(DATA, tmp_path / "notebooks/data")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / name).read_text(encoding="utf-8")
    code, shown = (
        re.findall(f"```{kind}\n(.*?)```", page, re.DOTALL) for kind in ("python", "text")
    )
    assert code
    exec("".join(code), {})
    assert capsys.readouterr().out == "".join(shown)
