"""Tests results for drift. `compare.py` runs the command, and docs/method.md describes the tests."""
