from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import SwardMapError
from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class CanopyHeight(Algorithm):
    """Subtracts the ground from a surface model, which leaves the height of the canopy in metres.

    The ground is a terrain model or a flight over bare soil, on any grid. Patches of bare soil remove an offset between
    the two, or stand in for a terrain model. Negative heights are kept, so that noise averages out in a plot's mean.
    """

    key = "canopyheight"
    title = "Canopy height"
    section = GROUP
    keywords = "chm, dsm, dtm, sward height, plant height, datum"

    def dialog(self) -> list[Any]:
        return [
            p.raster("DSM", "Surface model", "The flight's elevations in metres, not a picture of them."),
            p.raster("DTM", "Terrain model", "Or the surface model of a flight over bare soil.", optional=True),
            p.layer(
                "BARE_GROUND",
                "Bare patches",
                "Polygons or points on bare soil, where the height is zero. Without a terrain model, spread them "
                "around and across the field.",
                p.POLYGONS + p.POINTS,
                optional=True,
            ),
            p.number(
                "MAX_MEDIAN",
                "Highest plausible median (m)",
                "A higher median height is refused, as a likely difference in vertical datum.",
                *(3, 0, 10_000),
                advanced=True,
            ),
            p.raster_output("OUTPUT", "Canopy height", "The band height, on the surface model's grid."),
            p.figure("MEDIAN_HEIGHT", "Median height (m)"),
            p.figure("NEGATIVE_SHARE", "Share of heights below zero"),
        ]

    def work(self, job: Job) -> None:
        from ...core.estimation.bare_ground import above_patches, levelled
        from ...core.imagery.height import above, as_height, plausible_figures
        from ...core.imagery.writing import write_image

        surface = as_height(job.image("DSM", with_roles=False))
        ground, bare = job.optional_image("DTM"), job.optional_layer("BARE_GROUND")
        if ground is None and bare is None:
            raise SwardMapError("The ground's level is unknown. Give a terrain model as DTM, or BARE_GROUND patches.")
        levelling, writing = job.runner.split(bare is not None, 3)
        height = above(surface, as_height(ground)) if ground else surface
        if bare is not None:
            from_patches = levelled if ground else above_patches
            height = from_patches(height, bare.read(surface.grid.crs).polygons, bare.label, levelling)
        median, negative = plausible_figures(height, job.number("MAX_MEDIAN"), levelled=bare is not None)
        job.runner.info(f"The median height is {median:.3f} m, and {100 * negative:.1f} % of the heights are negative.")
        job.outputs.results.update(MEDIAN_HEIGHT=median, NEGATIVE_SHARE=negative)
        write_image(job.outputs.file("OUTPUT", styles.picture(height)), height, writing)
