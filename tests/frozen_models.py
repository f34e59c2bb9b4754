"""How the models in tests/frozen were trained, and how they are used."""

import json
import zipfile
from pathlib import Path

import numpy as np

from support import box, made, meadow, raster, records, run, vector
from swardmap.core.learning.classifiers import CLASSIFIERS

FOLDER = Path(__file__).parent / "frozen"
MOSAIC, HEIGHT, PLOTS = (str(FOLDER / name) for name in ("mosaic.tif", "height.tif", "plots.gpkg"))

ON_TABLE = {"INPUT": PLOTS, "CLASS_FIELD": "kind", "TREES": 4, "FOLDS": 0}
ON_IMAGE = {"INPUT": [MOSAIC], "HEIGHT": [HEIGHT], "FOLDS": 2}
WITH_PATCHES = {**ON_IMAGE, "LABELS": PLOTS, "CLASS_FIELD": "kind", "TREES": 4}
JOINED = {"INPUT": PLOTS, "HARVEST": PLOTS, "PLOT_ID_FIELD": "plot", "HARVEST_ID_FIELD": "plot"}
OF_VALUES = {"INPUT": PLOTS, "TARGET_FIELD": "share", "FEATURES": ["kind"], "HEIGHT_FIELD": "red_mean", "FOLDS": 2}
SCORED = {"INPUT": [MOSAIC], "PLOTS": PLOTS, "TARGET_FIELD": "kind", "SCORE_ORDER": "soil, grass, clover", "FOLDS": 2}
TRAINING = {
    **{name: ("trainclassifier", {**ON_TABLE, "METHOD": name}) for name in CLASSIFIERS if name != "auto"},
    "calibration": ("calibratedrymatter", {**JOINED, "COVER_FIELD": "red_mean", "TARGET_FIELD": "share"}),
    **{
        f"value_{name}": ("trainregressor", {**OF_VALUES, "METHOD": name})
        for name in ("log_height", "svr", "neural_network", "random_forest")
    },
    "biomass": (
        "mapbiomass",
        {**ON_IMAGE, "PLOTS": PLOTS, "TARGET_FIELD": "share", "TARGET_UNIT": "g/m2", "METHOD": "ridge"},
    ),
    "species": ("mapspecies", WITH_PATCHES),
    "pranga2024": ("mapspecies", {**WITH_PATCHES, "RECIPE": "pranga2024"}),
    "harvest": ("learnfromharvest", {**ON_IMAGE, "PLOTS": PLOTS, "TARGET_FIELD": "share"}),
    "weeds": ("mapweeddensity", SCORED),
    "weeds_googlenet": ("mapweeddensity", {**SCORED, "METHOD": "googlenet", "EPOCHS": 1}),
}


def make_inputs():
    if Path(PLOTS).exists():
        return
    random, kinds = np.random.default_rng(0), np.arange(25) * 7 // 3 % 3
    pixels = kinds.reshape(5, 5).repeat(20, axis=0).repeat(20, axis=1)
    raster(MOSAIC, meadow(pixels == 0, 0, pixels == 2), pixel=0.05, options=["COMPRESS=DEFLATE"])
    raster(HEIGHT, (0.2 - pixels / 10).astype(np.float32), pixel=0.05, options=["COMPRESS=DEFLATE"])
    vector(
        Path(PLOTS),
        [box(20 * (i % 5), 20 * (i // 5), 20 * (i % 5 + 1), 20 * (i // 5 + 1), 0.05) for i in range(25)],
        plot=range(25),
        kind=[["clover", "grass", "soil"][kind] for kind in kinds],
        share=0.8 * (kinds == 0) + random.random(25) / 10,
        red_mean=kinds / 3 + random.random(25) / 2,
        green_mean=random.random(25),
    )


def predictions(path):
    """The columns that a model adds to the plots."""
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read("manifest.json"))
    if manifest["recipe"]:
        layer = run("applymodel", INPUT=MOSAIC, HEIGHT=HEIGHT, MODEL=path, PLOTS=PLOTS, OUTPUT_PLOTS="memory:")[
            "OUTPUT_PLOTS"
        ]
    else:
        layer = made("classify" if manifest["task"] == "classes" else "predictvalues", INPUT=PLOTS, MODEL=path)
    rows, given = records(layer), records(PLOTS)[0]
    return {name: [row[name] for row in rows] for name in rows[0] if name not in given}
