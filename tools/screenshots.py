"""Does the tutorial through the dialogs of the desktop, and saves its pictures in docs/images or the given folder.

Run it with `make screenshots`. It starts the desktop, which runs this file again.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

# The desktop runs this file without telling it its own path.
TOOLS = Path(os.environ.get("SWARDMAP_TOOLS") or Path(__file__).resolve().parent)


def pause(seconds: float) -> None:
    from qgis.PyQt.QtCore import QEventLoop, QTimer

    loop = QEventLoop()
    QTimer.singleShot(int(1000 * seconds), loop.quit)
    loop.exec()


def save(widget: Any, name: str) -> None:
    pause(1.5)
    widget.grab().save(os.path.join(os.environ["SWARDMAP_IMAGES"], name), quality=80 if name.endswith(".jpg") else 0)


def in_dialog(algorithm: str, picture: bool = True, /, **parameters: Any) -> dict[str, Any]:
    """Fill in a dialog, and click Run."""
    import processing
    from qgis.PyQt.QtWidgets import QTextEdit

    dialog = processing.createAlgorithmDialog(f"swardmap:{algorithm}", parameters)
    dialog.resize(860, 720)
    dialog.show()
    if picture:
        save(dialog, f"{algorithm}.png")
    dialog.runButton().click()
    for _ in range(600):
        pause(0.2)
        if dialog.runButton().isEnabled():
            break
    if not dialog.results():
        raise RuntimeError(f"{algorithm} failed: {dialog.findChild(QTextEdit, 'txtLog').toPlainText()}")
    results = dict(dialog.results())
    dialog.close()
    return results


def layer(name: str) -> Any:
    from qgis.core import QgsProject

    project = QgsProject.instance()
    found = project.mapLayersByName(name) or project.mapLayersByName(f"{name}, cut 1 (simulated)")
    if not found:
        raise LookupError(f"No “{name}” among {[other.name() for other in project.mapLayers().values()]}")
    return found[0]


def show_only(iface: Any, *names: str, margin: float = 0.1, around: Any = None) -> None:
    from qgis.core import QgsProject

    for node in QgsProject.instance().layerTreeRoot().findLayers():
        node.setItemVisibilityChecked(node.name().startswith(names))
        node.setExpanded(node.name().startswith(names) and "mosaic" not in node.name())
    iface.mapCanvas().setExtent((around or layer("Colour mosaic").extent()).buffered(margin))
    iface.mapCanvas().refresh()
    iface.messageBar().clearWidgets()
    pause(1)


def draw_patch(drawn: Any, like: Any) -> None:
    from qgis.core import QgsVectorLayer, QgsVectorLayerUtils

    drawn.addFeature(
        QgsVectorLayerUtils.createFeature(drawn, like.geometry(), {drawn.fields().indexOf("class"): "dock"})
    )
    drawn.commitChanges()
    saved = QgsVectorLayer(drawn.source())
    if [patch["class"] for patch in saved.getFeatures()] != ["dock"] or saved.crs() != layer("Colour mosaic").crs():
        raise RuntimeError("The new patch layer did not keep its patch.")


def tutorial(iface: Any) -> None:
    from processing.core.ProcessingConfig import ProcessingConfig
    from qgis.PyQt.QtWidgets import QDockWidget

    ProcessingConfig.setSettingValue(ProcessingConfig.OUTPUT_FOLDER, os.getcwd())
    window = iface.mainWindow()
    window.resize(1280, 800)
    for dock in window.findChildren(QDockWidget):
        dock.setVisible(dock.objectName() in ("Layers", "ProcessingToolbox"))
    toolbox = window.findChild(QDockWidget, "ProcessingToolbox")
    toolbox.searchBox.setText("swardmap workflows")
    in_dialog("exampledata", False, OUTPUT=str(Path("cut1").resolve()))
    mosaic, patches = layer("Colour mosaic"), layer("Training patches")
    layout = {"ROWS": 2, "COLUMNS": 4, "ROW_ALLEY": 0.2, "COLUMN_ALLEY": 0.2}
    in_dialog("plotgrid", CORNERS=layer("Trial corners"), FIELD_BOOK=layer("Field book"), **layout)
    plots = layer("Plots")
    show_only(
        iface,
        "Colour mosaic",
        "Training patches",
        around=next(plots.getFeatures()).geometry().boundingBox(),
        margin=-0.3,
    )
    drawn = import_module("swardmap.algorithms.patch_layer").new_patch_layer(iface, Path("my patches.gpkg").resolve())
    save(window, "patches.jpg")
    draw_patch(drawn, next(patches.getFeatures()))
    model, line = "species.swardmodel", "calibration.swardmodel"
    in_dialog("mapspecies", INPUT=[mosaic], LABELS=patches, PLOTS=plots, GROUP_FIELD="replicate", OUTPUT_MODEL=model)
    show_only(iface, "Colour mosaic", "Species map", "Plot figures")
    import_module("qgis.utils").plugins["processing"].resultsDock.hide()
    save(window, "species.jpg")
    in_dialog("coverfraction", False, INPUT=layer("Species map"), PLOTS=layer("Subplots"))
    frames = {"INPUT": layer("Cover per plot"), "PLOT_ID_FIELD": "subplot", "HARVEST_ID_FIELD": "subplot"}
    weights = {"TARGET_FIELD": "clover_g", "TOTAL_FIELDS": ["grass_g", "clover_g", "plantain_g", "weed_g"]}
    in_dialog("calibratedrymatter", **frames, HARVEST=layer("Harvest sheet"), **weights, OUTPUT_MODEL=line)
    in_dialog("applymodel", INPUT=mosaic, MODEL=model, CALIBRATION=line, PLOTS=plots, FLIGHT="cut1")
    layer("Plot figures, cut1")


def in_desktop() -> None:
    from qgis.PyQt.QtCore import QTimer
    from qgis.utils import iface

    def run() -> None:
        try:
            tutorial(iface)
        except Exception:
            traceback.print_exc(file=sys.__stderr__)
            os._exit(1)
        os._exit(0)

    QTimer.singleShot(1000, run)


def main(images: Path) -> None:
    from standalone import profile_with_plugin

    with tempfile.TemporaryDirectory() as folder:
        environment = {
            **profile_with_plugin(Path(folder)),
            "QT_QPA_PLATFORM": "xcb",
            "QT_SCALE_FACTOR": "1",
            "QT_FONT_DPI": "96",
            "SWARDMAP_TOOLS": str(TOOLS),
            "SWARDMAP_IMAGES": str(images.resolve()),
        }
        desktop = [
            "qgis",
            "--nologo",
            "--noversioncheck",
            "--profiles-path",
            folder,
            "--code",
            str(TOOLS / "screenshots.py"),
        ]
        sys.exit(
            subprocess.run(
                ["xvfb-run", "-a", "-s", "-screen 0 1400x1000x24 -dpi 96", *desktop], cwd=folder, env=environment
            ).returncode
        )


if "SWARDMAP_TOOLS" in os.environ:
    in_desktop()
elif __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else TOOLS.parent / "docs" / "images")
