"""Weed scores from a network that sees each cell's chips. A cell gets the median of its chips' predictions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import map_coordinates

from ...errors import SwardMapError
from ...imagery.image import Image
from ...learning.chip_file import ChipFile
from ...learning.estimator import Estimator
from ...learning.ordinal import Link, median_of_chips
from ...learning.predictors.googlenet import GoogLeNet
from ...recipes.weeds import WeedRecipe, channel_image
from ...runner import Runner
from ...tiles import TILE_SIZE, Window
from ...zones.chips import cut_chips
from ...zones.rasterising import in_pixels
from .lesson import Course, Ground, Learnt

# A chip with fewer valid pixels than this share is left out.
LEAST_VALID = 0.45
MOST_AT_ONCE = 256


@dataclass(frozen=True)
class ByChips:
    recipe: WeedRecipe
    epochs: int = 0
    seed: int = 0

    def gather(self, grounds: Sequence[Ground], runner: Runner) -> ChipFile:
        steps = runner.split(*(len(ground.cells) for ground in grounds))
        batches = (batch for ground, step in zip(grounds, steps) for batch in self._batches(ground, step))
        shape = (len(self.recipe.channels), self.recipe.chip_pixels, self.recipe.chip_pixels)
        return ChipFile.write(runner.scratch("chips") / "chips", shape, batches)

    def _batches(self, ground: Ground, runner: Runner) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        image, (cutting, reading) = channel_image(ground.scene.spectral, self.recipe.channels), runner.split(1, 9)
        chips = cut_chips(ground.polygons.to_crs(image.grid.crs), self.recipe.cell_side, cutting)
        if not len(chips.cells):
            return
        size = 4 * len(chips.cells) * len(image.bands) * self.recipe.chip_pixels**2
        runner.workspace.promise(runner.workspace.folder, size)
        corners = in_pixels(chips.squares, image.grid).points.reshape(-1, 5, 2)
        tiles = np.unique(corners[:, 0, ::-1] // TILE_SIZE, axis=0, return_inverse=True)[1].ravel()
        in_tiles = np.split(np.argsort(tiles, kind="stable"), np.cumsum(np.bincount(tiles))[:-1])
        groups = [group for own in in_tiles for group in np.array_split(own, len(own) // MOST_AT_ONCE + 1)]
        task = partial(_read_chips, image, self.recipe.chip_pixels)
        for group, (kept, pixels) in zip(groups, reading.map(task, (corners[group] for group in groups), len(groups))):
            yield ground.cells[chips.cells[group[kept]]], pixels

    def learn(self, evidence: Sequence[ChipFile], course: Course, final: bool, runner: Runner) -> Learnt:
        from ...learning.googlenet_training import Lesson, train_googlenet

        chips, held_out, names = evidence[0], course.held_out(final), course.scores.names
        predicted = [course.no_predictions() for _ in evidence]
        for fold, (unseen, step) in enumerate(zip(held_out, runner.split(*[1] * len(held_out))), 1):
            training, *testing = step.split(30, *[1] * len(evidence))
            if len(np.unique(chips.cells[~unseen[chips.cells]])) < 2:
                raise SwardMapError("Too few cells have a chip that is at least half valid. Check the mosaics' nodata.")
            ranks = np.where(unseen, -1, course.scores.ranks)
            title = ("Fold" if final else "Artefact chips, fold") + f" {fold}" if unseen.any() else "Final model"
            lesson = Lesson(ranks, course.fields, len(names), course.balanced, self.epochs, self.seed)
            network, history = train_googlenet(chips, lesson, title, training)
            for found, part, test in zip(predicted, evidence, testing):
                found[unseen] = cell_medians(network, part, unseen, len(names), test)[unseen]
        estimator = Estimator.around(network, chips.means.astype(np.float32), self.recipe.channels, names)
        return Learnt(predicted, estimator, Link.unchanged(len(names)), {"epochs": history})


def cell_medians(network: GoogLeNet, chips: ChipFile, wanted: np.ndarray, outputs: int, runner: Runner) -> np.ndarray:
    """As (cell, score). NaN for a cell that is not wanted, or has no chip."""
    medians, chosen = np.full((len(wanted), outputs), np.nan), np.flatnonzero(wanted[chips.cells])
    if len(chosen):
        chosen = chosen[np.argsort(chips.cells[chosen], kind="stable")]
        cells, firsts = np.unique(chips.cells[chosen], return_index=True)
        medians[cells] = list(map(median_of_chips, np.split(network.predict_file(chips, chosen, runner), firsts[1:])))
    return medians


def _read_chips(image: Image, side: int, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which chips have enough valid pixels, and those chips. A gap gets its chip's mean."""
    low, high = corners.min(axis=(0, 1)).astype(int) - 2, corners.max(axis=(0, 1)).astype(int) + 2
    window, steps = Window(*low.tolist(), *(high - low).tolist()), (np.arange(side) + 0.5) / side
    first, down, across = (corners[:, corner, None, None] for corner in (0, 1, 3))
    places = first - low - 0.5 + steps[:, None, None] * (down - first) + steps[:, None] * (across - first)
    places, values = np.moveaxis(places, 3, 0)[::-1], image.read(window)
    valid = np.isfinite(values).all(axis=0)
    weights, *sums = (
        map_coordinates(plane, places, order=1) for plane in (valid.astype(np.float32), *np.where(valid, values, 0))
    )
    kept = weights.mean(axis=(1, 2)) >= LEAST_VALID
    pixels, weights = np.stack(sums, axis=1)[kept], weights[kept, None]
    means = pixels.sum(axis=(2, 3), keepdims=True) / weights.sum(axis=(2, 3), keepdims=True)
    return kept, np.where(weights > 0.5, pixels / weights.clip(0.5), means)
