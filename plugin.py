"""What QGIS loads: the Processing provider and, on the desktop, a way to edit the bundled models."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication

from .algorithms.provider import Provider


class SwardMapPlugin:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._provider: Provider | None = None
        self._menu: Any = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        from .algorithms.desktop import Menu

        self.initProcessing()
        self._menu = Menu(self._iface, self._provider)

    def unload(self) -> None:
        if self._menu is not None:
            self._menu.remove()
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
        self._provider = self._menu = None
