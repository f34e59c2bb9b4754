"""A very wide mosaic in each way of storing it. None should take more than twice the time of the tiled file."""

from __future__ import annotations

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import scenes
from harness import WORK, benchmark, run
from osgeo import gdal, gdal_array

WIDTH, HEIGHT = 60_000, 1_100
TILED = ["TILED=YES", "COMPRESS=LZW"]
STRIPS = ["BLOCKYSIZE=1", "COMPRESS=LZW"]
COLOUR = {
    "tiled": TILED,
    "one-row strips": STRIPS,
    "JPEG tiles": ["TILED=YES", "COMPRESS=JPEG", "PHOTOMETRIC=YCBCR"],
    "JPEG strips": ["BLOCKYSIZE=16", "COMPRESS=JPEG", "PHOTOMETRIC=YCBCR"],
    "BigTIFF": [*TILED, "BIGTIFF=YES"],
}
# A row of tiles of these is 614 MB, more than the default block cache.
REFLECTANCE = {"tiled": TILED, "one-row strips": STRIPS}


def stored(values: np.ndarray, names: list[str], layouts: Mapping[str, list[str]]) -> dict[str, Path]:
    source = gdal_array.OpenArray(values)
    source.SetGeoTransform((500_000, 0.002, 0, 5_650_000, 0, -0.002))
    source.SetProjection("EPSG:32631")
    for number, name in enumerate(names, 1):
        source.GetRasterBand(number).SetDescription(name)
    files = {title: WORK / f"wide {title}.tif" for title in layouts}
    for title, options in layouts.items():
        gdal.Translate(str(files[title]), source, creationOptions=[*options, "NUM_THREADS=ALL_CPUS"])
    for title in ("tiled", "one-row strips"):
        files[f"VRT over {title}"] = WORK / f"wide {title}.vrt"
        gdal.Translate(str(files[f"VRT over {title}"]), str(files[title]))
    return files


def timed(algorithm: str, parameters: Mapping[str, Any]) -> np.ndarray:
    """Seconds on the clock and of processor time."""
    start = np.array([time.perf_counter(), time.process_time()])
    run(algorithm, **parameters)
    return np.array([time.perf_counter(), time.process_time()]) - start


def compare_files(scene: str, files: Mapping[str, Path], index: str, repeats: int) -> None:
    cells = run("native:creategrid", TYPE=2, EXTENT=files["tiled"], CRS="EPSG:32631", OUTPUT="memory:")["OUTPUT"]
    tools = {
        "vegetationindices": ("INPUT", {"INDICES": [index], "OUTPUT": WORK / "out.tif"}),
        "zonalstatistics": ("RASTER", {"INPUT": cells, "OUTPUT": "memory:"}),
    }
    for algorithm, (name, parameters) in tools.items():
        print(f"\n{algorithm}, {scene}, {WIDTH} × {HEIGHT}: time, processor time, and each over the tiled file's")
        times = {}
        for title, path in files.items():
            times[title] = np.min([timed(algorithm, {**parameters, name: path}) for _ in range(repeats)], axis=0)
            (clock, work), ratios = times[title], times[title] / times["tiled"]
            print(f"  {title:<28}{clock:8.2f} s{work:8.2f} s{ratios[0]:7.2f}×{ratios[1]:7.2f}×", flush=True)
    for path in files.values():
        path.unlink()


@benchmark
def formats(repeats: int = 2) -> None:
    picture = gdal.Open(str(scenes.mosaic("plot"))).ReadAsArray()[:3, :HEIGHT]
    colour = np.pad(picture, [(0, 0), (0, HEIGHT - picture.shape[1]), (0, WIDTH - picture.shape[2])], "wrap")
    compare_files("8-bit colour", stored(colour, ["red", "green", "blue"], COLOUR), "ExG", repeats)
    names = ["blue", "green", "red", "rededge", "nir"]
    files = stored(colour[[2, 1, 0, 0, 1]] / np.float32([900, 700, 800, 500, 300])[:, None, None], names, REFLECTANCE)
    compare_files("five float bands", files, "NDVI", repeats)
