"""Telling QGIS how a run is going."""

from __future__ import annotations

import time
from typing import Any

from ...core.progress import Listener

SECONDS_BEFORE_ESTIMATE, SECONDS_BETWEEN_ESTIMATES = 10, 20


class Feedback(Listener):
    def __init__(self, feedback: Any) -> None:
        self._feedback = feedback
        self._said: set[str] = set()
        self._reached = 0.0
        # The pace is taken since the last estimate but one, so that compiling and resuming soon stop counting.
        self._marks = [(time.monotonic(), 0.0)]

    def advance(self, fraction: float) -> None:
        self._reached = max(self._reached, fraction)
        self._feedback.setProgress(100 * self._reached)
        now, wait = time.monotonic(), SECONDS_BETWEEN_ESTIMATES if self._marks[1:] else SECONDS_BEFORE_ESTIMATE
        if now - self._marks[-1][0] > wait:
            (then, before), self._marks = self._marks[0], [*self._marks[-3:], (now, self._reached)]
            if before < self._reached < 1:
                left = (now - then) * (1 - self._reached) / (self._reached - before)
                self._feedback.setProgressText(f"About {duration(left)} left.")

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


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
