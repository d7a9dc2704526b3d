"""This package is the cache behind `--state`, which keeps each file's counts between runs. Start at `state.py`."""
