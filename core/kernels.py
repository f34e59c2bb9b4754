"""How hot loops are compiled and cached, and the few that several files call.

A cached kernel keeps the old code of a kernel that it calls in another file. So a kernel may call only
those of its own folder and of this file, whose content is part of the cache folder's name.
"""

from __future__ import annotations

import hashlib
import os
import sys
import tempfile
import threading
import weakref
from functools import cache
from pathlib import Path
from typing import Any, Callable, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from .folders import cache_folder
from .task_context import current_listener

Function = TypeVar("Function", bound=Callable[..., Any])

_configuring = threading.Lock()


def _cache_root() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder(), "kernels")


@cache
def cache_problem() -> str | None:
    """Why compiled code cannot be kept."""
    try:
        _cache_root().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=_cache_root()).close()
    except OSError as error:
        return (
            f"Compiled code cannot be kept in {_cache_root()} ({error.strerror}), so it is compiled again each time "
            "QGIS starts. Make that folder writable, or name another in NUMBA_CACHE_DIR."
        )
    return None


@cache
def _cache_for(source_folder: Path) -> str:
    # The cache stores module names, so a plugin folder under another name needs a cache of its own.
    identity = hashlib.sha256(f"{__name__} {numba.__version__} {sys.version}".encode())
    for path in [Path(__file__), *sorted(source_folder.glob("*.py"))]:
        source = path.read_bytes()
        if b"@kernel" in source or b"numba" in source:
            identity.update(source)
    return str(_cache_root() / f"{source_folder.name}-{identity.hexdigest()[:12]}")


def _compiled(function: Function, **options: Any) -> Function:
    folder = _cache_for(Path(function.__code__.co_filename).parent)
    # Left to itself, numba would fall back on the plugin's folder, and find stale code there after an update.
    keep = cache_problem() is None
    # numba has one cache setting for the whole process, and reads it when a function is decorated.
    with _configuring:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
        try:
            return cast(Function, numba.njit(nogil=True, cache=keep, error_model="numpy", **options)(function))
        finally:
            numba.config.CACHE_DIR = theirs


def kernel(function: Function) -> Function:
    """Compile a function of arrays and numbers. It releases the GIL and does not check bounds."""
    return _compiled(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be taken in any order, so that they use vector instructions."""
    return _compiled(function, fastmath={"reassoc"})


def inlined(function: Function) -> Function:
    """A small helper that is compiled into the kernels that call it."""
    return _compiled(function, inline="always")


class _Announcer(event.Listener):
    """Explains the pause on first use, once in each run."""

    def __init__(self) -> None:
        self._told: weakref.WeakSet[object] = weakref.WeakSet()

    def on_start(self, _: event.Event) -> None:
        listener = current_listener()
        if listener not in self._told:
            self._told.add(listener)
            listener.info(cache_problem() or "Compiling for this processor. This happens on first use only.")

    def on_end(self, _: event.Event) -> None: ...


event.register("numba:compile", _Announcer())


@inlined
def find_root(parent: np.ndarray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@inlined
def unite(parent: np.ndarray, first: int, second: int) -> None:
    """Join two sets under the lower of their roots."""
    first, second = find_root(parent, first), find_root(parent, second)
    parent[max(first, second)] = min(first, second)
