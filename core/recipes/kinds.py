"""Categorical predictors, such as a paddock's type, as one column for each of their values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ..errors import SwardMapError
from ..table import Table
from ..values import Categories, name_key

MOST_KINDS = 100

# By column, the values that training had.
Kinds = Mapping[str, Sequence[str]]


def kinds_in(columns: Mapping[str, Categories]) -> dict[str, list[str]]:
    for name, column in columns.items():
        if len(column.names) > MOST_KINDS:
            raise SwardMapError(f"“{name}” has {len(column.names)} values, and a category has at most {MOST_KINDS}.")
    return {name: column.names for name, column in columns.items() if column.names}


def indicator_names(kinds: Kinds) -> list[str]:
    return [f"{column} = {value}" for column, values in kinds.items() for value in values]


def indicators(kinds: Kinds, columns: Mapping[str, Categories]) -> tuple[Table, np.ndarray]:
    """Also which rows have a value that training had not. Those count as an even mix of the known ones."""
    planes, unseen = [], np.array(False)
    for column, values in kinds.items():
        places = {name_key(value): place for place, value in enumerate(values)}
        codes = np.array([*(places.get(name_key(name), -1) for name in columns[column].names), -1])[
            columns[column].codes
        ]
        planes += list(np.vstack([np.eye(len(values)), np.full(len(values), 1 / len(values))])[codes].T)
        unseen = unseen | (codes < 0)
    return Table(dict(zip(indicator_names(kinds), planes))), unseen
