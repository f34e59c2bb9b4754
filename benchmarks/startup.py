"""What the plugin adds to the start of `qgis_process`, to a small job, and to its very first run."""

from __future__ import annotations

import os
import shutil
import statistics
from collections.abc import Mapping

import scenes
from every import jobs
from harness import WORK, batch_command, benchmark, profile_with_plugin, program

ROUNDS = 9
SMALL_JOBS = ("his", "vegetationindices", "meanshift", "zonalstatistics", "shapeindices", "classify", "applymodel")


def without_plugin() -> dict[str, str]:
    return {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(WORK / "bare profile")}


def medians(commands: Mapping[str, tuple[list[str], dict[str, str]]]) -> dict[str, float]:
    """In turns, so that a slow moment of the machine falls on all alike. The first round only warms up."""
    rounds = [{name: program(*command).seconds for name, command in commands.items()} for _ in range(ROUNDS + 1)]
    return {name: statistics.median(found[name] for found in rounds[1:]) for name in commands}


@benchmark
def startup() -> None:
    ours, small = profile_with_plugin(WORK / "profile"), jobs("small")
    native = batch_command("native:centroids", {"INPUT": scenes.example()["PLOTS"], "OUTPUT": WORK / "out.gpkg"})
    seconds = medians(
        {
            "native:centroids, without the plugin": (native, without_plugin()),
            "native:centroids, with it": (native, ours),
            **{name: (batch_command(name, small[name]), ours) for name in SMALL_JOBS},
        }
    )
    print(f"\nSmall jobs through qgis_process, the median of {ROUNDS}")
    for name, taken in seconds.items():
        print(f"  {name:<44}{taken:8.2f} s {taken / next(iter(seconds.values())):6.2f}×", flush=True)


@benchmark
def compiling() -> None:
    print("\nThe first run, less a later one")
    cache = WORK / "empty cache"
    ours = {**profile_with_plugin(WORK / "profile"), "NUMBA_CACHE_DIR": str(cache)}
    for name in ("meanshift", "mapspecies", "cloverfraction", "wetlandvegetation", "mapweeddensity"):
        shutil.rmtree(cache, ignore_errors=True)
        first, later = (program(batch_command(name, jobs("small")[name]), ours).seconds for _ in range(2))
        print(f"  {name:<44}{first - later:8.1f} s", flush=True)
