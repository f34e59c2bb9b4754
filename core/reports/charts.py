"""The charts that templates call. Each takes plain figures and gives an image's source."""

from __future__ import annotations

from collections.abc import Mapping

from .canvas import ACCENT, as_address, literal, new_chart


def importance(shares: Mapping[str, float], most: int = 20) -> str:
    names = list(shares)[:most]
    figure, axes = new_chart(6.5, 0.8 + 0.22 * len(names))
    axes.barh(range(len(names)), [100 * shares[name] for name in names], color=ACCENT)
    axes.set_yticks(range(len(names)), [literal(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.set_xlabel("Share of importance (%)")
    return as_address(figure)
