"""What the chapters share: figures, sliders and exercise checks."""
