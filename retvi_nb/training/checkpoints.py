"""A run's whole state in one file, so that a killed run loses only its last few steps."""

import pickle
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from retvi_nb.files import written_whole
from retvi_nb.training.step import Trainer

CHECKPOINT_FORMAT = 1
PARTS = ("model", "disc", "optimiser", "disc_optimiser", "scaler")

Log = list[dict[str, float]]


def save_checkpoint(trainer: Trainer, log: Log, path: Path) -> None:
    state = {part: getattr(trainer, part).state_dict() for part in PARTS}
    state |= {"format": CHECKPOINT_FORMAT, "recipe": asdict(trainer.recipe), "log": log}
    with written_whole(path) as scratch, scratch.open("wb") as file:
        torch.save(state, file)


def load_checkpoint(trainer: Trainer, path: Path) -> Log:
    """Put the trainer back as it was. The log's last row says at which step."""
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        version, saved = state["format"], _flat(state["recipe"])
    except (RuntimeError, pickle.UnpicklingError, EOFError, LookupError, OSError) as error:
        raise ValueError(f"{path} is damaged, or is not a RETVI checkpoint") from error
    if version > CHECKPOINT_FORMAT:
        raise ValueError(f"{path} needs a newer release of retvi-nb")
    wanted = _flat(asdict(trainer.recipe))
    if changed := [f"{name}={value}" for name, value in saved.items() if wanted[name] != value]:
        raise ValueError(
            f"{path} is from a run with {', '.join(changed)}: "
            "repeat those settings to resume it, or train into another folder"
        )
    for part in PARTS:
        if state[part]:  # a run that began on a CPU has no scaler state
            getattr(trainer, part).load_state_dict(state[part])
    return state["log"]


def _flat(recipe: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in recipe.items() if name != "design"} | recipe["design"]
