"""Applying a model to a flight: its map, and the figures of each plot.

Segments are measured and predicted tile by tile, so only a few bytes of each are ever kept.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import SwardMapError, listed
from ..estimation.cover import ClassifiedPixels
from ..features.colour import greenness_of
from ..features.columns import is_shape
from ..features.statistics import Moments
from ..imagery.bands import Band
from ..imagery.classmap import ClassMap
from ..imagery.image import Image
from ..imagery.opening import Overrides, open_image
from ..imagery.writing import Layout
from ..learning.estimator import Estimator
from ..recipes.model import Model, predict_table
from ..recipes.scene import Scene
from ..runner import Runner
from ..table import Table
from ..zones.painting import write_classes, write_zone_values
from ..zones.polygons import Polygons
from ..zones.rasterising import PolygonZones
from ..zones.segments import Segments
from ..zones.summary import measure_zones, stream_zones

# A segment is unfamiliar when this share of its features lies outside training, and a plot when this share of it is.
UNFAMILIAR_FEATURES = 0.02
UNFAMILIAR_AREA = 1 / 3
# One byte says how sure the model is, in per cent, with this added where the segment is unfamiliar.
UNFAMILIAR, NO_DOUBT_DATA = 128, 255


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

    def plot_table(self, plots: Polygons, runner: Runner) -> Table:
        summing, doubting = runner.split(1, 1)
        model = self.model
        if model.per_plot is None:
            class_map = ClassMap.numbered(self.image, model.estimator.outputs)
            return ClassifiedPixels(class_map).cover(plots, summing).table(model.not_vegetation) | self.doubts(
                plots, doubting
            )
        (means,) = measure_zones(
            PolygonZones(plots, self.image.grid), [Moments(self.image, ("mean",))], summing
        ).values()
        figures = predict_table(model.per_plot, Table({"mean": means}), runner.split(0, 1)[0])
        return figures | {"outside_training": self.doubts(plots, doubting)["outside_training"]}


def apply_model(model: Model, scene: Scene, region: Polygons | None, path: Path, runner: Runner) -> Mapped:
    segmenting, applying = runner.split(3, 7)
    return apply_to_segments(model, scene, scene.segment(region, segmenting), path, applying)


def apply_to_segments(model: Model, scene: Scene, segments: Segments, path: Path, runner: Runner) -> Mapped:
    predicting, painting, doubting = runner.split(12, 1, 1)
    is_share = model.task != "classes"
    values, doubts = np.empty(segments.count, np.float32 if is_share else np.int8), np.empty(segments.count, np.uint8)
    predict = _Predict(model.estimator, greenness_of(scene.spectral).plant_threshold if is_share else None)
    for ids, table in stream_zones(segments, scene.measures(), predicting, predict):
        values[ids], doubts[ids] = table["value"], table["doubt"]
    if is_share:
        write_zone_values(path, segments, values.take, Layout([Band("share")], np.float32, np.nan), painting)
    else:
        write_classes(path, segments, values, model.estimator.outputs, painting, model.not_vegetation)
    doubt_path = runner.scratch("doubt") / "doubt.tif"
    layout = Layout([Band("doubt")], np.uint8, NO_DOUBT_DATA, overviews=False)
    write_zone_values(doubt_path, segments, doubts.take, layout, doubting)
    image, doubt = (open_image(str(file), Overrides(crs=segments.grid.crs)) for file in (path, doubt_path))
    return Mapped(model, path, image, doubt.derive([Band("confidence"), Band("unfamiliar")], _unpack_doubt))


def _unpack_doubt(values: np.ndarray) -> np.ndarray:
    unfamiliar = np.floor(values[0] / UNFAMILIAR)
    return np.stack([(values[0] - UNFAMILIAR * unfamiliar) / 100, unfamiliar])


@dataclass(frozen=True)
class _Predict:
    estimator: Estimator
    # A share is one of the vegetation, so segments that are less green than this have none.
    plant_threshold: float | None

    def __call__(self, table: Table) -> Table:
        names = self.estimator.features
        if missing := [name for name in names if name not in table]:
            raise SwardMapError(f"The model is damaged: its recipe does not give {listed(missing)}. Train it again.")
        features = table.matrix(names)
        probabilities = self.estimator.predict(features)
        # The size of a segment follows what lies around it, not the light or the species.
        judged = np.array([not is_shape(name) for name in names])
        unfamiliar = (self.estimator.outside(features) & judged).sum(axis=1) > UNFAMILIAR_FEATURES * judged.sum()
        if "height_mean" in names:
            # One layer among many features, which can be wrong or missing by itself.
            low, high = self.estimator.ranges[:, names.index("height_mean")]
            unfamiliar |= ~(np.abs(table["height_mean"] - (low + high) / 2) <= high - low + 0.02)
        doubt = np.nan_to_num(100 * probabilities.max(axis=1)).clip(0, 100).round() + UNFAMILIAR * unfamiliar
        if self.plant_threshold is None:
            return Table({"value": probabilities.argmax(axis=1), "doubt": doubt})
        is_plant = table["greenness_mean"] > self.plant_threshold
        return Table({"value": np.where(is_plant, probabilities[:, 1], np.nan), "doubt": doubt})
