"""Ensembles of decision trees in flat arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...kernels import kernel
from ...task_context import checkpoint
from .base import Predictor, expect, require

# Enough rows to pay for bringing each tree into the cache, and few enough to stay there themselves.
ROWS_AT_ONCE = 2048


class Tree(NamedTuple):
    """One tree as learners give it, with an entry for each node. A leaf's `left` is negative."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray


@dataclass(frozen=True)
class Trees(Predictor):
    """The sum of one leaf from each tree. A root or child n is a split, or when negative the leaf −n − 1."""

    kind = "trees"

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    # The child for values up to the threshold, and the one for larger values.
    children: np.ndarray
    leaves: np.ndarray

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> Trees:
        sizes = [len(tree.left) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        feature, threshold, left, right, value = (np.concatenate(column) for column in zip(*trees))
        splits = left >= 0
        # Most leaves of a forest are pure, so there are few different ones.
        rows = np.ascontiguousarray(value[~splits], np.float64)
        _, firsts, leaf = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True, return_inverse=True)
        renumbered = (np.cumsum(splits) - 1).astype(np.int32)
        renumbered[~splits] = ~leaf
        children = np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None]
        # Features are float32, so the largest float32 up to the threshold splits them the same way.
        rounded = threshold[splits].astype(np.float32)
        rounded = np.where(rounded > threshold[splits], np.nextafter(rounded, np.float32(-np.inf)), rounded)
        return cls(
            renumbered[roots],
            feature[splits].astype(np.int32),
            rounded,
            renumbered[children[splits]],
            rows[firsts],
        )

    def predict(self, features: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(features), self.leaves.shape[1]))
        nodes = np.column_stack([self.feature, self.threshold.view(np.int32), self.children])
        for start in range(0, len(features), ROWS_AT_ONCE):
            checkpoint()
            rows = slice(start, start + ROWS_AT_ONCE)
            _add_leaves(np.ascontiguousarray(features[rows], np.float32), self.roots, nodes, self.leaves, sums[rows])
        return sums

    def check(self, features: int, outputs: int) -> None:
        expect(self.roots, np.int32, None)
        expect(self.feature, np.int32, None)
        splits = len(self.feature)
        expect(self.threshold, np.float32, splits)
        expect(self.children, np.int32, splits, 2)
        expect(self.leaves, np.float64, None, outputs)
        links = np.concatenate([self.roots, self.children.ravel()])
        require(
            {
                "the trees' features": (self.feature >= 0) & (self.feature < features),
                "the trees' links": len(self.roots) > 0 and (links < splits) & (~links < len(self.leaves)),
                # Links that only lead onwards cannot form a loop.
                "the trees' children": (self.children < 0) | (self.children > np.arange(splits)[:, None]),
            }
        )
        require({"the trees' branches": np.bincount(links[links >= 0]) <= 1})


@kernel
def _add_leaves(
    features: np.ndarray, roots: np.ndarray, nodes: np.ndarray, leaves: np.ndarray, sums: np.ndarray
) -> None:
    """All rows go down a tree together, level by level, so no step waits on another or on a guessed branch."""
    thresholds = nodes.view(np.float32)
    reached, walking = np.empty(len(features), np.int32), np.empty(len(features), np.uint32)
    for root in roots:
        for row in range(len(features)):
            reached[row], walking[row] = root, row
        count = len(features) if root >= 0 else 0
        while count:
            kept = np.uint32(0)
            for i in range(count):
                walker = walking[i]
                node = np.uint32(reached[walker])
                larger = features[walker, np.uint32(nodes[node, 0])] > thresholds[node, 1]
                child = nodes[node, np.uint32(2 + larger)]
                reached[walker], walking[kept] = child, walker
                kept += np.uint32(child >= 0)
            count = int(kept)
        for row in range(len(features)):
            leaf = np.uint32(~reached[row])
            for output in range(leaves.shape[1]):
                sums[row, output] += leaves[leaf, output]
