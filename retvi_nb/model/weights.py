"""Any of our networks on disk: its learnt tensors, and the design that they belong to."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import safetensors
import safetensors.torch
import torch

from retvi_nb.files import written_whole

WEIGHTS_FORMAT = 1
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


def _about(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise FileNotFoundError(f"there is no weights file at {path}")
    with _reading(path), safetensors.safe_open(path, "pt") as file:
        about = {"model": "retvi"} | json.loads(file.metadata()["retvi"])
        if about["format"] > WEIGHTS_FORMAT:
            raise ValueError(f"{path} needs a newer release of retvi-nb")
    return about


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (safetensors.SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise ValueError(f"{path} is damaged, or is not a RETVI .safetensors file") from error


def model_in(path: Path) -> str:
    """Which network a file holds, as `retvi train --model` names it."""
    return _about(path)["model"]


def load_weights(path: Path, kind: type[Network]) -> Network:
    """The model of that class in a file that `save_weights` wrote, on the CPU, ready to use."""
    about, wanted = _about(path), kind.design_type.model
    if about["model"] != wanted:
        raise ValueError(f"{path} holds a {about['model']} model, not a {wanted} model")
    with _reading(path), torch.random.fork_rng(devices=[]):  # leave a caller's seed as it was
        design = {k: tuple(v) if isinstance(v, list) else v for k, v in about["design"].items()}
        model = kind(kind.design_type(**design))
        model.learnt().load_state_dict(safetensors.torch.load_file(path))
    return model.eval()
