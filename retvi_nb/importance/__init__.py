"""Importance maps: float32 (H, W), from 0 where a pixel may go to 1 where it must stay."""

MAPS = ("fusion", "gradient", "spectral")
