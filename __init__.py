"""SwardMap: species maps and per-plot figures from drone mosaics."""

from __future__ import annotations

from typing import Any


def classFactory(iface: Any) -> Any:
    # Imported here, so that `swardmap.core` can be used without QGIS.
    from .plugin import SwardMapPlugin

    return SwardMapPlugin(iface)
