"""Estimators to and from a model file's manifest and arrays."""

from __future__ import annotations

from dataclasses import fields
from typing import Any, Callable

import numpy as np

from ..learning.estimator import Estimator
from ..learning.predictors import affine, composites, curves, gaussians, googlenet, intervals, kernel_machines, trees
from ..learning.predictors.base import InconsistentError, Predictor, expect
from .checking import checked, checked_names

# A module that is named here has all its predictors saved and loaded.
_MODULES = (affine, composites, curves, gaussians, googlenet, intervals, kernel_machines, trees)
PREDICTORS: dict[str, Any] = {
    kind.kind: kind for module in _MODULES for kind in Predictor.__subclasses__() if kind.__module__ == module.__name__
}
DEEPEST, MOST_PARTS = 10, 8

Arrays = dict[str, np.ndarray]
Reader = Callable[[str], np.ndarray]


def describe_estimator(estimator: Estimator, folder: str, arrays: Arrays) -> dict[str, Any]:
    """Its entry in the manifest. Its arrays are added to `arrays`."""
    arrays |= {f"{folder}/medians": estimator.medians, f"{folder}/ranges": estimator.ranges}
    predictor = _describe(estimator.predictor, f"{folder}/predictor", arrays)
    return {"features": estimator.features, "outputs": estimator.outputs, "predictor": predictor}


def _describe(predictor: Predictor, folder: str, arrays: Arrays) -> dict[str, Any]:
    entry: dict[str, Any] = {"kind": predictor.kind}
    for field in fields(predictor):
        value = getattr(predictor, field.name)
        if field.name == "parts":
            entry["parts"] = [_describe(part, f"{folder}/{place}", arrays) for place, part in enumerate(value)]
        else:
            arrays[f"{folder}/{field.name}"] = value
    return entry


def read_estimator(entry: Any, folder: str, read: Reader) -> Estimator:
    features, outputs = checked_names(entry["features"], 1), checked_names(entry["outputs"], 1, 100)
    predictor = _read(entry["predictor"], f"{folder}/predictor", read, 0)
    predictor.check(len(features), len(outputs))
    medians, ranges = read(f"{folder}/medians"), read(f"{folder}/ranges")
    expect(medians, np.float32, len(features))
    expect(ranges, np.float32, 2, len(features))
    return Estimator(predictor, features, outputs, medians, ranges)


def _read(entry: Any, folder: str, read: Reader, depth: int) -> Predictor:
    if depth > DEEPEST:
        raise InconsistentError("its predictors are nested too deep")
    kind = PREDICTORS[checked(entry["kind"], str, among=PREDICTORS)]
    if depth and kind is googlenet.GoogLeNet:
        raise InconsistentError("a network is part of another predictor")
    values: dict[str, Any] = {}
    for field in fields(kind):
        if field.name == "parts":
            parts = enumerate(checked(entry["parts"], list, 1, MOST_PARTS))
            values["parts"] = tuple(_read(part, f"{folder}/{place}", read, depth + 1) for place, part in parts)
        else:
            values[field.name] = read(f"{folder}/{field.name}")
    return kind(**values)
