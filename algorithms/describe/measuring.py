"""Adding what is measured in a raster to a layer of polygons."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, Callable

from ...core.errors import SwardMapError
from ...core.features.columns import likely_features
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


def prefix() -> Any:
    return p.string(
        "PREFIX", "Prefix of the new columns", "With “aug”, red_mean is aug_red_mean, so one table holds several dates."
    )


def _chosen_prefix(job: Job) -> str:
    text = job.text("PREFIX")
    start = text if not text or text.endswith("_") else f"{text}_"
    if not re.fullmatch(r"[\w -]*", text):
        raise SwardMapError(f"PREFIX is “{text}”, which not every format can store. Use letters, digits and _.")
    if not likely_features([f"{start}red_mean"], has_geometry=True):
        raise SwardMapError(f"Columns that start with “{start}” are never taken as features. Choose another PREFIX.")
    return start


def add_measures(
    job: Job, image: Image, measure: Callable[[PolygonZones, Runner], Table], batch: int | None = None
) -> None:
    from ...core.table import Table
    from ...core.zones.rasterising import PolygonZones, no_overlap

    start = _chosen_prefix(job)
    layer, sink = job.layer("INPUT"), job.outputs.sink("OUTPUT", styles.outlines())
    any_on_image = False
    for rows, step in layer.batches(job.runner, image.grid.crs, batch):
        zones = PolygonZones(rows.polygons, image.grid)
        any_on_image |= zones.any_on_image
        sink.extend(rows, Table({start + name: column for name, column in measure(zones, step).items()}))
    if not any_on_image:
        raise no_overlap(layer.label, f"“{image.name}”")
