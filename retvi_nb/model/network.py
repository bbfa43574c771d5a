"""RETVI: the CFA and the ADE's head together, and its weights on disk."""

import json
from dataclasses import asdict
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from retvi_nb.files import written_whole
from retvi_nb.model.ade import FieldHead
from retvi_nb.model.cfa import CFA
from retvi_nb.model.design import Design

WEIGHTS_FORMAT = 1


class RETVI(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        self.cfa = CFA(design.gates)
        self.head = FieldHead(self.cfa.channels, design.global_view)

    def forward(
        self, thumbnails: Tensor, ratio: float, transposed: bool = False
    ) -> tuple[Tensor, Tensor]:
        """(B, 3, 128, 128) in [0, 1] -> Q (B, 2, 16, 16) and log attention (B, 1, 64, 64).

        `transposed` is for changing the height. The CFA still sees the picture upright.
        """
        d1 = self.cfa(thumbnails.contiguous(memory_format=torch.channels_last))
        # Half precision would round Q to steps of several source pixels.
        with torch.autocast("cuda" if d1.is_cuda else "cpu", enabled=False):
            return self.head((d1.mT if transposed else d1).float(), ratio)


def save_weights(model: RETVI, path: Path) -> None:
    tensors = {
        name: (tensor.half() if name.startswith("cfa.") and tensor.dim() == 4 else tensor)
        .cpu()
        .contiguous()
        for name, tensor in model.state_dict().items()
    }
    about = json.dumps({"format": WEIGHTS_FORMAT, "design": asdict(model.design)})
    with written_whole(path) as scratch:
        scratch.write_bytes(safetensors.torch.save(tensors, {"retvi": about}))


def load_weights(path: Path) -> RETVI:
    """The model in a file that `save_weights` wrote, on the CPU, ready to plan."""
    if not path.is_file():
        raise FileNotFoundError(f"there is no weights file at {path}")
    try:
        with safetensors.safe_open(path, "pt") as file:
            about = json.loads(file.metadata()["retvi"])
        if about["format"] > WEIGHTS_FORMAT:
            raise ValueError(f"{path} needs a newer release of retvi-nb")
        design = about["design"] | {"gates": tuple(about["design"]["gates"])}
        with torch.random.fork_rng(devices=[]):  # loading must not disturb a caller's seed
            model = RETVI(Design(**design))
        model.load_state_dict(safetensors.torch.load_file(path))
    except (safetensors.SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise ValueError(f"{path} is damaged, or is not a RETVI .safetensors file") from error
    return model.eval()
