"""Every algorithm by all three routes, on a small and a large colour mosaic and on a ten-band one."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import scenes
from harness import WORK, benchmark, best, in_batch, in_model, run
from osgeo import gdal

# They take no mosaic, or one of their own, so they are timed once.
ONCE = ("exampledata", "checkinstallation", "plotgrid", "mapbiomass", "biomasschange", "mapweeddensity", "sprayzones")
# A run that takes longer is not repeated.
QUICK_SECONDS = 0.5


def _mosaic(scene: str, folder: Path) -> str:
    trial = scenes.example()
    if scene != "small":
        return str(trial["RGB" if scene == "large" else "MULTISPECTRAL"])
    gdal.Translate(str(folder / "mosaic.tif"), trial["RGB"], width=510, height=450, resampleAlg="average")
    return str(folder / "mosaic.tif")


@cache
def jobs(scene: str) -> dict[str, dict[str, Any]]:
    """The parameters of each algorithm. Those whose results others need are run here."""
    trial, folder, found = scenes.example(), WORK / scene, {}
    folder.mkdir(exist_ok=True)
    raster, layer, model, page = (folder / f"out.{suffix}" for suffix in ("tif", "gpkg", "swardmodel", "html"))

    def job(name: str, **parameters: Any) -> None:
        found[name] = parameters

    def made(name: str, output: str, suffix: str, **parameters: Any) -> str:
        job(name, **parameters, **{output: folder / f"out.{suffix}"})
        return str(run(name, **parameters, **{output: folder / f"{name}.{suffix}"})[output])

    mosaic, patches, plots = _mosaic(scene, folder), {"LABELS": trial["PATCHES"]}, {"PLOTS": trial["PLOTS"]}
    job("exampledata", OUTPUT=folder / "trial")
    job("checkinstallation", COMPILE=False)
    job("plotgrid", CORNERS=trial["CORNERS"], ROWS=2, COLUMNS=4, FIELD_BOOK=trial["FIELD_BOOK"], OUTPUT=layer)
    job("cellgrid", INPUT=mosaic, CELL_SIZE=0.1, OUTPUT=layer)
    job("stackrasters", INPUT=[mosaic], HEIGHT=trial["HEIGHT"], OUTPUT=raster)
    for name in ("his", "vegetationindices", "texture"):
        job(name, INPUT=mosaic, OUTPUT=raster)
    terrain = made("terrainmodel", "OUTPUT", "tif", INPUT=trial["GROUND_POINTS"], REFERENCE=mosaic)
    job("canopyheight", DSM=trial["DSM"], DTM=terrain, OUTPUT=raster)

    segments = made("meanshift", "OUTPUT", "gpkg", INPUT=mosaic)
    job("multiresolution", INPUT=mosaic, SCALE=20, WEIGHTS="auto", OUTPUT=layer)
    job("estimatescale", INPUT=mosaic, MAX_SCALE=30, STEP=10, WEIGHTS="auto", OUTPUT_REPORT=page)
    job("shapeindices", INPUT=segments, OUTPUT=layer)
    for name in ("objecttexture", "contextfeatures"):
        job(name, INPUT=segments, RASTER=mosaic, OUTPUT=layer)
    measured = made("zonalstatistics", "OUTPUT", "gpkg", INPUT=segments, RASTER=mosaic)

    labelled = {"INPUT": made("labelobjects", "OUTPUT", "gpkg", INPUT=measured, **patches)}
    job("exploreclasses", **labelled, OUTPUT_REPORT=page)
    for name in ("compareclassifiers", "selectfeatures"):
        job(name, **labelled, TREES=100, FOLDS=2, OUTPUT_REPORT=page)
    forest = made("trainclassifier", "OUTPUT_MODEL", "swardmodel", **labelled, FOLDS=0)
    classified = made("classify", "OUTPUT", "gpkg", INPUT=measured, MODEL=forest)
    classes = made("classmap", "OUTPUT", "tif", INPUT=classified, REFERENCE=mosaic)
    job("assessaccuracy", INPUT=classes, **patches, OUTPUT_REPORT=page)
    job("clovergrid", INPUT=classes, CELL_SIZE=0.25, OUTPUT=layer)

    frames = made("coverfraction", "OUTPUT", "gpkg", INPUT=classes, PLOTS=trial["SUBPLOTS"])
    sheet = {"HARVEST": trial["HARVEST"], "PLOT_ID_FIELD": "subplot", "HARVEST_ID_FIELD": "subplot"}
    line = made("calibratedrymatter", "OUTPUT_MODEL", "swardmodel", INPUT=frames, **sheet, TARGET_FIELD="clover_g")
    job("predictvalues", INPUT=frames, MODEL=line, OUTPUT=layer)
    job("summarisetrial", INPUT=[frames], PLOT_ID_FIELD="subplot", VALUE_FIELD="share_clover", OUTPUT_REPORT=page)
    share = {"TARGET_FIELD": "true_clover_cover"}
    job("trainregressor", INPUT=frames, **share, FEATURES="share_clover", METHOD="linear", OUTPUT_MODEL=model)

    species = made("mapspecies", "OUTPUT_MODEL", "swardmodel", INPUT=[mosaic], **patches)
    job("applymodel", INPUT=mosaic, MODEL=species, **plots, OUTPUT_MAP=raster, OUTPUT_PLOTS=layer)
    job("learnfromharvest", INPUT=[mosaic], PLOTS=trial["SUBPLOTS"], **share, OUTPUT_MAP=raster)
    job("comparesegmentations", INPUT=[mosaic], **patches, FOLDS=2, MIN_SIZE="12", OUTPUT_REPORT=page)
    job("cloverfraction", INPUT=mosaic, **patches, **plots, FOLDS=0, OUTPUT_PLOTS=layer)
    job("wetlandvegetation", INPUT=mosaic, **patches, FOLDS=0, OUTPUT_MAP=raster)
    job("cropparcels", INPUT=mosaic, PARCELS=trial["PATCHES"], OUTPUT=layer)

    pastures, heights = ([trial[f"{name}_{date}"] for date in (1, 2)] for name in ("PASTURE", "PASTURE_HEIGHT"))
    quadrats = {"PLOTS": trial["QUADRATS"], "TARGET_FIELD": "grams", "TARGET_UNIT": "g/quadrat", "FLIGHT_FIELD": "date"}
    fields = {"INPUT": [trial[f"WHEAT_{field}"] for field in (1, 2, 3)], "PLOTS": trial["WEED_CELLS"]}
    if scene == "small":
        biomass = made("mapbiomass", "OUTPUT_MODEL", "swardmodel", INPUT=pastures, HEIGHT=heights, **quadrats)
        dates = dict(zip(("BEFORE", "AFTER", "BEFORE_HEIGHT", "AFTER_HEIGHT"), pastures + heights))
        job("biomasschange", MODEL=biomass, **dates, PADDOCKS=trial["PADDOCKS"], OUTPUT=layer)
        scores = {"TARGET_FIELD": "score", "SCORE_ORDER": "absent, low, medium, high, very high"}
        job("sprayzones", INPUT=made("mapweeddensity", "OUTPUT_CELLS", "gpkg", **fields, **scores), OUTPUT=layer)
    return {name: parameters for name, parameters in found.items() if scene == "small" or name not in ONCE}


def time_all(scene: str, title: str) -> None:
    from qgis.core import QgsApplication

    names = {tool.name() for tool in QgsApplication.processingRegistry().providerById("swardmap").algorithms()}
    if untimed := names - set(jobs(scene)) - set(ONCE):
        raise SystemExit(f"Add {', '.join(untimed)} to benchmarks/every.py.")
    print(f"\nEvery algorithm, {title}\n  {'':<24}processing.run  in a model  qgis_process")
    for name, parameters in sorted(jobs(scene).items()):
        first = best(lambda name=name, parameters=parameters: run(name, **parameters), 1)
        repeats = 3 if first.seconds < QUICK_SECONDS else 1
        # The first run may have compiled or imported something.
        direct = best(lambda name=name, parameters=parameters: run(name, **parameters), repeats)
        model, batch = in_model(name, parameters, repeats), in_batch(name, parameters, repeats)
        print(
            f"  {name:<24}{direct.seconds:12.2f} s{model.seconds:10.2f} s{batch.seconds:12.2f} s{batch.peak_mb:7.0f} "
            "MB",
            flush=True,
        )


@benchmark
def every_small() -> None:
    time_all("small", "0.2 megapixels of colour")


@benchmark
def every_large() -> None:
    time_all("large", "5.7 megapixels of colour")


@benchmark
def every_ten_band() -> None:
    time_all("ten-band", "0.2 megapixels of ten bands")
