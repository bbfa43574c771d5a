"""Reading and writing videos and photos."""
