"""Which classes are weakest, and where more patches of them would help."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..learning.samples import Labelled

MOST_CLASSES = 3
GOOD_F1 = 0.98


def advise(labelled: Labelled, patch_of: np.ndarray, figures: Mapping[str, Any]) -> dict[str, Any]:
    samples, classes, units = labelled.samples, labelled.classes, labelled.units
    firsts = np.unique(patch_of, return_index=True)[1]
    patches = np.zeros((len(classes), len(units.names)), int)
    np.add.at(patches, (samples.targets[firsts], samples.units[firsts]), 1)
    weakest = []
    if "f1" in figures:
        matrix = figures["confusion_matrix"]["counts"]
        mixed_up = (matrix + matrix.T) * (1 - np.eye(len(classes), dtype=int))
        scores = np.array(list(figures["f1"].values()))
        for code in np.argsort(scores)[: np.clip((scores < GOOD_F1).sum(), scores.min() < 1, MOST_CLASSES)]:
            thin = [unit for unit in np.unique(samples.units) if patches[code, unit] < 2]
            weakest.append(
                {
                    "class": classes[code],
                    "f1": scores[code],
                    "confused_with": classes[mixed_up[code].argmax()],
                    "scarce_in": [units.names[unit] for unit in thin if units.kind in ("groups", "flights")],
                }
            )
    return {"patches": dict(zip(classes, patches.sum(axis=1))), "weakest": weakest}
