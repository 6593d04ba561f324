"""The explanations that speak of a defect, or of a result that may be equally valid.

To add a cause, write a function that yields ``Explanation`` records, and list it here.
"""

from __future__ import annotations

from nbdiff.diagnosis.causes import limits, offset, place, scale
from nbdiff.diagnosis.causes.conjugate import conjugate
from nbdiff.diagnosis.causes.elements import outliers
from nbdiff.diagnosis.causes.epsilon import epsilon
from nbdiff.diagnosis.causes.formula import formula
from nbdiff.diagnosis.causes.growth import growth
from nbdiff.diagnosis.causes.layout import layout
from nbdiff.diagnosis.causes.order import order
from nbdiff.diagnosis.causes.periods import periods
from nbdiff.diagnosis.causes.signs import signs
from nbdiff.diagnosis.noise.decimals import decimals
from nbdiff.diagnosis.noise.finite_difference import kink
from nbdiff.diagnosis.noise.quantization import quantization
from nbdiff.diagnosis.records import Cause

# These check their own claim, so the first that holds is taken without a score.
PROVED: tuple[Cause, ...] = (
    kink,
    conjugate,
    periods,
    layout,
    signs,
    limits.wrap_around,
    order,
    quantization,
    decimals,
    offset.truncation,
    growth,
)
# These compete with each other and with the kinds of noise. Their order does not matter.
FITTED: tuple[Cause, ...] = (
    scale.factor,
    scale.factor_per_slice,
    epsilon,
    offset.offset,
    offset.bias,
    formula,
    limits.clip,
    limits.flush,
    place.region,
    place.diagonal,
    outliers,
)
