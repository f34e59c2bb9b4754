"""What a report shows of a map: a picture of it, and the places where the model is least sure."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from ..classes import Colour, class_colours
from ..imagery.opening import open_image
from ..imagery.pictures import as_png, reduced
from ..runner import Runner
from ..tiles import Window
from ..zones.polygons import Polygons
from ..zones.rasterising import in_pixels
from .applying import Mapped

MOST_OUTLINES = 400
PLACES_ACROSS, MOST_PLACES = 8, 5


def map_figure(mapped: Mapped, plots: Polygons | None, only_plots: bool) -> dict[str, Any]:
    model = mapped.model
    if model.task != "classes":
        return value_figure(mapped.path, plots, f"Share of {model.target}", 1.0, only_plots)
    classes = model.estimator.outputs
    return class_figure(mapped.path, plots, dict(zip(classes, class_colours(classes))), only_plots)


def class_figure(
    path: Path, plots: Polygons | None, legend: dict[str, Colour], only_plots: bool = False
) -> dict[str, Any]:
    figure, values = _framed(path, plots, only_plots)
    picture = np.array([(255, 255, 255), *legend.values()], np.uint8)[values]
    return {**figure, "picture": as_png(picture), "legend": legend}


def value_figure(
    path: Path, plots: Polygons | None, title: str, high: float, only_plots: bool = False
) -> dict[str, Any]:
    from matplotlib import colormaps

    figure, values = _framed(path, plots, only_plots)
    picture = colormaps["viridis"](np.ma.masked_invalid(values) / (high or 1), bytes=True)
    return {**figure, "picture": as_png(picture), "ramp": {"title": title, "high": high}}


def _framed(path: Path, plots: Polygons | None, only_plots: bool) -> tuple[dict[str, Any], np.ndarray]:
    grid = open_image(str(path)).grid
    window, outlines = grid.extent, []
    if plots is not None:
        pixels = in_pixels(plots, grid)
        if only_plots:
            (left, top), (right, bottom) = (
                np.nanmin(pixels.bounds[:, :2], axis=0),
                np.nanmax(pixels.bounds[:, 2:], axis=0),
            )
            window = Window(int(left), int(top), int(right - left) + 2, int(bottom - top) + 2).within(grid.extent)
        if len(plots) <= MOST_OUTLINES and len(pixels.points) < 50 * MOST_OUTLINES:
            outlines = np.split((pixels.points - window[:2]).round(1), pixels.first_point[1:-1])
    figure = {"size": window[2:], "outlines": outlines, "pixel_size": grid.pixel_size if grid.crs else None}
    return figure, reduced(str(path), window)


def least_sure_places(mapped: Mapped, runner: Runner) -> list[dict[str, float]]:
    """For a map without plots: the middles of some squares of it."""
    grid = mapped.image.grid
    side = max(grid.width, grid.height) / PLACES_ACROSS
    corners = np.array([(x, y) for y in np.arange(0, grid.height, side) for x in np.arange(0, grid.width, side)])
    ends = np.minimum(corners + side, (grid.width, grid.height))
    confidence = mapped.doubts(Polygons.on_grid(np.hstack([corners, ends]), grid), runner)["confidence"]
    middles = grid.to_map((corners + ends) / 2)
    worst = np.argsort(confidence)[: min(MOST_PLACES, np.isfinite(confidence).sum())]
    return [{"x": middles[place, 0], "y": middles[place, 1], "confidence": confidence[place]} for place in worst]
