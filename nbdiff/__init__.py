"""Explore the numerical differences between two arrays."""

from typing import Any as _Any

from nbdiff.checks.consistency import check_consistency
from nbdiff.checks.gradient import check_gradient
from nbdiff.checks.sweep import Sweep, sweep
from nbdiff.comparison import Comparison, compare
from nbdiff.comparison_set import ComparisonSet, compare_all
from nbdiff.core.errors import InputError
from nbdiff.frontends.explore import explore
from nbdiff.sources.files import load

__all__ = [
    "Comparison",
    "ComparisonSet",
    "InputError",
    "Sweep",
    "check_consistency",
    "check_gradient",
    "compare",
    "compare_all",
    "explore",
    "load",
    "sweep",
]


def load_ipython_extension(shell: _Any) -> None:
    """Register ``%nbdiff``. IPython calls this for ``%load_ext nbdiff``."""
    from nbdiff.frontends.magic import NbdiffMagic

    shell.register_magics(NbdiffMagic)
