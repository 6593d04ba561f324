import os

import numpy as np
import pytest

from nbdiff import InputError, compare


def test_a_failed_write_keeps_the_old_report(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "report.html"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        compare(1, 2).to_html(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("report.html", "old")
    ]


@pytest.mark.parametrize("name", ["absent/report.html", ".", "actual.npy"])
def test_a_path_that_cannot_take_a_report_is_refused(name, tmp_path):
    with pytest.raises(InputError, match=tmp_path.name):
        compare(1, 2).to_html(tmp_path / name)


def test_past_the_limit_the_report_is_a_picture_and_says_so(tmp_path):
    page = compare(np.ones(2**22 + 1, np.int8), 0).to_html(tmp_path / "r.html").read_text("utf-8")
    assert "4,194,305 of 4,194,305" in page
    assert "There are no sliders" in page
    assert "<script" not in page


def test_a_report_never_replaces_an_array(tmp_path):
    with (tmp_path / "dump.bin").open("wb") as stream:
        np.save(stream, [1])
    with pytest.raises(InputError, match="array file"):
        compare(1, 2).to_html(tmp_path / "dump.bin")
