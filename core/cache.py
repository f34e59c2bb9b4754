"""Decoded blocks that the threads of a run share."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Callable, TypeVar

if TYPE_CHECKING:
    import numpy as np

Key = TypeVar("Key", bound=Hashable)


class BlockCache:
    """Keeps the most recently used arrays, up to a size in bytes."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._lock = threading.Lock()
        self._blocks: OrderedDict[Hashable, np.ndarray] = OrderedDict()
        self._loading: dict[Hashable, Future[np.ndarray]] = {}
        self._size = 0

    def fetch(self, keys: Sequence[Key], load: Callable[[Key], np.ndarray]) -> Iterator[tuple[Key, np.ndarray]]:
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

    def _load(self, key: Key, load: Callable[[Key], np.ndarray]) -> np.ndarray:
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
