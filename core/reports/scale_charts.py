"""Local variance against the scale of a segmentation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .canvas import ACCENT, INK, MUTED, as_address, new_chart


def local_variance(report: Mapping[str, Any]) -> str:
    figure, panels = new_chart(7, 5, rows=2)
    curves = {"local_variance": ("Local variance", INK), "rate_of_change": ("Rate of change (%)", ACCENT)}
    for axes, (name, (title, colour)) in zip(panels, curves.items()):
        for suggestion in report["pictures"]:
            axes.axvline(suggestion["scale"], color=MUTED, linestyle="--", linewidth=0.8)
        axes.plot(report["scales"], np.array(report[name], float), color=colour, marker="o", markersize=3, linewidth=1)
        axes.set_ylabel(title)
    panels[1].set(xlim=panels[0].get_xlim(), xlabel="Scale")
    return as_address(figure)
