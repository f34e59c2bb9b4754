"""A graphical model from `resources/models`, as a tool of the toolbox.

The model file is what runs. This wrapper gives it an id and output names that are the same in every
version of QGIS, and keeps its outputs back until its last step has succeeded.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
)
from qgis.PyQt.QtCore import Qt

from ...core.errors import CancelledError, SwardMapError
from ...core.folders import RESOURCES
from .base import Algorithm

if TYPE_CHECKING:
    from ...core.runner import Runner
    from .job import Job


def load_graph(key: str) -> QgsProcessingModelAlgorithm:
    graph = QgsProcessingModelAlgorithm()
    if not graph.fromFile(str(RESOURCES / "models" / f"{key}.model3")):
        raise SwardMapError(f"The bundled model “{key}” is missing or damaged. Install SwardMap again.")
    return graph


class BundledModel(Algorithm):
    """The model's outputs are named as the dialog's are titled."""

    def check(self, job: Job) -> None:
        """Refuse at once what a late step would refuse."""

    def work(self, job: Job) -> None:
        job.outputs.require_any()
        self.check(job)
        graph = load_graph(self.key)
        # A step that is given nothing takes its own default, and not the model's.
        inputs = {item.name(): item.defaultValue() for item in self.parameterDefinitions() if not item.isDestination()}
        inputs |= {name: value for name, value in job.parameters.items() if name in inputs and value is not None}
        in_graph = {output.description(): output.name() for output in graph.destinationParameterDefinitions()}
        for output in graph.destinationParameterDefinitions():
            if not output.flags() & output.Flag.FlagOptional:
                inputs[output.name()] = str(job.runner.scratch("step") / f"step.{output.defaultFileExtension()}")
        handed_on = {}
        for name, destination in job.outputs.destinations.items():
            theirs = in_graph[self.parameterDefinition(name).description()]
            if destination.kind == "file":
                inputs[theirs] = str(job.outputs.file(name))
            else:
                inputs[theirs], handed_on[name] = job.parameters[name], theirs
        relay = _Relay(job.feedback, job.runner)
        try:
            results, _ = graph.run(inputs, job.context, relay, {}, False)
        except QgsProcessingException as error:
            raise (CancelledError if relay.isCanceled() else SwardMapError(relay.first_error or str(error))) from None
        job.outputs.results |= {name: results.get(theirs) for name, theirs in handed_on.items()}
        for step in results.get("CHILD_RESULTS", {}).values():
            figures = (output.name() for output in self.outputDefinitions() if output.type() == "outputNumber")
            job.outputs.results |= {name: step[name] for name in figures if name in step}


class _Relay(QgsProcessingFeedback):
    """Passes on the steps' messages, and keeps the error that QGIS would replace with the step's name."""

    def __init__(self, feedback: Any, runner: Runner) -> None:
        super().__init__(False)
        self._feedback, self._runner = feedback, runner
        self.first_error = ""
        self.progressChanged.connect(feedback.setProgress, Qt.ConnectionType.DirectConnection)
        feedback.canceled.connect(self.cancel, Qt.ConnectionType.DirectConnection)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.first_error = self.first_error or error

    def pushInfo(self, info: str) -> None:
        if not info.startswith("The bands of “OUTPUT”"):
            self._runner.info(info)

    def pushWarning(self, warning: str) -> None:
        self._runner.warn(warning)

    def setProgressText(self, text: str) -> None:
        self._feedback.setProgressText(text)
