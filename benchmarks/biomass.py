"""Regression on real tables, and the time to map biomass."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import scenes
from accuracy import subset, values_of
from harness import WORK, benchmark, best, compare, run
from osgeo import gdal, gdal_array

SINGLE_METHODS = ("height_origin", "height", "log_height", "ridge", "svr", "random_forest", "neural_network")


def tables() -> dict[str, dict[str, object]]:
    swards, folder = scenes.DATA / "swards", scenes.DATA / "biomass-tables"
    quadrats = run(
        "zonalstatistics",
        INPUT=swards / "quadrats.gpkg",
        RASTER=swards / "swards.tif",
        STATISTICS="mean",
        OUTPUT=WORK / "quadrats.gpkg",
    )["OUTPUT"]
    names = ("INPUT", "TARGET_FIELD", "GROUP_FIELD", "FEATURES")
    return {
        "swards": dict(
            zip(names, (quadrats, "biomass_g_m2", "visit", ["height_cm", "red_mean", "green_mean", "blue_mean"]))
        ),
        "kalahari": dict(
            zip(
                names,
                (folder / "kalahari.csv", "AGB_g_m_2", "AOI", ["Mean_Canopy_Height_m", "B1", "B2", "B3", "B4", "B5"]),
            )
        ),
        "allometry": dict(
            zip(
                names,
                (
                    folder / "allometry.csv",
                    "AGB_g_m2",
                    "survey_code",
                    ["HAG_plotmean_of_cellmax_m", "plant_functional_type"],
                ),
            )
        ),
    }


@benchmark
def regression() -> None:
    if not scenes.real_data("regression"):
        return
    print("\nR² on held-out groups")
    for name, table in tables().items():
        scores = {method: run("trainregressor", **table, METHOD=method)["R2"] for method in ("auto", *SINGLE_METHODS)}
        print(f"  {name:<10}" + ", ".join(f"{method} {score:.2f}" for method, score in scores.items()), flush=True)
    source, inside = Path(str(table["INPUT"])), []
    surveys = sorted(set(values_of(source, "survey_code")))
    for fold in range(3):
        training = {**table, "INPUT": subset(source, "survey_code", surveys[fold::3], inside=False)}
        model = run("trainregressor", **training, OUTPUT_MODEL=WORK / "fold.swardmodel")["OUTPUT_MODEL"]
        held_out = run(
            "predictvalues",
            INPUT=subset(source, "survey_code", surveys[fold::3], inside=True),
            MODEL=model,
            OUTPUT="memory:",
        )["OUTPUT"]
        inside += [row["lower"] <= float(row["AGB_g_m2"]) <= row["upper"] for row in held_out.getFeatures()]
    print(f"  The 90 % intervals hold {np.mean(inside):.1%} of the allometry values in held-out surveys.")


@benchmark
def biomass() -> None:
    trial, large = scenes.example(), {}
    flights = {
        "INPUT": [trial["PASTURE_1"], trial["PASTURE_2"]],
        "HEIGHT": [trial["PASTURE_HEIGHT_1"], trial["PASTURE_HEIGHT_2"]],
    }
    samples = {"PLOTS": trial["QUADRATS"], "TARGET_FIELD": "grams", "TARGET_UNIT": "g/quadrat", "FLIGHT_FIELD": "date"}
    model = run("mapbiomass", **flights, **samples, OUTPUT_MODEL=WORK / "biomass.swardmodel")["OUTPUT_MODEL"]
    for name, (path, _) in flights.items():
        source, large[name] = gdal.Open(path), WORK / f"large_{name.lower()}.tif"
        if not large[name].exists():
            values = source.ReadAsArray()
            whole = gdal_array.OpenArray(np.tile(values, (16, 8))[..., :10_000, :10_000], prototype_ds=source)
            gdal.Translate(
                str(large[name]), whole, creationOptions=["TILED=YES", "COMPRESS=DEFLATE", "NUM_THREADS=ALL_CPUS"]
            )
    reading = best(lambda: [gdal.Open(str(path)).ReadAsArray() for path in large.values()], 2)
    parameters = {**large, "BANDS": "red=1,green=2,blue=3", "MODEL": model, "OUTPUT_MAP": WORK / "out.tif"}
    compare(
        "a biomass map of 100 megapixels", "applymodel", parameters, {"reading the two inputs with GDAL": reading}, 1
    )
