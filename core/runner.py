"""The one driver that runs tile tasks.

A task is a module-level function, bound to plain data with `functools.partial`. Results come back in
the order of the items, so threads and memory decide how fast a result comes and never what it is.
"""

from __future__ import annotations

import shutil
import tempfile
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Callable, TypeVar

from .cache import BlockCache
from .errors import CancelledError
from .progress import Listener, Progress
from .resources import Resources

Item = TypeVar("Item")
Result = TypeVar("Result")

MEGABYTE = 2**20
POLL_SECONDS = 0.1

_here = threading.local()


@dataclass(frozen=True)
class _Shared:
    """What the threads of one run have in common."""

    cache: BlockCache
    stopping: threading.Event
    listener: Listener
    folder: Path


@dataclass(frozen=True)
class Runner:
    """A step of a run: its stretch of the progress bar, and the means to do work."""

    resources: Resources
    progress: Progress
    _pool: ThreadPoolExecutor | None
    _folder: Path | None

    def split(self, *weights: float) -> list[Runner]:
        return [replace(self, progress=part) for part in self.progress.split(*weights)]

    def info(self, message: str) -> None:
        self.progress.listener.info(message)

    def warn(self, message: str) -> None:
        self.progress.listener.warn(message)

    def scratch(self, purpose: str) -> Path:
        """A new folder that lasts as long as the run."""
        return Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=self._folder))

    def map(
        self,
        task: Callable[[Item], Result],
        items: Iterable[Item],
        count: int | None = None,
        task_bytes: int = 0,
    ) -> Iterator[Result]:
        """Yield `task(item)` for each item. Give `count` when the items are made one by one."""
        if self._pool is None:
            for item in items:
                checkpoint()
                yield task(item)
            return
        if count is None:
            items = list(items)
            count = len(items)
        affordable = self.resources.memory_mb * MEGABYTE // 3 // max(task_bytes, 1)
        in_flight = max(1, min(2 * self.resources.threads, affordable))
        submitted = (self._pool.submit(task, item) for item in items)
        queue: deque[Future[Result]] = deque(islice(submitted, in_flight))
        done = 0
        while queue:
            while not wait([queue[0]], POLL_SECONDS).done:
                self.progress.advance(done / count)
            result = queue.popleft().result()
            queue.extend(islice(submitted, 1))
            done += 1
            self.progress.advance(done / count)
            yield result


@contextmanager
def running(listener: Listener | None = None, resources: Resources | None = None) -> Iterator[Runner]:
    """Open the threads, block cache and scratch folder of a run, and release them afterwards."""
    listener, resources = listener or Listener(), resources or Resources()
    folder = Path(tempfile.mkdtemp(prefix="swardmap-", dir=resources.scratch))
    shared = _Shared(BlockCache(resources.memory_mb * MEGABYTE // 5), threading.Event(), listener, folder)
    pool = ThreadPoolExecutor(resources.threads, "swardmap", initializer=_join, initargs=(shared,))
    outer = getattr(_here, "shared", None)
    _join(shared)
    try:
        yield Runner(resources, Progress(listener), pool, folder)
    finally:
        _join(outer)
        shared.stopping.set()
        # Tasks stop at their next checkpoint. One that is inside a library's fit is left to end by itself.
        pool.shutdown(wait=False, cancel_futures=True)
        shutil.rmtree(folder, ignore_errors=True)


def task_runner() -> Runner:
    """For a task that has steps of its own. They run in its thread, one after another."""
    return Runner(Resources(1), Progress(), None, None)


def _join(shared: _Shared | None) -> None:
    _here.shared = shared


def checkpoint() -> None:
    """Leave a long task early when its run has failed or was cancelled."""
    shared = getattr(_here, "shared", None)
    if shared is not None and (shared.stopping.is_set() or shared.listener.cancelled()):
        raise CancelledError


def block_cache() -> BlockCache:
    shared = getattr(_here, "shared", None)
    return BlockCache(0) if shared is None else shared.cache


def scratch_folder() -> Path | None:
    shared = getattr(_here, "shared", None)
    return None if shared is None else shared.folder


def current_listener() -> Listener:
    shared = getattr(_here, "shared", None)
    return Listener() if shared is None else shared.listener
