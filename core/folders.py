"""Where SwardMap keeps things."""

from __future__ import annotations

import os
import sys
from pathlib import Path

RESOURCES = Path(__file__).resolve().parent.parent / "resources"


def cache_folder() -> Path:
    """The user's own cache, because the plugin's folder may be read-only."""
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "swardmap")
    if sys.platform == "darwin":
        return Path.home() / "Library/Caches/swardmap"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "swardmap")


def data_folder() -> Path:
    """For what must outlast an update of the plugin and a cleaning of caches."""
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "swardmap")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/swardmap"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "swardmap")
