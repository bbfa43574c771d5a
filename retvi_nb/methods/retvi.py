"""RETVI as a method: thumbnails -> Q -> smoothing over time -> a mesh for each frame."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from retvi_nb.datasets.locations import SHIPPED_WEIGHTS
from retvi_nb.methods.baselines import centred_axis
from retvi_nb.methods.shots import number_shots, smooth_within_shots
from retvi_nb.model.ade import deform, width_ratio
from retvi_nb.model.cfa import THUMBNAIL
from retvi_nb.model.devices import pick_device
from retvi_nb.model.network import RETVI
from retvi_nb.model.weights import load_weights
from retvi_nb.plan.frames import Frame
from retvi_nb.plan.warp import Floats, Warp
from retvi_nb.sizes import Size

BATCH = 8
MESH = Size(65, 33)  # fine enough to follow a 16x16 field, and small enough to keep
MAX_THETA = 4


def changes_height(source: Size, target: Size) -> bool:
    """RETVI changes one side. When both differ, it shrinks one and scales the result evenly."""
    # One pixel's difference is only a video's rounding to an even size.
    same_width, same_height = (abs(a - b) <= 1 for a, b in zip(source, target, strict=True))
    return same_width if same_width != same_height else width_ratio(source, target) > 1


def fields(
    model: RETVI, frames: Iterable[Frame], ratio: float, turned: bool
) -> Iterator[tuple[int, Floats]]:
    """Each frame's shot number and Q (2, 16, 16)."""
    device = next(model.parameters()).device
    thumbnails = number_shots(frame.rgb(Size(THUMBNAIL, THUMBNAIL)) for frame in frames)
    while batch := list(islice(thumbnails, BATCH)):
        shots, pictures = zip(*batch, strict=True)
        pixels = torch.from_numpy(np.stack(pictures)).to(device).permute(0, 3, 1, 2)
        with torch.inference_mode():
            q, _ = model(pixels / 255, ratio, turned)
        yield from zip(shots, q.cpu().numpy(), strict=True)


def retvi(
    frames: Iterable[Frame],
    source: Size,
    target: Size,
    weights: str | Path = SHIPPED_WEIGHTS,
    theta: float = 1.0,
    smoothing: float | None = None,
    device: str | None = None,
) -> Iterator[Warp]:
    """`theta` scales the field (Eq. 16). `smoothing` replaces the sigma stored with the weights."""
    model = load_weights(Path(weights), RETVI).to(pick_device(device))
    design = model.design if smoothing is None else replace(model.design, smoothing=smoothing)
    if not 0 <= theta <= MAX_THETA:
        raise ValueError(f"theta must be from 0 to {MAX_THETA}, not {theta}")
    if turned := changes_height(source, target):
        source, target = source.turned(), target.turned()
    mesh = Size(*map(min, MESH, target))
    level_rows = centred_axis(source.height, target.height, source.height / target.height)[:, None]
    raw = fields(model, frames, width_ratio(source, target), turned)
    for q in smooth_within_shots(raw, design.smoothing):
        xy = deform(torch.from_numpy(q)[None], source, target, design, theta, mesh)[0].numpy()
        y = xy[..., 1].copy() if design.vertical else level_rows
        warp = Warp(xy[..., 0].copy(), y, target)
        yield warp.turned() if turned else warp
