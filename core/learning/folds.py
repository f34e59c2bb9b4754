"""Folds that keep neighbours together. Random folds flatter, because near samples are alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import SwardMapError
from ..spread import even_draw
from ..values import Categories

BLOCKS_PER_FOLD = 3


@dataclass(frozen=True)
class Units:
    """What is never split across folds. `kind` is `flights`, `groups`, `blocks`, `patches` or `rows`."""

    kind: str
    codes: np.ndarray
    names: list[str]


def choose_units(
    count: int,
    folds: int,
    groups: Categories | None,
    patches: Categories | None,
    positions: np.ndarray | None,
) -> Units:
    """The given groups, else blocks of ground, else whatever there is. A patch always stays whole."""
    patch = np.arange(count)
    if patches is not None:
        patch = np.unique(np.where(patches.codes >= 0, patches.codes, -1 - patch), return_inverse=True)[1]
    if groups is not None and groups.names:
        names = [*groups.names, "(no group)"]
        used, codes = np.unique(_commonest(groups.codes % len(names), patch)[patch], return_inverse=True)
        return Units("groups", codes, [names[code] for code in used])
    if positions is not None and np.isfinite(positions).all():
        middles = np.column_stack([np.bincount(patch, axis) / np.bincount(patch) for axis in positions.T])
        blocks = _blocks(middles, BLOCKS_PER_FOLD * max(folds, 2))
        return Units("blocks", blocks[patch], [f"block {block + 1}" for block in range(blocks.max() + 1)])
    return Units("rows" if patches is None else "patches", patch, [""] * (patch.max() + 1))


def _commonest(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    pairs, counts = np.unique(np.column_stack([owners, values]), axis=0, return_counts=True)
    commonest = np.zeros(owners.max() + 1, np.int64)
    for owner, value in pairs[np.argsort(counts, kind="stable")]:
        commonest[owner] = value
    return commonest


def _blocks(points: np.ndarray, count: int) -> np.ndarray:
    """Halve the fullest block across its longer side until there are enough."""
    blocks = np.zeros(len(points), np.int64)
    for block in range(1, min(count, len(points))):
        members = np.flatnonzero(blocks == np.argmax(np.bincount(blocks)))
        along = points[members, np.argmax(np.ptp(points[members], axis=0))]
        blocks[members[np.argsort(along, kind="stable")[len(members) // 2 :]]] = block
    return blocks


def one_group() -> SwardMapError:
    return SwardMapError(
        "All samples are in one group, so none can be held out for validation. Choose a group column with "
        "several values, or leave it empty to use blocks of ground."
    )


def deal_folds(units: np.ndarray, strata: np.ndarray, folds: int) -> np.ndarray:
    """Each row's fold. Units go one by one to the fold that has least of what they bring."""
    _, units = np.unique(units, return_inverse=True)
    if units.max() == 0:
        raise one_group()
    if units.max() < folds:
        return units
    shares = np.zeros((units.max() + 1, strata.max() + 1))
    np.add.at(shares, (units, strata), 1)
    shares /= np.maximum(shares.sum(axis=0), 1)
    # A fixed shuffle, so that units of equal weight are not dealt in the table's order.
    shuffle = even_draw(len(shares))
    held, fold_of = np.zeros((folds, shares.shape[1])), np.zeros(len(shares), np.int64)
    for unit in np.lexsort((shuffle, -shares.max(axis=1))):
        fold_of[unit] = np.lexsort((held.sum(axis=1), (held @ shares[unit]).round(12)))[0]
        held[fold_of[unit]] += shares[unit]
    return np.asarray(fold_of[units])


def describe_folds(units: Units, folds: np.ndarray, score: str, per_row: np.ndarray) -> dict[str, Any]:
    """For a report: what each fold holds out, and the mean of a score over its rows."""
    return {
        "by": units.kind,
        "units": len(np.unique(units.codes)),
        "folds": [
            {
                "groups": [units.names[unit] for unit in np.unique(units.codes[held_out]) if units.names[unit]],
                "samples": held_out.sum(),
                score: per_row[held_out].mean(),
            }
            for held_out in (folds == fold for fold in np.unique(folds))
        ],
    }
