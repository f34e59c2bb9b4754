"""Charts of a measured value against what it is predicted from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from .canvas import MARKERS, SERIES, as_address, legend, literal, new_chart


def against_features(report: Mapping[str, Any], title: str, by: Sequence[str | None] | None, most: int = 12) -> str:
    """`by` gives each sample a colour."""
    features, observed = list(report["features"])[:most], np.array(report["observed"])
    groups = np.array(by or [""] * len(observed), object)
    names, columns = list(dict.fromkeys(groups))[:14], min(4, len(features))
    rows = -(-len(features) // columns)
    figure, _ = new_chart(2.1 * columns + 1.2, 2.1 * rows, rows, columns)
    for place, (axes, feature) in enumerate(zip(figure.axes, features)):
        values = np.array(report["features"][feature], float)
        marks = [
            axes.scatter(
                values[groups == name],
                observed[groups == name],
                s=9,
                color=colour,
                marker=marker,
                linewidths=0,
                rasterized=True,
            )
            for name, colour, marker in zip(names, cycle(SERIES), cycle(MARKERS))
        ]
        axes.locator_params(nbins=4)
        axes.set_xlabel(literal(feature, 26), fontsize=9)
        axes.set_ylabel(literal(title) * (place % columns == 0), fontsize=9)
        if place == columns - 1 and len(names) > 1:
            legend(axes, marks, [name or "none" for name in names])
    for axes in figure.axes[len(features) :]:
        axes.set_visible(False)
    return as_address(figure)
