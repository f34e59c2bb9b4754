"""Charts of measured and predicted values."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np

from .canvas import ACCENT, INK, MARKERS, MUTED, SERIES, as_address, legend, literal, new_chart


def _scaled(values: Any, is_share: bool) -> np.ndarray:
    return np.array(values, float) * (100 if is_share else 1)


def observed_against_predicted(report: Mapping[str, Any], unit: str) -> str:
    observed, predicted = (_scaled(report[name], report["is_share"]) for name in ("observed", "predicted"))
    figure, axes = new_chart(4.8, 4.6)
    low, high = min(0, observed.min(), predicted.min()), 1.04 * max(observed.max(), predicted.max())
    (diagonal,) = axes.plot([low, high], [low, high], color=MUTED, linestyle="--", linewidth=1)
    axes.scatter(
        predicted,
        observed,
        s=22,
        color=ACCENT,
        alpha=0.75,
        linewidths=0,
        clip_on=False,
        rasterized=len(observed) > 2000,
    )
    lines = {"1:1": diagonal}
    if report["slope"] is not None:
        ends = np.array([predicted.min(), predicted.max()])
        fitted = _scaled(report["intercept"], report["is_share"]) + report["slope"] * ends
        lines["fitted line"] = axes.plot(ends, fitted, color=INK, linewidth=1)[0]
    suffix = f" ({literal(unit)})" if unit else ""
    axes.set(xlim=(low, high), ylim=(low, high), xlabel=f"Predicted while held out{suffix}", ylabel=f"Observed{suffix}")
    axes.legend(lines.values(), lines, frameon=False, fontsize=9)
    return as_address(figure)


def calibration(report: Mapping[str, Any]) -> str:
    figure, axes = new_chart(6, 4.2)
    band, frames, is_share = report["band"], report["frames"], report["is_share"]
    of_one = max(frames["cover"]) <= 1
    along = _scaled(band["cover"], of_one)
    axes.fill_between(along, _scaled(band["lower"], is_share), _scaled(band["upper"], is_share), color="#dddddd")
    axes.plot(along, _scaled(band["fitted"], is_share), color=INK, linewidth=1.2)
    cover, weighed, marks = _scaled(frames["cover"], of_one), _scaled(frames["weighed"], is_share), []
    for cut, colour, marker in zip(dict.fromkeys([*report["cuts"], *frames["cut"]]), cycle(SERIES), cycle(MARKERS)):
        rows = np.array([name == cut for name in frames["cut"]])
        marks.append(axes.scatter(cover[rows], weighed[rows], s=24, color=colour, marker=marker, linewidths=0))
    if len(report["cuts"]) > 1:
        legend(axes, marks, report["cuts"], "Cut")
    axes.set_xlabel(f"Cover, {literal(report['cover'])}" + " (%)" * of_one)
    axes.set_ylabel("Share of dry matter (%)" if is_share else literal(report["target"]))
    return as_address(figure)


def treatments(report: Mapping[str, Any], most: int = 12) -> str:
    figure, axes = new_chart(7.5, 4.2)
    shown, flights, marks = dict(list(report["treatments"].items())[:most]), report["flights"], []
    places = np.append(np.arange(len(flights)), len(flights) + 0.4)
    for number, (means, colour, marker) in enumerate(zip(shown.values(), cycle(SERIES), cycle(MARKERS))):
        cells, along = [*means["flights"], means["annual"]], places + 0.3 * (number - (len(shown) - 1) / 2) / len(shown)
        mean, error = (
            _scaled([cell[name] for cell in cells], report["is_share"]) for name in ("mean", "standard_error")
        )
        axes.plot(along[:-1], mean[:-1], color=colour, linewidth=1)
        marks.append(
            axes.errorbar(along, mean, np.nan_to_num(error), color=colour, marker=marker, linestyle="", capsize=3)
        )
    axes.set_xticks(places, [*(literal(name, 20) for name in flights), "annual"], rotation=30, ha="right")
    axes.set_ylabel(literal(report["value"]) + " (%)" * report["is_share"])
    legend(axes, marks, shown)
    return as_address(figure)
