from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as p
from ..framework import styles
from ..framework.base import Algorithm
from ..shared import common
from . import GROUP

if TYPE_CHECKING:
    from ..framework.job import Job


FILES = {
    "rgb": "Colour mosaic",
    "multispectral": "Ten-band mosaic",
    "dsm": "Surface model",
    "height": "True canopy height",
    "truth": "True classes",
    "ground_points": "Ground points",
    "corners": "Trial corners",
    "field_book": "Field book",
    "plots": "Plots",
    "subplots": "Subplots",
    "patches": "Training patches",
    "harvest": "Harvest sheet",
    "pasture_1": "Pasture, first date",
    "pasture_height_1": "Pasture height, first date",
    "pasture_2": "Pasture, second date",
    "pasture_height_2": "Pasture height, second date",
    "paddocks": "Paddocks",
    "quadrats": "Cut quadrats",
    "wheat_1": "Wheat, north field",
    "wheat_2": "Wheat, middle field",
    "wheat_3": "Wheat, south field",
    "weed_cells": "Cells with weed scores",
    "tramlines": "Tramlines",
}
RASTERS = (
    "rgb",
    "multispectral",
    "dsm",
    "height",
    "truth",
    *(key for key in FILES if key.startswith(("pasture", "wheat"))),
)
CLASSES = ("clover", "grass", "plantain", "soil", "weed")


class ExampleData(Algorithm):
    """Makes a simulated grass-clover trial to try the tools on. No accuracy may be claimed from it.

    It has four replicates of two mixtures, a colour and a ten-band mosaic, a surface model, ground points,
    corners, a field book, training patches, subplots and a harvest sheet. For biomass it has four paddocks, flown on
    two dates, with cut quadrats. For weeds it has three wheat fields with scored cells.
    """

    key = "exampledata"
    title = "Example data (simulated)"
    section = GROUP
    keywords = "demo, sample, tutorial, trial"

    def dialog(self) -> list[Any]:
        return [
            p.integer("CUT", "Cut", "Later cuts have the same layout, more clover and other light.", 1, 1, 5),
            common.seed(default=1),
            p.folder_output("OUTPUT", "Folder", "It receives the files. Give each cut a folder of its own."),
            *(p.made_layer(key.upper(), title, key in RASTERS) for key, title in FILES.items()),
        ]

    def work(self, job: Job) -> None:
        from ...core.simulation.pasture import write_pasture
        from ...core.simulation.trial import write_trial
        from ...core.simulation.wheat import write_wheat

        folder = job.outputs.folder("OUTPUT")
        sowing, grazing, weeding = job.runner.split(18, 2, 1)
        written = write_trial(folder, sowing, job.integer("SEED"), job.integer("CUT"))
        written |= write_pasture(folder, grazing, job.integer("SEED"))
        written |= write_wheat(folder, weeding, job.integer("SEED"))
        job.runner.info("This trial is simulated. It shows how the tools work, not how accurate they are.")
        looks = {"patches": styles.patches(CLASSES), "plots": styles.outlines("#ffffff", 0.5)}
        looks["subplots"] = styles.outlines("#56b4e9", 0.5)
        for key, title in FILES.items():
            job.outputs.file_in_folder("OUTPUT", key.upper(), written[key].name, looks.get(key))
            if key in ("rgb", "corners", "field_book", "harvest", *looks):
                job.outputs.load(key.upper(), f"{title}, cut {job.integer('CUT')} (simulated)")
