"""Patch-based warping (Lin et al.): segment, weigh the patches, and solve for a mesh."""
