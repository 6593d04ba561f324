"""``check_gradient``: testing a backward pass against a numerical gradient."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from nbdiff.checks.differences import CentralDifferences
from nbdiff.checks.differentiable import Function
from nbdiff.comparison import Comparison, compare, scan_of
from nbdiff.comparison_set import ComparisonSet, Task, collect, per_name
from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError, listing
from nbdiff.core.formats import format_of
from nbdiff.core.operand import Operand
from nbdiff.core.skipped import Skipped
from nbdiff.options.checking import checked, side_names
from nbdiff.options.signatures import takes_options
from nbdiff.options.table import Options
from nbdiff.options.validators import as_operand

_NAMES = "NUMERICAL", "BACKWARD"


@takes_options
def check_gradient(
    f: Callable[..., Any],
    x: Any,
    backward: Any = None,
    *,
    cotangent: Any = None,
    eps: float | None = None,
    sample: int | None = None,
    **options: Unpack[Options],
) -> Comparison | ComparisonSet:
    """Compare central differences of ``f`` with its backward pass, in the input's own precision.

    Each element is allowed its own uncertainty. One that cannot be checked, as on a kink, is
    marked and does not fail; if over half cannot, the check fails as inconclusive. Only the
    gradient of ``x`` is checked, and not those of a module's parameters.

    Args:
        f: A function of NumPy, PyTorch or JAX arrays, with a scalar or array result.
        x: An array; or a tuple or mapping of them, which gives a ``ComparisonSet``.
        backward: The gradient, or a function of ``(x, cotangent)``. By default, autograd's.
        cotangent: The weight of each output. By default it is seeded; it is 1 for a scalar
            result, and where ``backward`` is the gradient itself.
        eps: The first step to try. By default, a power of two that suits the dtype.
        sample: Check only so many elements of each input, chosen with a fixed seed.
        options: As for ``compare``, except ``up_to``, ``period`` and ``within``.

    Raises:
        InputError: If the function, its inputs or the options cannot be used.

    Examples:
        >>> x = np.array([0.5, 1.0, 2.0])
        >>> nbdiff.check_gradient(np.sin, x, np.cos(x)).passed
        True
        >>> nbdiff.check_gradient(np.sin, x, -np.cos(x)).violations
        3
    """
    if eps is not None and not (isinstance(eps, numbers.Real) and 0 < eps < math.inf):
        raise InputError(f"eps must be a positive number, such as 2**-10; got {eps!r}.")
    if sample is not None and not (isinstance(sample, numbers.Integral) and sample > 0):
        raise InputError(f"sample must be a number of elements, 1 or more; got {sample!r}.")
    shared, per_input = per_name({"names": _NAMES, **options})
    if unusable := shared.keys() & {"up_to", "period", "within"}:
        raise InputError(f"{min(unusable)} does not apply to a gradient check. Leave it out.")
    function = Function(f, x)
    weights = _cotangent(cotangent, function.output, seeded=backward is None or callable(backward))
    gradients = function.backward(backward, weights)
    if unknown := gradients.keys() - function.inputs.keys():
        raise InputError(
            f"backward has {listing(sorted(unknown))}, but x has {listing(function.inputs)}. "
            "Give one gradient for each input."
        )

    def check(name: str) -> Comparison:
        given = shared | checked(
            {key: found[name].get() for key, found in per_input.items() if name in found}
        )
        differences = CentralDifferences(
            function, name, weights, eps and float(eps), given.get("precision")
        )
        return _compared(differences, function, name, gradients[name], sample, given)

    if "" in function.inputs:
        if gradients[""] is None:
            raise InputError("backward returned None. Return the gradient.")
        return check("")
    names = side_names(shared)
    tasks = [
        Task.lacking(name, "extra", names[1])
        if gradients.get(name) is None
        else Task(name, partial(check, name), is_resident=True)
        for name in function.inputs
    ]
    return collect(tasks, names, is_sequence=False, room=math.inf)


def _cotangent(given: Any, output: Array, *, seeded: bool) -> Array:
    if given is None and seeded and output.ndim:
        # Away from 0, so that no output goes untested, and of both signs, so that none cancel.
        rng = np.random.default_rng(0)
        given = rng.uniform(0.5, 1.5, output.shape) * rng.choice([-1, 1], output.shape)
        return np.asarray(given).astype(output.dtype)
    values = as_operand(1 if given is None else given, "cotangent").values
    if values.shape not in (output.shape, ()) or format_of(values.dtype).kind == "complex":
        raise InputError(
            f"cotangent is {values.dtype.name} {values.shape}, but f returns {output.shape}. "
            "Give one real weight for each output."
        )
    with np.errstate(all="ignore"):
        weights = np.broadcast_to(values, output.shape).astype(output.dtype)
    if weights.size and not (np.isfinite(weights).all() and weights.any()):
        raise InputError("cotangent is all 0, or is not finite, so nothing would be tested.")
    return weights


def _compared(
    differences: CentralDifferences,
    function: Function,
    name: str,
    gradient: Any,
    sample: int | None,
    given: dict[str, Any],
) -> Comparison:
    x = function.inputs[name]
    backward: Any = as_operand(gradient, side_names(given)[1])
    if backward.values.shape != x.shape or backward.format.kind == "complex":
        raise InputError(
            f"{side_names(given)[1]} is {backward.format.name} {backward.values.shape}, but its "
            f"input is {x.shape}. Give one real value for each element."
        )
    if backward.borrows_format:
        backward = replace(backward, format=format_of(x.dtype), borrows_format=False)
    # Comparing with x only resolves the tolerance, and checks the options before the slow part.
    plain = compare(x, backward, **given)
    pair, (rtol, atol) = scan_of(plain).pair, (plain.tolerance.rtol, plain.tolerance.atol)
    positions = np.arange(x.size) if pair.where is None else np.flatnonzero(pair.where)
    if sample is not None and sample < len(positions):
        positions = np.sort(np.random.default_rng(0).choice(positions, sample, replace=False))
    found = differences.estimate(positions, backward.values.astype(np.float64), rtol, atol)
    untried = np.isnan(found.estimate.steps)
    is_checked = ~untried & (found.estimate.reasons == 0)
    skipped = function.parameters
    if is_checked.any() and (abs(found.values) <= found.uncertainty)[is_checked].all():
        why = "with this cotangent it is 0 within its uncertainty, so zeros pass; try another"
        skipped += (Skipped(f"a gradient of {name or 'x'} other than 0", why),)
    numerical: Any = Operand(
        found.values,
        format_of(found.values.dtype),
        mask=untried if untried.any() else None,
        estimate=found.estimate,
        skipped=skipped,
    )
    extra = 0 if pair.uncertainty is None else pair.uncertainty.astype(np.float64)
    derived: dict[str, Any] = {
        "rtol": rtol,
        # A default atol would hide any error of a small gradient, and the uncertainty does its job.
        "atol": atol if given.keys() & {"atol", "preset"} else 0.0,
        "where": is_checked,
        "uncertainty": found.uncertainty + extra,
    }
    evidence: dict[str, Any] = {"inputs": x, "finite_difference": True}
    return compare(numerical, backward, **evidence | given | derived)
