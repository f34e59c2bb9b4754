"""Fuzzes the two parsers: `python tools/fuzz.py formulas|models CASES [SEED]`.

A case must be refused with a message or work, under a cap on memory and time. Kernels check their bounds here.
"""

from __future__ import annotations

import io
import json
import os
import random
import resource
import signal
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from standalone import ROOT, register_package

MOST_BYTES, MOST_SECONDS = 2 * 2**30, 20
WORDS = [
    *("red", "green", "N", "b1", "b999", "ExG", "COM", "1", "0", "1e308", "9" * 400, ".5", "1j", "'red'", '"'),
    *"+-*/^(),;=.[]{}:@%<\n\0é²",
    *("**", "min(", "sqrt(", "lambda", "x=", "(" * 90, ")" * 90, "-" * 90, "red^" * 60, "True", "None", "\ud800"),
]
ODD_VALUES: list[Any] = [
    None,
    True,
    -1,
    0,
    1,
    2,
    10**30,
    1e308,
    float("nan"),
    "",
    "trees",
    "\ud800",
    [],
    {},
    [[]],
    ["a", "a"],
]


def formula_case(chance: random.Random, _: Path) -> None:
    import numpy as np

    from swardmap.core.imagery.bands import COLOURS, Band
    from swardmap.core.imagery.grid import Grid
    from swardmap.core.imagery.image import Image
    from swardmap.core.imagery.indices import index_image

    class Ramp:
        def read(self, window: object) -> Any:
            return np.arange(12, dtype=np.float32).reshape(3, 2, 2)

    image = Image("ramp", Grid(2, 2, (0, 1, 0, 0, 0, -1)), tuple(Band(name, name) for name in COLOURS), Ramp())
    words = ["(", "green", "-", "red", ")", "/", "max(", "b1", ",", "2", ")"]
    for _change in range(chance.randint(1, 4)):
        place = chance.randrange(len(words))
        words[place : place + chance.randint(0, 1)] = [chance.choice(WORDS)]
    index_image(image, [], "".join(words)).read(image.grid.extent)


def model_case(chance: random.Random, path: Path) -> None:
    import numpy as np

    from swardmap.core.recipes.model_file import load_model

    # A network takes a second to unpack, and no kernel of ours reads its weights.
    models = [path for path in sorted((ROOT / "tests/frozen").glob("*.swardmodel")) if "googlenet" not in path.name]
    with zipfile.ZipFile(chance.choice(models)) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    name, how = chance.choice(sorted(entries)), chance.randrange(4)
    if how == 0:
        entries["manifest.json"] = json.dumps(_changed(json.loads(entries["manifest.json"]), chance)).encode()
    elif how == 1:
        entries[name] = _scratched(entries[name], chance)
    elif how == 2 and name.endswith(".npy"):
        array, buffer = np.load(io.BytesIO(entries[name])), io.BytesIO()
        if array.size:
            array.flat[chance.randrange(array.size)] = chance.choice(
                [-(2**31), -9, -1, 0, 1, 7, 2**31 - 1] if array.dtype.itemsize > 2 else [0, 7]
            )
        np.save(buffer, chance.choice([array, array, array[1:], array[:0], array.ravel(), array.astype(">f8")]))
        entries[name] = buffer.getvalue()
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content, zipfile.ZIP_DEFLATED, 1)
    if how == 3:
        path.write_bytes(_scratched(path.read_bytes(), chance))
    model = load_model(path)
    for estimator in filter(None, (model.estimator, model.per_plot)):
        features = np.random.default_rng(0).normal(size=(20, len(estimator.features))).astype(np.float32)
        with np.errstate(all="ignore"):
            if estimator.predict(features).shape != (20, len(estimator.outputs)):
                raise AssertionError("The outputs are not those that the manifest names.")


def _changed(value: Any, chance: random.Random) -> Any:
    if not isinstance(value, (dict, list)) or not value or chance.random() < 0.15:
        return chance.choice(ODD_VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.2:
        del value[key]
    else:
        value[key] = _changed(value[key], chance)
    return value


def _scratched(content: bytes, chance: random.Random) -> bytes:
    # Headers are at the two ends.
    place = chance.choice([chance.randrange(len(content)), chance.randrange(128), -chance.randrange(2, 400)]) % len(
        content
    )
    return content[:place] + chance.randbytes(chance.randint(0, 4)) + content[place + chance.choice([1, 4, 10**9]) :]


def main(target: str, cases: str, seed: str = "0") -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": folder, "OPENBLAS_NUM_THREADS": "1"}
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
        register_package()
        from swardmap.core.errors import SwardMapError

        case, refused = {"formulas": formula_case, "models": model_case}[target], 0
        for number in range(int(cases)):
            signal.alarm(MOST_SECONDS)
            try:
                case(random.Random(f"{seed} {number}"), Path(folder, "case.swardmodel"))
            except SwardMapError as error:
                refused += bool(str(error))
            except Exception as error:
                raise AssertionError(f"Case {number} of seed {seed} got no message.") from error
        print(f"{int(cases) - refused} accepted, {refused} refused")


if __name__ == "__main__":
    main(*sys.argv[1:])
