"""A kill, a full disk, two runs at once, and the stated limits."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from standalone import ROOT
from support import blotches, box, column, labels_in, made, raster, run, vector
from swardmap.core.locks import STARTING_SECONDS

SEGMENTING = {"SPATIAL_RADIUS": 3, "RANGE_RADIUS": 15}

# Writes the same outputs again and again, so that a kill may fall at any point of a run.
LOOP = """
import sys, standalone
standalone.start_qgis()
import processing
while True:
    outputs = {"OUTPUT": sys.argv[2] + "/segments.gpkg", "OUTPUT_LABELS": sys.argv[2] + "/labels.tif"}
    processing.run("swardmap:meanshift", {"INPUT": sys.argv[1], "SPATIAL_RADIUS": 3, "RANGE_RADIUS": 15, **outputs})
    print("written", flush=True)
"""


def test_twenty_kills_leave_whole_outputs(tmp_path):
    image, folder = raster(tmp_path / "in.tif", blotches(300, 600)), tmp_path / "out"
    outputs = {"OUTPUT": folder / "segments.gpkg", "OUTPUT_LABELS": folder / "labels.tif"}
    count = run("meanshift", INPUT=image, **SEGMENTING, **outputs)["SEGMENTS"]
    expected, interrupted = labels_in(outputs["OUTPUT_LABELS"]), 0
    for delay in np.random.default_rng(0).uniform(0, 0.4, 20):
        environment = {**os.environ, "TMPDIR": str(tmp_path)}
        with subprocess.Popen(
            [sys.executable, "-c", LOOP, image, folder], cwd=ROOT / "tools", env=environment, stdout=subprocess.PIPE
        ) as process:
            assert process.stdout.readline() == b"written\n"
            time.sleep(delay)
            process.send_signal(signal.SIGKILL)
        np.testing.assert_array_equal(labels_in(outputs["OUTPUT_LABELS"]), expected)
        assert len(column(outputs["OUTPUT"], "segment_id")) == count
        interrupted += any(folder.glob(".swardmap-*"))
    assert interrupted > 5
    time.sleep(STARTING_SECONDS)
    run("meanshift", INPUT=image, **SEGMENTING, **outputs)
    assert not list(folder.glob(".swardmap-*"))


@pytest.mark.parametrize(
    "output", ["OUTPUT=s.gpkg", "OUTPUT=s.shp", "OUTPUT=s.geojson", "OUTPUT=s.csv", "OUTPUT_LABELS=s.tif"]
)
def test_a_full_disk_leaves_the_earlier_output(tmp_path, small_disk, output):
    name, file_name = output.split("=")
    parameters = {"INPUT": raster(tmp_path / "in.tif", blotches(400, 600)), **SEGMENTING, name: small_disk / file_name}
    run("meanshift", **parameters)
    before = {path.name: path.read_bytes() for path in small_disk.iterdir()}
    size = sum(map(len, before.values()))
    for room in (0, 4096, size // 2, size * 9 // 10, size - 4096):
        (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - max(room, 0)))
        with pytest.raises(QgsProcessingException, match=r"^(?!Traceback).*(room|space)"):
            run("meanshift", **parameters)
        (small_disk / "filler").unlink()
        assert {path.name: path.read_bytes() for path in small_disk.iterdir()} == before


def test_two_algorithms_at_once(tmp_path):
    images = [raster(tmp_path / f"{seed}.tif", blotches(600, 600, seed=seed)) for seed in range(2)]

    def labels(place, name):
        path = tmp_path / f"{name}{place}.tif"
        return labels_in(run("meanshift", INPUT=images[place], **SEGMENTING, OUTPUT_LABELS=path)["OUTPUT_LABELS"])

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(labels, range(2), ["together"] * 2))
    for place in range(2):
        np.testing.assert_array_equal(together[place], labels(place, "alone"))


def test_limits(tmp_path):
    with pytest.raises(QgsProcessingException, match="501 bands"):
        made("stackrasters", INPUT=[raster(tmp_path / "cube.tif", np.ones((501, 2, 2), np.uint8))])
    with pytest.raises(QgsProcessingException, match="at most 64"):
        made("meanshift", INPUT=raster(tmp_path / "many.tif", blotches(9, 9, 65)))
    with pytest.raises(QgsProcessingException, match="SPATIAL_RADIUS"):
        made("meanshift", INPUT=tmp_path / "many.tif", SPATIAL_RADIUS=101)
    classes = vector(tmp_path / "classes.gpkg", [box(0, 0, 1, 1)] * 101, label=range(101), x_mean=range(101))
    with pytest.raises(QgsProcessingException, match="at most 100 classes"):
        run("trainclassifier", INPUT=classes)


def test_too_many_polygons_are_refused_before_the_work(tmp_path):
    small = raster(tmp_path / "small.tif", np.random.default_rng(0).integers(0, 255, (3, 5000, 500), np.uint8))
    source = (
        f'<SimpleSource><SourceFilename>{small}</SourceFilename><SrcRect xOff="0" yOff="0" xSize="500" ySize="5000"/>'
    )
    pieces = (
        f'{source}<DstRect xOff="{500 * x}" yOff="0" xSize="500" ySize="5000"/></SimpleSource>' for x in range(2000)
    )
    band = f'<VRTRasterBand dataType="Byte" band="1">{"".join(pieces)}</VRTRasterBand>'
    (tmp_path / "huge.vrt").write_text(f'<VRTDataset rasterXSize="1000000" rasterYSize="5000">{band}</VRTDataset>')
    with pytest.raises(QgsProcessingException, match=r"million segments.*label raster alone"):
        made("meanshift", INPUT=tmp_path / "huge.vrt", **SEGMENTING)
