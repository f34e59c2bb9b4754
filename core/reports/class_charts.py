"""Charts of classes and features."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .canvas import ACCENT, INK, MUTED, as_address, colours_of, legend, literal, new_chart


def importance(shares: Mapping[str, float], most: int = 20) -> str:
    names = list(shares)[:most]
    figure, axes = new_chart(6.5, 0.8 + 0.22 * len(names))
    axes.barh(range(len(names)), [100 * shares[name] for name in names], color=ACCENT)
    axes.set_yticks(range(len(names)), [literal(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.set_xlabel("Share of importance (%)")
    return as_address(figure)


def boxes(by_feature: Mapping[str, Mapping[str, Any]], most: int = 24) -> str:
    features = list(by_feature)[:most]
    classes, columns = list(by_feature[features[0]]), min(4, len(features))
    rows = -(-len(features) // columns)
    figure, _ = new_chart(2.2 * columns + 0.8, (0.7 + 0.22 * len(classes)) * rows, rows, columns)
    for place, (axes, feature) in enumerate(zip(figure.axes, features)):
        for position, (box, colour) in enumerate(zip(by_feature[feature].values(), colours_of(classes))):
            if box is not None:
                axes.plot([box["low"], box["high"]], [position] * 2, color=INK, linewidth=0.8, zorder=0)
                axes.barh(position, box["q3"] - box["q1"], 0.65, box["q1"], color=colour, edgecolor=INK, linewidth=0.6)
                axes.plot([box["median"]] * 2, [position - 0.3, position + 0.3], color=INK, linewidth=1.2)
        axes.use_sticky_edges = False
        axes.set_yticks(range(len(classes)), [literal(name, 16) * (place % columns == 0) for name in classes])
        axes.set_ylim(len(classes) - 0.4, -0.6)
        axes.locator_params(axis="x", nbins=3)
        axes.set_title(literal(feature, 28), fontsize=9)
    for axes in figure.axes[len(features) :]:
        axes.set_visible(False)
    return as_address(figure)


def components(report: Mapping[str, Any], arrows: int = 8) -> str:
    figure, axes = new_chart(7, 5.2)
    scores = {name: np.array(points).reshape(-1, 2) for name, points in report["scores"].items()}
    marks = [
        axes.scatter(*points.T, s=12, color=colour, alpha=0.7, linewidths=0, rasterized=True)
        for points, colour in zip(scores.values(), colours_of(list(scores)))
    ]
    loadings = {name: np.array(values[:2]) for name, values in report["loadings"].items()}
    longest = sorted(loadings, key=lambda name: -np.hypot(*loadings[name]))[:arrows]
    reach = np.percentile(np.hypot(*np.vstack(list(scores.values())).T), 95) / np.hypot(*loadings[longest[0]])
    labelled: list[np.ndarray] = []
    for name in longest:
        tip, direction = reach * loadings[name], loadings[name] / (np.hypot(*loadings[name]) or 1)
        # Labels less than ten degrees apart would overprint each other.
        if any(direction @ other > 0.985 for other in labelled):
            continue
        labelled.append(direction)
        axes.plot([0, tip[0]], [0, tip[1]], color=MUTED, linewidth=0.8)
        angle = np.degrees(np.arctan(tip[1] / (tip[0] or 1e-9)))
        style = {"rotation_mode": "anchor", "transform_rotates_text": True, "va": "center", "fontsize": 7}
        axes.text(*tip, f" {literal(name)} ", rotation=angle, ha="left" if tip[0] > 0 else "right", **style)
    axes.margins(0.15)
    for number, label in enumerate((axes.set_xlabel, axes.set_ylabel)):
        label(f"Component {number + 1} ({100 * report['explained_variance'][number]:.1f} % of the variance)")
    legend(axes, marks, scores)
    return as_address(figure)
