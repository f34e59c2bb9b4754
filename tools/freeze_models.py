"""Saves a small model of each kind, with what it predicts, in tests/frozen. Run it on Debian's QGIS.

Models that are there already are kept, because every later release must still open them.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

from standalone import ROOT, start_qgis

if __name__ == "__main__":
    start_qgis()
    sys.path.append(str(ROOT / "tests"))
    from frozen_models import FOLDER, TRAINING, make_inputs, predictions
    from support import run

    FOLDER.mkdir(exist_ok=True)
    make_inputs()
    for name, (algorithm, parameters) in TRAINING.items():
        path = Path(FOLDER, f"{name}.swardmodel")
        if not path.exists():
            run(algorithm, **parameters, OUTPUT_MODEL=path)
            path.with_suffix(".json").write_text(json.dumps(predictions(path)) + "\n")
    for sidecar in FOLDER.glob("*.aux.xml"):
        sidecar.unlink()
