import numpy as np
import pytest
from qgis.core import QgsProcessingException

from support import NORTH, WEST, band_names, blotches, made, pixels, raster


def test_bands_keep_their_order_names_and_values(tmp_path):
    picture = blotches(600, 700, 4)
    picture[3, :, :50] = 0
    mosaic = raster(tmp_path / "mosaic.tif", picture, alpha=4)
    stack = made("stackrasters", INPUT=[made("his", INPUT=mosaic), mosaic, mosaic])
    assert band_names(stack) == [
        "hue",
        "intensity",
        "saturation",
        "red",
        "green",
        "blue",
        "red_2",
        "green_2",
        "blue_2",
    ]
    np.testing.assert_array_equal(pixels(stack)[3:6], np.where(picture[3] > 0, picture[:3], np.nan))


def test_a_coarse_plane_in_another_crs_is_interpolated_without_tile_edges(tmp_path):
    # UTM 31N again, but with another false easting and in feet.
    other = "+proj=tmerc +lon_0=3 +k=0.9996 +x_0=0 +datum=WGS84 +units=ft"
    y, x = np.mgrid[:140, :160] * 5 + 2.5 - 50
    transform = np.array([-50, 5, 0, NORTH + 50, 0, -5]) / 0.3048
    raster(tmp_path / "chm.tif", (x + 2 * y).astype(np.float32), crs=other, transform=tuple(transform))
    mosaic = raster(tmp_path / "mosaic.tif", blotches(560, 600))
    stack = made("stackrasters", INPUT=[mosaic], HEIGHT=tmp_path / "chm.tif")
    y, x = np.mgrid[:560, :600] + 0.5
    assert band_names(stack)[3] == "height"
    np.testing.assert_allclose(pixels(stack)[3], x + 2 * y, atol=0.01)


def test_finer_pixels_are_averaged_onto_the_reference(tmp_path):
    fine = blotches(40, 60, 1)
    reference = raster(tmp_path / "coarse.tif", np.ones((10, 15), np.uint8), pixel=4)
    stack = made("stackrasters", INPUT=[raster(tmp_path / "fine.tif", fine)], REFERENCE=reference)
    np.testing.assert_allclose(pixels(stack), fine.reshape(10, 4, 15, 4).mean(axis=(1, 3)), rtol=1e-6)


def test_rasters_that_do_not_overlap(tmp_path):
    here = raster(tmp_path / "here.tif", blotches(5, 5))
    there = raster(tmp_path / "there.tif", blotches(5, 5), transform=(WEST + 900, 1, 0, NORTH, 0, -1))
    with pytest.raises(QgsProcessingException, match=r"“there” does not overlap.*CRS"):
        made("stackrasters", INPUT=[here, there])
