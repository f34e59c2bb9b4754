"""Checking the values in a model file's manifest."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from ..learning.predictors.base import InconsistentError


def checked(
    value: Any,
    kind: type,
    least: float = 0,
    most: float = 10**6,
    among: Container[str] | None = None,
    optional: bool = False,
) -> Any:
    """The limits are on a number's value, and on the length of a text or list."""
    if value is None and optional:
        return None
    if type(value) is kind or (kind is float and type(value) is int):
        size: Any = len(value) if isinstance(value, (str, list, dict)) else value
        if least <= size <= most and (among is None or value in among):
            if isinstance(value, str):
                value.encode()
            return value
    raise InconsistentError(f"its manifest has {str(value)[:40]!r} where it needs a {kind.__name__}")


def checked_names(value: Any, least: int = 0, most: int = 100_000) -> list[str]:
    names = [checked(name, str, 1, 1000) for name in checked(value, list, least, most)]
    if len(set(names)) < len(names):
        raise InconsistentError("a name is repeated")
    return names
