"""A class map or classified polygons, as one kind of input."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.classes import read_classes
from ...core.errors import SwardMapError
from ...core.estimation.cover import ClassifiedPixels, ClassifiedPolygons
from ...core.runner import Runner

if TYPE_CHECKING:
    from ..framework.job import Job


def read_map(job: Job, name: str, column_parameter: str, runner: Runner) -> ClassifiedPixels | ClassifiedPolygons:
    if job.is_raster(name):
        return ClassifiedPixels(job.class_map(name, runner))
    layer, column = job.layer(name), job.text(column_parameter)
    if not layer.has_polygons:
        raise SwardMapError(f"{layer.label} has no polygons. Choose classified polygons or a class map.")
    objects = layer.read(columns=[column])
    return ClassifiedPolygons(objects.polygons, read_classes(objects.cells(column), column, runner))
