"""Texture in a moving window and of objects, beside Orfeo ToolBox and scikit-image."""

from __future__ import annotations

import numpy as np
import scenes
from harness import WORK, Timing, benchmark, best, compare, peer, run
from osgeo import gdal

RADIUS, LEVELS = 3, 32
SAMPLED_OBJECTS = 300


@benchmark
def texture() -> None:
    window = ("-parameters.xrad", RADIUS, "-parameters.yrad", RADIUS, "-parameters.nbbin", LEVELS)
    otb = peer("otbcli_HaralickTextureExtraction", "-in", scenes.mosaic("plot"), *window, "-out", "otb.tif")
    parameters = {"INPUT": scenes.mosaic("plot"), "BAND": "1", "RADIUS": RADIUS, "LEVELS": LEVELS}
    # OTB pairs each pixel with the one below and to its right.
    for direction in ("135", "all"):
        compare(
            f"texture, 7 × 7 and {LEVELS} levels, direction {direction}, plot",
            "texture",
            {**parameters, "DIRECTION": direction, "OUTPUT": WORK / "out.tif"},
            {"OTB Haralick, one direction": otb},
        )


def scikit_image_by_object(values: np.ndarray, labels: np.ndarray) -> tuple[Timing, int]:
    """Timed on an even sample of the objects and scaled up to all. Reading, and three of the measures, are free."""
    from scipy import ndimage
    from skimage.feature import graycomatrix, graycoprops

    objects = [(label, box) for label, box in enumerate(ndimage.find_objects(labels), 1) if box]
    sample = [objects[place] for place in np.linspace(0, len(objects) - 1, SAMPLED_OBJECTS).astype(int)]

    def measure() -> None:
        for label, box in sample:
            for band in values:
                grey = np.where(labels[box] == label, band[box].astype(np.uint16), 256)
                counts = graycomatrix(grey, [1], np.radians([0, 45, 90, 135]), 257, symmetric=True)
                summed = counts[:256, :256].sum(axis=3, keepdims=True)
                for name in ("homogeneity", "contrast", "dissimilarity", "ASM", "correlation"):
                    graycoprops(summed, name)

    return Timing(best(measure, 1).seconds * len(objects) / len(sample)), len(objects)


@benchmark
def objecttexture() -> None:
    mosaic, outputs = scenes.mosaic("plot"), {"OUTPUT": WORK / "objects.gpkg", "OUTPUT_LABELS": WORK / "objects.tif"}
    made = run("meanshift", INPUT=scenes.six_bands("plot"), **scenes.STUDY_SETTINGS, **outputs)
    values, labels = (gdal.Open(str(path)).ReadAsArray() for path in (mosaic, made["OUTPUT_LABELS"]))
    theirs, count = scikit_image_by_object(values[:3], labels.astype(np.int64))
    compare(
        f"objecttexture of {count} objects and three bands, plot",
        "objecttexture",
        {"INPUT": made["OUTPUT"], "RASTER": mosaic, "BOTH_INSIDE": True, "OUTPUT": WORK / "out.gpkg"},
        {f"scikit-image, scaled up from {SAMPLED_OBJECTS} objects": theirs},
    )
