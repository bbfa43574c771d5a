"""Batches as a pure function of the seed and the step, which makes resuming exact."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from retvi_nb.datasets.clips import Clip
from retvi_nb.datasets.davis import davis
from retvi_nb.datasets.duts import duts
from retvi_nb.datasets.made import made_clips
from retvi_nb.model.ade import RATIOS
from retvi_nb.model.cfa import THUMBNAIL
from retvi_nb.sizes import Size
from retvi_nb.training.augment import random_view, resized, to_tensor
from retvi_nb.training.recipes import Recipe


class Batch(NamedTuple):
    views: Tensor  # (N, 4, H, W), RGB and mask: the triplets' frames in order, then the stills
    ratio: float


class Batches(Dataset[Batch]):
    def __init__(self, recipe: Recipe, folder: Path) -> None:
        self.recipe = recipe
        self.clips: Sequence[Clip] = (
            made_clips() if recipe.data == "made" else davis(folder, "train")
        )
        self.photos = duts(folder, "all") if recipe.stills and recipe.photos else []
        self.triplets = [(clip, t) for clip in self.clips for t in range(len(clip) - 2)]
        if not self.triplets:
            raise ValueError("no training clip has three frames")
        self.size = Size(max(recipe.width, THUMBNAIL), max(recipe.height, THUMBNAIL))

    def __len__(self) -> int:
        return self.recipe.steps or self.recipe.epochs * len(self.triplets) // self.recipe.triplets

    def view(self, clip: Clip, times: range, random: np.random.Generator) -> Tensor:
        frames, masks = [clip.frame(t) for t in times], [clip.mask(t) for t in times]
        if self.recipe.augment:
            return random_view(frames, masks, self.size, random)
        return to_tensor(resized(frames, masks, self.size))

    def __getitem__(self, step: int) -> Batch:
        recipe, count, views = self.recipe, len(self.triplets), []
        random = np.random.default_rng([recipe.seed, 0, step])
        for drawn in range(step * recipe.triplets, (step + 1) * recipe.triplets):
            epoch, place = divmod(drawn, count)
            order = np.random.default_rng([recipe.seed, 1, epoch]).permutation(count)
            clip, t = self.triplets[order[place]]
            views.append(self.view(clip, range(t, t + 3), random))
        for _ in range(recipe.stills):
            pool = self.photos if random.random() < recipe.photos else self.clips
            clip = pool[int(random.integers(len(pool)))]
            t = int(random.integers(len(clip)))
            views.append(self.view(clip, range(t, t + 1), random))
        return Batch(torch.cat(views), random.uniform(*RATIOS))
