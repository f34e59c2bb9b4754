"""The statistics and shape measures by name. It loads nothing heavy, so that dialogs can list them.

To add a feature, add a line. It is then offered, computed, and taken as a feature in training.
"""

from __future__ import annotations

from math import pi
from typing import TYPE_CHECKING, Callable, NamedTuple

if TYPE_CHECKING:
    import numpy as np


class Sums(NamedTuple):
    """Of a band's valid pixels in each zone. What so few pixels cannot give is NaN."""

    pixels: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    least: np.ndarray
    most: np.ndarray


class Outline(NamedTuple):
    """Of each polygon, in metres. The diameter is its longest chord."""

    area: np.ndarray
    perimeter: np.ndarray
    diameter: np.ndarray
    diameter_direction: np.ndarray


MOMENTS: dict[str, Callable[[Sums], np.ndarray]] = {
    "mean": lambda zone: zone.mean,
    "std": lambda zone: zone.variance**0.5,
    "variance": lambda zone: zone.variance,
    "min": lambda zone: zone.least,
    "max": lambda zone: zone.most,
    "range": lambda zone: zone.most - zone.least,
    "sum": lambda zone: zone.mean * zone.pixels,
    "count": lambda zone: zone.pixels,
}
STATISTICS = (*MOMENTS, "median")

SHAPES: dict[str, Callable[[Outline], np.ndarray]] = {
    "area": lambda shape: shape.area,
    "perimeter": lambda shape: shape.perimeter,
    "perimeter_per_area": lambda shape: shape.perimeter / shape.area,
    "perimeter_per_root_area": lambda shape: shape.perimeter / shape.area**0.5,
    "equivalent_diameter": lambda shape: 2 * (shape.area / pi) ** 0.5,
    "sphericity": lambda shape: 2 * (pi * shape.area) ** 0.5 / shape.perimeter,
    "shape_index": lambda shape: shape.perimeter / (2 * (pi * shape.area) ** 0.5),
    "diameter": lambda shape: shape.diameter,
    "diameter_direction": lambda shape: shape.diameter_direction,
    "diameter_per_area": lambda shape: shape.diameter / shape.area,
    "diameter_per_root_area": lambda shape: shape.diameter / shape.area**0.5,
}
