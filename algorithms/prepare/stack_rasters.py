from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


class StackRasters(Algorithm):
    """Puts the bands of several rasters on one grid, in one file, with their names.

    The rasters may differ in pixel size, extent and CRS. Alpha bands become nodata.
    """

    key = "stackrasters"
    title = "Stack rasters"
    section = GROUP
    keywords = "align, merge, resample, bands"

    def dialog(self) -> list[Any]:
        return [
            p.rasters(
                "INPUT",
                "Rasters",
                "In the order that their bands are to have. BANDS counts through them all.",
            ),
            p.raster("HEIGHT", "Canopy height", "Added last, as the band “height”.", optional=True),
            p.raster("REFERENCE", "Grid of", "The raster whose grid to use. Left empty, the first.", optional=True),
            p.choice(
                "RESAMPLING",
                "Resampling",
                "“auto” averages finer rasters and interpolates coarser ones. Use “nearest” for classes.",
                ["auto", "nearest", "bilinear", "average"],
                advanced=True,
            ),
            *common.band_meanings(),
            p.raster_output("OUTPUT", "Stack", "All bands, aligned and named."),
        ]

    def work(self, job: Job) -> None:
        from ...core.imagery.aligning import stack
        from ...core.imagery.height import as_height
        from ...core.imagery.writing import write_image

        images = job.images("INPUT", one_series=True)
        height, reference = job.optional_image("HEIGHT"), job.optional_image("REFERENCE")
        images += [as_height(height)] if height else []
        image = stack(images, reference.grid if reference else None, job.choice("RESAMPLING"))
        write_image(job.outputs.file("OUTPUT", styles.picture(image)), image, job.runner)
