"""Boxes and arrows, for drawing networks."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

import matplotlib.pyplot as plt
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from retvi_nb.teach.figures import COLOURS


class Box(NamedTuple):
    x: float  # of the centre; columns and rows are about 1 apart, and y runs downwards
    y: float
    text: str
    colour: int = 0  # an index into the book's palette


def diagram(
    boxes: Mapping[str, Box], arrows: Iterable[str], title: str, height: float = 3.0
) -> Figure:
    """Each of `arrows` is a path through the boxes' names, such as "photo conv1 conv2"."""
    figure, ax = plt.subplots(figsize=(7.5, height))
    patches = {}
    for name, box in boxes.items():
        colour = COLOURS[box.colour]
        frame = {"boxstyle": "round,pad=0.4", "fc": to_rgba(colour, 0.15), "ec": colour}
        label = ax.text(box.x, box.y, box.text, ha="center", va="center", size=8, bbox=frame)
        patches[name] = label.get_bbox_patch()
    for names in map(str.split, arrows):
        for start, end in pairwise(names):
            style = {"arrowstyle": "-|>", "color": "0.3", "patchA": patches[start]}
            ax.annotate(
                "", boxes[end][:2], boxes[start][:2], arrowprops=style | {"patchB": patches[end]}
            )
    xs, ys = [box.x for box in boxes.values()], [box.y for box in boxes.values()]
    ax.set(xlim=(min(xs) - 0.5, max(xs) + 0.5), ylim=(max(ys) + 0.5, min(ys) - 0.5), title=title)
    ax.set_axis_off()
    return figure
