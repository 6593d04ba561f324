"""The geometry of the frontier: the upper convex hull of the points (|expected|, error).

An allowance is a straight line over |expected|, so only the vertices of that hull can touch it.
Each edge of the hull is one corner of the (rtol, atol) region that passes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from nbdiff.core.arithmetic import Array, FloatArray

MOST_CORNERS = 256  # a smooth error can put every element on the hull
ROUNDING = 2.0**-50  # a few roundings of float64: a point this close to an edge counts as on it
MARGIN = 2.0**-40  # corners move out by this share, which covers hundreds of such roundings
UNDERFLOW = 2.0**-1072  # the margin for subnormal errors, of which a share would round to 0


class Points(NamedTuple):
    """One point for each of some elements."""

    magnitude: FloatArray
    need: FloatArray  # the part of the error that rtol and atol must cover
    position: Array

    def at(self, places: Array) -> Points:
        return Points(*(column[places] for column in self))

    @staticmethod
    def joined(*parts: Points) -> Points:
        return Points(*map(np.concatenate, zip(*parts, strict=True)))

    def height(self, magnitude: FloatArray) -> tuple[Array, FloatArray]:
        """Taking these points as a hull, return the edge over each magnitude and its height."""
        edge = np.searchsorted(self.magnitude[1:-1], magnitude, "right")
        # np.interp would go through the slope, which can overflow.
        left, low = self.magnitude[edge], self.need[edge]
        along = (magnitude - left) / (self.magnitude[1:][edge] - left)
        return edge, low + along * (self.need[1:][edge] - low)

    def least_atol(self, rtols: FloatArray) -> FloatArray:
        """Return, for each rtol, the least atol that covers every point."""
        padded = np.where(self.need > 0, self.need * (1 + MARGIN / 2) + UNDERFLOW, 0)
        return np.array([(padded - rtol * self.magnitude).max(initial=0) for rtol in rtols])


@np.errstate(all="ignore")
def upper_hull(points: Points) -> tuple[Points, bool]:
    """Return the rising part of the hull from magnitude 0, and whether it was cut short.

    This is quickhull, splitting every edge in each round.
    """
    magnitude, need, _ = points

    def highest(places: Array, values: FloatArray) -> int:
        tied = places[values == values.max()]
        return int(tied[magnitude[tied].argmin()])

    at_zero = np.flatnonzero(magnitude == 0)
    first = highest(at_zero, need[at_zero])
    last = highest(np.arange(len(need)), need)
    vertices = np.array(sorted({first, last}))
    # What lies under the first edge is most of an ordinary block, and needs no search.
    edge_height = need[first] + magnitude / magnitude[last] * (need[last] - need[first])
    pending = np.flatnonzero((magnitude < magnitude[last]) & (need > edge_height))
    if len(pending):  # the steepest edge is where atol reaches its least, so it survives the cap
        steepness = (need[pending] - need[first]) / magnitude[pending]
        steepest = pending[steepness >= steepness.max() * (1 - ROUNDING)]
        vertices = np.append(vertices, steepest[magnitude[steepest].argmax()])
    while True:
        vertices = vertices[np.lexsort((need[vertices], magnitude[vertices]))]
        hull = points.at(vertices)
        if not len(pending):
            return hull, False
        edge, height = hull.height(magnitude[pending])
        rise = need[pending] - height * (1 + ROUNDING)
        if not len(above := np.flatnonzero(rise > 0)):
            return hull, False
        pending, edge, rise = pending[above], edge[above], rise[above]
        peaks = np.zeros(len(vertices))
        np.maximum.at(peaks, edge, rise)
        at_peak = np.flatnonzero(rise == peaks[edge])
        if len(at_peak) > np.count_nonzero(peaks):  # some are tied, and one for each edge will do
            at_peak = at_peak[np.unique(edge[at_peak], return_index=True)[1]]
        added = pending[at_peak]
        if len(vertices) + len(added) > MOST_CORNERS:
            return hull, True
        vertices = np.append(vertices, added)
