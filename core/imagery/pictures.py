"""Small pictures for reports, as addresses that hold the whole PNG."""

from __future__ import annotations

import base64
import io

import numpy as np
from osgeo import gdal

from ..tiles import Window
from .files import open_dataset
from .image import Image

LONGEST_SIDE = 1400


def as_png(pixels: np.ndarray) -> str:
    """From 8-bit (row, column, colour)."""
    from matplotlib.image import imsave

    buffer = io.BytesIO()
    imsave(buffer, np.ascontiguousarray(pixels), format="png")
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def reduced(path: str, window: Window) -> np.ndarray:
    """The first band, with pixels skipped so that it fits a page."""
    step = max(1, max(window.shape) / LONGEST_SIDE)
    height, width = (max(1, round(side / step)) for side in window.shape)
    dataset = open_dataset(path)
    band = dataset.GetRasterBand(1)
    return np.asarray(band.ReadAsArray(*window, width, height, resample_alg=gdal.GRIORA_NearestNeighbour))


def in_colour(image: Image, window: Window) -> np.ndarray:
    """True colour where there are the bands for it, else the longest wavelengths. Invalid pixels are white."""
    positions = [position for position in map(image.find, ("red", "green", "blue")) if position is not None]
    if len(positions) < 3:
        positions = [max(len(image.bands) - back, 0) for back in (1, 2, 3)]
    values = np.moveaxis(image.read(window)[positions], 0, 2)
    white = np.nanpercentile(values, 99.5) if np.isfinite(values).any() else 1
    return np.asarray(np.nan_to_num(255 * (values / (white or 1)).clip(0, 1), nan=255), np.uint8)


def with_outlines(pixels: np.ndarray, labels: np.ndarray, zoom: int = 3) -> np.ndarray:
    pixels, labels = (array.repeat(zoom, axis=0).repeat(zoom, axis=1) for array in (pixels, labels))
    pixels[:-1, :-1][(labels[:-1, :-1] != labels[1:, :-1]) | (labels[:-1, :-1] != labels[:-1, 1:])] = (255, 238, 88)
    return pixels
