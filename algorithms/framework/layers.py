"""From QGIS feature sources to Polygons and Tables, so that edits, joins, filters and selections all count."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessingFeatureSource,
    QgsRectangle,
    QgsWkbTypes,
)

from ...core.errors import SwardMapError, listed
from ...core.imagery.crs import same_crs
from ...core.runner import Runner
from ...core.short_names import short_name
from ...core.table import Table
from ...core.task_context import checkpoint
from ...core.values import numbers
from ...core.zones.polygons import Polygons
from .compat import plain_value
from .rasters import crs_of, wkt_of
from .sheets import not_utf8

BATCH, MOST_CELLS = 40_000, 3_000_000
# In map units. A point counts as a square that is far smaller than any pixel.
POINT_SIDE_METRES, POINT_SIDE_DEGREES = 1e-4, 1e-9


class Layer:
    def __init__(
        self, source: Any, title: str, transform_context: Any, runner: Runner, shown_as: Sequence[str] = ()
    ) -> None:
        """`shown_as` are the names that a dialog offers for the columns, where QGIS took a title for the header."""
        self.source, self.transform_context = source, transform_context
        self.name = str(source.sourceName())
        self.label = f"“{title}”" if self.name in ("", title) else f"“{self.name}”"
        self.columns: list[str] = source.fields().names()
        self._shown_as = dict(zip(shown_as, self.columns)) if len(shown_as) > 1 else {}
        self.crs = wkt_of(source.sourceCrs())
        kind = QgsWkbTypes.geometryType(source.wkbType())
        self.has_geometry = kind != QgsWkbTypes.GeometryType.NullGeometry
        self.has_points = kind == QgsWkbTypes.GeometryType.PointGeometry
        self.has_polygons = kind == QgsWkbTypes.GeometryType.PolygonGeometry
        if self.has_geometry and not self.crs:
            runner.warn(f"{self.label} has no CRS, so lengths and areas are in its own map units.")

    def find(self, column: str) -> str | None:
        """Whatever its case, and under the short name that it has in a shapefile."""
        if column in self.columns:
            return column
        matches = [name for name in self.columns if name.strip().casefold() == column.strip().casefold()]
        matches += [name for name in self.columns if name == short_name(column) or column == short_name(name)]
        return next(iter(matches), self._shown_as.get(column))

    def column(self, column: str) -> str:
        found = self.find(column)
        if found is None and "\ufffd" in "".join(self.columns):
            raise not_utf8(self.label)
        if found is None:
            raise SwardMapError(f"{self.label} has no column “{column}”. Its columns are {listed(self.columns, 30)}.")
        return found

    def require(self, columns: Sequence[str], who: str, remedy: str) -> None:
        if missing := [column for column in columns if self.find(column) is None]:
            raise SwardMapError(f"{who} needs the columns {listed(missing)}, which {self.label} lacks. {remedy}")

    def _features(self, columns: Sequence[str] = ()) -> Iterator[Any]:
        request = QgsFeatureRequest()
        if columns:
            request.setSubsetOfAttributes([self.columns.index(self.column(column)) for column in columns])
        # QGIS's own validity check can crash when it fails inside Python, so polygons are repaired here.
        skip_check = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
        for count, feature in enumerate(self.source.getFeatures(request, skip_check)):
            if not count % 2000:
                checkpoint()
            yield feature

    def read(self, crs: str = "", where: str | None = None, columns: Sequence[str] = ()) -> Rows:
        """All rows, or those that have a value in the column `where`. Polygons come in `crs`, if one is given."""
        features, place = self._features(columns), self.columns.index(self.column(where)) if where else -1
        kept = [feature for feature in features if place < 0 or plain_value(feature[place]) not in (None, "")]
        if not kept and where is None:
            raise self._empty()
        return Rows(self, kept, crs)

    def batches(self, runner: Runner, crs: str = "", size: int | None = None) -> Iterator[tuple[Rows, Runner]]:
        """The rows, some at a time, each with its stretch of the progress bar."""
        expected = max(self.source.featureCount(), 1)
        features, done = self._features(), 0
        while batch := list(islice(features, size or min(BATCH, MOST_CELLS // (len(self.columns) + 1)))):
            yield (
                Rows(self, batch, crs),
                runner.split(done, len(batch), max(expected - done - len(batch), 0))[1],
            )
            done += len(batch)
        if not done:
            raise self._empty()

    def _empty(self) -> SwardMapError:
        return SwardMapError(f"{self.label} has no features. Check its filter and selection, or choose another layer.")


@dataclass(frozen=True)
class Rows:
    layer: Layer
    features: list[Any]
    crs: str

    def __len__(self) -> int:
        return len(self.features)

    def take(self, rows: np.ndarray) -> Rows:
        return replace(self, features=[self.features[row] for row in rows.tolist()])

    def cells(self, column: str) -> list[object]:
        place = self.layer.columns.index(self.layer.column(column))
        cells = [plain_value(feature.attribute(place)) for feature in self.features]
        if any("\ufffd" in cell for cell in set(cells) if isinstance(cell, str)):
            raise not_utf8(f"The column “{column}” of {self.layer.label}")
        return cells

    def numbers(self, column: str) -> np.ndarray:
        return numbers(self.cells(column), column)

    def table(self, columns: Sequence[str]) -> Table:
        """Columns as numbers."""
        places = [self.layer.columns.index(self.layer.column(column)) for column in columns]
        every = list(zip(*(feature.attributes() for feature in self.features))) or [()] * len(self.layer.columns)
        table = {}
        for column, place in zip(columns, places):
            checkpoint()
            if set(map(type, every[place])) <= {float, int}:
                table[column] = np.array(every[place], np.float64)
            else:
                table[column] = numbers(list(map(plain_value, every[place])), column)
        return Table(table)

    @cached_property
    def geometries(self) -> list[QgsGeometry]:
        """In the wanted CRS. One that has no place there is empty."""
        geometries = [feature.geometry() for feature in self.features]
        if not same_crs(self.layer.crs, self.crs):
            transform = QgsCoordinateTransform(crs_of(self.layer.crs), crs_of(self.crs), self.layer.transform_context)
            for row, geometry in enumerate(geometries):
                try:
                    geometry.convertToStraightSegment()
                    geometry.transform(transform)
                except QgsCsException:
                    geometries[row] = QgsGeometry()
        return geometries

    def widened(self, width: float) -> Polygons:
        """Lines and points as polygons of that width, in map units. Polygons stay as they are."""
        if self.layer.has_polygons:
            return self.polygons
        bands = (geometry.buffer(width / 2, 4) for geometry in self.geometries)
        return Polygons.from_wkb(
            [b"" if band.isNull() else _flattened(band) for band in bands], self.crs or self.layer.crs
        )

    @property
    def positions(self) -> np.ndarray:
        """The middle of each geometry, or NaN."""
        middles = (None if geometry.isEmpty() else geometry.boundingBox().center() for geometry in self.geometries)
        return np.array([(np.nan, np.nan) if middle is None else (middle.x(), middle.y()) for middle in middles])

    @cached_property
    def polygons(self) -> Polygons:
        """Flat and valid. Points become tiny squares."""
        crs, geometries = self.crs or self.layer.crs, self.geometries
        if self.layer.has_points:
            side = POINT_SIDE_DEGREES if crs_of(crs).isGeographic() else POINT_SIDE_METRES
            geometries = [
                QgsGeometry.collectGeometry(
                    [QgsGeometry.fromRect(_around(point, side)) for point in geometry.vertices()]
                )
                for geometry in geometries
            ]
        wkbs = [bytes(geometry.asWkb()) for geometry in geometries]
        wkbs = [wkb if wkb[1:5] in _FLAT_POLYGONS else _flattened(geometry) for wkb, geometry in zip(wkbs, geometries)]
        polygons = Polygons.from_wkb(wkbs, crs)
        # Outlines of pixels are sound, and are most of what is ever read.
        drawn = np.flatnonzero(~polygons.is_pixel_outline).tolist()
        broken = [row for row in drawn if not geometries[row].isGeosValid()]
        for row in broken:
            wkbs[row] = _repaired(geometries[row])
        return Polygons.from_wkb(wkbs, crs) if broken else polygons


_FLAT_POLYGONS = (b"\x03\0\0\0", b"\x06\0\0\0", b"")


def _around(point: Any, side: float) -> QgsRectangle:
    # Off centre, so that a point on a pixel's corner belongs to one pixel.
    return QgsRectangle(point.x() + side, point.y() - 2 * side, point.x() + 2 * side, point.y() - side)


def _flattened(geometry: QgsGeometry) -> bytes:
    flat = QgsGeometry(geometry.constGet().segmentize())
    flat.get().dropZValue()
    flat.get().dropMValue()
    if QgsWkbTypes.flatType(flat.wkbType()) == QgsWkbTypes.Type.GeometryCollection:
        flat.convertGeometryCollectionToSubclass(QgsWkbTypes.GeometryType.PolygonGeometry)
    return bytes(flat.asWkb())


def _repaired(geometry: QgsGeometry) -> bytes:
    """Part by part, because repairing parts that overlap would cut out what they share."""
    flat = QgsGeometry()
    flat.fromWkb(_flattened(geometry))
    whole = QgsGeometry.unaryUnion([part.makeValid() for part in flat.asGeometryCollection()])
    return b"" if whole.isNull() else _flattened(whole)
