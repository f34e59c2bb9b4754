"""Writes the bundled graphical models. Run it with QGIS 3.22, whose files every later version reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qgis import core as q
from qgis.PyQt.QtCore import QPointF

from standalone import ROOT, start_qgis

Source = q.QgsProcessingModelChildParameterSource

WETLAND_INDICES = "ExG_raw,ExR_raw,ExGR_raw,VEG,CIVE_raw,COM_raw,COM2_raw,NGRDI,NGBDI,VDVI,RGRI,BGRI,WI,RGBRI,RGBVI"


@dataclass(frozen=True)
class Input:
    name: str


@dataclass(frozen=True)
class Step:
    """Stands for one output of a step."""

    name: str
    output: str = "OUTPUT"


class Graph:
    """A model with the inputs of the bundled tool of that key. Places are a column and a row."""

    def __init__(self, key: str) -> None:
        self.tool = q.QgsApplication.processingRegistry().algorithmById(f"swardmap:{key}")
        self.model = q.QgsProcessingModelAlgorithm(self.tool.displayName(), "SwardMap")
        inputs = [parameter for parameter in self.tool.parameterDefinitions() if not parameter.isDestination()]
        for row, parameter in enumerate(inputs):
            component = q.QgsProcessingModelParameter(parameter.name())
            component.setPosition(QPointF(130, 50 + 55 * row))
            self.model.addModelParameter(parameter.clone(), component)
        self.model.setParameterOrder([parameter.name() for parameter in inputs])
        helps = {parameter.name(): parameter.help() for parameter in inputs}
        self.model.setHelpContent({"ALG_DESC": self.tool.shortDescription(), **helps})

    def step(
        self,
        title: str,
        algorithm: str,
        place: tuple[float, float],
        outputs: dict[str, str] | None = None,
        needed: Sequence[str] = (),
        **values: Any,
    ) -> Step:
        """`outputs` maps the step's outputs to those of the bundled tool. Later steps use the `needed` ones."""
        child = q.QgsProcessingModelChildAlgorithm(algorithm if ":" in algorithm else f"swardmap:{algorithm}")
        child.setChildId(title.lower().replace(" ", "_"))
        child.setDescription(title)
        position = QPointF(450 + 260 * place[0], 50 + 95 * place[1])
        child.setPosition(position)
        # The modeler of QGIS 3.22 wants a value for every required parameter, even one with a default.
        inputs = [item for item in child.algorithm().parameterDefinitions() if item.type() != "string"]
        defaults = {item.name(): item.defaultValue() for item in inputs if item.defaultValue() is not None}
        for name, value in {**defaults, **values}.items():
            child.addParameterSources(
                name, [_source(item) for item in (value if isinstance(value, tuple) else [value])]
            )
        finals = {}
        for row, (theirs, ours) in enumerate((outputs or {}).items()):
            label = self.tool.parameterDefinition(ours).description()
            finals[label] = q.QgsProcessingModelOutput(label, label)
            finals[label].setChildId(child.childId())
            finals[label].setChildOutputName(theirs)
            finals[label].setMandatory(theirs in needed)
            finals[label].setPosition(position + QPointF(270, 45 * row - 20))
        child.setModelOutputs(finals)
        self.model.addChildAlgorithm(child)
        return Step(child.childId())

    def save(self) -> None:
        self.model.updateDestinationParameters()
        self.model.toFile(str(ROOT / "resources" / "models" / f"{self.tool.name()}.model3"))


def _source(value: Any) -> Any:
    if isinstance(value, Input):
        return Source.fromModelParameter(value.name)
    if isinstance(value, Step):
        return Source.fromChildOutput(value.name, value.output)
    return Source.fromStaticValue(value)


def passed(*names: str) -> dict[str, Any]:
    return {name: Input(name) for name in names}


def same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


def train(graph: Graph, place: tuple[float, float], **values: Any) -> Step:
    outputs = same("OUTPUT_MODEL", "OUTPUT_REPORT", "OUTPUT_METRICS")
    return Step(graph.step("Train", "trainclassifier", place, outputs, ["OUTPUT_MODEL"], **values).name, "OUTPUT_MODEL")


def clover_fraction() -> Graph:
    graph = Graph("cloverfraction")
    mosaic = passed("INPUT", "BANDS", "VALUE_SCALE")
    his = graph.step("HIS", "his", (0, 0), **mosaic)
    indices = graph.step("Indices", "vegetationindices", (1, 0), **mosaic)
    colours = graph.step(
        "Stack to segment",
        "stackrasters",
        (0, 1),
        INPUT=(Input("INPUT"), his),
        **passed("HEIGHT", "BANDS", "VALUE_SCALE"),
    )
    layers = graph.step("Stack to measure", "stackrasters", (1, 2), INPUT=(colours, indices))
    segments = graph.step(
        "Segment",
        "meanshift",
        (0, 2),
        INPUT=colours,
        **passed("SPATIAL_RADIUS", "RANGE_RADIUS", "MIN_SIZE", "ENGINE"),
    )
    shapes = graph.step("Shapes", "shapeindices", (0, 3), INPUT=segments, OBJECT_MEASURES=False)
    measured = graph.step("Statistics", "zonalstatistics", (1, 4), INPUT=shapes, RASTER=layers)
    labelled = graph.step(
        "Label",
        "labelobjects",
        (0, 5),
        INPUT=measured,
        KEEP_UNLABELLED=False,
        **passed("LABELS", "CLASS_FIELD", "PLOTS", "GROUP_FIELD", "RULE"),
    )
    model = train(graph, (0, 6.2), INPUT=labelled, CLASS_FIELD="label", **passed("FOLDS"))
    classes = graph.step("Classify", "classify", (1, 7.6), INPUT=measured, MODEL=model)
    class_map = graph.step(
        "Map", "classmap", (0, 8.4), {"OUTPUT": "OUTPUT_MAP"}, INPUT=classes, MODEL=model, REFERENCE=Input("INPUT")
    )
    plots = passed("PLOTS", "NOT_VEGETATION")
    graph.step("Cover", "coverfraction", (0, 9.6), {"OUTPUT": "OUTPUT_PLOTS"}, INPUT=class_map, **plots)
    return graph


def clover_grid() -> Graph:
    graph = Graph("clovergrid")
    cells = graph.step("Cells", "cellgrid", (0, 0), **passed("INPUT", "CELL_SIZE"))
    inputs = passed("INPUT", "NOT_VEGETATION", "CALIBRATION")
    graph.step("Cover", "coverfraction", (0, 1.5), same("OUTPUT"), PLOTS=cells, **inputs)
    return graph


def wetland_vegetation() -> Graph:
    graph = Graph("wetlandvegetation")
    mosaic = passed("INPUT", "BANDS", "VALUE_SCALE")
    layers = graph.step("Stack to segment", "stackrasters", (0, 0), **mosaic, **passed("HEIGHT"))
    indices = graph.step("Indices", "vegetationindices", (1, 0), **mosaic, INDICES=WETLAND_INDICES)
    merging = passed("SCALE", "SHAPE", "COMPACTNESS")
    segments = graph.step("Segment", "multiresolution", (0, 1), INPUT=layers, WEIGHTS="auto", **merging)
    measured = graph.step("Spectra", "zonalstatistics", (0, 2), INPUT=segments, RASTER=layers, BRIGHTNESS=True)
    measured = graph.step("Index means", "zonalstatistics", (1, 2.6), INPUT=measured, RASTER=indices, STATISTICS="mean")
    measured = graph.step("Shapes", "shapeindices", (0, 3.4), INPUT=measured, RASTER=layers)
    textures = {"RASTER": Input("INPUT"), **passed("BANDS", "VALUE_SCALE")}
    measured = graph.step("Texture", "objecttexture", (1, 4.2), INPUT=measured, **textures)
    labelling = passed("LABELS", "CLASS_FIELD", "GROUP_FIELD")
    labelled = graph.step("Label", "labelobjects", (0, 5), INPUT=measured, KEEP_UNLABELLED=False, **labelling)
    model = train(
        graph, (0, 6.2), INPUT=labelled, CLASS_FIELD="label", **passed("METHOD", "TUNE", "VALIDATION", "FOLDS")
    )
    classes = graph.step("Classify", "classify", (1, 7.6), INPUT=measured, MODEL=model)
    graph.step(
        "Map", "classmap", (0, 8.4), {"OUTPUT": "OUTPUT_MAP"}, INPUT=classes, MODEL=model, REFERENCE=Input("INPUT")
    )
    return graph


def crop_parcels() -> Graph:
    graph = Graph("cropparcels")
    mosaic = passed("INPUT", "BANDS", "VALUE_SCALE")
    texture = graph.step("Texture", "texture", (0, 0), **mosaic, **passed("RADIUS", "LEVELS"))
    means = {"STATISTICS": "mean", "RASTER": Input("INPUT"), **passed("BANDS", "VALUE_SCALE")}
    measured = graph.step("Band means", "zonalstatistics", (1, 0.6), INPUT=Input("PARCELS"), **means)
    measured = graph.step(
        "Texture means", "zonalstatistics", (0, 1.6), INPUT=measured, RASTER=texture, STATISTICS="mean"
    )
    model = train(
        graph, (0, 3), INPUT=measured, **passed("CLASS_FIELD", "GROUP_FIELD", "METHOD", "TUNE", "VALIDATION", "FOLDS")
    )
    graph.step("Classify", "classify", (0, 4.6), same("OUTPUT"), INPUT=measured, MODEL=model)
    return graph


def biomass_change() -> Graph:
    graph = Graph("biomasschange")

    def mapped(date: str, row: int, paddocks: Input | Step) -> Step:
        flight = {"INPUT": Input(date), "HEIGHT": Input(f"{date}_HEIGHT"), "PLOTS": paddocks}
        shared = passed("MODEL", "ZONES", "BANDS", "VALUE_SCALE")
        values: dict[str, Any] = flight | shared
        return Step(graph.step(date.title(), "applymodel", (0, row), **values).name, "OUTPUT_PLOTS")

    def calculated(name: str, formula: str, row: int, paddocks: Step, outputs: dict[str, str] | None = None) -> Step:
        column: dict[str, Any] = {"FIELD_NAME": name, "FORMULA": formula, "FIELD_PRECISION": 3, "FIELD_LENGTH": 14}
        title = name.replace("_", " ").capitalize()
        return graph.step(title, "native:fieldcalculator", (0, row), outputs, INPUT=paddocks, **column)

    paddocks = calculated("first", '"prediction"', 1, mapped("BEFORE", 0, Input("PADDOCKS")))
    paddocks = mapped("AFTER", 3, calculated("first_kg", '"total_kg"', 2, paddocks))
    paddocks = calculated("change", '"prediction" - "first"', 4, paddocks)
    calculated("change_kg", '"total_kg" - "first_kg"', 5, paddocks, same("OUTPUT"))
    return graph


if __name__ == "__main__":
    application = start_qgis()
    for build in (clover_fraction, clover_grid, wetland_vegetation, crop_parcels, biomass_change):
        build().save()
