"""Seam carving (Avidan and Shamir), with forward energy (Rubinstein, Shamir and Avidan)."""
