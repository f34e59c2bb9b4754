"""Charts of a weed model's validation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps

from .canvas import ACCENT, INK, MUTED, as_address, legend, literal, new_chart


def roc(curves: Mapping[str, Any]) -> str:
    figure, axes = new_chart(6.6, 4.4)
    axes.plot([0, 1], [0, 1], color=MUTED, linestyle="--", linewidth=1)
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(curves)))
    marks = [
        axes.plot(curve["false_positives"], curve["true_positives"], color=colour, clip_on=False)[0]
        for curve, colour in zip(curves.values(), colours)
    ]
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    legend(axes, marks, (f"{name[:24]}: {curve['auc']:.2f}" for name, curve in curves.items()), "Score: AUC")
    return as_address(figure)


def field_aucs(report: Mapping[str, Any]) -> str:
    fields = sorted(
        (name for name, field in report["fields"].items() if field["auc"] is not None),
        key=lambda name: report["fields"][name]["auc"],
    )
    figure, axes = new_chart(7, min(1.1 + 0.22 * len(fields), 12))
    axes.axvline(0.5, color=MUTED, linestyle="--", linewidth=1)
    marks = [
        axes.scatter(
            [model["fields"][name]["auc"] for name in fields],
            range(len(fields)),
            color=colour,
            marker=marker,
            clip_on=False,
        )
        for model, colour, marker in ((report, ACCENT, "o"), (report["baseline"], MUTED, "x"))
    ]
    axes.set_yticks(range(len(fields)), [literal(name, 24) * (len(fields) <= 50) for name in fields])
    axes.set(xlim=(0, 1), ylim=(-0.6, len(fields) - 0.4), xlabel="AUC while held out")
    legend(axes, marks, ["This model", "Band means"])
    return as_address(figure)


def losses(history: Mapping[str, Any]) -> str:
    figure, axes = new_chart(6.6, 3.2)
    axes.axvline(history["best_epoch"], color=MUTED, linestyle="--", linewidth=1)
    marks = [
        axes.plot(np.arange(len(history[name])) + 1, np.array(history[name], float), color=colour, marker=".")[0]
        for name, colour in (("training", INK), ("watched", ACCENT))
    ]
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="Epoch", ylabel="Cross-entropy")
    legend(axes, marks, ["Training", "Cells set aside"])
    return as_address(figure)
