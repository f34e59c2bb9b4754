"""Spray zones: the cells that reach a score, dissolved and buffered, and what is left unsprayed."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from osgeo import ogr

from ..errors import SwardMapError
from ..imagery.crs import ground_matrices
from ..imagery.grid import apply_matrix
from ..runner import Runner
from ..zones.overlaps import overlaps
from ..zones.polygons import Polygons
from ..zones.trimming import dissolved

# Of a cell's side. Neighbours that were turned or reprojected miss each other by a hair, which would part their zone.
HAIR = 1e-4
# For each quarter of a circle. Sprayers' terminals are slow with many vertices.
ARC_SEGMENTS = 4
# In metres. A longer edge would bend in another CRS.
LONGEST_EDGE = 50
# Cells that overlap by more than this share of the field are of several flights.
MOST_OVERLAP = 0.25


@dataclass(frozen=True)
class Spraying:
    # Polygons of one part, and their areas in m².
    zones: Polygons
    areas: np.ndarray
    # The same of the rest of the field.
    rest: Polygons
    rest_areas: np.ndarray
    # The area of each cell that lies in the field and in no zone.
    unsprayed: np.ndarray


def plan_spraying(
    cells: Polygons, chosen: np.ndarray, buffer: float, outline: Polygons | None, runner: Runner
) -> Spraying:
    """Zones end at the field's outline. Without one, the cells are the field."""
    dissolving, buffering, overlapping = runner.split(2, 3, 1)
    middle = np.nanmedian(cells.middles, axis=0)
    to_ground = ground_matrices(middle[None], cells.crs)[0]
    local, limit = (
        polygons
        and replace(polygons, points=apply_matrix(to_ground, polygons.to_crs(cells.crs).points - middle), crs="")
        for polygons in (cells, outline)
    )
    local = local or cells
    hair = HAIR * np.sqrt(np.median(local.areas[local.areas > 0]))
    covered, infested = dissolving.map(
        lambda rows: _closed(local.take(rows), hair), [np.arange(len(local)), np.flatnonzero(chosen)]
    )
    if local.areas.sum() > (1 + MOST_OVERLAP) * covered.GetArea():
        raise SwardMapError(
            "The cells lie on top of each other, as those of several flights do. Filter or select one flight's."
        )
    field = _closed(limit, hair) if limit else covered
    if not field.Intersects(covered):
        raise SwardMapError(
            "The field's outline and the cells do not overlap. Check that each layer has the right CRS."
        )

    def divide(reach: float) -> list[Polygons]:
        zones = (infested.Buffer(reach, ARC_SEGMENTS) if reach else infested).Intersection(field)
        # Where a zone touches the field's edge in one point, the rest would cross itself in another CRS.
        return [_parts(shape, hair) for shape in (zones, field.Difference(zones).Buffer(-hair / 4, 1))]

    zones, rest = next(buffering.map(divide, [buffer]))
    spared = np.flatnonzero(~chosen)
    shared = overlaps(local.take(spared), rest, overlapping)
    placed = [
        replace(part, points=apply_matrix(np.linalg.inv(to_ground), part.points) + middle, crs=cells.crs)
        for part in (zones, rest)
    ]
    return Spraying(
        placed[0], zones.areas, placed[1], rest.areas, np.bincount(spared[shared.first], shared.area, len(cells))
    )


def _closed(polygons: Polygons, hair: float) -> ogr.Geometry:
    return dissolved(polygons).Buffer(hair, 8).Buffer(-hair, 8).SimplifyPreserveTopology(hair)


def _parts(shape: ogr.Geometry, hair: float) -> Polygons:
    """Without the lines and slivers that are left where two edges coincide."""
    shape.Segmentize(LONGEST_EDGE)
    every = [shape.GetGeometryRef(part) for part in range(shape.GetGeometryCount())]
    wkbs = (
        bytes(part.ExportToWkb(ogr.wkbNDR)) for part in ([shape] if shape.GetGeometryName() == "POLYGON" else every)
    )
    parts = Polygons.from_wkb(list(wkbs))
    return parts.take(
        np.flatnonzero(parts.areas > 2 * hair * np.nan_to_num(parts.bounds[:, 2:] - parts.bounds[:, :2]).sum(axis=1))
    )
