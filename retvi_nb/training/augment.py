"""Random views of a clip. Photographers centre their subjects, so we move them off centre."""

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from retvi_nb.sizes import Size


def padded_indices(occupied: NDArray[np.bool_], length: int, offset: int) -> NDArray[np.int64]:
    """`length` indices into a line of pixels, from `offset`, mirrored where they run off it.

    The margin outside the subject (`occupied`) is mirrored, or a sixth of the line if that is more.
    """
    count, least = len(occupied), len(occupied) // 6
    before = max(int(occupied.argmax()), least)
    after = max(int(occupied[::-1].argmax()), least)
    line = np.arange(count)
    left = np.pad(line[:before], (length, 0), "symmetric")[:length]
    right = np.pad(line[-after:], (0, length), "symmetric")[after:]
    return np.concatenate([left, line, right])[length + offset : 2 * length + offset]


def resized(frames: list[Image.Image], masks: list[Image.Image], size: Size) -> NDArray[np.uint8]:
    """(T, height, width, 4): RGB, then the mask."""
    small = [
        np.stack([np.asarray(i.resize(size, Image.Resampling.BILINEAR)) for i in images])
        for images in (frames, masks)
    ]
    return np.concatenate([small[0], small[1][..., None]], axis=-1)


def to_tensor(views: NDArray[np.uint8]) -> Tensor:
    """(T, H, W, C) bytes -> (T, C, H, W) in [0, 1]."""
    return torch.from_numpy(views.astype(np.float32) / 255).permute(0, 3, 1, 2)


def random_view(
    frames: list[Image.Image], masks: list[Image.Image], size: Size, random: np.random.Generator
) -> Tensor:
    """The same zoom, shift, flip and colour change for every frame. (T, 4, height, width)."""
    zoom = random.uniform(0.7, 1.3)
    stretch = random.uniform(0.75, 1.1)
    scaled = Size(round(size.width * zoom * stretch), round(size.height * zoom))
    views = resized(frames, masks, scaled)
    subject = views[..., 3].max(0) > 127
    for axis, length, shift in ((1, size.height, 0.07), (2, size.width, 0.15)):
        offset = (views.shape[axis] - length) / 2 + length * shift * random.normal()
        offset = np.clip(offset, -length / 2, views.shape[axis] - length / 2)
        views = views.take(padded_indices(subject.any(2 - axis), length, round(offset)), axis)
    view = to_tensor(views[:, :, ::-1] if random.random() < 0.5 else views)
    # Saturation, a colour cast and brightness as one matrix, then a shift of the black level.
    saturation = random.uniform(0.5, 1.4)
    mix = (saturation * np.eye(3) + (1 - saturation) / 3) * random.uniform(0.9, 1.1, (3, 1))
    mix *= random.uniform(0.7, 1.25)
    colours = torch.einsum("oc,tchw->tohw", torch.from_numpy(mix).float(), view[:, :3])
    view[:, :3] = (colours + random.uniform(-0.08, 0.12)).clamp(0, 1)
    return view
