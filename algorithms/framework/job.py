"""One run of an algorithm: its inputs, its outputs and the runner that does the work."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...core.progress import Listener
from ...core.runner import Runner, running
from . import settings
from .inputs import Inputs
from .outputs import Outputs


class Job(Inputs):
    def __init__(self, algorithm: Any, parameters: dict[str, Any], context: Any, feedback: Any, runner: Runner) -> None:
        super().__init__(algorithm, parameters, context, runner)
        self.feedback = feedback
        self.outputs = Outputs(algorithm, parameters, context, runner)


@contextmanager
def started(algorithm: Any, parameters: dict[str, Any], context: Any, feedback: Any) -> Iterator[Job]:
    with running(_Feedback(feedback), settings.resources()) as runner:
        job = Job(algorithm, parameters, context, feedback, runner)
        try:
            job.outputs.reserve()
            yield job
        except BaseException:
            job.outputs.withdraw()
            raise
        finally:
            job.outputs.discard()


class _Feedback(Listener):
    def __init__(self, feedback: Any) -> None:
        self._feedback = feedback
        self._said: set[str] = set()

    def advance(self, fraction: float) -> None:
        self._feedback.setProgress(100 * fraction)

    def info(self, message: str) -> None:
        if self._is_new(message):
            self._feedback.pushInfo(message)

    def warn(self, message: str) -> None:
        if self._is_new(message):
            self._feedback.pushWarning(message)

    def cancelled(self) -> bool:
        return bool(self._feedback.isCanceled())

    def _is_new(self, message: str) -> bool:
        is_new = message not in self._said
        self._said.add(message)
        return is_new
