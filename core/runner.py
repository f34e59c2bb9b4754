"""The one driver that runs tasks.

A task is a module-level function, bound to plain data with `functools.partial`. Results come back in
the order of the items, so threads, workers and memory decide how fast a result comes and never what it is.
"""

from __future__ import annotations

import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Callable, TypeVar

from .cache import BlockCache
from .progress import Listener, Progress
from .resources import Resources
from .task_context import Shared, checkpoint, join
from .workspace import Workspace

if TYPE_CHECKING:
    from .cluster import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")

MEGABYTE = 2**20
POLL_SECONDS = 0.1
# Of the memory budget. The rest is for QGIS, Python's libraries, GDAL and what is kept of each segment.
FOR_TASKS, FOR_BLOCKS = 1 / 3, 1 / 8
# A worker keeps a task's working memory, and only its result comes here.
RESULT_SHARE = 1 / 16


@dataclass
class _Means:
    resources: Resources
    pool: ThreadPoolExecutor | None = None
    workspace: Workspace | None = None
    cluster: Cluster | None = None


@dataclass(frozen=True)
class Runner:
    """A step of a run: its stretch of the progress bar, and the means to do work."""

    progress: Progress
    _means: _Means
    # The folder of a step that can resume.
    _kept: Path | None = None

    @property
    def resources(self) -> Resources:
        return self._means.resources

    @property
    def workspace(self) -> Workspace:
        if self._means.workspace is None:
            raise RuntimeError("A task has no scratch folders of its own.")
        return self._means.workspace

    def split(self, *weights: float) -> list[Runner]:
        return [replace(self, progress=part) for part in self.progress.split(*weights)]

    def info(self, message: str) -> None:
        self.progress.listener.info(message)

    def warn(self, message: str) -> None:
        self.progress.listener.warn(message)

    def scratch(self, purpose: str) -> Path:
        """A new folder that lasts as long as the run."""
        return Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=self.workspace.folder))

    def resuming(self, key: str) -> Runner:
        """A step whose `kept` folders still hold what an unfinished run with the same key had done."""
        folder = self.workspace.resumable(key)
        if folder is not None and any(folder.glob("*/*")):
            self.info("Resuming from the tiles that an earlier run finished.")
        return replace(self, _kept=folder)

    @property
    def can_resume(self) -> bool:
        return self._kept is not None

    def kept(self, purpose: str) -> Path:
        if self._kept is None:
            return self.scratch(purpose)
        (self._kept / purpose).mkdir(exist_ok=True)
        return self._kept / purpose

    def map(
        self, task: Callable[[Item], Result], items: Iterable[Item], count: int | None = None, task_bytes: int = 0
    ) -> Iterator[Result]:
        """Yield `task(item)` for each item, from this computer's threads. Give `count` when items come one by one."""
        if self._means.pool is None:
            return map(partial(_checked, task), items)
        submit = self._means.pool.submit
        return self._drive(lambda item: submit(task, item), items, count, self.resources.threads, task_bytes)

    def map_tiles(
        self, task: Callable[[Item], Result], items: Iterable[Item], count: int | None = None, task_bytes: int = 0
    ) -> Iterator[Result]:
        """The same for heavy work on tiles, which goes to the cluster when there is one."""
        if not self.resources.scheduler:
            return self.map(task, items, count, task_bytes)
        if self._means.cluster is None:
            from .cluster import Cluster

            self._means.cluster = Cluster(self.resources.scheduler, self.workspace.folder, _block_bytes(self.resources))
            self.info(f"Tiles are done by {self._means.cluster.threads} threads of the Dask cluster.")
        cluster = self._means.cluster
        return self._drive(
            cluster.submitter(task), items, count, 2 * cluster.threads, task_bytes * RESULT_SHARE, cluster
        )

    def _drive(
        self,
        submit: Callable[[Item], Future[Result]],
        items: Iterable[Item],
        count: int | None,
        threads: int,
        task_bytes: float,
        cluster: Cluster | None = None,
    ) -> Iterator[Result]:
        if count is None:
            items = list(items)
            count = len(items)
        affordable = int(self.resources.memory_mb * MEGABYTE * FOR_TASKS / max(task_bytes, 1))
        submitted = map(submit, items)
        queue = deque(islice(submitted, max(1, min(2 * threads, affordable))))
        done = 0
        while queue:
            while not wait([queue[0]], POLL_SECONDS).done:
                self.progress.advance(min(done / count, 1))
                if cluster is not None:
                    cluster.watch()
            try:
                result = queue.popleft().result()
            except Exception as error:
                raise error if cluster is None else cluster.explain(error) from error.__cause__
            queue.extend(islice(submitted, 1))
            done += 1
            self.progress.advance(min(done / count, 1))
            yield result


def _checked(task: Callable[[Item], Result], item: Item) -> Result:
    checkpoint()
    return task(item)


def _block_bytes(resources: Resources) -> int:
    return int(resources.memory_mb * MEGABYTE * FOR_BLOCKS)


@contextmanager
def running(listener: Listener | None = None, resources: Resources | None = None) -> Iterator[Runner]:
    """Open the threads, block cache and scratch folders of a run, and release them afterwards."""
    listener, resources = listener or Listener(), resources or Resources()
    workspace = Workspace(resources.scratch)
    shared = Shared(BlockCache(_block_bytes(resources)), workspace.folder, listener)
    pool = ThreadPoolExecutor(resources.threads, "swardmap", initializer=join, initargs=(shared,))
    means, outer, interrupted = _Means(resources, pool, workspace), join(shared), False
    try:
        yield Runner(Progress(listener), means)
    except BaseException:
        interrupted = True
        raise
    finally:
        join(outer)
        shared.stopping.set()
        # Tasks stop at their next checkpoint. One that is inside a library's fit is left to end by itself.
        pool.shutdown(wait=False, cancel_futures=True)
        if means.cluster is not None:
            means.cluster.close()
        workspace.close(keep_resumable=interrupted)


def task_runner() -> Runner:
    """For a task that has steps of its own. They run in its thread, one after another."""
    return Runner(Progress(), _Means(Resources(1)))
