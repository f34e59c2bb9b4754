"""Which drawn patch, if any, gives each object its class."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..errors import SwardMapError
from ..runner import Runner
from ..values import Categories
from .overlaps import NEGLIGIBLE, Overlaps, overlaps
from .polygons import Polygons
from .rasterising import no_overlap

# The share of an object that patches of one class must cover.
REQUIRED_SHARE = {"majority": 0.5 - NEGLIGIBLE, "within": 1 - NEGLIGIBLE, "intersects": 0.0}


@dataclass(frozen=True)
class Patches:
    polygons: Polygons
    classes: Categories
    groups: Categories | None
    # A point labels the object that it lies in, whatever the rule.
    are_points: bool
    label: str

    def take(self, rows: np.ndarray) -> Patches:
        classes = replace(self.classes, codes=self.classes.codes[rows])
        return replace(
            self, polygons=self.polygons.take(rows), classes=classes, groups=self.groups and self.groups.take(rows)
        )

    def nothing_labelled(self, rule: str, any_overlap: bool, objects: str) -> SwardMapError:
        if not any_overlap:
            return no_overlap(self.label, objects)
        return SwardMapError(
            f"No segment is covered enough by one class of {self.label} for the rule “{rule}”. Draw larger "
            "patches, make smaller segments, or use the rule “intersects”."
        )


def choose_patches(
    shared: Overlaps, object_areas: np.ndarray, drawn: Patches, rule: str
) -> tuple[np.ndarray, np.ndarray]:
    """For each object its patch or −1, and the area that the patch's class covers.

    The class with the most area wins, and then its patch with the most. A tie between classes gives no label.
    """
    patch_classes = drawn.classes.codes
    patches, areas = np.full(len(object_areas), -1), np.zeros(len(object_areas))
    named = patch_classes[shared.second] >= 0
    objects, candidates, area = shared.first[named], shared.second[named], shared.area[named]
    if not len(objects):
        return patches, areas
    classes = patch_classes[candidates]
    _, pair = np.unique(objects * (classes.max() + 1) + classes, return_inverse=True)
    class_area = np.minimum(np.bincount(pair, area)[pair], object_areas[objects])
    order = np.lexsort((candidates, -area, -class_area, objects))
    winners = order[np.unique(objects[order], return_index=True)[1]]
    patches[objects[winners]], areas[objects[winners]] = candidates[winners], class_area[winners]
    tied = (classes != patch_classes[patches[objects]]) & (class_area > areas[objects] * (1 - NEGLIGIBLE))
    patches[objects[tied]] = -1
    patches[areas < REQUIRED_SHARE["intersects" if drawn.are_points else rule] * object_areas] = -1
    return patches, np.where(patches >= 0, areas, 0)


def plots_of_patches(patches: Polygons, plots: Polygons, runner: Runner) -> tuple[np.ndarray, int]:
    """Each patch's plot: the one that holds most of it, else the nearest. Also how many lie in no plot."""
    shared = overlaps(patches, plots, runner)
    chosen = np.full(len(patches), -1)
    order = np.lexsort((-shared.second, shared.area))
    chosen[shared.first[order]] = shared.second[order]
    outside = np.flatnonzero((chosen < 0) & np.isfinite(patches.middles[:, 0]))
    middles = np.nan_to_num(plots.to_crs(patches.crs).middles, nan=np.inf)
    for patch, middle in zip(outside, patches.middles[outside]):
        chosen[patch] = np.argmin(np.hypot(*(middles - middle).T))
    return chosen, len(outside)
