"""The parameters that the training workflows share."""

from __future__ import annotations

from typing import Any

from ...core.learning.classifiers import CLASSIFIERS
from ..framework import parameters as p
from ..segment import criterion
from ..shared import common


def flights(height_optional: bool = True) -> list[Any]:
    return [
        p.rasters("INPUT", "Mosaics", "One for each flight. With several, validation holds out whole flights."),
        p.rasters("HEIGHT", "Canopy heights", "In metres, one for each mosaic and in their order.", height_optional),
    ]


def flight_field() -> Any:
    return p.string(
        "FLIGHT_FIELD",
        "Flight column",
        "Where flights overlap: the samples' column with the flight's layer name, date or number.",
        advanced=True,
    )


def species_inputs() -> list[Any]:
    return [
        *flights(),
        *common.patches(),
        p.layer("PLOTS", "Plots", "Only these are mapped, and each gets its figures.", optional=True),
        common.group_field(),
        flight_field(),
        common.not_vegetation(" Left empty, those with names like soil, bare or litter.", advanced=True),
        common.merge(),
        p.choice(
            "RECIPE",
            "Recipe",
            "“default” uses structure at several scales, and carries over to other days. “pranga2024” is the clover "
            "study's colour statistics and random forest.",
            ["default", "pranga2024"],
            advanced=True,
        ),
        p.choice("METHOD", "Method", "“recipe” leaves it to the recipe.", ["recipe", *CLASSIFIERS], advanced=True),
        p.choice(
            "RULE",
            "Labelling rule",
            "As in “Label objects”. “recipe” leaves it to the recipe.",
            ["recipe", *common.LABEL_RULES],
            advanced=True,
        ),
        common.engine(advanced=True),
        common.folds(),
        *common.tuning(),
        *common.band_meanings(),
    ]


def segment_sizes() -> list[Any]:
    left_empty = "As in “Mean-shift segmentation”. Left empty, the recipe chooses."
    return [
        p.choice(
            "SEGMENTER",
            "Segmenter",
            "“meanshift” uses the two radii and the smallest segment, “multiresolution” scale, shape and compactness.",
            ["meanshift", "multiresolution"],
            advanced=True,
        ),
        p.integer("SPATIAL_RADIUS", "Spatial radius (pixels)", left_empty, None, 1, 100, advanced=True),
        p.number("RANGE_RADIUS", "Range radius (band values)", left_empty, None, 1e-9, 1e9, advanced=True),
        p.integer("MIN_SIZE", "Smallest segment (pixels)", left_empty, None, 1, 10_000, advanced=True),
        criterion.scale(" Images that are not 8-bit are first brought to a brightness of 100.", advanced=True),
        *criterion.shape(advanced=True),
    ]


def map_and_plots(title: str, text: str) -> list[Any]:
    return [
        p.raster_output("OUTPUT_MAP", title, text, optional=True),
        p.layer_output("OUTPUT_PLOTS", "Plot figures", "The plots with their figures, a row for each flight.", True),
    ]


def sample_groups() -> Any:
    return p.column(
        "GROUP_FIELD",
        "Group column",
        "Its groups are held out whole: replicate, field or date. Left empty, flights or blocks of ground.",
        "PLOTS",
        optional=True,
    )


def zones() -> Any:
    text = "For biomass: parts of paddocks with a type of their own, in the same column."
    return p.layer("ZONES", "Paddock zones", text, optional=True, advanced=True)


def artefacts(advanced: bool = False) -> list[Any]:
    text = "For weeds: polygons or lines on tramlines, hedges and trees. The parts of cells under them are left out."
    return [
        p.layer("ARTEFACTS", "Artefact mask", text, p.POLYGONS + p.LINES, optional=True, advanced=advanced),
        p.number("LINE_WIDTH", "Width of its lines (m)", "For a mask of lines.", 0.5, 0.001, 100, advanced=True),
    ]


def weediness() -> Any:
    text = "For weeds by segments: where in each cell they are, from 0 to 1. It is not a cover."
    return p.raster_output("OUTPUT_WEEDS", "Weediness", text, optional=True, ticked=False)
