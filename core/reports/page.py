"""One self-contained HTML page, from a template in `resources/reports`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from ..folders import RESOURCES
from . import charts
from .figures import plain


def write_page(path: Path, template: str, figures: Mapping[str, Any]) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES / "reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=_percent, points=_points, p_value=_p_value, number=_number)
    environment.globals["charts"] = charts
    path.write_text(environment.get_template(f"{template}.html").render(report=plain(figures)), encoding="utf-8")


def _percent(value: float | None, decimals: int = 1) -> str:
    return "–" if value is None else f"{100 * value:.{decimals}f}\u202f%".replace("-", "−")


def _points(value: float | None) -> str:
    """A difference of shares, in percentage points."""
    return _number(None if value is None else 100 * value, 1)


def _p_value(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else _number(value, 3)


def _number(value: float | None, decimals: int | None = None) -> str:
    """Three significant digits, unless told how many decimals."""
    if value is None:
        return "–"
    if decimals is None and (isinstance(value, int) or abs(value) >= 100):
        decimals = 0
    return (f"{value:#.3g}" if decimals is None else f"{value:,.{decimals}f}").replace("-", "−")
