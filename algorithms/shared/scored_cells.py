"""Reading back the cells that a weed model has scored, or that were scored on foot."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.errors import SwardMapError, listed
from ...core.ordinal import as_numbers, read_order, read_scores
from ...core.values import Categories, NotNumbersError, name_key, numbers
from ..framework.layers import Rows

if TYPE_CHECKING:
    from ..framework.job import Job

# By the column with the likeliest score, how the names of the columns with the probabilities start.
PREFIXES = {"prediction": "prob_", "held_out": "held_prob_"}


class Infestation(NamedTuple):
    scores: list[str]
    threshold: str
    chosen: np.ndarray
    # Each cell's probability of reaching the threshold, and of more than the lowest score. NaN without a score.
    infested: np.ndarray
    weedy: np.ndarray
    notes: list[str]


def read_infestation(job: Job, cells: Rows) -> Infestation:
    """From SCORE_FIELD, SCORE_ORDER and THRESHOLD."""
    layer, column, threshold = cells.layer, cells.layer.column(job.text("SCORE_FIELD")), job.text("THRESHOLD")
    prefix = PREFIXES.get(column.casefold())
    notes: list[str] = []
    order = read_order(job.text("SCORE_ORDER")) or _order_in(cells, column, prefix, notes)
    scores = read_scores(cells.cells(column), column, order)
    if not (scores.ranks >= 0).any():
        raise SwardMapError(f"No cell of {layer.label} has a score in “{column}”.")
    first = _first_sprayed(scores.names, threshold, is_whole_scale=bool(order))
    job.runner.info(
        f"Sprayed are the scores {listed(scores.names[first:])}, and not {listed(scores.names[:first]) or 'none'}."
    )
    infested, weedy = (np.where(scores.ranks < 0, np.nan, scores.ranks >= least) for least in (first, 1))
    if prefix and any(name.casefold().startswith(prefix[:5]) and name != column for name in layer.columns):
        probabilities = _probabilities(cells, prefix, scores.names, scores.ranks >= 0)
        infested, weedy = (probabilities[:, least:].sum(axis=1) + 0 * weedy for least in (first, 1))
        if layer.find("outside_training") and (strange := int((cells.numbers("outside_training") == 1).sum())):
            notes.append(
                f"{strange} cells are unlike what the model was trained on, so more may be missed than is expected "
                "here."
            )
        if prefix == "prob_" and layer.find("held_out"):
            notes.append(
                "The model was trained on these cells, so it misses fewer than in a new field. Try the column held_out."
            )
    else:
        notes.append(
            f"“{column}” has no probabilities, so its scores are taken as certain, and no infested cell as missed."
        )
    return Infestation(scores.names, threshold or scores.names[first], scores.ranks >= first, infested, weedy, notes)


def _order_in(cells: Rows, column: str, prefix: str | None, notes: list[str]) -> list[str]:
    """The model's scale, from its column or else from those of the probabilities. Empty for scores taken on foot."""
    given = Categories.of(cells.cells(column)).names
    scales = Categories.of(cells.cells("scale")).names if cells.layer.find("scale") else []
    if len(scales) == 1 and ";" in scales[0] and (prefix or as_numbers(given) is None):
        return read_order(scales[0])
    names = [name[len(prefix) :] for name in cells.layer.columns if prefix and name.casefold().startswith(prefix)]
    if as_numbers(given) is not None:
        names = [name for name in names if as_numbers([name]) is not None]
    if len(names) < 2 or not set(map(name_key, given)) <= set(map(name_key, names)):
        return []
    if as_numbers(names) is not None:
        return sorted(names, key=float)
    notes.append(
        f"The order of the scores is taken from that of the columns: {listed(names, 20)}. Else give SCORE_ORDER."
    )
    return names


def _probabilities(cells: Rows, prefix: str, names: list[str], scored: np.ndarray) -> np.ndarray:
    # Other programs cut a shapefile's names at ten letters.
    columns = [cells.layer.find(prefix + name) or cells.layer.find((prefix + name)[:10]) for name in names]
    found = np.column_stack([cells.numbers(column) if column else np.zeros(len(cells)) for column in columns])
    if (np.abs(found[scored].sum(axis=1) - 1) > 0.03).any():
        raise SwardMapError(
            f"The probabilities of {listed(names, 20)} do not add up to 1 in {cells.layer.label}. Check that each "
            "score "
            f"has its {prefix} column, and that SCORE_ORDER names them all."
        )
    return found


def _first_sprayed(names: list[str], threshold: str, is_whole_scale: bool) -> int:
    keys, values = list(map(name_key, names)), as_numbers(names)
    if not threshold and (len(names) < 2 or not (is_whole_scale or names[0] == "0")):
        raise SwardMapError(f"The cells have the scores {listed(names)}. Give the one to spray from in THRESHOLD.")
    if not threshold or name_key(threshold) in keys:
        return keys.index(name_key(threshold)) if threshold else 1
    with suppress(NotNumbersError):
        if (
            values is not None
            and (np.diff(values) > 0).all()
            and np.isfinite(least := numbers([threshold], "THRESHOLD")[0])
        ):
            return int(np.searchsorted(values, least))
    raise SwardMapError(f"THRESHOLD is “{threshold}”, and the scores are {listed(names, 20)}. Give one of them.")
