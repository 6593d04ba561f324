"""The pytest plugin. Every run of pytest loads this file, so it imports nothing until asked."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("nbdiff")
    group.addoption(
        "--nbdiff",
        metavar="DIR",
        help="save the arrays of each failed array assertion in DIR, with a report",
    )
    group.addoption(
        "--nbdiff-max-mb",
        metavar="MB",
        type=float,
        default=100.0,
        help="save at most so many megabytes of arrays for one failure (default: 100)",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.option.nbdiff is not None:
        from nbdiff.frontends.ci.recorder import Recorder

        config.pluginmanager.register(Recorder(config), "nbdiff-recorder")
