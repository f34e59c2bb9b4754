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

    The columns that start with object_ are the wetland study's shape index, density, asymmetry, compactness and
    roundness. They are defined in pixels, so give the raster that was segmented.
    """

    key = "shapeindices"
    title = "Shape indices"
    section = GROUP
    keywords = "area, perimeter, geometry, saga, feret, compactness, roundness"

    def dialog(self) -> list[Any]:
        return [
            p.layer("INPUT", "Polygons", "Segments or any others."),
            p.flag("WIDTHS", "Add Feret and gyration diameters", "SAGA's nine optional measures.", advanced=True),
            p.flag("OBJECT_MEASURES", "Add the object measures", "The five columns that start with object_.", True),
            p.raster(
                "RASTER",
                "Raster",
                "Its pixels are the unit of the object measures. Left empty, pixels count as infinitely small, "
                "which changes the density, asymmetry and roundness of small objects.",
                optional=True,
            ),
            p.layer_output("OUTPUT", "Shapes", "The polygons, with area, perimeter, shape_index and more."),
        ]

    def work(self, job: Job) -> None:
        from ...core.features.object_shape import object_shape_table
        from ...core.features.shape import shape_table
        from ...core.zones.rasterising import in_pixels

        image, sink = job.optional_image("RASTER"), job.outputs.sink("OUTPUT", styles.outlines())
        for rows, step in job.layer("INPUT").batches(job.runner):
            metres = rows.polygons.on_ground()
            table = shape_table(metres, job.flag("WIDTHS"))
            if job.flag("OBJECT_MEASURES"):
                outlines = metres if image is None else in_pixels(rows.polygons, image.grid)
                table = table | object_shape_table(outlines, in_pixels=image is not None)
            sink.extend(rows, table)
            step.progress.advance(1)
