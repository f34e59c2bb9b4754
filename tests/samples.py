"""Working parameters for any algorithm, found from its dialog, so that a new one is tested without being listed."""

import itertools
from functools import cached_property

import numpy as np
from qgis.core import QgsApplication, QgsProcessingException

from support import box, meadow, point, raster, run, vector

ALGORITHMS = {tool.name(): tool for tool in QgsApplication.processingRegistry().providerById("swardmap").algorithms()}
SIDE, ACROSS, PIXEL = 16, 6, 0.05

# For any algorithm that has a parameter of that name: columns of the one layer, and small amounts of work.
BY_NAME = {
    **{"CLASS_FIELD": "class", "PLOT_ID_FIELD": "plot", "HARVEST_ID_FIELD": "plot", "Z_FIELD": "z"},
    **{"TARGET_FIELD": "prediction", "SCORE_FIELD": "score", "TARGET_UNIT": "g/m2", "COMPILE": False},
    **{"TREES": 5, "FOLDS": 2, "CELL_SIZE": 1, "ROWS": 2, "COLUMNS": 2, "SPATIAL_RADIUS": 2, "MIN_SIZE": 8},
    "RANGE_RADIUS": 12,
}


class Samples:
    def __init__(self, folder):
        self.folder, self._found = folder, {}
        kind = np.arange(ACROSS**2) * 5 // 3 % 3
        pixels = kind.reshape(ACROSS, ACROSS).repeat(SIDE, axis=0).repeat(SIDE, axis=1)
        self.mosaic = raster(
            folder / "mosaïque é.tif", meadow(pixels == 0, 0, np.zeros_like(pixels, bool)), pixel=PIXEL
        )
        self.height = raster(folder / "hauteur é.tif", (0.1 + pixels / 10).astype(np.float32), pixel=PIXEL)
        self.class_map = raster(folder / "classes é.tif", (pixels + 1).astype(np.uint8), pixel=PIXEL)
        corners = [(SIDE * (i % ACROSS), SIDE * (i // ACROSS)) for i in range(ACROSS**2)]
        noise = np.random.default_rng(0).random(len(kind)) / 10
        self.polygons = vector(
            folder / "parcelles é.gpkg",
            [box(x, y, x + SIDE, y + SIDE, PIXEL) for x, y in corners],
            **{"plot": range(len(kind)), "class": [["clover", "grass"][min(code, 1)] for code in kind]},
            **{"share_clover": kind / 3 + noise, "prediction": kind / 3, "score": kind, "red_mean": kind + noise},
            green_mean=noise,
        )
        ends = [(0, 0), (96, 0), (96, 96), (0, 96)]
        self.points = vector(folder / "points é.gpkg", [point(x, y, PIXEL) for x, y in ends], z=[0.0, 0.01, 0.02, 0.0])

    @cached_property
    def models(self):
        trainers = ("trainclassifier", "calibratedrymatter", "mapspecies", "mapbiomass")
        paths = [self.folder / f"modèle {name}.swardmodel" for name in trainers]
        return [
            run(name, **self.inputs(name), OUTPUT_MODEL=path)["OUTPUT_MODEL"] for name, path in zip(trainers, paths)
        ]

    def _candidates(self, parameter):
        name, kind = parameter.name(), parameter.type()
        if name == "METHOD" and "linear" in parameter.metadata()["options"] and parameter.defaultValue() == "auto":
            return ["linear"]
        if name in BY_NAME:
            return [BY_NAME[name]]
        if name != "DTM" and (parameter.flags() & parameter.Flag.FlagOptional or parameter.defaultValue() is not None):
            return [self.polygons] if name in ("PLOTS", "PADDOCKS") else []
        rasters = [self.height] if name.endswith(("HEIGHT", "DSM", "DTM")) else [self.mosaic, self.class_map]
        if kind == "multilayer":
            return [[path] for path in (*rasters, self.polygons)]
        return (
            self.models
            if kind == "file"
            else {"raster": rasters, "source": [self.polygons, self.points], "layer": [self.polygons]}[kind]
        )

    def inputs(self, name):
        """The first combination of candidates that runs."""
        if name not in self._found:
            inputs = (item for item in ALGORITHMS[name].parameterDefinitions() if not item.isDestination())
            candidates = {item.name(): values for item in inputs if (values := self._candidates(item))}
            errors = []
            for values in itertools.product(*candidates.values()):
                try:
                    run(name, **dict(zip(candidates, values)), **temporary_outputs(name))
                except QgsProcessingException as error:
                    errors.append(str(error))
                    assert "Traceback" not in errors[-1], errors[-1]
                else:
                    self._found[name] = dict(zip(candidates, values))
                    break
            assert name in self._found, errors
        return dict(self._found[name])


def _outputs(name):
    """Applying a model gives a weediness map only for one kind of model."""
    outputs = ALGORITHMS[name].destinationParameterDefinitions()
    return [output for output in outputs if (name, output.name()) != ("applymodel", "OUTPUT_WEEDS")]


def temporary_outputs(name):
    return {output.name(): "TEMPORARY_OUTPUT" for output in _outputs(name)}


def file_outputs(name, folder):
    def file_name(output):
        suffix = {"sink": ".gpkg", "folderDestination": ""}.get(output.type(), f".{output.defaultFileExtension()}")
        return str(folder / f"résultat {output.name().lower()}{suffix}")

    return {output.name(): file_name(output) for output in _outputs(name)}
