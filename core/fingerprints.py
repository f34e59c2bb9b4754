"""What a task depends on: its data, its files and the code."""

from __future__ import annotations

import hashlib
import os
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from osgeo import gdal

from .folders import RESOURCES


@cache
def code_version() -> str:
    """Of the core's source, because two copies with one version number may still differ."""
    core, digest = Path(__file__).parent, hashlib.sha256()
    for path in [*sorted(core.rglob("*.py"), key=Path.as_posix), RESOURCES / "indices.json"]:
        digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:12]


def _leaves(value: object) -> Iterator[object]:
    """Everything in some plain data, with the names and sizes that give it its structure."""
    if isinstance(value, partial):
        value = (value.func, value.args, value.keywords)
    if is_dataclass(value) and not isinstance(value, type):
        yield value
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, (list, tuple)):
        yield len(value)
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def files_of(value: object) -> list[str]:
    """The rasters that it reads, with the files that a VRT is made of."""
    paths = [
        path for leaf in _leaves(value) if is_dataclass(leaf) and isinstance(path := getattr(leaf, "path", 0), str)
    ]
    found = dict.fromkeys(paths)
    while paths:
        dataset = gdal.Open(paths.pop())
        # QGIS rewrites its statistics all the time, and what else a sidecar says is in the Image.
        parts = [part for part in dataset.GetFileList() or [] if part not in found and not part.endswith(".aux.xml")]
        found |= dict.fromkeys(parts)
        paths += [part for part in parts if part.lower().endswith(".vrt")]
    return list(found)


def fingerprint(value: object) -> str:
    """Changes whenever a result might."""
    digest = hashlib.sha256(code_version().encode())
    for leaf in [*_leaves(value), *map(_state_of, files_of(value))]:
        if isinstance(leaf, np.ndarray):
            digest.update(f"{leaf.dtype} {leaf.shape}".encode() + leaf.tobytes())
        elif is_dataclass(leaf) or callable(leaf):
            digest.update(getattr(leaf, "__qualname__", type(leaf).__qualname__).encode())
        else:
            digest.update(ascii(leaf).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:32]


def _state_of(path: str) -> object:
    try:
        state = os.stat(path)
    except OSError:
        # Nothing says whether a file on a server or in an archive has changed.
        return uuid.uuid4()
    return path, state.st_size, state.st_mtime_ns, state.st_ctime_ns
