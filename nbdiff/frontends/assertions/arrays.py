"""Reading the assertions on plain arrays: those of NumPy, JAX, chex and MXNet."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nbdiff.frontends.assertions.claims import Claim, Rule, Variables, as_array

_EXACT = Rule("sum")


def assert_allclose(given: Variables) -> list[Claim]:
    return [_close(given["actual"], given["desired"], given, {})]


def allclose(given: Variables) -> list[Claim]:
    return [_close(given["a"], given["b"], given, {"broadcast": True})]


def almost_equal(given: Variables) -> list[Claim]:
    rule = Rule("sum", atol=float(f"{1.5 * 10.0 ** -given['decimal']:.12g}"))
    return [_claim(*_first_two(given), rule, {}, _under_atol)]


def approx_equal(given: Variables) -> list[Claim]:
    actual, expected = float(given["actual"]), float(given["desired"])
    middle = (abs(actual) + abs(expected)) / 2
    power = math.floor(math.log10(middle)) if 0 < middle < math.inf else 0
    rule = Rule("sum", atol=10.0 ** (power + 1 - given["significant"]) if middle else 0)
    return [Claim(actual, expected, rule)]


def array_equal(given: Variables) -> list[Claim]:
    return [_claim(*_first_two(given), _EXACT, {}, _equal)]


def max_ulp(given: Variables) -> list[Claim]:
    return [_within_ulps(given["a"], given["b"], given["maxulp"], given["dtype"])]


def nulp(given: Variables) -> list[Claim]:
    rule = Rule("spacing", equal_nan=False, ulp=float(given["nulp"]))
    return [_claim(given["x"], given["y"], rule, {"broadcast": True}, None)]


def trees_close(given: Variables) -> Iterator[Claim]:
    for item, first, other in _leaves(given["trees"]):
        yield _close(first, other, {**given, "equal_nan": True}, {})._replace(item=item)


def trees_within_ulps(given: Variables) -> Iterator[Claim]:
    for item, first, other in _leaves(given["trees"]):
        yield _within_ulps(first, other, given["maxulp"], None)._replace(item=item)


def mxnet(given: Variables) -> list[Claim]:
    names = tuple(map(str, given.get("names", "ab")))
    actual, expected = (x.asnumpy() if hasattr(x, "asnumpy") else x for x in _first_two(given))
    options = {
        "names": None if names == ("a", "b") else names,
        "broadcast": bool(given.get("use_broadcast", True)),
        "finite_difference": names[0].startswith("NUMERICAL"),  # check_numeric_gradient's name
    }
    if not all(isinstance(given[name], int | float) for name in ("rtol", "atol")):
        choose = sys.modules["mxnet.test_utils"].get_tols  # it has defaults for each dtype
        rtol, atol = choose(*_first_two(given), given["rtol"], given["atol"])
        given = {**given, "rtol": rtol, "atol": atol}
    return [_close(actual, expected, given, options)]


def _first_two(given: Variables) -> tuple[Any, Any]:
    """Return the sides by their order, since their names differ between versions."""
    actual, expected, *_ = given.values()
    return actual, expected


def _close(actual: Any, expected: Any, given: Variables, options: dict[str, Any]) -> Claim:
    rtol, atol, equal_nan = given["rtol"], given["atol"], bool(given.get("equal_nan"))
    if not (isinstance(rtol, float | int) and isinstance(atol, float | int)):
        rtol, atol = as_array(rtol), as_array(atol)
        if rtol.ndim or atol.ndim:  # a tolerance for each element
            options["uncertainty"] = atol + rtol * np.nan_to_num(np.abs(as_array(expected)))
            return _claim(actual, expected, Rule("sum", equal_nan=equal_nan), options, None)
    rule = Rule("sum", float(rtol), float(atol), equal_nan)
    return _claim(actual, expected, rule, options, _isclose)


def _within_ulps(actual: Any, expected: Any, most: float, dtype: Any) -> Claim:
    left, right = as_array(actual), as_array(expected)
    if dtype is None:
        is_alike = left.dtype == right.dtype and left.dtype.kind not in "iub"
        dtype = left.dtype if is_alike else np.common_type(left, right)
    with np.errstate(all="ignore"):
        sides = left.astype(dtype, copy=False), right.astype(dtype, copy=False)
    return Claim(*sides, Rule("ulp", ulp=float(most)))


def _claim(
    actual: Any,
    expected: Any,
    rule: Rule,
    options: dict[str, Any],
    library_test: Callable[[Claim], Any] | None,
) -> Claim:
    if hasattr(type(actual), "mask") or hasattr(type(expected), "mask"):
        masks = [np.ma.getmaskarray(x) for x in (actual, expected) if _is_masked(x)]
        if masks and masks[0].shape == masks[-1].shape:
            options["where"] = ~(masks[0] | masks[-1])  # NumPy skips what either side masks
    return Claim(actual, expected, rule, "", options, library_test)


def _is_masked(value: Any) -> bool:
    return isinstance(value, np.ma.MaskedArray) and not value.dtype.names and np.ma.is_masked(value)


def _equal(claim: Claim) -> Any:
    left, right = np.asarray(claim.actual), np.asarray(claim.expected)
    return (left == right) | ((left != left) & (right != right) & claim.rule.equal_nan)


def _isclose(claim: Claim) -> Any:
    left, right = np.asarray(claim.actual), np.asarray(claim.expected)
    return np.isclose(left, right, claim.rule.rtol, claim.rule.atol) | _equal(claim)


def _under_atol(claim: Claim) -> Any:
    left, right = np.asarray(claim.actual), np.asarray(claim.expected)
    error = abs(left - right.astype(np.result_type(right, 1.0)))
    return (error < claim.rule.atol) | _equal(claim)


def _leaves(trees: tuple[Any, ...]) -> Iterator[tuple[str, Any, Any]]:
    """Yield each leaf of the first tree, by its path, with that leaf of each other tree."""
    tree_util = sys.modules["jax"].tree_util
    first = tree_util.tree_leaves_with_path(trees[0])
    for other in trees[1:]:
        for (path, leaf), partner in zip(first, tree_util.tree_leaves(other), strict=True):
            yield tree_util.keystr(path, simple=True, separator="."), leaf, partner
