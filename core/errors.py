"""The errors that users are meant to read."""

from __future__ import annotations

from collections.abc import Iterable


class SwardMapError(Exception):
    """A problem that the user can fix. The message gives the cause and the remedy."""


class CancelledError(SwardMapError):
    def __init__(self, message: str = "Cancelled. No output was written.") -> None:
        super().__init__(message)


def listed(items: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut short when there are many."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
