"""Multiresolution segmentation, beside the region growing of GRASS."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
import scenes
from harness import WORK, benchmark, compare, peer, run
from osgeo import gdal

# For when GRASS is not installed.
USUAL_SCALE = 20.0


def count_at(image: Path, scale: float) -> int:
    return int(run("multiresolution", INPUT=image, SCALE=scale, OUTPUT_LABELS=WORK / "out.tif")["SEGMENTS"])


def scale_for(image: Path, wanted: int) -> float:
    """The count falls roughly with the square of the scale."""
    scale = USUAL_SCALE
    for _ in range(4):
        scale = round(scale * math.sqrt(count_at(image, scale) / wanted), 1)
    return scale


@benchmark
def multiresolution() -> None:
    image = scenes.mosaic("plot")
    # Enough memory for GRASS to keep the image out of its slow disk cache.
    script = (
        f"r.in.gdal '{image}' out=c && g.region raster=c.red && i.group g input=c.red,c.green,c.blue && "
        "i.segment g output=s threshold=0.1 minsize=30 memory=2000 && "
        "r.out.gdal s out=grass.tif type=Int32 -c --overwrite"
    )
    grass = peer("grass", "--tmp-location", image, "--exec", "sh", "-c", script)
    scale, theirs = USUAL_SCALE, ""
    if grass is not None:
        labels = gdal.Open(str(WORK / "grass.tif")).ReadAsArray()
        count = len(np.unique(labels[labels > 0]))
        scale, theirs = scale_for(image, count), f", and {count:,} by GRASS"
    title = f"multiresolution to labels, plot: {count_at(image, scale):,} segments at scale {scale:g}{theirs}"
    parameters = {"INPUT": image, "SCALE": scale, "OUTPUT_LABELS": WORK / "out.tif"}
    compare(title, "multiresolution", parameters, {"GRASS i.segment": grass})
