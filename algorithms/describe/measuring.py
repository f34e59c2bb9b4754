"""Adding what is measured in a raster to a layer of polygons."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Callable

from ..framework import parameters as p
from ..framework import styles

if TYPE_CHECKING:
    from ...core.imagery.image import Image
    from ...core.runner import Runner
    from ...core.table import Table
    from ...core.zones.rasterising import PolygonZones
    from ..framework.job import Job


def objects_and_raster() -> list[Any]:
    return [
        p.layer("INPUT", "Polygons", "Segments, plots or any others. They may overlap."),
        p.raster("RASTER", "Raster", "The mosaic or stack to measure."),
    ]


def add_measures(
    job: Job, image: Image, measure: Callable[[PolygonZones, Runner], Table], batch: int | None = None
) -> None:
    from ...core.zones.rasterising import PolygonZones, no_overlap

    layer, sink = job.layer("INPUT"), job.outputs.sink("OUTPUT", styles.outlines())
    any_on_image = False
    for rows, step in layer.batches(job.runner, image.grid.crs, batch):
        zones = PolygonZones(rows.polygons, image.grid)
        any_on_image |= zones.any_on_image
        sink.extend(rows, measure(zones, step))
    if not any_on_image:
        raise no_overlap(layer.label, f"“{image.name}”")
