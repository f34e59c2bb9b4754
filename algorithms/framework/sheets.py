"""Sheets whose header is not their first line, as when someone has typed a title above it."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingFeatureSource, QgsVectorLayer

from ...core.errors import SwardMapError
from ...core.runner import Runner
from .compat import plain_value

MOST_LINES_ABOVE = 12
LARGEST_SHEET = 50 * 2**20
_UNNAMED = re.compile(r"field_?\d+", re.IGNORECASE)


def below_title(layer: QgsVectorLayer, wanted: Sequence[str], context: Any, runner: Runner) -> Any | None:
    """The sheet from its real header on, or None when QGIS has the header already. It must have the `wanted`."""
    path = Path(layer.source().partition("|")[0])
    is_sheet = path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods") and not layer.isSpatial()
    as_saved = not (layer.isModified() or layer.subsetString() or layer.vectorJoins())
    if not (is_sheet and as_saved and path.is_file()) or path.stat().st_size > LARGEST_SHEET:
        return None
    wanted = [name.strip().casefold() for name in wanted if not _UNNAMED.fullmatch(name)]
    if len(wanted) > 1 and set(wanted) <= _headings(layer):
        return None
    folder = runner.scratch("sheet")
    lines = _lines(layer, path, folder)
    candidates = [_opened(lines[skip : skip + 1] * 2, folder / f"{skip}.csv") for skip in range(MOST_LINES_ABOVE)]
    # GDAL would split a remark such as “# Exported: 6 May” at its spaces.
    is_row = [bool(re.search(rb"[,;\t]", line)) and not line.startswith(b"# ") for line in lines[:MOST_LINES_ABOVE]]
    if not any(is_row):
        return None
    headings = [_headings(candidate) if row else set() for candidate, row in zip(candidates, is_row)]
    widest = max(map(len, headings))
    wide = [skip for skip, found in enumerate(headings) if 2 * len(found) > widest]
    skip = next((skip for skip in wide if set(wanted) <= headings[skip]), wide[0] if wide else 0)
    if headings[skip] == _headings(layer):
        return None
    runner.info(f"The header of “{layer.name()}” is taken to be its line {skip + 1}.")
    sheet = _opened(lines[skip:], folder / "sheet.csv")
    sheet.setName(layer.name())
    context.temporaryLayerStore().addMapLayer(sheet)
    return QgsProcessingFeatureSource(sheet, context)


def _lines(layer: QgsVectorLayer, path: Path, folder: Path) -> list[bytes]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        path, names = folder / "rows.csv", layer.fields().names()
        with path.open("w", encoding="utf-8", newline="") as file:
            heading = [] if all(map(_UNNAMED.fullmatch, names)) else [names]
            csv.writer(file).writerows([*heading, *(map(plain_value, row.attributes()) for row in layer.getFeatures())])
    content = path.read_bytes()
    if b"\0" in content[:200]:
        raise not_utf8(f"“{layer.name()}”")
    encoding = "utf-8" if path.parent == folder else layer.dataProvider().encoding()
    return content.decode(encoding if encoding not in ("", "System") else "utf-8", "replace").encode().splitlines()


def not_utf8(label: str) -> SwardMapError:
    return SwardMapError(
        f"{label} has letters that cannot be read. Save it as “CSV UTF-8”, or set the layer's encoding."
    )


def _opened(lines: Sequence[bytes], path: Path) -> QgsVectorLayer:
    """GDAL finds the separator, the quotes and the byte-order mark."""
    path.write_bytes(b"\n".join(lines) + b"\n")
    return QgsVectorLayer(str(path), "", "ogr", QgsVectorLayer.LayerOptions(False))


def _headings(layer: QgsVectorLayer) -> set[str]:
    names = (name.strip().casefold() for name in layer.fields().names())
    return {name for name in names if name and not _UNNAMED.fullmatch(name)}
