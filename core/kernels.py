"""How hot loops are compiled and cached, and the few that several files call.

A cached kernel keeps the old code of a kernel that it calls in another file. So a kernel may call only
those of its own folder and of this file, whose content is part of the cache folder's name.
"""

from __future__ import annotations

import weakref
from typing import Any, Callable, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from .kernel_cache import KernelCache, cache_problem
from .task_context import current_listener

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if cache_problem() is None:
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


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
