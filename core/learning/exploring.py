"""How the classes differ: box plots of each feature, and principal components."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..spread import even_draw
from .estimator import fill_gaps, medians_of
from .importance import separation
from .predictors.affine import Scaling
from .samples import Labelled

MOST_POINTS = 3000
MOST_COMPONENTS = 10


def explore(labelled: Labelled) -> dict[str, Any]:
    samples, names = labelled.samples, labelled.features
    filled = fill_gaps(samples.features, medians_of(samples.features))
    scaled = Scaling.of(filled)(filled)
    members = [samples.targets == code for code in range(samples.class_count)]
    between = separation(replace(samples, features=filled))
    boxes = {
        names[column]: {name: _box(samples.features[rows, column]) for name, rows in zip(labelled.classes, members)}
        for column in np.argsort(-between, kind="stable")
    }
    variances, loadings = _components(scaled)
    shown = even_draw(len(samples)) * len(samples) < MOST_POINTS
    return {
        "samples": dict(zip(labelled.classes, map(np.sum, members))),
        "separation": dict(zip(names, between)),
        "boxes": boxes,
        "explained_variance": variances,
        "loadings": dict(zip(names, loadings)),
        "scores": {
            name: (scaled[rows & shown] @ loadings[:, :2]).round(4) for name, rows in zip(labelled.classes, members)
        },
    }


def _box(values: np.ndarray) -> dict[str, float] | None:
    """Tukey's: the whiskers end at the last values within 1.5 box lengths."""
    values = values[~np.isnan(values)].astype(np.float64)
    if not len(values):
        return None
    first, median, third = np.percentile(values, [25, 50, 75])
    near = values[(values >= first - 1.5 * (third - first)) & (values <= third + 1.5 * (third - first))]
    return {"low": near.min(), "q1": first, "median": median, "q3": third, "high": near.max()}


def _components(scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each component's share of the variance, and the loadings as (feature, component)."""
    variances, vectors = np.linalg.eigh(scaled.T @ scaled / len(scaled))
    variances, vectors = variances[::-1].clip(0), vectors[:, ::-1][:, :MOST_COMPONENTS]
    # The sign of a component is arbitrary, so its largest loading is made positive.
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])
    return (variances / (variances.sum() or 1))[:MOST_COMPONENTS], vectors
