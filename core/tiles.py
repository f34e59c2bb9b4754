"""Windows of pixels, and the fixed lattice that cuts an image into them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

TILE_SIZE = 512


class Window(NamedTuple):
    """A rectangle of pixels. It may reach outside the image."""

    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def pixels(self) -> int:
        return self.width * self.height

    def grown(self, halo: int) -> Window:
        return Window(self.x - halo, self.y - halo, self.width + 2 * halo, self.height + 2 * halo)

    def within(self, other: Window) -> Window:
        x, y = max(self.x, other.x), max(self.y, other.y)
        width, height = min(self.right, other.right) - x, min(self.bottom, other.bottom) - y
        return Window(x, y, max(width, 0), max(height, 0))

    def slices(self, outer: Window) -> tuple[slice, slice]:
        """Where this window lies in an array that holds `outer`."""
        row, column = self.y - outer.y, self.x - outer.x
        return slice(row, row + self.height), slice(column, column + self.width)


@dataclass(frozen=True)
class Lattice:
    """Tiles numbered in raster order. It depends on the image's size alone, never on the machine."""

    width: int
    height: int
    tile_width: int = TILE_SIZE
    tile_height: int = TILE_SIZE

    @property
    def columns(self) -> int:
        return -(-self.width // self.tile_width)

    @property
    def rows(self) -> int:
        return -(-self.height // self.tile_height)

    @property
    def extent(self) -> Window:
        return Window(0, 0, self.width, self.height)

    def __len__(self) -> int:
        return self.columns * self.rows

    def __iter__(self) -> Iterator[Window]:
        return (self[tile] for tile in range(len(self)))

    def __getitem__(self, tile: int) -> Window:
        row, column = divmod(tile, self.columns)
        x, y = column * self.tile_width, row * self.tile_height
        return Window(x, y, min(self.tile_width, self.width - x), min(self.tile_height, self.height - y))

    def touching(self, window: Window) -> list[int]:
        inside = window.within(self.extent)
        if not inside.pixels:
            return []
        rows = range(inside.y // self.tile_height, (inside.bottom - 1) // self.tile_height + 1)
        columns = range(inside.x // self.tile_width, (inside.right - 1) // self.tile_width + 1)
        return [row * self.columns + column for row in rows for column in columns]
