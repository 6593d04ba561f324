"""The classes of elements that may be ignored: near zero, on a rounding boundary, and NaN."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from nbdiff.core.arithmetic import BoolArray
from nbdiff.core.distances import Distances
from nbdiff.core.lazy import lazy
from nbdiff.core.settings import Settings
from nbdiff.core.values import Values


class Classes:
    """Flat masks of some elements, each computed when it is first read."""

    def __init__(
        self,
        values: Values,
        distances: Distances,
        settings: Settings,
        known: Mapping[str, BoolArray | None],
    ) -> None:
        """``known`` has, by name, masks that an earlier pass found under the same thresholds.

        None stands for a mask with no element in it.
        """
        self._values, self._distances, self._settings = values, distances, settings
        self._known = {name: values.nowhere if x is None else x for name, x in known.items()}

    @lazy
    def near_zero(self) -> BoolArray:
        """Both values are at most ``near_zero``."""
        if "near_zero" in self._known:
            return self._known["near_zero"]
        values = self._values
        return values.larger_magnitude <= values.pair.near_zero(self._settings.near_zero)

    @lazy
    def boundary(self) -> BoolArray:
        """One ULP apart and, if the value before rounding is known, that is close to their tie."""
        if "boundary" in self._known:
            return self._known["boundary"]
        one_ulp = self._distances.is_one_ulp
        if not one_ulp.any() or (to_tie := self._distances.tie_distance) is None:
            return one_ulp
        return np.asarray(one_ulp & (to_tie <= self._settings.boundary))

    @lazy
    def near_tie(self) -> BoolArray:
        """Close to a tie, and yet both sides rounded the same way."""
        if "near_tie" in self._known:
            return self._known["near_tie"]
        if (to_tie := self._distances.tie_distance) is None:
            return self._values.nowhere
        return np.asarray((self._distances.ulps == 0) & (to_tie <= self._settings.boundary))

    @lazy
    def ignored(self) -> BoolArray:
        """Left out by a mask or ``where``, or in a class that ``ignore`` names."""
        values = self._values
        return self.ignored_given(values.nan if "nan" in self._settings.ignore else values.nowhere)

    def ignored_given(self, nan: BoolArray) -> BoolArray:
        """Return ``ignored``, for a caller that has already found the NaNs."""
        ignored = self._values.excluded
        for name in self._settings.ignore:
            members = nan if name == "nan" else getattr(self, name)
            ignored = members if ignored is self._values.nowhere else ignored | members
        return ignored

    @lazy
    def any_ignored(self) -> bool:
        if self._values.pair.is_plain and not self._settings.ignore:
            return False
        return self.ignored is not self._values.nowhere and bool(self.ignored.any())
