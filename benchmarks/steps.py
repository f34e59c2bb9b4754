"""Each step of the clover study's chain, beside the tool that the study used."""

from __future__ import annotations

from functools import cache, partial
from pathlib import Path

import numpy as np
import scenes
from harness import WORK, Timing, benchmark, best, by_each_route, compare, peer, run, show
from osgeo import gdal, ogr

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


@cache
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


@benchmark
def parameter_sets() -> None:
    """The six of the clover study's figure 8."""
    for image, title, sets in (
        (scenes.six_bands("plot"), "plot", [(10, 10, 30), (10, 10, 200), (10, 30, 120)]),
        (scenes.multispectral(), "ten simulated bands", [(5, 0.01, 2), (5, 0.02, 8), (15, 0.01, 14)]),
    ):
        for values in sets:
            parameters = {"INPUT": image, **dict(zip(scenes.STUDY_SETTINGS, values)), "OUTPUT_LABELS": WORK / "out.tif"}
            peers = {"OTB LargeScaleMeanShift": otb_large_scale(image, *values)}
            compare(f"meanshift to labels {values}, {title}", "meanshift", parameters, peers)


@cache
def qgis_zonal(scene: str) -> Timing:
    polygons, raster = scenes.segments(scene), scenes.ten_bands(scene)
    options = {"INPUT": polygons, "INPUT_RASTER": raster, "STATISTICS": [2, 4], "OUTPUT": "memory:"}
    return best(lambda: [run("native:zonalstatisticsfb", RASTER_BAND=band, **options) for band in range(1, 11)], 1)


@benchmark
def zonalstatistics() -> None:
    for scene in SCENES:
        parameters = {"INPUT": scenes.segments(scene), "RASTER": scenes.ten_bands(scene), "OUTPUT": "memory:"}
        peers = {"QGIS zonal statistics, ten calls": qgis_zonal(scene), "OTB ZonalStatistics": otb_zonal(scene)}
        compare(f"zonalstatistics of ten bands to a temporary layer, {scene}", "zonalstatistics", parameters, peers)
    parameters = {"INPUT": scenes.segments("plot"), "RASTER": scenes.ten_bands("plot"), "OUTPUT": WORK / "out.gpkg"}
    compare(
        "the same to a GeoPackage, plot",
        "zonalstatistics",
        parameters,
        {"QGIS, to temporary layers": qgis_zonal("plot")},
    )


@cache
def gdal_indices(scene: str) -> Timing | None:
    """Four indices and the study's two stacks."""
    source, share = scenes.mosaic(scene), "/(1.0*A+B+C)"
    formulas = [f"(2.0*B-A-C){share}", f"(1.4*A-B){share}", f"(3.0*B-2.4*A-C){share}", "(1.0*B-A)/(1.0*B+A)"]
    bands = " ".join(f"-{letter} '{source}' --{letter}_band={number}" for number, letter in enumerate("ABC", 1))
    calls = " ".join(f"--calc='{formula}'" for formula in formulas)
    his = WORK / f"{scene}_his.tif"
    scenes.six_bands(scene)
    script = (
        f"rm -f six.tif ten.tif; gdal_calc.py {bands} {calls} --type=Float32 --outfile=calc.tif --overwrite --quiet && "
        f"gdal_merge.py -q -separate -o six.tif '{source}' '{his}' && "
        "gdal_merge.py -q -separate -ot Float32 -o ten.tif six.tif calc.tif"
    )
    return peer("sh", "-c", script) if peer("gdalinfo", "--version") else None


@benchmark
def indices() -> None:
    for scene in (*SCENES, "large"):
        mosaic, his = scenes.mosaic(scene), WORK / f"{scene}_his.tif"
        peers = {"gdal_calc and gdal_merge": gdal_indices(scene)}
        steps = [
            ("vegetationindices", {"INPUT": mosaic, "INDICES": "ExG,ExR,ExGR,NGRDI", "OUTPUT": WORK / "four.tif"}),
            ("stackrasters", {"INPUT": [mosaic, his], "OUTPUT": WORK / "first.tif"}),
            ("stackrasters", {"INPUT": [WORK / "first.tif", WORK / "four.tif"], "OUTPUT": WORK / "out.tif"}),
        ]
        timed = [by_each_route(*step) for step in steps]
        ours = {
            route: Timing(sum(step[route].seconds for step in timed), timed[-1][route].peak_mb) for route in timed[0]
        }
        show(f"four indices and two stacks, {scene}", ours, peers)


@cache
def otb_zonal(scene: str) -> Timing | None:
    (WORK / "zonal.sqlite").unlink(missing_ok=True)
    zones = ("-inzone.vector.in", scenes.segments(scene), "-out.vector.filename", "zonal.sqlite")
    return peer("otbcli_ZonalStatistics", "-in", scenes.ten_bands(scene), *zones)


@cache
def saga_shapes(scene: str) -> Timing | None:
    gdal.VectorTranslate(str(WORK / "segments.shp"), str(scenes.segments(scene)))
    return peer("saga_cmd", "shapes_polygons", "7", "-SHAPES", "segments.shp", "-INDEX", "saga.shp")


@benchmark
def shapeindices() -> None:
    for scene in SCENES:
        parameters = {"INPUT": scenes.segments(scene), "OBJECT_MEASURES": False, "OUTPUT": WORK / "out.gpkg"}
        compare(f"shapeindices, {scene}", "shapeindices", parameters, {"SAGA": saga_shapes(scene)})
        whole, moving = best(partial(run, "shapeindices", **parameters)), time_in_qgis("shapeindices", parameters)
        print(f"  of which QGIS reads and writes for {moving:.2f} s, which leaves {whole.seconds - moving:.2f} s")


def time_in_qgis(algorithm: str, parameters: dict[str, object]) -> float:
    """Reading the input's features and writing the output's, with nothing done in between."""
    from qgis.core import QgsProcessingContext, QgsVectorLayer

    from swardmap.algorithms.framework.vector_files import open_file

    result = QgsVectorLayer(run(algorithm, **parameters)["OUTPUT"])
    features = list(result.getFeatures())

    def move() -> None:
        list(QgsVectorLayer(str(parameters["INPUT"])).getFeatures())
        writer = open_file(WORK / "copy.gpkg", QgsProcessingContext(), result.fields(), result.wkbType(), result.crs())
        writer.addFeatures(features, writer.Flag.FastInsert)

    return best(move).seconds


@cache
def ranger(scene: str) -> tuple[Timing, Timing] | None:
    """Fitting 500 trees and predicting all segments, inside R and without reading the table."""
    gdal.VectorTranslate(str(WORK / "objects.csv"), str(scenes.labelled(scene)))
    script = (
        "d <- read.csv('objects.csv'); x <- d[grepl('_mean$|_std$', names(d))]; x[is.na(x)] <- 0;"
        "k <- !is.na(d$label);"
        "a <- system.time(m <- ranger::ranger(x=x[k,], y=factor(d$label[k]), num.trees=500))[3];"
        "b <- system.time(predict(m, x))[3]; cat(a, b, file='ranger.txt')"
    )
    if peer("Rscript", "-e", script) is None:
        return None
    fitting, predicting = (Timing(float(word)) for word in (WORK / "ranger.txt").read_text().split())
    return fitting, predicting


@benchmark
def forest() -> None:
    from swardmap.core.recipes.model_file import load_model
    from swardmap.core.runner import running

    fitting, predicting = ranger("plot") or (None, None)
    model, objects = WORK / "forest.swardmodel", scenes.labelled("plot")
    training = {"INPUT": objects, "FOLDS": 0, "OUTPUT_MODEL": model}
    compare("fitting 500 trees, plot", "trainclassifier", training, {"ranger, without reading": fitting}, 1)
    estimator, source = load_model(model).estimator, ogr.Open(str(objects))
    table = np.array([[row[name] for name in estimator.features] for row in source.GetLayer()], np.float32)
    with running() as runner:
        alone = {"without reading and writing": best(lambda: estimator.predict_on(runner, table))}
    for title, output in (("a temporary layer", "memory:"), ("a GeoPackage", WORK / "out.gpkg")):
        routes = by_each_route("classify", {"INPUT": objects, "MODEL": model, "OUTPUT": output})
        show(
            f"predicting {len(table):,} segments, to {title}",
            alone | routes,
            {"ranger, without reading and writing": predicting},
        )


def study_chain(scene: str, with_training: bool) -> dict[str, Timing | None]:
    """The sum of the study's tools, with its faster segmenter and the faster of two zonal statistics."""
    forest, zonal = ranger(scene), [timing for timing in (otb_zonal(scene), qgis_zonal(scene)) if timing]
    steps = [
        grass_his(scene),
        gdal_indices(scene),
        otb_polygons(scene),
        saga_shapes(scene),
        *(forest or [None])[not with_training :],
    ]
    if None in steps or forest is None:
        return {"the study's chain": None}
    total = sum(step.seconds for step in steps) + min(timing.seconds for timing in zonal)
    return {f"the study's chain, {'with' if with_training else 'without'} training": Timing(total)}


@benchmark
def applymodel() -> None:
    for recipe in ("pranga2024", "default"):
        parameters = {
            "INPUT": scenes.mosaic("plot"),
            "MODEL": scenes.species_model(recipe),
            "OUTPUT_MAP": WORK / "out.tif",
        }
        compare(f"applymodel, {recipe}, plot", "applymodel", parameters, study_chain("plot", with_training=False))


@benchmark
def cloverfraction() -> None:
    whole = run("native:polygonfromlayerextent", INPUT=scenes.mosaic("plot"), OUTPUT=WORK / "whole.gpkg")["OUTPUT"]
    parameters = {"INPUT": scenes.mosaic("plot"), "LABELS": scenes.patches("plot"), "CLASS_FIELD": "class_majority"}
    parameters |= {"PLOTS": whole, **scenes.STUDY_SETTINGS, "FOLDS": 0, "OUTPUT_PLOTS": WORK / "out.gpkg"}
    compare(
        "the model “Clover fraction”, plot", "cloverfraction", parameters, study_chain("plot", with_training=True), 1
    )
