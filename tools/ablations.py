"""Take one thing away at a time from RETVI and from RETVI+, and measure what is left.

    python -m tools.ablations train      every run, into runs/ablations; it resumes; wants a GPU
    python -m tools.ablations measure    DAVIS val at 270x480, into data/results/ablations.csv

Every run of a network has the same budget, and differs from `ours` only by its settings.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from retvi_nb.training.mask_recipes import PLUS_PROFILES
from retvi_nb.training.recipes import GUIDES, PAPER_LOSSES, PROFILES
from retvi_nb.training.run import train
from retvi_nb.training.settings import with_settings

RUNS = Path("runs/ablations")
RETVI = replace(PROFILES["cpu"], steps=600, learning_rate=2e-3, extractor="resnet18")
PLUS = replace(PLUS_PROFILES["full"], steps=400, batch=64)

RETVI_SETTINGS = {
    "ours": "",
    "ours, seed 1": "seed=1",
    "ours, seed 2": "seed=2",
    **{f"no {loss} loss": f"{loss}=0" for loss in PAPER_LOSSES},
    "guides alone": " ".join(f"{loss}=0" for loss in PAPER_LOSSES),
    "plain U-Net": "gates=1,2,3,4,5,6",
    # Each of our departures, undone.
    "no guides": " ".join(f"{guide}=0" for guide in (*GUIDES, "stills")),
    "no global view": "global_view=false",
    "half the reach": "unit=0.5",
    "vertical movement": "vertical=true",
    "no scaling first": "scale_first=false",
    "may leave the frame": "keep_inside=false",
    "Eq. 9 centred": "critical_reading=centred",
    "Eq. 13 by layer": "temporal_reading=layer",
    "Eq. 14 shared": "fidelity_reading=shared",
    "absolute distances": "relative=false",
    "all four weights 1": " ".join(f"{loss}=1" for loss in PAPER_LOSSES),
    "no clipping": "clip=0",
    "DAVIS alone, unaugmented": "augment=false photos=0",
}
PLUS_SETTINGS = {
    "ours": "",
    "ours, seed 1": "seed=1",
    "no ImageNet weights": "pretrained=false",
    "no augmentation": "augment=0",
    "no DAVIS frames": "video=0",
}
RECIPES: dict[tuple[str, str], Any] = {
    **{("retvi", name): with_settings(RETVI, s.split()) for name, s in RETVI_SETTINGS.items()},
    ("retvi", "as printed"): RETVI.as_printed(),
    **{("retvi-plus", name): with_settings(PLUS, s.split()) for name, s in PLUS_SETTINGS.items()},
}


def folder(run: tuple[str, str]) -> Path:
    return RUNS / "-".join("".join(filter(str.isalnum, word)) for word in " ".join(run).split())


def train_one(run: tuple[str, str]) -> Path:
    return train(RECIPES[run], folder(run), log_rows=10)


def train_all() -> None:
    # Counting GPUs does not start CUDA, which forked workers could not then use.
    with ProcessPoolExecutor(6 if torch.cuda.device_count() else 1) as pool:
        for weights in pool.map(train_one, RECIPES):
            print(weights, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["train", "measure"])
    parser.parse_args()
    train_all()


if __name__ == "__main__":
    main()
