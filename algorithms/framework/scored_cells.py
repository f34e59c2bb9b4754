"""Reading back the cells that a weed model has scored."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.errors import SwardMapError, listed
from ...core.ordinal import as_numbers, read_order, read_scores
from ...core.values import Categories, NotNumbersError, name_key, numbers
from .layers import Rows

if TYPE_CHECKING:
    from .job import Job


class Infestation(NamedTuple):
    threshold: str
    chosen: np.ndarray
    # Each cell's probability of reaching the threshold, and of more than the lowest score. NaN without a score.
    infested: np.ndarray
    weedy: np.ndarray
    notes: list[str]


def read_infestation(job: Job, cells: Rows) -> Infestation:
    """From SCORE_FIELD, SCORE_ORDER and THRESHOLD."""
    layer, column, threshold = cells.layer, cells.layer.column(job.text("SCORE_FIELD")), job.text("THRESHOLD")
    stated, modelled = read_order(job.text("SCORE_ORDER")), _modelled_scores(cells, column, threshold)
    scores = read_scores(cells.cells(column), column, stated or list(modelled))
    if not (scores.ranks >= 0).any():
        raise SwardMapError(f"No cell of {layer.label} has a score in “{column}”.")
    first, notes = _first_sprayed(scores.names, threshold), []
    infested, weedy = (np.where(scores.ranks < 0, np.nan, scores.ranks >= least) for least in (first, 1))
    columns = [modelled.get(name) or layer.find(f"prob_{name}") for name in scores.names]
    # The probabilities are of a model's prediction, and say nothing of a score that was taken on foot.
    if column.casefold() == "prediction" and all(columns):
        probabilities = np.column_stack([cells.numbers(str(name)) for name in columns])
        infested, weedy = (probabilities[:, least:].sum(axis=1) + 0 * weedy for least in (first, 1))
        if layer.find("outside_training") and (strange := int((cells.numbers("outside_training") == 1).sum())):
            notes.append(
                f"{strange} cells are unlike what the model was trained on, so more may be missed than is expected "
                "here."
            )
    else:
        notes.append(
            f"“{column}” has no probabilities, so its scores are taken as certain, and no infested cell as missed."
        )
    return Infestation(threshold or scores.names[first], scores.ranks >= first, infested, weedy, notes)


def _modelled_scores(cells: Rows, column: str, threshold: str) -> dict[str, str]:
    """The prob_ columns by their scores, in order. Nothing, if they are not of this column's scale."""
    found = {name: name[len("prob_") :] for name in cells.layer.columns if name.casefold().startswith("prob_")}
    scores = Categories.of(cells.cells(column)).names
    # A shapefile has cut their names, so those that are known are put back.
    for score in [threshold, *scores]:
        if (name := cells.layer.find(f"prob_{score}")) in found:
            found[str(name)] = score
    if len(found) < 2 or not set(map(name_key, scores)) <= set(map(name_key, found.values())):
        return {}
    values = as_numbers(list(found.values()))
    in_order = (
        list(found)
        if values is None or (np.diff(values) < 0).all()
        else np.array(list(found))[values.argsort()].tolist()
    )
    return {found[name]: name for name in in_order}


def _first_sprayed(names: list[str], threshold: str) -> int:
    keys, values = list(map(name_key, names)), as_numbers(names)
    if not threshold and len(names) < 2:
        raise SwardMapError(f"Every cell has the score {names[0]}. Give the score to spray from in THRESHOLD.")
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
