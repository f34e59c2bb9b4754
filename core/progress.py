"""Progress, messages and cancelling, for nested steps."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import accumulate

from .errors import CancelledError


class Listener:
    """Receives what a run has to say. This one keeps quiet."""

    def advance(self, fraction: float) -> None: ...

    def info(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...

    def cancelled(self) -> bool:
        return False


@dataclass(frozen=True)
class Progress:
    """One step's stretch of the progress bar."""

    listener: Listener = field(default_factory=Listener)
    start: float = 0.0
    end: float = 1.0

    def split(self, *weights: float) -> list[Progress]:
        span = (self.end - self.start) / (sum(weights) or 1)
        marks = [self.start + span * done for done in accumulate(weights, initial=0.0)]
        return [Progress(self.listener, start, end) for start, end in zip(marks, marks[1:])]

    def advance(self, fraction: float) -> None:
        """Report how far this step is, and stop if the user has cancelled."""
        self.listener.advance(self.start + (self.end - self.start) * fraction)
        if self.listener.cancelled():
            raise CancelledError
