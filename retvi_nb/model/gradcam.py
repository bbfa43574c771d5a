"""Grad-CAM for RETVI: which places of the picture its field depends on."""

import torch
from torch import Tensor

from retvi_nb.model.network import RETVI


def grad_cam(model: RETVI, thumbnails: Tensor, ratio: float) -> Tensor:
    """(B, 3, 128, 128) -> (B, 64, 64), scaled to a peak of 1.

    Grad-CAM explains one number. RETVI has no class score, so we explain the size of its field.
    """
    d1 = model.cfa(thumbnails).detach().requires_grad_()
    q, _ = model.head(d1, ratio)
    (gradient,) = torch.autograd.grad(q[:, 0].square().sum(), d1)
    # One weight for each channel: how much the field depends on it, wherever that is. Signed
    # gradients would cancel here, as a subject on the left pulls against one on the right.
    weights = gradient.abs().mean((2, 3), keepdim=True)
    heat = (weights * d1.detach()).sum(1)
    heat = heat - heat.amin((1, 2), keepdim=True)
    return heat / heat.amax((1, 2), keepdim=True).clamp(min=1e-12)
