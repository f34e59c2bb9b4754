"""The Plugins menu, and opening a copy of a bundled model in the modeler."""

from __future__ import annotations

from functools import partial
from typing import Any

from processing.gui.ContextAction import ContextAction
from processing.gui.ProviderActions import ProviderContextMenuActions
from qgis.core import QgsApplication

from .framework.bundled import BundledModel, load_graph
from .patch_layer import ask_for_patch_layer

FIRST_STEPS = ("checkinstallation", "exampledata", "plotgrid", "mapspecies", "calibratedrymatter", "applymodel")


class Menu:
    def __init__(self, iface: Any, provider: Any) -> None:
        self._context_actions = [_EditCopy()]
        ProviderContextMenuActions.registerProviderContextMenuActions(self._context_actions)
        self._menu = iface.pluginMenu().addMenu(provider.icon(), provider.name())
        self._menu.addAction("New Patch Layer…").triggered.connect(partial(ask_for_patch_layer, iface))
        for algorithm in map(provider.algorithm, FIRST_STEPS):
            self._menu.addAction(f"{algorithm.title}…").triggered.connect(partial(_open_dialog, algorithm.id()))
        models = self._menu.addMenu("Edit a Copy of a Model")
        for algorithm in provider.algorithms():
            if isinstance(algorithm, BundledModel):
                action = models.addAction(f"{algorithm.title}…")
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


def _open_dialog(algorithm: str, *_: object) -> None:
    from processing import execAlgorithmDialog

    execAlgorithmDialog(algorithm)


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
