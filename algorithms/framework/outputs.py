"""An algorithm's outputs. None takes its name until all are written, and each arrives styled."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingContext, QgsProcessingUtils, QgsVectorLayer

from ...core.errors import SwardMapError
from ...core.runner import Runner
from ...core.short_names import short_name
from .compat import put_on_top
from .destinations import Destination, destinations, input_files
from .staging import Staging
from .styles import Style, style_on_loading
from .vector_files import open_file, require_whole, write_failure, write_table

if TYPE_CHECKING:
    from ...core.imagery.image import Image
    from ...core.recipes.model import Model
    from .sinks import Sink


class Outputs:
    def __init__(self, algorithm: Any, parameters: dict[str, Any], context: Any, runner: Runner) -> None:
        self._algorithm, self._parameters, self._context, self._runner = (
            algorithm,
            parameters,
            context,
            runner,
        )
        self._to_load_before = context.layersToLoadOnCompletion()
        self.destinations: dict[str, Destination] = {}
        self.results: dict[str, Any] = {}
        self.staging = Staging()
        # Added to the names of the layers that a dialog loads, so that those of several flights can be told apart.
        self.subtitle = ""
        self._sinks: dict[str, Sink] = {}
        self._held_back: dict[str, Path] = {}
        self._styles: dict[str, Style] = {}

    def reserve(self) -> None:
        """Find out now, and not after the work, whether each place can be written."""
        self.destinations = destinations(self._algorithm, self._parameters, self._context)
        for destination in self.destinations.values():
            if destination.kind == "file":
                self.staging.place_for(destination.path)
            elif destination.kind == "table":
                Path(destination.address.partition("|")[0]).parent.mkdir(parents=True, exist_ok=True)

    def wants(self, name: str) -> bool:
        return name in self.destinations

    def require_any(self) -> None:
        if not self.destinations:
            names = " or ".join(output.name() for output in self._algorithm.destinationParameterDefinitions())
            raise SwardMapError(f"No output was asked for. Give a file or a temporary layer for {names}.")

    def file(self, name: str, style: Style | None = None) -> Path:
        """The path to write to."""
        self.results[name] = self.destinations[name].address
        if style is not None:
            self._styles[name] = style
        return self.staging.place_for(self.destinations[name].path)

    def promise_room(self, image: Image, outputs: Mapping[str, float], scratch: float) -> None:
        """Refuse a run that would not fit. The sizes are in bytes for each valid pixel."""
        from ...core.imagery.room import promise_room

        on_disk = (name for name in outputs if self.wants(name) and self.destinations[name].kind == "file")
        needs = [(self.staging.place_for(self.destinations[name].path).parent, outputs[name]) for name in on_disk]
        promise_room(image, [(self._runner.workspace.folder, scratch), *needs], self._runner)

    def folder(self, name: str) -> Path:
        """The folder to write into."""
        self.results[name] = self.destinations[name].address
        return self.staging.place_for(self.destinations[name].path / "any").parent

    def file_in_folder(self, folder: str, name: str, file_name: str, style: Style | None) -> None:
        self.destinations[name] = Destination("file", str(Path(self.destinations[folder].address, file_name)))
        self.file(name, style)

    def load(self, name: str, title: str) -> None:
        """Have a dialog open a result in the project."""
        if self._context.project() is not None:
            details = QgsProcessingContext.LayerDetails(title, self._context.project(), name)
            details.forceName = True
            put_on_top(details, len(self._context.layersToLoadOnCompletion()))
            self._context.addLayerToLoadOnCompletion(self.results[name], details)

    def sink(self, name: str, style: Style | None = None) -> Sink:
        from .sinks import Sink

        kind = self.destinations[name].kind
        if kind == "memory":
            opener = partial(self._open_in_qgis, name)
        elif kind == "file":
            opener = partial(open_file, self.file(name), self._context)
        else:
            # A table in a database cannot be renamed into place, so it is filled only once the work is done.
            self._held_back[name] = self._runner.scratch("layer") / "layer.gpkg"
            opener = partial(open_file, self._held_back[name], self._context)
        if style is not None:
            self._styles[name] = style
        self._sinks[name] = Sink(opener, self._runner, Path(self.destinations[name].address).suffix.lower())
        return self._sinks[name]

    def style(self, name: str, style: Style) -> None:
        self._styles[name] = style

    def skip(self, name: str, why: str) -> None:
        """For an output that there turns out to be nothing for."""
        if not self.wants(name):
            return
        self._runner.info(why)
        address, to_load = self.destinations.pop(name).address, self._context.layersToLoadOnCompletion()
        self._context.setLayersToLoadOnCompletion({key: value for key, value in to_load.items() if key != address})

    def model(self, model: Model) -> None:
        from ...core.recipes.model_file import save_model

        if self.wants("OUTPUT_MODEL"):
            save_model(self.file("OUTPUT_MODEL"), model)
            if (path := self.results["OUTPUT_MODEL"]).startswith(QgsProcessingUtils.tempFolder()):
                self._runner.info(f"The model is in a temporary file, which goes when QGIS closes: {path}")

    def column(self, name: str, column: str) -> str:
        """What a column is called in an output, for its style."""
        return short_name(column) if self.destinations[name].address.lower().endswith(".shp") else column

    def report(self, template: str, figures: Mapping[str, Any]) -> None:
        """Write the page and the metrics, if asked for, and return the headline figures."""
        from ...core.reports.figures import plain, write_metrics

        for output in self._algorithm.outputDefinitions():
            if output.type() == "outputNumber":
                self.results[output.name()] = plain(figures.get(output.name().lower()))
        if self.wants("OUTPUT_METRICS"):
            write_metrics(self.file("OUTPUT_METRICS"), figures)
        if self.wants("OUTPUT_REPORT"):
            from ...core.reports.page import write_page

            write_page(self.file("OUTPUT_REPORT"), template, figures)

    def _open_in_qgis(self, name: str, fields: Any, geometry_type: Any, crs: Any) -> Any:
        sink, self.results[name] = self._algorithm.parameterAsSink(
            self._parameters, name, self._context, fields, geometry_type, crs
        )
        if not crs.isValid() and self.destinations[name].kind == "memory":
            # QGIS 3.22 would take it for degrees.
            self._context.getMapLayer(self.results[name]).setCrs(crs)
        return sink

    def commit(self) -> dict[str, Any]:
        for name, sink in self._sinks.items():
            sink.close()
            if self.destinations[name].kind != "memory":
                require_whole(self._held_back.get(name) or self.file(name), sink.count)
        # Files that differ only in their ending share one style file. It stays the input's, or the first output's.
        styled = {
            path.with_suffix(".qml")
            for path in input_files(self._algorithm, self._parameters, self._context)
            if path.name
        }
        for name, style in sorted(self._styles.items()):
            sidecar = (
                self.destinations[name].path.with_suffix(".qml") if self.destinations[name].kind == "file" else None
            )
            if sidecar is not None and sidecar not in styled:
                styled.add(sidecar)
                self.file(name).with_suffix(".qml").write_text(style.toString(), encoding="utf-8")
        self._runner.progress.advance(1)
        for name, path in self._held_back.items():
            self._copy_to_database(name, path)
        self.staging.commit()
        for name, style in self._styles.items():
            style_on_loading(self._context, self.results[name], style)
            if self.subtitle and self._context.willLoadLayerOnCompletion(self.results[name]):
                details = self._context.layerToLoadOnCompletionDetails(self.results[name])
                details.name = f"{details.name}, {self.subtitle}"
        return self.results

    def _copy_to_database(self, name: str, path: Path) -> None:
        layer = QgsVectorLayer(str(path), "", "ogr")
        if self.destinations[name].kind == "table":
            self.results[name] = self.destinations[name].address
            path_text, _, table = self.results[name].partition("|layername=")
            write_table(layer, Path(path_text), table, self._context)
            if getattr(self._parameters[name], "destinationProject", None) is not None:
                self.load(name, table)
            return
        sink = self._open_in_qgis(name, layer.fields(), layer.wkbType(), layer.crs())
        if not sink.addFeatures(layer.getFeatures()) or not sink.flushBuffer():
            raise write_failure(sink.lastError())

    def withdraw(self) -> None:
        """After a failure, a dialog must not load a half-filled layer, or an earlier run's file."""
        self._context.setLayersToLoadOnCompletion(self._to_load_before)

    def discard(self) -> None:
        for sink in self._sinks.values():
            sink.abandon()
        self.staging.discard()
