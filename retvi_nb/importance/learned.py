"""The layer-fusion network as a map."""

from functools import lru_cache
from pathlib import Path

import torch

from retvi_nb.model.devices import pick_device
from retvi_nb.model.fusion import ImportanceNet
from retvi_nb.model.weights import load_weights
from retvi_nb.plan.frames import ArrayFrame, Pixels, resized_map
from retvi_nb.plan.warp import Floats
from retvi_nb.sizes import Size


def fusion_map(photo: Pixels, model: ImportanceNet) -> Floats:
    """The chance that each pixel belongs to the subject. uint8 (H, W, 3) -> (H, W)."""
    square = ArrayFrame(photo).rgb(Size(model.design.side, model.design.side))
    pixels = torch.tensor(square, device=next(model.parameters()).device)
    with torch.inference_mode():
        chances = model(pixels.permute(2, 0, 1)[None] / 255).sigmoid()
    return resized_map(chances[0, 0].cpu().numpy(), Size(photo.shape[1], photo.shape[0]))


def fusion_model(weights: Path, device: str | None) -> ImportanceNet:
    """Kept between calls, as loading VGG-16 takes longer than running it."""
    written = weights.stat().st_mtime_ns if weights.is_file() else None
    return _loaded(weights.absolute(), written, pick_device(device))


@lru_cache(maxsize=1)
def _loaded(weights: Path, written: int | None, device: torch.device) -> ImportanceNet:
    model = load_weights(weights, ImportanceNet).to(device)
    return model.to(memory_format=torch.channels_last)
