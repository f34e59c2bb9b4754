"""Cutting the cells at a field's edge back to the ground that was mapped, so that nothing beyond it gets sprayed."""

from __future__ import annotations

from functools import partial

import numpy as np
from osgeo import ogr

from ..imagery.image import Image, valid_pixels
from ..runner import Runner
from ..tiles import Lattice, Window
from .polygons import Polygons
from .rasterising import in_pixels, runs_in


def dissolved(polygons: Polygons) -> ogr.Geometry:
    parts = ogr.Geometry(ogr.wkbMultiPolygon)
    for wkb in polygons.single_parts().to_wkb():
        parts.AddGeometry(ogr.CreateGeometryFromWkb(wkb))
    return parts if parts.IsEmpty() else parts.UnionCascaded()


def trimmed(
    cells: Polygons, partial_cells: np.ndarray, image: Image, outline: Polygons | None, runner: Runner
) -> list[bytes]:
    """Multipolygons. Those that are marked partial end at the hull of their valid pixels, and at the outline."""
    shapes, places = [ogr.CreateGeometryFromWkb(wkb) for wkb in cells.to_wkb()], np.flatnonzero(partial_cells)
    pixels, limit = in_pixels(cells, image.grid), dissolved(outline) if outline else None
    hulls = runner.map(partial(_hull, image), (pixels.take(places[[at]]) for at in range(len(places))), len(places))
    for place, hull in zip(places.tolist(), hulls):
        shape = shapes[place].Intersection(hull)
        shapes[place] = (shape if limit is None else shape.Intersection(limit)).Buffer(0)
    return [bytes(ogr.ForceToMultiPolygon(shape).ExportToWkb(ogr.wkbNDR)) for shape in shapes]


def _hull(image: Image, cell: Polygons) -> ogr.Geometry:
    (left, top), (right, bottom) = (
        np.floor(cell.bounds[0, :2]).astype(int).tolist(),
        np.ceil(cell.bounds[0, 2:]).astype(int).tolist(),
    )
    line = ogr.Geometry(ogr.wkbLineString)
    for part in Lattice(right - left, bottom - top):
        window = Window(left + part.x, top + part.y, part.width, part.height)
        valid = valid_pixels(image.read(window)) & runs_in(cell, window).paint(np.ones(1, np.uint8)).view(bool)
        rows = np.flatnonzero(valid.any(axis=1))
        ends = (valid[rows].argmax(axis=1), window.width - valid[rows, ::-1].argmax(axis=1))
        corners = np.vstack([np.column_stack([columns, rows + down]) for columns in ends for down in (0, 1)])
        for x, y in image.grid.to_map(corners + np.array(window[:2], float)).tolist():
            line.AddPoint_2D(x, y)
    return line.ConvexHull()
