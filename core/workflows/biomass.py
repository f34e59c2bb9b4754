"""Training a biomass model on cut quadrats, each measured on its own flight."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import SwardMapError
from ..features.colour import spectral_image, typical_brightness
from ..learning.regressors.training import train_regressor
from ..learning.samples import Labelled, Samples
from ..learning.training import Training
from ..recipes.cells import CellRecipe, Pasture
from ..recipes.kinds import indicators, kinds_in
from ..recipes.matching import common_scale
from ..recipes.model import Model
from ..recipes.recipe import bands_of
from ..runner import Runner
from ..table import Table
from ..values import Categories
from .flights import Flight
from .harvest import Observed

LARGEST_QUADRAT = 20.0


def pastures_for_training(
    flights: Sequence[Flight], observed: Observed, cell_size: float, unit: str, runner: Runner
) -> list[Pasture]:
    sides = np.sqrt(observed.polygons.on_ground().areas[observed.on_flight.any(axis=0)])
    if not len(sides) or not 0.01 <= np.median(sides) <= LARGEST_QUADRAT:
        raise SwardMapError(f"Quadrats must have a weight, and a side from 0.01 to {LARGEST_QUADRAT:g} m. Check PLOTS.")
    if sides.max() > 1.5 * sides.min():
        runner.warn(
            f"The quadrats' sides run from {sides.min():.2f} to {sides.max():.2f} m, so their maxima are not alike."
        )
    first = flights[0]
    spectral, height_pixel = spectral_image(first.mosaic), (first.height or first.mosaic).grid.pixel_size
    scale, side = (common_scale(spectral), typical_brightness(spectral)), round(float(np.median(sides)), 3)
    recipe = CellRecipe(bands_of(spectral), *scale, side, cell_size, height_pixel, unit)
    return [Pasture.of(recipe, flight.mosaic, flight.height, runner) for flight in flights]


def train_biomass(
    pastures: Sequence[Pasture], observed: Observed, types: dict[str, Categories], training: Training, runner: Runner
) -> tuple[Model, dict[str, Any]]:
    """`types` has the quadrats' paddock type under its column's name, or nothing."""
    measuring, learning = runner.split(1, 10)
    by_flight = [
        (pasture, np.flatnonzero(on_it)) for pasture, on_it in zip(pastures, observed.on_flight) if on_it.any()
    ]
    steps = measuring.split(*[1] * len(by_flight))
    table = Table.stacked(
        pasture.table(observed.polygons.take(rows), step) for (pasture, rows), step in zip(by_flight, steps)
    )
    whole = ~np.isnan(table.matrix(list(table))).any(axis=1)
    if not whole.all():
        runner.warn(f"{(~whole).sum()} quadrats lack valid heights or bands, and are skipped.")
    table, rows = table.take(whole), np.concatenate([rows for _, rows in by_flight])[whole]
    if not len(rows):
        raise SwardMapError("No quadrat has valid heights and bands. Check that the canopy height covers them.")
    types = {name: column.take(rows) for name, column in types.items()}
    kinds, units = kinds_in(types), observed.units(rows, training.folds)
    every = table | indicators(kinds, types)[0]
    samples = Samples(every.matrix(list(every)), observed.values[rows], 0, units.codes, np.ones(len(rows)))
    estimator, figures = train_regressor(Labelled(samples, list(every), [], units), "height_mean", training, learning)
    flights = np.array(observed.flight_names, object)[observed.on_flight.argmax(axis=0)[rows]]
    recipe = pastures[0].recipe
    figures |= {"target": "Biomass", "unit": recipe.unit, "recipe": recipe.to_json(), "features": dict(table)}
    figures["categories"] = {"flight": flights, **{name: column.cells for name, column in types.items()}}
    return Model("value", estimator, training.method, recipe, target="Biomass", kinds=kinds), figures
