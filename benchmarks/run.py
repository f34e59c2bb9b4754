"""Times SwardMap beside its peers in one run: `make bench ARGS="meanshift zonalstatistics"`, or all without ARGS."""

from __future__ import annotations

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools"))

import accuracy  # noqa: F401
import biomass  # noqa: F401
import every  # noqa: F401
import fields  # noqa: F401
import formats  # noqa: F401
import objects  # noqa: F401
import startup  # noqa: F401
import steps  # noqa: F401
import textures  # noqa: F401
from harness import main

if __name__ == "__main__":
    main(sys.argv[1:])
