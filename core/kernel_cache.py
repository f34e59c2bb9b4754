"""Keeping compiled kernels in the user's cache folder.

numba's own cache may fall back on the plugin's folder, starts afresh when that is moved, and imports the whole
compiler before it loads anything, which takes longer than a small job.
"""

from __future__ import annotations

import hashlib
import os
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.runtime import rtsys

from .folders import cache_folder


def _root() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder(), "kernels")


@cache
def cache_problem() -> str | None:
    """Why compiled code cannot be kept."""
    try:
        _root().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=_root()).close()
    except OSError as error:
        return (
            f"Compiled code cannot be kept in {_root()} ({error.strerror}), so it is compiled again each time "
            "QGIS starts. Make that folder writable, or name another in NUMBA_CACHE_DIR."
        )
    return None


@cache
def _folder_for(sources: Path) -> str:
    """Named by all that the code depends on. The cache stores module names, so the package's name counts too."""
    identity = hashlib.sha256(f"{__name__} {numba.__version__} {sys.version} {os.environ.get('NUMBA_OPT')}".encode())
    for path in [Path(__file__).with_name("kernels.py"), *sorted(sources.glob("*.py"))]:
        source = path.read_bytes()
        if b"kernels import" in source or b"numba" in source:
            identity.update(source)
    return str(_root() / f"{sources.name}-{identity.hexdigest()[:12]}")


class _Locator(caching._CacheLocator):
    def __init__(self, function: Any) -> None:
        self._py_file, self._line = function.__code__.co_filename, function.__code__.co_firstlineno

    @classmethod
    def from_function(cls, function: Any, _: str) -> _Locator:
        return cls(function)

    def get_cache_path(self) -> str:
        return _folder_for(Path(self._py_file).parent)

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return str(self._line)


class _Files(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class KernelCache(caching.FunctionCache):
    _impl_class = _Files

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
