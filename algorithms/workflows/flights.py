"""The flights of a workflow, and which flight a row says that it is of."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.errors import SwardMapError
from ...core.flight_names import in_another_order, named_apart
from ...core.imagery.height import as_height
from ...core.table import unique_names
from ...core.values import Categories
from ...core.workflows.flights import Flight
from ...core.zones.rasterising import masked
from ..framework.layers import Rows
from ..framework.rasters import path_of

if TYPE_CHECKING:
    from ..framework.job import Job


def read_flights(job: Job) -> list[Flight]:
    mosaics, heights = job.images("INPUT"), [as_height(image) for image in job.images("HEIGHT", with_roles=False)]
    if not mosaics or len(heights) not in (0, len(mosaics)):
        raise SwardMapError(
            f"There are {len(mosaics)} mosaics and {len(heights)} canopy heights. Give one of each for every flight."
        )
    paths, height_paths = ([path_of(layer) for layer in job.raster_layers(name)] for name in ("INPUT", "HEIGHT"))
    if in_another_order(paths, height_paths):
        raise SwardMapError(
            "By the dates or numbers in their paths, the canopy heights are in another order than the mosaics. Give "
            "both in the same order."
        )
    names = unique_names(named_apart([mosaic.name for mosaic in mosaics], paths))
    if outline := job.optional_layer("MASK"):
        mosaics = [masked(mosaic, outline.read(mosaic.grid.crs).polygons, outline.label) for mosaic in mosaics]
    flights = []
    for place, (name, mosaic) in enumerate(zip(names, mosaics)):
        stacked = mosaic.find("height")
        height = heights[place] if heights else None if stacked is None else as_height(mosaic.select([stacked]))
        flights.append(Flight(name, replace(mosaic, name=name), height))
    return flights


def named_flights(job: Job, rows: Rows, required: bool = True) -> Categories | None:
    column = job.text("FLIGHT_FIELD") if job.given("FLIGHT_FIELD") else ""
    return Categories.of(rows.cells(column)) if column and (required or rows.layer.find(column)) else None
