"""Opening a copy of a bundled model in the modeler, from the Plugins menu or the toolbox's context menu."""

from __future__ import annotations

from functools import partial
from typing import Any

from processing.gui.ContextAction import ContextAction
from processing.gui.ProviderActions import ProviderContextMenuActions
from qgis.core import QgsApplication

from .framework.bundled import BundledModel, load_graph


class Menu:
    def __init__(self, iface: Any, provider: Any) -> None:
        self._context_actions = [_EditCopy()]
        ProviderContextMenuActions.registerProviderContextMenuActions(self._context_actions)
        self._menu = iface.pluginMenu().addMenu(provider.icon(), provider.name())
        for algorithm in provider.algorithms():
            if isinstance(algorithm, BundledModel):
                action = self._menu.addAction(f"Edit a Copy of “{algorithm.title}”…")
                action.triggered.connect(partial(edit_copy, algorithm.name()))

    def remove(self) -> None:
        ProviderContextMenuActions.deregisterProviderContextMenuActions(self._context_actions)
        self._menu.deleteLater()


class _EditCopy(ContextAction):
    def __init__(self) -> None:
        super().__init__()
        self.name = "Edit a Copy in the Modeler…"

    def isEnabled(self) -> bool:
        return isinstance(self.itemData, BundledModel)

    def execute(self) -> None:
        edit_copy(self.itemData.name())


def edit_copy(name: str, *_: object) -> Any:
    from processing.modeler.ModelerDialog import ModelerDialog

    graph = load_graph(name)
    graph.setName(f"{graph.name()} (copy)")
    # Saving then asks for a place, and never overwrites the plugin's own file.
    graph.setSourceFilePath("")
    dialog = ModelerDialog.create(graph)
    dialog.update_model.connect(QgsApplication.processingRegistry().providerById("model").refreshAlgorithms)
    dialog.show()
    return dialog
