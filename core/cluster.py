"""Running tile tasks on a Dask cluster that the user has started. Workers share the storage, and need no QGIS."""

from __future__ import annotations

import os
import time
import uuid
from concurrent.futures import Future
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Callable

from .cache import BlockCache
from .errors import SwardMapError, listed
from .fingerprints import code_version, files_of
from .task_context import Shared, join

PACKAGE = __name__.partition(".")[0]
CONNECT_SECONDS = 5
# How long a run waits when every worker has gone.
PATIENCE_SECONDS = 120
SAME_PLUGIN = "Install this same SwardMap there with pip, and start it again."


class Cluster:
    def __init__(self, address: str, folder: Path, cache_bytes: int) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise SwardMapError(
                "A Dask scheduler is set, and this QGIS lacks the Python package distributed. Install the version that "
                "the cluster has, or clear the address in SwardMap's Processing settings and SWARDMAP_SCHEDULER."
            ) from None

        if PACKAGE != "swardmap":
            raise SwardMapError(f"Workers know SwardMap as “swardmap”. Rename the plugin's folder “{PACKAGE}” to that.")
        self._address, self._run = address, (folder, cache_bytes, code_version())
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SwardMapError(
                f"The Dask scheduler at “{address}” cannot be reached ({error}). Start it, or clear the address in "
                "SwardMap's Processing settings and SWARDMAP_SCHEDULER to work on this computer alone."
            ) from None
        self._executor = self._client.get_executor(pure=False)
        self._checked_at = self._staffed_at = time.monotonic()
        try:
            self._require_same_code()
            self._require_visible([str(folder)], "Set SwardMap's scratch folder to one that all machines share.")
        except BaseException:
            self.close()
            raise

    @property
    def threads(self) -> int:
        return int(sum(self._client.nthreads().values()))

    def _require_same_code(self) -> None:
        if not self.threads:
            raise SwardMapError(f"The Dask scheduler at “{self._address}” has no worker. Start one with `dask worker`.")
        for ask, who in ((self._client.run_on_scheduler, "scheduler"), (self._client.run, "workers")):
            try:
                answer = ask(code_version)
            except (ImportError, AttributeError) as error:
                raise SwardMapError(f"SwardMap cannot be imported on the Dask {who} ({error}). {SAME_PLUGIN}") from None
            versions = answer if isinstance(answer, dict) else {self._address: answer}
            if others := [address for address, version in versions.items() if version != code_version()]:
                raise _other_version(f"the Dask {who} at {listed(others)}")

    def _require_visible(self, paths: list[str], remedy: str) -> None:
        here = _sizes(paths)
        for worker, sizes in self._client.run(_sizes, paths).items():
            if unseen := [path for path, size in here.items() if sizes[path] != size]:
                raise SwardMapError(f"The Dask worker at {worker} cannot see “{listed(unseen, 3)}”. {remedy}")

    def submitter(self, task: Callable[[Any], Any]) -> Callable[[Any], Future[Any]]:
        self._require_visible(files_of(task), "Put it on storage that all machines have under the same path.")
        # Sent once, and as a task of its own, which the scheduler can make again when a worker is lost.
        sent = self._client.submit(_Sealed(task).opened, key=f"task-{uuid.uuid4()}")
        return lambda item: self._executor.submit(partial(_on_worker, *self._run), sent, _Sealed(item))

    def watch(self) -> None:
        """Dask would wait for ever for new workers."""
        now = time.monotonic()
        if now - self._checked_at > 5:
            self._checked_at, self._staffed_at = now, now if self.threads else self._staffed_at
            if now - self._staffed_at > PATIENCE_SECONDS:
                raise SwardMapError("Every Dask worker has gone. Start some, and run again: a workflow resumes.")

    def explain(self, error: BaseException) -> BaseException:
        if type(error).__module__.partition(".")[0] in ("distributed", "concurrent", "asyncio"):
            return SwardMapError(f"The Dask cluster lost a task ({error!r}). Check its logs and memory, and run again.")
        return error

    def close(self) -> None:
        self._client.close()


class _Sealed:
    """Keeps Dask from taking tuples and dataclasses apart in search of tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def opened(self) -> _Sealed:
        return self


def _other_version(who: str) -> SwardMapError:
    return SwardMapError(f"Another version of SwardMap is on {who}. {SAME_PLUGIN}")


def _sizes(paths: list[str]) -> dict[str, int | None]:
    return {
        path: os.path.getsize(path) if os.path.isfile(path) else 0 if os.path.isdir(path) else None for path in paths
    }


@lru_cache(maxsize=1)
def _shared(folder: Path, cache_bytes: int) -> Shared:
    return Shared(BlockCache(cache_bytes), folder)


def _on_worker(folder: Path, cache_bytes: int, version: str, task: _Sealed, item: _Sealed) -> Any:
    # Again, for a worker that has joined since the run began.
    if version != code_version():
        raise _other_version("a Dask worker")
    if not folder.is_dir():
        raise SwardMapError(f"A Dask worker cannot see the scratch folder “{folder}”.")
    join(_shared(folder, cache_bytes))
    return task.content(item.content)
