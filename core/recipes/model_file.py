"""The `.swardmodel` file: a zip of a JSON manifest and `.npy` arrays. Loading one runs no code."""

from __future__ import annotations

import io
import json
import math
import zipfile
import zlib
from dataclasses import fields
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from ..classes import MOST_CLASSES
from ..errors import SwardMapError
from ..learning.estimator import Estimator
from ..learning.predictor import InconsistentError, Predictor, expect
from ..learning.trees import Trees
from ..runner import MEGABYTE
from .model import Model

FORMAT, VERSION = "swardmodel", 1
LARGEST_UNPACKED = 1024 * MEGABYTE
LARGEST_MANIFEST = 8 * MEGABYTE
PREDICTORS: dict[str, type[Predictor]] = {kind.kind: kind for kind in (Trees,)}

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError),
    *(ValueError, KeyError, TypeError, OverflowError, SyntaxError, TokenError),
)


def save_model(path: Path, model: Model) -> None:
    estimator = model.estimator
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "method": model.method,
        "predictor": estimator.predictor.kind,
        "features": estimator.features,
        "classes": estimator.classes,
    }
    arrays = {
        f"predictor/{field.name}": getattr(estimator.predictor, field.name) for field in fields(estimator.predictor)
    }
    arrays["medians"] = estimator.medians
    if sum(array.nbytes for array in arrays.values()) > LARGEST_UNPACKED - LARGEST_MANIFEST:
        raise SwardMapError(f"The model is larger than {LARGEST_UNPACKED // MEGABYTE} MB. Use fewer trees.")
    with zipfile.ZipFile(path, "w") as archive:

        def write(name: str, content: bytes) -> None:
            # An entry of our own has a fixed date, so the same model is the same file.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)

        write("manifest.json", json.dumps(manifest, indent=1, ensure_ascii=False).encode())
        for name, array in arrays.items():
            buffer = io.BytesIO()
            np.lib.format.write_array(buffer, np.ascontiguousarray(array), (1, 0), allow_pickle=False)
            write(f"{name}.npy", buffer.getvalue())


def load_model(path: Path) -> Model:
    if not path.is_file():
        raise SwardMapError(f"The model file “{path}” does not exist.")
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, path)
    except _DAMAGE as error:
        raise SwardMapError(
            f"“{path.name}” is not a SwardMap model, or is damaged ({error}). Copy it again, or train it again."
        ) from error


def _read(archive: zipfile.ZipFile, path: Path) -> Model:
    entries = archive.infolist()
    if sum(entry.file_size for entry in entries) > LARGEST_UNPACKED:
        raise InconsistentError(f"it unpacks to more than {LARGEST_UNPACKED // MEGABYTE} MB")
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise InconsistentError("it has an unknown compression")
    with archive.open("manifest.json") as file:
        manifest = json.loads(file.read(LARGEST_MANIFEST))
    if manifest["format"] != FORMAT or not isinstance(manifest["version"], int) or manifest["version"] < 1:
        raise InconsistentError("its format is another")
    if manifest["version"] > VERSION:
        raise SwardMapError(
            f"“{path.name}” was saved by a newer SwardMap, in format {manifest['version']}. This one reads "
            f"formats up to {VERSION}. Update the plugin."
        )
    kind = PREDICTORS[manifest["predictor"]]
    predictor = kind(*(_array(archive, f"predictor/{field.name}") for field in fields(kind)))
    features, classes = _names(manifest["features"]), _names(manifest["classes"])
    if not features or not 2 <= len(classes) <= MOST_CLASSES:
        raise InconsistentError("it has no features, or too few or too many classes")
    predictor.check(len(features), len(classes))
    medians = _array(archive, "medians")
    expect(medians, np.float32, len(features))
    return Model(Estimator(predictor, features, classes, medians), str(manifest["method"]))


def _names(value: Any) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value) or len(set(value)) < len(value):
        raise InconsistentError("a list of names is not one")
    return value


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Not `numpy.load`, which would reserve whatever size the header claims."""
    entry = archive.getinfo(f"{name}.npy")
    with archive.open(entry) as file:
        np.lib.format.read_magic(file)
        shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.kind not in "iuf" or by_column or math.prod(shape) * dtype.itemsize != entry.file_size - file.tell():
            raise InconsistentError(f"{name} is not a whole array of numbers")
        return np.frombuffer(file.read(entry.file_size), dtype).reshape(shape).copy()
