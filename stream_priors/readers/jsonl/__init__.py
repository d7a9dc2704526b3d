"""This package reads JSON Lines, from plain files, compressed files and pipes. Start at `reader.py`."""
