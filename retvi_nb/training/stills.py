"""Batches of single pictures with masks. They stay on the device, and are augmented there."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.data import Dataset

from retvi_nb.datasets.clips import Clip
from retvi_nb.datasets.davis import davis
from retvi_nb.datasets.duts import duts
from retvi_nb.datasets.made import made_clips
from retvi_nb.sizes import Size
from retvi_nb.training.augment import resized
from retvi_nb.training.mask_recipes import MaskRecipe


def as_squares(pictures: Sequence[tuple[Clip, int]], side: int) -> Tensor:
    """(clip, frame number) pairs -> uint8 (N, 4, side, side): RGB, then the mask."""
    squares = np.empty((len(pictures), side, side, 4), np.uint8)

    def read(n: int) -> None:
        clip, t = pictures[n]
        squares[n] = resized([clip.frame(t)], [clip.mask(t)], Size(side, side))[0]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(read, range(len(pictures))))
    return torch.from_numpy(squares).permute(0, 3, 1, 2)


def random_views(squares: Tensor, strength: float, random: np.random.Generator) -> Tensor:
    """(B, 4, S, S) in [0, 1], each zoomed, stretched, turned, moved, flipped and recoloured.

    At strength 1, a centred subject can land at the edge. What comes into view is a mirror image.
    """

    def noise(spread: float, *shape: int) -> Tensor:
        drawn = random.uniform(-spread * strength, spread * strength, (len(squares), *shape))
        return torch.tensor(drawn, dtype=torch.float32, device=squares.device)

    zoom, stretch, turn, flip = noise(0.45).exp(), noise(0.3).exp(), noise(0.15), noise(1) < 0
    across, down = zoom * stretch * torch.where(flip, -1, 1), zoom / stretch.sqrt()
    matrix = torch.stack([across, turn, noise(0.7), -turn * across.sign(), down, noise(0.35)], 1)
    grid = F.affine_grid(matrix.view(-1, 2, 3), list(squares.shape), align_corners=False)
    views = F.grid_sample(squares, grid, padding_mode="reflection", align_corners=False)
    colours, masks = views.split(3, dim=1)
    grey = colours.mean(1, keepdim=True)
    colours = grey + (colours - grey) * (1 + noise(0.7, 1, 1, 1))
    colours = colours * (1 + noise(0.35, 1, 1, 1) + noise(0.1, 3, 1, 1)) + noise(0.12, 1, 1, 1)
    return torch.cat([colours.clamp(0, 1), masks], dim=1)


class Stills(Dataset[Tensor]):
    """Batch `step` is a pure function of the seed and the step, which makes resuming exact."""

    def __init__(self, recipe: MaskRecipe, folder: Path, device: torch.device) -> None:
        self.recipe = recipe
        photos = made_clips(48) if recipe.data == "made" else duts(folder, "train")
        clips = davis(folder, "train") if recipe.video else []
        frames = [(clip, t) for clip in clips for t in range(len(clip))]
        pictures = [(photo, 0) for photo in photos] + frames
        self.squares = as_squares(pictures, recipe.design.side).to(device)
        counts = np.array([len(photos), len(frames)])
        self.chances = np.repeat([1 - recipe.video, recipe.video] / counts.clip(min=1), counts)

    def __len__(self) -> int:
        return self.recipe.steps

    def __getitem__(self, step: int) -> Tensor:
        random = np.random.default_rng([self.recipe.seed, step])
        chosen = random.choice(len(self.squares), self.recipe.batch, p=self.chances)
        return random_views(self.squares[chosen] / 255, self.recipe.augment, random)
