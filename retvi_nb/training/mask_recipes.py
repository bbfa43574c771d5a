"""Recipes for the two networks that learn from masks alone: layer fusion, and RETVI+'s."""

from dataclasses import dataclass, field, replace

from retvi_nb.model.design import FusionDesign, PlusDesign
from retvi_nb.training.settings import check_settings

CHOICES = {"data": ("duts", "made"), "optimiser": ("adam", "sgd")}


@dataclass(frozen=True)
class MaskRecipe:
    design: FusionDesign | PlusDesign = field(default_factory=FusionDesign)
    seed: int = 0
    data: str = "duts"
    video: float = 0.0  # the share of the pictures that are frames of DAVIS
    augment: float = 0.4  # from 0 (none) to 1
    batch: int = 64
    steps: int = 8000
    optimiser: str = "adam"
    learning_rate: float = 1e-3
    weight_decay: float = 0.05
    clip: float = 5.0  # the largest gradient norm that a step may use; 0 for no limit
    cpu_bfloat16: bool = False  # mixed precision on a CPU too; fast only on recent ones
    overlap: float = 1.0  # the weight of the overlap loss, beside the cross-entropy's 1

    def __post_init__(self) -> None:
        check_settings(self, CHOICES)
        if not self.batch or not self.steps:
            raise ValueError("batch and steps must be at least 1")
        if max(self.video, self.augment) > 1:
            raise ValueError("video and augment must be from 0 to 1")

    def as_printed(self) -> "MaskRecipe":
        """The same schedule and data with the paper's head and loss."""
        if not isinstance(self.design, FusionDesign):
            raise ValueError("RETVI+ is our own method, so there is no printed form of it")
        return replace(self, design=replace(self.design, relu=False, top_down=False), overlap=0.0)


FUSION_PROFILES = {
    "quick": MaskRecipe(FusionDesign(side=64), data="made", batch=8, steps=40),
    "head": MaskRecipe(),  # the shipped model
    "full": MaskRecipe(
        FusionDesign(frozen=False),
        batch=32,
        steps=5000,
        optimiser="sgd",
        learning_rate=0.01,
        weight_decay=1e-4,
    ),
}
PLUS_PROFILES = {
    "quick": MaskRecipe(PlusDesign(side=96), data="made", augment=1.0, batch=8, steps=40),
    "full": MaskRecipe(PlusDesign(), video=0.12, augment=1.0, batch=128, steps=5000),
}
