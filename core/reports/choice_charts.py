"""Charts of what a learner tried before it chose."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .canvas import ACCENT, MUTED, as_address, new_chart


def search(figures: Mapping[str, Any]) -> str:
    """A heat map, with the last parameter across."""
    *others, (across, values) = figures["grid"].items()
    scores = 100 * np.array(figures["scores"]).reshape(-1, len(values))
    figure, axes = new_chart(1.2 + 0.75 * len(values), 0.8 + 0.5 * len(scores))
    axes.imshow(scores, cmap="viridis", aspect="auto", origin="lower")
    for (row, column), score in np.ndenumerate(scores):
        ink = "black" if score > (scores.min() + scores.max()) / 2 else "white"
        axes.text(column, row, f"{score:.1f} %", ha="center", va="center", color=ink, fontsize=9)
    axes.set_xticks(range(len(values)), [f"{value:g}" for value in values])
    axes.set(xlabel=across, yticks=[])
    for name, down in others:
        axes.set_yticks(range(len(down)), [f"{value:g}" for value in down])
        axes.set_ylabel(name)
    return as_address(figure)


def elimination(curve: Mapping[str, Any], chosen: int) -> str:
    figure, axes = new_chart(6.5, 3.4)
    axes.axvline(chosen, color=MUTED, linestyle="--", linewidth=1)
    axes.plot(curve["features"], 100 * np.array(curve["accuracy"], float), color=ACCENT, marker="o")
    axes.set(xscale="log", xlabel="Features", ylabel="Accuracy (%)")
    axes.set_xticks(curve["features"], [str(count) for count in curve["features"]])
    axes.minorticks_off()
    return as_address(figure)
