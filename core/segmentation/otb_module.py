"""Runs an OTB application through `otbApplication`: `python otb_module.py APPLICATION KEY VALUE …`.

This is a program of its own, because inside QGIS a run could not be cancelled or held to one thread,
and running out of memory would take the user's project with it.
"""

from __future__ import annotations

import importlib
import sys

UNUSABLE = 97


def main(name: str, *words: str) -> int:
    try:
        otb = importlib.import_module("otbApplication")
    except ImportError:
        return UNUSABLE
    application = otb.Registry.CreateApplication(name)
    if application is None:
        return UNUSABLE
    for key, value in zip(words[::2], words[1::2]):
        application.SetParameterString(key.lstrip("-"), value)
    application.SetParameterOutputImagePixelType("mode.raster.out", otb.ImagePixelType_uint32)
    return int(application.ExecuteAndWriteOutput())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
