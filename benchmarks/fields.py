"""Whole fields: time for each megapixel, peak memory, resuming and cancelling."""

from __future__ import annotations

import subprocess
import threading
import time
from functools import cache
from pathlib import Path

import numpy as np
import scenes
from harness import WORK, Timing, batch_command, in_batch, long_benchmark, plain, profile_with_plugin, run
from osgeo import gdal


@cache
def field(megapixels: int) -> Path:
    """The plot, mirrored over and over. A band of one colour crosses it, and a corner is transparent."""
    path, source = WORK / f"field_{megapixels}.tif", gdal.Open(str(scenes.mosaic("plot")))
    if path.exists():
        return path
    plot = source.ReadAsArray()[:3]
    plot = np.pad(plot, [(0, 0), (0, plot.shape[1]), (0, plot.shape[2])], "symmetric")
    side = int(np.ceil(np.sqrt(megapixels * 1e6)))
    options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "NUM_THREADS=ALL_CPUS", "BIGTIFF=YES"]
    dataset = gdal.GetDriverByName("GTiff").Create(f"{path}.part", side, side, 4, gdal.GDT_Byte, options)
    dataset.SetGeoTransform(source.GetGeoTransform())
    dataset.SetProjection(source.GetProjection())
    for top in range(0, side, 256):
        y, x = np.arange(top, min(top + 256, side)), np.arange(side)
        rows = np.empty((4, len(y), side), np.uint8)
        rows[:3] = plot.take(y % plot.shape[1], axis=1).take(x % plot.shape[2], axis=2)
        rows[:3, np.abs(y - side / 2) < side / 25] = np.array([130, 105, 85])[:, None, None]
        rows[3] = 255 * (x + y[:, None] > side / 4)
        dataset.WriteArray(rows, 0, top)
        dataset.FlushCache()
    del dataset
    return Path(f"{path}.part").rename(path)


def jobs(megapixels: int) -> dict[str, dict[str, object]]:
    return {
        "meanshift": {"INPUT": field(megapixels), **scenes.STUDY_SETTINGS, "OUTPUT_LABELS": WORK / "out.tif"},
        "applymodel": {
            "INPUT": field(megapixels),
            "MODEL": scenes.species_model("default"),
            "OUTPUT_MAP": WORK / "out.tif",
        },
    }


def show_field(algorithm: str, megapixels: int, timing: Timing) -> None:
    rate = timing.seconds / megapixels
    print(
        f"  {algorithm:<12}{megapixels:5} MP {timing.seconds:7.1f} s {rate:7.3f} s/MP {timing.peak_mb:6.0f} MB",
        flush=True,
    )


@long_benchmark
def fields() -> None:
    print("\nWhole fields through qgis_process")
    run("meanshift", **{**jobs(40)["meanshift"], "INPUT": scenes.mosaic("small")})
    run("applymodel", **{**jobs(40)["applymodel"], "INPUT": scenes.mosaic("small")})
    for megapixels in (40, 400):
        for algorithm, parameters in jobs(megapixels).items():
            show_field(algorithm, megapixels, in_batch(algorithm, parameters, 1))


@long_benchmark
def gigapixel() -> None:
    print("\nOne gigapixel through qgis_process")
    show_field("meanshift", 1000, in_batch("meanshift", jobs(1000)["meanshift"], 1))


@long_benchmark
def resuming() -> None:
    parameters = jobs(40)["applymodel"]
    whole, expected = in_batch("applymodel", parameters, 1).seconds, gdal.Open(str(WORK / "out.tif")).ReadAsArray()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        batch_command("applymodel", parameters), env=profile_with_plugin(WORK / "profile"), **quiet
    ) as process:
        time.sleep(whole / 2)
        process.kill()
    again = in_batch("applymodel", parameters, 1).seconds
    same = np.array_equal(gdal.Open(str(WORK / "out.tif")).ReadAsArray(), expected)
    print(f"\napplymodel on 40 MP takes {whole:.1f} s, and {again:.1f} s after a kill halfway. The same map: {same}.")


@long_benchmark
def cancelling() -> None:
    import processing
    from qgis.core import QgsProcessingException, QgsProcessingFeedback

    print("\nThe longest wait after a cancel, at three moments of a run")
    training = {
        "INPUT": [scenes.example()["RGB"]],
        "LABELS": scenes.example()["PATCHES"],
        "OUTPUT_MAP": WORK / "out.tif",
    }
    indices = {"INPUT": field(40), "OUTPUT": WORK / "out.tif"}
    for algorithm, parameters in {**jobs(40), "mapspecies": training, "vegetationindices": indices}.items():
        waits = []
        for delay in (0.3, 1, 2.5):
            feedback, start = QgsProcessingFeedback(), time.perf_counter()
            threading.Timer(delay, feedback.cancel).start()
            try:
                processing.run(f"swardmap:{algorithm}", plain(parameters), feedback=feedback)
            except QgsProcessingException:
                waits.append(time.perf_counter() - start - delay)
        print(f"  {algorithm:<20}{max(waits):5.2f} s")
