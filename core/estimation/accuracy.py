"""A map's accuracy against independent labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import SwardMapError, listed
from ..learning.scores.classes import classification_scores
from ..values import Categories


def assess(
    shared: np.ndarray,
    map_classes: Sequence[str],
    reference: Categories,
    one_each: bool,
    mapped_areas: np.ndarray | None,
) -> dict[str, Any]:
    """`shared` is how much of each map class each label has, as (label, class).

    With `one_each`, a label counts once, for the class that it has most of. `mapped_areas` says that the labels
    are a probability sample.
    """
    both = Categories.of([*map_classes, *reference.names])
    in_map, in_reference = both.codes[: len(map_classes)], both.codes[len(map_classes) :]
    if not set(in_map) & set(in_reference):
        raise SwardMapError(
            f"The map has the classes {listed(map_classes)}, and the labels have {listed(reference.names)}. "
            "Choose the column that names the classes as the map does."
        )
    usable = (reference.codes >= 0) & shared.any(axis=1)
    amounts = np.eye(len(map_classes), dtype=int)[shared.argmax(axis=1)] if one_each else shared
    matrix = np.zeros((len(both.names), len(both.names)), amounts.dtype)
    np.add.at(matrix, (in_reference[reference.codes[usable], None], in_map), amounts[usable])
    figures = {**classification_scores(matrix, both.names), "labels": usable.sum(), "notes": []}
    if skipped := len(usable) - usable.sum():
        figures["notes"].append(f"{skipped} labels have no class or lie where the map has none, and are skipped.")
    if unknown := [both.names[code] for code in in_reference if code not in in_map]:
        figures["notes"].append(
            f"The map has no class {listed(unknown)}, so those labels count as wrong. "
            "If it has another name there, use MERGE."
        )
    if mapped_areas is not None:
        figures["adjusted"] = adjusted_areas(matrix, np.bincount(in_map, mapped_areas, len(both.names)), both.names)
    return figures


def adjusted_areas(matrix: np.ndarray, mapped: np.ndarray, classes: Sequence[str]) -> dict[str, Any]:
    """Olofsson et al. 2014, for a sample that is simple or stratified by map class. Errors are standard errors."""
    counts = matrix.T.astype(float)
    sizes, weights = counts.sum(axis=1), mapped / mapped.sum()
    if thin := [name for name, size, area in zip(classes, sizes, mapped) if area > 0 and size < 2]:
        raise SwardMapError(
            f"Adjusted areas need at least two samples in each mapped class. Add some in {listed(thin)}."
        )
    shares = counts / np.maximum(sizes, 1)[:, None]
    binomial = shares * (1 - shares) / np.maximum(sizes - 1, 1)[:, None]
    variances, true = weights[:, None] ** 2 * binomial, weights @ shares
    own, others = np.diag(variances), variances.sum(axis=0) - np.diag(variances)
    with np.errstate(invalid="ignore", divide="ignore"):
        producers = weights * np.diag(shares) / true
        producers_error = np.sqrt(((1 - producers) ** 2 * own + producers**2 * others).clip(0)) / true
    columns = {
        "mapped_area": mapped,
        "area": mapped.sum() * true,
        "area_error": mapped.sum() * np.sqrt(variances.sum(axis=0)),
        "users_accuracy": np.where(sizes > 0, np.diag(shares), np.nan),
        "users_error": np.sqrt(np.diag(binomial)),
        "producers_accuracy": producers,
        "producers_error": producers_error,
    }
    return {
        "overall_accuracy": weights @ np.diag(shares),
        "overall_error": np.sqrt(own.sum()),
        # As shares of the map's area, with reference classes in rows.
        "matrix": (weights[:, None] * shares).T,
        "classes": {name: {key: column[code] for key, column in columns.items()} for code, name in enumerate(classes)},
    }
