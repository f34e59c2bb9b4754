from __future__ import annotations

from typing import Any

from ..framework import parameters as p
from ..framework.bundled import BundledModel
from ..shared import common
from . import GROUP


class CloverGrid(BundledModel):
    """Sums up a species map as a coarse grid of clover share, to see where a field needs overseeding.

    With a calibration, cells are coloured as below, within or above the usual target of 30–50 % of dry matter.
    Without one they show plain cover, which looks higher than the share of dry matter is.
    """

    key = "clovergrid"
    title = "Clover grid for a field"
    section = GROUP
    keywords = "model, farmer, target, cells"

    def dialog(self) -> list[Any]:
        return [
            p.raster("INPUT", "Species map", "From “Map species” or “Apply model”."),
            p.number("CELL_SIZE", "Cell size (m)", "The side of a cell on the ground.", 5, 0.01, 10_000),
            common.calibration(),
            common.not_vegetation(),
            p.layer_output("OUTPUT", "Clover grid", "Cells with the columns of “Cover fraction”."),
        ]
