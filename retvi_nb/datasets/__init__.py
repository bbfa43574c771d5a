"""Frames with masks: DAVIS, DUTS-TR, and clips made from the shipped samples."""
