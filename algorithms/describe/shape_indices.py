from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class ShapeIndices(Algorithm):
    """Adds the size and shape of each polygon, as SAGA's Polygon Shape Indices defines them.

    Areas are in m² and lengths in m, whatever the CRS. The shape index is 1 for a circle, and larger for
    long or ragged shapes. Directions are in degrees clockwise from north.
    """

    key = "shapeindices"
    title = "Shape indices"
    section = GROUP
    keywords = "area, perimeter, geometry, saga, feret"

    def dialog(self) -> list[Any]:
        return [
            p.layer("INPUT", "Polygons", "Segments or any others."),
            p.flag("WIDTHS", "Add Feret and gyration diameters", "SAGA's nine optional measures.", advanced=True),
            p.layer_output("OUTPUT", "Shapes", "The polygons, with area, perimeter, shape_index and more."),
        ]

    def work(self, job: Job) -> None:
        from ...core.features.shape import shape_table

        sink = job.outputs.sink("OUTPUT", styles.outlines())
        for rows, step in job.layer("INPUT").batches(job.runner):
            sink.extend(rows, shape_table(rows.polygons.on_ground(), job.flag("WIDTHS")))
            step.progress.advance(1)
