"""Copying an assertion's arrays in pieces of bounded size, so that they can be measured later."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError
from nbdiff.frontends.assertions.claims import Claim, Rule, as_array

_PIECE = 2**18  # elements; an image of 512 by 512 stays whole
_FLOAT_NAMES = "float", "bfloat", "complex"  # of ml_dtypes, whose kind is "V"


@dataclass(slots=True)
class Sample:
    """Two flat arrays of one size, and the rule by which an assertion compared them."""

    actual: Array
    expected: Array
    rule: Rule
    shape: tuple[int, ...]
    item: str = ""  # of a collection
    extra: Array | None = None  # each element's allowance beyond the rule's
    is_itself: bool = False  # both sides were the same memory
    checks_shape: bool = False  # the assertion would have failed on another shape
    part: str = ""  # which elements these are, unless they are all
    masked: int = 0  # the number of elements that the assertion left out


def samples(claim: Claim) -> Iterator[Sample]:
    """Yield the pieces of a claim, or nothing if it is not about floats.

    Raises ``InputError`` if its sides cannot be read.
    """
    if claim.problem:
        raise InputError(claim.problem)
    actual, expected = as_array(claim.actual), as_array(claim.expected)
    if not _are_floats(actual.dtype, expected.dtype):
        return
    is_itself = _is_itself(claim, actual, expected)
    checks_shape = actual.shape == expected.shape and not claim.options.get("broadcast")
    if actual.shape != expected.shape:
        actual, expected = np.broadcast_arrays(actual, expected)
    shape, size = actual.shape, actual.size
    where, extra = claim.options.get("where"), claim.options.get("uncertainty")
    if size <= _PIECE and where is None and extra is None:
        left, right = actual.flatten(), expected.flatten()
        yield Sample(left, right, claim.rule, shape, claim.item, None, is_itself, checks_shape)
        return
    for start in range(0, max(size, 1), _PIECE):
        span = slice(start, min(start + _PIECE, size))
        part = f"elements {start:,} to {span.stop - 1:,} of {shape}" if size > _PIECE else ""
        kept: Array | slice = slice(None)
        if where is not None:
            kept, part = (
                _copy(where, shape, span),
                f"{part or 'all elements'}, less the masked ones",
            )
        left, right = _copy(actual, shape, span)[kept], _copy(expected, shape, span)[kept]
        more = None if extra is None else _copy(extra, shape, span)[kept]
        shown = left.shape if part else shape
        masked = span.stop - start - left.size
        yield Sample(
            left, right, claim.rule, shown, claim.item, more, is_itself, False, part, masked
        )


def _copy(values: Array, shape: tuple[int, ...], span: slice) -> Array:
    whole = np.broadcast_to(values, shape)
    return whole.reshape(-1)[span].copy() if whole.flags.c_contiguous else whole.flat[span]


def _are_floats(*dtypes: np.dtype[np.generic]) -> bool:
    """Whether both hold numbers, and at least one holds floats."""
    has_floats = False
    for dtype in dtypes:
        if dtype.kind in "fc" or (dtype.kind == "V" and dtype.name.startswith(_FLOAT_NAMES)):
            has_floats = True
        elif dtype.kind not in "biu":
            return False
    return has_floats


def _is_itself(claim: Claim, actual: Array, expected: Array) -> bool:
    if not actual.ndim:  # a number cannot change, so it may well be passed on as it is
        return False
    if claim.actual is claim.expected:
        return True
    if claim.rule.is_exact:  # two views: this is how to test that a function picks the right one
        return False
    return (
        (actual.base is not None or expected.base is not None)
        and (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        and np.may_share_memory(actual, expected)
        and (actual.ctypes.data, actual.strides) == (expected.ctypes.data, expected.strides)
    )
