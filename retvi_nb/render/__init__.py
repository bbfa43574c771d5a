"""The renderer: one filter, as a differentiable path (dense) and a compiled one (fast)."""
