"""Time: finding cuts, and smoothing between them, both in bounded memory."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from retvi_nb.plan.frames import Pixels
from retvi_nb.plan.warp import Floats


def number_shots(thumbnails: Iterable[Pixels]) -> Iterator[tuple[int, Pixels]]:
    """Each thumbnail (h, w, 3) with the number of its shot.

    A cut is a change that is large, and much larger than those just before it: a fast pan also
    changes every pixel, but it does so in every frame.
    """
    shot, previous = 0, None
    changes = deque([16.0], maxlen=3)  # mean change of a pixel, in grey levels
    for thumbnail in thumbnails:
        current = thumbnail.astype(np.int16)
        if previous is not None:
            change = float(np.abs(current - previous).mean())
            shot += change > max(20, 2 * float(np.median(changes)))
            changes.append(change)
        previous = current
        yield shot, thumbnail


def smooth_within_shots(values: Iterable[tuple[int, Floats]], sigma: float) -> Iterator[Floats]:
    """(shot, array) pairs -> the arrays, Gaussian-smoothed over time but never across a cut."""
    reach = math.ceil(3 * sigma)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / max(sigma, 1e-6)) ** 2)
    nothing = [(-1, np.empty(0, np.float32))] * reach  # before the first frame, after the last
    window = deque(nothing, maxlen=len(kernel))
    for item in chain(values, nothing):
        window.append(item)
        if len(window) == len(kernel):
            same = [i for i, (shot, _) in enumerate(window) if shot == window[reach][0]]
            mean = np.average([window[i][1] for i in same], axis=0, weights=kernel[same])
            yield mean.astype(np.float32)
