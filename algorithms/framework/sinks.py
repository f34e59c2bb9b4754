"""From Tables to the features of a vector output."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Callable

import numpy as np
from qgis.core import QgsFeature, QgsFeatureSink, QgsFields, QgsGeometry, QgsWkbTypes

from ...core.errors import SwardMapError, listed
from ...core.features.columns import REPLACED_PREFIX, outdated_columns
from ...core.runner import Runner
from ...core.short_names import short_name
from ...core.table import Table, unique_names
from ...core.task_context import checkpoint
from .compat import new_field
from .rasters import crs_of
from .vector_files import write_failure

if TYPE_CHECKING:
    from .layers import Rows

CHUNK = 5000

# From the fields, the geometry type and the CRS, to something that takes features.
Opener = Callable[[QgsFields, Any, Any], Any]


class Sink:
    """Opens when the first rows arrive, because their columns decide the fields."""

    def __init__(self, opener: Opener, runner: Runner, suffix: str) -> None:
        self._open, self._runner, self._suffix = opener, runner, suffix
        self._target: Any = None
        self.count = 0

    def extend(self, rows: Rows, table: Table) -> None:
        """The rows as they came in, followed by the table's columns."""
        source = rows.layer.source
        key = source.fields().lookupField("fid")
        if self._target is None:
            self._target = self._open(
                self._fields(source.fields(), table, _fid_is_a_key(rows)), source.wkbType(), source.sourceCrs()
            )
        for start in range(0, len(rows), CHUNK):
            chunk = slice(start, start + CHUNK)
            features = [QgsFeature(feature) for feature in rows.features[chunk]]
            added = _python_rows(table.take(chunk))
            # In QGIS 3.22 an unsaved feature's key is the word “Autogenerate”.
            for feature in features if key >= 0 else ():
                if feature.id() < 0 and feature.attribute(key) == "Autogenerate":
                    feature.setAttribute(key, None)
            # Setting a few values is quicker than converting many old ones to Python and back.
            if 4 * len(table) < len(rows.layer.columns):
                places = range(len(rows.layer.columns), len(rows.layer.columns) + len(table))
                for feature, values in zip(features, added):
                    feature.padAttributes(len(table))
                    for place, value in zip(places, values):
                        feature.setAttribute(place, value)
            else:
                for feature, values in zip(features, added):
                    feature.setAttributes([*feature.attributes(), *values])
            self._write(features)

    def add(self, table: Table, wkbs: Sequence[bytes] | None = None, crs: str = "", multipart: bool = False) -> None:
        """New polygons, or rows without geometry."""
        if self._target is None:
            polygon = QgsWkbTypes.Type.MultiPolygon if multipart else QgsWkbTypes.Type.Polygon
            kind = QgsWkbTypes.Type.NoGeometry if wkbs is None else polygon
            self._target = self._open(self._fields(QgsFields(), table), kind, crs_of(crs))
        for start in range(0, table.rows, CHUNK):
            features = []
            for row, values in enumerate(_python_rows(table.take(slice(start, start + CHUNK))), start):
                features.append(QgsFeature())
                features[-1].setAttributes(list(values))
                if wkbs is not None:
                    geometry = QgsGeometry()
                    geometry.fromWkb(wkbs[row])
                    features[-1].setGeometry(geometry)
            self._write(features)

    def close(self) -> None:
        target, self._target = self._target, None
        if target is not None and not target.flushBuffer():
            raise write_failure(target.lastError())

    def abandon(self) -> None:
        self._target = None

    def _write(self, features: list[QgsFeature]) -> None:
        checkpoint()
        self.count += len(features)
        if self._suffix == ".csv":
            for feature in features:
                feature.setAttributes(
                    [_as_text(cell) if isinstance(cell, str) else cell for cell in feature.attributes()]
                )
        if not self._target.addFeatures(features, QgsFeatureSink.Flag.FastInsert):
            raise write_failure(self._target.lastError())

    def _fields(self, old: QgsFields, table: Table, fid_is_a_key: bool = True) -> QgsFields:
        """A new column gets the name that the next tool looks for, and an old one of that name is kept too."""
        fit = {".shp": short_name, ".csv": _as_text}.get(self._suffix, str)
        new = unique_names(table)
        # A GeoPackage takes a column called fid for its row numbers, and drops the rows that repeat one.
        taken = {fit(name).casefold() for name in new} | (set() if fid_is_a_key else {"fid"})
        taken |= {name.casefold() for name in outdated_columns(old.names(), new)}
        wanted = [REPLACED_PREFIX * (fit(field.name()).casefold() in taken) + field.name() for field in old]
        kept = unique_names([*new, *wanted])[len(new) :]
        fields = QgsFields()
        for field, name in zip(old.toList(), kept):
            if name != field.name():
                self._runner.info(f"The input's column “{field.name()}” is kept as “{name}”.")
            field.setName(fit(name))
            fields.append(field)
        for name, column in zip(new, table.values()):
            fields.append(new_field(fit(name), column.dtype.kind))
        if len({name.casefold() for name in fields.names()}) < len(kept) + len(new):
            raise SwardMapError("Two columns would get the same name in a shapefile. Save the output as .gpkg.")
        if self._suffix == ".shp" and (
            cut := [f"{name} as {fit(name)}" for name in [*kept, *new] if fit(name) != name]
        ):
            self._runner.warn(f"A shapefile's names have ten characters, so it stores {listed(cut, 500)}.")
        return fields


def _fid_is_a_key(rows: Rows) -> bool:
    source = rows.layer.source
    place = source.fields().lookupField("fid")
    if place < 0:
        return True
    if len({feature.id() for feature in rows.features}) < len(rows):
        return False
    values = source.uniqueValues(place)
    return len(values) >= source.featureCount() >= 0 and all(isinstance(value, int) and value >= 0 for value in values)


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell such as =1+1 as a formula."""
    return f"'{text}" if re.match(r"[=@\t\r]|[+-](?![\d.,eE\s%+-]*$)", text) else text


def _python_rows(table: Table) -> list[tuple[object, ...]]:
    columns = []
    for column in table.values():
        if column.dtype.kind == "f" and not np.ma.isMA(column) and not np.isfinite(column).all():
            column = np.where(np.isfinite(column), column, None)  # type: ignore[call-overload]
        columns.append((column.astype(int) if column.dtype.kind == "b" else column).tolist())
    return list(zip(*columns))
