"""Saves a small model of each kind, with what it predicts, in tests/frozen. Run it on Debian's QGIS, and then
with PyTorch for the network.

Models that are there already are kept, because every later release must still open them.
"""

from __future__ import annotations

import json
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from standalone import ROOT, start_qgis


def shrink_network(path: Path) -> None:
    """Each tensor repeats its first few numbers, so that 21 MB compress to what a repository can hold."""
    from swardmap.core.learning.ordinal import Link
    from swardmap.core.learning.predictors.googlenet import new_network, tensors_of
    from swardmap.core.recipes.model_file import load_model, save_model

    model = load_model(path)
    network: Any = model.estimator.predictor
    sizes = [tensor.numel() for tensor in tensors_of(new_network(len(network.means), len(model.estimator.outputs)))]
    for tensor in np.split(network.weights, np.cumsum(sizes)[:-1]):
        tensor[:] = np.resize(tensor[:37], len(tensor))
    # Nor is it softened, which would hide a change in the network.
    link = Link.unchanged(len(model.estimator.outputs)).predictor
    save_model(path, replace(model, per_plot=model.per_plot and replace(model.per_plot, predictor=link)))


if __name__ == "__main__":
    start_qgis()
    sys.path.append(str(ROOT / "tests"))
    from frozen_models import FOLDER, TRAINING, make_inputs, predictions
    from support import run

    FOLDER.mkdir(exist_ok=True)
    make_inputs()
    for name, (algorithm, parameters) in TRAINING.items():
        path = Path(FOLDER, f"{name}.swardmodel")
        if not path.exists() and (parameters.get("METHOD") != "googlenet" or find_spec("torchvision")):
            run(algorithm, **parameters, OUTPUT_MODEL=path)
            if parameters.get("METHOD") == "googlenet":
                shrink_network(path)
            path.with_suffix(".json").write_text(json.dumps(predictions(path)) + "\n")
    for sidecar in FOLDER.glob("*.aux.xml"):
        sidecar.unlink()
