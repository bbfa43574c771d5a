"""One key frame: how well would each lens serve it?"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from retvi_nb.plan.frames import Pixels, resized_map
from retvi_nb.plan.warp import Floats
from retvi_nb.plus.lenses import BINS, Array, Lenses, binned, edges_of, row_steps, shape_worth
from retvi_nb.sizes import Size

CUT = 1.5  # what an edge through a subject costs, in multiples of the column that it crosses
PROTECT = 5  # what showing a protected region is worth, where the subject is worth 1


class Key(NamedTuple):
    subject: Floats  # (BINS, BINS): the map, upright
    columns: Array  # (BINS,): each column's share of the subject
    protected: Array  # (BINS,): each column's share of what the user protects
    lens_scores: Array  # (n,): each lens in its best place, before its rows are counted
    row_scores: Array  # (zooms, 9): what each band of rows keeps, at each zoom
    prices: Array  # (n,)


def shares(subject: Floats) -> Array:
    """A map (BINS, BINS) -> each cell's share of it. A faint map has little, and asks little."""
    sure, reach = subject**2, BINS // 6
    beside = sliding_window_view(np.pad(sure, ((0, 0), (reach, reach))), 2 * reach + 1, axis=1)
    depth = beside.max(2).cumsum(0) / BINS  # how far below the top of its own subject
    weighed = sure * np.exp(-depth / 0.2)  # faces are at the top
    weighed[:-2] = np.maximum(weighed[:-2], weighed[2:])  # and need a little headroom
    return weighed / (weighed.sum() + 0.001 * subject.size)


def detail(thumbnail: Pixels, subject: Floats) -> float:
    """From 0.1 for a blank background, whose distortion is hard to see, to 1 for a busy one."""
    change = np.hypot(*np.gradient(resized_map(thumbnail[..., 1], Size(BINS, BINS))))
    return float(np.clip(np.average(change, weights=1.001 - subject) / 5, 0.1, 1))


def cut_cost(columns: Array) -> Array:
    """(BINS + 1,): the price of a lens's edge at each bin's edge. The frame's own are free."""
    return np.pad(CUT * np.maximum(columns[1:], columns[:-1]), 1)


def slid(profile: Array) -> Array:
    """(m,) -> (m, m), whose column p is the profile as seen from a left edge at p."""
    padded = np.concatenate([profile, np.zeros_like(profile[1:])], dtype=np.float32)
    return np.ascontiguousarray(sliding_window_view(padded, len(profile)))


def lens_scores(columns: Array, protected: Array, lenses: Lenses) -> Array:
    """(n, BINS): every lens in every place, in one matrix product."""
    scores = lenses.worth @ slid(columns)
    if protected.any():
        scores += PROTECT * lenses.shown @ slid(protected)
    cuts, widths = slid(cut_cost(columns))[:, :-1], np.arange(BINS + 1)[:, None]
    cuts = cuts[0] + cuts  # for a lens of each width: its left edge's and its right edge's
    cuts[widths + np.arange(BINS) > BINS] = np.inf  # it would reach past the frame
    return scores - cuts[np.rint(lenses.shown.sum(1)).astype(int)]


@cache
def row_worth(zoom: float) -> Array:
    """(9, BINS): of subject in each bin of source rows, under each band."""
    return np.array([binned(edges_of(rows), shape_worth(rows, zoom)) for rows in row_steps(zoom)])


def look(thumbnail: Pixels, subject: Floats, protect: Floats, lenses: Lenses, turned: bool) -> Key:
    """`subject` and `protect` are (BINS, BINS). `turned` is for changing the height."""
    wanted, kept = shares(subject), protect / max(protect.sum(), 1e-6)
    if protect.any():
        wanted = 0.25 * wanted + 0.75 * kept
    if turned:
        wanted, kept = wanted.T, kept.T
    columns, rows, protected = wanted.sum(0), wanted.sum(1), kept.sum(0)
    bands = [row_worth(zoom) @ rows / max(rows.sum(), 1e-6) for zoom in np.unique(lenses.zoom)]
    prices = lenses.price + detail(thumbnail, subject) * lenses.distortion
    best = lens_scores(columns, protected, lenses).max(1)
    return Key(subject, columns, protected, best, np.array(bands), prices)
