"""A new layer to draw training patches in, ready for editing."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis import core as q
from qgis.PyQt.QtWidgets import QFileDialog

from ..core.errors import SwardMapError
from .framework import styles
from .framework.compat import new_field
from .framework.vector_files import open_file

USUAL_CLASSES = ("clover", "grass", "plantain", "weed", "soil")


def ask_for_patch_layer(iface: Any, *_: object) -> None:
    start = str(Path(q.QgsProject.instance().homePath(), "patches.gpkg"))
    path, _filter = QFileDialog.getSaveFileName(iface.mainWindow(), "New Patch Layer", start, "GeoPackage (*.gpkg)")
    try:
        if path:
            new_patch_layer(iface, Path(path).with_suffix(".gpkg"))
    except SwardMapError as error:
        iface.messageBar().pushWarning("SwardMap", str(error))


def new_patch_layer(iface: Any, path: Path) -> Any:
    if path.exists():
        raise SwardMapError(f"“{path.name}” exists, and may hold patches that took hours to draw. Choose another name.")
    project, fields = q.QgsProject.instance(), q.QgsFields()
    fields.append(new_field("class", "O"))
    open_file(path, project, fields, q.QgsWkbTypes.Type.Polygon, project.crs())
    layer = q.QgsVectorLayer(str(path), path.stem, "ogr")
    layer.importNamedStyle(styles.patches(USUAL_CLASSES))
    # An empty value catches every class of the user's own.
    layer.renderer().addCategory(
        q.QgsRendererCategory(None, q.QgsFillSymbol.createSimple({"color": "86,180,233,150"}), "other")
    )
    column, form = layer.fields().indexOf("class"), layer.editFormConfig()
    layer.setEditorWidgetSetup(column, q.QgsEditorWidgetSetup("UniqueValues", {"Editable": True}))
    layer.setEditorWidgetSetup(layer.fields().indexOf("fid"), q.QgsEditorWidgetSetup("Hidden", {}))
    form.setReuseLastValue(column, True)
    layer.setEditFormConfig(form)
    project.addMapLayer(layer, False)
    project.layerTreeRoot().insertLayer(0, layer)
    layer.startEditing()
    iface.setActiveLayer(layer)
    iface.actionAddFeature().trigger()
    iface.messageBar().pushInfo("SwardMap", "Click around a patch, right-click, and type its class.")
    return layer
