"""The renderer of `dense.py`, compiled, for whole files. A test holds the two equal.

It works one output row at a time. Where a warp is separable it reuses the column weights for
every row, and where rows stay level it blends source rows once instead of once per pixel.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retvi_nb.compiling import compiled
from retvi_nb.plan.warp import Floats, Warp

Array = NDArray[Any]
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


def render(image: Array, warp: Warp, black: int = 0, out: Array | None = None) -> Array:
    """Unsigned integers (H, W) or (H, W, C) -> the same at the warp's size, padded with `black`."""
    height, width, *channels = image.shape
    if out is None:
        out = np.empty((warp.size.height, warp.size.width, *channels), image.dtype)
    x, y = warp.maps()
    x = np.ascontiguousarray(np.broadcast_to(x, (len(x), warp.size.width)))
    y = np.ascontiguousarray(np.broadcast_to(y, (warp.size.height, y.shape[1])))
    source = np.ascontiguousarray(image).reshape(height, -1)
    # One compiled version serves all callers only if they agree on what can be written to.
    for array in (source, x, y):
        array.flags.writeable = False
    # A tuple's length is known when compiling, so the loops over channels unroll.
    fill = (np.float32(black),) * (source.shape[1] // width)
    _render(source, x, y, warp.sharp, fill, out.reshape(len(out), -1))
    return out


@compiled
def _smaller(a: np.float32, b: np.float32) -> np.float32:
    """The smaller size of two steps, either of which may be NaN; 0 if both are."""
    a, b = abs(a), abs(b)
    least = a if (a < b) | (b != b) else b
    return least if least == least else ZERO


@compiled
def _taps(table: Floats, row: int, length: int, sharp: bool) -> tuple[Array, Floats]:
    """One row of coordinates -> indices and weights, each (taps, columns). No weight on padding."""
    here, count = table[row], table.shape[1]
    beside = np.full(count + 2, np.nan, np.float32)
    above = table[row - 1] if row > 0 else table[min(1, len(table) - 1)]
    below = table[row + 1] if row + 1 < len(table) else above
    for j in range(count):
        beside[j + 1] = here[j]
    radius, centre, first, slope, total = np.empty((5, count), np.float32)
    last, taps = np.float32(length - 1), 2
    for j in range(count):
        across = _smaller(here[j] - beside[j], here[j] - beside[j + 2])
        down = _smaller(here[j] - above[j], here[j] - below[j])
        radius[j] = ONE if sharp else max(ONE, np.sqrt(across * across + down * down))
        inside = (here[j] > -ONE) & (here[j] < last + ONE)
        centre[j] = min(max(here[j], ZERO), last) if inside else np.float32(-1e9)
        first[j] = max(np.floor(centre[j] - radius[j]) + ONE, ZERO)
        slope[j], total[j] = ONE / radius[j], np.float32(1e-20)
    for j in range(count):
        taps = max(taps, math.ceil(min(radius[j] + radius[j], last + ONE)))
    index, weight = np.empty((taps, count), np.uint32), np.empty((taps, count), np.float32)
    for k in range(taps):
        for j in range(count):
            at = first[j] + np.float32(k)
            tent = max(ONE - abs(at - centre[j]) * slope[j], ZERO) if at <= last else ZERO
            index[k, j], weight[k, j] = np.int32(min(at, last)), tent
            total[j] += tent
    for k in range(taps):
        for j in range(count):
            weight[k, j] /= total[j]
    return index, weight


@compiled
def _render(
    source: Array, x: Floats, y: Floats, sharp: bool, fill: tuple[Any, ...], out: Array
) -> None:
    """source (H, W * C), x (h or 1, w), y (h, w or 1) -> out (h, w * C)."""
    channels, count = len(fill), x.shape[1]
    height, width = len(source), source.shape[1] // channels
    line = np.zeros(source.shape[1], np.float32)
    total = np.empty(count * channels, np.float32)
    level = y.shape[1] == 1
    for i in range(len(out)):
        if i == 0 or len(x) > 1:
            columns, column_weights = _taps(x, i, width, sharp)
            start, stop = columns[0].min() * channels, (columns[-1].max() + 1) * channels
        rows, row_weights = _taps(y, i, height, sharp)
        total[:] = 0
        if level:
            part = line[start:stop]
            part[:] = 0
            for k in range(len(rows)):
                pixels, weight = source[rows[k, 0], start:stop], row_weights[k, 0]
                if weight > 0:
                    for j in range(len(part)):
                        part[j] += weight * np.float32(pixels[j])
            for k in range(len(columns)):
                for j in range(count):
                    for c in range(channels):
                        at = np.uint32(columns[k, j] * channels + c)
                        total[j * channels + c] += column_weights[k, j] * line[at]
        else:
            for m in range(len(rows)):
                for k in range(len(columns)):
                    for j in range(count):
                        weight = row_weights[m, j] * column_weights[k, j]
                        for c in range(channels):
                            at = np.uint32(columns[k, j] * channels + c)
                            total[j * channels + c] += weight * np.float32(source[rows[m, j], at])
        for j in range(count):
            # The first tap can sit on the very rim of the tent, so it takes two to tell padding.
            m = 0 if level else j
            shown = column_weights[0, j] + column_weights[1, j] > 0
            shown &= row_weights[0, m] + row_weights[1, m] > 0
            for c in range(channels):
                value = total[j * channels + c] if shown else fill[c]
                out[i, j * channels + c] = np.int32(value + HALF)
