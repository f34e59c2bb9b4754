"""A matplotlib figure without pyplot, whose global state belongs to QGIS's other plugins."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from ..classes import class_colours

INK, ACCENT, MUTED = "#222222", "#0b7a5a", "#8a8a8a"
SERIES = ("#009e73", "#d55e00", "#0072b2", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
MARKERS = "os^Dv"


def new_chart(width: float, height: float, rows: int = 1, columns: int = 1) -> tuple[Figure, Any]:
    """Sizes are in inches."""
    figure = Figure((width, height), constrained_layout=True)
    axes = figure.subplots(rows, columns)
    for panel in figure.axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=9)
    return figure, axes


def literal(text: object, longest: int = 40) -> str:
    """Users' text, which matplotlib would read as mathematics between dollar signs."""
    text = str(text)
    return (text if len(text) <= longest else text[: longest - 1] + "…").replace("$", r"\$")


def colours_of(classes: Sequence[str]) -> list[str]:
    return ["#{:02x}{:02x}{:02x}".format(*colour) for colour in class_colours(classes)]


def legend(axes: Any, marks: Sequence[Any], names: Iterable[str], title: str | None = None) -> None:
    # A space in front, because matplotlib hides a name that starts with an underscore.
    labels = [f" {literal(name)}" for name in names][:30]
    axes.legend(
        marks[: len(labels)], labels, title=title, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9
    )


def as_address(figure: Figure) -> str:
    """The figure as the source of an image. It is SVG, so it stays sharp in a paper."""
    buffer = io.BytesIO()
    # Otherwise its ids are random, and the same run gives another page.
    with rc_context({"svg.hashsalt": "swardmap"}):
        figure.savefig(buffer, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
