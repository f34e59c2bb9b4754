from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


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
            common.calibration(),
            p.layer_output("OUTPUT", "Cover per plot", "The plots, with the figures of each class."),
        ]

    def work(self, job: Job) -> None:
        from ..shared.cover import calibrated, plot_style, read_calibration, read_not_vegetation, warn_of_empty_plots
        from ..shared.maps import read_map

        opening, counting = job.runner.split(1, 2)
        classified = read_map(job, "INPUT", "CLASS_FIELD", opening)
        rows = job.layer("PLOTS").read(classified.crs)
        cover = classified.cover(rows.polygons, counting)
        not_vegetation = read_not_vegetation(job, cover.classes, classified.not_vegetation)
        calibration = read_calibration(job, cover.classes, not_vegetation)
        table = calibrated(cover.table(not_vegetation), calibration, job.runner)
        warn_of_empty_plots(job, rows.layer, table["mapped"])
        job.outputs.sink("OUTPUT", plot_style(job, "OUTPUT", table, calibration)).extend(rows, table)
