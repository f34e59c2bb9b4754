"""Training patches, with their classes and validation groups."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.classes import merge_classes, read_classes, require_two_classes
from ...core.errors import SwardMapError
from ...core.imagery.image import Image
from ...core.learning.folds import one_group
from ...core.values import Categories
from ...core.zones.labelling import Patches, plots_of_patches
from ...core.zones.rasterising import require_on
from ..framework.layers import Layer

if TYPE_CHECKING:
    from ..framework.job import Job


def read_patches(job: Job, crs: str, objects: Layer | None = None) -> Patches:
    """From LABELS, CLASS_FIELD, PLOTS and GROUP_FIELD. The groups are None where `objects` or nothing has them."""
    layer, column = job.layer("LABELS"), job.text("CLASS_FIELD")
    rows = layer.read(crs)
    classes = read_classes(rows.cells(column), column, job.runner)
    if job.given("MERGE"):
        classes = merge_classes(classes, job.text("MERGE"))
    require_two_classes(classes.names, f"the column “{column}” of {layer.label}")
    if len(classes.names) == len(rows) > 8:
        raise SwardMapError(
            f"Each of the {len(rows)} patches has another value in “{column}”, so that is an id. Choose the column "
            "with the class names."
        )
    if unnamed := int((classes.codes < 0).sum()):
        job.runner.warn(f"{unnamed} of the {len(rows)} patches have no class, and are skipped.")
    plots, group = job.optional_layer("PLOTS"), job.text("GROUP_FIELD")
    owners = [owner for owner in (plots, layer, objects) if owner is not None]
    owner = next((owner for owner in owners if not group or owner.find(group)), owners[0])
    groups = None
    if plots is not None and owner is plots:
        plot_rows = plots.read(crs)
        names = plot_rows.cells(group) if group else [f"plot {number + 1}" for number in range(len(plot_rows))]
        places, outside = plots_of_patches(rows.polygons, plot_rows.polygons, job.runner.split(0, 1)[0])
        groups = Categories.of([names[place] if place >= 0 else None for place in places])
        if not group and len(groups.names) < 3:
            # So few plots, such as one outline of the field, say less than blocks of ground do.
            groups = None
        elif outside:
            job.runner.info(f"{outside} patches lie in no plot. Each joins the group of the nearest one.")
    elif group and owner is layer:
        groups = Categories.of(rows.cells(group))
    return Patches(rows.polygons, classes, groups, layer.has_points, layer.label)


def check_patches(job: Job, image: Image) -> Patches:
    """For a bundled model, whose labelling step comes after the heavy work."""
    patches = read_patches(job, image.grid.crs)
    require_on(image, patches.polygons, patches.label)
    if patches.groups is not None and len(patches.groups.names) == 1 and job.integer("FOLDS") > 1:
        raise one_group()
    return patches
