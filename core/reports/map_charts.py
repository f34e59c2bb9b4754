"""A map with its legend and scale bar."""

from __future__ import annotations

import base64
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.image import imread
from matplotlib.patches import Patch

from .canvas import INK, as_address, legend, literal, new_chart


def map_picture(figures: Mapping[str, Any]) -> str:
    width, height = figures["size"]
    figure, axes = new_chart(8.6, float(np.clip(7 * height / width + 0.5, 2, 8)))
    picture = imread(io.BytesIO(base64.b64decode(figures["picture"].partition(",")[2])))
    axes.imshow(picture, extent=(0, width, height, 0), interpolation="none")
    axes.add_collection(LineCollection(figures["outlines"], colors="white", linewidths=1.4))
    axes.add_collection(LineCollection(figures["outlines"], colors=INK, linewidths=0.6))
    below = height + 0.03 * max(width, height)
    if figures["pixel_size"]:
        quarter = width * figures["pixel_size"] / 4
        metres = max(length for length in np.array([1, 2, 5]) * 10 ** np.floor(np.log10(quarter)) if length <= quarter)
        axes.plot([0, metres / figures["pixel_size"]], [below] * 2, color=INK, linewidth=2.5, solid_capstyle="butt")
        axes.text(metres / figures["pixel_size"], below, f"  {metres:g} m", va="center", fontsize=9)
    axes.set(xlim=(-0.005 * width, 1.005 * width), ylim=(2 * below - height, -0.005 * height))
    axes.set_axis_off()
    if "legend" in figures:
        legend(
            axes,
            [Patch(color="#{:02x}{:02x}{:02x}".format(*colour)) for colour in figures["legend"].values()],
            figures["legend"],
        )
    else:
        ramp = ScalarMappable(Normalize(0, figures["ramp"]["high"]), "viridis")
        figure.colorbar(ramp, ax=axes, shrink=0.6, label=literal(figures["ramp"]["title"]))
    return as_address(figure)
