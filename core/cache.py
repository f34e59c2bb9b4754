"""Decoded blocks that the threads of a run share."""

from __future__ import annotations

import shutil
import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Callable, Protocol, TypeVar

MOST_SPILLED_BYTES = 2**33


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Key = TypeVar("Key", bound=Hashable)
Block = TypeVar("Block", bound=Sized)


class BlockCache:
    """Keeps the most recently used blocks, up to a size in bytes."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._lock = threading.Lock()
        self._blocks: OrderedDict[Hashable, Any] = OrderedDict()
        self._loading: dict[Hashable, Future[Any]] = {}
        self._size = 0
        self._admitted: dict[Hashable, int] = {}
        self._on_disk: BlockCache | None = None

    def admits(self, file: Hashable, size: int) -> bool:
        """Whether a whole file fits beside those admitted before. The answer for a file never changes."""
        with self._lock:
            if file not in self._admitted and sum(self._admitted.values()) + size <= self.capacity:
                self._admitted[file] = size
            return file in self._admitted

    def on_disk(self, folder: Path) -> BlockCache:
        """A second cache, for blocks that live in the folder. It leaves most of the free space to the outputs."""
        with self._lock:
            if self._on_disk is None:
                self._on_disk = BlockCache(min(MOST_SPILLED_BYTES, shutil.disk_usage(folder).free // 4))
            return self._on_disk

    def fetch(self, keys: Sequence[Key], load: Callable[[Key], Block]) -> Iterator[tuple[Key, Block]]:
        """Yield every block. Those that another thread is decoding come last, so both keep busy."""
        awaited = []
        for key in keys:
            with self._lock:
                block, elsewhere = self._blocks.get(key), self._loading.get(key)
                if block is not None:
                    self._blocks.move_to_end(key)
                elif elsewhere is None:
                    self._loading[key] = Future()
            if elsewhere is not None:
                awaited.append((key, elsewhere))
            else:
                yield key, self._load(key, load) if block is None else block
        for key, future in awaited:
            yield key, future.result()

    def _load(self, key: Key, load: Callable[[Key], Block]) -> Block:
        try:
            block = load(key)
        except BaseException as error:
            with self._lock:
                self._loading.pop(key).set_exception(error)
            raise
        with self._lock:
            self._loading.pop(key).set_result(block)
            self._blocks[key] = block
            self._size += block.nbytes
            while self._size > self.capacity:
                self._size -= self._blocks.popitem(last=False)[1].nbytes
        return block
