"""The shape of the surface around each pixel: lines, as in grass, or blobs and gaps, as in clover.

All but the energy are divided by the local contrast, so they do not change with exposure or haze.
"""

from __future__ import annotations

import numpy as np

from ..kernels import inlined, kernel
from .filters import Field

# The log of the gradient's strength, how much it keeps one direction, and how evenly it is spread. Then, from
# the Hessian's eigenvalues, how unequal they are, and the strength of bright and dark lines and spots.
MEASURES = ("energy", "coherence", "gradient", "elongation", "ridge", "valley", "blob", "pit")
TENSOR_SIGMA = 2.0


def structure(field: Field) -> Field:
    """From the channels brightness and greenness, to the MEASURES of each."""
    values = _unweigh(field.weighted)
    tensors = Field(_gradient_products(values), field.window, field.level).blurred(TENSOR_SIGMA)
    return Field(_measure(values, tensors.weighted), field.window, field.level)


@kernel
def _unweigh(weighted: np.ndarray) -> np.ndarray:
    """Both channels and the weight as planes with a frame, which are NaN where there is next to no weight."""
    height, width, _ = weighted.shape
    values = np.full((3, height + 2, width + 2), np.nan, np.float32)
    for y in range(height):
        for x in range(width):
            weight = weighted[y, x, 2]
            scale = np.float32(1) / weight if weight > 1e-3 else np.float32(np.nan)
            values[0, y + 1, x + 1], values[1, y + 1, x + 1] = weighted[y, x, 0] * scale, weighted[y, x, 1] * scale
            values[2, y + 1, x + 1] = weight if weight > 1e-3 else 0
    return values


@inlined
def _or(value: np.float32, otherwise: np.float32) -> np.float32:
    return otherwise if np.isnan(value) else value


@inlined
def _steps(plane: np.ndarray, y: int, x: int, down: int, across: int) -> tuple[np.float32, np.float32]:
    """From a pixel to its two opposite neighbours. The surface is level towards one that is invalid."""
    here, zero = plane[y + 1, x + 1], np.float32(0)
    return _or(plane[y + 1 + down, x + 1 + across] - here, zero), _or(plane[y + 1 - down, x + 1 - across] - here, zero)


@kernel
def _gradient_products(values: np.ndarray) -> np.ndarray:
    height, width = values.shape[1] - 2, values.shape[2] - 2
    products = np.empty((height, width, 8), np.float32)
    half = np.float32(0.5)
    for y in range(height):
        for x in range(width):
            weight = values[2, y + 1, x + 1]
            for channel in range(2):
                (east, west), (south, north) = _steps(values[channel], y, x, 0, 1), _steps(values[channel], y, x, 1, 0)
                gx, gy = half * (east - west), half * (south - north)
                products[y, x, 3 * channel], products[y, x, 3 * channel + 1] = weight * gx * gx, weight * gy * gy
                products[y, x, 3 * channel + 2] = weight * gx * gy
            products[y, x, 6], products[y, x, 7] = weight * _or(values[0, y + 1, x + 1], np.float32(0)), weight
    return products


@kernel
def _measure(values: np.ndarray, tensors: np.ndarray) -> np.ndarray:
    height, width, _ = tensors.shape
    measures = np.zeros((height, width, 2 * len(MEASURES) + 1), np.float32)
    zero, half, one, noise = np.float32(0), np.float32(0.5), np.float32(1), np.float32(1e-3)
    for y in range(height):
        for x in range(width):
            weight = measures[y, x, -1] = values[2, y + 1, x + 1]
            if weight == 0:
                continue
            per_weight = one / tensors[y, x, 7]
            for channel in range(2):
                plane, at = values[channel], len(MEASURES) * channel
                xx, yy = tensors[y, x, 3 * channel] * per_weight, tensors[y, x, 3 * channel + 1] * per_weight
                xy = tensors[y, x, 3 * channel + 2] * per_weight
                # Brightness is judged against its local mean. Greenness is a ratio already.
                unit = one if channel else tensors[y, x, 6] * per_weight
                energy = xx + yy + noise * noise * unit * unit
                scale = weight / np.sqrt(energy)
                (east, west), (south, north) = _steps(plane, y, x, 0, 1), _steps(plane, y, x, 1, 0)
                falling, rising = _steps(plane, y, x, 1, 1), _steps(plane, y, x, -1, 1)
                twist = half * half * (falling[0] + falling[1] - rising[0] - rising[1])
                # The Hessian's eigenvalues are mean ± spread.
                mean, uneven = half * (east + west + south + north), half * (east + west - south - north)
                spread = np.sqrt(uneven * uneven + twist * twist)
                measures[y, x, at] = weight * half * np.log(energy / (unit * unit))
                measures[y, x, at + 1] = weight * np.sqrt((xx - yy) * (xx - yy) + np.float32(4) * xy * xy) / energy
                measures[y, x, at + 2] = (
                    scale * half * np.sqrt((east - west) * (east - west) + (south - north) * (south - north))
                )
                measures[y, x, at + 3] = scale * spread
                measures[y, x, at + 4] = scale * max(min(-mean, spread), zero)
                measures[y, x, at + 5] = scale * max(min(mean, spread), zero)
                measures[y, x, at + 6] = scale * max(-mean - spread, zero)
                measures[y, x, at + 7] = scale * max(mean - spread, zero)
    return measures
