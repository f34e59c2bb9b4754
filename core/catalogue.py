"""The catalogue of vegetation indices. It loads nothing heavy, so that dialogs can list it."""

from __future__ import annotations

import json
from functools import cache
from typing import Any

from .folders import RESOURCES


@cache
def index_catalogue() -> dict[str, dict[str, Any]]:
    """Each entry has a `title`, a `formula` and the `values` that the formula takes.

    - `stored`: the bands as they are.
    - `chromatic`: red, green and blue, each divided by their sum.
    - `reflectance`: the bands on 0–1.
    """
    return dict(json.loads((RESOURCES / "indices.json").read_text(encoding="utf-8")))
