from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import SwardMapError
from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class Classify(Algorithm):
    """Gives each object a class with a trained model.

    The objects need the columns that the model was trained on. One with no valid pixel gets no class.
    The confidence is the model's probability for the class: in a forest, the share of its trees.
    """

    key = "classify"
    title = "Classify objects"
    section = GROUP
    keywords = "predict, apply, species, map"

    def dialog(self) -> list[Any]:
        return [
            p.layer("INPUT", "Objects", "A layer or table, measured as the training objects were.", p.ANY_TABLE),
            p.model("MODEL", "Model", "From “Train classifier”."),
            p.raster("REFERENCE", "Grid of", "Usually the mosaic. Only the class map needs it.", optional=True),
            p.layer_output("OUTPUT", "Classified objects", "With class and confidence.", True, polygons=False),
            p.raster_output("OUTPUT_MAP", "Class map", "The classes as a raster.", optional=True, ticked=False),
        ]

    def work(self, job: Job) -> None:
        import numpy as np

        from ...core.recipes.model import classify_table
        from ...core.recipes.model_file import load_model
        from ...core.zones.painting import write_classes
        from ...core.zones.polygons import Polygons
        from ...core.zones.rasterising import PolygonZones, no_overlap

        job.outputs.require_any()
        layer, estimator = job.layer("INPUT"), load_model(job.path("MODEL")).estimator
        layer.require(estimator.features, "The model", "Measure the objects as the training objects were measured.")
        grid = None
        if job.outputs.wants("OUTPUT_MAP"):
            if not job.given("REFERENCE") or not layer.has_polygons:
                raise SwardMapError("A class map needs polygons, and a raster in REFERENCE for its grid.")
            grid = job.image("REFERENCE").grid
        style = styles.categories("class", estimator.classes) if layer.has_polygons else None
        sink = job.outputs.sink("OUTPUT", style) if job.outputs.wants("OUTPUT") else None
        classifying, painting = job.runner.split(6, grid is not None)
        polygons, codes = [], []
        for rows, step in layer.batches(classifying, grid.crs if grid else ""):
            found, table = classify_table(estimator, rows.table(estimator.features), step)
            if sink is not None:
                sink.extend(rows, table)
            if grid is not None:
                polygons.append(rows.polygons)
                codes.append(found)
        if grid is not None:
            zones = PolygonZones(Polygons.joined(polygons), grid)
            if not zones.any_on_image:
                raise no_overlap(layer.label, "REFERENCE")
            write_classes(job.outputs.file("OUTPUT_MAP"), zones, np.concatenate(codes), estimator.classes, painting)
