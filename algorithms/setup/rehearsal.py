"""Compiling ahead of use. numba compiles for the types that it meets, so only real runs compile the right ones."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import Qt

from ...core.errors import CancelledError, SwardMapError
from ...core.runner import Runner
from ...core.simulation.miniature import write_mosaic, write_patches
from ..segment.mean_shift import MeanShift
from ..workflows.clover_fraction import CloverFraction
from ..workflows.map_species import MapSpecies

if TYPE_CHECKING:
    from ..framework.job import Job

# Mean shift is compiled for each number of bands. Six are those of RGB with HIS, and ten of a dual camera.
MORE_BANDS = (5, 6, 10)


def rehearse(job: Job, runner: Runner) -> None:
    folder = runner.scratch("miniature")
    rgb, patches = write_mosaic(folder, 3), write_patches(folder)
    training = {"INPUT": rgb, "LABELS": patches, "PLOTS": patches, "CLASS_FIELD": "class", "FOLDS": 2}
    runs: list[tuple[Any, int, dict[str, Any]]] = [
        (MeanShift, 3, {"INPUT": rgb}),
        (MapSpecies, 3, training),
        (CloverFraction, 3, training),
        *((MeanShift, bands, {"INPUT": write_mosaic(folder, bands)}) for bands in MORE_BANDS),
    ]
    for (tool, bands, inputs), step in zip(runs, runner.split(5, 8, 4, *[1] * len(MORE_BANDS))):
        step.info(f"Preparing “{tool.title}” for {bands} bands.")
        _run(tool().create(), inputs, job, step)


def _run(tool: Any, inputs: dict[str, Any], job: Job, runner: Runner) -> None:
    folder = runner.scratch("run")
    outputs = {
        output.name(): str(folder / f"{output.name()}.{output.defaultFileExtension()}")
        for output in tool.destinationParameterDefinitions()
    }
    # A context and a feedback of its own, so that nothing of the made-up field reaches the project or the log.
    context, feedback, span = QgsProcessingContext(), QgsProcessingFeedback(False), runner.progress
    feedback.progressChanged.connect(
        lambda percent: span.listener.advance(span.start + (span.end - span.start) * percent / 100),
        Qt.ConnectionType.DirectConnection,
    )
    job.feedback.canceled.connect(feedback.cancel, Qt.ConnectionType.DirectConnection)
    span.advance(0)
    try:
        tool.run({**inputs, **outputs}, context, feedback, {}, False)
    except QgsProcessingException as error:
        if feedback.isCanceled():
            raise CancelledError from None
        raise SwardMapError(f"A trial run of “{tool.title}” failed: {error}") from None
