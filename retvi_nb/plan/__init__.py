"""Plans: where each output pixel comes from, and what that does to the picture."""
