"""The one shape that training and evaluation see all data in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image


class Clip(Protocol):
    """Frames with the subject marked. A photo is a clip of one frame."""

    @property
    def name(self) -> str: ...

    def __len__(self) -> int: ...

    def frame(self, t: int) -> Image.Image:
        """RGB."""

    def mask(self, t: int) -> Image.Image:
        """Grey, 255 on the subject and 0 elsewhere."""


@dataclass(frozen=True)
class StoredClip:
    name: str
    frames: list[Path]
    masks: list[Path]

    def __len__(self) -> int:
        return len(self.frames)

    def frame(self, t: int) -> Image.Image:
        return Image.open(self.frames[t]).convert("RGB")

    def mask(self, t: int) -> Image.Image:
        image = Image.open(self.masks[t])
        if image.mode == "P":  # DAVIS 2017 stores an object id in each pixel
            return Image.fromarray((np.asarray(image) > 0) * np.uint8(255))
        return image.convert("L")


def stored_clip(name: str, frames: list[Path], mask_folder: Path) -> StoredClip:
    """Pair each frame with the PNG of the same name, and fail now if one is missing."""
    masks = [mask_folder / f"{frame.stem}.png" for frame in frames]
    for mask in masks:
        if not mask.is_file():
            raise FileNotFoundError(f"the mask {mask} is missing")
    return StoredClip(name, frames, masks)


def jpegs(folder: Path) -> list[Path]:
    """In name order, without the hidden ._ files that macOS leaves beside them."""
    return sorted(folder.glob("[!.]*.jpg"))


def as_arrays(clip: Clip) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Frames (T, H, W, 3) and masks (T, H, W)."""
    frames = np.stack([np.asarray(clip.frame(t)) for t in range(len(clip))])
    return frames, np.stack([np.asarray(clip.mask(t)) > 127 for t in range(len(clip))])
