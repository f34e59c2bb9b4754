"""Hue, intensity and saturation as GRASS `i.rgb.his` gives them: the HLS double cone, on 0–255."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import SwardMapError
from ..kernels import inlined, kernel
from .bands import COLOURS, Band
from .image import Image

HIS_BANDS = tuple(Band(name, small_integers=True) for name in ("hue", "intensity", "saturation"))


def his_image(image: Image, keep: bool = False) -> Image:
    positions = image.require(COLOURS, "HIS")
    scales = [image.bands[position].full_scale or 0 for position in positions]
    if not all(scales):
        raise unknown_scale("HIS", image)
    return image.derive(HIS_BANDS, _His(tuple(positions), tuple(scales)), keep)


def unknown_scale(purpose: str, image: Image) -> SwardMapError:
    return SwardMapError(
        f"{purpose} needs to know which value in “{image.name}” means 100 % reflectance, and the file does "
        "not say. Give it in VALUE_SCALE: often 32768 (Metashape), 10000 or 65535."
    )


@dataclass(frozen=True)
class _His:
    positions: tuple[int, ...]
    scales: tuple[float, ...]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        red, green, blue = (values[position].ravel() for position in self.positions)
        return _convert(red, green, blue, 255 / np.array(self.scales)).reshape(3, *values.shape[1:])


@inlined
def _fraction(value: float) -> float:
    # 8-bit values that were stored as floats must round as the 8-bit ones do.
    whole = np.floor(value + 0.5)
    return min(max(whole if abs(value - whole) < 1e-3 else value, 0.0), 255.0) / 255.0


@kernel
def _convert(reds: np.ndarray, greens: np.ndarray, blues: np.ndarray, gains: np.ndarray) -> np.ndarray:
    his = np.empty((3, len(reds)), np.float32)
    red_gain, green_gain, blue_gain = gains[0], gains[1], gains[2]
    for i in range(len(reds)):
        r, g, b = (
            _fraction(reds[i] * red_gain),
            _fraction(greens[i] * green_gain),
            _fraction(blues[i] * blue_gain),
        )
        # The order of these operations decides how halves round, and follows GRASS.
        high, low = max(r, g, b), min(r, g, b)
        spread, lightness = high - low, (high + low) / 2
        saturation = spread / (high + low if lightness <= 0.5 else 2 - high - low)
        to_r, to_g, to_b = (high - r) / spread, (high - g) / spread, (high - b) / spread
        hue = 60 * (to_b - to_g if r == high else 2 + to_r - to_b if g == high else 4 + to_g - to_r)
        hue = hue + 360 if hue < 0 else hue
        gap = (reds[i] + greens[i] + blues[i]) * 0
        his[0, i] = gap + (np.floor(255 * hue / 360 + 0.5) if spread > 0 else 0)
        his[1, i] = gap + np.floor(lightness * 255 + 0.5)
        his[2, i] = gap + (np.floor(saturation * 255 + 0.5) if spread > 0 else 0)
    return his
