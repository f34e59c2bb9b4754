"""Choosing the segmenter, and who runs the mean shift."""

from __future__ import annotations

import numpy as np

from ..imagery.aligning import align
from ..imagery.image import Image, valid_pixels
from ..runner import Runner
from ..spread import spread_order
from ..zones.segments import Segments
from . import meanshift, multiresolution
from .meanshift import MeanShift
from .multiresolution import Multiresolution
from .otb import segment_with_otb

PROBED_TILES, PROBE_SIDE = 16, 256


def expected_segments(image: Image, settings: MeanShift | Multiresolution, runner: Runner) -> float:
    """From a few tiles all over the image, so that a job that is far too large is known at once."""
    lattice, counts = image.grid.lattice, []
    for tile in spread_order(len(lattice))[:PROBED_TILES]:
        window = lattice[tile]._replace(width=PROBE_SIDE, height=PROBE_SIDE)
        probe = align(image, image.grid.cut(window))
        has_pixels = valid_pixels(image.read(window)).any()
        counts.append(segment_with("builtin", probe, settings, runner).count if has_pixels else 0)
    return float(np.mean(counts) * image.grid.extent.pixels / PROBE_SIDE**2)


def segment_with(engine: str, image: Image, settings: MeanShift | Multiresolution, runner: Runner) -> Segments:
    if isinstance(settings, Multiresolution):
        return multiresolution.segment(image, settings, runner)
    if engine == "builtin":
        return meanshift.segment(image, settings, runner)
    return segment_with_otb(image, settings, engine == "otb_classic", runner)
