"""Tiles, memory, resuming and disk space."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException

from standalone import ROOT
from support import Log, blotches, field, identical_share, labels_in, made, meadow, raster, run
from swardmap.algorithms.framework import feedback
from swardmap.core import tiles
from swardmap.core.imagery import files, grid, writing
from swardmap.core.segmentation import meanshift
from swardmap.core.workflows import predictions


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    inputs = field(tmp_path_factory.mktemp("field"))
    return run("mapspecies", **inputs, FOLDS=0, OUTPUT_MODEL="TEMPORARY_OUTPUT")["OUTPUT_MODEL"]


@pytest.fixture
def mosaic(tmp_path, monkeypatch):
    """Six tiles, with smooth soil across several."""
    monkeypatch.setenv("SWARDMAP_SCRATCH", str(tmp_path / "scratch"))
    y, x = np.mgrid[:600, :1100]
    return raster(tmp_path / "field.tif", meadow((x // 70 + y // 50) % 2 == 0, 1, abs(y - 500) < 60), pixel=0.002)


def mapped(mosaic, model, log=None):
    return labels_in(run("applymodel", log, INPUT=mosaic, MODEL=model, OUTPUT_MAP="TEMPORARY_OUTPUT")["OUTPUT_MAP"])


def in_one_tile(monkeypatch):
    monkeypatch.setattr(grid.Grid, "lattice", property(lambda self: tiles.Lattice(self.width, self.height, 4096, 4096)))


def test_the_map_is_the_same_for_any_threads_memory_and_tiling(mosaic, model, monkeypatch):
    expected = mapped(mosaic, model)
    for threads, memory in (("1", "2048"), ("3", "64")):
        monkeypatch.setenv("SWARDMAP_THREADS", threads)
        monkeypatch.setenv("SWARDMAP_MEMORY_MB", memory)
        np.testing.assert_array_equal(mapped(mosaic, model), expected)
    in_one_tile(monkeypatch)
    assert (mapped(mosaic, model) == expected).mean() > 0.9999


def test_tile_lines_do_not_show_in_real_segments(data, monkeypatch):
    def labels():
        settings = {"SPATIAL_RADIUS": 5, "RANGE_RADIUS": 25, "MIN_SIZE": 60, "OUTPUT_LABELS": "TEMPORARY_OUTPUT"}
        return labels_in(run("meanshift", INPUT=data / "benchmark/plot.tif", **settings)["OUTPUT_LABELS"])

    tiled = labels()
    boundaries = (tiled[:, 1:] != tiled[:, :-1]).mean(axis=0)
    assert abs(boundaries[511::512].mean() - boundaries.mean()) < 3 * boundaries.std() / np.sqrt(6)
    in_one_tile(monkeypatch)
    assert identical_share(tiled, labels()) >= 0.99


# Kills itself when it is about to predict its fourth tile.
DOOMED = """
import os, sys, standalone
standalone.start_qgis()
import processing
from swardmap.core.workflows import predictions
stream = predictions.stream_zones
def dying(*arguments):
    for done, rows in enumerate(stream(*arguments)):
        if done == 3:
            os.kill(os.getpid(), 9)
        yield rows
predictions.stream_zones = dying
processing.run("swardmap:applymodel", dict(zip(["INPUT", "MODEL", "OUTPUT_MAP"], sys.argv[1:])))
"""


def counted(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(arguments) or function(*arguments))
    return calls


def test_a_killed_run_resumes_from_its_finished_tiles(tmp_path, mosaic, model, monkeypatch):
    predicted = counted(monkeypatch, predictions._Predict, "__call__")
    expected, segments = mapped(mosaic, model), sum(table.rows for _, table in predicted)
    command = [sys.executable, "-c", DOOMED, mosaic, model, tmp_path / "map.tif"]
    assert subprocess.run(command, cwd=ROOT / "tools", capture_output=True).returncode == -signal.SIGKILL
    smoothed, log = counted(monkeypatch, meanshift, "smooth"), Log()
    predicted.clear()
    np.testing.assert_array_equal(mapped(mosaic, model, log), expected)
    assert "Resuming" in log.text and not smoothed
    assert 0 < sum(table.rows for _, table in predicted) < segments / 2
    assert not list((tmp_path / "scratch").glob("*/*"))


def cancel_late(mosaic, model):
    log = Log()
    log.progressChanged.connect(lambda done: done > 70 and log.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        mapped(mosaic, model, log)


@pytest.mark.parametrize("change", ["nothing", "pixels", "pixels behind a VRT", "bands", "model"])
def test_only_the_very_same_run_reuses_tiles(tmp_path, mosaic, model, change):
    source = mosaic
    if "VRT" in change:
        source = str(tmp_path / "field.vrt")
        gdal.BuildVRT(source, [mosaic])
    cancel_late(source, model)
    more = {"BANDS": "red=3,green=2,blue=1"} if change == "bands" else {}
    if "pixels" in change:
        before = os.stat(mosaic)
        dataset = gdal.Open(mosaic, gdal.GA_Update)
        dataset.GetRasterBand(2).WriteArray(np.zeros((50, 50), np.uint8))
        del dataset
        os.utime(mosaic, ns=(before.st_atime_ns, before.st_mtime_ns))
    if change == "model":
        model = run("mapspecies", **field(tmp_path), FOLDS=0, METHOD="linear", OUTPUT_MODEL="TEMPORARY_OUTPUT")[
            "OUTPUT_MODEL"
        ]
    log = Log()
    run("applymodel", log, INPUT=source, MODEL=model, OUTPUT_MAP="TEMPORARY_OUTPUT", **more)
    assert ("Resuming" in log.text) == (change == "nothing")


def test_training_and_masks_read_only_where_they_must(tmp_path, monkeypatch):
    inputs = field(tmp_path)
    wide = str(tmp_path / "wide.tif")
    gdal.Translate(wide, inputs["INPUT"], srcWin=[0, 0, 6000, 6000], creationOptions=["TILED=YES", "COMPRESS=DEFLATE"])
    read = counted(monkeypatch, files.FileSource, "read")
    run("mapspecies", **{**inputs, "INPUT": wide}, RANGE_RADIUS=6, FOLDS=0, METHOD="linear", OUTPUT_PLOTS="memory:")
    assert sum(window.pixels for _, window in read) < 6000**2 / 8


def test_large_maps_are_tiled_and_compressed_and_have_overviews(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "OVERVIEWS_ABOVE", 10**6)
    dataset = gdal.Open(made("his", INPUT=raster(tmp_path / "in.tif", blotches(600, 2100))))
    band = dataset.GetRasterBand(2)
    assert (band.GetBlockSize(), dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE")) == ([256, 256], "DEFLATE")
    np.testing.assert_allclose(
        band.GetOverview(0).ReadAsArray(), band.ReadAsArray().reshape(150, 4, 525, 4).mean(axis=(1, 3)), atol=0.51
    )


def test_a_run_that_would_not_fit_says_so_first(small_disk, mosaic, model, monkeypatch):
    (small_disk / "filler").write_bytes(bytes(7 * 2**20))
    with pytest.raises(QgsProcessingException, match=r"needs about \d+ MB.*save the outputs on another disk"):
        made("vegetationindices", INPUT=mosaic, OUTPUT=small_disk / "indices.tif")
    monkeypatch.setenv("SWARDMAP_SCRATCH", str(small_disk))
    smoothed = counted(monkeypatch, meanshift, "smooth")
    with pytest.raises(QgsProcessingException, match=r"needs about \d+ MB.*scratch folder"):
        mapped(mosaic, model)
    assert not smoothed


def test_progress_only_rises_and_says_what_is_left(mosaic, model, monkeypatch):
    monkeypatch.setattr(feedback, "SECONDS_BEFORE_ESTIMATE", 0.05)
    log, steps = Log(), []
    log.setProgressText = log.pushInfo
    log.progressChanged.connect(steps.append)
    monkeypatch.setattr(feedback, "SECONDS_BETWEEN_ESTIMATES", 0.05)
    mapped(mosaic, model, log)
    assert steps == sorted(steps) and steps[-1] == 100 and max(np.diff([0, *steps])) < 15
    assert " s left." in log.text
    assert [feedback.duration(seconds) for seconds in (42, 600, 9000)] == ["40 s", "10 min", "2.5 h"]
