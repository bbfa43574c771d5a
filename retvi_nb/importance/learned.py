"""The layer-fusion network as a map."""

from pathlib import Path

import torch

from retvi_nb.model.devices import pick_device
from retvi_nb.model.fusion import ImportanceNet
from retvi_nb.model.stored import kept_loaded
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


@kept_loaded
def fusion_model(weights: Path, device: str | None) -> ImportanceNet:
    model = load_weights(weights, ImportanceNet).to(pick_device(device))
    return model.to(memory_format=torch.channels_last)
