"""How well probabilities of ordered scores agree with the observed ones, and whether two models differ."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtr

from .classes import classification_scores, confusion_matrix

CURVE_POINTS = 200


def ordinal_scores(ranks: np.ndarray, probabilities: np.ndarray, names: Sequence[str]) -> dict[str, Any]:
    matrix = confusion_matrix(ranks, probabilities.argmax(axis=1), len(names))
    figures = classification_scores(matrix, names)
    return figures | {
        "cells": len(ranks),
        "auc": multiclass_auc(ranks, probabilities),
        "weighted_kappa": weighted_kappa(matrix),
        "misclassification": 1 - figures["overall_accuracy"],
    }


def weighted_kappa(matrix: np.ndarray, power: int = 2) -> float:
    """A disagreement counts as its distance on the scale, to that power."""
    weights = np.abs(np.subtract.outer(*[np.arange(len(matrix))] * 2)) ** power
    expected = np.sum(weights * np.outer(matrix.sum(axis=1), matrix.sum(axis=0))) / matrix.sum()
    return float(1 - np.sum(weights * matrix) / expected) if expected else np.nan


def _beaten(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each value, the share of the others that lie below it. Equal ones count half."""
    ordered = np.sort(others)
    return np.asarray(
        (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / (2 * len(others))
    )


def multiclass_auc(ranks: np.ndarray, probabilities: np.ndarray) -> float:
    """Hand and Till's, over the scores that occur. NaN when only one does."""
    areas = [
        _beaten(probabilities[ranks == one, one], probabilities[ranks == other, one]).mean()
        for one, other in permutations(np.unique(ranks), 2)
    ]
    return float(np.mean(areas)) if areas else np.nan


def roc_curve(positive: np.ndarray, values: np.ndarray) -> dict[str, Any]:
    order = np.argsort(-values, kind="stable")
    ends = np.append(np.flatnonzero(np.diff(values[order])), len(values) - 1)
    shown = ends[np.unique(np.linspace(0, len(ends) - 1, CURVE_POINTS).round().astype(int))]
    false, true = (np.append(0, np.cumsum(side[order])[shown] / side.sum()).round(4) for side in (~positive, positive))
    return {
        "auc": _beaten(values[positive], values[~positive]).mean(),
        "false_positives": false,
        "true_positives": true,
    }


def delong(
    positive: np.ndarray, values: np.ndarray, other_values: np.ndarray, other_positive: np.ndarray | None = None
) -> dict[str, float]:
    """DeLong's test of two AUCs, on the same samples or, with `other_positive`, on different ones."""
    paired = other_positive is None
    sides = [(positive, values), (positive if other_positive is None else other_positive, other_values)]
    if min(min(marks.sum(), (~marks).sum()) for marks, _ in sides) < 2:
        return dict.fromkeys(("auc", "other_auc", "statistic", "p"), np.nan)
    first, second = ((_beaten(own[marks], own[~marks]), _beaten(own[~marks], own[marks])) for marks, own in sides)
    aucs = {"auc": first[0].mean(), "other_auc": second[0].mean()}
    parts = [[ours - theirs for ours, theirs in zip(first, second)]] if paired else [first, second]
    variances = np.array([sum(side.var(ddof=1) / len(side) for side in part) for part in parts])
    if not variances.sum():
        return {**aucs, "statistic": np.nan, "p": float(aucs["auc"] == aucs["other_auc"])}
    statistic = (aucs["auc"] - aucs["other_auc"]) / np.sqrt(variances.sum())
    if paired:
        return {**aucs, "statistic": statistic, "p": 2 * ndtr(-abs(statistic))}
    freedom = variances.sum() ** 2 / np.sum(variances**2 / [len(marks) - 1 for marks, _ in sides])
    return {**aucs, "statistic": statistic, "degrees_of_freedom": freedom, "p": 2 * stdtr(freedom, -abs(statistic))}
