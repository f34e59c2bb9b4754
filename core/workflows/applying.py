"""Applying a model to a flight: its map, and the figures of each plot.

Segments are measured and predicted tile by tile, so only a few bytes of each are ever kept.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..estimation.cover import ClassifiedPixels
from ..features.colour import greenness_of
from ..features.statistics import Moments
from ..fingerprints import fingerprint
from ..imagery.bands import Band
from ..imagery.classmap import ClassMap, class_map_layout
from ..imagery.image import Image
from ..imagery.opening import Overrides, open_image
from ..imagery.writing import Layout
from ..recipes.model import Model, predict_table
from ..recipes.scene import Scene
from ..runner import Runner
from ..table import Table
from ..zones.painting import write_zone_values
from ..zones.polygons import Polygons
from ..zones.rasterising import PolygonZones
from ..zones.segments import Segments
from ..zones.summary import measure_zones
from .predictions import UNFAMILIAR, predict_segments

# A plot is outside training when this share of it is unfamiliar.
UNFAMILIAR_AREA = 1 / 3
NO_DOUBT_DATA = 255


@dataclass(frozen=True)
class Mapped:
    model: Model
    path: Path
    # The class of each pixel, or its share.
    image: Image
    # The bands `confidence` and `unfamiliar`.
    doubt: Image

    def doubts(self, polygons: Polygons, runner: Runner) -> Table:
        means = measure_zones(PolygonZones(polygons, self.image.grid), [Moments(self.doubt, ("mean",))], runner)
        unfamiliar = means["unfamiliar_mean"]
        outside = np.ma.masked_where(np.isnan(unfamiliar), unfamiliar > UNFAMILIAR_AREA)
        return Table({"confidence": means["confidence_mean"], "outside_training": outside})

    def means(self, polygons: Polygons, runner: Runner) -> np.ndarray:
        (means,) = measure_zones(
            PolygonZones(polygons, self.image.grid), [Moments(self.image, ("mean",))], runner
        ).values()
        return means

    def plot_table(self, plots: Polygons, runner: Runner) -> Table:
        summing, doubting = runner.split(1, 1)
        model = self.model
        if model.per_plot is None:
            class_map = ClassMap.numbered(self.image, model.estimator.outputs)
            return ClassifiedPixels(class_map).cover(plots, summing).table(model.not_vegetation) | self.doubts(
                plots, doubting
            )
        figures = predict_table(model.per_plot, Table({"mean": self.means(plots, summing)}), runner.split(0, 1)[0])
        return figures | {"outside_training": self.doubts(plots, doubting)["outside_training"]}


def apply_model(model: Model, scene: Scene, region: Polygons | None, path: Path, runner: Runner) -> Mapped:
    resumable = runner.resuming(fingerprint((model.estimator, scene, region)))
    segmenting, applying = resumable.split(*((1, 1) if scene.recipe.features == "default" else (3, 2)))
    return apply_to_segments(model, scene, scene.segment(region, segmenting), path, applying)


def apply_to_segments(model: Model, scene: Scene, segments: Segments, path: Path, runner: Runner) -> Mapped:
    predicting, painting, doubting = runner.split(24, 1, 1)
    # A weed need not be green, so its model judges every segment.
    threshold = {"classes": None, "share": greenness_of(scene.spectral).plant_threshold, "score": -np.inf}[model.task]
    verdicts = predict_segments(segments, scene.measures(), model.estimator, threshold, predicting)
    if threshold is None:
        layout = class_map_layout(model.estimator.outputs, model.not_vegetation)
        write_zone_values(path, segments, verdicts.classes, layout, painting)
    else:
        write_zone_values(
            path, segments, verdicts.shares, Layout([Band(model.estimator.outputs[1])], np.float32, np.nan), painting
        )
    doubt_path = runner.scratch("doubt") / "doubt.tif"
    layout = Layout([Band("doubt")], np.uint8, NO_DOUBT_DATA, overviews=False)
    write_zone_values(doubt_path, segments, verdicts.doubts, layout, doubting)
    image, doubt = (open_image(str(file), Overrides(crs=segments.grid.crs)) for file in (path, doubt_path))
    return Mapped(model, path, image, doubt.derive([Band("confidence"), Band("unfamiliar")], _unpack_doubt))


def _unpack_doubt(values: np.ndarray) -> np.ndarray:
    unfamiliar = np.floor(values[0] / UNFAMILIAR)
    return np.stack([(values[0] - UNFAMILIAR * unfamiliar) / 100, unfamiliar])
