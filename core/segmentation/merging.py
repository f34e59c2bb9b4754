"""Merging small regions, as in OTB's `SmallRegionsMerging`.

For each size from 1 up, every region of exactly that size picks the neighbour with the nearest mean,
and then all picks are applied together. A small region finds its neighbours by walking its own pixels,
so there is no graph to build or keep up.
"""

from __future__ import annotations

import numpy as np

from ..kernels import find_root, kernel


@kernel
def merge_small(
    labels: np.ndarray,
    count: int,
    pixels: np.ndarray,
    bands: tuple[int, ...],
    min_size: int,
    wide: np.ndarray,
) -> None:
    """Change `labels` in place. They run from 1 in raster order, with a frame of zeros around them.

    `wide` has a row for each region that may reach beyond these pixels: its label, whole size and whole mean.
    """
    width, flat, depth = labels.shape[1], labels.reshape(-1), len(bands)
    values = pixels.reshape(depth, -1)
    parent = np.arange(count + 1).astype(np.int32)
    sizes, means = np.zeros(count + 1, np.int32), np.zeros((count + 1, depth))
    # Each region's pixels form a ring, so two regions are joined by swapping two links.
    any_pixel, next_pixel = np.empty(count + 1, np.int32), np.empty(len(flat), np.int32)
    for pixel in range(len(flat)):
        region = flat[pixel]
        if region:
            if sizes[region] == 0:
                any_pixel[region] = next_pixel[pixel] = pixel
            next_pixel[pixel] = next_pixel[any_pixel[region]]
            next_pixel[any_pixel[region]] = pixel
            sizes[region] += 1
            for band in range(depth):
                means[region, band] += values[band, pixel]

    # The regions that have had each size, as linked lists. Those that have grown since are skipped.
    newest = np.zeros(min_size + 1, np.int32)
    queued, older = np.empty(2 * count + 2, np.int32), np.empty(2 * count + 2, np.int32)
    for region in range(1, count + 1):
        for band in range(depth):
            means[region, band] /= sizes[region]
        size = min(sizes[region], min_size)
        queued[region], older[region], newest[size] = region, newest[size], region
    entries = count
    for row in range(len(wide)):
        # The size stays that of this part, so the mean drifts with what it absorbs as the whole one's would.
        if wide[row, 1] > sizes[int(wide[row, 0])]:
            for band in range(depth):
                means[int(wide[row, 0]), band] = wide[row, 2 + band]

    pickers, picked = np.empty(count + 1, np.int32), np.empty(count + 1, np.int32)
    for size in range(1, min_size):
        picks, entry = 0, newest[size]
        while entry:
            region, entry = queued[entry], older[entry]
            if sizes[region] != size:
                continue
            best, least, previous, pixel = 0, np.inf, 0, any_pixel[region]
            for _ in range(size):
                for neighbour in (pixel - width, pixel - 1, pixel + 1, pixel + width):
                    other = find_root(parent, flat[neighbour])
                    if other != region and other != previous and other != 0:
                        previous, distance = other, 0.0
                        for band in range(depth):
                            difference = means[region, band] - means[other, band]
                            distance += difference * difference
                        better = (distance < least) | ((distance == least) & (other < best))
                        best, least = other if better else best, distance if better else least
                pixel = next_pixel[pixel]
            pickers[picks], picked[picks] = region, best
            picks += best != 0
        for pick in range(picks - 1, -1, -1):
            first, second = find_root(parent, pickers[pick]), find_root(parent, picked[pick])
            if first != second:
                kept, gone = min(first, second), max(first, second)
                total = sizes[kept] + sizes[gone]
                for band in range(depth):
                    means[kept, band] = (means[kept, band] * sizes[kept] + means[gone, band] * sizes[gone]) / total
                parent[gone], sizes[kept], sizes[gone] = kept, total, 0
                one, another = any_pixel[kept], any_pixel[gone]
                next_pixel[one], next_pixel[another] = next_pixel[another], next_pixel[one]
                entries, slot = entries + 1, min(total, min_size)
                queued[entries], older[entries], newest[slot] = kept, newest[slot], entries

    for region in range(1, count + 1):
        parent[region] = parent[parent[region]]
    for pixel in range(len(flat)):
        flat[pixel] = parent[flat[pixel]]
