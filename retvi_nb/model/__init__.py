"""The RETVI network, and the pretrained networks that its losses look through."""
