"""One training step of a network that predicts the subject's mask."""

import torch
import torch.nn.functional as F
from torch import Tensor

from retvi_nb.model.backbones import load_mobile_encoder
from retvi_nb.model.design import FusionDesign
from retvi_nb.model.fusion import ImportanceNet
from retvi_nb.model.mobile import MobileCFA
from retvi_nb.training.mask_recipes import MaskRecipe
from retvi_nb.training.optimising import descend, gradient_scaler, mixed_precision, schedule


def mask_losses(logits: Tensor, masks: Tensor) -> dict[str, Tensor]:
    """Logits (B, 1, h, w) against masks (B, 1, H, W) in [0, 1].

    `entropy` is the paper's Eq. 5, in which every pixel counts alike, so a small subject counts
    for little. `overlap`, one minus intersection over union, makes every subject count alike.
    """
    logits = F.interpolate(logits.float(), masks.shape[2:], mode="bilinear")
    predicted = logits.sigmoid()
    both = (predicted * masks).sum((1, 2, 3))
    either = (predicted + masks).sum((1, 2, 3)) - both
    return {
        "entropy": F.binary_cross_entropy_with_logits(logits, masks),
        "overlap": (1 - (both + 1) / (either + 1)).mean(),
    }


class MaskTrainer:
    def __init__(self, recipe: MaskRecipe, device: torch.device) -> None:
        self.recipe, self.device, design = recipe, device, recipe.design
        torch.manual_seed(recipe.seed)
        self.model: ImportanceNet | MobileCFA
        if isinstance(design, FusionDesign):
            self.model = ImportanceNet(design)
        else:
            self.model = MobileCFA(design)
            if design.pretrained:
                load_mobile_encoder(self.model.encoder)
        learnt = self.model.to(device).learnt()
        self.optimiser = (
            torch.optim.SGD(learnt.parameters(), momentum=0.9, weight_decay=recipe.weight_decay)
            if recipe.optimiser == "sgd"
            else torch.optim.AdamW(learnt.parameters(), weight_decay=recipe.weight_decay)
        )
        self.scaler = gradient_scaler(device)
        self.parts = {"model": learnt, "optimiser": self.optimiser, "scaler": self.scaler}

    def step(self, views: Tensor, progress: float, with_norms: bool = False) -> dict[str, float]:
        """Learn from views (B, 4, S, S), `progress` of the way through. Returns what to log."""
        recipe = self.recipe
        with mixed_precision(self.device, recipe.cpu_bfloat16):
            logits = self.model(views[:, :3])
        terms = mask_losses(logits, views[:, 3:])
        total = terms["entropy"] + recipe.overlap * terms["overlap"]
        self.optimiser.zero_grad()
        self.scaler.scale(total).backward()
        descend(self.optimiser, self.scaler, recipe.learning_rate * schedule(progress), recipe.clip)
        self.scaler.update()
        return {"loss": total.item()} | {name: term.item() for name, term in terms.items()}
