"""Baatz and Schäpe's merging by mutual best fit, on a graph of regions.

In each cycle, all pairs that are each other's cheapest neighbour merge. Only the regions around those
choose again, so a cycle costs what it changes.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..kernels import inlined, kernel
from ..tiles import Window
from .prefetch import prefetch

# A region's row. From MOMENTS on, each band has its mean and its sum of squared deviations.
SIZE, PERIMETER, WEST, NORTH, EAST, SOUTH, HETEROGENEITY, MOMENTS = range(8)
# The rank of a pair that may not merge.
NEVER = 2**63 - 1
# The graph is packed whenever it has shrunk by this factor.
THINNED = 2
# How many items early their memory is asked for.
AHEAD = 12
# Why a region is frozen, or 0. The second spreads to neighbours that grow to twice its size, which would
# otherwise form a straight edge along the seam.
BY_SHELF, AT_SEAM = 1, 2


@dataclass(frozen=True)
class Criterion:
    scale: float
    shape: float
    compactness: float
    # One for each band.
    weights: tuple[float, ...]

    @property
    def of_colour(self) -> np.ndarray:
        return (1 - self.shape) * np.array(self.weights, np.float64)

    @property
    def of_shape(self) -> tuple[float, float]:
        """The weights of compactness and of smoothness."""
        return float(self.shape * self.compactness), float(self.shape * (1 - self.compactness))


class Merged(NamedTuple):
    # For each old region, the place of the new one. For each new region, the place of its first old one.
    places: np.ndarray
    firsts: np.ndarray
    regions: np.ndarray
    edges: np.ndarray
    # The regions that could still merge, and are held up by a frozen one.
    waiting: np.ndarray


def pixel_graph(
    values: np.ndarray, valid: np.ndarray, window: Window, criterion: Criterion
) -> tuple[np.ndarray, np.ndarray]:
    """A region for each valid pixel in raster order, and the edges: two places, and the sides that they share."""
    count, (compact, smooth) = int(valid.sum()), criterion.of_shape
    regions, edges = np.zeros((count, MOMENTS + 2 * len(values))), np.empty((2 * count, 3), np.int64)
    found = _fill(np.ascontiguousarray(values), valid, (window.x, window.y), 4 * compact + smooth, regions, edges)
    return regions, edges[:found]


def merge_best_fits(regions: np.ndarray, edges: np.ndarray, frozen: np.ndarray, criterion: Criterion) -> Merged:
    """Overwrites `regions`. A frozen region has neighbours that are not known here, so its best fit is not either."""
    limit = float(criterion.scale) ** 2
    rounds, firsts, frozen, unfinished = [], np.arange(len(regions)), frozen.astype(np.uint8), True
    while unfinished:
        places, kept, edges, waiting, unfinished = _merge(
            regions, edges, frozen, criterion.of_colour, criterion.of_shape, limit
        )
        regions, frozen, firsts = regions.take(kept, axis=0), frozen[kept], firsts[kept]
        rounds.append(places)
    return Merged(reduce(np.take, reversed(rounds)), firsts, regions, edges, waiting)


@kernel
def _fill(
    values: np.ndarray,
    valid: np.ndarray,
    origin: tuple[int, int],
    heterogeneity: float,
    regions: np.ndarray,
    edges: np.ndarray,
) -> int:
    above = np.empty(valid.shape[1], np.int64)
    place, found = 0, 0
    for y in range(valid.shape[0]):
        for x in range(valid.shape[1]):
            if not valid[y, x]:
                continue
            regions[place, SIZE], regions[place, PERIMETER], regions[place, HETEROGENEITY] = 1, 4, heterogeneity
            regions[place, WEST], regions[place, EAST] = origin[0] + x, origin[0] + x + 1
            regions[place, NORTH], regions[place, SOUTH] = origin[1] + y, origin[1] + y + 1
            for band in range(len(values)):
                regions[place, MOMENTS + 2 * band] = values[band, y, x]
            if y and valid[y - 1, x]:
                edges[found, 0], edges[found, 1], edges[found, 2] = above[x], place, 1
                found += 1
            if x and valid[y, x - 1]:
                edges[found, 0], edges[found, 1], edges[found, 2] = place - 1, place, 1
                found += 1
            above[x] = place
            place += 1
    return found


@inlined
def _prefetch_region(regions: np.ndarray, region: int) -> None:
    prefetch(regions, region * regions.shape[1])
    prefetch(regions, region * regions.shape[1] + 7)
    prefetch(regions, (region + 1) * regions.shape[1] - 1)


@inlined
def _outline(regions: np.ndarray, one: int, other: int, shared: int) -> tuple[float, ...]:
    """The columns up to SOUTH of the two together."""
    return (
        regions[one, SIZE] + regions[other, SIZE],
        regions[one, PERIMETER] + regions[other, PERIMETER] - 2 * shared,
        min(regions[one, WEST], regions[other, WEST]),
        min(regions[one, NORTH], regions[other, NORTH]),
        max(regions[one, EAST], regions[other, EAST]),
        max(regions[one, SOUTH], regions[other, SOUTH]),
    )


@inlined
def _squares(regions: np.ndarray, one: int, other: int, band: int) -> float:
    """The squared deviations of the two together, times their size. That is (n·σ)², and needs no division."""
    column, mine, theirs = MOMENTS + 2 * band, regions[one, SIZE], regions[other, SIZE]
    apart = regions[one, column] - regions[other, column]
    return (regions[one, column + 1] + regions[other, column + 1]) * (mine + theirs) + apart * apart * (mine * theirs)


@inlined
def _heterogeneity(
    regions: np.ndarray,
    one: int,
    other: int,
    outline: tuple[float, ...],
    colour: np.ndarray,
    shape: tuple[float, float],
) -> float:
    size, perimeter, west, north, east, south = outline
    total = perimeter * (shape[0] * np.sqrt(size) + shape[1] * size / (2 * (east - west + south - north)))
    for band in range(len(colour)):
        total += colour[band] * np.sqrt(_squares(regions, one, other, band))
    return total


@inlined
def _rank(
    regions: np.ndarray, one: int, other: int, shared: int, colour: np.ndarray, shape: tuple[float, float], limit: float
) -> int:
    """Orders pairs by cost, then by size so that uniform areas grow evenly, then by a hash of where they lie."""
    outline = _outline(regions, one, other, shared)
    before = regions[one, HETEROGENEITY] + regions[other, HETEROGENEITY]
    cost = _heterogeneity(regions, one, other, outline, colour, shape) - before
    bits = int(np.float32(cost).view(np.int32))
    key = int(outline[WEST]) * 0x9E3779B1 + int(outline[NORTH]) * 0x85EBCA77
    key = (key + int(outline[EAST]) * 0xC2B2AE3D + int(outline[SOUTH]) * 0x27D4EB2F) & 0xFFFFFFFF
    key = (key ^ key >> 15) * 0x2C1B3C6D >> 20 & 0xFFFF
    # The bits of negative floats count the wrong way.
    rank = (bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32 | min(int(outline[SIZE]), 0xFFFF) << 16 | key
    return rank if cost < limit else NEVER


@inlined
def _absorb(
    regions: np.ndarray, kept: int, gone: int, shared: int, colour: np.ndarray, shape: tuple[float, float]
) -> None:
    outline = _outline(regions, kept, gone, shared)
    regions[kept, HETEROGENEITY] = _heterogeneity(regions, kept, gone, outline, colour, shape)
    per_pixel = 1 / outline[SIZE]
    for band in range(len(colour)):
        mean = MOMENTS + 2 * band
        regions[kept, mean + 1] = _squares(regions, kept, gone, band) * per_pixel
        regions[kept, mean] += (regions[gone, mean] - regions[kept, mean]) * regions[gone, SIZE] * per_pixel
    for column in range(HETEROGENEITY):
        regions[kept, column] = outline[column]


@kernel
def _merge(
    regions: np.ndarray,
    edges: np.ndarray,
    frozen: np.ndarray,
    colour: np.ndarray,
    shape: tuple[float, float],
    limit: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, bool]:
    """Stops once the graph has thinned out, because the time goes on memory and a packed one is read much faster."""
    count = remaining = len(regions)
    # Edge e is the links 2e and 2e + 1, one in the list of each of its regions. It is dead when it shares nothing.
    first_link, next_link = np.full(count, -1, np.int32), np.empty(2 * len(edges), np.int32)
    leads_to, shared = np.empty(2 * len(edges), np.int32), np.empty(len(edges), np.int32)
    ranks = np.empty(len(edges), np.int64)
    for edge in range(len(edges)):
        for side in range(2):
            region, link = edges[edge, side], 2 * edge + side
            leads_to[link], next_link[link], first_link[region] = edges[edge, 1 - side], first_link[region], link
        shared[edge] = edges[edge, 2]
        ranks[edge] = _rank(regions, edges[edge, 0], edges[edge, 1], edges[edge, 2], colour, shape, limit)

    parent, absorbed = np.arange(count).astype(np.int32), np.empty(count, np.int32)
    best, best_edge, best_rank = np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count, np.int64)
    met_by, met_at, ranked_in = np.full(count, -1, np.int32), np.empty(count, np.int32), np.zeros(count, np.int32)
    # These two lists have a spare place, because an item is written before it is known to count.
    choosers, changed = np.arange(count + 1).astype(np.int32), np.empty(len(edges) + 1, np.int32)
    must_choose, choosing, cycle = np.zeros(count, np.bool_), count, 0
    while choosing and THINNED * remaining > count:
        cycle += 1
        if cycle > 1 and 32 * choosing > count:
            # Back into the order of memory.
            choosing = 0
            for region in range(count):
                choosers[choosing] = region
                choosing += must_choose[region]
        for place in range(choosing):
            region, later = choosers[place], first_link[choosers[min(place + AHEAD, choosing - 1)]]
            prefetch(next_link, later)
            prefetch(leads_to, later)
            prefetch(ranks, later >> 1)
            link, least, chosen, chosen_link = first_link[region], NEVER, -1, 0
            while link >= 0:
                rank, other = ranks[link >> 1], leads_to[link]
                better = (rank < least) | ((rank == least) & (other < chosen))
                least, chosen = min(rank, least), other if better else chosen
                chosen_link, link = link if better else chosen_link, next_link[link]
            best[region], best_edge[region], best_rank[region] = chosen, chosen_link >> 1, least
            must_choose[region] = False

        pairs = 0
        for place in range(choosing):
            region, other = choosers[place], best[choosers[place]]
            if other >= 0 and best[other] == region and not (frozen[region] or frozen[other]):
                kept, gone = min(region, other), max(region, other)
                if parent[gone] == gone:
                    parent[gone], absorbed[pairs] = kept, gone
                    pairs += 1
        for pair in range(pairs):
            gone, later = absorbed[pair], absorbed[min(pair + AHEAD, pairs - 1)]
            _prefetch_region(regions, later)
            _prefetch_region(regions, parent[later])
            prefetch(shared, best_edge[later])
            _absorb(regions, parent[gone], gone, shared[best_edge[gone]], colour, shape)

        choosing, changes, remaining = 0, 0, remaining - pairs
        for pair in range(pairs):
            kept, gone, head = parent[absorbed[pair]], absorbed[pair], -1
            later = first_link[absorbed[min(pair + AHEAD, pairs - 1)]]
            prefetch(next_link, later)
            prefetch(leads_to, later)
            prefetch(shared, later >> 1)
            prefetch(ranks, later >> 1)
            for side in range(2):
                following = first_link[gone if side else kept]
                while following >= 0:
                    link, following = following, next_link[following]
                    edge, other = link >> 1, parent[leads_to[link]]
                    if shared[edge] and other != kept and met_by[other] != gone:
                        met_by[other], met_at[other] = gone, edge
                        leads_to[link], leads_to[link ^ 1] = other, kept
                        next_link[link], head = head, link
                    elif shared[edge]:
                        if other != kept:
                            shared[met_at[other]] += shared[edge]
                        shared[edge], ranks[edge] = 0, NEVER
            first_link[kept], ranked_in[kept], link = head, cycle, head
            must_choose[kept], choosers[choosing] = True, kept
            choosing += 1
            while link >= 0:
                changed[changes] = link
                changes += ranked_in[leads_to[link]] != cycle
                link = next_link[link]

        # A loop of its own and nearly without branches, so that the processor fetches several regions at once.
        for change in range(changes):
            link, later = changed[change], changed[min(change + AHEAD, changes - 1)]
            _prefetch_region(regions, leads_to[later])
            _prefetch_region(regions, leads_to[later ^ 1])
            prefetch(best_rank, leads_to[later])
            later = changed[min(change + 2 * AHEAD, changes - 1)]
            prefetch(leads_to, later)
            prefetch(ranks, later >> 1)
            prefetch(shared, later >> 1)
            edge, kept, other = link >> 1, leads_to[link ^ 1], leads_to[link]
            ranks[edge] = _rank(regions, kept, other, shared[edge], colour, shape, limit)
            is_swayed = (ranks[edge] <= best_rank[other]) | (parent[best[other]] == kept)
            choosers[choosing] = other
            choosing += is_swayed & (not must_choose[other])
            must_choose[other] |= is_swayed
            if frozen[other] == AT_SEAM and regions[kept, SIZE] >= 2 * regions[other, SIZE]:
                frozen[kept] = AT_SEAM

    firsts = np.flatnonzero(parent == np.arange(count))
    places = np.empty(count, np.int64)
    places[firsts] = np.arange(len(firsts))
    for region in range(count):
        # A parent is always lower than its child, so it already has its place.
        places[region] = places[parent[region]]
    alive = np.flatnonzero(shared)
    left = np.empty((len(alive), 3), np.int64)
    for row in range(len(alive)):
        edge = int(alive[row])
        left[row, 0], left[row, 1] = places[leads_to[2 * edge + 1]], places[leads_to[2 * edge]]
        left[row, 2] = shared[edge]
    return places, firsts, left, best[firsts] >= 0, choosing > 0
