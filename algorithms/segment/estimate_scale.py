from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP, criterion

if TYPE_CHECKING:
    from ..framework.job import Job


class EstimateScale(Algorithm):
    """Suggests scales for “Multiresolution segmentation”, from how the variance inside segments grows with the scale.

    This is the method of ESP2 (Drăguţ et al. 2014). The report has the curves, and the outlines at each suggested
    scale. Of an image above six megapixels, six squares are sampled.
    """

    key = "estimatescale"
    title = "Estimate scale"
    section = GROUP
    keywords = "esp, esp2, local variance, multiresolution, parameters"

    def dialog(self) -> list[Any]:
        return [
            p.raster("INPUT", "Image", "A mosaic or a stack."),
            p.number("MIN_SCALE", "Smallest scale", "The first to try.", 10, *criterion.SCALES),
            p.number("MAX_SCALE", "Largest scale", "The last to try.", 100, *criterion.SCALES),
            p.number("STEP", "Step", "From one scale to the next. There may be 3 to 100 scales.", 5, *criterion.SCALES),
            *criterion.shape(),
            criterion.weights(),
            common.mask(),
            *common.band_meanings(),
            *common.report_outputs(),
            p.figure("SCALE", "Suggested scale"),
        ]

    def work(self, job: Job) -> None:
        from ...core.workflows.scales import estimate_scale, scales_between

        scales = scales_between(job.number("MIN_SCALE"), job.number("MAX_SCALE"), job.number("STEP"))
        image = job.masked_image("INPUT")
        figures = estimate_scale(image, criterion.read_criterion(job, image, scales[0]), scales, job.runner)
        if figures["scale"] is None:
            job.runner.warn("No scale stands out. Try a wider range, or smaller steps.")
        else:
            job.runner.info(f"The suggested scale is {figures['scale']:g}.")
        job.outputs.report("scales", figures)
