"""This package runs a count from start to end, over files (`files.py`) or over a frame (`frames.py`)."""
