"""What a task can ask of the run that it belongs to, in whichever thread or worker it runs."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field
from pathlib import Path

from .cache import BlockCache
from .errors import CancelledError
from .progress import Listener

_here = threading.local()


@dataclass(frozen=True)
class Shared:
    """What the threads of one run have in common."""

    cache: BlockCache
    folder: Path | None
    listener: Listener = field(default_factory=Listener)
    stopping: threading.Event = field(default_factory=threading.Event)


def join(shared: Shared | None) -> Shared | None:
    """Make this thread part of a run. Returns the run that it was part of."""
    before, _here.shared = getattr(_here, "shared", None), shared
    return before


def _current() -> Shared:
    return getattr(_here, "shared", None) or Shared(BlockCache(0), None)


def checkpoint() -> None:
    """Leave a long task early when its run has failed or was cancelled."""
    shared = _current()
    if shared.stopping.is_set() or shared.listener.cancelled():
        raise CancelledError


def block_cache() -> BlockCache:
    return _current().cache


def scratch_folder() -> Path | None:
    return _current().folder


def current_listener() -> Listener:
    return _current().listener
