"""Runs a count from start to end, over files or over a frame."""
