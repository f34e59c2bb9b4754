"""A season's plots as one table, with the mean of each treatment."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from ..errors import SwardMapError, listed
from ..table import Table, unique_names
from ..values import Categories, name_of


def summarise_trial(
    plots: Categories,
    flights: Categories,
    treatments: Categories | None,
    values: np.ndarray,
    weights: np.ndarray | None,
) -> tuple[Table, dict[str, Any]]:
    """From one row for each plot and flight. The year's value is the mean of a plot's flights, by weight if given."""
    rows = np.flatnonzero((plots.codes >= 0) & (flights.codes >= 0))
    cells = plots.codes[rows] * len(flights.names) + flights.codes[rows]
    if len(repeated := np.flatnonzero(np.bincount(cells) > 1)):
        pairs = (f"{plots.names[p]} in {flights.names[f]}" for p, f in zip(*np.divmod(repeated, len(flights.names))))
        raise SwardMapError(
            f"These plots occur twice in one flight: {listed(pairs)}. Choose the column with the plots' ids."
        )

    def by_plot(column: np.ndarray) -> np.ndarray:
        grid = np.full((len(plots.names), len(flights.names)), np.nan)
        grid.flat[cells] = column[rows]
        return grid

    grid = by_plot(values)
    weight = np.ones_like(grid) if weights is None else by_plot(weights)
    if (weight < 0).any():
        raise SwardMapError("A weight is negative. Correct it, or leave the cell empty.")
    counted = np.isfinite(grid + weight)
    total = np.where(counted, weight, 0).sum(axis=1)
    annual = np.where(counted, grid * weight, 0).sum(axis=1) / np.where(total > 0, total, np.nan)
    of_plot = _treatments_of(plots, treatments, rows)
    notes = [f"{len(values) - len(rows)} rows have no plot id or no flight, and are skipped."] * (
        len(rows) < len(values)
    )
    if gappy := [name for name, row in zip(plots.names, counted) if not row.all()]:
        notes.append(f"These plots lack a flight, so their annual value is of the others alone: {listed(gappy, 40)}.")
    leading = {"plot": np.array(plots.names, object), **({"treatment": of_plot.cells} if treatments else {})}
    names = unique_names([*leading, "annual", "flights", *flights.names])[len(leading) + 2 :]
    table = Table({**leading, **dict(zip(names, grid.T)), "annual": annual, "flights": counted.sum(axis=1)})
    means = {
        name: {
            "flights": [_mean(column) for column in grid[of_plot.codes == code].T],
            "annual": _mean(annual[of_plot.codes == code]),
        }
        for code, name in enumerate(of_plot.names)
    }
    is_share = bool(np.all((values >= 0) & (values <= 1) | np.isnan(values)))
    figures = {"flights": flights.names, "treatments": means, "weighted": weights is not None, "is_share": is_share}
    return table, {**figures, "plots": dict(table), "notes": notes}


def _treatments_of(plots: Categories, treatments: Categories | None, rows: np.ndarray) -> Categories:
    if treatments is None:
        return Categories.of(["all plots"] * len(plots.names))
    rows, codes = rows[treatments.codes[rows] >= 0], np.full(len(plots.names), -1)
    codes[plots.codes[rows]] = treatments.codes[rows]
    if len(changed := rows[codes[plots.codes[rows]] != treatments.codes[rows]]):
        raise SwardMapError(
            f"The plots {listed(sorted(set(plots.cells[changed])))} have two treatments. Correct their rows."
        )
    return Categories(treatments.names, codes, {})


def _mean(values: np.ndarray) -> dict[str, float]:
    values = values[np.isfinite(values)]
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
    return {"n": len(values), "mean": values.mean() if len(values) else np.nan, "standard_error": error}


def flights_of_layers(layers: Sequence[str], columns: Sequence[Sequence[object]], plots: Categories) -> Categories:
    """Each row's flight, in the order that they come. Layers name the flights where their own names would clash."""
    numbered = unique_names(layers)
    by_layer = [name for name, column in zip(numbered, columns) for _ in column]
    cells = [name_of(cell) or layer for cell, layer in zip(chain(*columns), by_layer)]
    layers_of: dict[tuple[int, str], set[str]] = defaultdict(set)
    for plot, cell, layer in zip(plots.codes.tolist(), cells, by_layer):
        layers_of[plot, cell].add(layer)
    clashing = {cell for (plot, cell), found in layers_of.items() if plot >= 0 and len(found) > 1}
    cells = [layer if cell in clashing else cell for cell, layer in zip(cells, by_layer)]
    places = {name: place for place, name in enumerate(dict.fromkeys(cells))}
    for name, unique in zip(layers, numbered):
        if unique != name and unique in places and layers.count(name) > 1:
            raise SwardMapError(
                f"Several layers are called “{name}”, and nothing says which flight each is. Give each layer once, "
                "and rename them after their flights."
            )
    return Categories(list(places), np.array([places[cell] for cell in cells]), {})
