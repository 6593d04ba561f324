"""The error by entry, as a static picture."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nbdiff.analysis.lineup import Lineup
from nbdiff.views import figure
from nbdiff.views.figure.sheet import INK, MUTED, PLOT, SIZE, STRIPE, add_axes, draw_verdict
from nbdiff.views.names import clipped, printable
from nbdiff.views.palette import LIGHT
from nbdiff.views.sets import words

DESCRIPTION = "The relative error of each entry"


def draw(lineup: Lineup) -> Figure:
    with figure.new_sheet() as sheet:
        details = [words.divergence(lineup), " against ".join(lineup.names)]
        draw_verdict(sheet, lineup.passed, words.verdict(lineup), details)
        if lineup.compared:
            _draw_errors(sheet, lineup)
    return sheet


def still(lineup: Lineup, css_class: str = "nbdiff-still") -> dict[str, str]:
    return figure.bundle(words.summary(lineup), draw(lineup), DESCRIPTION, css_class)


def _draw_errors(sheet: Figure, lineup: Lineup) -> None:
    members = lineup.compared
    errors = np.array([member.level.relative_error for member in members])
    usual = errors[np.isfinite(errors) & (errors > 0)].clip(1e-300, 1e300)
    low = 10.0 ** math.floor(math.log10(usual.min(initial=1)) - 0.1)
    high = 10.0 ** math.ceil(math.log10(usual.max(initial=low)) + 0.1)
    shown, places = errors.clip(low, high), np.arange(len(members))
    axes = add_axes(sheet, PLOT[0], PLOT[1] + 10, SIZE[0] - PLOT[0] - 24, 300)
    axes.set(yscale="log", ylim=(low, high), xlim=(-0.5, len(members) - 0.5))
    axes.yaxis.set_major_formatter(lambda error, _: f"{error:g}")
    axes.set_yticks([], minor=True)
    edges = " (0 and infinity are at the edges)" * (len(usual) < len(errors))
    axes.set_title(f"relative L2 error{edges}", loc="left", size=9, color=INK)
    axes.plot(places, shown, color=STRIPE, linewidth=1)
    dot: dict[str, Any] = {"ls": "none", "marker": "o", "clip_on": False}
    passed = np.array([member.passed for member in members])
    groups = ("passes", passed, MUTED), ("fails", ~passed, LIGHT.colours["violation"])
    for label, chosen, colour in groups:
        size = 5 if len(members) < 100 else 3
        axes.plot(places[chosen], shown[chosen], color=colour, ms=size, label=label, **dot)
    if lineup.jump:
        at = lineup.jump.at
        axes.plot(at, shown[at], ms=13, mfc="none", mec=INK, label="first divergence", **dot)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderpad=0)
    ticks = MaxNLocator(40, integer=True, min_n_ticks=1).tick_values(0, len(members) - 1)
    named = [int(at) for at in ticks if at in places]
    labels = [clipped(printable(members[at].name)[::-1], 22)[::-1] for at in named]
    axes.set_xticks(named, labels, rotation=60, ha="right", rotation_mode="anchor")
