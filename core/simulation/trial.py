"""The files of the example trial."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import SwardMapError
from ..imagery.bands import COLOURS, Band
from ..imagery.writing import Layout, write_tiles
from ..runner import Runner
from . import site
from .fieldwork import draw_patches, harvest
from .flight import MICASENSE, Flight, fly, footprint
from .layers import NOTICE, Feature, point, polygon, write_layer
from .leaves import CLASSES, CLOVER
from .sward import SEASON_HEIGHTS, grow_sward

CUTS = len(SEASON_HEIGHTS)
NODATA = -10000
SURFACE_PIXELS = 3
CLASS_COLOURS = ((102, 166, 30), (117, 112, 179), (230, 171, 2), (231, 41, 138), (140, 109, 70))
FILES = {
    "rgb": ("mosaic.tif", "The colour mosaic, with 2 mm pixels."),
    "multispectral": ("multispectral.tif", "Reflectance in ten MicaSense bands, with 1 cm pixels."),
    "dsm": ("dsm.tif", "The elevation of terrain plus canopy in metres, with 6 mm pixels."),
    "height": ("height.tif", "The true canopy height in metres, on the same grid."),
    "truth": ("truth.tif", "The true species on top in each pixel of the colour mosaic."),
    "ground_points": ("ground_points.gpkg", "Surveyed ground elevations, for a terrain model."),
    "patches": ("patches.gpkg", "Training patches. Like drawn ones, they are not quite pure."),
    "corners": ("corners.gpkg", "The outer corners of the trial: 2 rows of 4 plots, with alleys of 0.2 m."),
    "field_book": ("field_book.csv", "The plots in serpentine order from the north-west."),
    "plots": ("plots.gpkg", "Two mixtures in four replicates, scaled down to 1 x 1.9 m."),
    "subplots": ("subplots.gpkg", "Harvested frames. true_clover_cover is a share of the whole frame, 0-1."),
    "harvest": ("harvest.csv", "Grams of dry matter in each frame."),
    "about": ("README.txt", "This text."),
}


def write_trial(folder: Path, runner: Runner, seed: int = 1, cut: int = 1) -> dict[str, Path]:
    """Write one flight over the trial. Cuts of the same seed share their layout, terrain and ids."""
    if not 1 <= cut <= CUTS:
        raise SwardMapError(f"The example trial has no cut {cut}. Choose one from 1 to {CUTS}.")
    if seed < 0:
        raise SwardMapError(f"The seed is {seed}. Choose 0 or more.")
    flying, writing = runner.split(2, 1)
    plots = site.lay_out(seed)
    flight = fly(grow_sward(plots, seed, cut), seed, cut, flying)

    folder.mkdir(parents=True, exist_ok=True)
    paths = {key: folder / name for key, (name, _) in FILES.items()}
    _write_rasters(paths, flight, footprint(seed, cut), writing)
    _write_fieldwork(paths, flight, plots, seed, cut)
    contents = "".join(f"{name:<20}{text}\n" for name, text in FILES.values())
    paths["about"].write_text(
        f"A simulated grass-clover trial (seed {seed}, cut {cut})\n\n{NOTICE}\n"
        f"It is for learning the tools. Real swards are harder to classify.\n\n{contents}",
        encoding="utf-8",
    )
    return paths


def _write_rasters(paths: dict[str, Path], flight: Flight, covered: np.ndarray, runner: Runner) -> None:
    seen = covered.repeat(site.CELL_PIXELS, axis=0).repeat(site.CELL_PIXELS, axis=1)
    surface_pixel = SURFACE_PIXELS * site.PIXEL
    height = site.coarsened(flight.height, SURFACE_PIXELS)
    height[~seen[1::SURFACE_PIXELS, 1::SURFACE_PIXELS]] = np.nan
    y, x = ((np.arange(count) + 0.5) * surface_pixel for count in height.shape)
    rgba = np.concatenate([flight.rgb, np.full((1, *seen.shape), 255, np.uint8)]) * seen
    channels = [Band(role, role) for role in (*COLOURS, "alpha")]
    classes = list(zip(CLASSES.values(), CLASS_COLOURS))

    def measured(values: np.ndarray, *bands: Band) -> tuple[np.ndarray, Layout]:
        stored = np.nan_to_num(values, nan=NODATA).astype(np.float32)
        return stored, Layout(bands, np.float32, NODATA, description=NOTICE)

    rasters = {
        "rgb": (rgba, Layout(channels, np.uint8, None, description=NOTICE)),
        "multispectral": measured(np.where(covered, flight.multispectral, np.nan), *MICASENSE),
        "dsm": measured(site.terrain(x, y[:, None]) + height, Band("dsm")),
        "height": measured(height, Band("height", "height")),
        "truth": (flight.species * seen, Layout([Band("class")], np.uint8, 0, True, classes, NOTICE)),
    }
    steps = runner.split(*(values.nbytes for values, _ in rasters.values()))
    for (key, (values, layout)), step in zip(rasters.items(), steps):
        grid = site.site_grid(round(site.WIDTH / values.shape[-1], 6))
        write_tiles(paths[key], grid, layout, [(grid.extent, values)], step)
        step.progress.advance(1)


def _write_fieldwork(paths: dict[str, Path], flight: Flight, plots: list[site.Plot], seed: int, cut: int) -> None:
    random = np.random.default_rng([seed, cut, 4])
    subplots, sheet = [], []
    for plot in plots:
        for name, frame in plot.frames.items():
            cover = round(float(np.mean(flight.species[frame.slices(site.PIXEL)] == CLOVER)), 4)
            ids = {"subplot": name, "plot": plot.name, "replicate": plot.replicate, "cut": cut}
            subplots.append((polygon(frame.corners), {**ids, "true_clover_cover": cover}))
            grams = {f"{species}_g": weight for species, weight in harvest(flight, frame, random).items()}
            sheet.append({"subplot": name, "cut": cut, **grams})
    corners = [plots[place].box.corners[corner] for corner, place in enumerate((0, 1, -1, -2))]
    layers: dict[str, Sequence[Feature]] = {
        "subplots": subplots,
        "corners": [
            (point(x, y, round(float(site.terrain(x, y)), 3)), {"corner": place})
            for place, (x, y) in enumerate(corners, 1)
        ],
        "ground_points": [(point(x, y, z), {"z": z}) for x, y, z in site.ground_points(seed).tolist()],
        "plots": [
            (polygon(box.corners), {"plot": name, "replicate": replicate, "mixture": mixture})
            for name, replicate, mixture, box, _ in plots
        ],
        "patches": [
            (polygon(outline), {"class": name, "replicate": plot.replicate})
            for plot, name, outline in draw_patches(flight.species, plots, random)
        ],
    }
    for key, features in layers.items():
        write_layer(paths[key], features, NOTICE)
    book = [
        {"plot": number, "name": plot.name, "replicate": plot.replicate, "mixture": plot.mixture}
        for number, plot in enumerate([*plots[::2], *plots[::-2]], 1)
    ]
    for key, rows in {"harvest": sheet, "field_book": book}.items():
        with paths[key].open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
