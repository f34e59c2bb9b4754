"""Each step of the clover study's chain, beside the tool that the study used."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import scenes
from harness import WORK, Timing, benchmark, best, compare, peer, run

SCENES = ("plot", "soy", "small")


@cache
def grass_his(scene: str) -> Timing | None:
    script = (
        f"r.in.gdal '{scenes.mosaic(scene)}' out=c && i.rgb.his red=c.red green=c.green blue=c.blue hue=h intensity=i "
        "saturation=s && i.group g input=h,i,s && r.out.gdal g out=grass.tif type=Int16 nodata=-1 -c --overwrite"
    )
    return peer("grass", "--tmp-location", scenes.mosaic(scene), "--exec", "sh", "-c", script)


@benchmark
def his() -> None:
    for scene in SCENES:
        parameters = {"INPUT": scenes.mosaic(scene), "OUTPUT": WORK / "out.tif"}
        compare(f"his, {scene}", "his", parameters, {"GRASS i.rgb.his": grass_his(scene)})


def otb_large_scale(image: Path, spatial: int, spectral: float, size: int) -> Timing | None:
    settings = ("-spatialr", spatial, "-ranger", spectral, "-minsize", size)
    return peer(
        "otbcli_LargeScaleMeanShift",
        "-in",
        image,
        *settings,
        "-mode",
        "raster",
        "-mode.raster.out",
        "otb.tif",
        "uint32",
    )


@cache
def otb_polygons(scene: str) -> Timing | None:
    (WORK / "otb.sqlite").unlink(missing_ok=True)
    values = zip(("spatialr", "ranger", "minsize"), scenes.STUDY_SETTINGS.values())
    settings = (word for key, value in values for word in (f"-filter.meanshift.{key}", value))
    return peer("otbcli_Segmentation", "-in", scenes.six_bands(scene), *settings, "-mode.vector.out", "otb.sqlite")


@benchmark
def meanshift() -> None:
    for scene in SCENES:
        parameters = {"INPUT": scenes.six_bands(scene), **scenes.STUDY_SETTINGS}
        otb = otb_large_scale(scenes.six_bands(scene), *scenes.STUDY_SETTINGS.values())
        labels = {**parameters, "OUTPUT_LABELS": WORK / "out.tif"}
        compare(f"meanshift to labels, {scene}", "meanshift", labels, {"OTB LargeScaleMeanShift": otb})
    polygons = {"INPUT": scenes.six_bands("plot"), **scenes.STUDY_SETTINGS, "OUTPUT": WORK / "out.gpkg"}
    compare("meanshift to polygons, plot", "meanshift", polygons, {"OTB Segmentation": otb_polygons("plot")})


@cache
def qgis_zonal(scene: str) -> Timing:
    polygons, raster = scenes.segments(scene), scenes.ten_bands(scene)
    options = {"INPUT": polygons, "INPUT_RASTER": raster, "STATISTICS": [2, 4], "OUTPUT": "memory:"}
    return best(lambda: [run("native:zonalstatisticsfb", RASTER_BAND=band, **options) for band in range(1, 11)], 1)


@benchmark
def zonalstatistics() -> None:
    for scene in SCENES:
        parameters = {"INPUT": scenes.segments(scene), "RASTER": scenes.ten_bands(scene), "OUTPUT": "memory:"}
        peers = {"QGIS zonal statistics, ten calls": qgis_zonal(scene)}
        compare(f"zonalstatistics of ten bands to a temporary layer, {scene}", "zonalstatistics", parameters, peers)
    parameters = {"INPUT": scenes.segments("plot"), "RASTER": scenes.ten_bands("plot"), "OUTPUT": WORK / "out.gpkg"}
    compare(
        "the same to a GeoPackage, plot",
        "zonalstatistics",
        parameters,
        {"QGIS, to temporary layers": qgis_zonal("plot")},
    )
