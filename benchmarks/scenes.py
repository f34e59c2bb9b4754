"""The inputs of the benchmarks. Each is made once in a run."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from harness import ROOT, WORK, run
from osgeo import gdal, gdal_array

gdal.UseExceptions()

DATA = Path(os.environ.get("SWARDMAP_DATA") or ROOT.parent / "shared" / "data").resolve()
STUDY_SETTINGS = {"SPATIAL_RADIUS": 10, "RANGE_RADIUS": 10, "MIN_SIZE": 30}


def real_data(benchmark: str) -> bool:
    if not DATA.is_dir():
        print(f"\n{benchmark}: skipped, because SWARDMAP_DATA does not name the folder of real data.")
    return DATA.is_dir()


@cache
def example() -> dict[str, Any]:
    return run("exampledata", OUTPUT=WORK / "trial")


@cache
def mosaic(scene: str) -> Path:
    """`plot` is a trial plot of real swards, `small` its corner, `large` it enlarged, and `soy` a drone mosaic."""
    if not DATA.is_dir():
        print(f"\nSWARDMAP_DATA is not set, so the simulated trial stands in for the scene “{scene}”.")
        return Path(example()["RGB"])
    if scene == "small":
        gdal.Translate(str(WORK / "small.tif"), str(mosaic("plot")), srcWin=[0, 0, 500, 500])
        return WORK / "small.tif"
    if scene == "large":
        gdal.Translate(str(WORK / "large.tif"), str(mosaic("plot")), widthPct=250, heightPct=250, resampleAlg="cubic")
        return WORK / "large.tif"
    return DATA / {"plot": "benchmark/plot.tif", "soy": "soy-trial/20180815_Lamberton_clipped.tif"}[scene]


@cache
def six_bands(scene: str) -> Path:
    """Colour and HIS."""
    his = run("his", INPUT=mosaic(scene), OUTPUT=WORK / f"{scene}_his.tif")["OUTPUT"]
    return Path(run("stackrasters", INPUT=[mosaic(scene), his], OUTPUT=WORK / f"{scene}_six.tif")["OUTPUT"])


@cache
def ten_bands(scene: str) -> Path:
    """Those and four indices."""
    indices = run("vegetationindices", INPUT=mosaic(scene), OUTPUT=WORK / f"{scene}_indices.tif")["OUTPUT"]
    return Path(run("stackrasters", INPUT=[six_bands(scene), indices], OUTPUT=WORK / f"{scene}_ten.tif")["OUTPUT"])


@cache
def multispectral() -> Path:
    """The simulated ten bands, mirrored to 0.9 megapixels. OTB knows no nodata, so that is filled."""
    source = gdal.Open(example()["MULTISPECTRAL"])
    values = source.ReadAsArray().clip(0)
    mirrored = np.pad(values, [(0, 0), (0, values.shape[1]), (0, values.shape[2])], "symmetric")
    gdal.Translate(str(WORK / "multispectral.tif"), gdal_array.OpenArray(mirrored, prototype_ds=source))
    return WORK / "multispectral.tif"


@cache
def segments(scene: str) -> Path:
    return Path(run("meanshift", INPUT=six_bands(scene), **STUDY_SETTINGS, OUTPUT=WORK / f"{scene}.gpkg")["OUTPUT"])


@cache
def species_model(recipe: str) -> Path:
    if DATA.is_dir():
        inputs = {"INPUT": DATA / "swards/swards.tif", "LABELS": DATA / "swards/labels.gpkg", "NOT_VEGETATION": "other"}
    else:
        inputs = {"INPUT": example()["RGB"], "LABELS": example()["PATCHES"]}
    return Path(
        run("mapspecies", **inputs, RECIPE=recipe, FOLDS=0, OUTPUT_MODEL=WORK / f"{recipe}.swardmodel")["OUTPUT_MODEL"]
    )


@cache
def patches(scene: str) -> Path:
    """Squares on a sixth of the scene, as in the study, with the class that a model finds most of. For timing only."""
    class_map = run("applymodel", INPUT=mosaic(scene), MODEL=species_model("default"), OUTPUT_MAP=WORK / "classes.tif")[
        "OUTPUT_MAP"
    ]
    cells = run("cellgrid", INPUT=class_map, CELL_SIZE=0.05, OUTPUT="memory:")["OUTPUT"]
    some = run("native:extractbyexpression", INPUT=cells, EXPRESSION='"cell_id" * 7919 % 101 < 17', OUTPUT="memory:")[
        "OUTPUT"
    ]
    options = {"INPUT_RASTER": class_map, "RASTER_BAND": 1, "STATISTICS": [9], "COLUMN_PREFIX": "class_"}
    return Path(run("native:zonalstatisticsfb", INPUT=some, **options, OUTPUT=WORK / f"{scene}_patches.gpkg")["OUTPUT"])


@cache
def labelled(scene: str) -> Path:
    measured = run("zonalstatistics", INPUT=segments(scene), RASTER=ten_bands(scene), OUTPUT="memory:")["OUTPUT"]
    options = {"LABELS": patches(scene), "CLASS_FIELD": "class_majority", "OUTPUT": WORK / f"{scene}_labelled.gpkg"}
    return Path(run("labelobjects", INPUT=measured, **options)["OUTPUT"])
