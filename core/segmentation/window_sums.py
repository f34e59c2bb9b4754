"""The inner loop of mean shift, in explicit vectors, because LLVM does not vectorise it by itself.

It works on strips of 16 columns. Without AVX-512 a strip is two vectors, done one after the other so that the sums stay
in registers. Sums are made in a fixed order, so every processor gives the same result.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
_INDEX = ir.IntType(64)
_FUSED = ("contract",)


@intrinsic
def window_sums(
    _: Any, pixels: Any, bands: Any, corner: Any, side: Any, limits: Any, centre: Any, sums: Any, doubts: Any
) -> Any:
    """Add up the pixels of a window that are clearly inside a ball, and list those that are too close to call.

    pixels: float32 (band, row, column). NaN is never inside.
    bands:  a tuple as long as there are bands, which compiles the loop for that number.
    corner: the window's first column and row. side: its width and height. Whole strips are read.
    limits: the first pixel's x and y from the centre, the squared range that a pixel of distance is worth,
            and the squared ranges below which a pixel is surely inside and above which it is surely not.
    sums:   receives each band's sum of differences from `centre`, then the count and the sums of column and row.
    doubts: receives the column, row and lane mask of each vector in doubt. Their number is returned.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = [context.make_array(signature.args[i])(context, builder, values[i]) for i in (0, 5, 6, 7)]
        tuples = [cgutils.unpack_tuple(builder, values[i]) for i in (2, 4)]
        _, _, features = context.codegen().magic_tuple()
        vectors = _Vectors(builder, LANES if "+avx512f" in features else LANES // 2)
        return _generate(vectors, bands.count, values[3], *arrays, *tuples)

    return types.int64(pixels, bands, corner, side, limits, centre, sums, doubts), generate


class _Vectors:
    """A few operations that the builder lacks."""

    def __init__(self, builder: Any, lanes: int) -> None:
        self.builder, self.lanes, self.type = builder, lanes, ir.VectorType(ir.FloatType(), lanes)

    def constant(self, value: float) -> Any:
        return ir.Constant(self.type, [float(value)] * self.lanes)

    def pick(self, vector: Any, lanes: list[int]) -> Any:
        mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
        return self.builder.shuffle_vector(vector, vector, mask)

    def splat(self, number: Any) -> Any:
        if isinstance(number.type, ir.IntType):
            number = self.builder.sitofp(number, ir.FloatType())
        return self.pick(self.builder.insert_element(self.constant(0), number, _INDEX(0)), [0] * self.lanes)

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.builder, value)

    def add_to(self, variable: Any, value: Any, where: Any = None) -> None:
        old = self.builder.load(variable)
        if where is not None and self.lanes < LANES:
            # Only AVX-512 can add under a mask. Elsewhere clearing the value is quicker than blending the sums.
            value, where = self.builder.select(where, value, self.constant(0)), None
        new = self.builder.fadd(old, value)
        self.builder.store(new if where is None else self.builder.select(where, new, old), variable)

    def add_square(self, total: Any, value: Any) -> Any:
        return self.builder.fadd(total, self.builder.fmul(value, value, flags=_FUSED), flags=_FUSED)

    def total(self, variables: Sequence[Any]) -> Any:
        vector, half = reduce(self.builder.fadd, map(self.builder.load, variables)), self.lanes // 2
        while half:
            halves = self.pick(vector, list(range(half))), self.pick(vector, list(range(half, 2 * half)))
            vector, half = self.builder.fadd(*halves), half // 2
        return self.builder.extract_element(vector, _INDEX(0))


def _generate(
    v: _Vectors,
    bands: int,
    side: Any,
    pixels: Any,
    centre: Any,
    sums: Any,
    doubts: Any,
    corner: Any,
    limits: Any,
) -> Any:
    b = v.builder
    _, height, width = cgutils.unpack_tuple(b, pixels.shape)
    planes = [b.gep(pixels.data, [b.mul(b.mul(height, width), _INDEX(band))]) for band in range(bands)]
    centres = [v.splat(b.load(b.gep(centre.data, [_INDEX(band)]))) for band in range(bands)]
    first_x, first_y, per_pixel, surely_in, surely_out = map(v.splat, limits)
    parts = [[v.variable(v.constant(0)) for _ in range(bands + 3)] for _ in range(LANES // v.lanes)]
    doubt_count = v.variable(_INDEX(0))

    def add_columns(column: Any, totals: list[Any]) -> None:
        count, column_total, row_total = totals[bands:]
        columns = b.fadd(v.splat(column), ir.Constant(v.type, [float(lane) for lane in range(v.lanes)]))
        from_x = v.add_square(v.constant(0), b.fmul(b.fadd(columns, first_x), per_pixel))
        start_y = b.fmul(first_y, per_pixel)
        rows, in_columns = v.variable(v.constant(0)), v.variable(v.constant(0))
        with cgutils.for_range(b, side) as down:
            offset = b.add(b.mul(b.add(corner[1], down.index), width), b.add(corner[0], column))
            loaded = [b.load(b.bitcast(b.gep(plane, [offset]), v.type.as_pointer()), align=4) for plane in planes]
            differences = [b.fsub(value, middle) for value, middle in zip(loaded, centres)]
            from_y = b.fadd(start_y, b.fmul(b.load(rows), per_pixel, flags=_FUSED), flags=_FUSED)
            distance = v.add_square(from_x, from_y)
            for difference in differences:
                distance = v.add_square(distance, difference)
            inside = b.fcmp_ordered("<", distance, surely_in)
            for total, value in zip(
                [*totals[:bands], in_columns, row_total], [*differences, v.constant(1), b.load(rows)]
            ):
                v.add_to(total, value, inside)
            v.add_to(rows, v.constant(1))
            unsure = b.bitcast(b.xor(inside, b.fcmp_ordered("<=", distance, surely_out)), ir.IntType(v.lanes))
            with cgutils.if_unlikely(b, b.icmp_unsigned("!=", unsure, unsure.type(0))):
                place = b.gep(doubts.data, [b.mul(b.load(doubt_count), _INDEX(3))])
                for i, value in enumerate([column, down.index, b.zext(unsure, _INDEX)]):
                    b.store(value, b.gep(place, [_INDEX(i)]))
                b.store(b.add(b.load(doubt_count), _INDEX(1)), doubt_count)
        v.add_to(count, b.load(in_columns))
        v.add_to(column_total, b.fmul(b.load(in_columns), columns))

    with cgutils.for_range_slice(b, _INDEX(0), side, _INDEX(LANES)) as (strip, _):
        for part, totals in enumerate(parts):
            column = b.add(strip, _INDEX(part * v.lanes))
            with b.if_then(b.icmp_signed("<", column, side)):
                add_columns(column, totals)

    for i, total in enumerate(zip(*parts)):
        b.store(v.total(total), b.gep(sums.data, [_INDEX(i)]))
    return b.load(doubt_count)
