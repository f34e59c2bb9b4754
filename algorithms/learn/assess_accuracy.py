from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import SwardMapError
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class AssessAccuracy(Algorithm):
    """Scores a map against labels that had no part in making it.

    Points count once each, and polygons by their area. For a probability sample it also gives each class's area
    corrected for the map's errors, with a confidence interval (Olofsson et al. 2014).
    """

    key = "assessaccuracy"
    title = "Assess accuracy"
    section = GROUP
    keywords = "validation, confusion matrix, kappa, olofsson"

    def dialog(self) -> list[Any]:
        return [
            p.raster_or_polygons("INPUT", "Map", "A class map, or classified polygons."),
            p.string(
                "MAP_FIELD", "Map's class column", "For polygons, the column with their class.", "class", advanced=True
            ),
            p.layer("LABELS", "Reference labels", "Points or polygons.", p.POLYGONS + p.POINTS),
            p.column("CLASS_FIELD", "Class column", "The labels' column with the true class.", "LABELS", "class"),
            p.flag(
                "PROBABILITY_SAMPLE",
                "The labels are a probability sample",
                "Points or units of equal size, placed at random over the map or within each of its classes. "
                "Patches that someone chose are not.",
            ),
            common.merge(),
            *common.report_outputs(),
            *common.accuracy_figures(),
        ]

    def work(self, job: Job) -> None:
        from ...core.classes import merge_classes, read_classes
        from ...core.estimation.accuracy import assess
        from ...core.zones.rasterising import no_overlap
        from ..shared.maps import read_map

        opening, counting, totalling = job.runner.split(1, 2, 2)
        classified, labels, column = (
            read_map(job, "INPUT", "MAP_FIELD", opening),
            job.layer("LABELS"),
            job.text("CLASS_FIELD"),
        )
        rows, is_sample = labels.read(classified.crs), job.flag("PROBABILITY_SAMPLE")
        reference = merge_classes(read_classes(rows.cells(column), column, job.runner), job.text("MERGE"))
        cover = classified.cover(rows.polygons, counting)
        if not cover.parts.any():
            raise no_overlap(labels.label, "the mapped area")
        sizes = cover.plot_areas[cover.plot_areas > 0]
        if is_sample and not labels.has_points and sizes.max() > 1.1 * sizes.min():
            raise SwardMapError(
                "The labels differ in size, so they are no probability sample. Untick PROBABILITY_SAMPLE."
            )
        one_each, mapped_areas = labels.has_points or is_sample, classified.areas(totalling) if is_sample else None
        figures = assess(cover.parts * cover.plot_areas[:, None], cover.classes, reference, one_each, mapped_areas)
        for note in figures["notes"]:
            job.runner.warn(note)
        job.outputs.report("accuracy", {**figures, "unit": "labels" if one_each else "m²"})
