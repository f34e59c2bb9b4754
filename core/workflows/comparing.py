"""The same training on a grid of segmentation parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from ..classes import looks_bare
from ..errors import SwardMapError
from ..estimation.calibration import leave_one_out
from ..imagery.pictures import as_png, in_colour, with_outlines
from ..learning.scores.values import regression_scores
from ..recipes.model import Model
from ..recipes.recipe import Segmenting
from ..recipes.scene import Scene
from ..runner import Runner
from ..segmentation.meanshift import MeanShift, link_pixels, merge_regions
from ..tiles import Window
from ..zones.labelling import REQUIRED_SHARE, choose_patches
from ..zones.pixel_overlaps import pixel_overlaps
from ..zones.polygons import Polygons
from ..zones.rasterising import in_pixels
from ..zones.segments import Segments
from .applying import apply_to_segments
from .species import Teaching, gather_examples, learn_species

MOST_COMBINATIONS = 60
PICTURE_SIDE = 120


@dataclass(frozen=True)
class Weighed:
    plots: Polygons
    shares: np.ndarray
    on_flight: np.ndarray
    # The class whose share of the vegetation is set against the weighed share.
    target_class: str


def compare_segmentations(
    teaching: Teaching,
    lists: tuple[Sequence[int], Sequence[float], Sequence[int]],
    weighed: Weighed | None,
    not_vegetation: Sequence[str],
    runner: Runner,
) -> dict[str, Any]:
    """`lists` has the spatial radii, the range radii and the minimum sizes."""
    count = int(np.prod([len(values) for values in lists]))
    if count > MOST_COMBINATIONS:
        raise SwardMapError(f"That is {count} combinations, and at most {MOST_COMBINATIONS} are compared at once.")
    rows = []
    for (variant, segments), step in zip(_segmentations(teaching, lists, weighed, runner), runner.split(*[1] * count)):
        rows.append(_assess(variant, segments, weighed, not_vegetation, step))
    best = max(rows, key=lambda row: row["macro_f1"])
    shared = {name: best[name] for name in ("method_title", "validation", "notes")}
    return {**shared, "rule": teaching.rule, "segmentations": rows, "best": rows.index(best)}


def _segmentations(
    teaching: Teaching,
    lists: tuple[Sequence[int], Sequence[float], Sequence[int]],
    weighed: Weighed | None,
    runner: Runner,
) -> Iterator[tuple[Teaching, dict[int, Segments]]]:
    """The built-in engine smooths once for each pair of radii."""
    recipe, regions = teaching.scenes[0].recipe, {}
    for flight, scene in enumerate(teaching.scenes):
        parts = [teaching.region(flight)]
        if weighed is not None:
            parts.append(weighed.plots.take(np.flatnonzero(weighed.on_flight[flight])).to_crs(scene.spectral.grid.crs))
        if any(map(len, parts)):
            regions[flight] = Polygons.joined(parts)
    steps = iter(runner.split(*[1] * int(np.prod([len(values) for values in lists]))))
    for spatial, spectral in product(lists[0], lists[1]):
        linked = {}
        for size in lists[2]:
            still = next(steps).split(0, 1)[0]
            changed = replace(recipe, segmenting=Segmenting(recipe.segmenting.engine, spatial, spectral, size))
            scenes, segments = [replace(scene, recipe=changed) for scene in teaching.scenes], {}
            for flight, region in regions.items():
                image, settings = scenes[flight].to_segment(region)
                if changed.segmenting.engine != "builtin" or not isinstance(settings, MeanShift):
                    segments[flight] = scenes[flight].segment(region, still)
                    continue
                if flight not in linked:
                    runner.info(
                        f"Smoothing “{teaching.flight_names[flight]}” with the radii {spatial} and {spectral:g}."
                    )
                    linked[flight] = link_pixels(image, settings.spatial_radius, settings.range_radius, still)
                segments[flight] = merge_regions(image, linked[flight], settings, still)
            yield replace(teaching, scenes=scenes), segments


def _assess(
    teaching: Teaching,
    segments: dict[int, Segments],
    weighed: Weighed | None,
    not_vegetation: Sequence[str],
    runner: Runner,
) -> dict[str, Any]:
    gathering, learning, applying = runner.split(2, 4, weighed is not None)
    taught = [flight for flight in segments if teaching.on_flight[flight].any()]
    steps = zip(taught, gathering.split(*[1] * len(taught)))
    examples = [gather_examples(teaching, flight, segments[flight], step) for flight, step in steps]
    model, figures = learn_species(teaching, examples, not_vegetation, learning)
    by_rule, pixels = dict.fromkeys(REQUIRED_SHARE, 0), 0.0
    for flight in taught:
        patches = teaching.patches.take(np.flatnonzero(teaching.on_flight[flight]))
        shared, sizes = pixel_overlaps(segments[flight], patches.polygons, applying.split(0, 1)[0])
        pixels += sizes.sum()
        for rule in by_rule:
            by_rule[rule] += int((choose_patches(shared, sizes, patches, rule)[0] >= 0).sum())
    kept = ("overall_accuracy", "kappa", "macro_f1", "f1", "method_title", "validation", "notes")
    return {
        **vars(teaching.scenes[0].recipe.segmenting),
        **{name: figures[name] for name in kept},
        "mean_size": pixels / sum(segments[flight].count for flight in taught),
        "samples_by_rule": by_rule,
        "picture": _picture(teaching, taught[0], segments[taught[0]]),
        **({} if weighed is None else _against_harvest(model, teaching.scenes, segments, weighed, applying)),
    }


def _picture(teaching: Teaching, flight: int, segments: Segments) -> str:
    """Always of the same place: the middle of the largest patch of plants."""
    grid, patches = segments.grid, teaching.patches.take(np.flatnonzero(teaching.on_flight[flight]))
    pixels = in_pixels(patches.polygons, grid)
    is_plant = np.array([not looks_bare(name or "bare") for name in patches.classes.cells])
    x, y = (pixels.middles[np.argmax(pixels.areas * (is_plant + 1e-6))] - PICTURE_SIDE / 2).astype(int).tolist()
    window = Window(x, y, PICTURE_SIDE, PICTURE_SIDE)
    return as_png(with_outlines(in_colour(teaching.scenes[flight].spectral, window), segments.labels(window)))


def _against_harvest(
    model: Model, scenes: Sequence[Scene], segments: dict[int, Segments], weighed: Weighed, runner: Runner
) -> dict[str, Any]:
    cover, flights = np.full(len(weighed.shares), np.nan), np.flatnonzero(weighed.on_flight.any(axis=1)).tolist()
    for flight, step in zip(flights, runner.split(*[1] * len(flights))):
        mapping, summing = step.split(9, 1)
        mapped = apply_to_segments(model, scenes[flight], segments[flight], runner.scratch("map") / "map.tif", mapping)
        rows = np.flatnonzero(weighed.on_flight[flight])
        cover[rows] = mapped.plot_table(weighed.plots.take(rows), summing).get(f"share_{weighed.target_class}", np.nan)
    known = np.isfinite(cover + weighed.shares)
    if known.sum() < 4:
        return {"dry_matter_squared_correlation": None, "dry_matter_r2": None}
    cover, shares = cover[known], weighed.shares[known]
    return {
        "dry_matter_squared_correlation": regression_scores(shares, cover)["squared_correlation"],
        "dry_matter_r2": regression_scores(shares, leave_one_out(cover, shares))["r2"],
    }
