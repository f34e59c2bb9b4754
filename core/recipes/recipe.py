"""A recipe: everything that turns a flight into a table, so that nothing is derived from a new image."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from ..imagery.bands import USUAL_WAVELENGTH
from .checking import checked


class RecipeBand(NamedTuple):
    name: str
    role: str
    wavelength: float


@dataclass(frozen=True)
class Segmenting:
    engine: str
    spatial_radius: int
    # In the training image's stored values.
    range_radius: float
    min_size: int


@dataclass(frozen=True)
class Recipe:
    # `default` or `pranga2024`.
    features: str
    bands: tuple[RecipeBand, ...]
    # Of the training image: the value of 100 % where that was known, and the median of the bands' mean.
    full_scale: float | None
    brightness: float
    # In metres, or None for an image without a CRS.
    pixel_size: float | None
    uses_height: bool
    segmenting: Segmenting

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(stored: Any) -> Recipe:
        segmenting = stored["segmenting"]
        return Recipe(
            checked(stored["features"], str, among=("default", "pranga2024")),
            tuple(
                RecipeBand(
                    checked(name, str), checked(role, str, among=USUAL_WAVELENGTH), checked(wavelength, float, 1, 1e5)
                )
                for name, role, wavelength in checked(stored["bands"], list, 1, 64)
            ),
            checked(stored["full_scale"], float, 1e-9, 1e12, optional=True),
            checked(stored["brightness"], float, 1e-12, 1e12),
            checked(stored["pixel_size"], float, 1e-6, 1e6, optional=True),
            checked(stored["uses_height"], bool),
            Segmenting(
                checked(segmenting["engine"], str, among=("builtin", "otb", "otb_classic")),
                checked(segmenting["spatial_radius"], int, 1, 100),
                checked(segmenting["range_radius"], float, 1e-12, 1e12),
                checked(segmenting["min_size"], int, 1, 10_000),
            ),
        )
