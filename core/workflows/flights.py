"""Flights, and which samples and plots belong to which."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import SwardMapError, listed
from ..features.statistics import Moments
from ..flight_names import date_in, match_flights
from ..imagery.image import Image
from ..recipes.recipe import Recipe
from ..recipes.scene import Choices, Scene, make_recipe
from ..runner import Runner
from ..table import Table
from ..values import Categories
from ..zones.polygons import Polygons
from ..zones.rasterising import PolygonZones, no_overlap
from ..zones.summary import measure_zones


@dataclass(frozen=True)
class Flight:
    name: str
    mosaic: Image
    height: Image | None


def recipe_for_training(flights: Sequence[Flight], choices: Choices) -> Recipe:
    """The coarsest flight makes the recipe, so that the others lose detail and none has to invent it."""
    coarsest = max(flights, key=lambda flight: round(np.log(flight.mosaic.grid.pixel_size), 1))
    return make_recipe(coarsest.mosaic, all(flight.height for flight in flights), choices)


def scenes_for_training(flights: Sequence[Flight], choices: Choices, runner: Runner) -> list[Scene]:
    recipe = recipe_for_training(flights, choices)
    runner.info(
        f"The model uses the bands {listed(band.name for band in recipe.bands)}{' and height' * recipe.uses_height}."
    )
    runner.info(f"{recipe.segmenting}.")
    return [Scene.of(recipe, flight.mosaic, flight.height, runner) for flight in flights]


def on_flights(
    polygons: Polygons, named: Categories | None, flights: Sequence[Flight], what: str, runner: Runner
) -> np.ndarray:
    """Which polygons have valid pixels in which flights, as (flight, polygon). `named` narrows that to one each."""
    found = np.zeros((len(flights), len(polygons)), bool)
    for place, (flight, step) in enumerate(zip(flights, runner.split(*[1] * len(flights)))):
        measure = Moments(flight.mosaic.select([0]), ("count",))
        (counts,) = measure_zones(PolygonZones(polygons, flight.mosaic.grid), [measure], step).values()
        found[place] = counts > 0
    if not found.any():
        raise no_overlap(what, listed(f"“{flight.name}”" for flight in flights))
    if named is not None:
        places = match_flights(named.names, [flight.name for flight in flights])
        runner.info(
            "Flights: "
            + listed(f"“{name}” is “{flights[place].name}”" for name, place in zip(named.names, places) if place >= 0)
            + "."
        )
        if strangers := [name for name, place in zip(named.names, places) if place < 0]:
            runner.warn(
                f"{what} also has the flights {listed(strangers)}, which were not given. Their rows are skipped."
            )
        found &= np.array([*places, -1])[named.codes] == np.arange(len(flights))[:, None]
    return found


def samples_on_flights(
    polygons: Polygons, named: Categories | None, flights: Sequence[Flight], what: str, runner: Runner
) -> np.ndarray:
    """The same for samples, each of which describes one day."""
    found = on_flights(polygons, named, flights, what, runner)
    if (found.sum(axis=0) > 1).any():
        raise SwardMapError(
            f"The flights overlap, so it is not known which one each row of {what} describes. Add a column with "
            f"the flight's name or number ({listed(flight.name for flight in flights)}), and give it in FLIGHT_FIELD."
        )
    if not found.any():
        raise no_overlap(what, "the flights that its rows name")
    if lost := int((~found.any(axis=0)).sum()):
        runner.warn(f"{lost} of the {len(polygons)} rows of {what} lie on no flight, and are skipped.")
    return found


def flight_columns(name: str, rows: int) -> Table:
    return Table({"flight": np.full(rows, name, object), "date": np.full(rows, date_in(name), object)})


def stacked_flights(tables: Sequence[Table]) -> Table:
    """Without the column `date` where no flight has one."""
    table = Table.stacked(tables)
    return Table({name: column for name, column in table.items() if name != "date" or any(column)})
