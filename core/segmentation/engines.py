"""Choosing who runs the mean shift."""

from __future__ import annotations

from ..imagery.image import Image
from ..runner import Runner
from ..zones.segments import Segments
from .meanshift import MeanShift, segment
from .otb import segment_with_otb


def segment_with(engine: str, image: Image, settings: MeanShift, runner: Runner) -> Segments:
    if engine == "builtin":
        return segment(image, settings, runner)
    return segment_with_otb(image, settings, engine == "otb_classic", runner)
