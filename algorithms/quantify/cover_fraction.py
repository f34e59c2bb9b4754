from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import SwardMapError
from ..framework import common
from ..framework import parameters as p
from ..framework.base import Algorithm
from . import GROUP

if TYPE_CHECKING:
    from ...core.estimation.cover import Cover
    from ..framework.job import Job
    from ..framework.layers import Rows


class CoverFraction(Algorithm):
    """Clips the classes to plots or subplots, and gives the area and share of each.

    For each class it adds area_ (m²), cover_ (of the classified area) and share_ (of the vegetation).
    The column mapped is the part of the plot that has a class. Fractions run from 0 to 1.
    """

    key = "coverfraction"
    title = "Cover fraction"
    section = GROUP
    keywords = "clover, share, plot, proportion, area"

    def dialog(self) -> list[Any]:
        return [
            p.raster_or_polygons("INPUT", "Classes", "A class map, or classified polygons."),
            p.string("CLASS_FIELD", "Class column", "For polygons, the column with their class.", "class"),
            p.layer("PLOTS", "Plots", "Plots, subplots or quadrats. They may overlap."),
            common.not_vegetation(),
            p.layer_output("OUTPUT", "Cover per plot", "The plots, with the figures of each class."),
        ]

    def work(self, job: Job) -> None:
        from ..framework.cover import write_cover

        from_map = job.is_raster("INPUT")
        rows, cover = self._from_map(job) if from_map else self._from_polygons(job)
        write_cover(job, "OUTPUT", rows, cover)

    def _from_map(self, job: Job) -> tuple[Rows, Cover]:
        from ...core.estimation.cover import cover_from_map

        opening, counting = job.runner.split(1, 2)
        class_map = job.class_map("INPUT", opening)
        rows = job.layer("PLOTS").read(class_map.image.grid.crs)
        return rows, cover_from_map(class_map, rows.polygons, counting)

    def _from_polygons(self, job: Job) -> tuple[Rows, Cover]:
        from ...core.classes import read_classes
        from ...core.estimation.cover import cover_from_polygons

        layer, column = job.layer("INPUT"), job.text("CLASS_FIELD")
        if not layer.has_polygons:
            raise SwardMapError(f"{layer.label} has no polygons. Choose classified polygons or a class map.")
        rows, objects = job.layer("PLOTS").read(layer.crs), layer.read(columns=[column])
        classes = read_classes(objects.cells(column), column, job.runner)
        return rows, cover_from_polygons(objects.polygons, classes, rows.polygons, job.runner)
