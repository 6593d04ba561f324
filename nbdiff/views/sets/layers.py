"""The words and figures of a set whose entries are the isolated layers of two models."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from nbdiff.analysis.layers import Isolation, Layer
from nbdiff.analysis.set_summary import SetSummary
from nbdiff.core.errors import InputError
from nbdiff.core.escaping import encodable, printable
from nbdiff.views.text import roughly

if TYPE_CHECKING:
    import pandas as pd


def divergence(set_summary: SetSummary, isolation: Isolation, equality: str) -> str:
    """``equality`` is what to say if no values differ, and is empty if some do."""
    if (member := set_summary.divergence) is not None:
        what = _excess(isolation.layers[member.name], isolation.is_by_noise)
        return f"first divergence at {printable(member.name)}: {what}"
    layers = [isolation.layers[member.name] for member in set_summary.compared]
    if layers and all(layer.is_final for layer in layers):
        return "no layer has a partner, so only the outputs were compared"
    if equality:
        return equality
    if not isolation.is_by_noise:
        largest = max(layer.own for layer in layers if not layer.is_final)
        return f"no divergence: the layers' own relative errors reach {roughly(largest, 2)}"
    ratio = max((x.own / x.noise for x in layers if 0 < x.noise < math.inf), default=0)
    return f"no divergence: the errors are at most {roughly(ratio, 2)} times their noise"


def _excess(layer: Layer, is_by_noise: bool) -> str:
    why = "" if is_by_noise else "it is the first to exceed the tolerance; "
    whose = f"{why}in a plain run its" if layer.is_final else f"{why}its own"
    if math.isinf(layer.own):
        return f"{whose} relative error is not finite"
    error, noise = roughly(layer.own, 2), roughly(layer.noise, 2)
    return f"{whose} relative error is {error}, where rounding gives {noise}"


def cells(layer: Layer) -> list[str]:
    """A layer's figures in the summary's list."""
    kind = "error" if layer.is_final else "own error"
    noise = "unknown" if math.isnan(layer.noise) else roughly(layer.noise, 2)
    return [f"{kind} {roughly(layer.own, 2)}", f"noise {noise}"]


def columns(set_summary: SetSummary, name: str) -> dict[str, Any]:
    """What the table has of an entry besides the usual."""
    found: dict[str, Any] = {}
    if pairing := set_summary.pairing:
        partner = pairing.partners.get(name)
        found["partner"] = partner and encodable(partner)
    if isolation := set_summary.isolation:
        layer = isolation.layers.get(name)
        found |= {key: layer and getattr(layer, key) for key in ("noise", "inherited")}
        found["module"] = layer and encodable(layer.module)
    return found


def culprits(set_summary: SetSummary, count: int) -> pd.DataFrame:
    import pandas as pd

    isolation, pairing = set_summary.isolation, set_summary.pairing
    if not (isolation and pairing):
        raise InputError("culprits() runs the models again, so it needs a set from compare_models.")
    if isolation.effects is None:
        raise InputError("a pickled result has no models to run. Call compare_models again.")
    effects, layers = isolation.effects(), isolation.layers
    names = sorted(effects, key=lambda name: -effects[name])[:count]
    rows = [(effects[x], layers[x].own, layers[x].noise, pairing.partners[x]) for x in names]
    index = pd.Index([encodable(name) for name in names], name="name")
    return pd.DataFrame(rows, index, ["effect", "relative_l2", "noise", "partner"])
