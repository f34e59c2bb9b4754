from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from ...core.features.catalogue import STATISTICS
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP
from .measuring import add_measures, objects_and_raster, prefix

if TYPE_CHECKING:
    from ..framework.job import Job


class ZonalStatistics(Algorithm):
    """Adds statistics of every band to each polygon, in one pass.

    A pixel counts when its centre is inside, and a polygon smaller than a pixel takes the one under its
    middle. Nodata is left out. The standard deviation and variance divide by n − 1.
    """

    key = "zonalstatistics"
    title = "Zonal statistics"
    section = GROUP
    keywords = "mean, median, features, extract"

    def dialog(self) -> list[Any]:
        return [
            *objects_and_raster(),
            p.choices("STATISTICS", "Statistics", "Each is computed for every band.", STATISTICS, ["mean", "std"]),
            p.flag(
                "BRIGHTNESS",
                "Add brightness",
                "brightness_mean is the mean of the spectral bands' means, without height or indices.",
            ),
            prefix(),
            *common.band_meanings(),
            p.layer_output("OUTPUT", "Statistics", "The polygons, with columns such as red_mean."),
        ]

    def work(self, job: Job) -> None:
        from ...core.features.statistics import zonal_statistics

        image = job.image("RASTER")
        statistics, brightness = job.choices("STATISTICS"), job.flag("BRIGHTNESS")
        add_measures(job, image, partial(zonal_statistics, image, statistics, with_brightness=brightness))
