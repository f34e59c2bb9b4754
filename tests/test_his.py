import shutil
import subprocess

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from support import RGB, band_names, blotches, made, pixels, raster

GRASS = {
    (255, 0, 0): (0, 128, 255),
    (255, 0, 1): (255, 128, 255),
    (60, 140, 40): (76, 90, 142),
    (120, 160, 90): (67, 125, 71),
    (10, 20, 31): (150, 20, 131),
    (200, 180, 190): (234, 190, 39),
    (202, 196, 189): (23, 195, 28),
    (128, 128, 128): (0, 128, 0),
}
COLOURS = np.array(list(GRASS), np.uint8).T[:, None]


@pytest.mark.parametrize(
    "stored",
    [
        COLOURS,
        COLOURS.astype(np.uint16) * 257,
        (COLOURS / 255).astype(np.float32),
        COLOURS.astype(np.float32),
    ],
    ids=["8-bit", "16-bit", "floats to 1", "floats to 255"],
)
def test_worked_examples_in_any_storage(tmp_path, stored):
    his = made("his", INPUT=raster(tmp_path / "in.tif", stored, RGB))
    assert band_names(his) == ["hue", "intensity", "saturation"]
    assert pixels(his)[:, 0].T.tolist() == [list(values) for values in GRASS.values()]


def test_equals_the_grass_bands_of_the_benchmark(tmp_path, data):
    stack = data / "benchmark/corner_stack.tif"
    his = made("his", INPUT=stack, BANDS="red=1,green=2,blue=3")
    np.testing.assert_array_equal(pixels(his), pixels(stack)[3:])


@pytest.mark.skipif(not shutil.which("grass"), reason="GRASS is not installed")
def test_equals_grass_on_random_colours(tmp_path):
    source = raster(tmp_path / "in.tif", np.random.default_rng(1).integers(0, 256, (3, 200, 200), np.uint8))
    script = (
        "r.in.gdal in.tif out=c && i.rgb.his red=c.red green=c.green blue=c.blue hue=h intensity=i saturation=s"
        " && i.group g input=h,i,s && r.out.gdal g out=grass.tif type=Int16 nodata=-1 -c"
    )
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
    grass = ["grass", "--tmp-location", source, "--exec", "sh", "-c", script]
    subprocess.run(grass, cwd=tmp_path, env=environment, check=True, capture_output=True)
    np.testing.assert_array_equal(pixels(made("his", INPUT=source)), pixels(tmp_path / "grass.tif"))


def test_transparent_pixels_are_nodata(tmp_path):
    picture = blotches(6, 8, 4)
    picture[3, :2] = 0
    his = pixels(made("his", INPUT=raster(tmp_path / "in.tif", picture, alpha=4)))
    assert np.isnan(his[:, :2]).all()
    assert np.isfinite(his[:, 2:]).all()


def test_names_the_missing_band(tmp_path):
    mavic = raster(tmp_path / "in.tif", blotches(4, 4, 4), ["Green", "Red", "RedEdge", "NIR"])
    with pytest.raises(QgsProcessingException, match=r"needs a blue band.*BANDS"):
        made("his", INPUT=mavic, OUTPUT=tmp_path / "his.tif")
    assert not list(tmp_path.glob("his*"))
