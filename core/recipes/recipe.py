"""A recipe: everything that turns a flight into a table, so that nothing is derived from a new image."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from ..imagery.bands import USUAL_WAVELENGTH
from ..imagery.image import Image
from .checking import checked


class RecipeBand(NamedTuple):
    name: str
    role: str
    wavelength: float


@dataclass(frozen=True)
class Segmenting:
    """By mean shift."""

    engine: str
    spatial_radius: int
    # In the training image's stored values.
    range_radius: float
    min_size: int

    def __str__(self) -> str:
        return (
            f"Mean shift: spatial radius {self.spatial_radius}, range radius {self.range_radius:g}, "
            f"smallest segment {self.min_size}"
        )


@dataclass(frozen=True)
class Merging:
    """By multiresolution segmentation."""

    scale: float
    shape: float
    compactness: float
    engine: str = "multiresolution"

    def __str__(self) -> str:
        return f"Multiresolution: scale {self.scale:g}, shape {self.shape:g}, compactness {self.compactness:g}"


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
    segmenting: Segmenting | Merging

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(stored: Any) -> Recipe:
        return Recipe(
            checked(stored["features"], str, among=("default", "pranga2024")),
            read_bands(stored["bands"]),
            checked(stored["full_scale"], float, 1e-9, 1e12, optional=True),
            checked(stored["brightness"], float, 1e-12, 1e12),
            checked(stored["pixel_size"], float, 1e-6, 1e6, optional=True),
            checked(stored["uses_height"], bool),
            _segmenting(stored["segmenting"]),
        )


def _segmenting(stored: Any) -> Segmenting | Merging:
    if stored["engine"] == Merging.engine:
        return Merging(
            checked(stored["scale"], float, 0.001, 10_000),
            checked(stored["shape"], float, 0, 0.9),
            checked(stored["compactness"], float, 0, 1),
        )
    return Segmenting(
        checked(stored["engine"], str, among=("builtin", "otb", "otb_classic")),
        checked(stored["spatial_radius"], int, 1, 100),
        checked(stored["range_radius"], float, 1e-12, 1e12),
        checked(stored["min_size"], int, 1, 10_000),
    )


def read_bands(stored: Any) -> tuple[RecipeBand, ...]:
    return tuple(
        RecipeBand(checked(name, str), checked(role, str, among=USUAL_WAVELENGTH), checked(wavelength, float, 1, 1e5))
        for name, role, wavelength in checked(stored, list, 1, 64)
    )


def bands_of(spectral: Image) -> tuple[RecipeBand, ...]:
    roles = ((band.name, str(band.role), band.wavelength) for band in spectral.bands)
    return tuple(RecipeBand(name, role, wavelength or USUAL_WAVELENGTH[role]) for name, role, wavelength in roles)
