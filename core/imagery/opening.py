"""From a raster file to an Image: which bands are data, what they are, and on what scale."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array

from ..errors import SwardMapError
from . import bands as naming
from .bands import COLOURS, ROLES, SPECTRAL_ROLES, USUAL_WAVELENGTH, Band
from .files import LARGEST_VALUE, FileSource, Ranges, StoredBand, open_dataset
from .grid import Grid
from .image import Image, named_uniquely
from .strips import blocks_of

MOST_BANDS = 500
_INTERPRETED = {"Red": "red", "Green": "green", "Blue": "blue", "RedEdge": "rededge", "NIR": "nir"}
_WAVELENGTH_KEYS = ("wavelength", "centralwavelength", "central_wavelength", "central_wavelength_um")


@dataclass(frozen=True)
class Overrides:
    """What the user or the QGIS layer says about a file, over what the file says."""

    name: str = ""
    roles: Mapping[int, str] = field(default_factory=dict)
    crs: str | None = None
    # The stored value that means 100 % reflectance. Measured bands are divided by it.
    value_scale: float | None = None
    nodata: Mapping[int, Ranges] = field(default_factory=dict)
    ignored_nodata: frozenset[int] = frozenset()


def open_images(files: Sequence[tuple[str, Overrides]], roles: str, one_series: bool = False) -> list[Image]:
    """`roles` is the user's BANDS. It numbers each file's bands, or with `one_series` all of them in a row."""
    counts = [open_dataset(path).RasterCount for path, _ in files]
    images, before = [], 0
    for (path, overrides), count in zip(files, counts):
        given = naming.parse_roles(roles, sum(counts) if one_series else count)
        own = {number - before: role for number, role in given.items() if 0 < number - before <= count}
        images.append(open_image(path, replace(overrides, roles=own)))
        before += count if one_series else 0
    return images


def open_image(path: str, overrides: Overrides | None = None) -> Image:
    overrides = overrides or Overrides()
    dataset = open_dataset(path)
    name = overrides.name or Path(path).stem
    if not 1 <= dataset.RasterCount <= MOST_BANDS:
        raise SwardMapError(
            f"“{name}” has {dataset.RasterCount} bands, and SwardMap reads 1 to {MOST_BANDS}. "
            "Save the bands you need with GDAL's “Rearrange bands”."
        )
    stored = {number: dataset.GetRasterBand(number) for number in range(1, dataset.RasterCount + 1)}
    described = _describe(stored, overrides.roles, (Path(path).stem, name))
    data = {number: band for number, band in described.items() if band.role != "alpha"}
    dtype = np.result_type(*(gdal_array.GDALTypeCodeToNumericTypeCode(band.DataType) for band in stored.values()))
    if not data or dtype.kind == "c":
        raise SwardMapError(f"“{name}” has no band of real numbers besides alpha. Choose the mosaic itself.")
    plain_colour = sorted(str(band.role) for band in data.values()) == sorted(COLOURS)
    readings = [_reading(number, stored[number], band, dtype, overrides) for number, band in data.items()]
    first = stored[next(iter(data))]
    source = FileSource(
        path,
        blocks_of(dataset, len(stored) * dtype.itemsize),
        tuple(readings),
        alphas=tuple(number for number in described if number not in data),
        has_mask=first.GetMaskFlags() & (gdal.GMF_PER_DATASET | gdal.GMF_ALPHA) == gdal.GMF_PER_DATASET,
        dtype=dtype.name,
        nodata_needs_all_bands=dtype == np.uint8 or (plain_colour and dtype.kind == "u"),
    )
    bands = [
        _with_scale(band, stored[reading.number], reading, plain_colour, overrides.value_scale)
        for band, reading in zip(data.values(), readings)
    ]
    crs = dataset.GetProjection() if overrides.crs is None else overrides.crs
    grid = Grid(dataset.RasterXSize, dataset.RasterYSize, _transform(dataset, name), crs)
    image = Image(name, grid, named_uniquely(bands), source, paletted=first.GetColorTable() is not None)
    in_floats = dtype.kind == "f" or any(reading.scale != 1 for reading in readings)
    # Our own files state every scale that was known, so stacking must not turn a question into a guess.
    ours = first.GetMetadataItem("SWARDMAP_ROLE") is not None
    return _with_observed_scale(image, plain_colour, may_be_picture=not ours) if in_floats else image


def _transform(dataset: gdal.Dataset, name: str) -> tuple[float, ...]:
    transform = dataset.GetGeoTransform(can_return_null=True)
    if transform is None and (dataset.GetGCPCount() or dataset.GetMetadata("RPC")):
        raise SwardMapError(
            f"“{name}” is placed only by control points or a sensor model, so its pixels lie on no grid. "
            "Put it on one with GDAL's “Warp (reproject)”."
        )
    # QGIS draws a picture without georeferencing downwards from the origin.
    _, a, b, _, c, d = transform = tuple(transform or (0, 1, 0, 0, 0, -1))
    if not np.isfinite(transform).all() or a * d == b * c:
        raise SwardMapError(f"The pixels of “{name}” have no size. Check its world file, or export it again.")
    return transform


def _describe(stored: Mapping[int, gdal.Band], given: Mapping[int, str], titles: Sequence[str]) -> dict[int, Band]:
    """Roles from BANDS, else descriptions and wavelengths, else colour tags, else the file's or layer's name."""
    bands = {number: _from_metadata(band) for number, band in stored.items()}
    # GDAL tags any three 8-bit bands as colour, so the tags count only when nothing better is there.
    trust_tags = not any(band.role in SPECTRAL_ROLES for band in bands.values())
    for number, band in bands.items():
        tag = gdal.GetColorInterpretationName(stored[number].GetColorInterpretation())
        unexplained = band.role is None and naming.is_generic(band.name)
        if number in given:
            agrees = band.role == given[number]
            name = band.name if agrees or (band.role is None and not unexplained) else ""
            bands[number] = Band(name, given[number], band.wavelength if agrees else None, chosen=True)
        elif tag == "Alpha" and (unexplained or band.name.lower() in ("mask", "transparency", "opacity")):
            bands[number] = replace(band, role="alpha")
        elif unexplained and trust_tags and _INTERPRETED.get(tag) not in given.values():
            bands[number] = replace(band, role=_INTERPRETED.get(tag))
    data = [number for number, band in bands.items() if band.role != "alpha"]
    if len(data) == 1 and bands[data[0]].role is None and naming.is_generic(bands[data[0]].name):
        readings = [naming.read_file_name(title) for title in titles]
        name, role, wavelength = next((reading for reading in readings if reading[1]), readings[0])
        if role != "alpha":
            bands[data[0]] = Band(bands[data[0]].name or name, role, wavelength)
    return {number: replace(band, name=band.name or band.role or f"band{number}") for number, band in bands.items()}


def _from_metadata(stored: gdal.Band) -> Band:
    name = stored.GetDescription().strip()
    role, wavelength = naming.read_description(name)
    items = {key.lower(): value for domain in ("", "IMAGERY") for key, value in stored.GetMetadata(domain).items()}
    stated = _number(next((items[key] for key in _WAVELENGTH_KEYS if key in items), ""))
    if stated:
        wavelength = stated * 1000 if stated < 20 else stated
    if items.get("swardmap_role") in ROLES:
        role = items["swardmap_role"]
    return Band(name, role or naming.role_of_wavelength(wavelength), wavelength, chosen="swardmap_chosen" in items)


def _number(text: str | None) -> float | None:
    try:
        return float((text or "").split()[0])
    except (ValueError, IndexError):
        return None


def _reading(number: int, stored: gdal.Band, band: Band, dtype: np.dtype, overrides: Overrides) -> StoredBand:
    declared = None if number in overrides.ignored_nodata else stored.GetNoDataValue()
    ranges = [*overrides.nodata.get(number, ()), *([] if declared is None else [(declared, declared)])]
    nodata = tuple((low, high) for low, high in ranges if low != high or _holds(dtype, low))
    measured = band.role in SPECTRAL_ROLES or (band.role is None and naming.is_generic(band.name))
    scale, offset = stored.GetScale() or 1.0, stored.GetOffset() or 0.0
    if overrides.value_scale and measured and band.role != "thermal":
        scale, offset = 1 / overrides.value_scale, 0.0
    return StoredBand(number, nodata, scale, offset, measured)


def _holds(dtype: np.dtype, value: float) -> bool:
    if dtype.kind == "f":
        return abs(value) < LARGEST_VALUE
    return math.isfinite(value) and value == int(value) and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max


def _with_scale(
    band: Band, stored: gdal.Band, reading: StoredBand, plain_colour: bool, value_scale: float | None
) -> Band:
    as_stored = (reading.scale, reading.offset) == (1, 0)
    full_scale = _number(stored.GetMetadataItem("SWARDMAP_FULL_SCALE")) if as_stored else None
    if value_scale and reading.measured and band.role != "thermal":
        full_scale = 1.0
    elif full_scale is None and as_stored and stored.DataType == gdal.GDT_Byte:
        full_scale = 255.0
    elif full_scale is None and as_stored and stored.DataType == gdal.GDT_UInt16 and plain_colour:
        full_scale = 65535.0
    small = as_stored and stored.DataType in (gdal.GDT_Byte, gdal.GDT_Int16)
    return replace(band, full_scale=full_scale, small_integers=small)


def _with_observed_scale(image: Image, plain_colour: bool, may_be_picture: bool) -> Image:
    """Floats that stay near 0–1 are reflectance. Larger ones are known only in a plain colour picture."""
    unknown = [i for i, band in enumerate(image.bands) if band.role in USUAL_WAVELENGTH and not band.full_scale]
    if not unknown:
        return image
    brightest = np.percentile(image.select(unknown).sample(), 99, axis=1).max()
    full_scale = None
    if brightest <= 2:
        full_scale = 1.0
    elif may_be_picture and (plain_colour or (brightest <= 255 and image.find("nir") is None)):
        full_scale = 255.0 if brightest <= 255 else 65535.0
    bands = [replace(band, full_scale=full_scale) if i in unknown else band for i, band in enumerate(image.bands)]
    return replace(image, bands=tuple(bands))
