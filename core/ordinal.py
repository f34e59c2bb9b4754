"""Scores on an ordered scale, such as 0 to 4, or absent, low, medium and high."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .classes import Colour
from .errors import SwardMapError, listed
from .values import Categories, NotNumbersError, is_missing, name_key, name_of, names_at, numbers, refuse_missing_codes

MOST_SCORES = 20
# From pale yellow to dark red. The lightness alone gives the order.
_RAMP = np.array([(255, 247, 176), (254, 204, 92), (253, 141, 60), (227, 26, 28), (128, 0, 38)])


@dataclass(frozen=True)
class Scores:
    # From the fewest weeds to the most.
    names: list[str]
    # Each row's place in `names`, or −1.
    ranks: np.ndarray

    @property
    def column(self) -> np.ndarray:
        """Numbers where the names are, so that they can be compared in expressions."""
        values = as_numbers(self.names)
        if values is None:
            return names_at(self.names, self.ranks)
        return np.ma.masked_array(
            values.astype(np.int64 if (values % 1 == 0).all() else float)[self.ranks], self.ranks < 0
        )


def as_numbers(names: Sequence[str]) -> np.ndarray | None:
    plain = all(re.fullmatch(r"-?\d{1,15}(\.\d+)?(e-\d+)?", name) for name in names)
    return np.array(names, float) if plain else None


def read_order(text: str) -> list[str]:
    """From a list such as `absent, low, high`. With semicolons between them, names may hold commas."""
    names = list(filter(None, map(name_of, text.split(";") if ";" in text else re.split(r",|\n|(?<=\s)<(?=\s)", text))))
    if len(set(map(name_key, names))) < len(names) or len(names) == 1 or len(names) > MOST_SCORES:
        raise SwardMapError(
            f"SCORE_ORDER is “{text}”. Name 2 to {MOST_SCORES} scores, each once, like absent, low, medium, high."
        )
    return names


def read_scores(cells: Sequence[object], column: str, order: Sequence[str]) -> Scores:
    """Without an order, the cells must be numbers."""
    if order:
        return _in_order(Categories.of(cells), column, list(order))
    try:
        values = numbers(cells, column)
    except NotNumbersError as error:
        names = [name for name in Categories.of(cells).names if not is_missing(name)]
        if any(name[0].isdigit() and as_numbers([name]) is not None for name in names):
            raise SwardMapError(f"{error} If it is a score, name all scores in SCORE_ORDER.") from None
        raise SwardMapError(
            f"The scores in “{column}” are names: {listed(names)}. Give them in SCORE_ORDER, from the fewest weeds to "
            "the most, with commas between them."
        ) from None
    refuse_missing_codes(column, values)
    known = np.unique(values[np.isfinite(values)])
    if len(known) > 2 and known[-1] in (99, 999, 9999) and known[-2] <= 10:
        raise SwardMapError(
            f"“{column}” has {known[-1]:g} beside scores up to {known[-2]:g}, which looks like a code for a missing "
            "value. "
            "Leave such cells empty, or name all scores in SCORE_ORDER."
        )
    return Scores(
        [str(name_of(value)) for value in known], np.where(np.isfinite(values), np.searchsorted(known, values), -1)
    )


def _in_order(found: Categories, column: str, order: list[str]) -> Scores:
    places = {name_key(name): place for place, name in enumerate(order)}
    # “none” is the usual word for a missing value, and also for no weeds.
    strangers = [
        name
        for name in found.names
        if name_key(name) not in places and (name.casefold() == "none" or not is_missing(name))
    ]
    if strangers:
        raise SwardMapError(
            f"“{column}” has the scores {listed(strangers)}, which are not among {listed(order, 20)}. Correct them, "
            "or add them to SCORE_ORDER."
        )
    return Scores(order, np.array([*(places.get(name_key(name), -1) for name in found.names), -1])[found.codes])


def score_colours(count: int) -> list[Colour]:
    places = np.linspace(0, len(_RAMP) - 1, count)
    channels = (np.interp(places, np.arange(len(_RAMP)), channel).round().astype(int).tolist() for channel in _RAMP.T)
    return list(zip(*channels))
