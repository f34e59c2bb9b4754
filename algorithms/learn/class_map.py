from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class ClassMap(Algorithm):
    """Turns classified polygons into a class map: a small raster with a name and a colour for each class."""

    key = "classmap"
    title = "Class map from polygons"
    section = GROUP
    keywords = "rasterize, species, map"

    def dialog(self) -> list[Any]:
        return [
            p.layer("INPUT", "Classified objects", "Where polygons overlap, the later one shows."),
            p.column("CLASS_FIELD", "Class column", "Polygons without a class are nodata.", "INPUT", "class"),
            p.raster("REFERENCE", "Grid of", "Usually the mosaic."),
            p.model("MODEL", "Model", "With it, the map also lists the classes that no object got.", optional=True),
            p.raster_output("OUTPUT", "Class map", "The class of each pixel, and 0 for nodata."),
        ]

    def work(self, job: Job) -> None:
        from ...core.classes import read_classes
        from ...core.recipes.model_file import load_model
        from ...core.zones.painting import write_classes
        from ...core.zones.rasterising import PolygonZones, require_on

        known = load_model(job.path("MODEL")).for_task("classes").outputs if job.given("MODEL") else []
        reference, layer, column = job.image("REFERENCE"), job.layer("INPUT"), job.text("CLASS_FIELD")
        rows = layer.read(reference.grid.crs, columns=[column])
        require_on(reference, rows.polygons, layer.label)
        classes = read_classes([*rows.cells(column), *known], column, job.runner)
        path = job.outputs.file("OUTPUT", styles.palette(classes.names))
        write_classes(path, PolygonZones(rows.polygons, reference.grid), classes.codes, classes.names, job.runner)
