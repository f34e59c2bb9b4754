from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP
from .results import MOST_POLYGONS, require_few_enough, segment_outputs, split_for_outputs, write_segments

if TYPE_CHECKING:
    from ..framework.job import Job


class MeanShift(Algorithm):
    """Cuts an image into segments of similar pixels, such as leaves and blades.

    All bands count as they are stored, so stack bands of similar ranges. A pixel that is nodata in any
    band, or outside the mask, joins no segment.
    """

    key = "meanshift"
    title = "Mean-shift segmentation"
    section = GROUP
    keywords = "segment, obia, otb, lsms, objects"

    def dialog(self) -> list[Any]:
        return [
            p.raster("INPUT", "Image", "A mosaic or a stack."),
            *common.mean_shift(),
            common.mask(),
            *common.band_meanings(),
            *segment_outputs(),
        ]

    def work(self, job: Job) -> None:
        from ...core.imagery import room
        from ...core.segmentation import meanshift
        from ...core.segmentation.engines import expected_segments, segment_with

        segmenting, writing = split_for_outputs(job)
        image = job.masked_image("INPUT")
        range_radius = job.optional_number("RANGE_RADIUS")
        if range_radius is None:
            range_radius = meanshift.derive_range_radius(image)
            job.runner.info(f"The range radius, derived from the image, is {range_radius:g}.")
        settings = meanshift.MeanShift(job.integer("SPATIAL_RADIUS"), range_radius, job.integer("MIN_SIZE"))
        if job.outputs.wants("OUTPUT") and image.grid.extent.pixels > MOST_POLYGONS * settings.min_size:
            require_few_enough(expected_segments(image, settings, segmenting.split(0, 1)[0]))
        job.outputs.promise_room(image, {"OUTPUT_LABELS": room.LABELS}, room.SEGMENTING)
        write_segments(job, segment_with(job.choice("ENGINE"), image, settings, segmenting), writing)
