from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP, criterion
from .results import MOST_POLYGONS, require_few_enough, segment_outputs, split_for_outputs, write_segments

if TYPE_CHECKING:
    from ..framework.job import Job


class Multiresolution(Algorithm):
    """Grows segments from single pixels, by merging the neighbours that fit each other best in colour and shape.

    This is the method of eCognition (Baatz and Schäpe 2000), but a scale from there may give other sizes here.
    “Estimate scale” suggests one. A pixel that is nodata in any band, or outside the mask, joins no segment.
    """

    key = "multiresolution"
    title = "Multiresolution segmentation"
    section = GROUP
    keywords = "segment, obia, ecognition, baatz, region merging, objects"

    def dialog(self) -> list[Any]:
        return [
            p.raster("INPUT", "Image", "A mosaic or a stack."),
            criterion.scale(),
            *criterion.shape(),
            criterion.weights(),
            common.mask(),
            *common.band_meanings(),
            *segment_outputs(),
        ]

    def work(self, job: Job) -> None:
        from ...core.imagery import room
        from ...core.segmentation.engines import expected_segments
        from ...core.segmentation.multiresolution import scratch_bytes, segment

        segmenting, writing = split_for_outputs(job)
        image = job.masked_image("INPUT")
        settings, pixels = criterion.read_criterion(job, image, job.number("SCALE")), image.grid.extent.pixels
        expected = expected_segments(image, settings, segmenting.split(0, 1)[0]) if pixels > MOST_POLYGONS else 0
        if job.outputs.wants("OUTPUT"):
            require_few_enough(expected)
        job.outputs.promise_room(image, {"OUTPUT_LABELS": room.LABELS}, scratch_bytes(image, expected / pixels))
        write_segments(job, segment(image, settings, segmenting), writing)
