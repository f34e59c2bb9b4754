"""The outputs that every segmenter has."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import SwardMapError
from ..framework import parameters as p
from ..framework import styles

if TYPE_CHECKING:
    from ...core.runner import Runner
    from ...core.zones.segments import Segments
    from ..framework.job import Job

MOST_POLYGONS = 5_000_000


def segment_outputs() -> list[Any]:
    return [
        p.layer_output("OUTPUT", "Segments", "Polygons with a segment_id.", optional=True),
        p.raster_output(
            "OUTPUT_LABELS",
            "Segment labels",
            "Each pixel's segment_id, and 0 for nodata. Quicker and smaller than polygons.",
            optional=True,
            ticked=False,
        ),
        p.figure("SEGMENTS", "Number of segments"),
    ]


def split_for_outputs(job: Job) -> list[Runner]:
    """The stretches of progress for segmenting, and for writing."""
    job.outputs.require_any()
    return job.runner.split(10, 1 + 6 * job.outputs.wants("OUTPUT"))


def require_few_enough(polygons: float) -> None:
    if polygons > MOST_POLYGONS:
        raise SwardMapError(
            f"That is about {polygons / 1e6:.1f} million segments, and a layer takes at most {MOST_POLYGONS / 1e6:g} "
            "million polygons. Ask for the label raster alone, give a mask, make larger segments, or use “Map species”."
        )


def write_segments(job: Job, segments: Segments, runner: Runner) -> None:
    from ...core.table import Table
    from ...core.zones.outlines import Outlines
    from ...core.zones.painting import write_labels
    from ...core.zones.summary import stream_zones

    job.runner.info(f"{segments.count:,} segments.")
    job.outputs.results["SEGMENTS"] = segments.count
    tracing, painting = runner.split(6 * job.outputs.wants("OUTPUT"), 1)
    if job.outputs.wants("OUTPUT"):
        require_few_enough(segments.count)
        sink = job.outputs.sink("OUTPUT", styles.outlines())
        for ids, outlines in stream_zones(segments, [Outlines(segments.grid)], tracing):
            sink.add(Table({"segment_id": ids + 1}), outlines["wkb"].tolist(), segments.grid.crs)
    if job.outputs.wants("OUTPUT_LABELS"):
        write_labels(job.outputs.file("OUTPUT_LABELS", styles.patchwork(segments.count)), segments, painting)
