"""Any of our networks on disk: its learnt tensors, and the design that they belong to."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import safetensors.torch
import torch

from retvi_nb.files import written_whole
from retvi_nb.model.stored import WEIGHTS_FORMAT, reading, stored_design

Network = TypeVar("Network", bound=Any)  # has .design_type, .design and .learnt()


def save_weights(model: Any, path: Path) -> None:
    # Convolutions lose nothing in half precision. RETVI's head, which places pixels, would.
    tensors = {
        name: (tensor.half() if tensor.dim() == 4 and not name.startswith("head.") else tensor)
        .cpu()
        .contiguous()
        for name, tensor in model.learnt().state_dict().items()
    }
    about = {"format": WEIGHTS_FORMAT, "model": model.design.model, "design": asdict(model.design)}
    with written_whole(path) as scratch:
        scratch.write_bytes(safetensors.torch.save(tensors, {"retvi": json.dumps(about)}))


def load_weights(path: Path, kind: type[Network]) -> Network:
    """The model of that class in a file that `save_weights` wrote, on the CPU, ready to use."""
    design = stored_design(path, kind.design_type)
    with reading(path), torch.random.fork_rng(devices=[]):  # leave a caller's seed as it was
        model = kind(design)
        model.learnt().load_state_dict(safetensors.torch.load_file(path))
    return model.eval()
