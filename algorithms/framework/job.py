"""One run of an algorithm: its inputs, its outputs and the runner that does the work."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...core.runner import Runner, running
from . import settings
from .feedback import Feedback
from .inputs import Inputs
from .outputs import Outputs


class Job(Inputs):
    def __init__(self, algorithm: Any, parameters: dict[str, Any], context: Any, feedback: Any, runner: Runner) -> None:
        super().__init__(algorithm, parameters, context, runner)
        self.feedback = feedback
        self.outputs = Outputs(algorithm, parameters, context, runner)


@contextmanager
def started(algorithm: Any, parameters: dict[str, Any], context: Any, feedback: Any) -> Iterator[Job]:
    with running(Feedback(feedback), settings.resources()) as runner:
        job = Job(algorithm, parameters, context, feedback, runner)
        try:
            job.outputs.reserve()
            yield job
        except BaseException:
            job.outputs.withdraw()
            raise
        finally:
            job.outputs.discard()
