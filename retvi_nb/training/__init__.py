"""Training RETVI. Nothing here needs a video decoder."""
