"""RETVI+: find the subject, choose a lens that keeps it rigid, and move the lens calmly."""
