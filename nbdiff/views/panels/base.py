"""What a panel must provide: a tab of the explorer, a static figure, or both."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.indexing import position_of
from nbdiff.engine.scan import Scan, Tally
from nbdiff.views.charts import Ranges
from nbdiff.views.metrics import Metric
from nbdiff.views.plane import Plane

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FigureView(NamedTuple):
    """The metric, axes and slices that the caller of ``plot`` chose."""

    plane: Plane
    metric: Metric
    has_chosen_axes: bool = False  # or else the plane has the map's default ones

    def named_or_worst(self, scan: Scan) -> int:
        """Return the position of the element that the slices name, or else of the worst."""
        shape = scan.pair.shape
        index = [0 if length == 1 else at for at, length in zip(self.plane.at, shape, strict=True)]
        if None in index:
            return scan.worst_position or 0
        return int(position_of(index, shape))


class Panel:
    """One panel of one comparison. Its axes come from the first settings, and stay fixed."""

    title: ClassVar[str | None] = None  # of its tab; None if it has no tab
    has_figure: ClassVar[bool] = True
    is_about_one_element: ClassVar[bool] = False
    # What its tab asks the kernel for after a slider moves, if the browser lacks some elements.
    needs: ClassVar[Literal["counts", "frontier", "elements"] | None] = None

    def __init__(self, scan: Scan, ranges: Ranges) -> None:
        self.scan, self.pair, self.ranges = scan, scan.pair, ranges

    def applies(self) -> bool:
        """Whether this comparison's explorer gets the tab."""
        return True

    def describe(self) -> Any:
        """Return the JSON that the tab's JavaScript reads as ``scene.panels[key]``."""
        return None

    def draw(self, figure: Figure, view: FigureView) -> None:
        """Draw under the heading. Import matplotlib here, since only figures need it."""
        raise NotImplementedError


class CountingPanel(Panel, ABC):
    """A chart of counts over all the elements. Its JavaScript repeats them, in ``count``."""

    needs = "counts"

    @abstractmethod
    def tally(self, scan: Scan) -> Tally[list[Any]]:
        """Return how a pass finds the counts."""

    def counts(self, scan: Scan) -> list[Any]:
        """Count under the settings of ``scan``, which the sliders may have moved."""
        return scan.answer(self.tally, keep=False)

    def counts_as_json(
        self, scan: Scan, write: Callable[[Array], Any] = np.ndarray.tolist
    ) -> list[Any]:
        """Return the counts in the form that the JavaScript gives. ``write`` makes each list."""
        return [write(counts.ravel()) for counts in self.counts(scan)]
