"""Runs the main job on the simulated trial through `qgis_process`, and prints the plot table."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

from osgeo import ogr

from standalone import ROOT, profile_with_plugin, qgis_process

ogr.UseExceptions()


def run(folder: Path, algorithm: str, **parameters: object) -> None:
    words = [f"{name}={value}" for name, value in parameters.items()]
    print(f"\n$ qgis_process run swardmap:{algorithm} -- {' '.join(words)}", flush=True)
    command = [qgis_process(), "run", f"swardmap:{algorithm}", "--", *words]
    done = subprocess.run(
        command, cwd=folder, env=profile_with_plugin(folder / ".qgis"), capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def print_table(path: Path, columns: list[str]) -> None:
    print("\n" + "".join(f"{column:>16}" for column in columns))
    source = ogr.Open(str(path))
    for feature in source.GetLayer():
        cells = (feature[column] for column in columns)
        print("".join(f"{cell:>16.3f}" if isinstance(cell, float) else f"{cell!s:>16}" for cell in cells))


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    print("The first run also compiles the kernels, which takes about half a minute.")
    run(folder, "exampledata", OUTPUT="trial")
    run(
        folder,
        "mapspecies",
        INPUT="trial/mosaic.tif",
        LABELS="trial/patches.gpkg",
        PLOTS="trial/plots.gpkg",
        GROUP_FIELD="replicate",
        OUTPUT_MAP="map.tif",
        OUTPUT_PLOTS="cover.gpkg",
        OUTPUT_MODEL="species.swardmodel",
        OUTPUT_REPORT="species.html",
        OUTPUT_METRICS="species.json",
    )
    run(folder, "coverfraction", INPUT="map.tif", PLOTS="trial/subplots.gpkg", OUTPUT="frames.gpkg")
    run(
        folder,
        "calibratedrymatter",
        INPUT="frames.gpkg",
        PLOT_ID_FIELD="subplot",
        HARVEST="trial/harvest.csv",
        HARVEST_ID_FIELD="subplot",
        TARGET_FIELD="clover_g",
        TOTAL_FIELDS="grass_g,clover_g,plantain_g,weed_g",
        OUTPUT_MODEL="calibration.swardmodel",
        OUTPUT_REPORT="calibration.html",
    )
    run(folder, "predictvalues", INPUT="cover.gpkg", MODEL="calibration.swardmodel", OUTPUT="plots.gpkg")
    print("\nClover's share of the green cover, and of the dry matter with its 90 % interval:")
    print_table(folder / "plots.gpkg", ["plot", "share_clover", "prediction", "lower", "upper"])
    accuracy = json.loads((folder / "species.json").read_text())["overall_accuracy"]
    print(f"\nCross-validated accuracy: {accuracy:.1%}. The trial is simulated, so that says nothing of real swards.")
    print(f"The results are in {folder}: map.tif, plots.gpkg, species.html and calibration.html.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else ROOT / "demo")
