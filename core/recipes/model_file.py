"""The `.swardmodel` file: a zip of a JSON manifest and `.npy` arrays. Loading one runs no code."""

from __future__ import annotations

import io
import json
import math
import zipfile
import zlib
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from ..errors import SwardMapError
from ..learning.predictors.base import InconsistentError
from ..runner import MEGABYTE
from .cells import CellRecipe
from .checking import checked, checked_names
from .kinds import MOST_KINDS
from .model import TASKS, Model
from .predictor_file import Arrays, describe_estimator, read_estimator
from .recipe import Recipe
from .weeds import WeedRecipe

FORMAT, VERSION = "swardmodel", 2
LARGEST_UNPACKED = 1024 * MEGABYTE
LARGEST_MANIFEST = 8 * MEGABYTE

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError),
    *(ValueError, KeyError, TypeError, OverflowError, SyntaxError, TokenError),
)


def save_model(path: Path, model: Model) -> None:
    arrays: Arrays = {}
    manifest = {
        **{
            "format": FORMAT,
            "version": _version_for(model),
            "task": model.task,
            "method": model.method,
            "target": model.target,
        },
        "not_vegetation": model.not_vegetation,
        "kinds": model.kinds,
        **{"verdict": model.verdict, "cautions": [caution[:1000] for caution in model.cautions]},
        "recipe": model.recipe and model.recipe.to_json(),
        "estimator": describe_estimator(model.estimator, "estimator", arrays),
        "per_plot": model.per_plot and describe_estimator(model.per_plot, "per_plot", arrays),
        "artefacts": model.artefacts and describe_estimator(model.artefacts, "artefacts", arrays),
    }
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


def _version_for(model: Model) -> int:
    """The lowest that holds it, so that a colleague's older plugin opens what it can and names what it cannot."""
    return 2 if model.task == "score" else 1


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
    read = partial(_array, archive)
    model = Model(
        checked(manifest["task"], str, among=TASKS),
        read_estimator(manifest["estimator"], "estimator", read),
        checked(manifest["method"], str),
        _read_recipe(manifest["recipe"]),
        checked_names(manifest["not_vegetation"]),
        checked(manifest["target"], str),
        None if manifest["per_plot"] is None else read_estimator(manifest["per_plot"], "per_plot", read),
        {
            checked(name, str): checked_names(values, 1, MOST_KINDS)
            for name, values in checked(manifest["kinds"], dict).items()
        },
        None if manifest.get("artefacts") is None else read_estimator(manifest["artefacts"], "artefacts", read),
        checked(manifest.get("verdict", ""), str),
        checked_names(manifest.get("cautions", [])),
    )
    model.check()
    return model


def _read_recipe(stored: Any) -> Recipe | CellRecipe | WeedRecipe | None:
    if stored is None:
        return None
    if stored["features"] == "weeds":
        return WeedRecipe.from_json(stored)
    return CellRecipe.from_json(stored) if stored["features"] == "cells" else Recipe.from_json(stored)


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Not `numpy.load`, which would reserve whatever size the header claims."""
    entry = archive.getinfo(f"{name}.npy")
    with archive.open(entry) as file:
        np.lib.format.read_magic(file)
        shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.kind not in "iuf" or by_column or math.prod(shape) * dtype.itemsize != entry.file_size - file.tell():
            raise InconsistentError(f"{name} is not a whole array of numbers")
        return np.frombuffer(file.read(entry.file_size), dtype).reshape(shape).copy()
